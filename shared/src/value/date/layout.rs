//! The fast path for masks such as `yyyy-MM-dd HH:mm:ss`, where every digit has a fixed offset.

use super::calendar::compute_gregorian_epoch_day;
use super::{LocalTime, MILLIS_PER_DAY, MaskItem, Zone};
use crate::value::decimal::POWERS_OF_TEN;
use crate::value::digits::get_digit_pair;

const MAX_LENGTH: usize = 32;
/// The offset of a part that the mask lacks. It points to scratch bytes after the text.
const ABSENT_OFFSET: u8 = MAX_LENGTH as u8;
static MIN_MONTH_LENGTHS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

#[derive(Debug, Clone)]
pub(super) struct Layout {
    length: usize,
    /// The text with every digit 0, followed by the scratch bytes at [`ABSENT_OFFSET`].
    template: [u8; MAX_LENGTH + 2],
    /// Added to a byte's XOR with the template, this sets the top bit if the byte is invalid at its offset.
    overflow_bias: [u8; MAX_LENGTH],
    /// The offsets of the year, month, day, hour, minute and second.
    part_offsets: [u8; 6],
    /// The offset and digit count of the fractional seconds.
    fraction_range: (usize, usize),
}

/// Parses dates that match a mask's layout exactly. Returns `None` for any other text, which may still be valid.
#[derive(Clone, Copy)]
pub struct FastDateParser<'a> {
    pub(super) layout: &'a Layout,
    pub(super) zone: &'a Zone,
}

impl FastDateParser<'_> {
    #[inline(always)]
    pub fn parse(self, text: &str) -> Option<i64> {
        self.parse_with_nanos(text).map(|(instant, _)| instant)
    }

    #[inline(always)]
    pub(super) fn parse_with_nanos(self, text: &str) -> Option<(i64, u32)> {
        let (wall_millis, nanos) = self.layout.parse(text.as_bytes())?;
        Some((self.zone.resolve_existing_wall_millis(wall_millis)?, nanos))
    }
}

impl Layout {
    pub fn from_items(items: &[MaskItem]) -> Option<Self> {
        let mut template = Vec::new();
        let mut overflow_bias = Vec::new();
        let mut part_offsets = [ABSENT_OFFSET; 6];
        let mut fraction_range = (0, 0);
        for item in items {
            let offset = template.len();
            let digit_count = match *item {
                MaskItem::Text(ref text) if !text.chars().any(char::is_numeric) => {
                    template.extend(text.bytes());
                    overflow_bias.resize(template.len(), 0x7f);
                    continue;
                }
                MaskItem::Letter(b'S', count @ 3) | MaskItem::Fraction(count @ ..=9) if fraction_range.1 == 0 => {
                    fraction_range = (offset, count);
                    count
                }
                MaskItem::Letter(letter, count) if count == if letter == b'y' { 4 } else { 2 } => {
                    let part_index = b"yMdHms".iter().position(|&part_letter| part_letter == letter)?;
                    (std::mem::replace(&mut part_offsets[part_index], offset as u8) == ABSENT_OFFSET)
                        .then_some(count)?
                }
                _ => return None,
            };
            template.resize(offset + digit_count, b'0');
            overflow_bias.resize(offset + digit_count, 0x7f - 9);
        }
        let length = template.len();
        if length > MAX_LENGTH || part_offsets[..3].contains(&ABSENT_OFFSET) {
            return None;
        }
        template.resize(MAX_LENGTH + 2, 0);
        overflow_bias.resize(MAX_LENGTH, 0);
        Some(Self {
            length,
            template: template.try_into().ok()?,
            overflow_bias: overflow_bias.try_into().ok()?,
            part_offsets,
            fraction_range,
        })
    }

    /// Returns the wall-clock milliseconds of a valid date after 1582, and any nanoseconds not included in them.
    #[inline(always)]
    pub fn parse(&self, text: &[u8]) -> Option<(i64, u32)> {
        if text.len() != self.length || !self.matches_template(text) {
            return None;
        }
        let read_pair = |offset: u8| match text.get(usize::from(offset)..usize::from(offset) + 2) {
            Some(&[tens, ones]) => (u32::from(u16::from_le_bytes([tens, ones]) & 0x0f0f) * (10 << 8 | 1)) >> 8 & 0xff,
            _ => 0,
        };
        let [year, month, day, hour, minute, second] = self.part_offsets;
        let year = read_pair(year) * 100 + read_pair(year + 2);
        let month = read_pair(month);
        let day = read_pair(day);
        let hour = read_pair(hour);
        let minute = read_pair(minute);
        let second = read_pair(second);
        let is_past_month = day.wrapping_sub(1) >= u32::from(*MIN_MONTH_LENGTHS.get(month as usize)?);
        let is_leap_day = || (month, day) == (2, 29) && super::get_last_day_of_month(year as i32, 2) == 29;
        if (year <= 1582) | (hour > 23) | (minute > 59) | (second > 59) || is_past_month && !is_leap_day() {
            return None;
        }
        let wall_millis = compute_gregorian_epoch_day(year, month, day) * MILLIS_PER_DAY
            + i64::from((hour * 60 + minute) * 60 + second) * 1000;
        let (offset, count) = self.fraction_range;
        let fraction = text[offset..offset + count].iter().fold(0, |sum, digit| sum * 10 + u32::from(digit & 15));
        Some(if count <= 3 {
            (wall_millis + i64::from(fraction), 0)
        } else {
            (wall_millis, fraction * POWERS_OF_TEN[9 - count] as u32)
        })
    }

    /// Checks eight bytes at a time. A year, month and day make the text at least that long.
    #[inline(always)]
    fn matches_template(&self, text: &[u8]) -> bool {
        let find_mismatches = |offset: usize| {
            let load_word = |bytes: &[u8]| bytes[offset..].first_chunk().map_or(0, |chunk| u64::from_le_bytes(*chunk));
            let difference = load_word(text) ^ load_word(&self.template);
            difference | difference.wrapping_add(load_word(&self.overflow_bias))
        };
        let last_offset = text.len() - 8;
        let middle = if last_offset > 8 { find_mismatches(8) | find_mismatches(last_offset.min(16)) } else { 0 };
        (find_mismatches(0) | middle | find_mismatches(last_offset)) & 0x8080_8080_8080_8080 == 0
    }

    #[inline]
    pub fn write(&self, time: &LocalTime, nanos: u32, output: &mut Vec<u8>) {
        let start = output.len();
        output.extend_from_slice(&self.template);
        let text: &mut [u8; MAX_LENGTH + 2] = output[start..].first_chunk_mut().expect("just added");
        let mut write_pair = |offset: u8, pair: u32| {
            text[usize::from(offset.min(ABSENT_OFFSET))..][..2].copy_from_slice(&get_digit_pair(pair))
        };
        let [year, month, day, hour, minute, second] = self.part_offsets;
        write_pair(year, time.year as u32 / 100);
        write_pair(year + 2, time.year as u32 % 100);
        write_pair(month, time.month);
        write_pair(day, time.day);
        write_pair(hour, time.hour);
        write_pair(minute, time.minute);
        write_pair(second, time.second);
        let (offset, count) = self.fraction_range;
        if count > 0 {
            let mut rest = if count == 3 { time.milli } else { nanos / POWERS_OF_TEN[9 - count] as u32 };
            for digit in text[offset..offset + count].iter_mut().rev() {
                *digit = b'0' + (rest % 10) as u8;
                rest /= 10;
            }
        }
        output.truncate(start + self.length);
    }
}
