//! Decimal arithmetic and rounding, with the same result scales as Java.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{Signed, Zero};

use super::{Decimal, POWERS_OF_TEN, compute_power_of_ten, get_wide_power_of_ten};

/// Java's `RoundingMode`s. `Up` is away from zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    Up,
    Down,
    Ceiling,
    Floor,
    HalfUp,
    HalfDown,
    HalfEven,
    /// Ties round towards positive infinity, as in `Math.round`.
    HalfCeiling,
}

/// Defines a rounding division by a power of ten. The common 64-bit case is several times faster than the 128-bit one.
macro_rules! define_rounding_division {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        #[inline]
        fn $name(self, unscaled: $signed, divisor: $unsigned) -> $signed {
            let (quotient, remainder) = (unscaled.unsigned_abs() / divisor, unscaled.unsigned_abs() % divisor);
            let should_increment = remainder != 0
                && self.should_round_away(unscaled < 0, quotient % 2 == 1, remainder.cmp(&(divisor - remainder)));
            (quotient + <$unsigned>::from(should_increment)) as $signed * unscaled.signum()
        }
    };
}

impl Rounding {
    /// Whether a truncated quotient rounds away from zero. `remainder_order` compares the remainder with half the
    /// divisor.
    #[inline]
    fn should_round_away(self, is_negative: bool, is_odd: bool, remainder_order: Ordering) -> bool {
        let should_round_tie_away = match self {
            Self::Up => return true,
            Self::Down => return false,
            Self::Ceiling => return !is_negative,
            Self::Floor => return is_negative,
            Self::HalfUp => true,
            Self::HalfDown => false,
            Self::HalfEven => is_odd,
            Self::HalfCeiling => !is_negative,
        };
        remainder_order.is_gt() || remainder_order.is_eq() && should_round_tie_away
    }

    define_rounding_division!(divide_i64, i64, u64);
    define_rounding_division!(divide_i128, i128, u128);

    fn divide(self, dividend: &BigInt, divisor: &BigInt) -> BigInt {
        let quotient = dividend / divisor;
        let remainder = dividend - &quotient * divisor;
        let is_negative = dividend.is_negative() != divisor.is_negative();
        let remainder_order = (remainder.magnitude() * 2u8).cmp(divisor.magnitude());
        if remainder.is_zero() || !self.should_round_away(is_negative, quotient.bit(0), remainder_order) {
            return quotient;
        }
        quotient + if is_negative { -1 } else { 1 }
    }
}

/// Java's `MathContext.DECIMAL128`.
const NON_TERMINATING_PRECISION: usize = 34;

impl Decimal {
    /// Java's `setScale`: the result has exactly this scale.
    #[inline]
    pub fn round(&self, scale: i32, mode: Rounding) -> Self {
        let shift = scale.abs_diff(self.scale());
        match (self.as_small(), POWERS_OF_TEN.get(shift as usize), scale.cmp(&self.scale())) {
            (_, _, Ordering::Equal) => self.clone(),
            (Some((unscaled, _)), Some(&power), Ordering::Less) => Self::new(mode.divide_i64(unscaled, power), scale),
            (_, _, Ordering::Less) => match self.as_i128().zip(get_wide_power_of_ten(shift)) {
                Some((unscaled, power)) => Self::from_i128(mode.divide_i128(unscaled, power), scale),
                None => Self::from_big(mode.divide(&self.unscaled(), &compute_power_of_ten(shift)), scale),
            },
            _ => match self.rescale_to_i128(scale) {
                Some(unscaled) => Self::from_i128(unscaled, scale),
                None => Self::from_big(&*self.unscaled() * compute_power_of_ten(shift), scale),
            },
        }
    }

    /// Rounds to at most `precision` significant digits.
    pub fn round_to_digits(&self, precision: usize, mode: Rounding) -> Self {
        match self.precision().checked_sub(precision.max(1)) {
            // Rounding 999 up adds a digit, hence the second pass.
            Some(excess @ 1..) => self.round(self.scale() - excess as i32, mode).round_to_digits(precision, mode),
            _ => self.clone(),
        }
    }

