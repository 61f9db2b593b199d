//! Reads the cells of a BIFF8 workbook. `calamine` truncates or corrupts text that spans records, and does not expose
//! number formats, so it is used only for older versions of .xls.

use std::collections::HashMap;
use std::io::{Read, Seek};

use cfb::CompoundFile;
use samovar_core::error::StepResult;

use super::WORKBOOK_STREAM;
use super::record::*;
use crate::workbook::number_format::is_date_format;
use crate::workbook::read::create_corruption_error;
use crate::workbook::{CellContent, CellPosition};

/// The flags of a string.
const WIDE_UNITS: u8 = 1;
const HAS_PHONETICS: u8 = 4;
const HAS_RUNS: u8 = 8;

pub struct XlsReader {
    stream: Vec<u8>,
    /// Each sheet's name, and the offset of its records in `stream`.
    pub sheets: Vec<(String, usize)>,
    shared_strings: Vec<String>,
    /// Whether each style, by index, has a date format.
    date_styles: Vec<bool>,
    pub has_1904_epoch: bool,
}

impl XlsReader {
    /// Returns `None` if the workbook is encrypted, or older than Excel 97.
    pub fn open(container: &mut CompoundFile<impl Read + Seek>) -> StepResult<Option<Self>> {
        let Ok(mut source) = container.open_stream(WORKBOOK_STREAM) else { return Ok(None) };
        let mut stream = Vec::new();
        source.read_to_end(&mut stream).map_err(create_corruption_error)?;
        let records = read_substream(&stream, 0)?;
        let list_records = |id: u16| records.iter().filter(move |record| record.id == id);
        if records[0].get_word(0) != BIFF_8 || list_records(FILE_PASS).next().is_some() {
            return Ok(None);
        }
        let read_format =
            |record: &Record| Some((record.get_word(0), RecordCursor::new(record, 2, &[]).read_string()?));
        let formats: HashMap<u16, String> = list_records(FORMAT).filter_map(read_format).collect();
        let is_date_style = |style: &Record| {
            let id = style.get_word(1);
            is_date_format(id.into(), formats.get(&id).map(String::as_str))
        };
        let mut shared_strings = Vec::new();
        if let Some(index) = records.iter().position(|record| record.id == SST) {
            let mut cursor = RecordCursor::new(&records[index], 8, &records[index + 1..]);
            shared_strings.extend(std::iter::from_fn(|| cursor.read_string()));
        }
        Ok(Some(Self {
            sheets: list_records(BOUND_SHEET)
                .map(|sheet| (sheet.read_short_string(6), sheet.get_u32(0) as usize))
                .collect(),
            date_styles: list_records(XF).map(is_date_style).collect(),
            has_1904_epoch: list_records(DATE_1904).any(|record| record.get_word(0) != 0),
            shared_strings,
            stream,
        }))
    }

    /// Returns the cells of the sheet `name` in row order, each with whether it has a date style.
    pub fn read_cells(&self, name: &str) -> StepResult<Vec<(CellPosition, CellContent, bool)>> {
        let Some((_, offset)) = self.sheets.iter().find(|(sheet, _)| sheet == name) else { return Ok(Vec::new()) };
        let records = read_substream(&self.stream, *offset)?;
        let mut cells = Vec::new();
        // Embedded charts are nested substreams with their own cell records.
        let mut depth = 0;
        for (index, record) in records.iter().enumerate() {
            depth += i32::from(record.id == BOF) - i32::from(record.id == EOF);
            if depth != 1 || records[0].get_word(1) == CHART {
                continue;
            }
            let position = CellPosition { row: record.get_word(0).into(), column: record.get_word(1).into() };
            let mut push_cell = |column_offset: usize, style: u16, content: CellContent| {
                let is_date = self.date_styles.get(usize::from(style)) == Some(&true);
                cells.push((
                    CellPosition { column: position.column + column_offset as u32, ..position },
                    content,
                    is_date,
                ));
            };
            match record.id {
                MUL_RK => (0..record.data.len().saturating_sub(6) / 6).for_each(|cell| {
                    push_cell(cell, record.get_word(2 + 3 * cell), decode_rk(record.get_u32(3 + 3 * cell)));
                }),
                BLANK | MUL_BLANK => push_cell(0, 0, CellContent::Empty),
                NUMBER | RK | BOOL_ERR | LABEL_SST | LABEL | R_STRING | FORMULA => {
                    let content = self.read_content(record, &records[index + 1..]);
                    push_cell(
                        0,
                        record.get_word(2),
                        content.ok_or_else(|| create_corruption_error(format!("cell {position} is malformed")))?,
                    );
                }
                _ => {}
            }
        }
        cells.sort_by_key(|(position, ..)| (position.row, position.column));
        Ok(cells)
    }

