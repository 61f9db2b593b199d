//! Insert / update, Update, Delete and Synchronize after merge.
//!
//! Rows are processed in chunks whose keys are distinct. No write in a chunk can change the match of another of its
//! rows, so one lookup covers the chunk, and its writes can be applied in any order.

use std::collections::HashMap;

use samovar_core::spill::SpillQueue;
use samovar_database::{
    Change, Database, KeyConditions, Lookup, LookupResult, MAX_PIPELINE_STATEMENTS, MIN_BULK_ROWS, SqlType, Writer,
};
use samovar_runtime::Counter;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::output::keyed::{Delete, InsertUpdate, KeyedTable, Update, WrittenColumn};
use samovar_shared::steps::output::synchronize::SynchronizeAfterMerge;
use samovar_shared::value::{Comparator, quote_text};

use super::truncation::wait_for_truncations;
use super::write_executor::{WriteExecutor, WritePlan};
use crate::common::connect::{build_assignments, build_parameter, connect, list_compared_fields, pass_rows_through};
use crate::prelude::*;

impl Operator for InsertUpdate {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let columns = iter_written_columns(&self.columns)
            .map(|(names, is_updated)| (names, is_updated && !self.never_updates))
            .collect();
        KeyedWriter {
            columns,
            uses_lookup: true,
            ..KeyedWriter::new(&self.target, RowOperation::InsertOrUpdate, "ISU001")
        }
        .run(cx)
        .await
    }
}

impl Operator for Update {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let columns = self.columns.iter().map(|column| (column.get_names(), true)).collect();
        let writer = KeyedWriter::new(&self.target, RowOperation::Update, "UPD001");
        KeyedWriter { columns, uses_lookup: !self.skip_lookup, update_step: Some(self), ..writer }.run(cx).await
    }
}

impl Operator for Delete {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        KeyedWriter::new(&self.target, RowOperation::Delete, "DEL001").run(cx).await
    }
}

impl Operator for SynchronizeAfterMerge {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let writer = KeyedWriter::new(&self.target, RowOperation::Skip, "SUYNC001");
        KeyedWriter {
            columns: iter_written_columns(&self.columns).collect(),
            uses_lookup: self.performs_lookup,
            synchronize_step: Some(self),
            ..writer
        }
        .run(cx)
        .await
    }
}

fn iter_written_columns(columns: &[WrittenColumn]) -> impl Iterator<Item = ((&str, &str), bool)> {
    columns.iter().map(|column| (column.value.get_names(), column.update))
}

#[derive(Clone, Copy, PartialEq)]
enum RowOperation {
    InsertOrUpdate,
    Insert,
    Update,
    Delete,
    Skip,
    /// The operation field is null.
    Unknown,
}

struct KeyedWriter<'a> {
    target: &'a KeyedTable,
    /// The operation of every row, unless the step is Synchronize after merge.
    operation: RowOperation,
    code: &'static str,
    /// The names of each column and its field, and whether an update sets it.
    columns: Vec<((&'a str, &'a str), bool)>,
    uses_lookup: bool,
    update_step: Option<&'a Update>,
    synchronize_step: Option<&'a SynchronizeAfterMerge>,
}

/// The key conditions, lookup and change indexes for one table.
struct TableBinding {
    keys: KeyConditions,
    lookup: Option<Lookup>,
    /// For each lookup column, the input column index and the comparator.
    comparisons: Vec<(usize, Comparator)>,
    has_independent_keys: bool,
    insert_index: usize,
    update_index: usize,
    delete_index: usize,
}

