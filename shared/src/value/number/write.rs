//! Writes numbers, rounding half to even on the exact value.

use std::cmp::Ordering;

use bigdecimal::num_bigint::BigInt;

use super::{INFINITY, NOT_A_NUMBER, NumberFormat};
use crate::value::decimal::POWERS_OF_TEN;
use crate::value::digits::{append_digits, get_digit_pair, unpack_eight_digits, write_padded};
use crate::value::{Decimal, Rounding};

/// A decimal of up to this many digits round-trips through a double.
pub(super) const MAX_FAST_FRACTION_DIGITS: usize = 15;

/// The magnitude of a finite double as `mantissa × 2^exponent`.
#[inline]
fn decompose_double(number: f64) -> (u64, i32) {
    let fraction = number.to_bits() & ((1 << 52) - 1);
    let biased = (number.to_bits() >> 52) as i32 & 0x7ff;
    if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) }
}

fn compute_exact_magnitude(number: f64) -> Decimal {
    let (mantissa, exponent) = decompose_double(number);
    let factor = BigInt::from(if exponent < 0 { 5 } else { 2 }).pow(exponent.unsigned_abs());
    Decimal::from_big(factor * mantissa, (-exponent).max(0))
}

/// `magnitude × power`, rounded half to even with no error. The product must be below 10^15.
#[inline]
fn scale_exactly(magnitude: f64, power: u64) -> u64 {
    let (mantissa, exponent) = decompose_double(magnitude);
    let shift = exponent.unsigned_abs().min(120);
    let product = u128::from(mantissa) * u128::from(power);
    ((product + (1 << (shift - 1)) - 1 + (product >> shift & 1)) >> shift) as u64
}

/// Java's `Double.toString`: plain from 0.001 to 10^7, and `1.0E7` outside that.
pub fn double_to_string(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return zmij::Buffer::new().format_finite(number).to_owned();
    }
    let Some(decimal) = Decimal::from_f64(number.abs()) else {
        return if number.is_nan() {
            "NaN"
        } else if number > 0.0 {
            "Infinity"
        } else {
            "-Infinity"
        }
        .into();
    };
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let exponent = decimal.precision() as i32 - 1 - decimal.scale();
    decimal.with_digits(|digits| format!("{sign}{}.{}E{exponent}", &digits[..1], &digits[1..]))
}

impl NumberFormat {
    #[inline]
    pub fn write_integer(&self, number: i64, output: &mut Vec<u8>) {
        match self.fast_decimal_symbol {
            Some(point) => self.write_fast(number < 0, number.unsigned_abs(), (0, 0), point, output),
            None => self.write_decimal_slow(&number.into(), output),
        }
    }

    #[inline]
    pub fn write_decimal(&self, number: &Decimal, output: &mut Vec<u8>) {
        if let Some(point) = self.fast_decimal_symbol
            && let scale @ 0..=MAX_FAST_FRACTION_DIGITS =
                (number.scale().max(0) as usize).min(self.mask.max_fraction_digits)
            && let Some((unscaled, _)) = number.round(scale as i32, Rounding::HalfEven).as_small()
        {
            let magnitude = unscaled.unsigned_abs();
            let power = POWERS_OF_TEN[scale];
            return self.write_fast(number.signum() < 0, magnitude / power, (magnitude % power, scale), point, output);
        }
        self.write_decimal_slow(number, output);
    }

    #[inline]
    pub fn write_double(&self, number: f64, output: &mut Vec<u8>) {
        let magnitude = number.abs();
        if let Some(point) = self.fast_decimal_symbol.filter(|_| magnitude < 1e15) {
            let integer_part = magnitude as i64 as u64;
            let mut scale = self.mask.max_fraction_digits.min(MAX_FAST_FRACTION_DIGITS);
            while integer_part >= POWERS_OF_TEN[MAX_FAST_FRACTION_DIGITS - scale] {
                scale -= 1;
            }
            let power = POWERS_OF_TEN[scale];
            let scaled = scale_exactly(magnitude, power);
            // With fewer fraction digits than the mask allows, the result is correct only if it round-trips.
            let is_exact =
                scale == self.mask.max_fraction_digits || scaled as i64 as f64 / power as i64 as f64 == magnitude;
            if is_exact && scaled != 1 {
                let fraction = scaled - integer_part * power;
                let (integer_part, fraction) =
                    if fraction == power { (integer_part + 1, 0) } else { (integer_part, fraction) };
                return self.write_fast(number.is_sign_negative(), integer_part, (fraction, scale), point, output);
            }
        }
        self.write_double_slow(number, output);
    }

