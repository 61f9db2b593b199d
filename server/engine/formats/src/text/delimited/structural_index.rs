//! Finds the separators and line ends that are not inside an enclosed field.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::Dialect;
use crate::text::chunks::is_line_break;

const BLOCK_BYTES: usize = 64;
/// A sentinel for the line end before the text: adding 1 wraps to offset 0.
const BEFORE_TEXT: u32 = u32::MAX;

#[derive(Default, Debug)]
pub struct StructuralIndex {
    /// [`BEFORE_TEXT`], followed by the offset of each separator or line-end character.
    pub positions: Vec<u32>,
    /// The indexes of the line ends in `positions`.
    pub breaks: Vec<u32>,
    pub has_enclosed: bool,
    /// Whether any enclosure character is data: doubled, or in mid-field.
    pub has_inner_quotes: bool,
    /// Whether any enclosed field contains a line end.
    pub has_enclosed_break: bool,
    /// The line ends outside enclosures that are data, because their record has too few fields so far.
    pub unenclosed_breaks: Vec<u32>,
    pub has_escapes: bool,
    pub ends_enclosed: bool,
}

impl StructuralIndex {
    /// Scans 64 bytes at a time, if the dialect's tokens are single bytes. Ignores `min_fields`.
    pub fn scan_simd(text: &[u8], dialect: &Dialect) -> Option<Self> {
        let to_single_byte = |text: &str| match *text.as_bytes() {
            [] => Some(0xff), // Never part of UTF-8.
            [byte] => Some(byte),
            _ => None,
        };
        let separator = to_single_byte(&dialect.separator)?;
        let quote = to_single_byte(&dialect.enclosure)?;
        if dialect.escape.as_bytes().first().is_some_and(|escape| memchr::memchr(*escape, text).is_some()) {
            return None;
        }
        let index = dispatch!(Level::new(), simd => scan_blocks(simd, text, separator, quote));
        (!dialect.single_line || !index.has_enclosed_break).then_some(index)
    }

    /// Scans one byte at a time, in any dialect.
    pub fn scan_scalar(text: &[u8], dialect: &Dialect) -> Self {
        let [separator, quote, escape] =
            [&dialect.separator, &dialect.enclosure, &dialect.escape].map(String::as_bytes);
        let mut is_special = [false; 256];
        for first in [separator, quote, escape, b"\r", b"\n"].iter().filter_map(|token| token.first()) {
            is_special[usize::from(*first)] = true;
        }
        let has_token =
            |offset: usize, token: &[u8]| !token.is_empty() && text[offset..].iter().take(token.len()).eq(token);
        let mut index = Self { positions: vec![BEFORE_TEXT], ..Self::default() };
        let mut offset = 0;
        let mut field_start = 0;
        let mut field_count = 1;
        let mut is_enclosed = false;
        while let Some(skipped_count) = text[offset..].iter().position(|byte| is_special[usize::from(*byte)]) {
            offset += skipped_count;
            let after_escape = has_token(offset, escape).then(|| offset + escape.len());
            index.has_escapes |= after_escape.is_some();
            let escapable = [escape, if is_enclosed { quote } else { separator }];
            if let Some(token) =
                after_escape.and_then(|next| escapable.into_iter().find(|token| has_token(next, token)))
            {
                offset += escape.len() + token.len();
            } else if has_token(offset, quote) && (is_enclosed || offset == field_start) {
                let is_doubled = is_enclosed && has_token(offset + quote.len(), quote);
                offset += quote.len() * if is_doubled { 2 } else { 1 };
                is_enclosed ^= !is_doubled;
                index.has_inner_quotes |= is_doubled;
                index.has_enclosed = true;
            } else if !is_enclosed && has_token(offset, separator) {
                index.positions.push(offset as u32);
                offset += separator.len();
                field_start = offset;
                field_count += 1;
            } else {
                index.has_inner_quotes |= has_token(offset, quote);
                let is_complete = field_count >= dialect.min_fields || (field_count == 1 && offset == field_start);
                if is_line_break(text[offset]) && is_complete && (!is_enclosed || dialect.single_line) {
                    index.push_line_end(offset);
                    field_start = offset + 1;
                    field_count = 1;
                    is_enclosed = false;
                } else if is_line_break(text[offset]) && !is_enclosed {
                    index.unenclosed_breaks.push(offset as u32);
                }
                offset += 1;
            }
        }
        Self { ends_enclosed: is_enclosed, ..index }
    }

    pub fn push_line_end(&mut self, offset: usize) {
        self.breaks.push(self.positions.len() as u32);
        self.positions.push(offset as u32);
    }
}

