//! Database join and Dynamic SQL row.

use std::collections::HashMap;

use samovar_core::spill::SpillQueue;
use samovar_database::{Database, DbError, DbResult, Decoder, SqlTemplate, SqlType, Statement};
use samovar_runtime::Counter;
use samovar_shared::sql::read_only::is_read_only_query;
use samovar_shared::sql::{TokenKind, scan, script};
use samovar_shared::steps::lookup::database_join::{DatabaseJoin, DynamicSqlRow, JoinedQuery};

use crate::common::connect::{build_parameter, connect, report_processed_rows};
use crate::common::joiner::QueryJoiner;
use crate::prelude::*;

/// The maximum number of normalized dynamic queries whose type check is cached.
const MAX_CACHED_TYPE_CHECKS: usize = 1000;

async fn create_joiner(query: &JoinedQuery, code: &'static str, cx: &StepContext) -> StepResult<QueryJoiner> {
    let mut joiner = QueryJoiner::new(&connect(cx, &query.connection).await?, query.limit, code, cx);
    joiner.is_join = true;
    joiner.is_outer = query.outer_join;
    Ok(joiner)
}

impl Operator for DatabaseJoin {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut joiner = create_joiner(&self.query, "DBJOIN001", cx).await?;
        let database = joiner.database.clone();
        let sql = database.add_row_limit(&self.query.build_sql(cx.variables()), joiner.limit);
        let template = SqlTemplate::new(&sql, database.get_syntax());
        let can_pipeline = is_read_only_query(&sql, database.get_syntax());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let parameters = self
            .parameters
            .iter()
            .map(|parameter_setting| build_parameter(&input, &parameter_setting.field, &database))
            .collect::<StepResult<Vec<_>>>()?;
        while let Some(batch) = cx.next().await? {
            joiner.run(cx, &batch, can_pipeline, |row| template.bind_row(&parameters, &batch, row)).await?;
        }
        Ok(())
    }
}

impl Operator for DynamicSqlRow {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut joiner = create_joiner(&self.query, "DynamicSQLRow001", cx).await?;
        let database = joiner.database.clone();
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.sql_field)?;
        let format = TextFormat::new(&input[column_index], cx.format_settings());
        let columns = database
            .describe_query_columns(&self.query.build_sql(cx.variables()))
            .await
            .with_context(|| "the template")?;
        let mut type_checker = TypeChecker {
            expected: columns.iter().map(|metadata| metadata.to_field(&database.config)).collect(),
            cached_results: HashMap::new(),
        };
        let output = Arc::new(input.iter().chain(&type_checker.expected).cloned().collect::<Fields>());
        joiner.decoder = Some(Decoder::new(&database.config, columns));
        let mut last_sql = None;
        while let Some(batch) = cx.next().await? {
            let format_sql = |value: Value| {
                let sql = format.format(&value).unwrap_or_default();
                if self.query.replace_vars { cx.substitute(&sql) } else { sql }
            };
            let queries = batch.column(column_index).iter().map(format_sql).collect::<Vec<_>>();
            let mut start_row = 0;
            while let Some(sql) = queries.get(start_row) {
                if last_sql.as_ref() == Some(sql) {
                    join_cached_results(&mut joiner, cx, batch.slice(start_row, 1), &output).await?;
                    start_row += 1;
                    continue;
                }
                let can_pipeline_row = |row: &usize| {
                    let sql = &queries[*row];
                    let may_be_reused = self.reuses_result && queries.get(row + 1).is_none_or(|next| next == sql);
                    !may_be_reused
                        && is_read_only_query(sql, database.get_syntax())
                        && script::can_append_statement(sql, database.get_syntax())
                };
                let pipelined_count = (start_row..batch.len()).take_while(can_pipeline_row).count();
                let rows = batch.slice(start_row, pipelined_count.max(1));
                let mut checked_queries = Vec::new();
                for sql in &queries[start_row..][..rows.len()] {
                    checked_queries.push(
                        type_checker
                            .check_query(sql, &database)
                            .await
                            .map(|()| database.add_row_limit(sql, joiner.limit)),
                    );
                }
                let should_cache = self.reuses_result && pipelined_count == 0;
                joiner.cached_results = should_cache.then(|| SpillQueue::new(cx.memory_pool()));
                let build_query = |row: u32| checked_queries[row as usize].clone().map(Statement::from);
                joiner.run(cx, &rows, pipelined_count > 0, build_query).await?;
                last_sql = (should_cache && checked_queries[0].is_ok()).then(|| sql.clone());
                start_row += rows.len();
            }
        }
        Ok(())
    }
}

/// Joins the single row in `row` with the cached results.
async fn join_cached_results(
    joiner: &mut QueryJoiner,
    cx: &mut StepContext,
    row: Batch,
    output: &Arc<Fields>,
) -> StepResult {
    cx.add_to_counter(Counter::Input, 1);
    for index in 0.. {
        let Some(results) =
            joiner.cached_results.as_ref().map(|cached_results| cached_results.get(index)).transpose()?.flatten()
        else {
            break;
        };
        cx.emit(joiner.join_rows(cx, &row, vec![0; results.len()], &results)).await?;
    }
    report_processed_rows(cx, row, Rejects::default(), output).await
}

/// Checks the column types of each dynamic query against the template's.
struct TypeChecker {
    expected: Vec<Field>,
    /// Keyed by the query text, with the literals of its WHERE clause replaced by `?`.
    cached_results: HashMap<String, DbResult>,
}

impl TypeChecker {
    async fn check_query(&mut self, sql: &str, database: &Database) -> DbResult {
        let sql = script::trim_statement_end(sql, database.get_syntax());
        let mut is_in_where = false;
        let normalized_sql = scan(sql, database.get_syntax()).map(|(token, text)| {
            is_in_where |= text.eq_ignore_ascii_case("where");
            let is_value =
                text.starts_with('\'') || token == TokenKind::Word && text.bytes().all(|byte| byte.is_ascii_digit());
            if is_in_where && is_value { "?" } else { text }
        });
        let normalized_sql: String = normalized_sql.collect();
        if let Some(result) = self.cached_results.get(&normalized_sql) {
            return result.clone();
        }
        let columns = database.acquire_connection().await?.describe(&sql.into()).await?;
        let actual_columns: Vec<_> = columns
            .iter()
            .map(|metadata| (metadata.sql_type == SqlType::Untyped, metadata.to_field(&database.config)))
            .collect();
        let mismatch = actual_columns
            .iter()
            .zip(&self.expected)
            .find(|((is_untyped, actual), expected)| !is_untyped && actual.kind != expected.kind);
        let result = match mismatch {
            _ if !actual_columns.is_empty() && actual_columns.len() != self.expected.len() => {
                Err(format!("the query has {} columns, and the template {}", actual_columns.len(), self.expected.len()))
            }
            Some(((_, actual), expected)) => {
                Err(format!("the column {:?} is {}, and {} in the template", actual.name, actual.kind, expected.kind))
            }
            None => Ok(()),
        };
        if self.cached_results.len() == MAX_CACHED_TYPE_CHECKS {
            self.cached_results.clear();
        }
        self.cached_results.entry(normalized_sql).or_insert(result.map_err(DbError::Statement)).clone()
    }
}
