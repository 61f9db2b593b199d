use samovar_database::{
    ConnectionGuard, Database, DbError, DbResult, Parameter, RowCounts, RowScript, RowScriptRunner, SqlTemplate,
};
use samovar_shared::steps::scripting::execute_sql::{CountFields, ExecuteRowSql, ExecuteSql};

use crate::common::connect::{RowResultCollector, build_parameter, connect};
use crate::prelude::*;

impl Operator for ExecuteSql {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let sql = if self.replace_variables { cx.substitute(&self.sql) } else { self.sql.to_string() };
        let database = connect_unless_preview(cx, &self.connection).await?;
        if !self.each_row {
            let counts = match database {
                Some(database) => {
                    acquire_autocommit_connection(&database).await?.run_script(&sql, self.single_statement).await?
                }
                None => RowCounts::default(),
            };
            let values: Vec<_> = iter_count_values(&self.counts, counts).collect();
            return cx.emit(Batch::repeat(cx.build_output_fields(self, &Fields::new()), &values, 1)?).await;
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let script =
            database.as_ref().map(|database| RowScriptBuilder::new(self, &sql, &input, database, cx)).transpose()?;
        let mut runner = RowScriptRunner::new(self.single_statement);
        while let Some(batch) = cx.next().await? {
            let mut collector = RowResultCollector::new(&batch, &fields);
            while !collector.get_pending_rows().is_empty() {
                let results = match script.as_ref().zip(database.as_ref()) {
                    Some((script, database)) => {
                        let window = collector.get_pending_rows().take(runner.window_size);
                        let scripts: Vec<_> =
                            window.map(|row| script.build_statements(&batch, row, database)).collect();
                        runner.run(&mut acquire_autocommit_connection(database).await?, &scripts).await
                    }
                    None => vec![Ok(RowCounts::default())],
                };
                for (row, counts) in collector.get_pending_rows().zip(results) {
                    collector
                        .push_result(cx, build_output_row(&batch, row, &self.counts, counts, "ExecSQL001")?)
                        .await?;
                }
            }
        }
        Ok(())
    }
}

/// Builds the SQL for each row, for a step that executes once per row.
struct RowScriptBuilder<'a> {
    step: &'a ExecuteSql,
    sql: &'a str,
    /// If parameters are bound, each statement takes all of them.
    templates: Vec<SqlTemplate>,
    parameters: Vec<(Parameter, TextFormat)>,
}

impl<'a> RowScriptBuilder<'a> {
    fn new(
        step: &'a ExecuteSql,
        sql: &'a str,
        input: &Fields,
        database: &Database,
        cx: &StepContext,
    ) -> StepResult<Self> {
        let mut parameters = Vec::new();
        for name in &step.arguments {
            let parameter = build_parameter(input, name, database)?;
            let format = TextFormat::new(&input[parameter.column_index], cx.format_settings());
            parameters.push((parameter, format));
        }
        if !step.binds && sql.matches('?').count() > parameters.len() {
            fail!(
                InvalidSetting,
                "the SQL has {} ? placeholders, and only {} parameters are selected",
                sql.matches('?').count(),
                parameters.len()
            );
        }
        let statements = if step.binds { database.split_statements(sql, step.single_statement)? } else { Vec::new() };
        let templates =
            statements.iter().map(|statement| SqlTemplate::new(&statement.sql, database.get_syntax())).collect();
        Ok(Self { step, sql, templates, parameters })
    }

    fn build_statements<'s>(&'s self, batch: &'s Batch, row: usize, database: &Database) -> RowScript<'s> {
        if self.step.binds {
            let bind_values = || self.parameters.iter().map(|(parameter, _)| parameter.bind_value(batch, row as u32));
            return self.templates.iter().map(|template| template.bind_values(bind_values().collect())).collect();
        }
        // Kettle replaces every `?`, even inside quotes.
        let mut fragments = self.sql.split('?');
        let mut sql = fragments.next().unwrap_or_default().to_owned();
        for (fragment, (parameter, format)) in fragments.zip(&self.parameters) {
            let text = format.format(&batch.column(parameter.column_index).get(row)).unwrap_or_default();
            let is_quoted = self.step.quotes && format.field().kind == ValueType::String;
            sql.extend([&if is_quoted { database.config.quote_literal(&text)? } else { text }, fragment]);
        }
        database.split_statements(&sql, self.step.single_statement)
    }
}

/// Acquires the connection in autocommit mode. On a shared SQLite file, statements may commit with another step's.
async fn acquire_autocommit_connection(database: &Database) -> DbResult<ConnectionGuard<'_>> {
    let mut connection = database.acquire_connection().await?;
    connection.commit().await?;
    Ok(connection)
}

