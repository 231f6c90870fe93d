//! What the fuzz targets share: a scope with a secret and an unknown, and what must hold for any input.

use std::sync::LazyLock;

use hil_eval::{Document, Expression, Format, Limits, Options, RawConfig, Reader, Scope, Value};

/// Mutation will not guess it, so it can only show by a leak.
const SECRET: &str = "q7zx9vk2w4jm";

/// Small, so that an input near a limit is still quick.
fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.bytes) = (100_000, 1 << 20);
    limits
}

static SCOPE: LazyLock<Scope> = LazyLock::new(|| {
    let mut scope = Scope::new();
    let values = include_str!("../../tests/cases/scope.json");
    scope.insert_all(Document::parse(values, Format::Json).unwrap()).unwrap();
    scope.insert("u", Value::unknown()).unwrap();
    scope.insert("s", Value::from(SECRET).sensitive()).unwrap();
    scope.set_limits(limits());
    scope
});

/// Nothing panics, the printed tree parses to the same tree, and the secret does not show.
pub fn expression(parsed: hil_eval::Result<Expression>) {
    let expression = match parsed {
        Ok(expression) => expression,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    let printed = expression.ast().to_string();
    match Expression::parse(&printed) {
        Ok(again) => assert!(again.ast() == expression.ast(), "{printed}"),
        // Printing may add a level of quotes or parentheses.
        Err(error) => {
            assert!(matches!(error.kind(), hil_eval::ErrorKind::Limit(_)), "{printed}\n{error}")
        }
    }
    expression.variables();
    let shown = format!("{:?}", expression.evaluate(&SCOPE));
    assert!(expression.text().contains("nonsensitive") || !shown.contains(SECRET), "{shown}");
}

/// Nothing panics, and what is written as JSON or YAML reads back as the same data.
pub fn document(bytes: &[u8], format: Format) {
    let documents = match Reader::new().format(format).limits(limits()).stream("input", bytes) {
        Ok(documents) => documents,
        Err(error) => return assert!(!error.to_string().is_empty()),
    };
    for document in documents {
        for format in [Format::Json, Format::Yaml] {
            if let Ok(text) = document.to_text(format) {
                assert!(
                    Document::parse(&text, format).unwrap().to_value() == document.to_value(),
                    "{text}"
                );
            }
        }
        let raw = RawConfig::from_documents(
            [document.clone(), document],
            &Options::new().limits(limits()),
        );
        match raw.inspect(|raw| drop(raw.variables())).and_then(|raw| raw.interpolate(&SCOPE)) {
            Ok(done) => [Format::Json, Format::Yaml, Format::Toml]
                .into_iter()
                .for_each(|format| drop(done.config().to_text(format))),
            Err(error) => assert!(!error.to_string().is_empty()),
        }
    }
}
