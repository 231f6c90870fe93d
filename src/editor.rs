//! What an editor asks about a place in a file, and the answers that configs and modules give.

use crate::code::Code;
use crate::code::ast::{Expr, ExprKind, For};
use crate::error::Result;
use crate::eval::{Local, Locals};
use crate::source::{Location, Span};
use crate::value::{Path, PathStep, Text, Unknown, Value};

/// The most instances or rounds that are evaluated for one answer.
pub(crate) const CASES_MAX: usize = 20;

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    /// The name that it was read under.
    pub file: &'a str,
    pub offset: u32,
}

impl Cursor<'_> {
    pub fn is_in(self, location: &Location) -> bool {
        location.file() == self.file && self.is_at(location.span())
    }

    /// The place right after a span counts too.
    pub fn is_at(self, span: Span) -> bool {
        (span.start..=span.end).contains(&self.offset)
    }
}

/// The outcome for one instance, or one round of a loop. Its label is like `[0]["a"]`.
pub(crate) type Case = (Path, Result<Value>);

/// What stands at a cursor.
pub(crate) struct Answer {
    pub location: Location,
    pub cases: Vec<Case>,
    /// Whether there are more cases than these.
    pub is_cut: bool,
    /// If it is a call, the function's name.
    pub function: Option<Text>,
    /// For a key, its layers from the top, each with its written value if that may be shown.
    pub layers: Vec<(Location, Option<Value>)>,
    /// The names of the loop variables and iterators there, if the cursor is on a `null`.
    pub bound: Option<Vec<Text>>,
}

/// A reference or a declaration, and the places where what it names is declared.
pub(crate) struct Link {
    pub at: Location,
    pub to: Vec<Location>,
    /// Those of what holds that, as `db` holds `db.host`.
    pub through: Vec<Location>,
    pub is_declaration: bool,
}

/// What gives a name to each element of a collection.
#[derive(Clone, Copy)]
pub(crate) enum Binder<'e> {
    Loop(&'e For),
    /// A `dynamic` block, with its `for_each` and its iterator.
    Block(&'e Expr, &'e Text),
}

/// The part of some code that a cursor is on.
pub(crate) struct Focus<'e> {
    pub expr: &'e Expr,
    /// Those around it, outermost first.
    pub binders: Vec<Binder<'e>>,
    pub is_whole: bool,
    pub is_on_null: bool,
}

impl<'e> Focus<'e> {
    pub fn whole(expr: &'e Expr, binders: Vec<Binder<'e>>) -> Self {
        Self {
            expr,
            binders,
            is_whole: true,
            is_on_null: matches!(&expr.kind, ExprKind::Literal(it) if it.is_null()),
        }
    }

    /// Moves to the smallest part that is more than a literal. A reference stays whole, and so does
    /// a call of `sensitive`, whose argument has no mark yet.
    pub fn narrowed(mut self, is_at: impl Fn(Span) -> bool) -> Self {
        while !matches!(&self.expr.kind, ExprKind::Call(call) if call.name.trim_start_matches("core::") == "sensitive")
        {
            let (mut found, start) = (None, self.expr.as_reference().map(|_| self.expr.span.start));
            self.expr.for_each_child(|child| {
                found = found
                    .or(Some(child).filter(|it| is_at(it.span) && Some(it.span.start) != start))
            });
            let Some(child) = found else { break };
            if let ExprKind::For(for_) = &self.expr.kind
                && !std::ptr::eq(child, &for_.collection)
            {
                self.binders.push(Binder::Loop(for_));
            }
            if let ExprKind::Literal(value) = &child.kind {
                self.is_on_null = value.is_null();
                break;
            }
            (self.expr, self.is_whole) = (child, false);
        }
        self
    }

    /// An answer with no case yet.
    pub fn answer(&self, location: Location) -> Answer {
        let function =
            if let ExprKind::Call(call) = &self.expr.kind { Some(call.name.clone()) } else { None };
        let names = self.binders.iter().flat_map(|binder| binder.names()).cloned();
        Answer { function, bound: self.is_on_null.then(|| names.collect()), ..Answer::at(location) }
    }

    /// Adds the outcomes of `expr`, which stands where the focus does, for each round around it.
    pub fn add_cases(
        &self,
        expr: &Expr,
        label: &Path,
        locals: Locals<'_>,
        evaluate: Evaluate<'_>,
        answer: &mut Answer,
    ) {
        let code = Code::of(expr);
        let mut innermost = 0;
        code.for_each_reference(|it| {
            let binder = self
                .binders
                .iter()
                .rposition(|binder| binder.names().any(|name| name == it.root()));
            innermost = innermost.max(binder.map_or(0, |position| position + 1));
        });
        Rounds { code: &code, inner: expr.span, evaluate, answer }.add(
            &self.binders[..innermost],
            label,
            locals,
        );
    }

