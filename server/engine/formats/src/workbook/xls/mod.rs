//! Writes the .xls format of Excel 97 to 2003, for which Rust has readers only.
//!
//! A workbook is edited record by record, so unsupported content, such as formulas, charts and macros, is preserved. A
//! new workbook is an edit of a minimal one.

mod globals;
mod grid;
mod read;
mod record;

use std::io::{Cursor, Read, Write};

use cfb::{CompoundFile, Version};
pub use globals::{CellStyle, Font};
use globals::{DEFAULT_STYLE, Globals};
use grid::{Grid, StoredValue};
pub use read::XlsReader;
use record::*;
use samovar_core::error::{StepResult, fail};

use super::read::create_corruption_error;
use super::{Cell, CellPosition, Sheet, StyleId, Workbook};

const XLS_SIZE: CellPosition = CellPosition { row: 1 << 16, column: 1 << 8 };
const WORKBOOK_STREAM: &str = "/Workbook";
/// A shorter stream would be stored in the compound file's mini stream, which some readers do not support.
const MIN_STREAM_BYTES: usize = 4096;
/// The indexes of the WINDOW_1 words that contain the active sheet and the number of selected sheets.
const ACTIVE_SHEET_WORD: usize = 5;
const SELECTED_COUNT_WORD: usize = 7;

pub struct Xls {
    container: CompoundFile<Cursor<Vec<u8>>>,
    globals: Globals,
    sheets: Vec<SheetEntry>,
    selected_index: usize,
}

struct SheetEntry {
    name: String,
    /// The visibility in the low byte, and the sheet type in the high byte.
    state: u16,
    grid: Grid,
}

impl Xls {
    /// Without `bytes`, creates a workbook with no sheets.
    pub fn open(bytes: Option<Vec<u8>>) -> StepResult<Self> {
        let Some(bytes) = bytes else {
            let container = CompoundFile::create_with_version(Version::V3, Cursor::default())?;
            return Ok(Self { container, globals: Globals::new_blank(), sheets: Vec::new(), selected_index: 0 });
        };
        let mut stream = Vec::new();
        let container =
            CompoundFile::open(Cursor::new(bytes)).ok().filter(|container| container.is_stream(WORKBOOK_STREAM));
        let Some(mut container) = container else {
            fail!(MalformedInput, "the file is not an .xls workbook of Excel 97 or later")
        };
        container
            .open_stream(WORKBOOK_STREAM)
            .and_then(|mut source| source.read_to_end(&mut stream))
            .map_err(create_corruption_error)?;
        let globals = Globals::from_records(read_substream(&stream, 0)?);
        if globals.records[0].get_word(0) != BIFF_8 || globals.iter_records(FILE_PASS).next().is_some() {
            fail!(MalformedInput, "the workbook is encrypted, or older than Excel 97");
        }
        if globals.iter_records(DATE_1904).any(|record| record.get_word(0) != 0) {
            fail!(Unsupported, "the workbook uses the 1904 date system, which is not supported for writing");
        }
        let parse_sheet = |sheet: &Record| {
            let grid = Grid::from_records(read_substream(&stream, sheet.get_u32(0) as usize)?);
            Ok(SheetEntry { name: sheet.read_short_string(6), state: sheet.get_word(2), grid })
        };
        let sheets = globals.iter_records(BOUND_SHEET).map(parse_sheet).collect::<StepResult<_>>()?;
        Ok(Self { container, globals, sheets, selected_index: 0 })
    }

    fn get_grid(&self) -> &Grid {
        &self.sheets[self.selected_index].grid
    }

    fn get_grid_mut(&mut self) -> &mut Grid {
        &mut self.sheets[self.selected_index].grid
    }

    fn get_active_index(&self) -> usize {
        self.globals.iter_records(WINDOW_1).next().map_or(0, |window| window.get_word(ACTIVE_SHEET_WORD).into())
    }

    pub fn create_custom_style(&mut self, cell_style: &CellStyle, format: &str) -> StepResult<StyleId> {
        self.globals.add_style(DEFAULT_STYLE, format, Some(cell_style)).map(|style| StyleId(style.into()))
    }

    pub fn set_height(&mut self, row: u32, twips: u16) {
        self.get_grid_mut().set_height(row as u16, twips);
    }

    /// Protects the selected sheet. The file stores only a 16-bit digest of `password`.
    pub fn protect(&mut self, password: &str) {
        let rotate_left = |digest: u16| (digest >> 14) & 1 | (digest << 1) & 0x7fff;
        let units: Vec<_> = password.encode_utf16().collect();
        let digest = units.iter().rev().fold(0, |digest, unit| rotate_left(digest) ^ unit);
        self.get_grid_mut().protect(if units.is_empty() {
            0
        } else {
            rotate_left(digest) ^ units.len() as u16 ^ 0xce4b
        });
    }

    pub fn enable_recalculation_on_open(&mut self) {
        self.sheets.iter_mut().for_each(|sheet| sheet.grid.mark_uncalculated());
    }
}

impl Sheet for Xls {
    fn create_style(&mut self, (sheet, position): (&str, CellPosition), format: &str) -> StepResult<StyleId> {
        position.check_bounds(XLS_SIZE, ".xls")?;
        let sheet = if sheet.is_empty() { Some(self.selected_index) } else { self.find_sheet_index(sheet) };
        let base_style = sheet.map_or(DEFAULT_STYLE, |index| {
            self.sheets[index].grid.get_style(position.row as u16, position.column as u16)
        });
        self.globals.add_style(base_style, format, None).map(|style| StyleId(style.into()))
    }

