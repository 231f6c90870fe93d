//! The steps and bytes that one evaluation may still spend.

use std::borrow::Cow;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::effects::Effects;

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limit, Limits};
use crate::value::{ConversionError, Converter, Extent, Type, Unknown, Value};

/// Steps are handed out in portions of this size, and the interrupt flag is read between them.
const PORTION: u64 = 1 << 14;
/// The text that one step may compare, hash, or quote in an error.
const TEXT_BYTES_PER_STEP: usize = 16;
/// An unknown with an origin of its own takes the memory of about this many plain members.
const MEMBERS_PER_UNKNOWN: usize = 8;

pub(crate) struct Budget<'a> {
    pub limits: &'a Limits,
    interrupt: Option<&'a AtomicBool>,
    max_steps: u64,
    max_bytes: u64,
    steps_in_portion: Cell<u64>,
    steps_in_reserve: Cell<u64>,
    bytes_left: Cell<u64>,
    is_spent: Cell<bool>,
    /// The limit that it is spent at, unless the host interrupted.
    passed: Cell<Option<Limit>>,
    /// Whether a rendered template is evaluating a branch only to learn its type.
    pub(super) is_in_untaken_branch: Cell<bool>,
    /// Whether a loop over a sensitive collection is running. Its variables carry no mark.
    pub is_in_secret_loop: Cell<bool>,
    pub effects: Effects,
}

/// What an evaluation has taken of its budget.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    steps: u64,
    bytes: u64,
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        *self = Self { steps: self.steps + more.steps, bytes: self.bytes + more.bytes };
    }
}

impl<'a> Budget<'a> {
    /// The budget for `input_bytes` of documents, expressions and values.
    #[inline]
    pub fn new(limits: &'a Limits, interrupt: Option<&'a AtomicBool>, input_bytes: u64) -> Self {
        let (max_steps, max_bytes) = (limits.steps_for(input_bytes), limits.bytes_for(input_bytes));
        let first_portion = max_steps.min(PORTION);
        Self {
            limits,
            interrupt,
            max_steps,
            max_bytes,
            steps_in_portion: first_portion.into(),
            steps_in_reserve: (max_steps - first_portion).into(),
            bytes_left: max_bytes.into(),
            is_spent: false.into(),
            passed: None.into(),
            is_in_untaken_branch: false.into(),
            is_in_secret_loop: false.into(),
            effects: Effects::default(),
        }
    }

    pub fn spent(&self) -> Spent {
        let steps = self.max_steps - self.steps_in_portion.get() - self.steps_in_reserve.get();
        Spent { steps, bytes: self.max_bytes - self.bytes_left.get() }
    }

    /// Pays for work that was done within another budget.
    pub fn take_over(&self, spent: Spent) -> Result<()> {
        self.spend_steps(spent.steps).and(self.spend_bytes(spent.bytes))
    }

    /// Pays for writing out a value that lies `depth` levels deep.
    #[inline]
    pub fn spend_output(&self, value: Extent, depth: u16) -> Result<()> {
        self.spend_bytes(value.bytes + u64::from(value.nodes) * 2 * u64::from(depth))
    }

    /// Whether a budget ran out or the host interrupted, so that nothing more is worth trying.
    pub fn is_spent(&self) -> bool {
        self.is_spent.get()
    }

    /// Why it is spent.
    pub fn cause(&self) -> Error {
        self.passed.get().map_or(ErrorKind::Interrupted, ErrorKind::Limit).into()
    }

    #[inline]
    pub fn spend_steps(&self, steps: u64) -> Result<()> {
        self.take_steps(steps).map_or_else(|| self.draw_on_reserve(steps), Ok)
    }

    /// Spends steps from the current portion only, which needs no error.
    #[inline]
    pub fn take_steps(&self, steps: u64) -> Option<()> {
        self.steps_in_portion.get().checked_sub(steps).map(|left| self.steps_in_portion.set(left))
    }