    pub fn strip_trailing_zeros(&self) -> Self {
        if self.is_zero() { Self::ZERO } else { self.strip_zeros_down_to(i32::MIN) }
    }

    fn strip_zeros_down_to(&self, min_scale: i32) -> Self {
        if self.is_zero() {
            return Self::new(0, min_scale);
        }
        if let Some((mut unscaled, mut scale)) = self.as_small().filter(|_| self.scale() >= min_scale) {
            while unscaled % 10 == 0 && scale > min_scale {
                unscaled /= 10;
                scale -= 1;
            }
            return Self::new(unscaled, scale);
        }
        let zero_count = self.with_digits(|digits| digits.len() - digits.trim_end_matches('0').len());
        self.round(self.scale().saturating_sub(zero_count as i32).max(min_scale), Rounding::Down)
    }

    pub fn abs(&self) -> Self {
        if self.signum() < 0 { -self } else { self.clone() }
    }

    /// Returns the exact quotient, or 34 digits of a non-terminating one, like Kettle's ValueDataUtil. `None` if
    /// `divisor` is zero.
    pub fn divide(&self, divisor: &Self) -> Option<Self> {
        if divisor.is_zero() {
            return None;
        }
        let preferred_scale = self.scale().saturating_sub(divisor.scale());
        if self.is_zero() {
            return Some(Self::new(0, preferred_scale));
        }
        let exact = self
            .compute_exact_quotient(divisor, preferred_scale)
            .map(|quotient| quotient.strip_zeros_down_to(preferred_scale));
        exact.or_else(|| self.divide_to_digits(divisor, NON_TERMINATING_PRECISION, Rounding::HalfEven))
    }

    /// Returns the quotient if it terminates. It needs one more digit of scale for each factor 2, or each factor 5, of
    /// the divisor.
    fn compute_exact_quotient(&self, divisor: &Self, preferred_scale: i32) -> Option<Self> {
        if let (Some((dividend, _)), Some((divisor, _))) = (self.as_small(), divisor.as_small()) {
            let five_count =
                std::iter::successors(Some(divisor), |factor| (factor % 5 == 0).then_some(factor / 5)).count() - 1;
            let extra_scale = five_count.max(divisor.trailing_zeros() as usize);
            if let Some(&power) = POWERS_OF_TEN.get(extra_scale) {
                let scaled_dividend = i128::from(dividend) * i128::from(power);
                let divisor = i128::from(divisor);
                return (scaled_dividend % divisor == 0)
                    .then(|| Self::from_i128(scaled_dividend / divisor, preferred_scale + extra_scale as i32));
            }
        }
        let extra_scale = divisor.unscaled().bits() as u32;
        let scaled_dividend = &*self.unscaled() * compute_power_of_ten(extra_scale);
        let quotient = &scaled_dividend / &*divisor.unscaled();
        (&quotient * &*divisor.unscaled() == scaled_dividend)
            .then(|| Self::from_big(quotient, preferred_scale + extra_scale as i32))
    }

    /// Returns the quotient with at most `precision` significant digits. `None` if `divisor` is zero.
    pub fn divide_to_digits(&self, divisor: &Self, precision: usize, mode: Rounding) -> Option<Self> {
        let preferred_scale = self.scale().saturating_sub(divisor.scale());
        let (truncated, is_exact) = self.divide_truncated(divisor, precision + 1).or_else(|| {
            let scale = preferred_scale + (precision + 1 + divisor.precision()) as i32;
            let truncated = self.divide_to_scale(divisor, scale, Rounding::Down)?;
            Some((truncated.clone(), &truncated * divisor == *self))
        })?;
        // An inexact quotient lies strictly between two truncations, so one sticky digit resolves every tie correctly.
        let quotient = match is_exact {
            true => truncated.strip_zeros_down_to(preferred_scale),
            false => &truncated + &Self::new(truncated.signum().into(), truncated.scale() + 1),
        };
        Some(quotient.round_to_digits(precision, mode))
    }

