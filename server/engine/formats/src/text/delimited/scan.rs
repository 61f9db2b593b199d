//! One chunk, decoded and split into records.

use arrow_buffer::Buffer;
use memchr::{memchr, memchr_iter, memchr2_iter};
use samovar_shared::value::Charset;

use super::structural_index::StructuralIndex;
use super::{Dialect, EmptyLines, LineEnds};
use crate::text::chunks::Chunk;
use crate::text::decode::{MalformedInput, decode_with_placeholders};

/// What follows a chunk of text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ScanEnding {
    More,
    EndOfFile,
    /// Unreadable input, with the error message.
    Error(String),
}

/// A record, identified by the index of the delimiter before its first field.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub delimiter_index: u32,
    pub field_count: u32,
}

pub struct Scan {
    text: Buffer,
    pub(super) index: StructuralIndex,
    pub(super) rows: Vec<Row>,
    /// The unfinished record after the rows, which may be empty.
    pub(super) tail: Row,
    /// The number of lines before `tail`.
    pub(super) line_count: u64,
    pub(super) ending: ScanEnding,
    pub(super) malformed: Option<MalformedInput>,
}

impl Scan {
    pub fn from_chunk(chunk: Chunk, charset: Charset, dialect: &Dialect) -> Self {
        let (text, malformed) = decode_with_placeholders(chunk.bytes, charset);
        let (text, line_end_error) = normalize_line_ends(text, dialect.line_ends);
        let ending = match line_end_error {
            Some(cause) => ScanEnding::Error(cause),
            None if chunk.is_last => ScanEnding::EndOfFile,
            None => ScanEnding::More,
        };
        Self { malformed, ..Self::new(text, ending, dialect) }
    }

    /// `text` starts a record, and its line ends are already normalised.
    pub(super) fn new(text: String, ending: ScanEnding, dialect: &Dialect) -> Self {
        let bytes = text.as_bytes();
        let split_records = |mut index: StructuralIndex| {
            let is_open = index.ends_enclosed && !dialect.single_line;
            let after_last_line = index
                .breaks
                .last()
                .map_or(0, |delimiter_index| index.positions[*delimiter_index as usize] as usize + 1);
            let is_unterminated = ending == ScanEnding::EndOfFile && !is_open && after_last_line < bytes.len();
            if is_unterminated {
                index.push_line_end(bytes.len());
            }
            (build_rows(bytes, &index, dialect), index)
        };
        let is_short = |row: &Row| (row.field_count as usize) < dialect.min_fields;
        let (rows, index) = StructuralIndex::scan_simd(bytes, dialect)
            .map(split_records)
            .filter(|(rows, _)| dialect.min_fields < 2 || !rows.iter().any(is_short))
            .unwrap_or_else(|| split_records(StructuralIndex::scan_scalar(bytes, dialect)));
        let delimiter_index = index.breaks.last().copied().unwrap_or(0);
        let tail = Row { delimiter_index, field_count: index.positions.len() as u32 - delimiter_index };
        let text = Buffer::from_vec(text.into_bytes());
        let mut scan = Self { text, index, rows, tail, line_count: 0, ending, malformed: None };
        scan.line_count = count_lines(&scan.text[..scan.get_start_offset(tail)]);
        scan
    }

    pub(super) fn text(&self) -> &str {
        // SAFETY: the buffer was made from a `String`.
        unsafe { str::from_utf8_unchecked(&self.text) }
    }

    pub(super) fn buffer(&self) -> &Buffer {
        &self.text
    }

    #[inline]
    pub(super) fn get_start_offset(&self, row: Row) -> usize {
        (self.index.positions[row.delimiter_index as usize].wrapping_add(1) as usize).min(self.text.len())
    }

    /// Returns the offset of the line end of a complete record.
    #[inline]
    pub(super) fn get_end_offset(&self, row: Row) -> usize {
        self.index.positions[(row.delimiter_index + row.field_count) as usize] as usize
    }
}

/// Counts LFs, or CRs if `text` has no LF.
pub(super) fn count_lines(text: &[u8]) -> u64 {
    match memchr_iter(b'\n', text).count() {
        0 => memchr_iter(b'\r', text).count() as u64,
        count => count as u64,
    }
}

fn build_rows(text: &[u8], index: &StructuralIndex, dialect: &Dialect) -> Vec<Row> {
    let mut rows = Vec::with_capacity(index.breaks.len());
    let max_fields = dialect.max_fields.unwrap_or(usize::MAX);
    let mut delimiter_index = 0;
    let mut is_after_long_row = false;
    for &line_end_index in &index.breaks {
        let row = Row { delimiter_index, field_count: line_end_index - delimiter_index };
        delimiter_index = line_end_index;
        let end = index.positions[line_end_index as usize] as usize;
        if row.field_count > 1 || index.positions[row.delimiter_index as usize].wrapping_add(1) as usize != end {
            is_after_long_row = row.field_count as usize > max_fields;
            rows.push(row);
            continue;
        }
        let is_crlf = |offset: usize| dialect.line_ends == LineEnds::Any && text[offset..].starts_with(b"\r\n");
        let is_record = match dialect.empty_lines {
            EmptyLines::Skip => false,
            EmptyLines::Keep => end == 0 || !is_crlf(end - 1),
            EmptyLines::KeepCrLf => is_crlf(end),
        };
        if is_record && !is_after_long_row {
            rows.push(row);
        }
    }
    rows
}

/// Returns `text` with normalized line ends, up to the first invalid one, and the error message for that one.
fn normalize_line_ends(text: String, line_ends: LineEnds) -> (String, Option<String>) {
    let bytes = text.as_bytes();
    let mut error_offset = None;
    let end = match line_ends {
        LineEnds::Any | LineEnds::Unpaired => return (text, None),
        LineEnds::DropCr | LineEnds::CrToLf if memchr(b'\r', bytes).is_none() => return (text, None),
        LineEnds::CrToLf => return (text.replace('\r', "\n"), None),
        LineEnds::DropCr => bytes.len(),
        LineEnds::OnlyCrLf => {
            let mut breaks = memchr2_iter(b'\r', b'\n', bytes);
            while let Some(offset) = breaks.next() {
                if bytes[offset] != b'\r' || bytes.get(offset + 1) != Some(&b'\n') {
                    error_offset = Some(offset);
                    break;
                }
                breaks.next();
            }
            error_offset.unwrap_or(bytes.len())
        }
    };
    let mut normalized = String::with_capacity(end);
    let mut start = 0;
    for offset in memchr_iter(b'\r', &bytes[..end]).chain([end]) {
        normalized.push_str(&text[start..offset]);
        start = offset + 1;
    }
    (
        normalized,
        error_offset
            .map(|_| "the line does not end in CRLF, as the format DOS requires; set Line endings to Mixed".to_owned()),
    )
}
