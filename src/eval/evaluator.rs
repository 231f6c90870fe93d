//! Running code. Results borrow from the scope or the code wherever they can.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::sync::LazyLock;

use super::budget::Budget;
use super::findings::Findings;
use super::function::{Caller, Functions};
use super::host::Host;
use super::resolver::{ModuleNames, Resolver};
use super::scope::{Evaluation, Scope};

use crate::code::{Code, Kind, Op, Ops};
use crate::error::{Error, Propagation, Result};
use crate::source::Span;
use crate::value::{Mapping, MappingKind, SequenceKind, Text, Type, Value};

/// What the frames between a call and its template count for in the nesting limit.
const LEVELS_PER_RENDER: usize = 2;

pub(crate) type Evaluated<'v> = Result<Cow<'v, Value>>;

/// Where a part puts its value. Handing a value back would copy it at each level, which takes
/// longer than most operations do.
pub(super) type Slot<'v> = Cow<'v, Value>;

pub(super) const EMPTY: Slot<'_> = Cow::Borrowed(&Value::NULL);

#[inline(always)]
pub(super) fn take(slot: &mut Slot<'_>) -> Value {
    match slot {
        Cow::Borrowed(value) => (*value).clone(),
        Cow::Owned(value) => std::mem::replace(value, Value::Bool(false)),
    }
}

#[inline(always)]
pub(super) fn flag(flag: bool) -> Slot<'static> {
    Cow::Borrowed(if flag { &Value::Bool(true) } else { &Value::Bool(false) })
}

/// Variables that the caller gives by name, innermost first: those of loops around the code.
pub(crate) type Locals<'v> = Option<&'v Local<'v>>;

pub(crate) struct Local<'v> {
    pub name: &'v str,
    pub value: &'v Value,
    pub outer: Locals<'v>,
}

impl<'v> Local<'v> {
    /// The value of the innermost variable called `name`.
    pub fn find(&self, name: &str) -> Option<&'v Value> {
        let mut locals = std::iter::successors(Some(self), |local| local.outer);
        locals.find(|local| local.name == name).map(|local| local.value)
    }
}

/// The rounds of the code's own loops that are running, innermost first.
pub(super) type Rounds<'v> = Option<&'v Round<'v>>;

pub(super) struct Round<'v> {
    pub key: &'v Value,
    pub value: &'v Value,
    pub shared: &'v [SharedPart],
    pub outer: Rounds<'v>,
}

/// The value of a part, from the first round that reads it, and whether that took an effect.
#[derive(Clone, Default)]
pub(crate) struct SharedPart(pub(super) OnceCell<(Value, bool)>);

