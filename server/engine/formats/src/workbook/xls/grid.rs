//! One sheet of an .xls workbook. Its cell records are parsed, and its other records are preserved unchanged.

use std::collections::BTreeMap;

use samovar_core::error::{StepResult, fail};

use super::globals::DEFAULT_STYLE;
use super::record::*;

const ROWS_PER_BLOCK: u16 = 32;
/// The WINDOW_2 flags that mark the active sheet.
const ACTIVE_SHEET_FLAGS: u16 = 0x600;
const CUSTOM_HEIGHT_FLAG: u16 = 0x40;

#[derive(Clone)]
pub enum StoredValue {
    Blank,
    Number(f64),
    Boolean(bool),
    /// An index into the shared string table.
    Text(u32),
    /// The cell's unmodified record, followed by its dependent records.
    Original(Box<[Record]>),
}

#[derive(Clone, Default)]
pub struct Row {
    format: Option<Record>,
    /// Each column's style and value.
    pub cells: BTreeMap<u16, (u16, StoredValue)>,
}

#[derive(Clone, Default)]
pub struct Grid {
    /// The records before the cells, or all records of a sheet without cells, such as a chart.
    head: Vec<Record>,
    columns: BTreeMap<u16, Record>,
    pub rows: BTreeMap<u16, Row>,
    tail: Vec<Record>,
}

impl Grid {
    pub fn new_blank() -> Self {
        let tail = vec![Record::new(WINDOW_2, &[0xb6, 0, 0, 0x40, 0, 0, 0, 0, 0]), Record::new(EOF, &[])];
        Self { head: vec![Record::new_bof(WORKSHEET)], tail, ..Self::default() }
    }

    pub fn from_records(records: Vec<Record>) -> Self {
        if records[0].get_word(1) != WORKSHEET {
            return Self { head: records, ..Self::default() };
        }
        let mut grid = Self::default();
        let mut is_past_head = false;
        let mut records = records.into_iter().peekable();
        while let Some(record) = records.next() {
            let row = record.get_word(0);
            let column = record.get_word(1);
            is_past_head |= matches!(record.id, DIMENSIONS | ROW | WINDOW_2 | EOF);
            match record.id {
                // An embedded chart has its own cell records.
                BOF if is_past_head => {
                    grid.tail.push(record);
                    grid.tail.extend(std::iter::from_fn(|| records.next_if(|record| record.id != EOF)));
                }
                INDEX | DB_CELL | DIMENSIONS => {}
                COL_INFO => grid
                    .columns
                    .extend((row..=column.min(u8::MAX.into())).map(|column_index| (column_index, record.clone()))),
                ROW => grid.rows.entry(row).or_default().format = Some(record),
                MUL_RK | MUL_BLANK => {
                    let (id, size) = if record.id == MUL_RK { (RK, 6) } else { (BLANK, 2) };
                    let parts = record.data.get(4..record.data.len().saturating_sub(2)).unwrap_or_default();
                    for (column, part) in (column..u16::MAX).zip(parts.chunks_exact(size)) {
                        grid.insert_original_cell(row, column, vec![Record { id, data: [&[0; 4], part].concat() }]);
                    }
                }
                BLANK | NUMBER | RK | LABEL | LABEL_SST | R_STRING | BOOL_ERR | FORMULA => {
                    let is_cell_continuation =
                        |next: &Record| matches!(next.id, STRING | SHR_FMLA | ARRAY | TABLE | CONTINUE);
                    grid.insert_original_cell(
                        row,
                        column,
                        [record]
                            .into_iter()
                            .chain(std::iter::from_fn(|| records.next_if(is_cell_continuation)))
                            .collect(),
                    );
                }
                _ if is_past_head => grid.tail.push(record),
                _ => grid.head.push(record),
            }
        }
        grid
    }

    fn insert_original_cell(&mut self, row: u16, column: u16, records: Vec<Record>) {
        self.rows
            .entry(row)
            .or_default()
            .cells
            .insert(column, (records[0].get_word(2), StoredValue::Original(records.into())));
    }

    pub fn has_cells(&self) -> bool {
        !self.tail.is_empty()
    }

    /// Whether any non-cell record has one of the `ids`.
    pub fn has_any_record(&self, ids: &[u16]) -> bool {
        self.head.iter().chain(&self.tail).any(|record| ids.contains(&record.id))
    }

    pub fn has_formulas(&self) -> bool {
        let mut cells = self.rows.values().flat_map(|row| row.cells.values());
        cells.any(|(_, value)| matches!(value, StoredValue::Original(records) if records[0].id == FORMULA))
    }

    /// Returns the cell's style, or else its column's.
    pub fn get_style(&self, row: u16, column: u16) -> u16 {
        let cell_style = self.rows.get(&row).and_then(|row| row.cells.get(&column)).map(|(style, _)| *style);
        cell_style.or_else(|| self.columns.get(&column).map(|format| format.get_word(3))).unwrap_or(DEFAULT_STYLE)
    }

