//! Formats text in aligned columns.

use console::{Alignment, measure_text_width, pad_str};
pub use samovar_shared::diff::escape_control_characters;

pub struct Table {
    right_aligned: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// Creates a table from each column's title and whether it is right-aligned.
    pub fn new(columns: impl IntoIterator<Item = (String, bool)>) -> Self {
        let (titles, right_aligned): (Vec<_>, _) = columns.into_iter().unzip();
        let mut table = Self { right_aligned, rows: Vec::new() };
        table.push(titles);
        table
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().map(|cell| escape_control_characters(&cell)).collect());
    }

    pub fn format_lines(&self) -> Vec<String> {
        let compute_width =
            |column_index: usize| self.rows.iter().map(|row| measure_text_width(&row[column_index])).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.right_aligned.len()).map(compute_width).collect();
        let format_line = |row: &Vec<String>| {
            let cells = row.iter().zip(&widths).zip(&self.right_aligned).map(|((cell, width), is_right_aligned)| {
                pad_str(cell, *width, if *is_right_aligned { Alignment::Right } else { Alignment::Left }, None)
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        self.rows.iter().map(format_line).collect()
    }
}
