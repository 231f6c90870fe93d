//! Folding operators, conditionals, calls, containers and templates.

use super::evaluator::{Loops, Outcome, Partial, PartialEvaluator, in_turn};
use super::quote::{object_in_turn, tuple_of};
use super::stage::{has_literal, secret_literal};
use crate::code::ast::{Call, Expr, ExprKind, ObjectItem, Operator, UnaryOperator};
use crate::error::Result;
use crate::value::{Type, Value};

/// A chain that is being folded. Its code grows at the end, so that a long one takes linear time.
struct Running {
    /// The outcome is that of the whole chain so far, once there is a `rest`.
    first: Partial,
    rest: Vec<(Operator, Expr)>,
}

impl PartialEvaluator<'_, '_> {
    #[inline(never)]
    pub(super) fn unary(
        &self,
        operator: UnaryOperator,
        operand: &Expr,
        loops: Loops<'_>,
    ) -> Result<Partial> {
        self.combine(vec![self.fold(operand, loops)?], |children| {
            Ok(Expr::new(ExprKind::Unary(operator, Box::new(in_turn(children)()?))))
        })
    }

    #[inline(never)]
    pub(super) fn chain(
        &self,
        first: &Expr,
        rest: &[(Operator, Expr)],
        loops: Loops<'_>,
    ) -> Result<Partial> {
        let mut running = Running { first: self.fold(first, loops)?, rest: Vec::new() };
        for (operator, operand) in rest {
            let is_decided = matches!(
                (operator, running.first.settled().and_then(Value::as_bool)),
                (Operator::And, Some(false)) | (Operator::Or, Some(true))
            );
            if is_decided && self.is_blocked(operand, loops)? {
                continue;
            }
            let operand = self.fold(operand, loops)?;
            running = self.apply(running, *operator, operand)?;
        }
        self.finish(running)
    }

    #[inline(never)]
    fn apply(&self, running: Running, operator: Operator, right: Partial) -> Result<Running> {
        let Running { first, mut rest } = running;
        let outcome = self.outcome_of([first.outcome(), right.outcome()].into_iter(), |sides| {
            let mut next = in_turn(sides);
            Ok(Expr::new(ExprKind::Chain(Box::new(next()?), [(operator, next()?)].into())))
        })?;
        if let Some(value) = outcome.settled() {
            return Ok(Running { first: Partial::known(value.clone()), rest: Vec::new() });
        }
        let is_neutral = |side: &Partial, other: &Partial| {
            matches!(
                (operator, side.settled().and_then(Value::as_bool)),
                (Operator::And, Some(true)) | (Operator::Or, Some(false))
            ) && is_surely(other, &Type::Bool)
        };
        if is_neutral(&first, &right) {
            return Ok(Running { first: right, rest: Vec::new() });
        }
        if is_neutral(&right, &first) {
            return Ok(Running { first, rest });
        }
        let first = Partial::left(outcome, self.code(first)?);
        rest.push((operator, self.code(right)?));
        Ok(Running { first, rest })
    }

    fn finish(&self, Running { first, rest }: Running) -> Result<Partial> {
        if rest.is_empty() {
            return Ok(first);
        }
        let outcome = first.outcome().clone();
        let chain = ExprKind::Chain(Box::new(self.code(first)?), rest.into());
        Ok(Partial::left(outcome, Expr::new(chain)))
    }

    #[inline(never)]
    pub(super) fn conditional(
        &self,
        [condition, yes, no]: &[Expr; 3],
        loops: Loops<'_>,
    ) -> Result<Partial> {
        let condition = self.fold(condition, loops)?;
        match condition.settled().and_then(|choice| choice.convert(&Type::Bool).ok()?.as_bool()) {
            Some(true) if self.is_blocked(no, loops)? => self.fold(yes, loops),
            Some(false) if self.is_blocked(yes, loops)? => self.fold(no, loops),
            _ => self.choose(vec![condition, self.fold(yes, loops)?, self.fold(no, loops)?]),
        }
    }

    /// A branch that is not taken goes, but the conversion that its type causes stays.
    #[inline(never)]
    fn choose(&self, mut parts: Vec<Partial>) -> Result<Partial> {
        let build = |children| {
            let mut next = in_turn(children);
            Ok(Expr::new(ExprKind::Conditional(Box::new([next()?, next()?, next()?]))))
        };
        let outcome = self.outcome_of(parts.iter().map(Partial::outcome), build)?;
        if let ([condition, yes, no], None) = (parts.as_slice(), outcome.settled())
            && let Some(choice) = condition.settled()
            && let Some(is_yes) =
                choice.convert(&Type::Bool).ok().and_then(|choice| choice.as_bool())
        {
            let (position, taken, other) = if is_yes { (1, yes, no) } else { (2, no, yes) };
            let is_mismatch = matches!(outcome, Outcome::Fails) && !taken.fails();
            match self.effect(taken, other)? {
                _ if is_mismatch => {}
                Effect::None => return Ok(parts.swap_remove(position)),
                Effect::ToString => {
                    let taken = vec![parts.swap_remove(position)];
                    return self.combine(taken, |taken| Ok(self.stage.call("tostring", taken)));
                }
                Effect::Other => {}
            }
        }
        self.or_code(outcome, || build(self.codes(parts)?))
    }

