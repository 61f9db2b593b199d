//! Opens a step's database connection, and binds its fields to parameters.

use std::ops::Range;

use futures_util::FutureExt;
use samovar_core::error::StepError;
use samovar_database::{Assignment, ConnectionConfig, Database, Definition, Definitions, Parameter, Table};
use samovar_shared::steps::output::keyed::{KeyComparator, TableKey};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::lock_monitor::monitor_locks;
use crate::prelude::*;

pub async fn connect(cx: &StepContext, name: &str) -> StepResult<Database> {
    connect_with_definition(cx, &Definitions::read(cx.document(), cx.variables())?.get_by_name(name)?).await
}

/// Connects to `database_setting` instead of the connection's database, unless it expands to an empty name.
pub async fn connect_with_database_override(
    cx: &StepContext,
    name: &str,
    database_setting: &str,
) -> StepResult<Database> {
    let mut definition = Definitions::read(cx.document(), cx.variables())?.get_by_name(name)?;
    let database_name = cx.substitute(database_setting);
    if !database_name.trim().is_empty() {
        definition.connection.database.0 = database_name.trim().to_owned();
    }
    connect_with_definition(cx, &definition).await
}

/// Each step copy gets its own connection, except when the whole run is one transaction, and on SQLite, where a second
/// writer would block on the first until it times out.
pub async fn connect_with_definition(cx: &StepContext, definition: &Definition) -> StepResult<Database> {
    let build_config = || {
        ConnectionConfig::new(definition, cx.variables(), cx.io(), cx.logger()).map(|config| config.with_jvm(cx.jvm()))
    };
    let is_transactional = cx.document().get_info("unique_connections").eq_ignore_ascii_case("Y");
    let config = build_config()?;
    let shared_name = match config.get_capabilities().is_single_file {
        _ if !cx.io().allows_writes() => None,
        true => Some(config.format_file_key()),
        false => is_transactional.then(|| format!("{} {}", definition.connection.name, config.format_endpoint())),
    };
    let participant = if cx.copy_count() == 1 {
        format!("{:?}", cx.name())
    } else {
        format!("{:?} (copy {})", cx.name(), cx.copy_index())
    };
    let open_connection = async {
        let Some(name) = shared_name else {
            let database = Database::connect(config).await?;
            let closed = database.wait_until_closed();
            cx.add_completion_hook(Box::new(|_| closed.map(Ok).boxed()));
            return Ok(database);
        };
        let shared_connection = cx.get_or_create_shared(&name, || Mutex::new(None::<Database>));
        let mut shared_database = shared_connection.lock().await;
        if let Some(database) = &*shared_database {
            return Ok(database.share_with(config, &participant));
        }
        let database =
            shared_database.insert(Database::connect(build_config()?).await?).share_with(config, &participant);
        let shared_connection = shared_connection.clone();
        let stop_token = cx.stop_token().clone();
        cx.add_completion_hook(Box::new(move |succeeded| {
            async move { close_shared_connection(shared_connection.lock().await.take(), succeeded, stop_token).await }
                .boxed()
        }));
        if is_transactional {
            let mut connection = database.acquire_connection().await?;
            connection.begin().await?;
            connection.set_run_transaction(true);
        }
        Ok(database)
    };
    let open_result: StepResult<Database> =
        cx.stop_token().run_until_cancelled(open_connection).await.ok_or(StepError::Stopped)?;
    let database = open_result?.with_stop_token(cx.stop_token());
    if database.allows_writes() && !database.get_capabilities().is_single_file {
        monitor_locks(cx, &database);
    }
    Ok(database)
}

async fn close_shared_connection(
    database: Option<Database>,
    succeeded: bool,
    stop_token: CancellationToken,
) -> StepResult {
    let Some(database) = database else { return Ok(()) };
    if succeeded {
        let mut connection = database.acquire_connection().await?;
        connection.set_run_transaction(false);
        // A step may stop a run early with success, and that stop must not interrupt the commit.
        let stop_token = if stop_token.is_cancelled() { CancellationToken::new() } else { stop_token };
        match connection.commit_with_grace_period(&stop_token).await {
            Err(error) if error.is_commit_state_unknown() => {
                fail!("cannot tell whether the run's transaction was committed: {error}")
            }
            result => result.with_context(|| "cannot commit the run's transaction")?,
        }
    }
    database.close().await;
    Ok(())
}

