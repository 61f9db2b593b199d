//! A rectangular selection of grid cells, and its text for the clipboard.

use std::ops::RangeInclusive;

use samovar_api::snapshots::{escape_formula, quote_cell};

const PAGE_ROW_COUNT: usize = 10;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct CellPosition {
    pub row: usize,
    pub column: usize,
}

impl CellPosition {
    /// Returns the position that `key` moves to in a grid whose last cell is `last`, or `None` for another key.
    pub fn apply_key(self, key: &str, is_control_pressed: bool, last: Self) -> Option<Self> {
        let distance = if is_control_pressed { usize::MAX } else { 1 };
        let Self { row, column } = self;
        let (row, column) = match key {
            "ArrowUp" => (row.saturating_sub(distance), column),
            "ArrowDown" => (row.saturating_add(distance), column),
            "ArrowLeft" => (row, column.saturating_sub(distance)),
            "ArrowRight" => (row, column.saturating_add(distance)),
            "PageUp" => (row.saturating_sub(PAGE_ROW_COUNT), column),
            "PageDown" => (row + PAGE_ROW_COUNT, column),
            "Home" => (if is_control_pressed { 0 } else { row }, 0),
            "End" => (if is_control_pressed { last.row } else { row }, last.column),
            _ => return None,
        };
        Some(Self { row: row.min(last.row), column: column.min(last.column) })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct CellRange {
    /// Where the selection started.
    pub anchor: CellPosition,
    /// The corner that Shift and dragging move.
    pub focus: CellPosition,
}

impl CellRange {
    pub fn get_rows(self) -> RangeInclusive<usize> {
        self.anchor.row.min(self.focus.row)..=self.anchor.row.max(self.focus.row)
    }

    pub fn get_columns(self) -> RangeInclusive<usize> {
        self.anchor.column.min(self.focus.column)..=self.anchor.column.max(self.focus.column)
    }

    /// Returns one cell as it is, and several as tab-separated lines, which a spreadsheet does not evaluate.
    pub fn format_cells<'a>(self, get_cell: impl Fn(usize, usize) -> Option<&'a str>) -> String {
        if self.anchor == self.focus {
            return get_cell(self.focus.row, self.focus.column).unwrap_or_default().to_owned();
        }
        let format_cell = |row, column| {
            let text = get_cell(row, column).unwrap_or_default();
            let is_formatted_number = text.starts_with('-')
                && text[1..].chars().all(|character| character.is_ascii_digit() || ",. ".contains(character));
            let text = if is_formatted_number { text.to_owned() } else { escape_formula(text) };
            if text.contains(['\t', '\n', '\r', '"']) { quote_cell(&text) } else { text }
        };
        let format_row = |row| self.get_columns().map(|column| format_cell(row, column)).collect::<Vec<_>>().join("\t");
        self.get_rows().map(format_row).collect::<Vec<_>>().join("\n")
    }
}
