//! Consecutive records of a file, with access to their fields as columns.

use std::borrow::Cow;
use std::sync::Arc;

use super::Dialect;
use super::scan::{Row, Scan, count_lines};
use crate::text::cells::Span;
use crate::text::{Cells, MalformedInput};

pub struct Records {
    pub(super) scan: Arc<Scan>,
    pub(super) dialect: Arc<Dialect>,
    pub(super) rows: Vec<Row>,
    /// The number of lines and of bytes of decoded text before the scan's text.
    pub(super) start_position: (u64, u64),
    /// Set if the text may contain placeholders for malformed bytes.
    pub malformed: Option<MalformedInput>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Returns the raw text of the record `row`, without its line end.
    pub fn get_line(&self, row: usize) -> &str {
        &self.scan.text()[self.scan.get_start_offset(self.rows[row])..self.scan.get_end_offset(self.rows[row])]
    }

    /// Returns the byte offset of each record in the file's decoded text.
    pub fn iter_offsets(&self) -> impl Iterator<Item = u64> {
        self.rows.iter().map(|row| self.start_position.1 + self.scan.get_start_offset(*row) as u64)
    }

    /// Returns a function from a row index to the one-based line number on which the record starts. It is fastest for
    /// rows in ascending order.
    pub fn create_line_locator(&self) -> impl FnMut(usize) -> u64 {
        let mut offset = 0;
        let mut line_number = self.start_position.0 + 1;
        move |row| {
            let start = self.scan.get_start_offset(self.rows[row]);
            if start < offset {
                offset = 0;
                line_number = self.start_position.0 + 1;
            }
            line_number += count_lines(&self.scan.buffer()[std::mem::replace(&mut offset, start)..start]);
            line_number
        }
    }

    /// Retains the records for whose index `predicate` returns true.
    pub fn retain(&mut self, mut predicate: impl FnMut(&Self, usize) -> bool) {
        self.rows = (0..self.len()).filter(|row| predicate(self, *row)).map(|row| self.rows[row]).collect();
    }

    /// Removes and returns the records from `index` on.
    pub fn split_off(&mut self, index: usize) -> Self {
        let rows = self.rows.split_off(index.min(self.len()));
        Self { scan: self.scan.clone(), dialect: self.dialect.clone(), rows, ..*self }
    }

    pub fn get_field_count(&self, row: usize) -> usize {
        self.rows[row].field_count as usize
    }

    /// Returns the raw text of each record.
    pub fn get_lines(&self) -> Cells {
        let get_span = |row: &Row| Span {
            start: self.scan.get_start_offset(*row) as u32,
            end: self.scan.get_end_offset(*row) as u32,
        };
        // SAFETY: the text is UTF-8, and line ends are whole characters of it.
        unsafe { Cells::new(self.scan.buffer().clone(), self.rows.iter().map(get_span).collect()) }
    }

    /// Returns the field at `column_index` of each record, without its enclosure and escapes.
    pub fn get_cells(&self, column_index: usize) -> Cells {
        let index = &self.scan.index;
        let dialect = &*self.dialect;
        let text = self.scan.buffer().as_slice();
        let positions = index.positions.as_slice();
        let delimiter_length = if column_index == 0 { 1 } else { dialect.separator.len() as u32 };
        let spans = self.rows.iter().map(move |row| {
            if column_index >= row.field_count as usize {
                return Span::MISSING;
            }
            match positions
                .get(row.delimiter_index as usize + column_index..row.delimiter_index as usize + column_index + 2)
            {
                Some(&[delimiter_offset, end]) => Span { start: delimiter_offset.wrapping_add(delimiter_length), end },
                _ => Span::MISSING,
            }
        });
        let has_escapes = index.has_escapes;
        let is_plain = !index.has_inner_quotes && !has_escapes;
        let (spans, is_done) = match *dialect.enclosure.as_bytes() {
            [quote] if is_plain && index.has_enclosed => {
                (spans.map(move |span| strip_quotes(text, span, quote)).collect(), true)
            }
            _ => (spans.collect(), is_plain && !index.has_enclosed),
        };
        // SAFETY: the text is UTF-8, and each span is bounded by its ends or by whole characters that were found in it.
        let cells = unsafe { Cells::new(self.scan.buffer().clone(), spans) };
        if is_done { cells } else { cells.map(|cell| cell.map(|field| unquote_field(field, dialect, has_escapes))) }
    }

