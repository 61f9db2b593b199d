//! Filters, searches and sorts the rows of a table. Filters and sorts compare typed values; a search matches text.

use std::collections::HashSet;

use samovar_api::snapshots::{ColumnFilter, QueriedRows, RowQuery};
use samovar_compute::condition::BoundCondition;
use samovar_core::rejects::Rejects;
use samovar_shared::settings::{Choice, Condition, Constant, Function, InputField};
use samovar_shared::value::{SortOptions, ValueType, compare_values};

use crate::service::rows::{RowTable, limit_visible_rows, truncate_cell};
use crate::service::{ServiceError, ServiceResult};

pub fn run_query(table: &RowTable, query: &RowQuery) -> ServiceResult<QueriedRows> {
    let mut row_indexes = select_rows(table, query)?;
    let match_count = row_indexes.len();
    row_indexes.truncate(limit_visible_rows(match_count, table.fields.len()));
    let read_column =
        |column: usize| row_indexes.iter().map(|row| table.get_text(*row, column).map(truncate_cell)).collect();
    let cells = (0..table.fields.len()).map(read_column).collect();
    Ok(QueriedRows { row_indexes, cells, match_count, searched_row_count: table.get_retained_row_count() })
}

/// Returns the indexes of the rows that match `query`, in its order. A criterion on an absent column is ignored.
pub fn select_rows(table: &RowTable, query: &RowQuery) -> ServiceResult<Vec<usize>> {
    let criteria = &query.criteria;
    let mut rows: Vec<usize> = (0..table.get_retained_row_count()).collect();
    if let Some(row_indexes) = &query.row_indexes {
        let allowed_rows: HashSet<&usize> = row_indexes.iter().collect();
        rows.retain(|row| allowed_rows.contains(row));
    }
    for filter in &criteria.filters {
        if let Some(column) = table.fields.find_index(&filter.column) {
            let matches = evaluate_filter(table, column, filter)?;
            rows.retain(|row| matches[*row]);
        }
    }
    if !criteria.search_text.is_empty() {
        let search_text = criteria.search_text.to_lowercase();
        let is_match = |text: String| text.to_lowercase().contains(&search_text);
        rows.retain(|row| (0..table.fields.len()).any(|column| table.get_text(*row, column).is_some_and(is_match)));
    }
    if let Some(order) = &criteria.order
        && let Some(column) = table.fields.find_index(&order.column)
    {
        let mut field = table.fields[column].clone();
        (field.descending, field.case_insensitive) = (order.is_descending, true);
        let sort_options = SortOptions::from_field(&field, table.run.format_settings());
        let mut keyed_rows: Vec<_> = rows.iter().map(|row| (table.get_value(*row, column), *row)).collect();
        keyed_rows.sort_by(|(left, _), (right, _)| {
            left.is_null().cmp(&right.is_null()).then_with(|| compare_values(left, right, sort_options))
        });
        rows = keyed_rows.into_iter().map(|(_, row)| row).collect();
    }
    Ok(rows)
}

/// Returns, for each row, whether it satisfies `filter` as Filter rows would evaluate it.
fn evaluate_filter(table: &RowTable, column: usize, filter: &ColumnFilter) -> ServiceResult<Vec<bool>> {
    let field = &table.fields[column];
    let format_settings = table.run.format_settings();
    let function = Function::from_code(&filter.function);
    let kind = match field.kind {
        _ if function.compares_text() => ValueType::String,
        // Kettle reads a Timestamp constant as null.
        ValueType::Timestamp => ValueType::Date,
        kind => kind,
    };
    let constant = function.has_right_side().then(|| Constant::from_user_input(kind, &filter.value));
    if constant.as_ref().is_some_and(|constant| constant.parse_text(&constant.text, format_settings).is_err()) {
        let message = format!("{:?} is not a valid {} for the column {:?}", filter.value, kind.name(), field.name);
        return Err(ServiceError::invalid_input(message));
    }
    let condition = Condition { left: InputField(field.name.clone()), function, constant, ..Condition::default() };
    let mut matches = Vec::new();
    for batch in &table.batches {
        let condition =
            BoundCondition::bind(&condition, batch.fields(), format_settings).map_err(ServiceError::invalid_input)?;
        let mut rejects = Rejects::default();
        let mask = condition.evaluate(batch, &mut rejects);
        matches.extend((0..batch.len()).map(|row| mask.value(row) && !rejects.contains(row)));
    }
    Ok(matches)
}
