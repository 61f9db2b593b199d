//! Dimension lookup/update. `versions` finds each row's version, and `changes` writes the history.

mod changes;
mod versions;

use changes::DimensionUpdater;
use samovar_database::{Database, Writer};
use samovar_shared::steps::lookup::dimension_lookup::{DimensionLookup, KeySource};
use versions::VersionLookup;

use super::preloaded::encode_keys;
use super::technical_keys::append_columns;
use crate::common::connect::{connect, convert_column};
use crate::prelude::*;
use crate::steps::output::truncation::wait_for_truncations;
use crate::steps::output::write_executor::WriteExecutor;

impl Operator for DimensionLookup {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let database = connect(cx, &self.dimension.connection).await?;
        let mut executor = WriteExecutor::new(Writer::new(&database, self.dimension.commit_size.max(0) as u64), "");
        let result = process_rows(self, cx, &database, &mut executor).await;
        if self.update { executor.finish(cx, result).await } else { result }
    }
}

async fn process_rows(
    step: &DimensionLookup,
    cx: &mut StepContext,
    database: &Database,
    executor: &mut WriteExecutor,
) -> StepResult {
    cx.set_validates_all_fields(true);
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let dimension = &step.dimension;
    if dimension.keys.is_empty() {
        fail!(InvalidSetting, "no keys are chosen");
    }
    let schema = cx.substitute(&dimension.schema);
    let table = cx.substitute(&dimension.table);
    if step.update {
        wait_for_truncations(cx, database, &schema, &table).await?;
    }
    let table = database.describe_table(&schema, &table).await?;
    let mut fields = Fields::clone(&input);
    step.append_returned_fields(&mut fields, Some(&table.get_fields(database)?));
    fields[input.len()..].iter_mut().for_each(|field| field.origin = cx.name().to_owned());
    let fields = Arc::new(fields);
    let unknown_key =
        if dimension.key_source == KeySource::Database { database.get_capabilities().generated_unknown_key } else { 0 };
    let mut versions = VersionLookup::new(step, &table, &input, database, cx).await?;
    let updater = if step.update {
        Some(DimensionUpdater::new(step, &versions, &input, unknown_key, executor, cx).await?)
    } else {
        None
    };
    let date_field = input.find_index(&step.date_field);
    let key_column_indexes = find_column_indexes(&input, dimension.keys.iter().map(|key| &key.field))?;
    while let Some(batch) = cx.next().await? {
        let dates = match date_field {
            Some(column_index) => convert_to_dates(&batch, column_index, cx)?,
            None => Column::repeat(ValueType::Date, &Value::Date(cx.format_settings().start_time()), batch.len())?,
        };
        let dated_row_count = dates.iter().position(|date| date.is_null()).unwrap_or(batch.len());
        let lookup_input = append_columns(&batch, vec![(ValueType::Date, dates)]);
        let keys = encode_keys(&batch, key_column_indexes.clone(), cx.format_settings())?;
        let mut start_row = 0;
        while start_row < dated_row_count {
            let remaining_rows = lookup_input.slice(start_row, dated_row_count - start_row);
            let row_count = match &updater {
                Some(updater) if updater.has_independent_keys => {
                    versions.lookup.keys.count_leading_distinct_rows(&remaining_rows, database).await?
                }
                Some(_) => 1,
                None => remaining_rows.len(),
            };
            let chunk = batch.slice(start_row, row_count);
            let lookup_input = remaining_rows.slice(0, row_count);
            let keys = &keys[start_row..start_row + row_count];
            let current_versions = versions.find_versions(&lookup_input, keys, database, cx).await?;
            if let Some(updater) = &updater {
                for (row, version) in
                    updater.apply_changes(&chunk, &lookup_input, &current_versions, &fields, executor, cx).await?
                {
                    versions.cache_version(&keys[row], Arc::new(version));
                }
            } else {
                let mut added_columns = BatchBuilder::new(Arc::new(fields[input.len()..].to_vec().into()));
                for version in &current_versions {
                    let key = Value::from(version.as_ref().map_or(Some(unknown_key), |version| version.key));
                    added_columns.push(
                        [key]
                            .into_iter()
                            .chain(version.iter().flat_map(|version| version.values.iter().map(Value::as_borrowed))),
                    )?;
                }
                let output = chunk.extend(&fields, added_columns.finish().columns().iter().cloned());
                cx.emit_processed(ProcessedBatch::new(chunk, output, Rejects::default())).await?;
            }
            start_row += row_count;
        }
        if dated_row_count < batch.len() {
            let mut rejects = Rejects::default();
            rejects.add(0, RowError::fatal(format!("the field {:?} holds no date", step.date_field)));
            cx.emit_processed(ProcessedBatch::new(
                batch.slice(dated_row_count, 1),
                Batch::new_null(fields.clone(), 1),
                rejects,
            ))
            .await?;
        }
    }
    Ok(())
}

/// A value that cannot be converted becomes null.
fn convert_to_dates(batch: &Batch, column_index: usize, cx: &StepContext) -> StepResult<Column> {
    let source_field = &batch.fields()[column_index];
    convert_column(
        batch.column(column_index),
        &Converter::new(source_field, &source_field.clone_with_type(ValueType::Date), cx.format_settings()),
        "",
        &mut Rejects::default(),
    )
}
