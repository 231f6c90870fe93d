//! The tree walk. Results borrow from the scope or the tree wherever they can.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::LazyLock;

use super::budget::Budget;
use super::function::{Caller, Functions};
use super::host::Host;
use super::resolver::{ModuleNames, Resolver};
use super::scope::{Evaluation, Scope};
use crate::code::Reference;
use crate::error::{Error, Propagation, Result};
use crate::source::Span;
use crate::syntax::ast::{Expr, ExprKind, ObjectItem};
use crate::value::{Mapping, MappingKind, SequenceKind, Text, Type, Value};

/// What the frames between a call and its template count for in the nesting limit.
const LEVELS_PER_RENDER: usize = 2;

pub(crate) type Evaluated<'v> = Result<Cow<'v, Value>>;

/// The loop variables in reach, innermost first.
pub(crate) type Locals<'v> = Option<&'v Local<'v>>;

pub(crate) struct Local<'v> {
    pub name: &'v str,
    pub value: &'v Value,
    pub outer: Locals<'v>,
}

/// Evaluates one expression and its parts.
pub(crate) struct Evaluator<'a> {
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
    /// Built at the first call.
    pub builtins: &'a LazyLock<Functions>,
    /// The document or module that the expression is in.
    pub(super) document: Option<&'a dyn Resolver>,
    /// The module that the scope holds.
    pub(super) module: Option<&'a ModuleNames<'a>>,
    /// In a template that a function renders, the only variables there are.
    pub(super) only_variables: Option<&'a Mapping>,
    /// The folder of the file that the expression is in.
    folder: Option<&'a std::path::Path>,
    root: &'a Expr,
    /// The levels taken by the expressions whose functions are rendering this one.
    outer_depth: usize,
    root_depth: OnceCell<usize>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        root: &'a Expr,
        scope: &'a Scope,
        builtins: &'a LazyLock<Functions>,
        budget: &'a Budget<'a>,
    ) -> Self {
        Self {
            scope,
            budget,
            builtins,
            document: None,
            module: None,
            only_variables: None,
            folder: None,
            root,
            outer_depth: 0,
            root_depth: OnceCell::new(),
        }
    }

    #[inline]
    pub fn within(
        root: &'a Expr,
        evaluation: Evaluation<'a>,
        builtins: &'a LazyLock<Functions>,
    ) -> Self {
        Self {
            module: evaluation.module,
            ..Self::new(root, evaluation.scope, builtins, evaluation.budget)
        }
    }

    pub fn in_document(self, document: &'a dyn Resolver) -> Self {
        Self { document: Some(document), ..self }
    }

    pub fn in_folder(self, folder: Option<&'a std::path::Path>) -> Self {
        Self { folder, ..self }
    }

    #[inline]
    pub fn run(&self) -> Result<Value> {
        self.eval(self.root, None).map(Cow::into_owned).or_else(|error| self.run_again(error))
    }

    #[cold]
    fn run_again(&self, error: Error) -> Result<Value> {
        match self.module.and_then(|module| module.second_reading) {
            Some((has_doubts, module))
                if has_doubts.get() && error.propagation() == Propagation::Ordinary =>
            {
                Evaluator { module: Some(module), root_depth: OnceCell::new(), ..*self }.run()
            }
            _ => Err(error),
        }
    }

    /// The most levels that can be on the stack while a function of this expression runs.
    fn depth(&self) -> usize {
        self.outer_depth + self.root_depth.get_or_init(|| self.root.depth())
    }

    #[inline]
    pub fn eval<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Evaluated<'v> {
        match self.leaf(expr, locals) {
            Some(value) => Ok(Cow::Borrowed(value)),
            None => self.compound(expr, locals),
        }
    }

    /// The value of a literal, or of a reference that one look settles.
    #[inline]
    pub(super) fn leaf<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Option<&'v Value> {
        let value = match &expr.kind {
            ExprKind::Literal(value) => value,
            // The document may have more to add to a map.
            ExprKind::Reference(run) => self
                .peek(run, locals)
                .filter(|value| !matches!(value, Value::Mapping(_) | Value::Sensitive(_)))?,
            _ => return None,
        };
        self.budget.take_steps(1).map(|()| value)
    }

    #[inline(never)]
    fn compound<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Evaluated<'v> {
        self.budget.spend_steps(1).map_err(|error| error.at(expr.span))?;
        let evaluated = match &expr.kind {
            ExprKind::Literal(value) => Ok(Cow::Borrowed(value)),
            ExprKind::Reference(run) => {
                self.reference(Reference { run, run_span: expr.span, steps: &[] }, None, locals)
            }
            ExprKind::Access(access) => self.access(expr, access, locals),
            ExprKind::Unary(operator, operand) => {
                self.unary(*operator, operand, locals).map(Cow::Owned)
            }
            ExprKind::Chain(first, rest) => match self.plain_chain(first, rest, locals) {
                Some(plain) => return Ok(Cow::Owned(plain.into())),
                None => self.chain(first, rest, locals),
            },
            ExprKind::Conditional(parts) => self.conditional(parts, locals),
            ExprKind::Call(call) => self.call(call, expr.span, locals).map(Cow::Owned),
            ExprKind::Tuple(items) => self.tuple(items, locals).map(Cow::Owned),
            ExprKind::Object(items) => self.object(items, locals).map(Cow::Owned),
            ExprKind::For(for_) => self.for_loop(for_, locals).map(Cow::Owned),
            ExprKind::Template(parts) => self.template(parts, locals).map(Cow::Owned),
        };
        evaluated.map_err(|error| error.at(expr.span))
    }

    /// Evaluates something whose failure may not matter, such as a branch that may not be taken.
    /// Only a limit or a suspension gets out; any other error is handed back inside.
    #[inline]
    pub fn attempt<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Result<Evaluated<'v>> {
        match self.eval(expr, locals) {
            Err(error) if error.propagation() >= Propagation::Fatal => Err(error),
            outcome => Ok(outcome),
        }
    }

    /// Evaluates something that the result does not need, so that it has no effect. It is blocked
    /// where it would have one, and where it lies on a cycle of references.
    #[inline]
    pub fn untaken<'v>(&'v self, expr: &'v Expr, locals: Locals<'v>) -> Result<Evaluated<'v>> {
        match self.budget.effects.untaken(|| self.eval(expr, locals)) {
            Err(error) if error.propagation() >= Propagation::Fatal && !error.is_blocked() => {
                Err(error)
            }
            outcome => Ok(outcome),
        }
    }

    /// Whether [`Evaluator::untaken`] can be blocked at all.
    #[inline]
    pub fn can_be_blocked(&self) -> bool {
        self.document.is_some() || self.scope.has_effects()
    }

    /// Converts within the budget. The result keeps the value's marks.
    #[inline]
    pub fn convert<'v>(&self, value: Cow<'v, Value>, ty: &Type) -> Evaluated<'v> {
        match (&*value, ty) {
            (_, Type::Dynamic)
            | (Value::String(_), Type::String)
            | (Value::Number(_), Type::Number)
            | (Value::Bool(_), Type::Bool) => Ok(value),
            _ => self.budget.convert_and_keep(value, ty),
        }
    }

    /// Converts something that must be there: an operand, a condition or a key.
    pub fn require<'v>(
        &self,
        value: Cow<'v, Value>,
        ty: &Type,
        role: &str,
        span: Span,
    ) -> Evaluated<'v> {
        if value.is_null() {
            return Err(Error::invalid(format!("{role} cannot be null")).at(span));
        }
        self.convert(value, ty).map_err(|error| error.at(span))
    }

    #[inline(never)]
    fn tuple(&self, items: &[Expr], locals: Locals<'_>) -> Result<Value> {
        self.budget.spend_members(items.len())?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.push(self.eval(item, locals)?.into_owned());
        }
        self.budget.admit(Value::sequence(SequenceKind::Tuple, values))
    }

    #[inline(never)]
    fn object(&self, items: &[ObjectItem], locals: Locals<'_>) -> Result<Value> {
        self.budget.spend_members(items.len())?;
        let mut entries: Vec<(Text, Value)> = Vec::with_capacity(items.len());
        let mut undecided = Vec::new();
        let mut is_sensitive = false;
        for item in items {
            if item.is_ambiguous {
                return Err(ambiguous_key(item.key.span));
            }
            let key =
                self.require(self.eval(&item.key, locals)?, &Type::String, "a key", item.key.span)?;
            let value = self.eval(&item.value, locals)?.into_owned();
            is_sensitive |= key.is_sensitive();
            match key.exposed() {
                Value::String(key) => {
                    self.budget.spend_text(key)?;
                    entries.push((key.clone(), value));
                }
                unknown => undecided.extend([unknown.clone(), value]),
            }
        }
        let object = self.budget.admit(Value::mapping(MappingKind::Object, entries))?;
        if undecided.is_empty() {
            return Ok(object.sensitive_if(is_sensitive));
        }
        undecided.push(object);
        Ok(self.unknown_from(Type::Dynamic, &undecided)?.sensitive_if(is_sensitive))
    }

    /// An unknown that waits for all that `inputs` wait for. It is sensitive if any part of them
    /// is, since there is no telling yet which parts it will hold.
    pub(super) fn unknown_from<'i>(
        &self,
        ty: Type,
        inputs: impl IntoIterator<Item = &'i Value> + Clone,
    ) -> Result<Value> {
        let mut is_sensitive = false;
        for input in inputs.clone() {
            is_sensitive |= input.contains_sensitive();
            if !input.is_wholly_known() {
                self.budget.spend_walk(input)?;
            }
        }
        let unknown = self.budget.admit_unknown(Value::unknown_from(ty, inputs))?;
        self.budget.spend_walk(&unknown)?;
        Ok(unknown.sensitive_if(is_sensitive))
    }
}

impl Caller for Evaluator<'_> {
    fn host(&self) -> &Host {
        self.scope.host()
    }

    #[cfg(feature = "files")]
    fn folder(&self) -> Option<&std::path::Path> {
        self.folder
    }

    fn has_secrets(&self) -> bool {
        self.scope.has_sensitive()
    }

    fn render(&self, template: &Expr, variables: &Mapping) -> Result<Value> {
        let evaluator = Evaluator {
            only_variables: Some(variables),
            outer_depth: self.depth() + LEVELS_PER_RENDER,
            ..Evaluator::new(template, self.scope, self.builtins, self.budget)
                .in_folder(self.folder)
        };
        self.budget.limits.check_nesting(evaluator.depth())?;
        evaluator.run()
    }
}

#[cold]
fn ambiguous_key(span: Span) -> Error {
    Error::invalid("this key could be a name with dots or a reference")
        .with_help("put it in quotes for a name, or in parentheses for a reference")
        .at(span)
}
