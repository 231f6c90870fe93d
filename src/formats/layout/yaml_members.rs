//! The layout of YAML's lists and maps: removing and adding members, and keeping `<<` true.

use foldhash::{HashMap, HashSet};

use super::brackets::{Comments, Member};
use super::pairing::{self, Entry, Pairs, is_same};
use super::yaml::{Place, Walk};
use crate::document::{Shape, View};
use crate::error::Result;
use crate::formats::yaml::{Form, Part, Style, write_entry, write_part};
use crate::value::Value;

impl<'a> Walk<'_, 'a> {
    /// The positions of the parts directly inside that at `index`.
    fn members(&self, index: usize) -> impl Iterator<Item = usize> + Clone + use<'a> {
        let (parts, end) = (self.parts, self.parts[index].next as usize);
        std::iter::successors(Some(index + 1), move |at| Some(parts.get(*at)?.next as usize))
            .take_while(move |at| *at < end)
    }

    fn column(&self) -> usize {
        let next = self.next_token();
        next - self.editor.line_start(next)
    }

    /// Goes past a list. This and the next tell whether it holds `new` now.
    pub fn items(&mut self, index: usize, is_flow: bool, new: Option<View<'a>>) -> Result<bool> {
        let (parts, written) = (self.parts, self.members(index));
        let pairs =
            new.map(|new| pairing::items(written.clone().map(|at| parts[at].node_span), new));
        let (kept, added) = pairs.map(|it| (it.kept, it.added)).unwrap_or_default();
        let column = if is_flow { 0 } else { self.column() };
        if is_flow {
            self.take('[');
        }
        let mut members = Members::new(is_flow, column, &kept, &added);
        for (position, at) in written.enumerate() {
            let new = kept.get(position).copied().flatten();
            let dash = if is_flow { self.take(',').and(None) } else { self.take('-') };
            let range =
                self.value(at, if is_flow { Place::Flow } else { Place::Item(column) }, new)?;
            self.passed(&mut members, (dash.unwrap_or(range.start)..range.end, new.is_some()));
        }
        if is_flow {
            self.take(',');
            self.take(']');
        }
        let item = |new: &View<'_>| match is_flow {
            true => write_part(*new, Style::Flow, 0, 0),
            false => {
                Ok("- ".to_owned() + &write_part(*new, Style::Lines, column + 2, self.step())?)
            }
        };
        let added = added.iter().map(item).collect::<Result<Vec<_>>>()?;
        Ok(new.is_some() && self.finish(&members, &added))
    }

    pub fn entries(
        &mut self,
        index: usize,
        has_braces: bool,
        place: Place,
        new: Option<View<'a>>,
    ) -> Result<bool> {
        let (parts, edits, is_flow) =
            (self.parts, self.editor.count(), has_braces || place == Place::Flow);
        let keys = self.members(index).step_by(2);
        let (kept, added) = new.map(|new| self.pairs(keys.clone(), new)).unwrap_or_default();
        let column = if is_flow { 0 } else { self.column() };
        if let (Place::Value(outer), false) = (place, is_flow) {
            self.step = self.step.or(column.checked_sub(outer).filter(|step| *step > 0));
        }
        if has_braces {
            self.take('{');
        }
        // Where a `?` or a lone key is written, any change rewrites the whole map.
        let mut is_rare = is_flow && !has_braces;
        let (mut members, mut inherited) = (Members::new(is_flow, column, &kept, &added), None);
        members.has_changes |= kept.iter().flatten().any(|new| matches!(new, New::Merged));
        for (position, key) in keys.enumerate() {
            let (new, value) = (kept.get(position).copied().flatten(), parts[key].next as usize);
            if has_braces {
                self.take(',');
            }
            let start = self.next_token();
            let is_explicit =
                start != parts[key].span.range().start || parts[key].form == Form::Omitted;
            is_rare |= is_explicit && self.take('?').is_some() || parts[key].form == Form::Omitted;
            let written = self.value(key, Place::Flow, None)?;
            let has_colon = parts[value].form != Form::Omitted
                || self.is_at_own_colon(is_flow, column, written.end);
            is_rare |= !has_colon || self.take(':').is_none();
            let place = if is_flow { Place::Flow } else { Place::Value(column) };
            let is_kept = match new {
                Some(New::Entry((new_key, new))) => {
                    if !self.keeps_key(&parts[key], new_key.text) {
                        let text = write_entry(
                            new_key,
                            None,
                            if is_flow { Style::Flow } else { Style::Lines },
                            column,
                            0,
                        )?;
                        is_rare |= text.starts_with("? ")
                            || parts[value].form != Form::Omitted
                                && !self.editor.after(self.at).starts_with([' ', '\n', '\r']);
                        self.editor.replace(written.start..self.at, &text);
                    }
                    self.value(value, place, Some(new)).map(|_| true)?
                }
                Some(New::Merged) => {
                    inherited = self.merged(value, place, &kept, &added)?;
                    inherited.is_some()
                }
                None => self.value(value, place, None).map(|_| false)?,
            };
            self.passed(&mut members, (start..self.at, is_kept));
        }
        if has_braces {
            self.take(',');
            self.take('}');
        }
        let inherited = inherited.unwrap_or_default();
        let style = if is_flow { Style::Flow } else { Style::Lines };
        let added = added.iter().filter(|(key, _)| !inherited.contains(key.text));
        let added = added
            .map(|(key, new)| write_entry(*key, Some(*new), style, column, self.step()))
            .collect::<Result<Vec<_>>>()?;
        Ok(new.is_some()
            && self.finish(&members, &added)
            && !(is_rare && self.editor.count() > edits))
    }

    /// Whether the next token is the `:` of the key that ends at `key_end`, and not that of a later one.
    fn is_at_own_colon(&self, is_flow: bool, column: usize, key_end: usize) -> bool {
        is_flow || self.next_token() == self.editor.past_blanks(key_end) || self.column() == column
    }

    /// Pairs the `keys` of a map. What its `<<` gives counts as added.
    fn pairs(
        &self,
        keys: impl Iterator<Item = usize> + Clone,
        new: View<'a>,
    ) -> (Vec<Option<New<'a>>>, Vec<Entry<'a>>) {
        let parts = self.parts;
        let text = |at: usize| {
            parts[at].value.as_ref().map_or(Some("<<"), Value::as_str).unwrap_or_default()
        };
        let Pairs { kept, mut added } =
            pairing::entries(keys.clone().map(|at| (text(at), parts[at].node_span)), new);

        let paired = |(at, new): (usize, Option<Entry<'a>>)| match (&parts[at].value, new) {
            (None, new) => {
                added.extend(new);
                Some(New::Merged)
            }
            (Some(_), new) => new.map(New::Entry),
        };
        let kept = keys.zip(kept).map(paired).collect();
        (kept, added)
    }

    /// Whether the key `part` still reads as `text`. Its anchor counts only then.
    fn keeps_key(&mut self, part: &'a Part, text: &str) -> bool {
        let Some(key) = &part.value else { return true };
        let is_alias_stale = matches!(part.form, Form::Alias(anchor) if !self.anchors.get(&anchor).is_some_and(|it| it.1));
        let is_kept = key.as_str() == Some(text) && !is_alias_stale;
        // As a value, a plain `1` or `true` would be no text.
        if is_kept && key.spelling().is_none_or(|it| it.text.starts_with(['"', '\''])) {
            self.define(part.anchor, View::of_value(key), true);
        }
        is_kept
    }

    /// Goes past the value of a `<<`. If that can stay, it gives the keys that need no entry of their own.
    #[inline(never)]
    fn merged(
        &mut self,
        index: usize,
        place: Place,
        kept: &[Option<New<'a>>],
        added: &[Entry<'a>],
    ) -> Result<Option<HashSet<&'a str>>> {
        let own = self.as_merged(index);
        let is_list = matches!(self.parts[index].form, Form::Sequence { .. });
        let has_only_aliases = is_list
            && self.parts[index].anchor == 0
            && self.members(index).all(|at| self.is_alias(at));
        let sources: Option<Vec<View<'a>>> = match own {
            _ if has_only_aliases => self.members(index).map(|at| self.as_merged(at)).collect(),
            Some(list) if matches!(list.shape(), Shape::Sequence(_)) => {
                Some(list.items().collect())
            }
            own => own.map(|map| vec![map]),
        };
        let may_override = has_only_aliases || self.is_alias(index);
        let inherited = sources.and_then(|sources| inherited(&sources, kept, added, may_override));
        self.value(index, place, own.filter(|_| inherited.is_some() && !has_only_aliases))?;
        if inherited.is_some() && has_only_aliases {
            (self.kept_end, self.is_after_block) = (self.at, false);
        }
        Ok(inherited)
    }

    fn is_alias(&self, index: usize) -> bool {
        matches!(self.parts[index].form, Form::Alias(_))
    }

    /// What the part at `index`, which follows a `<<`, stands for now.
    fn as_merged(&self, index: usize) -> Option<View<'a>> {
        match &self.parts[index] {
            Part { form: Form::Alias(anchor), .. } => self.anchors.get(anchor).map(|(now, _)| *now),
            part => part.value.as_ref().map(View::of_value),
        }
    }

    /// Notes a member that the walk has gone past, and removes it from a block if it does not stay.
    fn passed(&mut self, members: &mut Members, (range, is_kept): Member) {
        if !members.has_changes {
            return;
        }
        if let (Some(start), true) = (members.removed_from, is_kept) {
            self.editor.remove(start..range.start);
            members.removed_from = None;
        }
        if !is_kept && !members.is_flow && members.removed_from.is_none() {
            match self.editor.indentation(range.start) {
                Some(_) => self.remove_lines(
                    self.editor.line_start(range.start)..self.editor.next_line(range.end),
                    members.column,
                ),
                None => members.removed_from = Some(range.start),
            }
        }
        members.list.push((range, is_kept));
    }

    /// Adds the new members, and tells whether the collection can stay.
    fn finish(&mut self, members: &Members, added: &[String]) -> bool {
        if added.is_empty() && members.list.iter().all(|(_, is_kept)| *is_kept) {
            return true;
        }
        if members.is_flow {
            self.editor.change_members(&members.list, added, Comments::Hash);
        } else {
            let (end, column) = (self.editor.line_end(self.kept_end), members.column);
            added.iter().for_each(|new| self.editor.insert(end, &format!("\n{:column$}{new}", "")));
        }
        members.list.iter().any(|(_, is_kept)| *is_kept)
    }
}