    fn set_cell(&mut self, position: CellPosition, cell: Cell, style: Option<StyleId>) -> StepResult {
        position.check_bounds(XLS_SIZE, ".xls")?;
        let value = match cell {
            Cell::Blank => None,
            Cell::Text(text) => Some(StoredValue::Text(self.globals.intern_string(text))),
            Cell::Number(number) => Some(StoredValue::Number(number)),
            Cell::Boolean(flag) => Some(StoredValue::Boolean(flag)),
            Cell::Formula(_) => fail!(Unsupported, "a formula in an .xls file is not supported; write .xlsx"),
        };
        self.get_grid_mut().set_cell(
            position.row as u16,
            position.column as u16,
            value,
            style.map(|style| style.0 as u16),
        )
    }

    fn set_width(&mut self, column: u32, width: usize) -> StepResult {
        self.get_grid_mut().set_width(column as u16, width.try_into().unwrap_or(u8::MAX));
        Ok(())
    }

    fn save(mut self: Box<Self>, out: &mut (dyn Write + Send)) -> StepResult {
        let create_entry =
            |sheet: &SheetEntry| Record::new(BOUND_SHEET, &[0, 0, sheet.state]).with_text(&sheet.name, 1);
        let mut entries: Vec<_> = self.sheets.iter().map(create_entry).collect();
        // The globals contain each sheet's offset, so they are serialized twice: first to measure their length, then
        // with the offsets.
        let mut stream = Vec::new();
        let mut globals = Vec::new();
        self.globals.write(&entries, &mut stream);
        for (sheet, entry) in self.sheets.iter().zip(&mut entries) {
            entry.set_u32(0, stream.len() as u32);
            sheet.grid.write(&mut stream);
        }
        self.globals.write(&entries, &mut globals);
        stream[..globals.len()].copy_from_slice(&globals);
        stream.resize(stream.len().max(MIN_STREAM_BYTES), 0);
        self.container
            .create_stream(WORKBOOK_STREAM)
            .and_then(|mut sink| sink.write_all(&stream).and_then(|()| sink.flush()))?;
        self.container.flush()?;
        Ok(out.write_all(self.container.into_inner().get_ref())?)
    }

    fn has_cell(&self, position: CellPosition) -> bool {
        let row = u16::try_from(position.row).ok().and_then(|row| self.get_grid().rows.get(&row));
        row.is_some_and(|row| row.cells.contains_key(&(position.column as u16)))
    }

    fn insert_rows(&mut self, row: u32, count: u32) -> StepResult {
        let row_count = self.get_row_count();
        if row >= row_count {
            return Ok(());
        }
        CellPosition { row: row_count + count - 1, column: 0 }.check_bounds(XLS_SIZE, ".xls")?;
        if self.sheets.iter().any(|sheet| sheet.grid.has_formulas())
            || self.get_grid().has_any_record(&[MERGE_CELLS, H_LINK, NOTE])
        {
            fail!(
                "cells cannot be shifted down in an .xls file with formulas, merged cells, links or notes; use .xlsx"
            );
        }
        let rows = &mut self.get_grid_mut().rows;
        let shifted_rows = rows.split_off(&(row as u16));
        rows.extend(shifted_rows.into_iter().map(|(row_index, row)| (row_index + count as u16, row)));
        Ok(())
    }
}

impl Workbook for Xls {
    fn list_sheet_names(&self) -> Vec<&str> {
        self.sheets.iter().map(|sheet| sheet.name.as_str()).collect()
    }

    fn put_sheet(&mut self, index: usize, name: &str, template: Option<usize>) -> StepResult {
        let mut grid = template.map_or_else(Grid::new_blank, |template| self.sheets[template].grid.clone());
        if grid.has_any_record(&[OBJ]) {
            fail!(
                Unsupported,
                "the template sheet has a picture, chart, note or filter, which cannot be copied in .xls; use .xlsx"
            );
        }
        grid.set_active(index == self.get_active_index());
        self.sheets
            .splice(index..self.sheets.len().min(index + 1), [SheetEntry { name: name.to_owned(), state: 0, grid }]);
        Ok(())
    }

    fn select_sheet(&mut self, index: usize) -> StepResult {
        self.selected_index = index;
        if !self.get_grid().has_cells() {
            fail!("the sheet {:?} is a chart, and has no cells", self.sheets[index].name);
        }
        Ok(())
    }

    fn hide_sheet(&mut self, index: usize) {
        self.sheets[index].state |= 1;
        if self.get_active_index() == index {
            self.activate_sheet();
        }
    }

    fn activate_sheet(&mut self) {
        for window in self.globals.records.iter_mut().filter(|record| record.id == WINDOW_1) {
            window.set_word(ACTIVE_SHEET_WORD, self.selected_index as u16);
            window.set_word(SELECTED_COUNT_WORD, 1);
        }
        self.sheets
            .iter_mut()
            .enumerate()
            .for_each(|(index, sheet)| sheet.grid.set_active(index == self.selected_index));
    }

    fn get_row_count(&self) -> u32 {
        self.get_grid()
            .rows
            .iter()
            .rfind(|(_, row)| !row.cells.is_empty())
            .map_or(0, |(last_row, _)| u32::from(*last_row) + 1)
    }
}
