//! The self-test of a database connection: value types, batches, errors, rollback and cancellation.
//!
//! Entry point: [`test_connection`].
//!
//! Invariants: it writes only to tables that it creates, whose names are random. It drops them through a new connection,
//! even after a failure or a stop. Every reported text is redacted.

use std::sync::Arc;
use std::time::{Duration, Instant};

use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::error::{StepError, StepResult, fail};
use samovar_core::log::Logger;
use samovar_database::{Assignment, Change, ConnectionConfig, Database, Parameter, RowWrite, Writer};
use samovar_runtime::RunRequest;
use samovar_shared::api::run::LogLevel;
use samovar_shared::value::{Converter, Field, Fields, FormatSettings, TextFormat, Value, ValueType};
use tokio_util::sync::CancellationToken;

use super::database::build_connection_config;

const BATCH_ROW_COUNT: i64 = 2000;
const ERROR_ROW_COUNT: i64 = 100;
const REJECTED_ROW: i64 = 50;
/// The slow query joins this many rows three times. It is bounded, since cancellation may not work.
const SLOW_QUERY_ROW_COUNT: i64 = 600;
const CANCEL_DELAY: Duration = Duration::from_millis(300);
const CANCEL_TIMEOUT: Duration = Duration::from_secs(5);

/// The check's name, the field's type, length and precision, and a value in the type's default format.
const TYPE_SAMPLES: [(&str, ValueType, i32, i32, &str); 9] = [
    ("String", ValueType::String, 50, -1, "it's \"a\" \\n; -- ?\n{x}"),
    ("Unicode String", ValueType::String, 50, -1, "größe 数据"),
    ("Integer", ValueType::Integer, 18, 0, "-123456789012345678"),
    ("Number", ValueType::Number, 10, 2, "-12345.25"),
    ("BigNumber", ValueType::BigNumber, 25, 4, "12345678901234567890.0625"),
    ("Date", ValueType::Date, -1, -1, "2024/02/29 13:04:05.000"),
    ("Timestamp", ValueType::Timestamp, -1, -1, "2024/02/29 13:04:05.000000000"),
    ("Boolean", ValueType::Boolean, -1, -1, "Y"),
    ("Binary", ValueType::Binary, -1, -1, "a\0\u{1}b"),
];

pub enum CheckResult {
    Passed(String),
    Skipped(String),
    Failed(String),
}

/// Tests the connection `name`, as the run of `request` would define it. Calls `report` after each check.
pub async fn test_connection(
    request: &RunRequest,
    name: &str,
    stop_token: &CancellationToken,
    report: &mut dyn FnMut(&str, CheckResult),
) {
    let logger = Logger::new(LogLevel::Nothing, None);
    let mut report = |check: &str, result: StepResult<CheckResult>| {
        let mut result = result.unwrap_or_else(|error| CheckResult::Failed(error.to_string()));
        let (CheckResult::Passed(text) | CheckResult::Skipped(text) | CheckResult::Failed(text)) = &mut result;
        *text = samovar_shared::secrets::redact_text(&logger.redact_secrets(text));
        report(check, result);
    };
    let connect = async { Database::connect(build_connection_config(request, name, true, &logger)?).await };
    let database = match stop_token.run_until_cancelled(connect).await.unwrap_or(Err(StepError::Stopped)) {
        Ok(database) => database.with_stop_token(stop_token),
        Err(error) => return report("connect", Err(error)),
    };
    report("connect", Ok(CheckResult::Passed(database.config.format_endpoint())));
    let config = ConnectionConfig::clone(&database.config);
    let mut tables = ScratchTables::default();
    for (check, kind, length, precision, text) in TYPE_SAMPLES {
        let field = Field::new("sample", kind).with_size(length, precision);
        report(check, check_round_trip(&database, &mut tables, field, text).await);
    }
    report("batch", check_batch(&database, &mut tables).await);
    report("rejected row", check_rejected_row(&database, &mut tables).await);
    report("rollback", check_rollback(&database, &mut tables).await);
    report("cancel", check_cancellation(database, &mut tables, stop_token).await);
    report("clean up", tables.drop_all(config).await);
}

/// The names of the tables that may have been created.
#[derive(Default)]
struct ScratchTables(Vec<String>);

impl ScratchTables {
    fn reserve_name(&mut self) -> StepResult<String> {
        let suffix = getrandom::u64().map_err(StepError::new)? >> 16;
        Ok(self.0.push_mut(format!("samovar_test_{suffix:012x}")).clone())
    }

    /// Creates a table with the column `id`, which is not nullable.
    async fn create_id_table(&mut self, database: &Database) -> StepResult<String> {
        let name = self.reserve_name()?;
        let (table, column) = (database.qualify_name("", &name), database.quote_identifier("id"));
        execute_statement(database, format!("CREATE TABLE {table} ({column} INTEGER NOT NULL)")).await?;
        Ok(name)
    }

