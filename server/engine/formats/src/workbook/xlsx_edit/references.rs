//! Rewrites the cell references of formulas and ranges.

use std::fmt::Write;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use samovar_shared::value::equals_ignore_case;

use super::element::Element;
use crate::workbook::{CellPosition, XLSX_SIZE, format_column, parse_column};

/// A string, a table column, a reference to another workbook, or else a word or range with its sheet.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let sheet = r"(?:(?<sheet>'(?:[^']|'')+'|[\w.]+(?::[\w.]+)?)!)?";
    let pattern = format!(r#""[^"]*"|\[[^\]]*\](?:[\w.]+![\w$:]+)?|{sheet}(?<range>[\w.$]+(?::[\w.$]+)?[(\[]?)"#);
    Regex::new(&pattern).expect("a valid pattern")
});
static CORNER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(?:(\$?)([A-Z]{1,3}))?(?:(\$?)([1-9][0-9]{0,6}))?$").expect("a valid pattern"));

/// A row or column index, and whether it is absolute.
type Coordinate = Option<(u32, bool)>;

/// Calls `update` with the sheet, row and column of each corner of each reference in `formula`.
fn rewrite_references(formula: &str, update: impl Fn(Option<&str>, &mut Coordinate, &mut Coordinate)) -> String {
    let rewrite_token = |token: &Captures| {
        let range = token.name("range")?;
        let sheet = token.name("sheet").map(|sheet| sheet.as_str().trim_matches('\'').replace("''", "'"));
        let mut corners = Vec::new();
        for corner in range.as_str().split(':') {
            let parts = CORNER.captures(corner)?;
            let is_absolute = |group: usize| parts.get(group).is_some_and(|dollar| !dollar.is_empty());
            let mut column = parts.get(2).map(|letters| (parse_column(letters.as_str()), is_absolute(1)));
            let mut row =
                parts.get(4).and_then(|digits| Some((digits.as_str().parse::<u32>().ok()? - 1, is_absolute(3))));
            // Outside a range, letters alone are a name and digits alone are a number. Letters beyond the last column
            // are also a name.
            let is_partial = row.is_none() || column.is_none();
            if is_partial && corner.len() == range.len() || column.is_some_and(|(index, _)| index >= XLSX_SIZE.column) {
                return None;
            }
            update(sheet.as_deref(), &mut row, &mut column);
            let get_dollar = |is_absolute: bool| if is_absolute { "$" } else { "" };
            let mut text = String::new();
            if let Some((index, is_absolute)) = column {
                text.extend([get_dollar(is_absolute), &format_column(index)]);
            }
            if let Some((index, is_absolute)) = row {
                let _ = write!(text, "{}{}", get_dollar(is_absolute), index.min(XLSX_SIZE.row - 1) + 1);
            }
            corners.push(text);
        }
        Some(format!("{}{}", &token[0][..token[0].len() - range.len()], corners.join(":")))
    };
    TOKEN.replace_all(formula, |token: &Captures| rewrite_token(token).unwrap_or_else(|| token[0].to_owned())).into()
}

/// Returns the `formula` of the cell `source` with its relative references adjusted for a copy at `target`.
pub fn translate_formula(formula: &str, source: CellPosition, target: CellPosition) -> String {
    rewrite_references(formula, |_, row, column| {
        for (coordinate, from, to) in [(row, source.row, target.row), (column, source.column, target.column)] {
            if let Some((index, false)) = coordinate {
                *index = (*index + to).saturating_sub(from);
            }
        }
    })
}

/// `count` rows that are inserted above the row with the index `row`.
pub struct Insertion {
    pub sheet: String,
    pub row: u32,
    pub count: u32,
}

impl Insertion {
    pub fn shift_row(&self, row: u32) -> u32 {
        if row >= self.row { row.saturating_add(self.count) } else { row }
    }

    /// Updates the references in `root` and its descendants. `is_local` is whether references without a sheet name
    /// refer to this sheet.
    pub fn shift_references(&self, root: &mut Element, is_local: bool) {
        let shift = |text: &str| {
            rewrite_references(text, |sheet, row, _| {
                if let Some((index, _)) = row
                    && sheet.map_or(is_local, |sheet| equals_ignore_case(sheet, &self.sheet))
                {
                    *index = self.shift_row(*index);
                }
            })
        };
        root.visit_all(&mut |element| {
            for name in ["ref", "sqref", "location"] {
                if let Some(shifted) = element.get_attribute(name).map(|text| shift(&text)) {
                    element.set_attribute(name, shifted);
                }
            }
            match element.local_name() {
                "f" | "formula" | "formula1" | "formula2" | "sqref" | "definedName" => {
                    element.set_text(&shift(&element.get_text()));
                }
                // The anchor of a picture or chart.
                "row" if is_local && let Ok(row) = element.get_text().parse() => {
                    element.set_text(&self.shift_row(row).to_string());
                }
                _ => {}
            }
        });
    }
}
