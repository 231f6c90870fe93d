//! Reading a replacement, in which `$1`, `$name` and `${name}` stand for groups, as in Go.

use std::collections::HashMap;
use std::rc::Rc;

use crate::value::Text;

pub(super) enum Part<'r> {
    Text(&'r str),
    /// The first of these groups that took part in the match; several may share a name.
    Group(Rc<[usize]>),
}

impl<'r> Part<'r> {
    pub fn text(&self, group: impl Fn(usize) -> Option<&'r str>) -> &'r str {
        match self {
            Self::Text(text) => text,
            Self::Group(indexes) => indexes.iter().copied().find_map(group).unwrap_or_default(),
        }
    }

    /// What [`Part::text`] may cost.
    pub fn steps(&self) -> u64 {
        if let Self::Group(indexes) = self { 1 + indexes.len() as u64 } else { 1 }
    }
}

/// `names` are those of the groups from the first on. A group that does not exist gives no text.
pub(super) fn parts<'r>(replacement: &'r str, names: &[Option<Text>]) -> Vec<Part<'r>> {
    let named = groups_by_name(names);
    let mut parts = Vec::new();
    let mut rest = replacement;
    while let Some((before, after)) = rest.split_once('$') {
        parts.push(Part::Text(before));
        let Some((name, after)) = reference(after) else {
            parts.push(Part::Text("$"));
            rest = after.strip_prefix('$').unwrap_or(after);
            continue;
        };
        let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
        let number = number.map(|number: usize| Rc::from([number.min(names.len() + 1)]));
        parts.extend(number.or_else(|| named.get(name).cloned()).map(Part::Group));
        rest = after;
    }
    parts.push(Part::Text(rest));
    parts
}

fn groups_by_name(names: &[Option<Text>]) -> HashMap<&str, Rc<[usize]>> {
    let mut groups = HashMap::<_, Vec<_>>::new();
    for (index, name) in (1..).zip(names) {
        name.iter().for_each(|name| groups.entry(name.as_str()).or_default().push(index));
    }
    groups.into_iter().map(|(name, indexes)| (name, indexes.into())).collect()
}

/// The name after a `$`, and the text after that.
fn reference(text: &str) -> Option<(&str, &str)> {
    let braced = text.strip_prefix('{');
    let text = braced.unwrap_or(text);
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    let (name, rest) = text.split_at(end);
    let rest = if braced.is_some() { rest.strip_prefix('}')? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}
