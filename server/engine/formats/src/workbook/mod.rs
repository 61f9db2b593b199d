//! Reads workbooks through a [`WorkbookReader`], and writes them through a [`Sheet`].
//!
//! Row and column indexes are zero-based.

mod column;
mod expansion;
mod number_format;
mod read;
mod whitespace;
mod xls;
mod xlsx_edit;
mod xlsx_new;

use std::io::Write;

pub use column::{CellColumn, serial_day_to_local_millis};
pub use read::{CellContent, WorkbookReader};
use samovar_core::error::{StepResult, fail};
pub use xls::{CellStyle, Font, Xls};
pub use xlsx_edit::EditedXlsx;
pub use xlsx_new::NewXlsx;

/// The maximum number of UTF-16 code units in an Excel cell.
const MAX_CELL_UNITS: usize = 32_767;
const MAX_SHEET_NAME_UNITS: usize = 31;
const XLSX_SIZE: CellPosition = CellPosition { row: 1 << 20, column: 1 << 14 };

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellPosition {
    pub row: u32,
    pub column: u32,
}

impl CellPosition {
    /// Parses `B2`, `$B$2` or `'My sheet'!B2`. The returned sheet name is empty if `text` has none.
    pub fn parse(text: &str) -> StepResult<(String, Self)> {
        let (sheet, cell) = text.trim().rsplit_once('!').unwrap_or(("", text.trim()));
        let cell = cell.replace('$', "").to_ascii_uppercase();
        let (letters, digits) = cell.split_at(cell.bytes().take_while(u8::is_ascii_uppercase).count());
        let (1..=3, Ok(row @ 1..)) = (letters.len(), digits.parse::<u32>()) else {
            fail!(InvalidSetting, "{text:?} is not a cell reference, such as A1");
        };
        Ok((sheet.trim_matches('\'').replace("''", "'"), Self { row: row - 1, column: parse_column(letters) }))
    }

    fn check_bounds(self, size: Self, format: &str) -> StepResult {
        if self.row >= size.row || self.column >= size.column {
            fail!(
                ResourceLimit,
                "an {format} sheet is limited to {} rows and {} columns; split the output",
                size.row,
                size.column
            );
        }
        Ok(())
    }
}

impl std::fmt::Display for CellPosition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}{}", format_column(self.column), self.row + 1)
    }
}

/// `letters` are one to three uppercase letters.
fn parse_column(letters: &str) -> u32 {
    letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1) - 1
}

fn format_column(column: u32) -> String {
    let prefix = (column / 26).checked_sub(1).map(format_column).unwrap_or_default();
    format!("{prefix}{}", char::from(b'A' + (column % 26) as u8))
}

pub enum Cell {
    /// Preserves the cell's existing value.
    Blank,
    /// Always written as text, even if it starts like a formula.
    Text(String),
    Number(f64),
    Boolean(bool),
    Formula(String),
}

#[derive(Clone, Copy)]
pub struct StyleId(usize);

/// The sheet that is being written, and its workbook. The default methods assume an initially empty sheet.
pub trait Sheet: Send {
    /// Returns the style of `source_cell` (an empty sheet name means this sheet), with the number format `format`
    /// unless that is empty.
    fn create_style(&mut self, source_cell: (&str, CellPosition), format: &str) -> StepResult<StyleId>;

    /// Without a `style`, the cell keeps its existing style.
    fn set_cell(&mut self, position: CellPosition, cell: Cell, style: Option<StyleId>) -> StepResult;

    fn set_width(&mut self, column: u32, width: usize) -> StepResult;

    fn save(self: Box<Self>, out: &mut (dyn Write + Send)) -> StepResult;

    fn has_cell(&self, _position: CellPosition) -> bool {
        false
    }

    /// Shifts the row `_row` and all rows below it down by `_count`.
    fn insert_rows(&mut self, _row: u32, _count: u32) -> StepResult {
        Ok(())
    }

    fn set_link(&mut self, _position: CellPosition, _url: &str, _should_apply_style: bool) -> StepResult {
        fail!(Unsupported, "this workbook format does not support links")
    }

    /// As in Kettle, only .xlsx supports comments.
    fn set_comment(&mut self, _position: CellPosition, _author: &str, _text: &str) {}
}

/// A workbook that may contain existing sheets. Its [`Sheet`] methods apply to the selected sheet.
pub trait Workbook: Sheet {
    fn list_sheet_names(&self) -> Vec<&str>;

    /// Stores an empty sheet, or a copy of the sheet `template`, at `index`: it replaces the sheet there, or is
    /// appended.
    fn put_sheet(&mut self, index: usize, name: &str, template: Option<usize>) -> StepResult;

    fn select_sheet(&mut self, index: usize) -> StepResult;

    fn hide_sheet(&mut self, index: usize);

    /// Makes the selected sheet the one that is shown when the workbook is opened.
    fn activate_sheet(&mut self);

    /// Returns the index of the row after the last used row of the selected sheet.
    fn get_row_count(&self) -> u32;

    /// Sheet names are case-insensitive in Excel.
    fn find_sheet_index(&self, name: &str) -> Option<usize> {
        self.list_sheet_names()
            .iter()
            .position(|sheet_name| samovar_shared::value::equals_ignore_case(sheet_name, name))
    }
}

pub fn check_sheet_name(name: &str) -> StepResult {
    let has_valid_length = (1..=MAX_SHEET_NAME_UNITS).contains(&samovar_shared::value::count_utf16_units(name));
    if !has_valid_length || name.contains(['\\', '/', '?', '*', '[', ']', ':']) || name.trim_matches('\'') != name {
        fail!(
            InvalidSetting,
            "{name:?} is not a valid sheet name: use 1 to {MAX_SHEET_NAME_UNITS} characters, and none of \\/?*[]:"
        );
    }
    Ok(())
}
