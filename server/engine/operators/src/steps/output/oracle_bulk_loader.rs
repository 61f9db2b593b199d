use std::io::Write;

use samovar_database::{Assignment, Change, Database, Parameter, Writer};
use samovar_shared::steps::output::oracle_bulk_loader::{DatePrecision, LoadAction, OracleBulkLoader, OracleColumn};

use super::truncation::{Truncation, wait_for_truncations};
use super::write_executor::{WriteExecutor, WritePlan};
use crate::common::connect::{connect_with_database_override, convert_column, pass_rows_through};
use crate::prelude::*;

impl Operator for OracleBulkLoader {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if !cx.io().allows_writes() {
            return pass_rows_through(cx).await;
        }
        if self.columns.is_empty() {
            fail!(InvalidSetting, "no columns are selected");
        }
        if cx.copy_count() > 1 && matches!(self.load_action, LoadAction::Insert | LoadAction::Replace) {
            fail!(InvalidSetting, "with several copies of the step, the load action must be Append or Truncate");
        }
        let parse_count = |label: &str, setting: &str| -> StepResult<u64> {
            let text = cx.substitute(setting);
            let Ok(count) = text.trim().parse() else {
                fail!(InvalidSetting, "the {label} is {text:?}, which is not a count")
            };
            Ok(count)
        };
        let commit_size = Some(parse_count("commit size", &self.commit_size)?).filter(|size| *size > 0);
        let max_errors = parse_count("maximum number of errors", &self.max_errors)?;
        let database = connect_with_database_override(cx, &self.target.connection, &self.database).await?;
        let mut executor = WriteExecutor::new(Writer::new(&database, commit_size.unwrap_or(u64::MAX)), "");
        executor.max_ignored_insert_errors = max_errors as usize;
        let mut rejected_records = Vec::new();
        let result = load_rows(self, cx, &database, &mut executor, &mut rejected_records).await;
        executor.finish(cx, result).await?;
        if rejected_records.is_empty() {
            return Ok(());
        }
        if !self.bad_file.is_empty() {
            let mut file = cx.files().write(&cx.files().resolve_url(&cx.substitute(&self.bad_file))?, false)?;
            file.write_all(rejected_records.concat().as_bytes())?;
            file.close()?;
        }
        if self.fail_on_warning {
            fail!(
                Sql,
                "the database rejected {} of the rows, and \"Fail on warning\" is enabled",
                rejected_records.len()
            );
        }
        Ok(())
    }
}

/// Converts an input field to the value that SQL*Loader would read from Kettle's data file.
struct LoadColumn {
    input_index: usize,
    /// They apply in order.
    converters: Vec<Converter>,
    /// The format of the converted value in the bad file.
    text_format: TextFormat,
}

impl LoadColumn {
    fn new(input: &Fields, name: &str, date_precision: DatePrecision, cx: &StepContext) -> StepResult<Self> {
        let input_index = find_column_index(input, name)?;
        let mask = match (input[input_index].kind, date_precision) {
            (ValueType::Date, DatePrecision::Date) => "yyyy-MM-dd",
            (ValueType::Date, DatePrecision::DateTime) => "yyyy-MM-dd HH:mm:ss.SSS",
            (ValueType::Timestamp, _) => "yyyy-MM-dd HH:mm:ss.SSSSSSSSS",
            _ => "",
        };
        let mut field = Field::new(name, input[input_index].kind);
        if !mask.is_empty() {
            field = field.with_mask(mask);
        }
        let text_field = field.clone_with_type(ValueType::String);
        let create_converter = |source, target| Converter::new(source, target, cx.format_settings());
        let converters = match (field.kind, date_precision) {
            (ValueType::Date, DatePrecision::Date) => {
                vec![create_converter(&field, &text_field), create_converter(&text_field, &field)]
            }
            (ValueType::Boolean, _) => vec![create_converter(&field, &text_field)],
            _ => Vec::new(),
        };
        let text_format = TextFormat::new(converters.last().map_or(&field, Converter::target), cx.format_settings());
        Ok(Self { input_index, converters, text_format })
    }

    fn convert(&self, batch: &Batch) -> StepResult<Column> {
        let convert = |column, converter| convert_column(&column, converter, "", &mut Rejects::default());
        self.converters.iter().try_fold(batch.column(self.input_index).clone(), convert)
    }
}

async fn load_rows(
    step: &OracleBulkLoader,
    cx: &mut StepContext,
    database: &Database,
    executor: &mut WriteExecutor,
    rejected_records: &mut Vec<String>,
) -> StepResult {
    let schema = cx.substitute(&step.target.schema);
    let name = cx.substitute(&step.target.table);
    let truncation = match step.load_action {
        LoadAction::Truncate => Some(Truncation::register(cx, database, &schema, &name).await?),
        _ => None,
    };
    let Some(input) = cx.peek_input_fields().await? else {
        truncation.into_iter().for_each(Truncation::skip);
        return Ok(());
    };
    let create_column = |column: &OracleColumn| LoadColumn::new(&input, &column.value.field, column.date_mask, cx);
    let columns: Vec<LoadColumn> = step.columns.iter().map(create_column).collect::<StepResult<_>>()?;
    if let Some(truncation) = truncation {
        truncation.execute(cx, database).await?;
    }
    wait_for_truncations(cx, database, &schema, &name).await?;
    let table = database.describe_table(&schema, &name).await?;
    prepare_table(step.load_action, &table.name, database).await?;

    let fields: Arc<Fields> = Arc::new(columns.iter().map(|column| column.text_format.field().clone()).collect());
    let assignments = step.columns.iter().enumerate().map(|(index, column)| {
        Assignment::new(&table, &column.value.column, Parameter::new(index, &fields[index], &database.config), database)
    });
    let insert_index = executor.add_change(Change::insert(&table, assignments.collect()));
    while let Some(batch) = cx.next().await? {
        let values = columns.iter().map(|column| column.convert(&batch)).collect::<StepResult<_>>()?;
        let values = Batch::new(fields.clone(), values, batch.len());
        let mut plan = WritePlan::new(&batch, true);
        plan.parameter_values = values.clone();
        (0..batch.len()).for_each(|row| plan.add_write(row, insert_index));
        let rejected_rows = executor.execute_plan(cx, plan).await?.rejected_rows;
        rejected_records.extend(rejected_rows.into_iter().map(|row| format_record(&columns, &values, row)));
    }
    Ok(())
}

async fn prepare_table(action: LoadAction, table: &str, database: &Database) -> StepResult {
    match action {
        LoadAction::Insert => {
            let row_count = database.query_first_value(format!("SELECT COUNT(*) FROM {table}"), ValueType::Integer);
            if !matches!(row_count.await?, Value::Integer(0)) {
                fail!(Sql, "the load action is Insert, but the table {table} is not empty; use Append");
            }
        }
        LoadAction::Replace => {
            let mut connection = database.acquire_connection().await?;
            connection.begin().await?;
            connection.execute(format!("DELETE FROM {table}")).await?;
        }
        LoadAction::Append | LoadAction::Truncate => {}
    }
    Ok(())
}

/// Formats a row as a line of SQL*Loader's data file.
fn format_record(columns: &[LoadColumn], values: &Batch, row: usize) -> String {
    let format_cell = |(index, column): (usize, &LoadColumn)| {
        let text = column.text_format.format(&values.column(index).get(row)).unwrap_or_default();
        format!("\"{}\"", text.replace('"', "\"\""))
    };
    columns.iter().enumerate().map(format_cell).collect::<Vec<_>>().join(",") + "\n"
}