    /// If `value` or `style` is `None`, the cell keeps its existing one.
    pub fn set_cell(&mut self, row: u16, column: u16, value: Option<StoredValue>, style: Option<u16>) -> StepResult {
        let style = style.unwrap_or_else(|| self.get_style(row, column));
        let cell = self.rows.entry(row).or_default().cells.entry(column).or_insert((style, StoredValue::Blank));
        cell.0 = style;
        if let Some(value) = value {
            if matches!(&cell.1, StoredValue::Original(records) if records.iter().any(|record| matches!(record.id, SHR_FMLA | ARRAY | TABLE)))
            {
                fail!("the cell contains a shared formula, which cannot be overwritten in .xls; use .xlsx");
            }
            cell.1 = value;
        }
        Ok(())
    }

    pub fn set_width(&mut self, column: u16, width: u8) {
        let format =
            self.columns.entry(column).or_insert_with(|| Record::new(COL_INFO, &[0, 0, 0, DEFAULT_STYLE, 0, 0]));
        format.set_word(2, u16::from(width) << 8);
    }

    pub fn set_height(&mut self, row: u16, twips: u16) {
        let format = self.rows.entry(row).or_default().format.get_or_insert_with(create_default_row);
        format.set_word(3, twips);
        format.set_word(6, format.get_word(6) | CUSTOM_HEIGHT_FLAG);
    }

    pub fn set_active(&mut self, is_active: bool) {
        if let Some(window) = self.head.iter_mut().chain(&mut self.tail).rfind(|record| record.id == WINDOW_2) {
            window
                .set_word(0, window.get_word(0) & !ACTIVE_SHEET_FLAGS | if is_active { ACTIVE_SHEET_FLAGS } else { 0 });
        }
    }

    pub fn protect(&mut self, verifier: u16) {
        self.head.retain(|record| !matches!(record.id, PROTECT | PASSWORD));
        self.head.extend([Record::new(PROTECT, &[1]), Record::new(PASSWORD, &[verifier])]);
    }

    pub fn mark_uncalculated(&mut self) {
        if self.has_cells() && !self.has_any_record(&[UNCALCED]) {
            self.head.insert(1, Record::new(UNCALCED, &[0]));
        }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.head.iter().for_each(|record| record.write(out));
        if !self.has_cells() {
            return;
        }
        for (column, format) in &self.columns {
            replace_leading_words(format, &[*column, *column]).write(out);
        }
        let get_end_column = |row: &Row| row.cells.keys().next_back().map_or(0, |last| last + 1);
        let mut dimensions =
            Record::new(DIMENSIONS, &[0, 0, 0, 0, 0, self.rows.values().map(get_end_column).max().unwrap_or(0), 0]);
        dimensions.set_u32(2, self.rows.keys().next_back().map_or(0, |last| u32::from(*last) + 1));
        dimensions.write(out);
        let rows: Vec<_> = self.rows.iter().map(|(row_index, row)| (*row_index, row)).collect();
        for block in rows.chunk_by(|a, b| a.0 / ROWS_PER_BLOCK == b.0 / ROWS_PER_BLOCK) {
            for (row_index, row) in block {
                let first_column = row.cells.keys().next().copied().unwrap_or(0);
                replace_leading_words(
                    row.format.as_ref().unwrap_or(&create_default_row()),
                    &[*row_index, first_column, get_end_column(row)],
                )
                .write(out);
            }
            for (row_index, row) in block {
                row.cells.iter().for_each(|(column, (style, value))| value.write([*row_index, *column, *style], out));
            }
        }
        self.tail.iter().for_each(|record| record.write(out));
    }
}

impl StoredValue {
    /// `header` is the row, column and style index.
    fn write(&self, header: [u16; 3], out: &mut Vec<u8>) {
        let (id, value): (u16, &[u8]) = match self {
            Self::Blank => (BLANK, &[]),
            Self::Number(number) => (NUMBER, &number.to_le_bytes()),
            Self::Boolean(flag) => (BOOL_ERR, &[u8::from(*flag), 0]),
            Self::Text(index) => (LABEL_SST, &index.to_le_bytes()),
            Self::Original(records) => {
                return [&replace_leading_words(&records[0], &header)]
                    .into_iter()
                    .chain(&records[1..])
                    .for_each(|record| record.write(out));
            }
        };
        let mut record = Record::new(id, &header);
        record.data.extend(value);
        record.write(out);
    }
}

fn create_default_row() -> Record {
    Record::new(ROW, &[0, 0, 0, 0xff, 0, 0, 0x100, DEFAULT_STYLE])
}

/// Returns a copy of `record` with its first words replaced by `words`.
fn replace_leading_words(record: &Record, words: &[u16]) -> Record {
    let mut record = record.clone();
    words.iter().enumerate().for_each(|(index, word)| record.set_word(index, *word));
    record
}
