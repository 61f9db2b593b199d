//! Reading and writing decimal digits quickly.

/// Returns the value of a digit. Java accepts the digits of every script; these are the scripts common in data.
#[inline]
pub fn get_digit_value(c: char) -> Option<u8> {
    const ZEROS: [char; 7] = ['0', '０', '\u{660}', '\u{6f0}', '\u{966}', '\u{9e6}', '\u{e50}'];
    let zeros = if c.is_ascii() { &ZEROS[..1] } else { &ZEROS };
    zeros.iter().map(|&zero| (c as u32).wrapping_sub(zero as u32)).find(|&value| value < 10).map(|value| value as u8)
}

/// Splits off the digits that `text` starts with.
#[inline]
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    let ascii_length = text.bytes().take_while(u8::is_ascii_digit).count();
    text.split_at(
        text[ascii_length..]
            .find(|c| get_digit_value(c).is_none())
            .map_or(text.len(), |non_ascii_length| ascii_length + non_ascii_length),
    )
}

/// Returns the value of a run of digits, saturating at `i64::MAX`.
#[inline]
pub(super) fn parse_digits_saturating(digits: &str) -> i64 {
    digits
        .chars()
        .filter_map(get_digit_value)
        .fold(0, |sum: i64, digit| sum.saturating_mul(10).saturating_add(digit.into()))
}

/// Copies the whole array and truncates to `length`, which is faster than a variable-length copy.
#[inline]
pub(super) fn append_prefix<const N: usize>(output: &mut Vec<u8>, bytes: [u8; N], length: usize) {
    let end = output.len() + length;
    output.extend_from_slice(&bytes);
    output.truncate(end);
}

/// Two ASCII digits for a number below 100.
#[inline]
pub(super) fn get_digit_pair(number: u32) -> [u8; 2] {
    /// Padded to 128 entries, so that a bit mask replaces the bounds check.
    const PAIRS: [[u8; 2]; 128] = {
        let mut pairs = [[0; 2]; 128];
        let mut number = 0;
        while number < 100 {
            pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize & 127]
}

/// Unpacks a number below 10^8 to one digit per byte, the first in the lowest byte. Each step splits all lanes in two.
#[inline]
pub(super) fn unpack_eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

/// Appends the first `count` digits of a word from [`unpack_eight_digits`].
#[inline]
pub(super) fn append_digits(output: &mut Vec<u8>, digits: u64, count: usize) {
    append_prefix(output, (digits | 0x3030_3030_3030_3030).to_le_bytes(), count);
}

/// Writes `number`, zero-padded to at least `width` digits. Zero at width 0 writes nothing.
#[inline]
pub(super) fn write_padded(number: u64, width: usize, output: &mut Vec<u8>) {
    const EIGHT_DIGIT_LIMIT: u64 = 100_000_000;
    if number < EIGHT_DIGIT_LIMIT && width <= 8 {
        let digits = unpack_eight_digits(number);
        let count = (8 - digits.trailing_zeros() as usize / 8).max(width);
        append_digits(output, digits.unbounded_shr(64 - 8 * count as u32), count);
    } else {
        write_padded_slow(number, width, output);
    }
}

fn write_padded_slow(number: u64, width: usize, output: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    output.resize(output.len() + width.saturating_sub(digits.len()), b'0');
    output.extend_from_slice(digits.as_bytes());
}
