//! Exact arithmetic: rationals and the two infinities, inline where they fit.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_ratio::RBig;

use super::fraction::Fraction;
use super::text::Spelling;
use crate::limits::Limit;

/// An exact rational number, or an infinity. There is no NaN and no negative zero.
///
/// ```
/// use hil_eval::Number;
///
/// let number: Number = "12.50".parse()?;
/// assert_eq!(number.to_string(), "12.5");
/// assert_eq!(number.to_i64(), None);
/// # Ok::<(), hil_eval::NumberError>(())
/// ```
#[derive(Clone)]
pub struct Number(pub(super) Repr);

/// Its fields are whole words, so that a copy takes no more moves than it must.
#[derive(Clone)]
#[repr(u32)]
pub(super) enum Repr {
    Small(i64),
    /// The denominator is above 1.
    Fraction {
        denominator: u32,
        numerator: i64,
    },
    /// Never a value that fits inline, so each number has one form.
    Big(Arc<RBig>),
    Infinite {
        sign: i32,
    },
    /// A number of a file, with the limit in its place if it is past that.
    Spelled(Arc<(Result<Number, Limit>, Spelling)>),
}

/// Why there is no such number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NumberError {
    /// The text does not spell a number.
    #[error("this is not a number")]
    Malformed,
    /// The operation has no result, like `0 / 0`.
    #[error("{0} has no value")]
    Undefined(&'static str),
    /// The number is too large or too precise.
    #[error(transparent)]
    Limit(#[from] Limit),
}

type Outcome = Result<Number, NumberError>;

impl Number {
    pub(crate) const ZERO: Self = Self(Repr::Small(0));

    pub(crate) fn infinity(is_negative: bool) -> Self {
        Self(Repr::Infinite { sign: if is_negative { -1 } else { 1 } })
    }

    pub(crate) fn from_ratio(ratio: RBig) -> Self {
        match (i64::try_from(ratio.numerator()), u32::try_from(ratio.denominator())) {
            (Ok(numerator), Ok(denominator)) => {
                Self::from_fraction(Fraction { numerator, denominator })
            }
            _ => Self(Repr::Big(Arc::new(ratio))),
        }
    }

    #[inline]
    pub(super) fn from_fraction(Fraction { numerator, denominator }: Fraction) -> Self {
        Self(if denominator == 1 {
            Repr::Small(numerator)
        } else {
            Repr::Fraction { numerator, denominator }
        })
    }

    #[inline]
    pub(super) fn fraction(&self) -> Option<Fraction> {
        match self.0 {
            Repr::Small(numerator) => Some(Fraction { numerator, denominator: 1 }),
            Repr::Fraction { numerator, denominator } => Some(Fraction { numerator, denominator }),
            _ => None,
        }
    }

    /// Whether it takes no memory of its own, is finite and has no spelling.
    #[inline]
    pub(crate) fn is_inline(&self) -> bool {
        matches!(self.0, Repr::Small(_) | Repr::Fraction { .. })
    }

    /// The number without its spelling, if that [is inline](Number::is_inline).
    #[inline(always)]
    pub(crate) fn inline(&self) -> Option<&Self> {
        if self.is_inline() { Some(self) } else { self.value().ok().filter(|it| it.is_inline()) }
    }

    /// The greatest whole number that is not above it. An infinity stays.
    pub(crate) fn floor(&self) -> Self {
        match self.fraction() {
            Some(fraction) => fraction.floor().into(),
            None => {
                self.ratio().map_or_else(|| self.clone(), |it| Self::from_ratio(it.floor().into()))
            }
        }
    }

    pub(crate) fn spelled(value: Result<Self, Limit>, spelling: Spelling) -> Self {
        Self(Repr::Spelled(Arc::new((value, spelling))))
    }

    #[inline]
    pub(crate) fn spelling(&self) -> Option<&Spelling> {
        if let Repr::Spelled(spelled) = &self.0 { Some(&spelled.1) } else { None }
    }

    /// The number without its spelling, to compute with.
    #[inline]
    pub(crate) fn value(&self) -> Result<&Self, Limit> {
        match &self.0 {
            Repr::Spelled(spelled) => spelled.0.as_ref().map_err(|limit| *limit),
            _ => Ok(self),
        }
    }

    /// The spelling of a number that is past the limit.
    pub(super) fn oversized(&self) -> Option<&str> {
        self.spelling().filter(|_| self.value().is_err()).map(|spelling| spelling.text.as_str())
    }

    /// `None` for an infinity, and for a number past the limit.
    pub(crate) fn ratio(&self) -> Option<Cow<'_, RBig>> {
        match &self.value().ok()?.0 {
            Repr::Small(small) => Some(Cow::Owned(RBig::from(*small))),
            Repr::Fraction { numerator, denominator } => {
                Some(Cow::Owned(RBig::from_parts((*numerator).into(), (*denominator).into())))
            }
            Repr::Big(big) => Some(Cow::Borrowed(big)),
            Repr::Infinite { .. } | Repr::Spelled(_) => None,
        }
    }

    /// The number, if it is whole.
    pub(crate) fn to_integer(&self) -> Option<IBig> {
        self.ratio().filter(|ratio| ratio.is_int()).map(|ratio| ratio.numerator().clone())
    }

    /// The number, if it is whole and fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        if let Repr::Small(small) = self.value().ok()?.0 { Some(small) } else { None }
    }

    /// The number, if it is whole and fits.
    pub fn to_i128(&self) -> Option<i128> {
        self.to_integer()?.try_into().ok()
    }

    /// The number, if it is whole and fits.
    pub fn to_u128(&self) -> Option<u128> {
        self.to_integer()?.try_into().ok()
    }

    /// The nearest `f64`.
    pub fn to_f64(&self) -> f64 {
        match self.ratio() {
            Some(ratio) => ratio.to_f64().value(),
            None if let Some(Ok(float)) = self.oversized().map(str::parse) => float,
            None if self.is_negative() => f64::NEG_INFINITY,
            None => f64::INFINITY,
        }
    }

    /// Whether this is not an infinity.
    pub fn is_finite(&self) -> bool {
        !matches!(self.value(), Ok(Self(Repr::Infinite { .. })))
    }

    pub(crate) fn is_negative(&self) -> bool {
        *self < Self::ZERO
    }

    /// The bits of the longer of numerator and denominator; zero for an inline number.
    #[inline]
    pub(crate) fn heap_bits(&self) -> usize {
        #[inline(never)]
        fn bits_of(big: &RBig) -> usize {
            big.numerator().unsigned_abs().bit_len().max(big.denominator().bit_len())
        }
        if let Ok(Self(Repr::Big(big))) = self.value() { bits_of(big) } else { 0 }
    }

    #[inline]
    pub(super) fn heap_digits(&self) -> usize {
        self.heap_bits() / 3
    }

    #[inline]
    pub(crate) fn within(self, max_bits: u32) -> Result<Self, Limit> {
        if self.heap_bits() > max_bits as usize {
            Err(Limit::NumberBits(max_bits))
        } else {
            Ok(self)
        }
    }

    /// The result by the first of three ways that can hold it. `None` if either side is infinite.
    #[inline(always)]
    fn combine(
        &self,
        other: &Self,
        whole: impl FnOnce(i64, i64) -> Option<i64>,
        inline: impl FnOnce(Fraction, Fraction) -> Option<Fraction>,
        exact: fn(&RBig, &RBig) -> RBig,
    ) -> Option<Self> {
        #[inline(never)]
        fn exactly(a: &Number, b: &Number, exact: fn(&RBig, &RBig) -> RBig) -> Option<Number> {
            Some(Number::from_ratio(exact(&*a.ratio()?, &*b.ratio()?)))
        }
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0)
            && let Some(result) = whole(*a, *b)
        {
            return Some(Self(Repr::Small(result)));
        }
        match self.fraction().zip(other.fraction()).and_then(|(a, b)| inline(a, b)) {
            Some(result) => Some(Self::from_fraction(result)),
            None => exactly(self, other, exact),
        }
    }

    pub(crate) fn negated(&self) -> Self {
        Self::ZERO
            .combine(self, i64::checked_sub, |a, b| a.aligned(b, i64::checked_sub), |a, b| a - b)
            .unwrap_or_else(|| Self::infinity(!self.is_negative()))
    }

    #[inline(always)]
    pub(crate) fn plus(&self, other: &Self) -> Outcome {
        match self.combine(
            other,
            i64::checked_add,
            |a, b| a.aligned(b, i64::checked_add),
            |a, b| a + b,
        ) {
            Some(sum) => Ok(sum),
            None if self.is_finite() => Ok(other.clone()),
            None if other.is_finite() || self == other => Ok(self.clone()),
            None => Err(NumberError::Undefined("infinity minus infinity")),
        }
    }

    #[inline(always)]
    pub(crate) fn minus(&self, other: &Self) -> Outcome {
        self.combine(other, i64::checked_sub, |a, b| a.aligned(b, i64::checked_sub), |a, b| a - b)
            .map_or_else(|| self.plus(&other.negated()), Ok)
    }

    #[inline(always)]
    pub(crate) fn times(&self, other: &Self) -> Outcome {
        match self.combine(other, i64::checked_mul, Fraction::times, |a, b| a * b) {
            Some(product) => Ok(product),
            None if *self == Self::ZERO || *other == Self::ZERO => {
                Err(NumberError::Undefined("zero times infinity"))
            }
            None => Ok(Self::infinity(self.is_negative() != other.is_negative())),
        }
    }

    pub(crate) fn divided_by(&self, other: &Self) -> Outcome {
        let infinity = || Self::infinity(self.is_negative() != other.is_negative());
        if *other == Self::ZERO {
            return if *self == Self::ZERO {
                Err(NumberError::Undefined("zero divided by zero"))
            } else {
                Ok(infinity())
            };
        }
        let evenly = |a: i64, b: i64| a.checked_div(b).filter(|_| a.checked_rem(b) == Some(0));
        match self.combine(other, evenly, Fraction::divided_by, |a, b| a / b) {
            Some(quotient) => Ok(quotient),
            None if self.is_finite() => Ok(Self::ZERO),
            None if other.is_finite() => Ok(infinity()),
            None => Err(NumberError::Undefined("infinity divided by infinity")),
        }
    }

    /// The remainder has the sign of `self`, and `x % 0` is `x`, as in Terraform.
    pub(crate) fn remainder(&self, other: &Self) -> Outcome {
        if *other == Self::ZERO {
            return Ok(self.clone());
        }
        self.combine(
            other,
            i64::checked_rem,
            |a, b| a.aligned(b, i64::checked_rem),
            |a, b| a - b * RBig::from((a / b).trunc()),
        )
        .ok_or(NumberError::Undefined("a remainder with infinity"))
    }
}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Repr::Small(a), Repr::Small(b)) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        match self.fraction().zip(other.fraction()) {
            Some((a, b)) => a.compare(b),
            None => self.cmp_rare(other),
        }
    }
}