    #[inline(always)]
    fn write_fast(
        &self,
        is_negative: bool,
        integer_part: u64,
        (fraction, scale): (u64, usize),
        point: u8,
        output: &mut Vec<u8>,
    ) {
        if is_negative {
            output.push(b'-');
        } else if let [prefix] = self.mask.positive.prefix.as_bytes() {
            output.push(*prefix);
        }
        let is_integer = fraction == 0 && self.mask.min_fraction_digits == 0;
        if self.mask.group_size > 0 && integer_part >= 1000 {
            self.write_thousands(integer_part, output);
        } else {
            write_padded(integer_part, self.mask.min_integer_digits.max(is_integer.into()), output);
        }
        if is_integer {
            return;
        }
        output.push(point);
        if scale == 2 && self.mask.min_fraction_digits == 2 {
            return output.extend_from_slice(&get_digit_pair(fraction as u32));
        }
        let (first, second) = match scale {
            ..=8 => (fraction * POWERS_OF_TEN[8 - scale], 0),
            _ => {
                let sixteen_digits = fraction * POWERS_OF_TEN[16 - scale];
                (sixteen_digits / POWERS_OF_TEN[8], sixteen_digits % POWERS_OF_TEN[8])
            }
        };
        let mut append = |digits: u64, min_digit_count: usize| {
            let digits = unpack_eight_digits(digits);
            append_digits(output, digits, (8 - digits.leading_zeros() as usize / 8).max(min_digit_count));
        };
        if second == 0 && self.mask.min_fraction_digits <= 8 {
            append(first, self.mask.min_fraction_digits);
        } else {
            append(first, 8);
            append(second, self.mask.min_fraction_digits.saturating_sub(8));
        }
    }

    fn write_thousands(&self, integer_part: u64, output: &mut Vec<u8>) {
        if integer_part >= 1000 {
            self.write_thousands(integer_part / 1000, output);
            push_symbol(self.grouping, output);
        }
        write_padded(integer_part % 1000, if integer_part >= 1000 { 3 } else { 1 }, output);
    }

    fn write_decimal_slow(&self, number: &Decimal, output: &mut Vec<u8>) {
        let shifted = &number.abs() * &Decimal::new(1, -self.mask.shift);
        self.write_with_affixes(number.signum() < 0, Some(&self.round_to_mask(&shifted, Rounding::HalfEven)), output);
    }

    /// Java formats a double's shortest digits, and uses the exact value only to break a tie.
    fn write_double_slow(&self, number: f64, output: &mut Vec<u8>) {
        if number.is_nan() {
            return output.extend_from_slice(NOT_A_NUMBER.as_bytes());
        }
        let magnitude = number.abs() * f64::from(10i32.pow(self.mask.shift as u32));
        let rounded = Decimal::from_f64_shortest(magnitude).map(|shortest| {
            let down = self.round_to_mask(&shortest, Rounding::HalfDown);
            let up = self.round_to_mask(&shortest, Rounding::HalfUp);
            match if down == up { Ordering::Less } else { compute_exact_magnitude(magnitude).cmp(&shortest) } {
                Ordering::Less => down,
                // Java scans its own "5.0E-4", and treats the trailing 0 as an exact tie (DigitList.shouldRoundUp).
                _ if down.is_zero() && magnitude < 1e-3 => down,
                Ordering::Greater => up,
                Ordering::Equal => self.round_to_mask(&shortest, Rounding::HalfEven),
            }
        });
        self.write_with_affixes(number.is_sign_negative(), rounded.as_ref(), output);
    }

    fn round_to_mask(&self, magnitude: &Decimal, mode: Rounding) -> Decimal {
        match self.mask.exponent_digits {
            0 => magnitude.round(magnitude.scale().min(self.mask.max_fraction_digits as i32), mode),
            _ => magnitude.round_to_digits(self.mask.max_integer_digits + self.mask.max_fraction_digits, mode),
        }
    }