    /// Whether a value of it may be shown although its whole is a secret. Other parts could spell that.
    pub fn is_plain_reference(&self) -> bool {
        !self.is_whole
            && self.binders.is_empty()
            && matches!(self.expr.kind, ExprKind::Reference(_))
    }
}

impl<'e> Binder<'e> {
    fn names(self) -> impl Iterator<Item = &'e Text> {
        let (key, value) = match self {
            Self::Loop(for_) => (for_.key_name.as_ref(), &for_.value_name),
            Self::Block(_, iterator) => (None, iterator),
        };
        key.into_iter().chain([value])
    }
}

impl Answer {
    pub fn at(location: Location) -> Self {
        Self {
            location,
            cases: Vec::new(),
            is_cut: false,
            function: None,
            layers: Vec::new(),
            bound: None,
        }
    }

    /// Whether another case may be added.
    pub fn has_room(&mut self) -> bool {
        self.is_cut |= self.cases.len() >= CASES_MAX;
        !self.is_cut
    }

    /// Marks the cases from `first` on as secret, with their errors and the labels of their rounds.
    pub fn hide(&mut self, first: usize, kept_steps: usize) {
        for (label, outcome) in self.cases.iter_mut().skip(first) {
            *label = label.iter().take(kept_steps).cloned().collect();
            *outcome =
                outcome.clone().map(Value::sensitive).map_err(|error| error.involving_secret(true));
        }
    }
}

pub(crate) type Evaluate<'f> = &'f dyn Fn(&Code, Locals<'_>) -> Result<Value>;

struct Rounds<'r> {
    code: &'r Code,
    inner: Span,
    evaluate: Evaluate<'r>,
    answer: &'r mut Answer,
}

impl Rounds<'_> {
    fn add(&mut self, binders: &[Binder<'_>], label: &Path, outer: Locals<'_>) {
        let Some((binder, inner)) = binders.split_first() else {
            let outcome =
                self.answer.has_room().then(|| (label.clone(), (self.evaluate)(self.code, outer)));
            return self.answer.cases.extend(outcome);
        };
        let (Binder::Loop(For { collection, .. }) | Binder::Block(collection, _)) = *binder;
        let collection = match (self.evaluate)(&Code::of(collection), outer) {
            Ok(collection) => collection,
            Err(error) => return self.answer.cases.push((label.clone(), Err(error))),
        };
        // A clause is looked at for every element, and the body for those that it keeps.
        let clause = if let Binder::Loop(for_) = binder { for_.condition.as_ref() } else { None };
        let clause = clause.filter(|it| it.span.around(self.inner) != it.span).map(Code::of);
        for (step, key, value) in entries(&collection) {
            let (names, iterator) = (
                Vec::from_iter(binder.names()),
                Value::object([("key", key.clone()), ("value", value.clone())]),
            );
            let of_key = Local { name: names[0], value: &key, outer };
            let value = if let Binder::Block(..) = binder { &iterator } else { &value };
            let locals = Some(&Local { name: names[names.len() - 1], value, outer: Some(&of_key) });
            match clause.as_ref().map(|clause| (self.evaluate)(clause, locals)) {
                _ if !self.answer.has_room() => break,
                Some(Ok(Value::Bool(false))) => {}
                Some(Err(error)) => self.answer.cases.push((label.join(step), Err(error))),
                _ => self.add(inner, &label.join(step), locals),
            }
        }
    }
}

/// The label, the key and the value of each round. An unknown has one that stands for all.
fn entries(collection: &Value) -> impl Iterator<Item = (PathStep, Value, Value)> {
    let (plain, is_secret) = (collection.exposed(), collection.is_sensitive());
    let is_set = plain.as_sequence().is_some_and(|items| items.is_set());
    let items = plain.as_sequence().into_iter().flat_map(|items| items.iter().enumerate());
    let items = items.map(move |(at, it)| {
        (PathStep::from(at), if is_set { it.clone() } else { at.into() }, it.clone())
    });
    let entries = plain.as_mapping().into_iter().flat_map(|entries| entries.iter().enumerate());
    let entries = entries.map(move |(at, (key, it))| {
        (if is_secret { at.into() } else { key.clone().into() }, key.clone().into(), it.clone())
    });
    let open = plain.as_unknown().map(|open| {
        let waiting = |it: Value| {
            Value::from(Unknown::new(it.ty()).with_origin(open.origin().member(PathStep::Wildcard)))
        };
        let (key, value) = open.any_entry();
        (PathStep::Wildcard, waiting(key), waiting(value))
    });
    items.chain(entries).chain(open).map(move |(step, key, value)| {
        (step, key.sensitive_if(is_secret), value.sensitive_if(is_secret))
    })
}