impl Number {
    #[inline(never)]
    fn cmp_rare(&self, other: &Self) -> Ordering {
        // The language refuses to compare a number past the limit. Rust's order must still be total.
        let side = |number: &Self| match number.value() {
            Ok(Self(Repr::Infinite { sign })) => 2 * sign,
            Ok(_) => 0,
            Err(_) => {
                if number.oversized().is_some_and(|it| it.starts_with('-')) {
                    -1
                } else {
                    1
                }
            }
        };
        (side(self), self.ratio(), self.oversized()).cmp(&(
            side(other),
            other.ratio(),
            other.oversized(),
        ))
    }
}

impl PartialEq for Number {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Small(a), Repr::Small(b)) => a == b,
            (Repr::Big(a), Repr::Big(b)) => a == b,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.value() {
            Ok(Self(Repr::Small(small))) => small.hash(state),
            Ok(Self(Repr::Fraction { numerator, denominator })) => {
                (numerator, denominator).hash(state)
            }
            Ok(Self(Repr::Big(big))) => big.hash(state),
            _ => self.oversized().hash(state),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Number {
            #[inline]
            fn from(integer: $integer) -> Self {
                match TryInto::<i64>::try_into(integer).ok() {
                    Some(small) => Self(Repr::Small(small)),
                    None => Self::from_ratio(RBig::from(integer)),
                }
            }
        }
    )*};
}

from_integers!(i8, i16, i32, i64, i128, u8, u16, u32, u64, u128, usize);