    /// A `magnitude` of `None` means infinity.
    fn write_with_affixes(&self, is_negative: bool, magnitude: Option<&Decimal>, output: &mut Vec<u8>) {
        let affixes = if is_negative { &self.mask.negative } else { &self.mask.positive };
        output.extend_from_slice(affixes.prefix.as_bytes());
        match magnitude {
            None => output.extend_from_slice(INFINITY.as_bytes()),
            Some(magnitude) => magnitude.with_digits(|all_digits| {
                let point =
                    if magnitude.is_zero() { 0 } else { all_digits.len() as i64 - i64::from(magnitude.scale()) };
                let digits = Digits { significant: all_digits.trim_end_matches('0').as_bytes(), point };
                if self.mask.exponent_digits == 0 {
                    self.write_fixed(digits, output)
                } else {
                    self.write_scientific(digits, output)
                }
            }),
        }
        output.extend_from_slice(affixes.suffix.as_bytes());
    }

    fn write_fixed(&self, digits: Digits, output: &mut Vec<u8>) {
        let fraction_digit_count =
            (digits.significant.len() as i64 - digits.point).max(self.mask.min_fraction_digits as i64);
        let integer_digit_count =
            digits.point.max(self.mask.min_integer_digits as i64).max((fraction_digit_count == 0).into());
        let group_size = if self.mask.group_size > 0 { self.mask.group_size as i64 } else { i64::MAX };
        let mut remaining = integer_digit_count;
        while remaining > 0 {
            let count = (remaining - 1) % group_size + 1;
            digits.write(digits.point - remaining, count, output);
            remaining -= count;
            if remaining > 0 {
                push_symbol(self.grouping, output);
            }
        }
        if fraction_digit_count > 0 || self.mask.always_shows_point {
            push_symbol(self.decimal, output);
        }
        digits.write(digits.point, fraction_digit_count, output);
    }

    fn write_scientific(&self, digits: Digits, output: &mut Vec<u8>) {
        let min_integer_digits = self.mask.min_integer_digits as i64;
        let max_integer_digits = self.mask.max_integer_digits as i64;
        let is_zero = digits.significant.is_empty();
        // `##0.0E0` keeps the exponent a multiple of three.
        let integer_digit_count = match max_integer_digits > 1 && max_integer_digits > min_integer_digits {
            true if is_zero => 1,
            true => (digits.point - 1).rem_euclid(max_integer_digits) + 1,
            false => min_integer_digits,
        };
        let count = (digits.significant.len() as i64)
            .max(min_integer_digits + self.mask.min_fraction_digits as i64)
            .max(integer_digit_count);
        digits.write(0, integer_digit_count, output);
        if count > integer_digit_count || self.mask.always_shows_point {
            push_symbol(self.decimal, output);
        }
        digits.write(integer_digit_count, count - integer_digit_count, output);
        let exponent = if is_zero { 0 } else { digits.point - integer_digit_count };
        output.extend_from_slice(if exponent < 0 { b"E-" } else { b"E" });
        write_padded(exponent.unsigned_abs(), self.mask.exponent_digits, output);
    }
}

#[derive(Clone, Copy)]
struct Digits<'a> {
    significant: &'a [u8],
    /// The number of digits before the decimal point.
    point: i64,
}

impl Digits<'_> {
    /// Appends `count` digits from `start_index`. Indexes outside the significant digits produce zeros.
    fn write(self, start_index: i64, count: i64, output: &mut Vec<u8>) {
        let end = output.len() + count as usize;
        output.resize(output.len() + (-start_index).clamp(0, count) as usize, b'0');
        let [from, to] =
            [start_index, start_index + count].map(|index| index.clamp(0, self.significant.len() as i64) as usize);
        output.extend_from_slice(&self.significant[from..to]);
        output.resize(end, b'0');
    }
}

fn push_symbol(symbol: char, output: &mut Vec<u8>) {
    output.extend(symbol.encode_utf8(&mut [0; 4]).bytes());
}
