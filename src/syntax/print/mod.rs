//! From a tree back to text. Parsing what is printed gives the same tree.

mod code;
mod text;

use std::fmt;

use super::ast::{Access, Expr, ExprKind, Step, StepKind};
use super::{Delimiters, Entry, parse};
use crate::limits::Limits;
use crate::source::Span;
use crate::value::{PathStep, Value, is_identifier};
use text::Quoting;

struct Printer {
    out: String,
    delimiters: Delimiters,
    /// Whether `$<…>` is avoided or, failing that, written so that no `>` can be misread.
    is_wary: bool,
}

impl Printer {
    fn new(delimiters: Delimiters, is_wary: bool) -> Self {
        Self { out: String::new(), delimiters, is_wary }
    }

    fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }
}

/// The expression as code on one line, with both kinds of marker escaped in its strings.
///
/// ```
/// let parsed = hil_eval::Expression::parse("((1+2)) * max( a.b,[for x in y:x]... )")?;
/// assert_eq!(parsed.ast().to_string(), "(1 + 2) * max(a.b, [for x in y : x]...)");
/// # Ok::<(), hil_eval::Error>(())
/// ```
impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer::new(Delimiters::Both, false);
        printer.code(self);
        f.write_str(&printer.out)
    }
}

impl Expr {
    /// The expression as a string of a document: text, with markers where they are needed.
    ///
    /// `$<…>` is preferred where both markers work. With [`Delimiters::Angle`] there is no
    /// `%{ for }`, so such a loop becomes a call of `join`.
    ///
    /// ```
    /// use hil_eval::{Delimiters, Expression};
    ///
    /// let parsed = Expression::parse(r#""$${HOME}/${name}""#)?;
    /// assert_eq!(parsed.ast().to_template(Delimiters::Both), "$${HOME}/$<name>");
    /// assert_eq!(parsed.ast().to_template(Delimiters::Angle), "${HOME}/$<name>");
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn to_template(&self, delimiters: Delimiters) -> String {
        let print = |is_wary| {
            let mut printer = Printer::new(delimiters, is_wary);
            printer.template(self, Quoting::None);
            printer.out
        };
        let plain = print(false);
        // Whether a later `>` casts doubt on a closing one is for the parser to say.
        let is_clear = !delimiters.has_angle()
            || plain.matches('>').nth(1).is_none()
            || parse(&plain, Entry::Template, delimiters, &Limits::DEFAULT).is_ok();
        if is_clear { plain } else { print(true) }
    }

    /// An expression that stands in no text.
    pub(crate) fn new(kind: ExprKind) -> Self {
        Self { kind, span: Span::default() }
    }

    /// Any value evaluates, but only an untyped null, a bool, a string and a decimal from zero up
    /// print as code.
    pub(crate) fn literal(value: impl Into<Value>) -> Self {
        Self::new(ExprKind::Literal(value.into()))
    }

    /// The reference that reads `path`. A first key that is no name is read from `self`.
    pub(crate) fn reference_to(path: &[PathStep]) -> Self {
        let mut names: Vec<&str> = path.iter().map_while(name_of).collect();
        let rest = path.get(names.len()..).unwrap_or_default();
        if matches!(names.first(), None | Some(&("true" | "false" | "null"))) {
            names.insert(0, "self");
        }
        Self::new(ExprKind::Reference(names.join(".").into())).with_path(rest)
    }

    /// What `path` reads from this expression.
    pub(crate) fn with_path(self, path: &[PathStep]) -> Self {
        self.with_steps(path.iter().map(|step| match (name_of(step), step) {
            (Some(name), _) => StepKind::Attribute(name.into()),
            (_, PathStep::Key(key)) => StepKind::Index(Self::literal(key.clone())),
            (_, PathStep::Index(index)) => StepKind::Index(Self::literal(*index)),
            (_, PathStep::Wildcard | PathStep::Sensitive) => StepKind::Splat,
        }))
    }

    /// What `steps` read from this expression, without parentheses where they change nothing.
    pub(crate) fn with_steps(mut self, steps: impl IntoIterator<Item = StepKind>) -> Self {
        let mut steps = steps.into_iter().peekable();
        if let ExprKind::Reference(run) = &mut self.kind {
            let mut names = run.to_string();
            while let Some(StepKind::Attribute(name)) =
                steps.next_if(|step| matches!(step, StepKind::Attribute(_)))
            {
                names.extend([".", &name]);
            }
            *run = names.into();
        }
        let steps: Vec<Step> = steps.map(|kind| Step { kind, span: Span::default() }).collect();
        let is_splat = |step: &Step| matches!(step.kind, StepKind::Splat | StepKind::DottedSplat);
        match &mut self.kind {
            _ if steps.is_empty() => {}
            ExprKind::Access(access) if !access.steps.iter().any(is_splat) => {
                access.steps.extend(steps)
            }
            _ => return Self::new(ExprKind::Access(Box::new(Access { base: self, steps }))),
        }
        self
    }
}

fn name_of(step: &PathStep) -> Option<&str> {
    if let PathStep::Key(key) = step { is_identifier(key).then_some(key) } else { None }
}

/// The template that gives exactly `text`.
#[cfg(feature = "infer")]
pub(crate) fn escaped(text: &str, delimiters: Delimiters) -> String {
    let mut printer = Printer::new(delimiters, false);
    printer.text(text, Quoting::None);
    printer.out
}