    /// Returns the quotient truncated once it has `precision` digits, and whether it is exact. `None` unless both
    /// operands fit 64 bits and the quotient fits 128.
    fn divide_truncated(&self, divisor: &Self, precision: usize) -> Option<(Self, bool)> {
        let (dividend, dividend_scale) = self.as_small()?;
        let (divisor, divisor_scale) = divisor.as_small()?;
        let sign = dividend.signum() * divisor.signum();
        let divisor = u128::from(divisor.unsigned_abs());
        let mut remainder = u128::from(dividend.unsigned_abs());
        let mut quotient = remainder.checked_div(divisor)?;
        let mut scale = dividend_scale.checked_sub(divisor_scale)?;
        remainder %= divisor;
        while let missing_digits @ 1.. =
            precision.saturating_sub(quotient.checked_ilog10().map_or(0, |log| log as usize + 1))
            && remainder != 0
        {
            let power = u128::from(POWERS_OF_TEN[missing_digits.min(19)]);
            quotient = quotient.checked_mul(power)?.checked_add(remainder * power / divisor)?;
            remainder = remainder * power % divisor;
            scale = scale.checked_add(missing_digits.min(19) as i32)?;
        }
        Some((Self::from_i128(i128::try_from(quotient).ok()? * i128::from(sign), scale), remainder == 0))
    }

    /// Returns the quotient rounded to `scale`. `None` if `divisor` is zero.
    pub fn divide_to_scale(&self, divisor: &Self, scale: i32, mode: Rounding) -> Option<Self> {
        if divisor.is_zero() {
            return None;
        }
        let (dividend, divisor, _) = (self * &Self::new(1, scale.saturating_neg())).align_scales(divisor);
        Some(Self::from_big(mode.divide(&dividend, &divisor), scale))
    }

    /// Returns the remainder of truncating division, with the sign of `self`. `None` if `divisor` is zero.
    pub fn remainder(&self, divisor: &Self) -> Option<Self> {
        let integer_quotient = self.divide_to_scale(divisor, 0, Rounding::Down)?;
        let preferred_scale = self.scale().saturating_sub(divisor.scale());
        let integer_quotient = if integer_quotient.is_zero() {
            Self::new(0, preferred_scale)
        } else {
            integer_quotient.strip_zeros_down_to(preferred_scale)
        };
        Some(self - &(&integer_quotient * divisor))
    }
}

macro_rules! aligned_operator {
    ($operator:ident, $method:ident, $checked:ident) => {
        impl $operator for &Decimal {
            type Output = Decimal;

            #[inline]
            fn $method(self, other: Self) -> Decimal {
                if let Some((a, b, scale)) = self.align_scales_i128(other)
                    && let Some(result) = a.$checked(b)
                {
                    return Decimal::from_i128(result, scale);
                }
                let (a, b, scale) = self.align_scales(other);
                Decimal::from_big(a.$method(b), scale)
            }
        }
    };
}
aligned_operator!(Add, add, checked_add);
aligned_operator!(Sub, sub, checked_sub);

impl Mul for &Decimal {
    type Output = Decimal;

    #[inline]
    fn mul(self, other: Self) -> Decimal {
        let scale = self.scale().saturating_add(other.scale());
        match (self.as_small(), other.as_small()) {
            (Some((a, _)), Some((b, _))) => Decimal::from_i128(i128::from(a) * i128::from(b), scale),
            _ if let Some(product) = self.as_i128().zip(other.as_i128()).and_then(|(a, b)| a.checked_mul(b)) => {
                Decimal::from_i128(product, scale)
            }
            _ => Decimal::from_big(&*self.unscaled() * &*other.unscaled(), scale),
        }
    }
}

impl Neg for &Decimal {
    type Output = Decimal;

    fn neg(self) -> Decimal {
        &Decimal::new(0, self.scale()) - self
    }
}
