//! The bounds that keep any input from exhausting the stack, the memory or the processor.

use std::fmt;

/// How much an input may ask for. Each limit is checked before the memory or time is spent.
///
/// ```
/// use hil_eval::{Expression, Limits, Scope};
///
/// let mut limits = Limits::default();
/// limits.steps = 10;
/// limits.steps_per_input_byte = 0;
/// let mut scope = Scope::new();
/// scope.set_limits(limits);
/// let loops = Expression::parse("[for a in [1, 2, 3] : [for b in [1, 2, 3] : a * b]]")?;
/// assert!(loops.evaluate(&scope).unwrap_err().to_string().contains("step limit"));
/// # Ok::<(), hil_eval::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Levels of an expression, a document or a computed value. The default, 250, fits a 2 MiB
    /// stack; allow 8 KiB of stack for each further level.
    pub nesting: u16,
    /// Bytes in one input file.
    pub file_bytes: u64,
    /// Bytes produced, with shared parts counted each time they are written or walked.
    pub bytes: u64,
    /// What each byte of input adds to `bytes`.
    pub bytes_per_input_byte: u64,
    /// Evaluation steps. A function's work counts too.
    pub steps: u64,
    /// What each byte of input adds to `steps`.
    pub steps_per_input_byte: u64,
    /// Bits in a number's numerator or denominator.
    pub number_bits: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Limits {
    pub(crate) const DEFAULT: Self = Self {
        nesting: 250,
        file_bytes: 256 << 20,
        bytes: 256 << 20,
        bytes_per_input_byte: 16,
        steps: 50_000_000,
        steps_per_input_byte: 20,
        number_bits: 4096,
    };

    pub(crate) fn bytes_for(&self, input_bytes: u64) -> u64 {
        self.bytes.saturating_add(self.bytes_per_input_byte.saturating_mul(input_bytes))
    }

    pub(crate) fn steps_for(&self, input_bytes: u64) -> u64 {
        self.steps.saturating_add(self.steps_per_input_byte.saturating_mul(input_bytes))
    }

    /// For input that takes far more memory than its text, at `bytes_each` for each of its parts.
    /// A lower limit is meant for what is produced, so it does not count here.
    pub(crate) fn check_parts(&self, count: usize, bytes_each: u64) -> Result<(), Limit> {
        let allowed = self.bytes.max(Self::DEFAULT.bytes);
        if count as u64 * bytes_each > allowed { Err(Limit::Bytes(allowed)) } else { Ok(()) }
    }

    pub(crate) fn check_nesting(&self, depth: usize) -> Result<(), Limit> {
        if depth > self.nesting.into() { Err(Limit::Nesting(self.nesting)) } else { Ok(()) }
    }
}

/// The limit that an input went past, with the amount that was allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::nesting`].
    Nesting(u16),
    /// [`Limits::file_bytes`].
    FileBytes(u64),
    /// [`Limits::bytes`].
    Bytes(u64),
    /// [`Limits::steps`].
    Steps(u64),
    /// [`Limits::number_bits`].
    NumberBits(u32),
}

impl Limit {
    /// The field of [`Limits`] that raises this limit.
    pub(crate) fn field(self) -> &'static str {
        match self {
            Self::Nesting(_) => "nesting",
            Self::FileBytes(_) => "file_bytes",
            Self::Bytes(_) => "bytes",
            Self::Steps(_) => "steps",
            Self::NumberBits(_) => "number_bits",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nesting(n) => write!(f, "this is deeper than the nesting limit of {n} levels"),
            Self::FileBytes(n) => write!(f, "this is larger than the file size limit of {n} bytes"),
            Self::Bytes(n) => write!(f, "this would produce more than the byte limit of {n} bytes"),
            Self::Steps(n) => write!(f, "this takes more than the step limit of {n} steps"),
            Self::NumberBits(n) => write!(f, "this needs more than the number limit of {n} bits"),
        }
    }
}

impl std::error::Error for Limit {}
