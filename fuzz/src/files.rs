//! Config files and their overrides.

use std::num::NonZeroUsize;

use hil_eval::{
    Delimiters, Document, Format, Input, Path, Project, ProjectBuilder, Reader, Scope, Value,
};

use crate::setting::{SECRET, format, limits, options, parts, project, shown};

/// The one document that `builder` gives.
fn render(builder: &ProjectBuilder) -> Option<Document> {
    let results = shown(builder.render(NonZeroUsize::MIN))?;
    results.first().map(|done| done.config().clone())
}

/// What is written as dotenv reads back as the same strings, as a layer and as an `--env-file`.
pub fn dotenv(text: &str) {
    let layer = |text: &str| project().layer(Input::text("a.env", text));
    let Some(first) = render(&layer(text)) else { return };
    let Some(written) = shown(first.to_text(Format::Env)) else { return };
    // A `$<…>` can give a number, which is written as text.
    let second = render(&layer(&written)).expect(&written);
    assert_eq!(second.to_text(Format::Env).unwrap(), written);
    assert!(text.contains("$<") || second.to_value() == first.to_value(), "{written}");
    let plain = || project().layer(Input::text("a.json", "{}"));
    render(&plain().env_file(Input::text("a.env", &written))).expect(&written);
    render(&plain().env_file(Input::text("a.env", text)).env_prefix("A"));
}

/// Shell markers give a string, which is the text itself once each `$` is doubled.
pub fn shell(text: &str) {
    let fill_in = |text: &str| {
        let mut scope = Scope::new();
        scope.set_limits(limits());
        let layer = serde_json::json!({ "text": text }).to_string();
        let builder = Project::builder(scope, options().delimiters(Delimiters::Shell))
            .env_file(Input::text("a.env", "A=a\nEMPTY=\n"))
            .layer(Input::text("a.json", &layer));
        shown(builder.check());
        render(&builder)?.get(&Path::from_iter(["text"]))
    };
    let filled = fill_in(text);
    if !text.contains("$<") {
        assert!(filled.is_none_or(|it| it.as_str().is_some()));
        assert!(fill_in(&text.replace('$', "$$")) == Some(text.into()));
    }
}

/// Comments around a JSON file change nothing, and a file that serde_json takes means the same.
pub fn jsonc(text: &str) {
    let read = |text: &str| {
        let reader = Reader::new().format(Format::Json).options(&options());
        shown(reader.text("a.jsonc", text))
            .map(|it| Vec::from_iter(it.iter().map(Document::to_value)))
    };
    let Some(plain) = read(text).filter(|_| !text.trim().is_empty()) else { return };
    let commented = format!("/* [ */ // \"\n{}\n// end", text.trim_start_matches('\u{feff}'));
    assert!(read(&commented).as_ref() == Some(&plain));
    let Some(value) = plain.first() else { return };
    if let (Ok(theirs), Ok(ours)) = (serde_json::from_str(text), serde_json::to_value(value)) {
        assert_eq!(without_numbers(theirs), without_numbers(ours));
    }
}

/// Ours are exact, and serde_json's are rounded.
fn without_numbers(value: serde_json::Value) -> serde_json::Value {
    use serde_json::Value::{Array, Number, Object};
    match value {
        Number(_) => 0.into(),
        Array(items) => items.into_iter().map(without_numbers).collect(),
        Object(map) => map.into_iter().map(|(key, it)| (key, without_numbers(it))).collect(),
        other => other,
    }
}

/// The parts are a YAML file, a path and a value. Text that is set is there, and is no template.
pub fn set(text: &str) {
    let [file, path, value] = parts(text);
    let Ok(path) = path.parse::<Path>() else { return };
    let base = project().layer(Input::text("a.yaml", file));
    let outcome = base.clone().set_parsed("--set", path.clone(), value).render(NonZeroUsize::MIN);
    assert!(file.contains("nonsensitive") || !format!("{outcome:?}").contains(SECRET));
    render(&base.clone().unset("--unset", path.clone()));
    let Some(result) = render(&base.set("--set-string", path.clone(), value)) else {
        return;
    };
    // A template can take an earlier item out of a list, or the whole map away, and a key may be spelt with dots.
    if !file.contains(['$', '%', '.']) {
        assert_eq!(result.get(&path), Some(Value::from(value)));
    }
}

/// The parts are a format, a file and a YAML layer. The data is that of a plain render.
pub fn layout(text: &str) {
    let [name, file, layer] = parts(text);
    let format = format(name);
    let mut builder = project().layer(Input::text("a", file).format(format));
    if !layer.is_empty() {
        builder = builder.layer(Input::text("b.yaml", layer));
    }
    let is_random = ["uuid", "timestamp", "bcrypt"].iter().any(|it| text.contains(it));
    let Some((results, layout)) = shown(builder.render_with_layout(NonZeroUsize::MIN)) else {
        return;
    };
    let Some(kept) = shown(layout.write(&results)).filter(|_| !is_random) else { return };
    // Even an empty text reads as one document.
    if results.is_empty() {
        return;
    }
    let read = |text: &str| {
        let documents = Reader::new().format(format).text("out", text)?;
        hil_eval::Result::Ok(Vec::from_iter(documents.iter().map(Document::to_value)))
    };
    let plain = builder.render(NonZeroUsize::MIN).unwrap();
    let plain = plain.iter().map(|done| read(&done.config().to_text(format)?));
    if let Ok(plain) = plain.collect::<hil_eval::Result<Vec<_>>>() {
        assert_eq!(read(&kept).expect(&kept), plain.concat(), "{kept}");
    }
}
