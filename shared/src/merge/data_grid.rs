//! A Data grid stores each cell by its column's index, so its rows merge only between equal column layouts.

use super::elements::hash_content;
use super::lists::match_rows;
use crate::steps::input::data_grid::{COLUMN_PATH, ROW_PATH, list_column_names};
use crate::xml::{Element, Layout};

/// Returns the base, our and their step, with one side's added, removed and moved columns applied to the other two.
/// Returns `None` if the mapping is ambiguous: the columns and the data then conflict.
pub(super) fn align_columns(versions: [&Element; 3], layout: &Layout) -> Option<[Element; 3]> {
    let [base, ours, theirs] = versions;
    let base_columns: Vec<&Element> = base.find_all(COLUMN_PATH).collect();
    let origins = [ours, theirs].map(|side| match_rows(&base_columns, &side.find_all(COLUMN_PATH).collect::<Vec<_>>()));
    let base_layout: Vec<Option<usize>> = (0..base_columns.len()).map(Some).collect();
    let is_unchanged =
        |side: &Element, path: &str| side.find(path).map(hash_content) == base.find(path).map(hash_content);
    let mut aligned_versions = versions.map(Element::clone);
    let (restructured_index, other_index) = match origins.each_ref().map(|origins| *origins != base_layout) {
        [false, false] => return Some(aligned_versions),
        [true, false] => (1, 2),
        [false, true] => (2, 1),
        [true, true] => {
            let is_equal = |path| ours.find(path).map(hash_content) == theirs.find(path).map(hash_content);
            let is_same_layout = origins[0] == origins[1] && list_column_names(ours) == list_column_names(theirs);
            return (is_same_layout && is_equal("data")).then_some(aligned_versions);
        }
    };
    let restructured = versions[restructured_index];
    let other = versions[other_index];
    if is_unchanged(other, "data") {
        return Some(aligned_versions);
    }

    let column_origins = &origins[restructured_index - 1];
    let base_rows = read_cells(base);
    let restructured_rows = read_cells(restructured);
    // The restructured data must be the base's, cell for cell. Otherwise its columns may only have been relabelled.
    let is_rearranged = |(base_row, row): (&Vec<String>, &Vec<String>)| {
        let mut cells = column_origins.iter().enumerate();
        cells.all(|(index, origin)| origin.is_none_or(|origin| get_cell(base_row, origin) == get_cell(row, index)))
    };
    if base_rows.len() != restructured_rows.len() || !base_rows.iter().zip(&restructured_rows).all(is_rearranged) {
        return None;
    }

    let row_origins =
        match_rows(&base.find_all(ROW_PATH).collect::<Vec<_>>(), &other.find_all(ROW_PATH).collect::<Vec<_>>());
    let removed_columns: Vec<usize> =
        (0..base_columns.len()).filter(|column| !column_origins.contains(&Some(*column))).collect();
    let mut data = Element::new("data");
    for (row, row_origin) in read_cells(other).iter().zip(row_origins) {
        let edits_removed_cell = row_origin.is_some_and(|origin| {
            removed_columns.iter().any(|column| get_cell(row, *column) != get_cell(&base_rows[origin], *column))
        });
        if edits_removed_cell {
            return None;
        }
        let mut line = Element::new("line");
        for (index, column_origin) in column_origins.iter().enumerate() {
            let text = match column_origin {
                Some(column) => get_cell(row, *column),
                // A row that one side adds has no value for a column that the other adds.
                None => get_cell(&restructured_rows[row_origin?], index),
            };
            line.insert(index, Element::with_values("item", &[("", text)]), layout);
        }
        data.insert(data.children().len(), line, layout);
    }
    let restructured_data = restructured.find("data").cloned().unwrap_or_else(|| Element::new("data"));
    aligned_versions[other_index].edit("data", layout, &mut |old| old.replace(data.clone(), layout));
    aligned_versions[0].edit("data", layout, &mut |old| old.replace(restructured_data.clone(), layout));
    Some(aligned_versions)
}

fn read_cells(step: &Element) -> Vec<Vec<String>> {
    step.find_all(ROW_PATH)
        .map(|line| line.find_all("item").map(|item| item.get_text().into_owned()).collect())
        .collect()
}

fn get_cell(row: &[String], index: usize) -> &str {
    row.get(index).map_or("", String::as_str)
}