impl Operator for ExecuteRowSql {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let database = connect_unless_preview(cx, &self.connection).await?;
        let result = run_each_row(self, cx, database.as_ref()).await;
        let Some(database) = database.map(|database| database.with_stop_token(&Default::default())) else {
            return result;
        };
        let mut connection = database.acquire_connection().await?;
        result.inspect_err(|_| connection.schedule_rollback())?;
        Ok(connection.commit().await?)
    }
}

async fn run_each_row(step: &ExecuteRowSql, cx: &mut StepContext, database: Option<&Database>) -> StepResult {
    let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
    let fields = cx.build_output_fields(step, &input);
    let column_index = find_column_index(&input, &step.sql_field)?;
    let format = TextFormat::new(&input[column_index], cx.format_settings());
    let mut runner = RowScriptRunner::new(step.single_statement);
    let mut success_count = 0;
    while let Some(batch) = cx.next().await? {
        let mut collector = RowResultCollector::new(&batch, &fields);
        while !collector.get_pending_rows().is_empty() {
            let read_row_sql = |row: usize| {
                let text = format.format(&batch.column(column_index).get(row)).unwrap_or_default();
                if !step.from_file {
                    return Ok(text);
                }
                let bytes = cx.files().resolve_url(&text).and_then(|path| cx.files().read(&path));
                Ok(String::from_utf8_lossy(&bytes.map_err(|cause| DbError::Statement(cause.to_string()))?).into_owned())
            };
            let texts = collector
                .get_pending_rows()
                .take(if step.from_file { 1 } else { runner.window_size })
                .map(read_row_sql);
            let results = match database {
                Some(database) => {
                    let split = |sql: String| {
                        database.split_statements(sql.trim_start_matches('\u{feff}'), step.single_statement)
                    };
                    let scripts: Vec<_> = texts.map(|sql| sql.and_then(split)).collect();
                    run_until_commit(&mut runner, database, &scripts, step.commit_size.max(0) as usize, success_count)
                        .await?
                }
                None => texts.map(|sql| sql.map(|_| RowCounts::default())).collect(),
            };
            for (row, counts) in collector.get_pending_rows().zip(results) {
                success_count += usize::from(counts.is_ok());
                collector
                    .push_result(cx, build_output_row(&batch, row, &step.counts, counts, "ExecSQLRow001")?)
                    .await?;
            }
        }
    }
    Ok(())
}

/// Runs a prefix of `scripts`, stopping where a commit is due. Kettle commits after a row if the `success_count` before
/// it is a multiple of `commit_size`.
async fn run_until_commit(
    runner: &mut RowScriptRunner,
    database: &Database,
    scripts: &[RowScript<'_>],
    commit_size: usize,
    success_count: usize,
) -> DbResult<Vec<DbResult<RowCounts>>> {
    let mut connection = database.acquire_connection().await?;
    // A commit after each single statement is equivalent to autocommit.
    let single_statement_count =
        scripts.iter().take_while(|script| script.as_ref().is_ok_and(|statements| statements.len() == 1)).count();
    let script_count = match commit_size {
        0 => scripts.len(),
        1 if single_statement_count > 0 => connection.commit().await.map(|()| single_statement_count)?,
        _ => connection.begin().await.map(|()| success_count.next_multiple_of(commit_size) - success_count + 1)?,
    };
    let results = runner.run(&mut connection, &scripts[..script_count.min(scripts.len())]).await;
    let is_due = (success_count + results.len() - 1).is_multiple_of(commit_size.max(1));
    if is_due && results.iter().all(Result::is_ok) {
        connection.commit().await?;
    }
    Ok(results)
}

async fn connect_unless_preview(cx: &StepContext, name: &str) -> StepResult<Option<Database>> {
    if !cx.io().allows_writes() {
        cx.logger().notice("a preview does not run this step's SQL");
        return Ok(None);
    }
    connect(cx, name).await.map(Some)
}

fn iter_count_values<'a>(fields: &CountFields, counts: RowCounts) -> impl Iterator<Item = Value<'a>> {
    let counts = fields.list_names().into_iter().zip([counts.updated, counts.inserted, counts.deleted, counts.read]);
    counts.filter(|(name, _)| !name.is_empty()).map(|(_, count)| Value::Integer(count as i64))
}

fn build_output_row<'a>(
    batch: &'a Batch,
    row: usize,
    fields: &CountFields,
    counts: DbResult<RowCounts>,
    code: &'static str,
) -> DbResult<Result<Vec<Value<'a>>, RowError>> {
    Ok(match counts {
        Ok(counts) => Ok(batch.iter_row(row).chain(iter_count_values(fields, counts)).collect()),
        Err(error) => Err(RowError::from_sql_error(code, error.into_statement_message()?)),
    })
}
