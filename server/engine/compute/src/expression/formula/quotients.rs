//! Quotients in fixed-width arithmetic, with the results of the 40-digit [`divide`] followed by a conversion.

use samovar_shared::value::{Decimal, Rounding};

use super::numbers::{divide, round_result, to_integer_ratio};

/// Returns the double that is nearest to a formula's result, or `None` for a division by zero.
pub fn divide_to_double(dividend: &Decimal, divisor: &Decimal) -> Option<f64> {
    match to_integer_ratio(dividend, divisor) {
        // Such a quotient is more than 2^-112 from the midpoint of two doubles, and a result is rounded by less.
        Some((dividend, divisor)) if dividend.unsigned_abs() < 1 << 53 && divisor.unsigned_abs() < 1 << 29 => {
            Some(dividend as f64 / divisor as f64 + 0.0)
        }
        _ => Some(round_result(divide(dividend, divisor).ok()?).to_f64()),
    }
}

/// Returns `ROUND(dividend / divisor; scale)`, or `None` for a division by zero.
pub fn divide_to_scale(dividend: &Decimal, divisor: &Decimal, scale: i32) -> Option<Decimal> {
    match (to_integer_ratio(dividend, divisor), u32::try_from(scale)) {
        // Such a quotient is a tie, or more than 10^-38 from one. Half-up rounding needs only one more digit.
        (Some((dividend, divisor)), Ok(exponent @ ..=18)) => {
            let truncated = i128::from(dividend) * 10_i128.pow(exponent + 1) / i128::from(divisor);
            Some(Decimal::from_i128(truncated, scale + 1).round(scale, Rounding::HalfUp))
        }
        _ => Some(divide(dividend, divisor).ok()?.round(scale, Rounding::HalfUp)),
    }
}
