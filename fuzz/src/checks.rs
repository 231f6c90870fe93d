//! The parser that recovers, and `check`.

use std::num::NonZeroUsize;

use hil_eval::{Input, Severity};

use crate::setting::{SECRET, format, parts, project, shown};

/// These are errors even in a branch that a render does not take.
const MISTAKES_IN_ANY_BRANCH: [&str; 4] = ["undefined", "unknown-function", "call", "limit"];

/// The parts are a format and a file. What renders has no error of type or syntax, and what does not
/// parse has an error.
pub fn check(text: &str) {
    let [name, file] = parts(text);
    let builder = project().layer(Input::text("a", file).format(format(name)));
    let Some(found) = shown(builder.check()) else { return };
    let printed = String::from_iter(found.iter().map(|it| format!("{it} {it:?}\n")));
    assert!(file.contains("nonsensitive") || !printed.contains(SECRET), "{printed}");
    let errors = found.iter().filter(|it| it.severity() == Severity::Error);
    let codes = Vec::from_iter(errors.map(|it| it.kind().code()));
    match builder.render(NonZeroUsize::MIN) {
        // An unknown result may be one that no value can give.
        Ok(results) if results.iter().all(|done| done.unknown_keys().is_empty()) => {
            assert!(codes.iter().all(|it| MISTAKES_IN_ANY_BRANCH.contains(it)), "{printed}");
        }
        Ok(_) => {}
        Err(error) => assert!(error.kind().code() != "syntax" || !codes.is_empty(), "{error}"),
    }
}