    async fn drop_all(self, config: ConnectionConfig) -> StepResult<CheckResult> {
        let connect_result = Database::connect(config).await;
        let mut failures = Vec::new();
        for name in &self.0 {
            let result = match &connect_result {
                Ok(database) => drop_table(database, name).await.map_err(|error| error.to_string()),
                Err(error) => Err(error.to_string()),
            };
            failures.extend(result.err().map(|cause| (name.as_str(), cause)));
        }
        if let Ok(database) = connect_result {
            database.close().await;
        }
        let (names, causes): (Vec<_>, Vec<_>) = failures.into_iter().unzip();
        match causes.first() {
            Some(cause) => fail!("drop these tables if they exist: {}; {cause}", names.join(", ")),
            None => Ok(CheckResult::Passed(String::new())),
        }
    }
}

async fn execute_statement(database: &Database, sql: String) -> StepResult {
    database.acquire_connection().await?.execute(sql).await?;
    Ok(())
}

async fn drop_table(database: &Database, name: &str) -> StepResult {
    if database.table_exists("", name).await? {
        execute_statement(database, format!("DROP TABLE {}", database.qualify_name("", name))).await?;
    }
    Ok(())
}

fn build_batch<'a>(field: Field, values: impl IntoIterator<Item = Value<'a>>) -> StepResult<Batch> {
    let mut builder = BatchBuilder::new(Arc::new(Fields::from(vec![field])));
    values.into_iter().try_for_each(|value| builder.push([value]))?;
    Ok(builder.finish())
}

/// Returns a batch of the IDs from 0 up to `row_count`, with null instead of `null_id`.
fn build_id_batch(row_count: i64, null_id: Option<i64>) -> StepResult<Batch> {
    let values = (0..row_count).map(|id| if Some(id) == null_id { Value::Null } else { Value::Integer(id) });
    build_batch(Field::new("id", ValueType::Integer), values)
}

/// Inserts `batch`, which has one field, as Table output does. Returns the uncommitted writer and the rejected rows.
async fn insert_batch(database: &Database, name: &str, batch: &Batch) -> StepResult<(Writer, Vec<(usize, String)>)> {
    let table = database.describe_table("", name).await?;
    let field = &batch.fields()[0];
    let assignment = Assignment::new(&table, &field.name, Parameter::new(0, field, &database.config), database);
    let changes = [Change::insert(&table, vec![assignment])];
    let writes: Vec<_> = (0..batch.len() as u32).map(|row| RowWrite { row, change_index: 0 }).collect();
    let mut writer = Writer::new(database, u64::MAX);
    let mut rejected_rows = Vec::new();
    let mut index = 0;
    while index < writes.len() {
        let result = writer.apply_writes(&changes, batch, &writes[index..], true).await?;
        index += result.applied_count;
        if let Some(message) = result.error_message {
            rejected_rows.push((index, message));
            index += 1;
        }
    }
    Ok((writer, rejected_rows))
}

/// Inserts and commits `batch`, and fails if any row is rejected.
async fn store_batch(database: &Database, name: &str, batch: &Batch) -> StepResult {
    let (mut writer, rejected_rows) = insert_batch(database, name, batch).await?;
    // A rollback would make the connection's handle unusable for the remaining checks.
    writer.finish(Ok(())).await?;
    rejected_rows.into_iter().next().map_or(Ok(()), |(_, message)| Err(StepError::new(message)))
}

async fn require_row_count(database: &Database, name: &str, expected: i64) -> StepResult {
    let query = format!("SELECT COUNT(*) FROM {}", database.qualify_name("", name));
    match database.query_first_value(query, ValueType::Integer).await? {
        Value::Integer(actual) if actual == expected => Ok(()),
        actual => fail!("expected {expected} rows in the table, but the count is {actual:?}"),
    }
}

/// Stores `text` and a null in a column that the SQL button would create for `field`, and reads them back.
async fn check_round_trip(
    database: &Database,
    tables: &mut ScratchTables,
    field: Field,
    text: &str,
) -> StepResult<CheckResult> {
    // The run's locale and masks must not affect the samples.
    let format_settings = FormatSettings::new(&|_| None);
    let text_field = Field::new("", field.kind).with_symbols(".", ",", "");
    let format = TextFormat::new(&text_field, &format_settings);
    let value = format.parse(text)?;
    let expected = [Some(text.to_owned()), None];
    let batch = build_batch(field.clone(), [value, Value::Null])?;

    let name = tables.reserve_name()?;
    let statements = database.build_table_ddl("", &name, batch.fields(), &[]).await?;
    if statements.iter().any(|statement| statement.contains(" UNKNOWN")) {
        return Ok(CheckResult::Skipped("the dialect has no such column type".to_owned()));
    }
    for statement in statements {
        execute_statement(database, statement).await?;
    }
    store_batch(database, &name, &batch).await?;
    let query = format!("SELECT * FROM {}", database.qualify_name("", &name));
    let (_, _, batches) = database.query_with_columns(&query, true, expected.len()).await?;
    let mut actual = Vec::new();
    for batch in &batches {
        let converter = Converter::new(&batch.fields()[0], &text_field, &format_settings);
        for value in batch.column(0).iter() {
            actual.push(format.format(&converter.convert(value)?));
        }
    }
    actual.sort_by_key(Option::is_none);
    if actual != expected {
        fail!("wrote {expected:?}, but read {actual:?}");
    }
    Ok(CheckResult::Passed(String::new()))
}

