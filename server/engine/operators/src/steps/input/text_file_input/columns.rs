//! Splits lines into the configured fields, and converts their values.

use std::borrow::Cow;

use samovar_formats::text::{Cells, ColumnParser, Warning, decode_slice};
use samovar_shared::steps::input::text_file_input::{Layout, TextFileInput, WidthUnit};
use samovar_shared::value::Charset;

use super::lines::Block;
use crate::prelude::*;

pub struct ColumnConverter {
    pub parsers: Vec<ColumnParser>,
    pub charset: Charset,
    /// The start and the width of each field, in a fixed layout.
    fixed_ranges: Option<Vec<(usize, usize)>>,
    is_width_in_bytes: bool,
}

pub struct CellError {
    pub row: usize,
    pub line_number: u64,
    pub column_index: usize,
    pub cause: ValueError,
}

#[derive(Default)]
pub struct ConvertedBlock {
    pub columns: Vec<Column>,
    pub row_count: usize,
    /// Sorted by row, then by column.
    pub errors: Vec<CellError>,
    pub warnings: Vec<Warning>,
}

impl ColumnConverter {
    /// `fields` starts with the step's configured fields.
    pub fn new(
        step: &TextFileInput,
        fields: &[Field],
        charset: Charset,
        format_settings: &FormatSettings,
    ) -> StepResult<Self> {
        let field_specs = step.fields.iter().zip(fields);
        let parsers = field_specs
            .clone()
            .map(|(spec, field)| ColumnParser::new(field, format_settings).with_markers(&spec.null_if, &spec.default));
        let fixed_ranges = field_specs.map(|(spec, field)| match (spec.position.try_into(), field.length.try_into()) {
            (Ok(start), Ok(width)) => Ok((start, width)),
            _ => {
                fail!(InvalidSetting, "field {:?} needs a position and a length, since the layout is fixed", field.name)
            }
        });
        Ok(Self {
            parsers: parsers.collect(),
            charset,
            fixed_ranges: (step.layout == Layout::Fixed).then(|| fixed_ranges.collect()).transpose()?,
            is_width_in_bytes: step.unit == WidthUnit::Bytes && !step.encoding.is_empty(),
        })
    }

    /// Returns the first row of `block` with malformed input in a configured field, and the error message.
    pub fn find_malformed(&self, block: &Block) -> Option<(usize, String)> {
        block.records.malformed?;
        let names = self.parsers.iter().map(|parser| parser.field().name.as_str());
        // A field that cannot be extracted is reported by `convert`.
        let columns = names.zip(self.extract_cells(block)).filter_map(|(name, cells)| Some((name, cells.ok()?)));
        let (row, error) = block.records.find_malformed(columns)?;
        Some((row, format!("line {}, {error}", block.create_line_locator()(row))))
    }

    /// Returns the cells of each configured field.
    fn extract_cells(&self, block: &Block) -> impl Iterator<Item = StepResult<Cells>> {
        let records = &block.records;
        let lines = self.fixed_ranges.as_ref().map(|_| records.get_lines());
        let is_ascii = lines.iter().flat_map(Cells::iter).flatten().all(str::is_ascii);
        let encoded: Option<Vec<Cow<[u8]>>> = (lines.is_some() && self.is_width_in_bytes).then(|| {
            let encode_line = |row: usize| match records.malformed {
                Some(malformed) => malformed.restore_bytes(records.get_line(row)).into(),
                None => self.charset.split_bom().1.encode(records.get_line(row)),
            };
            (0..records.len()).map(encode_line).collect()
        });
        self.parsers.iter().enumerate().map(move |(column_index, parser)| {
            Ok(
                match (
                    self.fixed_ranges.as_ref().map(|fixed_ranges| fixed_ranges[column_index]).zip(lines.as_ref()),
                    &encoded,
                ) {
                    (None, _) => records.get_cells(column_index),
                    (Some(((start, width), _)), Some(encoded)) => {
                        let cells = encoded.iter().enumerate().map(|(row, line)| {
                            let bytes = &line[start.min(line.len())..(start + width).min(line.len())];
                            let locate = || {
                                let detail =
                                    if records.malformed.is_some() { "" } else { " splits a multi-byte character" };
                                format!(
                                    "line {}, field {:?}{detail}",
                                    block.create_line_locator()(row),
                                    parser.field().name
                                )
                            };
                            decode_slice(bytes, self.charset).with_context(locate).map(Some)
                        });
                        cells.collect::<StepResult<Cells>>()?
                    }
                    (Some(((start, width), lines)), None) if is_ascii => lines.map(|line| {
                        line.map(|line| line[start.min(line.len())..(start + width).min(line.len())].into())
                    }),
                    (Some(((start, width), lines)), None) => {
                        lines.map(|line| line.map(|line| slice_utf16(line, start, width).into()))
                    }
                },
            )
        })
    }

    pub fn convert(&self, block: &Block) -> StepResult<ConvertedBlock> {
        let mut get_line = block.create_line_locator();
        let mut converted = ConvertedBlock { row_count: block.records.len(), ..ConvertedBlock::default() };
        for (column_index, (parser, cells)) in self.parsers.iter().zip(self.extract_cells(block)).enumerate() {
            let parsed = parser.parse(&cells?, |row| format!("line {}", get_line(row)));
            converted.columns.push(parsed.column);
            converted.warnings.extend(parsed.warnings);
            let bad_cells = parsed.invalid_cells.into_iter();
            converted.errors.extend(bad_cells.map(|cell| CellError {
                row: cell.row,
                line_number: 0,
                column_index,
                cause: cell.cause,
            }));
        }
        converted.errors.sort_by_key(|error| error.row);
        converted.errors.iter_mut().for_each(|error| error.line_number = get_line(error.row));
        Ok(converted)
    }
}

/// Returns up to `width` UTF-16 units of `line` from the unit `start`, as Java counts characters.
pub fn slice_utf16(line: &str, start: usize, width: usize) -> &str {
    let find_byte_offset = |text: &str, unit_count: usize| {
        if text.as_bytes().get(..unit_count).is_some_and(<[u8]>::is_ascii) {
            return unit_count;
        }
        let mut consumed_units = 0;
        let is_reached = |c: char| {
            consumed_units += c.len_utf16();
            consumed_units - c.len_utf16() >= unit_count
        };
        text.find(is_reached).unwrap_or(text.len())
    };
    let rest = &line[find_byte_offset(line, start)..];
    &rest[..find_byte_offset(rest, width)]
}
