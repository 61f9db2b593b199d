//! Decimals to and from text, without a mask.

use std::fmt;
use std::str::FromStr;

use bigdecimal::num_bigint::BigInt;

use super::{Decimal, Representation};
use crate::value::ValueError;

impl Decimal {
    /// Calls `callback` with the digits of the unscaled value, without a sign.
    #[inline]
    pub fn with_digits<T>(&self, callback: impl FnOnce(&str) -> T) -> T {
        match &self.0 {
            Representation::Small(unscaled, _) => callback(itoa::Buffer::new().format(unscaled.unsigned_abs())),
            Representation::Wide(unscaled, _) => {
                callback(itoa::Buffer::new().format(i128::from_le_bytes(*unscaled).unsigned_abs()))
            }
            Representation::Large(unscaled, _) => callback(&unscaled.magnitude().to_string()),
        }
    }

    /// From ASCII digits. `None` past [`Self::MAX_DIGITS`].
    pub(crate) fn from_digits(is_negative: bool, digits: impl Iterator<Item = u8> + Clone, scale: i64) -> Option<Self> {
        let append_digit = |(sum, count): (i128, usize), digit| {
            (sum.wrapping_mul(10).wrapping_add(i128::from(digit - b'0')), count + 1)
        };
        let (sum, count) = digits.clone().fold((0, 0), append_digit);
        if count.max(scale.unsigned_abs().try_into().ok()?) > Self::MAX_DIGITS {
            return None;
        }
        let sign = if is_negative { -1 } else { 1 };
        Some(if count <= 38 {
            Self::from_i128(sum * sign, scale as i32)
        } else {
            Self::from_big(BigInt::parse_bytes(&digits.collect::<Vec<u8>>(), 10)? * sign, scale as i32)
        })
    }

    /// The digits that Java prints for a double, with no trailing zeros. `None` for NaN and infinity.
    pub fn from_f64_shortest(number: f64) -> Option<Self> {
        // These are the shortest digits that round-trip, except that Java prints nearly all digits if it fits a long.
        if (2f64.powi(53)..2f64.powi(63)).contains(&number.abs()) {
            let dropped_digit_count = ((number as i64).unsigned_abs().ilog2() as i32 - 55).max(0) / 3;
            return Some(
                Self::from(number as i64).round(-dropped_digit_count, super::Rounding::HalfUp).strip_trailing_zeros(),
            );
        }
        // Up to 15 digits, a decimal that round-trips through the double is unique.
        let millionths = (number * 1e6).round();
        if millionths.abs() < 1e15 && millionths / 1e6 == number {
            return Some(Self::new(millionths as i64, 6).strip_trailing_zeros());
        }
        let parsed: Self = number.is_finite().then(|| zmij::Buffer::new().format_finite(number).parse().ok())??;
        Some(parsed.strip_trailing_zeros())
    }

    /// Java's `BigDecimal.valueOf`, whose scale is that of `Double.toString`: 2.0 has one decimal.
    pub fn from_f64(number: f64) -> Option<Self> {
        let shortest = Self::from_f64_shortest(number)?;
        let min_scale = if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
            1
        } else {
            shortest.scale() + 2 - shortest.precision() as i32
        };
        Some(shortest.round(shortest.scale().max(min_scale), super::Rounding::Down))
    }

    /// Formats all digits, without an exponent.
    pub fn to_plain_string(&self) -> String {
        let sign = if self.signum() < 0 { "-" } else { "" };
        let scale_magnitude = self.scale().unsigned_abs() as usize;
        self.with_digits(|digits| match digits.len().checked_sub(scale_magnitude) {
            _ if self.scale() <= 0 => {
                [sign, digits, &"0".repeat(if self.is_zero() { 0 } else { scale_magnitude })].concat()
            }
            Some(point @ 1..) => [sign, &digits[..point], ".", &digits[point..]].concat(),
            _ => [sign, "0.", &"0".repeat(scale_magnitude - digits.len()), digits].concat(),
        })
    }
}

/// Java's `toString`, which uses an exponent for a negative scale and for very small values.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exponent = self.precision() as i64 - 1 - i64::from(self.scale());
        if self.scale() >= 0 && exponent >= -6 {
            return f.write_str(&self.to_plain_string());
        }
        let sign = if self.signum() < 0 { "-" } else { "" };
        self.with_digits(|digits| {
            let (first, rest) = digits.split_at(1);
            write!(f, "{sign}{first}{}{rest}E{exponent:+}", if rest.is_empty() { "" } else { "." })
        })
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Java's `new BigDecimal(text)`: a sign, digits with a point, and an exponent.
impl FromStr for Decimal {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let build_error = || ValueError::from_conversion(text, format!("{text:?} is not a number"));
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().map_err(|_| build_error())?),
            None => (text, 0),
        };
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (integer_part, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = integer_part.bytes().chain(fraction.bytes());
        if integer_part.is_empty() && fraction.is_empty() || !digits.clone().all(|digit| digit.is_ascii_digit()) {
            return Err(build_error());
        }
        Self::from_digits(text.starts_with('-'), digits, fraction.len() as i64 - i64::from(exponent))
            .ok_or_else(|| ValueError::new(format!("a number may have at most {} digits", Self::MAX_DIGITS)))
    }
}