    /// The fields of the first record.
    pub fn get_names(&self) -> Vec<String> {
        let get_name = |column_index| {
            let name = self.get_cells(column_index).iter().next().flatten().unwrap_or_default().to_owned();
            self.malformed.map(|malformed| malformed.to_lossy(&name)).unwrap_or(name)
        };
        (0..self.rows.first().map_or(0, |row| row.field_count as usize)).map(get_name).collect()
    }

    /// The first row with malformed input in one of the named `columns`, and the error message.
    pub fn find_malformed<'a>(&self, columns: impl Iterator<Item = (&'a str, Cells)>) -> Option<(usize, String)> {
        let malformed = self.malformed?;
        let errors = columns.filter_map(|(name, cells)| {
            let (row, error) =
                cells.iter().enumerate().find_map(|(row, cell)| Some((row, malformed.find_error(cell?)?)))?;
            Some((row, format!("field {name:?}: {error}")))
        });
        errors.min_by_key(|(row, _)| *row)
    }

    /// The rows that continue past a line end outside any enclosure (see [`Dialect::min_fields`]).
    pub fn find_continued_rows(&self) -> impl Iterator<Item = usize> {
        let breaks = &self.scan.index.unenclosed_breaks;
        (0..if breaks.is_empty() { 0 } else { self.len() }).filter(|row| {
            let break_index =
                breaks.partition_point(|offset| (*offset as usize) < self.scan.get_start_offset(self.rows[*row]));
            breaks.get(break_index).is_some_and(|offset| (*offset as usize) < self.scan.get_end_offset(self.rows[*row]))
        })
    }
}

#[inline]
fn strip_quotes(text: &[u8], span: Span, quote: u8) -> Span {
    let is_quote = |offset: u32| text.get(offset as usize) == Some(&quote);
    if is_quote(span.start) && span.end - span.start >= 2 && is_quote(span.end - 1) {
        return Span { start: span.start + 1, end: span.end - 1 };
    }
    span
}

/// A field that continues after its closing enclosure, as in `"Big" Joe`, keeps all of its text.
#[inline]
fn unquote_field<'a>(field: &'a str, dialect: &Dialect, has_escapes: bool) -> Cow<'a, str> {
    let quote = dialect.enclosure.as_str();
    let may_be_enclosed = quote.as_bytes().first().is_some_and(|first| field.as_bytes().first() == Some(first));
    let inner = may_be_enclosed.then(|| field.strip_prefix(quote)?.strip_suffix(quote)).flatten();
    match inner {
        Some(inner) => {
            unescape_pairs(inner, [(quote, quote), (&dialect.escape, quote), (&dialect.escape, &dialect.escape)])
        }
        None if has_escapes => {
            unescape_pairs(field, [(&dialect.escape, &dialect.separator), (&dialect.escape, &dialect.escape)])
        }
        None => field.into(),
    }
}

/// Replaces each occurrence of one of the `pairs` with its second element.
fn unescape_pairs<'a, const N: usize>(text: &'a str, pairs: [(&str, &str); N]) -> Cow<'a, str> {
    let bytes = text.as_bytes();
    let get_first_byte = |pair: (&str, &str)| pair.0.bytes().next().unwrap_or(0xff);
    let mut result = String::new();
    let mut copied_end = 0;
    let mut next_offset = 0;
    for offset in memchr::memchr2_iter(get_first_byte(pairs[0]), get_first_byte(pairs[N - 1]), bytes) {
        let is_match = |(escape, literal): &&(&str, &str)| {
            !escape.is_empty()
                && !literal.is_empty()
                && bytes[offset..]
                    .iter()
                    .copied()
                    .take(escape.len() + literal.len())
                    .eq(escape.bytes().chain(literal.bytes()))
        };
        if offset >= next_offset
            && let Some((escape, literal)) = pairs.iter().find(is_match)
        {
            result.reserve(text.len() - copied_end);
            result.push_str(&text[copied_end..offset]);
            copied_end = offset + escape.len();
            next_offset = offset + escape.len() + literal.len();
        }
    }
    if copied_end == 0 { text.into() } else { (result + &text[copied_end..]).into() }
}