    fn read_content(&self, record: &Record, following: &[Record]) -> Option<CellContent> {
        Some(match (record.id, record.data.get(6..)?) {
            (RK, [_, _, _, _, ..]) => decode_rk(record.get_u32(3)),
            (BOOL_ERR, [value, 0, ..]) | (FORMULA, [1, _, value, _, _, _, 0xff, 0xff, ..]) => {
                CellContent::Boolean(*value != 0)
            }
            (BOOL_ERR, _) | (FORMULA, [2, _, _, _, _, _, 0xff, 0xff, ..]) => CellContent::Empty,
            (FORMULA, [0, _, _, _, _, _, 0xff, 0xff, ..]) => {
                let index =
                    following.iter().position(|next| !matches!(next.id, SHR_FMLA | ARRAY | TABLE | CONTINUE))?;
                match &following[index] {
                    result if result.id == STRING => {
                        CellContent::Text(RecordCursor::new(result, 0, &following[index + 1..]).read_string()?)
                    }
                    _ => CellContent::Empty,
                }
            }
            (FORMULA, [3, _, _, _, _, _, 0xff, 0xff, ..]) => CellContent::Text(String::new()),
            (NUMBER | FORMULA, value) => CellContent::Number(f64::from_le_bytes(*value.first_chunk()?)),
            (LABEL_SST, _) => CellContent::Text(self.shared_strings.get(record.get_u32(3) as usize)?.clone()),
            (LABEL | R_STRING, _) => CellContent::Text(RecordCursor::new(record, 6, following).read_string()?),
            _ => return None,
        })
    }
}

/// Decodes an RK value: bit 0 divides by 100, bit 1 marks an integer, and the upper 30 bits are the number.
fn decode_rk(bits: u32) -> CellContent {
    let number = if bits & 2 != 0 { f64::from(bits as i32 >> 2) } else { f64::from_bits(u64::from(bits & !3) << 32) };
    CellContent::Number(if bits & 1 != 0 { number / 100.0 } else { number })
}

/// Reads a record's data, and then that of the CONTINUE records that follow it.
struct RecordCursor<'a> {
    data: &'a [u8],
    following: &'a [Record],
}

impl<'a> RecordCursor<'a> {
    fn new(record: &'a Record, offset: usize, following: &'a [Record]) -> Self {
        Self { data: record.data.get(offset..).unwrap_or_default(), following }
    }

    fn advance_record(&mut self) -> Option<()> {
        self.data = &self.following.split_off_first().filter(|record| record.id == CONTINUE)?.data;
        Some(())
    }

    fn read_bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        for byte in &mut bytes {
            while self.data.is_empty() {
                self.advance_record()?;
            }
            *byte = *self.data.split_off_first()?;
        }
        Some(bytes)
    }

    /// An `XLUnicodeRichExtendedString`. Its text has new flags at the start of each record.
    fn read_string(&mut self) -> Option<String> {
        let length = usize::from(u16::from_le_bytes(self.read_bytes()?));
        // Some writers omit the flags of an empty string at the end of a record.
        let [mut flags] = self.read_bytes().or((length == 0).then_some([0]))?;
        let run_count = if flags & HAS_RUNS != 0 { u16::from_le_bytes(self.read_bytes()?) } else { 0 };
        let phonetic_bytes = if flags & HAS_PHONETICS != 0 { u32::from_le_bytes(self.read_bytes()?) } else { 0 };
        let mut units = Vec::with_capacity(length);
        loop {
            let unit_size = 1 + usize::from(flags & WIDE_UNITS);
            let count = (length - units.len()).min(self.data.len() / unit_size);
            let bytes = self.data.split_off(..count * unit_size)?.chunks(unit_size);
            units.extend(bytes.map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)])));
            if units.len() == length {
                break;
            }
            self.advance_record()?;
            [flags] = self.read_bytes()?;
        }
        for _ in 0..4 * u64::from(run_count) + u64::from(phonetic_bytes) {
            self.read_bytes::<1>()?;
        }
        Some(String::from_utf16_lossy(&units))
    }
}
