//! Diagnostics in SARIF 2.1.0, as code scanning services read them.

use std::collections::BTreeSet;

use hil_eval::{Diagnostic, Location};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// What the path of a URI must escape.
const IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub fn log(diagnostics: &[Diagnostic]) -> Value {
    let codes = BTreeSet::from_iter(diagnostics.iter().map(|it| it.kind().code()));
    let rules = Vec::from_iter(codes.into_iter().map(|code| json!({"id": code})));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "hil-eval", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(diagnostics.iter().map(result)),
        }],
    })
}

fn result(diagnostic: &Diagnostic) -> Value {
    // An override is named after its flag.
    let is_in_file = |it: &&Location| !it.file().starts_with("--");
    json!({
        "ruleId": diagnostic.kind().code(),
        "level": diagnostic.severity(),
        "message": {"text": crate::messages::in_one_piece(diagnostic)},
        "locations": Vec::from_iter(diagnostic.location().filter(is_in_file).map(location)),
    })
}

fn location(start: &Location) -> Value {
    let (file, end) = (start.file().replace(std::path::MAIN_SEPARATOR, "/"), start.end());
    json!({"physicalLocation": {
        "artifactLocation": {"uri": utf8_percent_encode(&file, IN_PATH).to_string()},
        "region": {"startLine": start.line(), "startColumn": start.column(), "endLine": end.line(), "endColumn": end.column()},
    }})
}