    #[cold]
    fn draw_on_reserve(&self, steps: u64) -> Result<()> {
        let left = (self.steps_in_portion.take() + self.steps_in_reserve.take()).checked_sub(steps);
        if self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(self.give_up(ErrorKind::Interrupted));
        }
        let left = left.ok_or_else(|| self.give_up(Limit::Steps(self.max_steps).into()))?;
        self.steps_in_portion.set(left.min(PORTION));
        self.steps_in_reserve.set(left.saturating_sub(PORTION));
        Ok(())
    }

    /// Pays for one walk over `value`.
    #[inline]
    pub fn spend_walk(&self, value: &Value) -> Result<()> {
        self.spend_steps(value.extent().steps())
    }

    /// Pays for comparing, hashing or quoting a name or key. A short one is free.
    #[inline]
    pub fn spend_text(&self, text: &str) -> Result<()> {
        self.spend_steps((text.len() / TEXT_BYTES_PER_STEP) as u64)
    }

    /// Pays for a copy of `value` that shares no part, with a new origin for each unknown.
    pub fn spend_rewrite(&self, value: &Value) -> Result<()> {
        self.spend_walk(value)?;
        self.spend_members((value.extent().nodes as usize).saturating_mul(MEMBERS_PER_UNKNOWN))
    }

    /// Pays for the list of all that a new unknown waits for.
    pub fn admit_unknown(&self, unknown: Unknown) -> Result<Value> {
        self.spend_bytes(unknown.origin_bytes()).map(|()| unknown.into())
    }

    /// Runs `convert` within the steps that are left, and pays for those that it took.
    pub fn spend_converting<T>(
        &self,
        convert: impl FnOnce(&Converter) -> Result<T, ConversionError>,
    ) -> Result<T> {
        let steps_left = self.steps_in_portion.get() + self.steps_in_reserve.get();
        let converter = Converter::new(self.limits.number_bits, steps_left);
        let outcome = convert(&converter);
        self.spend_steps(converter.steps())?;
        Ok(outcome?)
    }

    /// Converts `value`, and pays for the work. It borrows a value that already fits.
    pub fn convert<'v>(&self, value: &'v Value, ty: &Type) -> Result<Cow<'v, Value>> {
        // A collection has its type at hand, and that is no larger than any one member.
        if let (Some(_), Some(sample)) = (value.element_type(), value.members().next()) {
            self.spend_walk(sample)?;
            if value.has_type(ty) {
                return Ok(Cow::Borrowed(value));
            }
        }
        self.spend_walk(value)?;
        self.spend_converting(|converter| converter.run(value, ty))
            .map_err(|error| error.waiting_for_types(value.needs_unifying_for(ty).then_some(value)))
    }

    /// Like [`Budget::convert`], and pays for the memory of a result that is new.
    pub fn convert_and_keep<'v>(&self, value: Cow<'v, Value>, ty: &Type) -> Result<Cow<'v, Value>> {
        let Cow::Owned(converted) = self.convert(&value, ty)? else { return Ok(value) };
        self.spend_bytes(converted.unshared_bytes())?;
        self.admit(converted).map(Cow::Owned)
    }

    /// Fails unless `bytes` more could be spent.
    #[inline]
    pub fn check_bytes(&self, bytes: u64) -> Result<()> {
        if bytes > self.bytes_left.get() {
            Err(self.give_up(Limit::Bytes(self.max_bytes).into()))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn spend_bytes(&self, bytes: u64) -> Result<()> {
        self.check_bytes(bytes)?;
        self.bytes_left.set(self.bytes_left.get() - bytes);
        Ok(())
    }

    /// Pays for `count` members of a new container.
    #[inline]
    pub fn spend_members(&self, count: usize) -> Result<()> {
        self.spend_bytes(Extent::of_members(count))
    }

    /// Refuses a value that is too deep, or too large to write out. Every new container passes
    /// through here, which is what bounds each later walk over it.
    #[inline]
    pub fn admit(&self, value: Value) -> Result<Value> {
        self.check_size(&value).map(|()| value)
    }

    /// [`Budget::admit`], for a value that stays where it is.
    #[inline]
    pub fn check_size(&self, value: &Value) -> Result<()> {
        let extent = value.extent();
        self.limits.check_nesting(extent.depth.into())?;
        if extent.bytes > self.max_bytes {
            return Err(self.give_up(Limit::Bytes(self.max_bytes).into()));
        }
        Ok(())
    }

    /// Admits a value whose size was not known beforehand, and pays for having built it.
    pub fn admit_built(&self, value: Value) -> Result<Value> {
        self.spend_walk(&value)?;
        self.spend_bytes(value.unshared_bytes())?;
        self.admit(value)
    }

    #[cold]
    fn give_up(&self, kind: ErrorKind) -> Error {
        self.is_spent.set(true);
        if let ErrorKind::Limit(limit) = kind {
            self.passed.set(Some(limit));
        }
        kind.into()
    }
}
