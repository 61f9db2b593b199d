//! Reads both tables unordered and sorts them in the engine, so the result does not depend on the databases'
//! collations.

mod report;
mod side;

use report::DifferenceReport;
use samovar_database::Database;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::utility::table_compare::TableCompare;
use samovar_shared::value::Comparator;
use side::ComparedTable;

use crate::common::connect::connect;
use crate::common::cursor::{Cursor, RowPairs, widen_key_type};
use crate::prelude::*;

impl Operator for TableCompare {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let databases = [connect(cx, &self.reference_connection).await?, connect(cx, &self.compare_connection).await?];
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let setting_fields = [
            &self.reference_schema_field,
            &self.reference_table_field,
            &self.compare_schema_field,
            &self.compare_table_field,
        ];
        let setting_columns = find_column_indexes(
            &input,
            setting_fields.into_iter().chain([&self.key_fields_field, &self.exclude_fields_field]),
        )?;
        let detail_columns = find_column_indexes(
            &input,
            [&self.key_description_field, &self.value_reference_field, &self.value_compare_field],
        )?;
        let formats = cx.build_text_formats(&input);
        let output = cx.build_output_fields(self, &input);

        while let Some(batch) = cx.next().await? {
            for row in batch.chunks(1) {
                let get_setting = |index: usize| {
                    formats[setting_columns[index]]
                        .format(&row.column(setting_columns[index]).get(0))
                        .unwrap_or_default()
                };
                let request = CompareRequest {
                    tables: [(get_setting(0), get_setting(1)), (get_setting(2), get_setting(3))],
                    keys: get_setting(4),
                    excluded: get_setting(5),
                };
                let mut report = DifferenceReport::new(&row, &detail_columns);
                let counts = request.compare(&databases, &mut report, cx).await?;
                report.flush(cx).await?;
                let input_values = row
                    .iter_row(0)
                    .enumerate()
                    .map(|(index, value)| if detail_columns.contains(&index) { Value::Null } else { value });
                let mut result = BatchBuilder::new(output.clone());
                result.push(input_values.chain(counts.into_iter().map(Value::Integer)))?;
                cx.emit(result.finish()).await?;
            }
        }
        Ok(())
    }
}

/// The comparison that one input row specifies.
struct CompareRequest {
    /// The schema and name of the reference table and of the compared table.
    tables: [(String, String); 2],
    keys: String,
    excluded: String,
}

fn split_names(names: &str) -> Vec<&str> {
    names.split(',').map(str::trim).filter(|name| !name.is_empty()).collect()
}

impl CompareRequest {
    /// Returns the counts in output field order, or only the error count if the tables could not be compared.
    async fn compare(
        &self,
        databases: &[Database; 2],
        report: &mut DifferenceReport,
        cx: &mut StepContext,
    ) -> StepResult<Vec<i64>> {
        let keys = split_names(&self.keys);
        let excluded = split_names(&self.excluded);
        let required_settings = [
            (self.tables[0].1.is_empty(), "TAC008", "the row names no reference table"),
            (self.tables[1].1.is_empty(), "TAC008", "the row names no table to compare"),
            (keys.is_empty(), "TAC007", "the row names no key columns"),
        ];
        for (_, code, description) in required_settings.iter().filter(|(is_missing, ..)| *is_missing) {
            report.add(RowError::new(code, *description), Default::default());
        }
        if report.len() > 0 {
            return Ok(vec![report.len() as i64]);
        }

        let mut reference = ComparedTable::load_metadata(&databases[0], &self.tables[0], &excluded).await?;
        let mut compared = ComparedTable::load_metadata(&databases[1], &self.tables[1], &excluded).await?;
        if reference.fields.len() != compared.fields.len() {
            let description = format!(
                "{} has {} columns to compare, and {} has {}",
                reference.name,
                reference.fields.len(),
                compared.name,
                compared.fields.len()
            );
            report.add(RowError::new("TAC001", description), Default::default());
            return Ok(vec![1, 0, 0, 0, 0, 0]);
        }
        let mut missing_key_count = 0;
        for (side, code) in [(&reference, "TAC002"), (&compared, "TAC003")] {
            for key in keys.iter().filter(|key| side.fields.find(key).is_none()) {
                missing_key_count += 1;
                if cx.has_error_hop() {
                    report.add(
                        RowError::new(code, format!("{} has no key column {key:?}", side.name)),
                        Default::default(),
                    );
                }
            }
        }
        if missing_key_count > 0 {
            return Ok(vec![missing_key_count]);
        }

        reference.move_to_front(keys.iter().copied());
        compared.move_to_front(keys.iter().copied());
        let key_count =
            reference.fields.iter().take_while(|field| keys.iter().any(|key| is_same_name(key, &field.name))).count();
        if reference.fields.iter_names().all(|name| compared.fields.find(name).is_some()) {
            compared.move_to_front(reference.fields.iter_names());
        }
        let mut order = reference.fields[..key_count].to_vec();
        order.iter_mut().zip(compared.fields.iter()).for_each(|(sort_field, other)| widen_key_type(sort_field, other));
        let cursors = [reference.read_sorted(&order, cx).await?, compared.read_sorted(&order, cx).await?];
        count_differences([&reference, &compared], cursors, key_count, report, cx).await
    }
}

