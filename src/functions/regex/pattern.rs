//! Compiling a pattern and searching with it, both within the budget.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{CaptureLocations, Regex, RegexBuilder};

use super::translate::{Translation, translate};
use crate::error::Result;
use crate::eval::Arguments;
use crate::value::Text;

/// The room that a compiled pattern gets at first. It is doubled twice, and paid for, at each retry.
const FIRST_ROOM_BYTES: usize = 32 << 10;
/// The least room for the states that each of a pattern's two automata remembers while it searches.
const STATE_BYTES_MIN: usize = 256 << 10;
/// What the patterns that a thread keeps may take up together.
const CACHE_BYTES_MAX: usize = 64 << 20;
/// The compiler recurses, and may start on a stack that is deep already.
const NESTING_MAX: u32 = 100;

#[derive(Default)]
struct Cache {
    patterns: HashMap<Text, Rc<Pattern>>,
    bytes: usize,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

pub(super) struct Pattern {
    regex: Regex,
    translation: Translation,
    /// The most memory that it can come to hold.
    bytes: usize,
}

impl Pattern {
    /// Compiles `source`, which is or comes from the argument at `position`, unless this thread
    /// did so lately.
    pub fn compile(args: &Arguments<'_>, position: usize, source: &str) -> Result<Rc<Self>> {
        if let Some(pattern) = CACHE.with_borrow(|cache| cache.patterns.get(source).cloned()) {
            return Ok(pattern);
        }
        let pattern = Rc::new(Self::build(args, position, source)?);
        if pattern.bytes <= CACHE_BYTES_MAX {
            CACHE.with_borrow_mut(|cache| {
                if cache.bytes + pattern.bytes > CACHE_BYTES_MAX {
                    *cache = Cache::default();
                }
                cache.bytes += pattern.bytes;
                cache.patterns.insert(source.into(), Rc::clone(&pattern));
            });
        }
        Ok(pattern)
    }

    fn build(args: &Arguments<'_>, position: usize, source: &str) -> Result<Self> {
        // The parser's trees take this much for each byte, before any limit of the crate applies.
        let tree_bytes = source.len().saturating_mul(256);
        args.check_bytes(tree_bytes as u64)?;
        args.spend_steps(source.len() as u64 * 16)?;
        let translation = translate(source).map_err(|problem| args.invalid(position, problem))?;
        // A search may track every group at every state.
        let slot_bytes = translation.states.saturating_mul(64 * translation.group_names.len());
        let mut room = FIRST_ROOM_BYTES;
        loop {
            let state_bytes = room.max(STATE_BYTES_MIN);
            let bytes =
                room.saturating_add(state_bytes).saturating_mul(2).saturating_add(slot_bytes);
            args.check_bytes(bytes as u64)?;
            args.spend_steps(translation.class_steps + (room + tree_bytes) as u64 / 32)?;
            let built = RegexBuilder::new(&translation.pattern)
                .size_limit(room)
                .dfa_size_limit(state_bytes)
                .nest_limit(NESTING_MAX)
                .build();
            match built {
                Ok(regex) => return Ok(Self { regex, translation, bytes }),
                Err(regex::Error::CompiledTooBig(_)) => room = room.saturating_mul(4),
                Err(_) => return Err(args.invalid(position, "its groups nest too deeply")),
            }
        }
    }

    /// The name, if any, of each group from the first on.
    pub fn group_names(&self) -> &[Option<Text>] {
        &self.translation.group_names
    }

    pub fn search<'s>(&'s self, args: &'s Arguments<'s>, text: &'s str) -> Result<Search<'s>> {
        // At worst every state is live at every byte, each with its own copy of the groups.
        let per_byte = self.translation.states.saturating_mul(1 + self.group_names().len() / 16);
        args.spend_steps((text.len() as u64).saturating_mul(per_byte as u64) / 16)?;
        let groups = self.regex.capture_locations();
        Ok(Search { pattern: self, args, text, groups, last_end: None })
    }
}

/// The matches in a text, from left to right and without overlap.
pub(super) struct Search<'s> {
    pattern: &'s Pattern,
    args: &'s Arguments<'s>,
    text: &'s str,
    groups: CaptureLocations,
    last_end: Option<usize>,
}

impl Search<'_> {
    pub fn next_match(&mut self) -> Result<Option<&CaptureLocations>> {
        let from = self.last_end.unwrap_or(0);
        let mut end = self.end_of_match_from(from)?;
        // An empty match right after another does not count.
        if end.is_some() && end == self.last_end {
            let Some(next) = self.text[from..].chars().next() else { return Ok(None) };
            end = self.end_of_match_from(from + next.len_utf8())?;
        }
        self.last_end = end.or(self.last_end);
        Ok(end.map(|_| &self.groups))
    }

    fn end_of_match_from(&mut self, from: usize) -> Result<Option<usize>> {
        let Pattern { regex, translation, .. } = self.pattern;
        // To rule out a better match, a search may read text that the next one reads again.
        let reread = translation.lookahead.min(self.text.len() - from);
        self.args.spend_steps((4 + translation.group_names.len() + reread / 128) as u64)?;
        Ok(regex.captures_read_at(&mut self.groups, self.text, from).map(|found| found.end()))
    }
}
