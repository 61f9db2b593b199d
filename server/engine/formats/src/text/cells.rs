//! One column of text that is not yet converted.

use std::borrow::Cow;

use arrow_array::StringViewArray;
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use fearless_simd::{Level, dispatch};

/// The maximum length of a string that Arrow stores inline in a view.
const INLINE_BYTES: usize = 12;

/// A range of bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const MISSING: Self = Self { start: u32::MAX, end: u32::MAX };
}

/// Each row's text, or `None` where a row lacks the column. The text buffer is shared with the chunk that it was read
/// from.
pub struct Cells {
    text: Buffer,
    spans: Vec<Span>,
}

impl Cells {
    /// # Safety
    /// Every span that lies within `text` must be valid UTF-8.
    pub(super) unsafe fn new(text: Buffer, spans: Vec<Span>) -> Self {
        Self { text, spans }
    }

    pub fn new_missing(row_count: usize) -> Self {
        Self { text: Buffer::default(), spans: vec![Span::MISSING; row_count] }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<&str> {
        let span = self.spans[row];
        // SAFETY: every span within the text is valid UTF-8.
        self.text.get(span.start as usize..span.end as usize).map(|bytes| unsafe { str::from_utf8_unchecked(bytes) })
    }

    /// Calls `map` with the eight bytes at the start of each cell, and the cell's length. All loads happen first, so
    /// that the arithmetic is a separate loop, which is compiled for the widest available SIMD level.
    #[inline(always)]
    pub(super) fn map_words(&self, map: impl Fn(u64, u64) -> u64) -> Vec<u64> {
        let text = self.text.as_slice();
        let load_word = |span: &Span| match text.get(span.start as usize..span.start as usize + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().unwrap_or_default()),
            None => load_tail_word(text, *span),
        };
        let mut words: Vec<u64> = self.spans.iter().map(load_word).collect();
        dispatch!(Level::new(), _ => {
            for (word, span) in words.iter_mut().zip(&self.spans) {
                *word = map(*word, u64::from(span.end.wrapping_sub(span.start)));
            }
        });
        words
    }

    /// Applies `transform` to each cell. Nothing is copied as long as every result is a substring of the original text.
    pub fn map<'a>(&'a self, transform: impl Fn(Option<&'a str>) -> Option<Cow<'a, str>>) -> Self {
        let mut spans = Vec::with_capacity(self.len());
        for cell in self.iter() {
            let Some(text) = transform(cell) else {
                spans.push(Span::MISSING);
                continue;
            };
            let start = if text.is_empty() { 0 } else { text.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr()) };
            if start.saturating_add(text.len()) > self.text.len() {
                return self.iter().map(transform).collect();
            }
            spans.push(Span { start: start as u32, end: (start + text.len()) as u32 });
        }
        Self { text: self.text.clone(), spans }
    }

    /// Returns the cells as an Arrow view array over the same buffer.
    pub fn to_array(&self, empty_is_null: bool) -> StringViewArray {
        let text = self.text.as_slice();
        let views: Vec<u128> = self.spans.iter().map(|span| build_view(text, *span)).collect();
        let validity = BooleanBuffer::collect_bool(self.len(), |row| {
            let span = self.spans[row];
            if empty_is_null { span.start != span.end } else { span != Span::MISSING }
        });
        let nulls = Some(NullBuffer::new(validity)).filter(|nulls| nulls.null_count() > 0);
        // SAFETY: each view inlines or references a span of `text`, which is UTF-8, and short ones are padded with zeros.
        unsafe { StringViewArray::new_unchecked(views.into(), vec![self.text.clone()].into(), nulls) }
    }
}

#[cold]
fn load_tail_word(text: &[u8], span: Span) -> u64 {
    text.iter().skip(span.start as usize).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

#[inline]
fn build_view(text: &[u8], span: Span) -> u128 {
    let start = span.start as usize;
    let length = (span.end - span.start) as usize;
    let Some(&[a, b, c, d, ref rest @ ..]) = text.get(start..start + INLINE_BYTES) else {
        let bytes = text.get(start..start + length).unwrap_or_default();
        return arrow_array::builder::make_view(bytes, 0, span.start);
    };
    // Reading past the cell and masking avoids an unpredictable branch on its length.
    let (prefix_mask, rest_mask, offset_mask) = VIEW_MASKS[length.min(INLINE_BYTES + 1)];
    let low = u64::from(u32::from_le_bytes([a, b, c, d]) & prefix_mask) << 32 | length as u64;
    let rest = u64::from_le_bytes(rest.try_into().unwrap_or_default());
    u128::from(low) | u128::from(rest & rest_mask | u64::from(span.start & offset_mask) << 32) << 64
}

/// Indexed by length: the masks of a view's first four bytes, its next eight bytes, and its offset.
static VIEW_MASKS: [(u32, u64, u32); INLINE_BYTES + 2] = {
    let mut masks = [(u32::MAX, 0, u32::MAX); INLINE_BYTES + 2];
    let mut length = 0;
    while length <= INLINE_BYTES {
        let byte_mask = (1u128 << (8 * length)) - 1;
        masks[length] = (byte_mask as u32, (byte_mask >> 32) as u64, 0);
        length += 1;
    }
    masks
};

/// Builds [`Cells`] by copying each cell's text.
#[derive(Default)]
pub struct CellsBuilder {
    text: String,
    spans: Vec<Span>,
}

impl CellsBuilder {
    /// # Panics
    /// If the total size of the cells reaches 4 GB.
    #[inline]
    pub fn push(&mut self, cell: Option<&str>) {
        let start = self.text.len() as u32;
        self.text.push_str(cell.unwrap_or_default());
        let end = u32::try_from(self.text.len()).expect("a batch's text is under 4 GB");
        self.spans.push(if cell.is_some() { Span { start, end } } else { Span::MISSING });
    }

    /// Returns the pushed cells, and leaves the builder empty.
    pub fn finish(&mut self) -> Cells {
        let Self { text, spans } = std::mem::take(self);
        Cells { text: Buffer::from_vec(text.into_bytes()), spans }
    }
}

impl<T: AsRef<str>> FromIterator<Option<T>> for Cells {
    fn from_iter<I: IntoIterator<Item = Option<T>>>(cells: I) -> Self {
        let mut builder = CellsBuilder::default();
        cells.into_iter().for_each(|cell| builder.push(cell.as_ref().map(T::as_ref)));
        builder.finish()
    }
}
