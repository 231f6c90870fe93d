//! The names that can follow what has been typed. The keys of a sensitive map are never among them.

use std::collections::BTreeSet;

use super::open::Project;
use crate::expression::Expression;
use crate::value::{Path, Text, Value, is_identifier};

/// The end of some unfinished code.
pub(crate) struct Typed<'a> {
    /// What stands before the last dot, such as `a.b[0]`.
    pub owner: Option<&'a str>,
    pub word: &'a str,
}

impl<'a> Typed<'a> {
    pub fn at_end_of(text: &'a str) -> Self {
        let word = last_run(text, is_name_character);
        let lead = text.strip_suffix(word).unwrap_or_default();
        Self { owner: lead.strip_suffix('.').map(last_reference), word }
    }
}

impl Project {
    /// The unfinished word at the end of the code `before`, and the names that can take its place,
    /// sorted. A function's name ends with `(`.
    ///
    /// ```
    /// use hil_eval::{Options, Project, Scope};
    ///
    /// let project = Project::builder(Scope::new(), Options::new()).var("zone", "a").open()?;
    /// assert_eq!(project.completions("upper(var.z"), ("z", vec!["zone".to_owned()]));
    /// # Ok::<(), hil_eval::Error>(())
    /// ```
    pub fn completions<'a>(&self, before: &'a str) -> (&'a str, Vec<String>) {
        let Typed { owner, word } = Typed::at_end_of(before);
        let names = match owner {
            Some(owner) => self.attributes(owner),
            None => self
                .scope
                .names()
                .into_iter()
                .map(Text::from)
                .chain(self.written_keys(&Path::default()))
                .collect(),
        };
        let names =
            names.into_iter().filter(|name| is_identifier(name)).map(|name| name.to_string());
        let functions = self
            .scope
            .functions()
            .into_iter()
            .filter(|_| owner.is_none())
            .map(|it| format!("{}(", it.name()));
        (
            word,
            BTreeSet::from_iter(names.chain(functions).filter(|name| name.starts_with(word)))
                .into_iter()
                .collect(),
        )
    }

    /// One failing template spoils the value of the map around it, but its keys are still of use.
    fn attributes(&self, reference: &str) -> Vec<Text> {
        let value =
            Expression::parse_with(reference, &self.options).and_then(|it| self.evaluate(&it));
        match (value, reference.parse()) {
            (Ok(value), _) => member_names(&value),
            (Err(_), Ok(path)) => self.written_keys(&path),
            (Err(_), Err(_)) => Vec::new(),
        }
    }

    fn written_keys(&self, path: &Path) -> Vec<Text> {
        let written = self.configs.iter().filter_map(|config| config.document().get(path));
        let names = written.flat_map(|value| member_names(&value));
        #[cfg(feature = "terraform")]
        let names = names
            .chain(self.module.iter().flat_map(|module| module.names_under(path)).map(Text::from));
        names.collect()
    }
}

/// The keys of a map, and the attributes that an unknown is known to have.
pub(crate) fn member_names(value: &Value) -> Vec<Text> {
    let known = value
        .known_entries()
        .filter(|_| !value.is_sensitive())
        .into_iter()
        .flat_map(|it| it.iter().map(|(key, _)| key));
    let typed = value
        .as_unknown()
        .and_then(|it| it.ty().attributes())
        .into_iter()
        .flatten()
        .map(|(name, _)| name);
    known.chain(typed.filter(|name| !name.is_secret_name())).cloned().collect()
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}

fn last_run(text: &str, is_part: impl Fn(char) -> bool) -> &str {
    let run = text.get(text.trim_end_matches(is_part).len()..).unwrap_or_default();
    run.trim_start_matches('-')
}

/// The reference that `text` ends with, such as `a.b[0]["c"]`.
fn last_reference(text: &str) -> &str {
    let is_dotted = |character| is_name_character(character) || character == '.';
    let mut lead = text;
    loop {
        lead = lead.strip_suffix(last_run(lead, is_dotted)).unwrap_or_default();
        match lead.strip_suffix(']').and_then(|inside| inside.rsplit_once('[')) {
            Some((before_index, _)) => lead = before_index,
            None => return text.get(lead.len()..).unwrap_or_default(),
        }
    }
}
