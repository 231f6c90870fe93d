//! Finding the matches of a pattern within the budget.
//!
//! One search is linear. But to rule out a better match it may read far past the one that it
//! finds, and the next search reads that text again, so finding all matches can be quadratic.

use regex::bytes::CaptureLocations;
use regex_automata::Input;
use regex_automata::hybrid::dfa::Cache;

use super::pattern::Pattern;
use crate::error::Result;
use crate::eval::Arguments;

/// A text shorter than this cannot be read often enough to matter.
const MEASURED_BYTES_MIN: usize = 128;

/// The matches in a text, from left to right and without overlap.
pub(super) struct Search<'s> {
    args: &'s Arguments<'s>,
    pattern: &'s Pattern,
    text: &'s str,
    groups: CaptureLocations,
    last_end: Option<usize>,
    states: Option<Cache>,
}

impl<'s> Search<'s> {
    pub fn new(args: &'s Arguments<'s>, pattern: &'s Pattern, text: &'s str) -> Result<Self> {
        args.spend_steps(pattern.reading_steps(text.len()))?;
        let groups = pattern.regex.capture_locations();
        Ok(Self { args, pattern, text, groups, last_end: None, states: None })
    }

    pub fn next_match(&mut self) -> Result<Option<&CaptureLocations>> {
        let mut from = self.last_end.unwrap_or(0);
        while let Some(end) = self.find_from(from)? {
            // An empty match counts neither right after another match, nor inside a character.
            if self.last_end != Some(end) && self.text.is_char_boundary(end) {
                self.last_end = Some(end);
                return Ok(Some(&self.groups));
            }
            if end == self.text.len() {
                break;
            }
            from = self.text.ceil_char_boundary(end + 1);
        }
        Ok(None)
    }

    /// The end of the first match at or after `from`.
    fn find_from(&mut self, from: usize) -> Result<Option<usize>> {
        self.args.spend_steps(4 + self.pattern.group_names().len() as u64)?;
        let text = self.text.as_bytes();
        let found = self.pattern.regex.captures_read_at(&mut self.groups, text, from);
        let Some(found) = found else { return Ok(None) };
        // The first search is paid for, and is often the only one.
        if from > 0 && text.len() >= MEASURED_BYTES_MIN {
            let reread = self.end_of_reading(from)?.saturating_sub(found.end());
            self.args.spend_steps(self.pattern.reading_steps(reread))?;
        }
        Ok(Some(found.end()))
    }

    /// Where a search that begins at `from` is sure of its match.
    fn end_of_reading(&mut self, from: usize) -> Result<usize> {
        let (text, end) = (self.text, self.text.len());
        let Some(automaton) = self.pattern.automaton(self.args)? else { return Ok(end) };
        let states = self.states.get_or_insert_with(|| automaton.create_cache());
        let mut state = automaton.start_state_forward(states, &Input::new(text).range(from..)).ok();
        let dead_end = text.get(from..).unwrap_or_default().bytes().position(|byte| {
            state = state.and_then(|state| automaton.next_state(states, state, byte).ok());
            state.is_some_and(|state| state.is_dead())
        });
        Ok(dead_end.map_or(end, |read| from + read))
    }
}
