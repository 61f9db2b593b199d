use std::collections::HashMap;

use samovar_core::spill::SpillQueue;
use samovar_database::{Assignment, Change, Database, Writer};
use samovar_shared::steps::output::table_output::TableOutput;

use super::truncation::{Truncation, wait_for_truncations};
use super::write_executor::{WriteExecutor, WritePlan};
use crate::common::connect::{build_assignments, build_parameters, connect, pass_rows_through};
use crate::prelude::*;

impl Operator for TableOutput {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::from_field_list(self.specify_fields && !self.columns.is_empty())
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let commit_size =
            u64::try_from(cx.parse_integer_setting::<i64>("Commit size", &self.commit_size)?).unwrap_or(1);
        if !cx.io().allows_writes() && !self.return_keys {
            return pass_rows_through(cx).await;
        }
        cx.enable_coalescing();
        let database = connect(cx, &self.connection).await?;
        let is_batched = self.use_batch
            && commit_size > 0
            && !self.return_keys
            && !database.acquire_connection().await?.is_run_transaction()
            && !(cx.has_error_hop() && database.get_capabilities().isolates_rows_with_savepoints);
        let writer = Writer::new(&database, if commit_size == 0 { u64::MAX } else { commit_size });
        let mut executor =
            WriteExecutor::new(writer.with_counter_per_change(), if is_batched { "TOP0002" } else { "TOP001" });
        if self.ignore_errors && !is_batched && !cx.has_error_hop() {
            executor.max_ignored_insert_errors = usize::MAX;
        }
        executor.uncommitted_rows = is_batched.then(|| SpillQueue::new(cx.memory_pool()));
        let result = insert_all_rows(self, cx, &database, &mut executor).await;
        executor.finish(cx, result).await
    }
}

async fn insert_all_rows(
    step: &TableOutput,
    cx: &mut StepContext,
    database: &Database,
    executor: &mut WriteExecutor,
) -> StepResult {
    let schema = cx.substitute(&step.schema);
    let table = cx.substitute(&step.table);
    let should_truncate = step.truncate && !step.table_in_field && !step.partitioned && database.allows_writes();
    let truncation =
        if should_truncate { Some(Truncation::register(cx, database, &schema, &table).await?) } else { None };
    let input = cx.peek_input_fields().await?;
    if let Some(truncation) = truncation {
        truncation.execute(cx, database).await?;
    }
    let Some(input) = input else { return Ok(()) };
    let name_source = TableNameSource::from_step(step, &input, cx)?;
    let fields = cx.build_output_fields(step, &input);
    executor.key_column = (fields.len() > input.len()).then_some(input.len());
    let mut change_indexes = HashMap::<String, usize>::new();
    while let Some(batch) = cx.next().await? {
        let mut plan = WritePlan::new(&batch, true);
        plan.output =
            batch.extend(&fields, executor.key_column.map(|_| Column::new_null(ValueType::Integer, batch.len())));
        for row in 0..batch.len() {
            if matches!(name_source, TableNameSource::Fixed) && !change_indexes.is_empty() {
                plan.add_write(row, 0);
                continue;
            }
            let name = match name_source.resolve_table_name(&table, &batch, row) {
                Ok(name) => name,
                Err(cause) => {
                    plan.rejects.push((row, RowError::fatal(cause)));
                    break;
                }
            };
            if !change_indexes.contains_key(&name) {
                wait_for_truncations(cx, database, &schema, &name).await?;
                let table = database.describe_table(&schema, &name).await?;
                let assignments = match step.specify_fields {
                    true => build_assignments(
                        &table,
                        step.columns.iter().map(|column| (&*column.column, &*column.field)),
                        &input,
                        database,
                    )?,
                    false => {
                        let stored_parameters = build_parameters(&input, database)
                            .into_iter()
                            .filter(|parameter| name_source.is_stored_column(parameter.column_index));
                        stored_parameters
                            .map(|parameter| {
                                Assignment::new(&table, &input[parameter.column_index].name, parameter, database)
                            })
                            .collect()
                    }
                };
                let insert = Change::insert(&table, assignments)
                    .with_generated_key(step.return_keys.then(|| "*".to_owned()), database);
                change_indexes.insert(name.clone(), executor.add_change(insert));
            }
            plan.add_write(row, change_indexes[&name]);
        }
        executor.execute_plan(cx, plan).await?;
    }
    Ok(())
}

/// Where the name of each row's table comes from.
enum TableNameSource {
    Fixed,
    Field { column_index: usize, format: TextFormat, is_stored: bool },
    Period { column_index: usize, format: TextFormat },
}

impl TableNameSource {
    fn from_step(step: &TableOutput, input: &Fields, cx: &StepContext) -> StepResult<Self> {
        if step.table_in_field {
            let column_index = find_column_index(input, &cx.substitute(&step.table_field))?;
            let format = TextFormat::new(&input[column_index], cx.format_settings());
            return Ok(Self::Field { column_index, format, is_stored: step.stores_table_field });
        }
        if !step.partitioned {
            return Ok(Self::Fixed);
        }
        if !step.daily && !step.monthly {
            fail!(InvalidSetting, "select daily or monthly table partitioning");
        }
        let column_index = find_column_index(input, &cx.substitute(&step.date_field))?;
        if !input[column_index].kind.is_temporal() {
            fail!(
                IncompatibleFields,
                "the field {:?} selects the table partition, and must be a date",
                input[column_index].name
            );
        }
        let field = Field::new("", input[column_index].kind).with_mask(if step.daily { "yyyyMMdd" } else { "yyyyMM" });
        Ok(Self::Period { column_index, format: TextFormat::new(&field, cx.format_settings()) })
    }

    fn is_stored_column(&self, input_index: usize) -> bool {
        !matches!(self, Self::Field { column_index, is_stored: false, .. } if *column_index == input_index)
    }

    fn resolve_table_name(&self, resolve_table_name: &str, batch: &Batch, row: usize) -> Result<String, &'static str> {
        let format_field = |column_index: &usize, format: &TextFormat| {
            format.format(&batch.column(*column_index).get(row)).filter(|text| !text.is_empty())
        };
        match self {
            Self::Fixed => Ok(resolve_table_name.to_owned()),
            Self::Field { column_index, format, .. } => {
                format_field(column_index, format).ok_or("the field that names the table is empty")
            }
            Self::Period { column_index, format } => format_field(column_index, format)
                .map(|period| format!("{resolve_table_name}_{period}"))
                .ok_or("the date that selects the table partition is null"),
        }
    }
}