async fn check_batch(database: &Database, tables: &mut ScratchTables) -> StepResult<CheckResult> {
    let name = tables.create_id_table(database).await?;
    let start_time = Instant::now();
    store_batch(database, &name, &build_id_batch(BATCH_ROW_COUNT, None)?).await?;
    let duration = start_time.elapsed();
    require_row_count(database, &name, BATCH_ROW_COUNT).await?;
    Ok(CheckResult::Passed(format!("{BATCH_ROW_COUNT} rows in {} ms", duration.as_millis())))
}

async fn check_rejected_row(database: &Database, tables: &mut ScratchTables) -> StepResult<CheckResult> {
    let name = tables.create_id_table(database).await?;
    let batch = build_id_batch(ERROR_ROW_COUNT, Some(REJECTED_ROW))?;
    let (mut writer, rejected_rows) = insert_batch(database, &name, &batch).await?;
    writer.finish(Ok(())).await?;
    let rejected_indexes: Vec<_> = rejected_rows.iter().map(|(index, _)| *index as i64).collect();
    if rejected_indexes != [REJECTED_ROW] {
        fail!("expected only the row at index {REJECTED_ROW} to be rejected, but got {rejected_indexes:?}");
    }
    require_row_count(database, &name, ERROR_ROW_COUNT - 1).await?;
    Ok(CheckResult::Passed(format!("the other {} rows of the batch are stored", ERROR_ROW_COUNT - 1)))
}

async fn check_rollback(database: &Database, tables: &mut ScratchTables) -> StepResult<CheckResult> {
    let name = tables.create_id_table(database).await?;
    // A handle that has rolled back accepts no more writes, so this check uses one of its own.
    let participant = database.share_with(ConnectionConfig::clone(&database.config), "rollback");
    insert_batch(&participant, &name, &build_id_batch(ERROR_ROW_COUNT, None)?).await?;
    participant.acquire_connection().await?.schedule_rollback();
    require_row_count(database, &name, 0).await?;
    Ok(CheckResult::Passed(String::new()))
}

/// Stops a slow query, which closes `database`, and checks that the query no longer locks its table.
async fn check_cancellation(
    database: Database,
    tables: &mut ScratchTables,
    stop_token: &CancellationToken,
) -> StepResult<CheckResult> {
    let name = tables.create_id_table(&database).await?;
    store_batch(&database, &name, &build_id_batch(SLOW_QUERY_ROW_COUNT, None)?).await?;
    let (table, id) = (database.qualify_name("", &name), database.quote_identifier("id"));
    let query = format!(
        "SELECT COUNT(*) FROM {table} a, {table} b, {table} c WHERE a.{id} + b.{id} + c.{id} > a.{id} * b.{id}"
    );
    let config = ConnectionConfig::clone(&database.config);
    let query_token = stop_token.child_token();
    let database = database.with_stop_token(&query_token);
    let cancel_after_delay = async {
        tokio::time::sleep(CANCEL_DELAY).await;
        query_token.cancel();
        std::future::pending().await
    };
    let query_result = tokio::select! {
        result = database.query_first_value(query, ValueType::Integer) => result,
        result = cancel_after_delay => result,
    };
    let start_time = Instant::now();
    database.close().await;
    match query_result {
        Err(StepError::Stopped) if !stop_token.is_cancelled() => {}
        Err(error) => return Err(error),
        Ok(_) => return Ok(CheckResult::Skipped("the query ended before it could be cancelled".to_owned())),
    }
    let database = Database::connect(config).await?.with_stop_token(stop_token);
    let drop_result = tokio::time::timeout(CANCEL_TIMEOUT, drop_table(&database, &name)).await;
    let duration = start_time.elapsed();
    database.close().await;
    let Ok(drop_result) = drop_result else {
        fail!("the query still locked its table {} s after it was cancelled", CANCEL_TIMEOUT.as_secs())
    };
    drop_result.map(|()| CheckResult::Passed(format!("its table was unlocked after {} ms", duration.as_millis())))
}
