//! Identifies the cells of a Data grid by their columns, so that a change names its column.

use std::collections::HashMap;

use super::align::{align_rows, compute_digest};
use super::normalization::Node;
use crate::names::fold_name;
use crate::steps::input::data_grid::{is_data_grid, list_column_names};
use crate::xml::Element;

/// The key of the grid's rows in a normalized step.
const ROWS_KEY: &str = ":lines";

/// The key and the name of each column. Empty for a step of another type.
fn list_columns(step: &Element) -> Vec<(String, String)> {
    if !is_data_grid(step) {
        return Vec::new();
    }
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let describe_column = |name: String| {
        let occurrence = occurrences.entry(fold_name(&name)).or_default();
        *occurrence += 1;
        (format!(":cell:{occurrence}:{}", fold_name(&name)), name)
    };
    list_column_names(step).into_iter().map(describe_column).collect()
}

fn update_rows(normalized_step: &mut Node, update_cell: impl Fn(usize, &mut Node)) {
    for row in normalized_step.children.iter_mut().filter(|child| child.key == ROWS_KEY) {
        row.children.iter_mut().enumerate().for_each(|(index, cell)| update_cell(index, cell));
        *row = std::mem::take(row).with_digest();
    }
    *normalized_step = std::mem::take(normalized_step).with_digest();
}

/// Turns each row's list of values into one named cell for each column of `step`.
pub(super) fn label_cells(normalized_step: &mut Node, step: &Element) {
    let columns = list_columns(step);
    if columns.is_empty() {
        return;
    }
    update_rows(normalized_step, |index, cell| {
        if cell.is_row && cell.children.len() == 1 {
            let (key, name) = columns.get(index).cloned().unwrap_or_else(|| (format!(":cell:{index}"), String::new()));
            let label = if name.is_empty() { format!("column {}", index + 1) } else { name };
            *cell = Node { key, label, ..cell.children.remove(0) };
        }
    });
}

/// Updates the cell keys in `normalized_step`, which was built from `before`, to the renamed columns of `after`.
pub(super) fn apply_column_renames(normalized_step: &mut Node, before: &Element, after: &Element) {
    let [old_columns, new_columns] = [before, after].map(list_columns);
    let [old_digests, new_digests] = [&old_columns, &new_columns]
        .map(|columns| columns.iter().map(|(key, _)| (compute_digest(key), compute_digest(key))).collect::<Vec<_>>());
    if old_digests == new_digests {
        return;
    }
    let origins = align_rows(&old_digests, &new_digests);
    let new_keys: HashMap<&String, &String> = origins
        .iter()
        .zip(&new_columns)
        .filter_map(|(origin, (key, _))| Some((&old_columns[(*origin)?].0, key)))
        .collect();
    update_rows(normalized_step, |_, cell| {
        if let Some(key) = new_keys.get(&cell.key) {
            cell.key.clone_from(key);
        }
    });
}