    fn effect(&self, taken: &Partial, other: &Partial) -> Result<Effect> {
        let type_of = |partial: &Partial| -> Result<_> {
            let Some(value) = partial.outcome().value() else {
                return Ok(is_template(partial).then_some(Type::String));
            };
            self.stage.session.budget.spend_walk(value)?;
            Ok(Some(value.ty()))
        };
        Ok(match (type_of(taken)?, type_of(other)?) {
            _ if taken.fails() || other.fails() => Effect::None,
            // Every type that has one in common with these converts to the other, if at all.
            (Some(Type::String), _) | (_, Some(Type::Dynamic | Type::Number | Type::Bool)) => {
                Effect::None
            }
            (_, Some(Type::String)) => Effect::ToString,
            (Some(own), Some(other)) if own == other && !own.contains_dynamic() => Effect::None,
            _ => Effect::Other,
        })
    }

    #[inline(never)]
    pub(super) fn call(&self, call: &Call, loops: Loops<'_>) -> Result<Partial> {
        if self.is_call_of("try", call) && !call.expands_last {
            return self.first_success(call, loops);
        }
        self.apply_function(call, self.fold_all(call.arguments.iter(), loops)?)
    }

    fn is_call_of(&self, name: &str, call: &Call) -> bool {
        call.name.strip_prefix("core::") == Some(name)
            || call.name == name && self.stage.is_builtin(name)
    }

    #[inline(never)]
    fn apply_function(&self, call: &Call, arguments: Vec<Partial>) -> Result<Partial> {
        let may_spell = |argument: &Partial| {
            argument.varies() || argument.0.code.as_ref().is_none_or(has_literal)
        };
        if self.is_call_of("sensitive", call) && arguments.iter().any(may_spell) {
            return Err(secret_literal());
        }
        self.combine(arguments, |arguments| {
            let (name, expands_last) = (call.name.clone(), call.expands_last);
            Ok(Expr::new(ExprKind::Call(Box::new(Call {
                name,
                arguments: arguments.into(),
                expands_last,
            }))))
        })
    }

    /// `try` needs neither the arguments that fail nor those after one that succeeds.
    #[inline(never)]
    fn first_success(&self, call: &Call, loops: Loops<'_>) -> Result<Partial> {
        let mut kept: Vec<Partial> = Vec::new();
        for argument in &call.arguments {
            kept.pop_if(|last| last.fails());
            kept.push(self.fold(argument, loops)?);
            if kept.last().is_some_and(|last| last.settled().is_some()) {
                break;
            }
        }
        match (kept.pop(), kept.is_empty()) {
            (Some(only), true) => Ok(only),
            (last, _) => {
                kept.extend(last);
                self.apply_function(call, kept)
            }
        }
    }

    pub(super) fn tuple(&self, items: Vec<Partial>) -> Result<Partial> {
        self.combine(items, |items| Ok(tuple_of(items)))
    }

    #[inline(never)]
    pub(super) fn object(&self, items: &[ObjectItem], loops: Loops<'_>) -> Result<Partial> {
        if let Some(item) = items.iter().find(|item| item.is_ambiguous) {
            return Ok(ambiguous_object(item));
        }
        let parts = self.fold_all(items.iter().flat_map(|item| [&item.key, &item.value]), loops)?;
        self.combine(parts, object_in_turn)
    }

    /// Known parts become text, and the parts of a nested template this one's.
    #[inline(never)]
    pub(super) fn template(&self, parts: Vec<Partial>) -> Result<Partial> {
        let build = |parts: Vec<Expr>| Ok(Expr::new(ExprKind::Template(parts.into())));
        let outcome = self.outcome_of(parts.iter().map(Partial::outcome), build)?;
        self.or_code(outcome, || {
            let is_all_text = parts.iter().all(|part| is_surely(part, &Type::String));
            let (mut joined, mut text) = (Vec::new(), String::new());
            for part in parts {
                let known = part.settled().and_then(|value| value.convert(&Type::String).ok());
                if let Some(known) = known.as_ref().and_then(Value::as_str) {
                    self.stage.session.budget.spend_bytes(known.len() as u64)?;
                    text.push_str(known);
                    continue;
                }
                let pieces = match self.code(part)? {
                    Expr { kind: ExprKind::Template(pieces), .. } => pieces.into_vec(),
                    other => vec![other],
                };
                for piece in pieces {
                    match &piece.kind {
                        ExprKind::Literal(Value::String(more)) => text.push_str(more),
                        _ => {
                            self.flush(&mut text, &mut joined);
                            joined.push(piece);
                        }
                    }
                }
            }
            self.flush(&mut text, &mut joined);
            match joined.as_slice() {
                [only]
                    if is_all_text
                        && !matches!(only.kind, ExprKind::For(_) | ExprKind::Conditional(_)) =>
                {
                    in_turn(joined)()
                }
                _ => build(joined),
            }
        })
    }

    fn flush(&self, text: &mut String, parts: &mut Vec<Expr>) {
        if !text.is_empty() {
            parts.extend(self.stage.text_parts(&std::mem::take(text)));
        }
    }
}

/// What the branch that is not taken does to the value of the one that is.
enum Effect {
    None,
    ToString,
    Other,
}

fn is_template(partial: &Partial) -> bool {
    matches!(partial.0.code, Some(Expr { kind: ExprKind::Template(_), .. }))
}

fn is_surely(partial: &Partial, ty: &Type) -> bool {
    partial.outcome().value().is_some_and(|value| value.is_surely_not_null() && value.has_type(ty))
}

/// The key alone makes the object fail.
#[cold]
fn ambiguous_object(item: &ObjectItem) -> Partial {
    let item =
        ObjectItem { key: item.key.clone(), value: Expr::literal(Value::NULL), is_ambiguous: true };
    Partial::left(Outcome::Fails, Expr::new(ExprKind::Object([item].into())))
}