#[inline(always)]
fn scan_blocks<S: Simd>(simd: S, text: &[u8], separator: u8, quote: u8) -> StructuralIndex {
    let (blocks, rest) = text.as_chunks::<BLOCK_BYTES>();
    let mut last_block = [0xfe; BLOCK_BYTES];
    last_block[..rest.len()].copy_from_slice(rest);
    let mut positions = Appender::new(text.len() / 8);
    let mut breaks = Appender::new(text.len() / 48);
    positions.reserve_slots(1)[0] = BEFORE_TEXT;
    let lanes = u8x64::load_array(simd, std::array::from_fn(|lane| lane as u8));
    // State carried from the previous block: all ones inside an enclosure, then two single bits.
    let mut was_inside = 0u64;
    let mut after_delimiter = 1u64;
    let mut after_closer = 0u64;
    let mut any_opener = 0;
    let mut any_inner_quote = 0;
    let mut any_enclosed_break = 0;
    for index in 0..=blocks.len() {
        let bytes = u8x64::from_slice(simd, blocks.get(index).unwrap_or(&last_block));
        let line_ends = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
        let candidates = bytes.simd_eq(separator).to_bitmask() | line_ends;
        let mut quotes = bytes.simd_eq(quote).to_bitmask();
        // Quotes are assumed to alternate between opening and closing. The first that would open in mid-field is data:
        // drop it and retry.
        let inside = loop {
            let inside = compute_prefix_xor(quotes) ^ was_inside;
            let may_open = (candidates | quotes) << 1 | after_delimiter | after_closer;
            let stray_quotes = quotes & inside & !may_open;
            if stray_quotes == 0 {
                break inside;
            }
            any_inner_quote |= stray_quotes;
            quotes ^= stray_quotes.isolate_lowest_one();
        };
        let delimiters = candidates & !inside;
        let openers = quotes & inside;
        let closers = quotes & !inside;
        any_opener |= openers;
        any_inner_quote |= openers & (closers << 1 | after_closer);
        any_enclosed_break |= line_ends & inside;
        was_inside = ((inside as i64) >> 63) as u64;
        after_delimiter = delimiters >> 63;
        after_closer = closers >> 63;

        let position_count = positions.length as u32;
        let start = (index * BLOCK_BYTES) as u32;
        let mut ends = line_ends & !inside;
        for pair in breaks.reserve_slots(ends.count_ones()).as_chunks_mut::<2>().0 {
            for slot in pair {
                *slot = position_count + (delimiters & ends.wrapping_sub(1) & !ends).count_ones();
                ends &= ends.wrapping_sub(1);
            }
            if ends == 0 {
                break;
            }
        }
        let slots = positions.reserve_slots(delimiters.count_ones());
        let (low, high) = simd.widen_u8x64(lanes.compress(mask8x64::from_bitmask(simd, delimiters)));
        let (first, second) = simd.widen_u16x32(low);
        (first + start).store_slice(&mut slots[..16]);
        if delimiters.count_ones() > 16 {
            let (third, fourth) = simd.widen_u16x32(high);
            (second + start).store_slice(&mut slots[16..32]);
            (third + start).store_slice(&mut slots[32..48]);
            (fourth + start).store_slice(&mut slots[48..]);
        }
    }
    StructuralIndex {
        positions: positions.finish(),
        breaks: breaks.finish(),
        has_enclosed: any_opener != 0,
        has_inner_quotes: any_inner_quote != 0,
        has_enclosed_break: any_enclosed_break != 0,
        has_escapes: false,
        unenclosed_breaks: Vec::new(),
        ends_enclosed: was_inside != 0,
    }
}

/// Each bit becomes the parity of the bits up to it.
#[inline(always)]
fn compute_prefix_xor(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// A vector with spare capacity for writes past its end, so that few branches depend on the number of entries in a
/// block.
struct Appender {
    slots: Vec<u32>,
    length: usize,
}

impl Appender {
    fn new(expected_count: usize) -> Self {
        Self { slots: vec![0; expected_count + 2 * BLOCK_BYTES], length: 0 }
    }

    /// Appends `count` entries, and returns a block of slots that starts with them.
    #[inline(always)]
    fn reserve_slots(&mut self, count: u32) -> &mut [u32; BLOCK_BYTES] {
        if self.slots.len() < self.length + BLOCK_BYTES {
            self.slots = double_capacity(std::mem::take(&mut self.slots));
        }
        self.length += count as usize;
        self.slots[self.length - count as usize..].first_chunk_mut().expect("`slots` has a spare block")
    }

    #[inline(always)]
    fn finish(mut self) -> Vec<u32> {
        self.slots.truncate(self.length);
        self.slots
    }
}

#[cold]
fn double_capacity(mut slots: Vec<u32>) -> Vec<u32> {
    slots.resize(2 * slots.len(), 0);
    slots
}