impl<'a> KeyedWriter<'a> {
    fn new(target: &'a KeyedTable, operation: RowOperation, code: &'static str) -> Self {
        Self {
            target,
            operation,
            code,
            columns: Vec::new(),
            uses_lookup: false,
            update_step: None,
            synchronize_step: None,
        }
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let commit_size = cx.parse_integer_setting::<i64>("Commit size", &self.target.commit_size)?.max(0) as u64;
        if !cx.io().allows_writes() && self.update_step.is_none() {
            return pass_rows_through(cx).await;
        }
        let database = connect(cx, &self.target.connection).await?;
        let mut executor = WriteExecutor::new(Writer::new(&database, commit_size), self.code);
        let is_batched = self.synchronize_step.is_some_and(|step| step.use_batch) && commit_size > 0;
        let rejects_single_rows = cx.has_error_hop() && database.get_capabilities().handles_batch_errors;
        executor.uncommitted_rows = (is_batched && !rejects_single_rows).then(|| SpillQueue::new(cx.memory_pool()));
        let result = self.process_rows(cx, &database, &mut executor).await;
        executor.finish(cx, result).await?;
        if !self.uses_lookup && self.synchronize_step.is_none() && database.allows_writes() {
            cx.logger().info(format!("rows of the table that were affected: {}", executor.writer.affected_row_count));
        }
        Ok(())
    }

