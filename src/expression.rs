//! One expression or template on its own, outside any document.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use crate::code::ast::Expr;
use crate::code::{Code, Variable, Variables};
use crate::error::{Error, Result};
use crate::eval::{Evaluation, Evaluator, Scope};
use crate::functions::BUILTINS;
use crate::options::Options;
use crate::source::{Location, Source};
use crate::syntax::{self, CodeText, Delimiters, Entry};
use crate::value::{Path, Value};

/// What errors call an expression that is not in a file.
const SOURCE_NAME: &str = "<expression>";

/// A parsed expression or template, which can be evaluated any number of times.
///
/// ```
/// use hil_eval::{Expression, Scope};
///
/// let scope = Scope::from_serialize(serde_json::json!({"var.env": "prod"}))?;
/// assert_eq!(Expression::parse("upper(var.env)")?.evaluate(&scope)?, "PROD".into());
/// assert_eq!(Expression::parse_template("web-$<var.env>")?.evaluate(&scope)?, "web-prod".into());
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone)]
pub struct Expression {
    code: Code,
    entry: Entry,
    delimiters: Delimiters,
}

impl Expression {
    /// Parses code, such as `a + 1`.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_with(text, &Options::new())
    }

    /// Like [`Expression::parse`], with other delimiters or limits.
    pub fn parse_with(text: &str, options: &Options) -> Result<Self> {
        Self::parse_as(text, Entry::Expression, options)
    }

    /// Parses text with markers, such as `web-$<n>`. A lone marker keeps its value's type.
    pub fn parse_template(text: &str) -> Result<Self> {
        Self::parse_template_with(text, &Options::new())
    }

    /// Like [`Expression::parse_template`], with other delimiters or limits.
    pub fn parse_template_with(text: &str, options: &Options) -> Result<Self> {
        Self::parse_as(text, Entry::Template, options)
    }

    /// Parses what a person typed: a template if it has a marker outside quotes, and else code.
    pub fn parse_either(text: &str, options: &Options) -> Result<Self> {
        Self::parse_as(
            text,
            syntax::entry_for_prompt(text, options.delimiters.unwrap_or_default()),
            options,
        )
    }

    /// What typed `text` leaves open, so that a prompt can ask for another line: the brackets,
    /// markers, heredoc or comment that still wait for their end. It is empty if there are none.
    ///
    /// The result can stand for `text` in front of the next line, so no line is scanned twice.
    ///
    /// ```
    /// use hil_eval::{Expression, Options};
    ///
    /// assert_eq!(Expression::left_open("merge(a, {b = [1],", &Options::new()), "({");
    /// assert_eq!(Expression::left_open("({ c = 2 })", &Options::new()), "");
    /// ```
    pub fn left_open(text: &str, options: &Options) -> String {
        syntax::openers(text, options.delimiters.unwrap_or_default(), &options.limits)
    }

    #[inline]
    fn parse_as(text: &str, entry: Entry, options: &Options) -> Result<Self> {
        let delimiters = options.delimiters.unwrap_or_default();
        match syntax::compile(&text.into(), entry, delimiters, &options.limits) {
            Ok(code) => Ok(Self { code, entry, delimiters }),
            Err(error) => Err(place(error, text, entry, delimiters)),
        }
    }

    /// The value, which may be or hold unknowns.
    pub fn evaluate(&self, scope: &Scope) -> Result<Value> {
        let input_bytes = self.text().len() as u64;
        match scope.lazy.module {
            None => {
                self.run(Evaluation { scope, budget: &scope.budget(input_bytes), module: None })
            }
            Some(_) => scope.evaluation(input_bytes, |evaluation| self.run(evaluation)),
        }
    }

    /// Inlined, since setting out takes as long as a short expression does.
    #[inline(always)]
    fn run(&self, evaluation: Evaluation<'_>) -> Result<Value> {
        let for_host = |value: &mut Cow<'_, Value>| {
            if value.has_spelled_bool() {
                *value = Cow::Owned(Value::clone(value).for_host());
            }
        };
        Evaluator::within(&self.code, evaluation, &BUILTINS)
            .run_then(for_host, |error| self.place(error))
    }

    /// What it refers to, once each, sorted by full key.
    pub fn variables(&self) -> Vec<Variable> {
        let (source, mut variables) = (source_of(self.text()), Variables::default());
        self.code.for_each_reference(|reference| {
            variables.add(
                reference,
                &Path::default(),
                Some(Location::new(&source, reference.dotted_span())),
                false,
            );
        });
        variables.into_sorted()
    }

    /// The text that was parsed.
    pub fn text(&self) -> &str {
        self.code.text()
    }

    /// The syntax tree. Its spans count from the start of [`Expression::text`].
    pub fn ast(&self) -> &Expr {
        self.code.ast()
    }

    pub(crate) fn code(&self) -> &Code {
        &self.code
    }

    /// If this is `type(x)`, which only a console understands, the expression `x`.
    pub fn type_query(&self) -> Option<Self> {
        Some(Self { code: self.code.argument_of("type")?, ..*self })
    }

    pub(crate) fn calls_sensitive(&self) -> bool {
        CodeText { text: self.text(), entry: self.entry, delimiters: self.delimiters }
            .calls_sensitive()
    }

    /// Turns the spans of an evaluation error into locations.
    pub(crate) fn place(&self, error: Error) -> Error {
        place(error, self.text(), self.entry, self.delimiters)
    }
}

fn source_of(text: &str) -> Arc<Source> {
    Source::new(SOURCE_NAME, text)
}

#[cold]
fn place(error: Error, text: &str, entry: Entry, delimiters: Delimiters) -> Error {
    let source = source_of(text);
    CodeText { text, entry, delimiters }
        .place(error, false, |span| Some(Location::new(&source, span)))
}

/// Shows no text, which may hold a secret.
impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Expression").finish_non_exhaustive()
    }
}
