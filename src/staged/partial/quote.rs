//! From a value to code that gives the same value, with the same type.

use super::spelling::spelling_matters;
use super::stage::{Stage, is_settled, secret_literal};
use crate::code::ast::{Call, Expr, ExprKind, ObjectItem, Operator, UnaryOperator};
use crate::error::{Error, Result};
use crate::value::{MappingKind, Number, Path, PathStep, SequenceKind, Text, Type, Unknown, Value};

/// Where a value can be read at the later stage, if anywhere.
type LatePath<'p> = Option<&'p mut Path>;

impl Stage<'_, '_> {
    /// Code for a settled value.
    pub(in crate::staged) fn quote(&self, value: &Value) -> Result<Expr> {
        self.quote_at(value, None)
    }

    /// Code for the value at `path`, in which all that is not settled is a reference.
    pub(super) fn quote_at(&self, value: &Value, path: Option<&Path>) -> Result<Expr> {
        let budget = self.session.budget;
        budget.spend_walk(value)?;
        budget.spend_bytes(value.extent().bytes)?;
        self.value(value, path.cloned().as_mut())
    }

    /// A call of a built-in function, even if the host has one of that name.
    pub(super) fn call(&self, name: &str, arguments: Vec<Expr>) -> Expr {
        let name = if self.is_builtin(name) { name.into() } else { format!("core::{name}").into() };
        let call = Call { name, arguments: arguments.into(), expands_last: false };
        Expr::new(ExprKind::Call(Box::new(call)))
    }

    pub(super) fn is_builtin(&self, name: &str) -> bool {
        self.session.scope.functions.get(name).is_none()
    }

    /// The literal parts of a template that gives `text`.
    pub(super) fn text_parts(&self, text: &str) -> Vec<Expr> {
        // The printer keeps a dollar sign at the end of one part away from the start of the next.
        let cuts = text.match_indices("$<").filter(|_| self.hides_angles).map(|(at, _)| at + 1);
        let mut start = 0;
        let parts = cuts
            .chain([text.len()])
            .filter_map(|end| text.get(std::mem::replace(&mut start, end)..end));
        parts.map(Expr::literal).collect()
    }

    fn text(&self, text: &Text) -> Expr {
        if self.hides_angles && text.contains("$<") {
            Expr::new(ExprKind::Template(self.text_parts(text).into()))
        } else {
            Expr::literal(text.clone())
        }
    }

    fn value(&self, value: &Value, place: LatePath<'_>) -> Result<Expr> {
        match (value, place) {
            (Value::Sequence(items), Some(path)) if items.is_set() && !is_settled(value) => {
                self.unsettled_set(value, path)
            }
            (Value::Sequence(_) | Value::Mapping(_), place) => self.container(value, place),
            (Value::Unknown(unknown), Some(path)) => self.unknown(unknown, path),
            (Value::Sensitive(_), Some(path)) => self.reference(path),
            (scalar, _) => self.scalar(scalar),
        }
    }

    #[inline(never)]
    fn scalar(&self, value: &Value) -> Result<Expr> {
        match value {
            Value::Sensitive(_) => Err(secret_literal()),
            Value::Unknown(_) => {
                Err(Error::invalid("an unknown that has no name cannot be staged")
                    .with_help("put it in the scope, and refer to it"))
            }
            Value::String(text) => Ok(self.text(text)),
            // What it is used for decides how it is written.
            Value::Number(_) if spelling_matters(value) => Ok(Expr::literal(value.clone())),
            Value::Tagged(_) => Ok(Expr::literal(value.clone())),
            Value::Number(number) => self.number(number.value()?),
            Value::Null(null) if null.ty().is_primitive() => {
                Ok(self.conversion(null.ty().keyword(), Expr::literal(Value::NULL)))
            }
            Value::Null(null) if *null.ty() != Type::Dynamic => {
                self.typed(Expr::literal(Value::NULL), null.ty())
            }
            _ => Ok(Expr::literal(value.without_spellings())),
        }
    }
    fn conversion(&self, keyword: &str, code: Expr) -> Expr {
        self.call(&format!("to{keyword}"), vec![code])
    }

    fn reference(&self, path: &[PathStep]) -> Result<Expr> {
        let bytes = path.iter().map(|step| step.key().map_or(0, |key| key.len() as u64 + 1));
        self.session.budget.spend_bytes(bytes.sum())?;
        Ok(Expr::reference_to(path))
    }

    fn number(&self, number: &Number) -> Result<Expr> {
        if !number.is_finite() {
            let text = if number.is_negative() { "-Inf" } else { "Inf" };
            return Ok(self.conversion("number", Expr::literal(text)));
        }
        let text = number.to_exact_text();
        let bits = self.session.budget.limits.number_bits;
        let digits =
            |text: &str| Number::parse(text.trim_start_matches('-'), bits).map(Expr::literal);
        let (numerator, denominator) = text.split_once('/').unzip();
        let mut code = digits(numerator.unwrap_or(&text))?;
        if number.is_negative() {
            code = Expr::new(ExprKind::Unary(UnaryOperator::Negate, Box::new(code)));
        }
        Ok(match denominator.map(digits).transpose()? {
            Some(divisor) => {
                Expr::new(ExprKind::Chain(Box::new(code), [(Operator::Divide, divisor)].into()))
            }
            None => code,
        })
    }

