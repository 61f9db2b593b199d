//! The fast path for parsing: an optional minus sign, digits, grouping separators and one decimal symbol.

use crate::value::decimal::{EXACT_DOUBLE_LIMIT, POWERS_OF_TEN};

/// This many digits always fit an `i64`.
const MAX_I64_DIGITS: usize = 18;
const ASCII_ZEROS: u64 = 0x3030_3030_3030_3030;

/// Parses the common forms of a number. Each method returns `None` for any other text, which may still be valid.
#[derive(Debug, Clone, Copy)]
pub struct FastNumberParser {
    pub(super) point: u8,
    pub(super) group: Option<u8>,
}

/// A number's digits, scale and sign, packed into one word so that a parsing loop can be vectorised.
#[derive(Debug, Clone, Copy)]
pub struct PackedNumber(pub u64);

impl PackedNumber {
    const NEGATIVE_BIT: u64 = 1 << 40;
    const INVALID_BIT: u64 = 1 << 41;

    #[inline(always)]
    pub fn to_integer(self) -> Option<i64> {
        (self.0 & !Self::NEGATIVE_BIT <= u32::MAX.into()).then(|| self.get_unscaled())
    }

    #[inline(always)]
    pub fn to_decimal(self) -> Option<(i64, i32)> {
        (self.0 < Self::INVALID_BIT).then(|| (self.get_unscaled(), self.get_scale() as i32))
    }

    #[inline(always)]
    pub fn to_double(self) -> Option<f64> {
        let magnitude = f64::from(self.0 as u32) / POWERS_OF_TEN[self.get_scale()] as i64 as f64;
        (self.0 < Self::INVALID_BIT)
            .then_some(f64::from_bits(magnitude.to_bits() | (self.0 & Self::NEGATIVE_BIT) << 23))
    }

    #[inline(always)]
    fn get_unscaled(self) -> i64 {
        let magnitude = i64::from(self.0 as u32);
        std::hint::select_unpredictable(self.0 & Self::NEGATIVE_BIT == 0, magnitude, -magnitude)
    }

    #[inline(always)]
    fn get_scale(self) -> usize {
        (self.0 >> 32) as usize & 7
    }
}

impl FastNumberParser {
    /// Reads the first `length` bytes of a little-endian word, if they are one to eight. It has no branch, so that a
    /// loop over many words is vectorised.
    #[inline(always)]
    pub fn parse_word(self, word: u64, length: u64) -> PackedNumber {
        let minus = u64::from(word & 0xff == u64::from(b'-'));
        // The text moves to the end of the word. The minus, like the bytes before it, becomes a zero.
        let bytes = ((word ^ ASCII_ZEROS) & !(minus * 0xff)) << (length.wrapping_mul(8).wrapping_neg() & 63);
        let non_digits = find_non_digits(bytes);
        let point_mask = (non_digits << 1).wrapping_sub(non_digits >> 7);
        let has_point = u64::from(non_digits != 0);
        let is_valid = (length <= 8)
            & (length > minus + has_point)
            & (non_digits & non_digits.wrapping_sub(1) == 0)
            & ((bytes ^ ASCII_ZEROS ^ u64::from_ne_bytes([self.point; 8])) & point_mask == 0);
        // The digits before the decimal symbol shift up by one byte to replace it.
        let integer_mask = (non_digits >> 7) - has_point;
        let digits = combine_digits((bytes & integer_mask) << 8 | bytes & !(integer_mask | point_mask)) as u64;
        let scale = u64::from(non_digits.leading_zeros() / 8 % 8);
        PackedNumber(
            digits
                | scale << 32
                | (minus * PackedNumber::NEGATIVE_BIT)
                | (u64::from(!is_valid) * PackedNumber::INVALID_BIT),
        )
    }

    #[inline]
    pub fn parse_integer(self, text: &str) -> Option<i64> {
        self.parse_decimal(text).filter(|(_, scale)| *scale == 0).map(|(digits, _)| digits)
    }

    /// Returns the unscaled value and the scale.
    #[inline]
    pub fn parse_decimal(self, text: &str) -> Option<(i64, i32)> {
        load_word(text.as_bytes()).and_then(|word| self.parse_word(word, text.len() as u64).to_decimal()).or_else(
            || {
                let digits = text.strip_prefix('-');
                let (magnitude, scale) = self.parse_long_digits(digits.unwrap_or(text).as_bytes())?;
                Some((if digits.is_some() { -magnitude } else { magnitude }, scale as i32))
            },
        )
    }

    #[inline]
    pub fn parse_double(self, text: &str) -> Option<f64> {
        match self.parse_decimal(text) {
            // Both operands are exact, so the quotient is correctly rounded.
            Some((digits, scale)) if digits != 0 && digits.unsigned_abs() < EXACT_DOUBLE_LIMIT => {
                Some(digits as f64 / POWERS_OF_TEN[scale as usize] as i64 as f64)
            }
            Some((0, _)) => Some(if text.starts_with('-') { -0.0 } else { 0.0 }),
            _ => self.parse_full_precision_double(text),
        }
    }

    /// Parses a double that has too many digits for the exact integer path.
    fn parse_full_precision_double(self, text: &str) -> Option<f64> {
        let is_plain = text.strip_prefix('-').unwrap_or(text).bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.'));
        (self.point == b'.' && is_plain).then(|| text.parse().ok())?
    }

    fn parse_long_digits(self, bytes: &[u8]) -> Option<(i64, usize)> {
        let mut value = 0;
        let mut count = 0;
        let mut rest = bytes;
        if let Some((first, after)) = bytes.split_first_chunk()
            && let digits = u64::from_le_bytes(*first) ^ ASCII_ZEROS
            && find_non_digits(digits) == 0
        {
            value = combine_digits(digits);
            count = 8;
            rest = after;
        }
        let mut scale = None;
        for (offset, &byte) in rest.iter().enumerate() {
            match byte.wrapping_sub(b'0') {
                digit @ 0..=9 if count < MAX_I64_DIGITS => (value, count) = (value * 10 + i64::from(digit), count + 1),
                _ if scale.is_some() => return None,
                _ if byte == self.point => scale = Some(rest.len() - offset - 1),
                _ if Some(byte) == self.group && rest.get(offset + 1).is_some_and(u8::is_ascii_digit) => {}
                _ => return None,
            }
        }
        (count > 0).then_some((value, scale.unwrap_or(0)))
    }
}

/// Loads one to eight bytes as a word. Overlapping loads replace a loop whose trip count would be mispredicted.
#[inline(always)]
fn load_word(bytes: &[u8]) -> Option<u64> {
    match bytes.len() {
        length @ 1..4 => Some(
            [0, length / 2, length - 1].iter().fold(0, |word, offset| word | u64::from(bytes[*offset]) << (8 * offset)),
        ),
        length @ 4..=8 => {
            let first = u32::from_le_bytes(*bytes.first_chunk()?);
            let last = u32::from_le_bytes(*bytes.last_chunk()?);
            Some(u64::from(first) | u64::from(last) << (8 * (length - 4)))
        }
        _ => None,
    }
}

/// Sets the top bit of each byte that is not a digit. A non-ASCII byte may also set that of the next byte.
#[inline(always)]
fn find_non_digits(digits: u64) -> u64 {
    (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080
}

/// Combines adjacent digits, then pairs, then groups of four.
#[inline(always)]
fn combine_digits(digits: u64) -> i64 {
    let pairs = (digits.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as i64
}
