//! Formats rows as lines of text: each column in a type-specific loop, and then all columns interleaved into lines.

use std::ops::Range;

use samovar_core::batch::Batch;
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::value::{Charset, Field, Fields, FormatSettings, ValueType};

use super::Warning;
use super::column_text::{ColumnText, ColumnWriter, Quoting};

/// Short cells are copied as a block of this fixed size, and the next cell overwrites the excess.
const COPY_BLOCK_BYTES: usize = 32;

const MAX_PADDED_LENGTH: i32 = 1_000_000;
const MAX_BATCH_PADDING_BYTES: usize = 16 << 20;

/// Variables are already substituted.
#[derive(Clone, Debug)]
pub struct LineStyle {
    pub separator: String,
    pub enclosure: String,
    pub line_end: String,
    pub charset: Charset,
    /// Enclose every String.
    pub force_enclosure: bool,
    /// Enclose a String that contains the separator or the enclosure.
    pub enclose_on_demand: bool,
    /// Cancels `force_enclosure`, except in the header.
    pub padded: bool,
    /// Write Java's plain text, without masks, lengths or trimming.
    pub fast_dump: bool,
}

/// One column of a line.
pub struct LineColumn {
    /// The index of the input field that is written.
    pub input_index: usize,
    /// The column's name in the header.
    pub name: String,
    /// The input field, with the mask, length and symbols to write it with.
    pub field: Field,
    pub null_text: String,
}

pub struct LineFormat {
    /// Each column's input field index and writer.
    columns: Vec<(usize, ColumnWriter)>,
    names: Vec<String>,
    style: LineStyle,
}

/// Encoded lines, each with its line end.
pub struct Lines {
    bytes: Vec<u8>,
    /// The start offset of each line, followed by the end offset of the last.
    bounds: Vec<usize>,
    pub warnings: Vec<Warning>,
}

impl Lines {
    pub fn get(&self, rows: Range<usize>) -> &[u8] {
        &self.bytes[self.bounds[rows.start]..self.bounds[rows.end]]
    }
}

impl LineFormat {
    pub fn new(
        style: LineStyle,
        input: &Fields,
        columns: Vec<LineColumn>,
        format_settings: &FormatSettings,
    ) -> StepResult<Self> {
        let quoting = Quoting {
            separator: style.separator.clone(),
            enclosure: style.enclosure.clone(),
            is_forced: style.force_enclosure && !style.padded,
            is_on_demand: style.enclose_on_demand,
        };
        let names = columns.iter().map(|column| column.name.clone()).collect();
        let bind_column = |LineColumn { input_index, field, null_text, .. }| {
            let input_field = &input[input_index];
            let writer =
                ColumnWriter::new((input_field, field), &null_text, style.fast_dump, &quoting, format_settings);
            Ok((input_index, writer.in_field(&input_field.name)?))
        };
        let columns = columns.into_iter().map(bind_column).collect::<StepResult<_>>()?;
        let format = Self { columns, names, style };
        if let Some(field) = format.iter_padded_fields().find(|field| field.length > MAX_PADDED_LENGTH) {
            let Field { name, length, .. } = field;
            fail!(
                ResourceLimit,
                "field {name:?} would be padded to {length} characters, above the limit of {MAX_PADDED_LENGTH}; \
                 list it with a shorter length, or with none"
            );
        }
        Ok(format)
    }

    fn iter_padded_fields(&self) -> impl Iterator<Item = &Field> {
        let fields =
            self.columns.iter().filter(|(_, writer)| !writer.uses_source_text()).map(|(_, writer)| writer.field());
        fields.filter(|field| field.length > 0 && (field.kind == ValueType::String || field.padded))
    }

    /// Returns the maximum number of rows to format at once, since padding can greatly enlarge a batch.
    pub fn get_max_batch_rows(&self) -> usize {
        let padding: usize = self.iter_padded_fields().map(|field| field.length as usize).sum();
        (MAX_BATCH_PADDING_BYTES / padding.max(1)).max(1)
    }

    /// Returns the fields whose converted values are needed, not only their source text.
    pub fn list_converted_fields(&self) -> Vec<String> {
        let converted = self.columns.iter().filter(|(_, writer)| !writer.uses_source_text());
        converted.map(|(_, writer)| writer.field().name.clone()).collect()
    }

    pub fn encode_header(&self) -> Vec<u8> {
        self.style.charset.encode(&self.format_header()).into_owned()
    }

    pub fn format_header(&self) -> String {
        let LineStyle { separator, enclosure, line_end, force_enclosure, enclose_on_demand, .. } = &self.style;
        let names = self.names.iter().zip(&self.columns).map(|(name, (_, writer))| {
            let is_needed = [separator, enclosure].iter().any(|token| !token.is_empty() && name.contains(*token));
            if *force_enclosure && writer.field().kind == ValueType::String || *enclose_on_demand && is_needed {
                [enclosure, &name.replace(enclosure, &enclosure.repeat(2)), enclosure].map(String::as_str).concat()
            } else {
                name.clone()
            }
        });
        names.collect::<Vec<_>>().join(separator) + line_end
    }

    pub fn format_lines(&self, batch: &Batch) -> StepResult<Lines> {
        let charset = self.style.charset;
        let mut warnings = Vec::new();
        let columns =
            self.columns.iter().map(|(index, writer)| writer.write(batch.column(*index), charset, &mut warnings));
        let mut columns: Vec<ColumnText> = columns.collect::<StepResult<_>>()?;
        let separator = charset.encode(&self.style.separator);
        let line_end = charset.encode(&self.style.line_end);
        let delimiter_bytes = separator.len() * columns.len() + line_end.len();
        let size = columns.iter().map(|column| column.bytes.len()).sum::<usize>() + delimiter_bytes * batch.len();
        columns.iter_mut().for_each(|column| column.bytes.extend([0; COPY_BLOCK_BYTES]));

        let mut out = LineBuffer { bytes: vec![0; size + COPY_BLOCK_BYTES], offset: 0 };
        let mut bounds = Vec::with_capacity(batch.len() + 1);
        let trailing_separator_length = if columns.is_empty() { 0 } else { separator.len() };
        let [separator, line_end] =
            [separator, line_end].map(|token| (token.len(), [&token[..], &[0; COPY_BLOCK_BYTES]].concat()));
        for row in 0..batch.len() {
            bounds.push(out.offset);
            for column in &columns {
                let start = column.bounds[row] as usize;
                let end = column.bounds[row + 1] as usize;
                out.append::<COPY_BLOCK_BYTES>(&column.bytes[start..], end - start);
                out.append::<4>(&separator.1, separator.0);
            }
            out.offset -= trailing_separator_length;
            out.append::<4>(&line_end.1, line_end.0);
        }
        bounds.push(out.offset);
        Ok(Lines { bytes: out.bytes, bounds, warnings })
    }
}

struct LineBuffer {
    bytes: Vec<u8>,
    offset: usize,
}

impl LineBuffer {
    /// Appends the first `length` bytes of `source`. Both `source` and the buffer have `N` bytes of padding.
    #[inline(always)]
    fn append<const N: usize>(&mut self, source: &[u8], length: usize) {
        let target = &mut self.bytes[self.offset..];
        match (target.first_chunk_mut::<N>(), source.first_chunk::<N>()) {
            (Some(target), Some(source)) if length <= N => *target = *source,
            _ => target[..length].copy_from_slice(&source[..length]),
        }
        self.offset += length;
    }
}
