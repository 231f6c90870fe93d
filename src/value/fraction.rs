//! Fractions that fit a few machine words. Each operation gives `None` where its result does not.

use std::cmp::Ordering;

/// In lowest terms. A whole number has the denominator 1.
#[derive(Clone, Copy)]
pub(super) struct Fraction {
    pub numerator: i64,
    pub denominator: u32,
}

impl Fraction {
    #[inline]
    pub fn reduced(numerator: i64, denominator: u64) -> Option<Self> {
        let (mut divisor, mut rest) =
            (denominator, numerator.unsigned_abs().checked_rem(denominator)?);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let numerator = numerator / i64::try_from(divisor).ok()?;
        Some(Self { numerator, denominator: (denominator / divisor).try_into().ok()? })
    }

    /// Applies `operation` to the numerators, over a common denominator.
    #[inline]
    pub fn aligned(
        self,
        other: Self,
        operation: impl FnOnce(i64, i64) -> Option<i64>,
    ) -> Option<Self> {
        let left = self.numerator.checked_mul(other.denominator.into())?;
        let right = other.numerator.checked_mul(self.denominator.into())?;
        Self::reduced(
            operation(left, right)?,
            u64::from(self.denominator) * u64::from(other.denominator),
        )
    }

    #[inline]
    pub fn times(self, other: Self) -> Option<Self> {
        let denominator = u64::from(self.denominator) * u64::from(other.denominator);
        Self::reduced(self.numerator.checked_mul(other.numerator)?, denominator)
    }

    #[inline]
    pub fn divided_by(self, other: Self) -> Option<Self> {
        let factor = i64::from(other.denominator) * other.numerator.signum();
        let denominator = other.numerator.unsigned_abs().checked_mul(self.denominator.into())?;
        Self::reduced(self.numerator.checked_mul(factor)?, denominator)
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        let scaled = |a: Self, b: Self| i128::from(a.numerator) * i128::from(b.denominator);
        scaled(self, other).cmp(&scaled(other, self))
    }

    pub fn floor(self) -> i64 {
        self.numerator.div_euclid(self.denominator.into())
    }

    /// The digits after the point, unless they never end.
    pub fn decimals(self) -> Option<impl Iterator<Item = char>> {
        // The highest power of five that a denominator can hold.
        const FIVES: u32 = 5_u32.pow(13);
        let denominator = u64::from(self.denominator);
        let mut rest = self.numerator.unsigned_abs() % denominator;
        let next = move || {
            let tens = Some(rest * 10).filter(|tens| *tens != 0)?;
            rest = tens % denominator;
            char::from_digit((tens / denominator) as u32, 10)
        };
        FIVES
            .is_multiple_of(self.denominator >> self.denominator.trailing_zeros())
            .then(|| std::iter::from_fn(next))
    }
}