    async fn process_rows(
        &self,
        cx: &mut StepContext,
        database: &Database,
        executor: &mut WriteExecutor,
    ) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = self.update_step.map_or_else(|| input.clone(), |step| cx.build_output_fields(step, &input));
        let table_field = self
            .synchronize_step
            .filter(|step| step.table_in_field)
            .map(|step| find_column_index(&input, &step.table_field))
            .transpose()?;
        let formats = cx.build_text_formats(&input);
        let mut tables = HashMap::new();
        while let Some(batch) = cx.next().await? {
            let operations = self.resolve_operations(&batch, &formats, cx)?;
            let get_table_name =
                |row: usize| table_field.map(|field| formats[field].format(&batch.column(field).get(row)));
            let mut start_row = 0;
            let mut table_end_row = 0;
            while start_row < batch.len() {
                let row_table_name = get_table_name(start_row);
                if start_row == table_end_row {
                    table_end_row = (start_row..batch.len())
                        .find(|row| get_table_name(*row) != row_table_name)
                        .unwrap_or(batch.len());
                }
                let name = row_table_name.map_or_else(|| cx.substitute(&self.target.table), Option::unwrap_or_default);
                if !tables.contains_key(&name) {
                    if !matches!(self.operation, RowOperation::Update | RowOperation::Delete) {
                        let schema = cx.substitute(&self.target.schema);
                        wait_for_truncations(cx, database, &schema, &name).await?;
                    }
                    tables.insert(name.clone(), self.bind_table(&name, &input, cx, database, executor).await?);
                }
                let binding = &tables[&name];
                let remaining_rows = batch.slice(start_row, table_end_row - start_row);
                let distinct_count = if binding.has_independent_keys {
                    binding.keys.count_leading_distinct_rows(&remaining_rows, database).await?
                } else {
                    1
                };
                // Without a lookup, single-row statements can be pipelined even if keys repeat.
                let row_count = if self.uses_lookup || distinct_count >= MIN_BULK_ROWS {
                    distinct_count
                } else {
                    remaining_rows.len().min(MAX_PIPELINE_STATEMENTS)
                };
                let chunk = remaining_rows.slice(0, row_count);
                let mut plan = WritePlan::new(&chunk, row_count <= distinct_count);
                let match_flags = self
                    .plan_writes(&mut plan, binding, &operations[start_row..start_row + row_count], cx, database)
                    .await?;
                if fields.len() > input.len() {
                    plan.output = chunk.extend(&fields, [Values::Boolean(match_flags.into()).into()]);
                }
                executor.execute_plan(cx, plan).await?;
                start_row += row_count;
            }
        }
        Ok(())
    }

    fn resolve_operations(
        &self,
        batch: &Batch,
        formats: &[TextFormat],
        cx: &StepContext,
    ) -> StepResult<Vec<RowOperation>> {
        let Some(step) = self.synchronize_step else { return Ok(vec![self.operation; batch.len()]) };
        let field = find_column_index(batch.fields(), &step.operation_field)?;
        let codes = [
            (&step.insert_code, RowOperation::Insert),
            (&step.update_code, RowOperation::Update),
            (&step.delete_code, RowOperation::Delete),
        ];
        let codes = codes.map(|(code, operation)| (cx.substitute(code), operation));
        let parse_operation = |value: Value| match formats[field].to_text(&value) {
            Some(text) => codes
                .iter()
                .find(|(code, _)| *code == text && !code.is_empty())
                .map_or(RowOperation::Skip, |(_, operation)| *operation),
            None => RowOperation::Unknown,
        };
        Ok(batch.column(field).iter().map(parse_operation).collect())
    }

    async fn bind_table(
        &self,
        name: &str,
        input: &Fields,
        cx: &StepContext,
        database: &Database,
        executor: &mut WriteExecutor,
    ) -> StepResult<TableBinding> {
        // With no key, Kettle generates invalid SQL. Samovar's statements would change every row.
        if self.target.keys.is_empty() {
            fail!(InvalidSetting, "no keys are selected");
        }
        let names = self.columns.iter().map(|((column, _), _)| *column);
        let duplicate = names
            .clone()
            .enumerate()
            .find(|(index, name)| names.clone().take(*index).any(|other| is_same_name(other, name)));
        if let Some((_, column)) = duplicate {
            fail!(InvalidSetting, "the column {column:?} is selected twice");
        }
        let table = database.describe_table(&cx.substitute(&self.target.schema), name).await?;
        let mut keys = KeyConditions::new(&table);
        for key in &self.target.keys {
            let parameters = list_compared_fields(key).into_iter().map(|field| build_parameter(input, field, database));
            keys.add_condition(&key.column, key.comparator, parameters.collect::<StepResult<Vec<_>>>()?, database);
        }
        let updated_names = self.columns.iter().filter(|(_, is_updated)| *is_updated).map(|(names, _)| *names);
        let insert_assignments =
            build_assignments(&table, self.columns.iter().map(|(names, _)| *names), input, database)?;
        let update_assignments = build_assignments(&table, updated_names.clone(), input, database)?;
        let mut lookup = None;
        let mut comparisons = Vec::new();
        if self.uses_lookup {
            let lookup =
                lookup.insert(Lookup::new(keys.clone(), updated_names.map(|(column, _)| column), database).await?);
            for (metadata, assignment) in lookup.column_metadata.iter_mut().flatten().zip(&update_assignments) {
                let field = &input[assignment.parameter.column_index];
                // Kettle compares a tinyint(1) as a Boolean, and so never stores a 2 over a 1.
                if metadata.sql_type == SqlType::TinyIntBoolean && field.kind.is_numeric() {
                    metadata.sql_type = SqlType::Integer;
                }
                let column = metadata.to_field(&database.config);
                let (left, right) = if self.synchronize_step.is_some() { (field, &column) } else { (&column, field) };
                comparisons
                    .push((assignment.parameter.column_index, Comparator::new(left, right, cx.format_settings())));
            }
        }
        let can_insert = self.operation == RowOperation::InsertOrUpdate || self.synchronize_step.is_some();
        Ok(TableBinding {
            has_independent_keys: keys.are_preserved_by(&insert_assignments, can_insert),
            insert_index: executor.add_change(Change::insert(&table, insert_assignments)),
            update_index: executor.add_change(Change::update(&keys, update_assignments)),
            delete_index: executor.add_change(Change::delete(&keys)),
            keys,
            lookup,
            comparisons,
        })
    }

    /// Adds each row's write or rejection to `plan`, and returns whether each row's key was found.
    async fn plan_writes(
        &self,
        plan: &mut WritePlan,
        binding: &TableBinding,
        operations: &[RowOperation],
        cx: &StepContext,
        database: &Database,
    ) -> StepResult<Vec<bool>> {
        let chunk = plan.parameter_values.clone();
        let needs_lookup =
            |row: &u32| !matches!(operations[*row as usize], RowOperation::Insert | RowOperation::Unknown);
        let lookup_result = match &binding.lookup {
            Some(lookup) => Some(
                lookup
                    .find(&chunk, &(0..chunk.len() as u32).filter(needs_lookup).collect::<Vec<_>>(), database)
                    .await?,
            ),
            None => None,
        };
        let mut matches = lookup_result.iter().flat_map(|lookup_result| &lookup_result.matches);
        let mut match_flags = vec![true; chunk.len()];
        let mut lookup_count = if self.update_step.is_some() && !self.uses_lookup { chunk.len() } else { 0 };
        for (row, operation) in operations.iter().enumerate() {
            let lookup_match = needs_lookup(&(row as u32))
                .then(|| matches.next())
                .flatten()
                .map(|lookup_match| lookup_match.get_row_index());
            lookup_count += usize::from(matches!(lookup_match, Some(Ok(_))));
            let change = match (operation, lookup_match.zip(lookup_result.as_ref())) {
                (RowOperation::Unknown, _) => Err(RowError::fatal("the operation field is null")),
                (_, Some((Err(message), _))) => Err(RowError::from_sql_error(self.code, message)),
                (RowOperation::Insert, _) | (RowOperation::InsertOrUpdate, Some((Ok(None), _))) => {
                    Ok(Some(binding.insert_index))
                }
                (_, Some((Ok(None), _))) if self.update_step.is_some_and(|step| step.ignores_missing) => {
                    match_flags[row] = false;
                    Ok(None)
                }
                (_, Some((Ok(None), _))) => Err(self.build_missing_key_error(&chunk, row, cx)),
                (RowOperation::Skip, _) => Ok(None),
                (RowOperation::Delete, _) => Ok(Some(binding.delete_index)),
                (_, Some((Ok(Some(match_index)), lookup_result))) => {
                    match self.has_differences(binding, &chunk, row, lookup_result, match_index) {
                        Ok(is_different) => Ok(is_different.then_some(binding.update_index)),
                        Err(cause) => Err(RowError::new(self.code, cause)),
                    }
                }
                (_, None) => Ok(Some(binding.update_index)),
            };
            match change {
                Ok(change) => change.into_iter().for_each(|change| plan.add_write(row, change)),
                Err(error) => plan.rejects.push((row, error)),
            }
        }
        cx.add_to_counter(Counter::Input, lookup_count);
        Ok(match_flags)
    }

    fn has_differences(
        &self,
        binding: &TableBinding,
        chunk: &Batch,
        row: usize,
        lookup_result: &LookupResult,
        match_index: usize,
    ) -> Result<bool, ValueError> {
        binding.comparisons.iter().zip(lookup_result.rows.columns()).try_fold(
            false,
            |is_different, ((field, comparator), column)| {
                let stored = column.get(match_index);
                let incoming = chunk.column(*field).get(row);
                let (left, right) =
                    if self.synchronize_step.is_some() { (&incoming, &stored) } else { (&stored, &incoming) };
                Ok(comparator.compare(left, right)?.is_ne() || is_different)
            },
        )
    }

    fn build_missing_key_error(&self, chunk: &Batch, row: usize, cx: &StepContext) -> RowError {
        let fields =
            self.target.keys.iter().flat_map(list_compared_fields).filter_map(|name| chunk.fields().find_index(name));
        let describe = |index: usize| {
            let field = &chunk.fields()[index];
            let value = chunk.column(index).get(row);
            let text = TextFormat::new(field, cx.format_settings())
                .format(&value)
                .map_or("null".to_owned(), |text| quote_text(text.trim()));
            (field.name.as_str(), format!("{} {text}", field.name))
        };
        let (names, values): (Vec<_>, Vec<_>) = fields.map(describe).unzip();
        RowError::new(self.code, format!("no row of the table has the key {}", values.join(", ")))
            .with_fields(&names.join(", "))
    }
}
