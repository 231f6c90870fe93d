//! Compiling a pattern within the budget, and keeping it for the next call.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use regex::bytes::{Regex, RegexBuilder};
use regex_automata::hybrid::dfa::DFA;

use super::translate::{Translation, translate};
use crate::error::Result;
use crate::eval::Arguments;
use crate::value::Text;

/// The room that a compiled pattern gets at first. Each retry pays for four times as much.
const FIRST_ROOM_BYTES: usize = 32 << 10;
/// The least room for the states that each of a pattern's automata remembers while it searches.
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
    /// Over bytes, since over text the crate starts again for each `\B` inside a character.
    pub regex: Regex,
    automaton: OnceCell<Option<DFA>>,
    compile_steps: u64,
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
                room.saturating_add(state_bytes).saturating_mul(3).saturating_add(slot_bytes);
            args.check_bytes(bytes as u64)?;
            let compile_steps = translation.class_steps + (room / 32 + tree_bytes / 32) as u64;
            args.spend_steps(compile_steps)?;
            let built = RegexBuilder::new(&translation.pattern)
                .size_limit(room)
                .dfa_size_limit(state_bytes)
                .nest_limit(NESTING_MAX)
                .build();
            match built {
                Ok(regex) => {
                    return Ok(Self {
                        regex,
                        automaton: OnceCell::new(),
                        compile_steps,
                        translation,
                        bytes,
                    });
                }
                Err(regex::Error::CompiledTooBig(_)) => room = room.saturating_mul(4),
                Err(_) => return Err(args.invalid(position, "its groups nest too deeply")),
            }
        }
    }

    /// The name, if any, of each group from the first on.
    pub fn group_names(&self) -> &[Option<Text>] {
        &self.translation.group_names
    }

    /// What reading `bytes` of text may cost. At worst every state is live at every byte, each
    /// with its own copy of the groups.
    pub fn reading_steps(&self, bytes: usize) -> u64 {
        let per_byte = self.translation.states.saturating_mul(1 + self.group_names().len() / 16);
        (bytes as u64).saturating_mul(per_byte as u64) / 16
    }

    /// The same pattern as an automaton that can be run byte by byte, built on first use.
    pub fn automaton(&self, args: &Arguments<'_>) -> Result<Option<&DFA>> {
        if self.automaton.get().is_none() {
            args.spend_steps(self.compile_steps)?;
        }
        let build = || {
            let config =
                DFA::config().cache_capacity(STATE_BYTES_MIN).skip_cache_capacity_check(true);
            DFA::builder().configure(config).build(&self.translation.pattern).ok()
        };
        Ok(self.automaton.get_or_init(build).as_ref())
    }
}
