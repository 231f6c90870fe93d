//! Expressions and single documents.

use hil_eval::infer::Inference;
use hil_eval::plan::Planner;
use hil_eval::{Document, Expression, Format, RawConfig, Reader, staged};

use crate::setting::{SCOPE, SECRET, limits, options, shown};

/// Nothing panics, the printed tree parses to the same tree, and the secret does not show.
pub fn expression(parsed: hil_eval::Result<Expression>) {
    let Some(expression) = shown(parsed) else { return };
    let printed = expression.ast().to_string();
    match Expression::parse(&printed) {
        Ok(again) => assert!(again.ast() == expression.ast(), "{printed}"),
        // Printing may add a level of quotes or parentheses.
        Err(error) => {
            assert!(matches!(error.kind(), hil_eval::ErrorKind::Limit(_)), "{printed}\n{error}")
        }
    }
    expression.variables();
    let text = format!("{:?}", expression.evaluate(&SCOPE));
    assert!(expression.text().contains("nonsensitive") || !text.contains(SECRET), "{text}");
}

/// Nothing panics, and what is written as JSON or YAML reads back as the same data.
pub fn document(bytes: &[u8], format: Format) {
    let reader = Reader::new().format(format).options(&options());
    let documents = shown(reader.stream("input", bytes)).unwrap_or_default();
    for document in documents {
        for format in [Format::Json, Format::Yaml] {
            if let Ok(text) = document.to_text(format) {
                assert!(
                    Document::parse(&text, format).unwrap().to_value() == document.to_value(),
                    "{text}"
                );
            }
        }
        shown(Inference::new(&document, &options()).and_then(|inference| inference.report()));
        config(vec![document.clone()]);
        config(vec![document.clone(), document]);
    }
}

/// Nothing panics on the way from layers to output, a plan and a residual, or shows the secret.
fn config(layers: Vec<Document>) {
    let earlier = layers.first().cloned();
    let Some(raw) = shown(RawConfig::from_documents(layers, &options())) else { return };
    raw.variables();
    let may_show_secret = raw.interpolations().any(|each| each.text.contains("nonsensitive"));
    let check = |text: String| assert!(may_show_secret || !text.contains(SECRET), "{text}");
    let done = match raw.interpolate(&SCOPE) {
        Ok(done) => done,
        Err(error) => return check(error.to_string()),
    };
    check(format!("{done:?} {:?}", staged::waits_for_keys(&done, &SCOPE)));
    for format in [Format::Json, Format::Yaml, Format::Toml] {
        let mut streamed = Vec::new();
        shown(done.config().write(format, &mut streamed));
        assert_eq!(streamed, done.config().to_text(format).unwrap_or_default().into_bytes());
    }
    let plan = Planner::new().limits(limits()).plan(earlier.as_ref(), done.tree());
    check(format!("{:?}", plan.and_then(|plan| plan.to_text(false))));
    let residual = staged::residual(&raw, &SCOPE, &options());
    check(format!("{:?}", residual.and_then(|residual| residual.to_text(Format::Json))));
}