/// The first `key_count` columns of both sides are their keys.
async fn count_differences(
    sides: [&ComparedTable<'_>; 2],
    [mut reference, mut compared]: [Cursor; 2],
    key_count: usize,
    report: &mut DifferenceReport,
    cx: &mut StepContext,
) -> StepResult<Vec<i64>> {
    let formats = sides.map(|side| cx.build_text_formats(&side.fields));
    // A comparator uses its first field's type, so an Integer goes second to avoid truncating the other value.
    let comparators = sides[0].fields.iter().zip(sides[1].fields.iter()).map(|(a, b)| match a.kind {
        ValueType::Integer if b.kind.is_numeric() => (Comparator::new(b, a, cx.format_settings()), 1),
        _ => (Comparator::new(a, b, cx.format_settings()), 0),
    });
    let comparators: Vec<(Comparator, usize)> = comparators.collect();
    let mut matched_count = 0;
    let mut changed_count = 0;
    let mut unmatched_counts = [0, 0];

    while let Some(RowPairs(pairs)) = RowPairs::next(&mut reference, &mut compared, cx).await? {
        let batches = [&reference.batch, &compared.batch];
        let format_cell = |side: usize, row, column: usize| {
            formats[side][column].format(&batches[side].column(column).get(row)).unwrap_or_else(|| "null".to_owned())
        };
        let format_key = |side: usize, row| {
            let parts = (0..key_count)
                .map(|column| format!("{} = '{}'", sides[0].fields[column].name, format_cell(side, row, column)));
            Some(parts.collect::<Vec<_>>().join(" and "))
        };
        for pair in pairs {
            let (Some(a), Some(b)) = pair else {
                let side = usize::from(pair.0.is_none());
                let row = pair.0.or(pair.1).unwrap_or(0);
                unmatched_counts[side] += 1;
                if cx.has_error_hop() {
                    let description = format!("a row of {} is not in {}", sides[side].name, sides[1 - side].name);
                    report.add(
                        RowError::new(["TAC005", "TAC004"][side], description),
                        [format_key(side, row), None, None],
                    );
                }
                continue;
            };
            let mut is_different = false;
            for (column, (comparator, first_side)) in comparators.iter().enumerate().skip(key_count) {
                let field = &sides[0].fields[column];
                let values = [reference.batch.column(column).get(a), compared.batch.column(column).get(b)];
                if comparator
                    .compare(&values[*first_side], &values[1 - first_side])
                    .with_context(|| format!("column {:?}", field.name))?
                    .is_eq()
                {
                    continue;
                }
                is_different = true;
                if cx.has_error_hop() {
                    let quote = if field.kind == ValueType::String { "'" } else { "" };
                    let format_value = |side, row| Some(format!("{quote}{}{quote}", format_cell(side, row, column)));
                    let error = RowError::new("TAC006", "the value differs from that in the reference table")
                        .with_fields(&field.name);
                    report.add(error, [format_key(0, a), format_value(0, a), format_value(1, b)]);
                }
            }
            matched_count += 1;
            changed_count += i64::from(is_different);
        }
        report.flush(cx).await?;
    }
    Ok(vec![
        unmatched_counts[0] + changed_count + unmatched_counts[1],
        matched_count + unmatched_counts[0],
        matched_count + unmatched_counts[1],
        unmatched_counts[0],
        changed_count,
        unmatched_counts[1],
    ])
}
