//! Reads the rows of a worksheet as text.

use std::path::Path;

use anyhow::Result;
use samovar_formats::workbook::{CellContent, WorkbookReader};

const WORKBOOK_EXTENSIONS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

pub fn has_workbook_extension(path: &Path) -> bool {
    WORKBOOK_EXTENSIONS.iter().any(|extension| path.extension().unwrap_or_default().eq_ignore_ascii_case(extension))
}

/// Calls `visit` with the one-based number and the cells of each row that has a value, until it returns false.
pub fn visit_text_rows(
    workbook: &mut WorkbookReader,
    sheet: &str,
    visit: &mut dyn FnMut(u32, Vec<String>) -> Result<bool>,
) -> Result<()> {
    let mut cells = Vec::new();
    let mut row_index = 0;
    let mut should_continue = Ok(true);
    workbook.read_sheet(sheet, |position, content| {
        if position.row != row_index && !cells.is_empty() {
            should_continue = visit(row_index + 1, std::mem::take(&mut cells));
            if !matches!(should_continue, Ok(true)) {
                return Ok(false);
            }
        }
        row_index = position.row;
        let text = format_cell(content);
        if !text.is_empty() {
            cells.resize(cells.len().max(position.column as usize + 1), String::new());
            cells[position.column as usize] = text;
        }
        Ok(true)
    })?;
    if should_continue? && !cells.is_empty() {
        visit(row_index + 1, cells)?;
    }
    Ok(())
}

/// Numbers are in plain notation, and dates in that of ISO 8601.
fn format_cell(content: CellContent) -> String {
    match content {
        CellContent::Empty => String::new(),
        CellContent::Text(text) => text,
        CellContent::Number(number) => number.to_string(),
        CellContent::Boolean(flag) => flag.to_string(),
        CellContent::Date(millis) => match jiff::Timestamp::from_millisecond(millis) {
            Ok(time) => time.to_string().trim_end_matches('Z').to_owned(),
            Err(_) => millis.to_string(),
        },
    }
}