    fn container(&self, value: &Value, place: LatePath<'_>) -> Result<Expr> {
        let members = match value.as_mapping() {
            Some(entries) => self.entries(entries, place)?,
            None => self.items(value, place)?,
        };
        self.with_kind_of(value, members)
    }

    fn items(&self, sequence: &Value, mut place: LatePath<'_>) -> Result<Expr> {
        let mut parts = Vec::new();
        for (index, item) in sequence.members().enumerate() {
            parts.push(self.member(item, index.into(), &mut place)?);
        }
        Ok(tuple_of(parts))
    }

    fn entries(&self, entries: &[(Text, Value)], mut place: LatePath<'_>) -> Result<Expr> {
        let mut parts = Vec::new();
        for (key, value) in entries {
            parts.push((self.text(key), self.member(value, key.clone().into(), &mut place)?));
        }
        Ok(object_of(parts))
    }

    fn member(&self, value: &Value, step: PathStep, place: &mut LatePath<'_>) -> Result<Expr> {
        place.iter_mut().for_each(|path| path.push(step.clone()));
        let code = self.value(value, place.as_deref_mut());
        place.iter_mut().for_each(|path| path.pop());
        code
    }

    /// Turns the tuple or object `members` into the kind of container that `value` is.
    #[inline(never)]
    fn with_kind_of(&self, value: &Value, members: Expr) -> Result<Expr> {
        let (keyword, element) = match (
            value.as_sequence().map(|items| items.kind()),
            value.as_mapping().map(|entries| entries.kind()),
        ) {
            (Some(SequenceKind::List(element)), _) => ("list", element),
            (Some(SequenceKind::Set(element)), _) => ("set", element),
            (_, Some(MappingKind::Map(element))) => ("map", element),
            _ => return Ok(members),
        };
        if value.members().next().is_none() && **element != Type::Dynamic {
            return self.typed(members, &value.ty());
        }
        Ok(self.conversion(keyword, members))
    }

    /// The language has no syntax for types, but a branch that is not taken lends its own.
    fn typed(&self, code: Expr, ty: &Type) -> Result<Expr> {
        let parts = [Expr::literal(true), code, self.quote(&sample_of(ty))?];
        Ok(Expr::new(ExprKind::Conditional(Box::new(parts))))
    }

    /// The later stage may be given only what was unknown of an open-ended object.
    #[inline(never)]
    fn unknown(&self, unknown: &Unknown, path: &mut Path) -> Result<Expr> {
        let rest = self.reference(path)?;
        match unknown.known_attributes().filter(|known| !known.is_empty()) {
            Some(known) => Ok(self.call("merge", vec![rest, self.entries(known, Some(path))?])),
            None => Ok(rest),
        }
    }

    /// The elements of a set have no path, but one that was a list in the scope remembers theirs.
    #[inline(never)]
    fn unsettled_set(&self, set: &Value, path: &Path) -> Result<Expr> {
        let mut parts = Vec::new();
        for element in set.members() {
            let mut origins = Vec::new();
            element.collect_origins(&mut origins);
            let inside = origins.first().and_then(|origin| origin.path());
            let inside = inside.filter(|inside| inside.len() > path.len() && path.overlaps(inside));
            let mut place =
                inside.map(|inside| inside.iter().take(path.len() + 1).cloned().collect());
            if place.is_none() && !is_settled(element) {
                return self.reference(path);
            }
            parts.push(self.value(element, place.as_mut())?);
        }
        self.with_kind_of(set, tuple_of(parts))
    }
}

/// A small value of the type, with no null or empty collection that would need a sample in turn.
fn sample_of(ty: &Type) -> Value {
    match ty {
        Type::Dynamic => Value::NULL,
        Type::Bool => false.into(),
        Type::Number => 0.into(),
        Type::String => "".into(),
        Type::List(element) => Value::list_of(element.clone(), vec![sample_of(element)]),
        Type::Set(element) => {
            Value::sequence(SequenceKind::Set(element.clone()), vec![sample_of(element)])
        }
        Type::Map(element) => Value::mapping(
            MappingKind::Map(element.clone()),
            vec![("k".into(), sample_of(element))],
        ),
        Type::Tuple(types) => Value::tuple(types.iter().map(sample_of)),
        Type::Object(types) => {
            Value::object(types.iter().map(|(name, ty)| (name.clone(), sample_of(ty))))
        }
    }
}

pub(super) fn tuple_of(items: Vec<Expr>) -> Expr {
    Expr::new(ExprKind::Tuple(items.into()))
}

pub(super) fn object_of(entries: Vec<(Expr, Expr)>) -> Expr {
    let items =
        entries.into_iter().map(|(key, value)| ObjectItem { key, value, is_ambiguous: false });
    Expr::new(ExprKind::Object(items.collect()))
}

/// `parts` are keys and values in turn.
pub(super) fn object_in_turn(parts: Vec<Expr>) -> Result<Expr> {
    let mut parts = parts.into_iter();
    Ok(object_of(std::iter::from_fn(|| parts.next().zip(parts.next())).collect()))
}
