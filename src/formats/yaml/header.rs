//! The first line of a YAML file, where that tells a program what the file is.

/// The lines at the start of `text` that a render keeps, if its first document starts at `start`:
/// `#!…`, or `#` and one word, and a `## template:` line above that.
pub(crate) fn header(text: &str, start: usize) -> String {
    let is_empty = |line: &str| {
        let mut words = line.split_whitespace().take_while(|word| !word.starts_with('#'));
        line.starts_with('%') || words.all(|word| word == "---" || word.starts_with(['&', '!']))
    };
    let mut lines = text.lines().map(str::trim_end);
    let first = lines.next().unwrap_or_default();
    let (template, line) = if first.starts_with("## template:") {
        (Some(first), lines.next().unwrap_or_default())
    } else {
        (None, first)
    };
    let is_word =
        |word: &str| word.starts_with(char::is_alphanumeric) && !word.contains(char::is_whitespace);
    let is_kept = line.starts_with("#!") || line.strip_prefix('#').is_some_and(is_word);
    match is_kept && text.get(..start).unwrap_or(text).lines().all(is_empty) {
        true => template.into_iter().chain([line]).flat_map(|line| [line, "\n"]).collect(),
        false => String::new(),
    }
}