/// The round `up` levels out.
#[inline(always)]
pub(super) fn round_at(rounds: Rounds<'_>, up: u16) -> Rounds<'_> {
    (0..up).try_fold(rounds?, |round, _| round.outer)
}

/// Evaluates one expression and its parts.
pub(crate) struct Evaluator<'a> {
    pub scope: &'a Scope,
    pub budget: &'a Budget<'a>,
    /// Built at the first call.
    pub builtins: &'a LazyLock<Functions>,
    pub(super) ops: Ops<'a>,
    pub(super) code: &'a Code,
    /// The document or module that the expression is in.
    pub(super) document: Option<&'a dyn Resolver>,
    /// The module that the scope holds.
    pub(super) module: Option<&'a ModuleNames<'a>>,
    /// In a template that a function renders, the only variables there are.
    pub(super) only_variables: Option<&'a Mapping>,
    pub(super) locals: Locals<'a>,
    /// Whether every name is in the scope's tree, or nowhere.
    pub(super) reads_only_scope: bool,
    /// Whether nobody will read an ordinary error of the running part, so that it needs no words.
    pub(super) is_quiet: Cell<bool>,
    /// Where failures go, during a [check](Evaluator::check).
    pub(super) findings: Option<&'a Findings>,
    /// The folder of the file that the expression is in.
    pub(super) folder: Option<&'a std::path::Path>,
    /// The levels taken by the expressions whose functions are rendering this one.
    pub(super) outer_depth: usize,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn new(
        code: &'a Code,
        scope: &'a Scope,
        builtins: &'a LazyLock<Functions>,
        budget: &'a Budget<'a>,
    ) -> Self {
        Self::within(code, Evaluation { scope, budget, module: None }, builtins)
    }

    #[inline]
    pub fn within(
        code: &'a Code,
        evaluation: Evaluation<'a>,
        builtins: &'a LazyLock<Functions>,
    ) -> Self {
        let Evaluation { scope, budget, module } = evaluation;
        Self {
            scope,
            budget,
            builtins,
            ops: code.ops(),
            code,
            document: None,
            module,
            only_variables: None,
            locals: None,
            reads_only_scope: module.is_none() && scope.is_all_in_tree(),
            is_quiet: Cell::new(false),
            findings: None,
            folder: None,
            outer_depth: 0,
        }
    }

    #[inline]
    pub fn in_document(self, document: &'a dyn Resolver) -> Self {
        Self { document: Some(document), reads_only_scope: false, ..self }
    }

    #[inline]
    pub fn in_folder(self, folder: Option<&'a std::path::Path>) -> Self {
        Self { folder, ..self }
    }

    pub fn with_locals(self, locals: Locals<'a>) -> Self {
        Self { locals, reads_only_scope: self.reads_only_scope && locals.is_none(), ..self }
    }

    /// An evaluator that sees what this one does, for a part of its code.
    pub fn for_code<'c>(&'c self, code: &'c Code) -> Evaluator<'c> {
        let outer_depth = self.depth().saturating_sub(code.depth.into());
        Evaluator { ops: code.ops(), code, is_quiet: Cell::new(false), outer_depth, ..*self }
    }

    #[inline]
    pub fn run(&self) -> Result<Value> {
        self.run_then(|_| {}, |error| error)
    }

    /// Runs the code. The caller may `change` the value, or `place` the error, on its way out.
    #[inline(always)]
    pub fn run_then(
        &self,
        change: impl FnOnce(&mut Cow<'_, Value>),
        place: impl FnOnce(Error) -> Error,
    ) -> Result<Value> {
        let mut value = EMPTY;
        if let Err(error) = self.put(self.code.root(), None, &mut value) {
            value = Cow::Owned(self.run_again(error).map_err(place)?);
        }
        change(&mut value);
        Ok(take(&mut value))
    }

    /// Like [`Evaluator::run`], for one round of code that is shared across many.
    pub fn run_sharing(&self, shared: &[SharedPart]) -> Result<Value> {
        let round = Round { key: &Value::NULL, value: &Value::NULL, shared, outer: None };
        self.eval(self.code.root(), Some(&round)).map(Cow::into_owned)
    }

    /// Runs the code as [`Evaluator::attempt`] does a part.
    pub fn run_as_attempt(&self) -> Result<Result<Value>> {
        Ok(self.attempt(self.code.root(), None)?.map(Cow::into_owned))
    }

    /// Whether the code has an effect, or lies on a cycle of references.
    pub fn is_blocked_if_untaken(&self) -> Result<bool> {
        match self.budget.effects.untaken(|| self.attempt(self.code.root(), None)) {
            Err(error) if error.is_blocked() => Ok(true),
            outcome => outcome.map(|_| false),
        }
    }

    #[cold]
    fn run_again(&self, error: Error) -> Result<Value> {
        match self.module.and_then(|module| module.second_reading) {
            Some((has_doubts, module))
                if has_doubts.get() && error.propagation() == Propagation::Ordinary =>
            {
                Evaluator { module: Some(module), ..self.for_code(self.code) }.run()
            }
            _ => Err(error),
        }
    }

    /// The most levels that can be on the stack while a function of this expression runs.
    fn depth(&self) -> usize {
        self.outer_depth + usize::from(self.code.depth)
    }

    /// Evaluates `op` into `out`. After an error, `out` holds nothing of use.
    #[inline(always)]
    pub(super) fn put<'v>(
        &'v self,
        op: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        match op.kind {
            Kind::Constant(at) if self.budget.take_steps(1).is_some() => {
                *out = Cow::Borrowed(self.ops.constant(at));
                Ok(())
            }
            Kind::Reference(_) | Kind::Variable { .. } => self.reference(op, None, rounds, out),
            _ => self.compound(op, rounds, out),
        }
    }

    #[inline]
    pub(super) fn eval<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>) -> Evaluated<'v> {
        let mut value = EMPTY;
        self.put(op, rounds, &mut value).map(|()| value)
    }

    #[inline(never)]
    fn compound<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>, out: &mut Slot<'v>) -> Result<()> {
        match self.findings {
            None => self.operate(op, rounds, out),
            Some(findings) => self.check_compound(findings, op, rounds, out),
        }
    }

    #[inline(never)]
    pub(super) fn operate_apart<'v>(
        &'v self,
        op: &'v Op,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        self.operate(op, rounds, out)
    }

    #[inline(always)]
    fn operate<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>, out: &mut Slot<'v>) -> Result<()> {
        let ops = &self.ops;
        let outcome = match op.kind {
            _ if let Err(limit) = self.budget.spend_steps(1) => Err(limit),
            Kind::Constant(constant) | Kind::Folded { constant, .. } => {
                *out = Cow::Borrowed(ops.constant(constant));
                Ok(())
            }
            Kind::Access { parts, .. } => self.access(ops.all(parts), rounds, out),
            Kind::Unary(operator, operand) => self.unary(operator, ops.first(operand), rounds, out),
            Kind::Chain { operands, has_logic } => {
                self.chain(ops.all(operands), has_logic, rounds, out)
            }
            Kind::Conditional(parts) => self.conditional(ops.all(parts), rounds, out),
            Kind::Call { parts, expands_last } => {
                self.call(op.span, ops.all(parts), expands_last, rounds, out)
            }
            Kind::Tuple(items) => self.tuple(ops.all(items), rounds, out),
            Kind::Object(members) => self.object(ops.all(members), rounds, out),
            Kind::For(head) => self.for_loop(head, rounds, out),
            Kind::Template(parts) => self.template(ops.all(parts), rounds, out),
            Kind::Verbatim => self.template(std::slice::from_ref(op), rounds, out),
            Kind::Shared { part, slot, up } => self.shared(ops.first(part), slot, up, rounds, out),
            _ => Err(Error::internal("a step stands outside a reference")),
        };
        outcome.map_err(|error| error.at(op.span))
    }

    /// Evaluates something whose failure may not matter, such as a branch that may not be taken.
    /// Only a limit or a suspension gets out; any other error is handed back inside.
    #[inline]
    pub(super) fn attempt<'v>(&'v self, op: &'v Op, rounds: Rounds<'v>) -> Result<Evaluated<'v>> {
        match self.eval(op, rounds) {
            Err(error) if error.propagation() >= Propagation::Fatal => Err(error),
            outcome => Ok(outcome),
        }
    }

    /// Runs `work`, whose ordinary errors the caller drops.
    #[inline]
    pub(super) fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_quiet = self.is_quiet.replace(true);
        let outcome = work();
        self.is_quiet.set(was_quiet);
        outcome
    }

    /// Whether a value that is not needed may yet put its mark on the result.
    #[inline]
    pub(super) fn may_meet_secrets(&self) -> bool {
        !self.reads_only_scope || self.code.may_mark() || self.scope.may_give_secrets()
    }

    /// Whether code that may have no effect can be blocked at all.
    #[inline]
    pub(super) fn can_be_blocked(&self) -> bool {
        self.document.is_some() || self.scope.has_effects()
    }

    /// Converts within the budget. The result keeps the value's marks.
    #[inline]
    pub fn convert<'v>(&self, value: Cow<'v, Value>, ty: &Type) -> Evaluated<'v> {
        if value.is_plainly_of(ty) { Ok(value) } else { self.budget.convert_and_keep(value, ty) }
    }

    /// Evaluates something that must be there, and of the type `ty`.
    #[inline(always)]
    pub(super) fn put_required<'v>(
        &'v self,
        op: &'v Op,
        ty: &Type,
        role: &str,
        rounds: Rounds<'v>,
        out: &mut Slot<'v>,
    ) -> Result<()> {
        self.put(op, rounds, out)?;
        if out.is_plainly_of(ty) { Ok(()) } else { self.require_in_place(out, ty, role, op.span) }
    }

    #[inline(never)]
    pub(super) fn require_in_place(
        &self,
        slot: &mut Slot<'_>,
        ty: &Type,
        role: &str,
        span: Span,
    ) -> Result<()> {
        *slot = self.require(std::mem::replace(slot, EMPTY), ty, role, span)?;
        Ok(())
    }

    /// Converts something that must be there: an operand, a condition or a key.
    #[inline]
    pub fn require<'v>(
        &self,
        value: Cow<'v, Value>,
        ty: &Type,
        role: &str,
        span: Span,
    ) -> Evaluated<'v> {
        if value.is_null() {
            return Err(null_as(role).at(span));
        }
        self.convert(value, ty).map_err(|error| error.at(span))
    }

    #[inline(never)]
    fn tuple(&self, items: &[Op], rounds: Rounds<'_>, out: &mut Slot<'_>) -> Result<()> {
        self.budget.spend_members(items.len())?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            let mut value = EMPTY;
            self.put(item, rounds, &mut value)?;
            values.push(take(&mut value));
        }
        *out = Cow::Owned(Value::sequence(SequenceKind::Tuple, values));
        self.budget.check_size(out)
    }

    #[inline(never)]
    fn object(&self, members: &[Op], rounds: Rounds<'_>, out: &mut Slot<'_>) -> Result<()> {
        let items = members.as_chunks().0;
        self.budget.spend_members(items.len())?;
        let mut entries: Vec<(Text, Value)> = Vec::with_capacity(items.len());
        let mut undecided = Vec::new();
        let mut is_sensitive = false;
        for [written, code] in items {
            if written.is_ambiguous_key {
                return Err(ambiguous_key(written.span));
            }
            let (mut key, mut value) = (EMPTY, EMPTY);
            self.put_required(written, &Type::String, "a key", rounds, &mut key)?;
            self.put(code, rounds, &mut value)?;
            is_sensitive |= key.is_sensitive();
            match key.exposed() {
                Value::String(key) => {
                    self.budget.spend_text(key)?;
                    entries.push((key.clone(), take(&mut value)));
                }
                unknown => undecided.extend([unknown.clone(), take(&mut value)]),
            }
        }
        let mut object = Value::mapping(MappingKind::Object, entries);
        self.budget.check_size(&object)?;
        if !undecided.is_empty() {
            undecided.push(object);
            object = self.unknown_from(Type::Dynamic, &undecided)?;
        }
        *out = Cow::Owned(object.sensitive_if(is_sensitive));
        Ok(())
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

    fn earlier_entry(&self, name: &str) -> Result<Option<Value>> {
        self.document.map_or(Ok(None), |document| document.earlier_entry(name))
    }

    fn has_secrets(&self) -> bool {
        self.scope.has_sensitive()
    }

    fn render(&self, template: &Code, variables: &Mapping) -> Result<Value> {
        let evaluator = Evaluator {
            only_variables: Some(variables),
            reads_only_scope: false,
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

#[cold]
pub(super) fn null_as(role: &str) -> Error {
    Error::invalid(format!("{role} cannot be null"))
}
