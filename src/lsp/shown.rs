//! Values in the words of hovers and hints. It is all plain text, in the console form, which hides secrets.

use std::fmt::{self, Write};

use crate::editor::{Answer, Case};
use crate::eval::{Function, Scope};
use crate::staged::waits_for;
use crate::value::{Path, PathStep, Value};

const HOVER_BYTES: usize = 2000;
const LINE_BYTES: usize = 80;
const CAUSES_MAX: usize = 10;

/// Stops whatever writes to it once it is full.
struct Bounded(String, usize);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.floor_char_boundary(self.1.saturating_sub(self.0.len()));
        self.0.push_str(&text[..kept]);
        if kept == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

fn shortened(value: impl fmt::Display, bytes: usize) -> String {
    let mut text = Bounded(String::new(), bytes);
    if write!(text, "{value}").is_ok() { text.0 } else { text.0 + "…" }
}

fn in_one_line(text: &str) -> String {
    let line = Vec::from_iter(text.lines().map(str::trim)).join(" ");
    shortened(line.replace(", ]", " ]"), LINE_BYTES)
}

fn described((_, outcome): &Case, scope: &Scope, bytes: usize) -> String {
    let value = match outcome {
        Ok(value) => value,
        Err(error) => {
            return format!(
                "It fails: {}",
                shortened(
                    error.diagnostics().first().map(|it| it.message()).unwrap_or_default(),
                    bytes
                )
            );
        }
    };
    let mut text = shortened(value, bytes);
    if !value.is_sensitive() && !value.is_untyped_unknown() {
        text += &format!("\nType: {}", type_of(value));
    }
    let causes = waits_for(value, scope).unwrap_or_default();
    if !causes.is_empty() {
        let listed =
            Vec::from_iter(causes.iter().take(CAUSES_MAX).map(|it| shortened(it, LINE_BYTES)))
                .join(", ");
        text += &format!(
            "\nIt waits for: {listed}{}",
            if causes.len() > CAUSES_MAX { ", …" } else { "" }
        );
    }
    text
}

/// The members of a large value would only be listed twice.
fn type_of(value: &Value) -> String {
    match value.outer_type() {
        ty if ty.element().is_none() && value.member_count().is_some() => ty.keyword().into(),
        _ => in_one_line(&shortened(value.type_to_string(), HOVER_BYTES)),
    }
}

pub(super) fn hover(answer: &Answer, function: Option<&Function>, scope: &Scope) -> String {
    let bytes = (HOVER_BYTES / answer.cases.len().max(1)).max(2 * LINE_BYTES);
    let mut parts = Vec::from_iter(answer.cases.iter().map(|case| described(case, scope, bytes)));
    if parts.windows(2).all(|pair| pair[0] == pair[1]) && !answer.is_cut && parts.len() != 1 {
        parts.truncate(1);
    } else {
        let labelled =
            parts.iter_mut().zip(&answer.cases).filter(|(_, (label, _))| !label.is_empty());
        labelled.for_each(|(text, (label, _))| {
            *text = format!("{}: {text}", shortened(label_of(label), LINE_BYTES))
        });
    }
    parts.extend(answer.is_cut.then(|| "… and more".into()));
    if let [(top, _), below @ ..] = &*answer.layers
        && !below.is_empty()
    {
        let written = |value: &Option<Value>| {
            value
                .as_ref()
                .map(|it| format!(": {}", in_one_line(&shortened(it, HOVER_BYTES))))
                .unwrap_or_default()
        };
        let lines =
            below.iter().map(|(place, value)| format!("\nIt overrides {place}{}", written(value)));
        parts.push(format!("It comes from {top}{}", String::from_iter(lines)));
    }
    parts.extend(function.map(|it| format!("{it}\n{}", it.get_summary()).trim_end().into()));
    parts.join("\n\n")
}

fn label_of(label: &Path) -> String {
    let step = |step: &PathStep| match step {
        PathStep::Index(index) => format!("[{index}]"),
        PathStep::Key(key) => format!("[{:?}]", key.as_str()),
        _ => "[*]".into(),
    };
    label.iter().map(step).collect()
}

/// The distinct values of one computed line, unless it only fails.
pub(super) fn hint(answer: &Answer) -> Option<String> {
    let values = answer.cases.iter().filter_map(|(_, outcome)| outcome.as_ref().ok());
    let mut texts =
        Vec::from_iter(values.map(|value| in_one_line(&shortened(value, 4 * LINE_BYTES))));
    texts.dedup();
    texts.extend(answer.is_cut.then(|| "…".into()));
    (!texts.is_empty()).then(|| shortened(texts.join(" | "), LINE_BYTES))
}