/// Passes input rows through unchanged, which is what a writing step does in a preview.
pub async fn pass_rows_through(cx: &mut StepContext) -> StepResult {
    cx.map(|batch, _| Ok(batch.clone())).await
}

pub fn build_parameter(fields: &Fields, name: &str, database: &Database) -> StepResult<Parameter> {
    let index = find_column_index(fields, name)?;
    Ok(Parameter::new(index, &fields[index], &database.config))
}

pub fn build_parameters(fields: &Fields, database: &Database) -> Vec<Parameter> {
    fields.iter().enumerate().map(|(index, field)| Parameter::new(index, field, &database.config)).collect()
}

/// `names` has (column name, field name) pairs.
pub fn build_assignments<'a>(
    table: &Table,
    names: impl IntoIterator<Item = (&'a str, &'a str)>,
    fields: &Fields,
    database: &Database,
) -> StepResult<Vec<Assignment>> {
    let build_assignment =
        |(column, field)| Ok(Assignment::new(table, column, build_parameter(fields, field, database)?, database));
    names.into_iter().map(build_assignment).collect()
}

/// Returns the fields with which `key` compares its column.
pub fn list_compared_fields(key: &TableKey) -> Vec<&str> {
    match key.comparator {
        KeyComparator::IsNull | KeyComparator::IsNotNull => vec![],
        KeyComparator::Between => vec![&key.field, &key.upper_field],
        _ => vec![&key.field],
    }
}

/// Converts `column` with `converter`. A row that fails is added to `rejects` and becomes null.
pub fn convert_column(
    column: &Column,
    converter: &Converter,
    code: &'static str,
    rejects: &mut Rejects,
) -> StepResult<Column> {
    let kind = converter.target().kind;
    if converter.source().field().kind == kind {
        return Ok(column.clone());
    }
    let mut converted = samovar_core::batch::ColumnBuilder::new(kind, column.len());
    for (row, value) in column.iter().enumerate() {
        let value = converter.convert(value).map_err(|cause| rejects.add(row, RowError::new(code, cause)));
        converted.push(&value.unwrap_or_default())?;
    }
    Ok(converted.finish())
}

/// Reports `input` as processed to the runner, for rows whose output is emitted separately.
pub async fn report_processed_rows(
    cx: &mut StepContext,
    input: Batch,
    rejects: Rejects,
    output_fields: &Arc<Fields>,
) -> StepResult {
    let empty_output = BatchOutput::with_input_rows(Batch::new_null(output_fields.clone(), 0), Vec::new());
    cx.emit_processed(ProcessedBatch::new(input, empty_output, rejects)).await
}

/// Collects per-row results of a batch, and delivers them at its end or at the first error, which may end the step.
pub struct RowResultCollector {
    batch: Batch,
    output: BatchBuilder,
    rejects: Rejects,
    delivered_count: usize,
}

impl RowResultCollector {
    pub fn new(batch: &Batch, output_fields: &Arc<Fields>) -> Self {
        Self {
            batch: batch.clone(),
            output: BatchBuilder::new(output_fields.clone()),
            rejects: Rejects::default(),
            delivered_count: 0,
        }
    }

    /// Returns the rows that have no result yet.
    pub fn get_pending_rows(&self) -> Range<usize> {
        self.delivered_count + self.output.len()..self.batch.len()
    }

    /// Adds the complete output row, or the error, for the next input row.
    pub async fn push_result(
        &mut self,
        cx: &mut StepContext,
        row_result: Result<Vec<Value<'_>>, RowError>,
    ) -> StepResult {
        let is_error = row_result.is_err();
        let values = row_result.map_err(|error| self.rejects.add(self.output.len(), error));
        self.output.push(values.unwrap_or_default())?;
        let row_count = self.output.len();
        if is_error || self.delivered_count + row_count == self.batch.len() {
            let input = self.batch.slice(self.delivered_count, row_count);
            let rejects = std::mem::take(&mut self.rejects);
            self.delivered_count += row_count;
            cx.emit_processed(ProcessedBatch::new(input, self.output.finish(), rejects)).await?;
        }
        Ok(())
    }
}
