//! Spellings in staged code. A literal there has none, so each must be kept in another way.

use super::stage::{Stage, tag_in_code};
use crate::code::ast::{Call, Expr, ExprKind, ForOutput, Operator, StepKind};
use crate::error::{Error, Result};
use crate::functions::BUILTINS;
use crate::value::{Type, Value};

/// The built-ins that only pick among their arguments, or put them together.
const MOVING_FUNCTIONS: [&str; 12] = [
    "try",
    "coalesce",
    "lookup",
    "element",
    "one",
    "concat",
    "merge",
    "flatten",
    "values",
    "slice",
    "reverse",
    "sensitive",
];

/// What becomes of the value of an expression.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    /// It may reach the result as it is.
    Moved,
    Text,
    /// It becomes a number, or is not looked at.
    Number,
    /// It is compared or encoded, with the type that it has.
    Value,
}

impl Fate {
    /// That of a value which may first be converted to the type of another, and so to text.
    fn after_unifying(self) -> Self {
        if self == Self::Value { Self::Moved } else { self }
    }
}

/// Whether a program that reads the result could tell the scalar from one without its spelling
/// or its tag.
pub(super) fn spelling_matters(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_finite() && number.spelling().is_some(),
        _ if value.extent().has_tag() => true,
        Value::String(text) => {
            text.spelling().is_some_and(|it| it.value_in(it.format) == Some(text))
        }
        other => other.extent().has_spelling() && other.members().any(spelling_matters),
    }
}

impl Stage<'_, '_> {
    /// Replaces each spelled literal in `code` with one that has the same effect.
    pub(super) fn respell(&self, code: &mut Expr, fate: Fate) -> Result<()> {
        match &mut code.kind {
            ExprKind::Literal(value) if spelling_matters(value) => {
                *code = self.literal_for(value, fate)?
            }
            ExprKind::Literal(_) | ExprKind::Reference(_) => {}
            ExprKind::Access(access) => {
                self.respell(&mut access.base, fate)?;
                for step in &mut access.steps {
                    if let StepKind::Index(key) = &mut step.kind {
                        self.respell(key, Fate::Text)?;
                    }
                }
            }
            ExprKind::Unary(_, operand) => self.respell(operand, Fate::Number)?,
            ExprKind::Chain(first, rest) => {
                let fate_before = |operator| match operator {
                    Operator::Equal | Operator::NotEqual => Fate::Value,
                    _ => Fate::Number,
                };
                self.respell(first, rest.first().map_or(fate, |(it, _)| fate_before(*it)))?;
                for (operator, operand) in rest {
                    self.respell(operand, fate_before(*operator))?;
                }
            }
            ExprKind::Conditional(parts) => parts
                .iter_mut()
                .zip([Fate::Value, fate.after_unifying(), fate.after_unifying()])
                .try_for_each(|(part, fate)| self.respell(part, fate))?,
            ExprKind::Call(call) => self.respell_arguments(call, fate)?,
            ExprKind::Tuple(items) => {
                items.iter_mut().try_for_each(|item| self.respell(item, fate))?
            }
            ExprKind::Template(parts) => {
                parts.iter_mut().try_for_each(|part| self.respell(part, Fate::Text))?
            }
            ExprKind::Object(items) => {
                for item in items {
                    self.respell(&mut item.key, Fate::Text)?;
                    self.respell(&mut item.value, fate)?;
                }
            }
            ExprKind::For(for_) => {
                self.respell(&mut for_.collection, Fate::Moved)?;
                for_.condition.iter_mut().try_for_each(|it| self.respell(it, Fate::Value))?;
                if let ForOutput::Object(key) | ForOutput::Groups(key) = &mut for_.output {
                    self.respell(key, Fate::Text)?;
                }
                self.respell(
                    &mut for_.value,
                    if for_.output == ForOutput::Text { Fate::Text } else { fate },
                )?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn respell_arguments(&self, call: &mut Call, fate: Fate) -> Result<()> {
        let name = call.name.strip_prefix("core::").unwrap_or(&call.name);
        let builtin = BUILTINS.get(name).filter(|_| self.is_builtin(&call.name));
        let function = builtin.or_else(|| self.session.scope.functions.get(name));
        for (position, argument) in call.arguments.iter_mut().enumerate() {
            let param = function.and_then(|function| function.param_at(position));
            let element = param.map(|param| param.ty.element().unwrap_or(&param.ty));
            let fate = match (element, builtin.map(|_| name)) {
                (Some(Type::String), _) | (_, Some("tostring")) => Fate::Text,
                (Some(Type::Number), _) | (_, Some("tonumber" | "keys")) => Fate::Number,
                _ if param.is_some_and(|it| it.is_by_value && it.ty == Type::Dynamic) => {
                    Fate::Value
                }
                (_, Some(name)) if MOVING_FUNCTIONS.contains(&name) => fate.after_unifying(),
                _ => Fate::Moved,
            };
            self.respell(argument, fate)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn literal_for(&self, value: &Value, fate: Fate) -> Result<Expr> {
        let text = value.as_number().and_then(|number| number.spelling_as_text());
        match (fate, text) {
            _ if value.extent().has_tag() => Err(tag_in_code()),
            (Fate::Moved, _) => {
                Err(Error::invalid("a staged file cannot keep how this value is written")
                    .with_help(
                        "if it is meant as text, put it in quotes; or give it at the later stage",
                    ))
            }
            (Fate::Text, Some(text)) => Ok(Expr::literal(text)),
            _ => {
                value.check_numbers()?;
                self.quote(&value.without_spellings())
            }
        }
    }
}