/// The `added` keys that merging `sources` gives rightly. `None` if it gives a key that is gone or,
/// unless an entry `may_override` it, one with another value.
fn inherited<'a>(
    sources: &[View<'a>],
    kept: &[Option<New<'a>>],
    added: &[Entry<'a>],
    may_override: bool,
) -> Option<HashSet<&'a str>> {
    let own = kept
        .iter()
        .flatten()
        .filter_map(|new| if let New::Entry((key, _)) = new { Some(key.text) } else { None });
    let (mut taken, mut right): (HashSet<&str>, _) = (own.collect(), HashSet::default());
    let wanted: HashMap<&str, View<'a>> = added.iter().map(|(key, new)| (key.text, *new)).collect();
    for source in sources {
        matches!(source.shape(), Shape::Mapping(_)).then_some(())?;
        for (key, given) in source.entries().filter(|(key, _)| taken.insert(key.text)) {
            if is_same(given, *wanted.get(key.text)?) {
                right.insert(key.text);
            } else if !may_override {
                return None;
            }
        }
    }
    Some(right)
}

/// What a written entry becomes.
#[derive(Clone, Copy)]
enum New<'a> {
    Entry(Entry<'a>),
    /// It is a `<<`, which stays if it can.
    Merged,
}

/// The members of one collection, as far as the walk has come.
struct Members {
    is_flow: bool,
    column: usize,
    /// Unless any is removed or added, none is listed.
    has_changes: bool,
    list: Vec<Member>,
    /// A removed member that shares its line with a dash, whose place the next that stays will take.
    removed_from: Option<usize>,
}

impl Members {
    fn new<K, A>(is_flow: bool, column: usize, kept: &[Option<K>], added: &[A]) -> Self {
        let has_changes = !added.is_empty() || kept.iter().any(Option::is_none);
        Self { is_flow, column, has_changes, list: Vec::new(), removed_from: None }
    }
}
