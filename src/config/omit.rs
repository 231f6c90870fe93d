//! `omit()`: where it may stand, and the value that tells a container to leave a member out.

use crate::code::{Code, Kind, Op};
use crate::error::{Error, ErrorKind, Result};
use crate::source::Span;
use crate::value::{Type, Value};

/// No file can spell this tag, since it has no `!`.
const OMITTED: &str = "omitted";

pub(crate) fn is_omitted(value: &Value) -> bool {
    value.tag().is_some_and(|tag| tag == OMITTED)
}

/// Whether `code` is a call of `omit`, or a conditional with such a branch.
#[inline]
pub(super) fn may_omit(code: &Code) -> bool {
    matches!(code.root().kind, Kind::Call { .. } | Kind::Conditional(_))
        && has_call(code, code.root(), None)
}

/// What the `outcome` of such code means.
pub(super) fn settled(code: &Code, outcome: Result<Value>) -> Result<Value> {
    match outcome {
        Err(error) if is_in_place(code, &error) => Ok(Value::NULL.tagged(Some(&OMITTED.into()))),
        // In a list, the next item may take its place, so not even the type is known.
        Ok(open) if open.is_unknown() => {
            Ok(Value::from(Value::unknown_from(Type::Dynamic, [&open]))
                .sensitive_if(open.is_sensitive()))
        }
        outcome => outcome,
    }
}

/// Whether `error` is that of a call of `omit` which stands where it may.
pub(super) fn is_in_place(code: &Code, error: &Error) -> bool {
    let span =
        error.diagnostics().first().filter(|it| it.kind == ErrorKind::Omit).and_then(|it| it.span);
    span.is_some_and(|span| has_call(code, code.root(), Some(span)))
}

fn has_call(code: &Code, op: &Op, at: Option<Span>) -> bool {
    let ops = code.ops();
    match op.kind {
        Kind::Conditional(parts) => ops.all(parts).iter().skip(1).any(|it| has_call(code, it, at)),
        Kind::Call { parts, .. } => {
            matches!(ops.name(ops.first(parts)), "omit" | "core::omit")
                && at.is_none_or(|at| at == op.span)
        }
        _ => false,
    }
}
