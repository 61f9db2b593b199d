//! Streams the results of one query per input row, optionally preceded by that row's fields.

use samovar_core::spill::SpillQueue;
use samovar_database::{Database, DbError, DbResult, Decoder, Pipeline, Statement};
use samovar_runtime::Counter;

use crate::common::connect::report_processed_rows;
use crate::prelude::*;

pub struct QueryJoiner {
    pub database: Database,
    /// None until a query has been described.
    pub decoder: Option<Decoder>,
    /// The maximum number of rows per result. 0 means no limit.
    pub limit: u64,
    /// A join keeps the input's fields, and counts the fetch that finds no more rows.
    pub is_join: bool,
    pub is_outer: bool,
    /// The step runs a single query, which may be abandoned once `limit` rows are read.
    pub is_only_query: bool,
    /// Caches the result rows for reuse.
    pub cached_results: Option<SpillQueue>,
    pub code: &'static str,
    /// For each output row that is not yet sent, its input row and its row in the decoder.
    pending_rows: Vec<(u32, Option<u32>)>,
    /// Output that is buffered until the shared connection is released.
    buffered_output: Option<SpillQueue>,
    fields: Option<Arc<Fields>>,
}

/// The progress through an input batch.
#[derive(Default)]
struct QueryProgress {
    row: usize,
    /// The number of rows fetched for the current input row.
    fetched_count: u64,
    error_message: Option<String>,
    rejects: Vec<(usize, String)>,
}

impl QueryJoiner {
    pub fn new(database: &Database, limit: i64, code: &'static str, cx: &StepContext) -> Self {
        Self {
            database: database.clone(),
            decoder: None,
            limit: limit.max(0) as u64,
            is_join: false,
            is_outer: false,
            is_only_query: false,
            cached_results: None,
            code,
            pending_rows: Vec::new(),
            buffered_output: database.is_shared().then(|| SpillQueue::new(cx.memory_pool())),
            fields: None,
        }
    }

    /// Runs the query that `build_query` builds for each row. `can_pipeline` means that each is one query with one
    /// result.
    pub async fn run<'a>(
        &mut self,
        cx: &mut StepContext,
        input: &Batch,
        can_pipeline: bool,
        build_query: impl Fn(u32) -> DbResult<Statement<'a>> + Send + Sync,
    ) -> StepResult {
        let mut progress = QueryProgress::default();
        let mut reported_count = 0;
        while progress.row < input.len() {
            let start_row = progress.row;
            let max_queries = if can_pipeline { input.len() - start_row } else { 1 };
            let result = match Pipeline::from_fn(max_queries, |index| {
                Ok(build_query((start_row + index) as u32)?.with_max_rows(self.limit as usize))
            }) {
                Ok(queries) => self.execute_queries(cx, input, queries, &mut progress).await,
                Err(error) => Err(error),
            };
            if let Err(error) = result {
                progress.error_message = Some(error.into_statement_message()?);
                self.finish_row(cx, &mut progress);
            }
            if progress.row < input.len() && progress.rejects.is_empty() {
                continue;
            }
            self.flush_output(cx, input).await?;
            while let Some(rows) = self.buffered_output.as_mut().map(SpillQueue::pop).transpose()?.flatten() {
                cx.emit(rows).await?;
            }
            let mut rejects = Rejects::default();
            for (row, message) in progress.rejects.drain(..) {
                if self.is_only_query {
                    fail!(Sql, "{message}");
                }
                rejects.add(row - reported_count, RowError::from_sql_error(self.code, message));
            }
            let fields = self.fields.as_ref().unwrap_or(input.fields());
            report_processed_rows(cx, input.slice(reported_count, progress.row - reported_count), rejects, fields)
                .await?;
            reported_count = progress.row;
        }
        Ok(())
    }

    async fn execute_queries(
        &mut self,
        cx: &mut StepContext,
        input: &Batch,
        queries: Pipeline<'_>,
        progress: &mut QueryProgress,
    ) -> DbResult {
        let database = self.database.clone();
        let start_row = progress.row;
        let query_count = queries.statements().len();
        queries.validate_read_only(&database)?;
        let mut connection = database.acquire_connection().await?;
        if self.decoder.is_none() {
            let columns = connection.describe_before_execution(&queries.statements()[0]).await?;
            self.decoder = columns.map(|columns| Decoder::new(&database.config, columns));
        }
        let batch_rows = cx.batch_rows();
        let mut results = connection.send_pipeline(queries).await?;
        let mut first_result_index = None;
        loop {
            let row = results.next_row().await;
            if self.decoder.is_none() && (row.is_ok() || results.get_columns().is_some()) {
                self.decoder = Some(Decoder::new(&database.config, results.get_columns().unwrap_or_default().to_vec()));
            }
            let result_index = results.count_completed();
            while progress.row < start_row + result_index.min(query_count - 1) {
                self.finish_row(cx, progress);
            }
            let Some(row) = row? else { break };
            // Of a procedure's results, only the first is read.
            let should_decode = (query_count > 1 || *first_result_index.get_or_insert(result_index) == result_index)
                && progress.error_message.is_none()
                && (self.limit == 0 || progress.fetched_count < self.limit);
            match &mut self.decoder {
                Some(decoder) if should_decode => {
                    progress.fetched_count += 1;
                    match decoder.push(row) {
                        Ok(()) => self.pending_rows.push((progress.row as u32, Some(decoder.count_rows() as u32 - 1))),
                        Err(error) => {
                            let cause = error.into_statement_message()?;
                            progress.error_message =
                                Some(format!("row {} of the result: {cause}", progress.fetched_count));
                        }
                    }
                    if decoder.is_full(batch_rows) {
                        self.flush_output(cx, input).await?;
                    }
                }
                _ if self.is_only_query && !database.is_shared() => break,
                _ => {}
            }
        }
        self.finish_row(cx, progress);
        Ok(())
    }

    fn finish_row(&mut self, cx: &StepContext, progress: &mut QueryProgress) {
        if let Some(message) = progress.error_message.take() {
            progress.rejects.push((progress.row, message));
        } else if self.is_join && (self.limit == 0 || progress.fetched_count < self.limit) {
            cx.add_to_counter(Counter::Input, 1);
            self.pending_rows
                .extend((self.is_outer && progress.fetched_count == 0).then_some((progress.row as u32, None)));
        }
        progress.row += 1;
        progress.fetched_count = 0;
    }

    /// Emits even an empty batch, since later steps may need its fields.
    async fn flush_output(&mut self, cx: &mut StepContext, input: &Batch) -> DbResult {
        let Some(results) = self.decoder.as_mut().map(Decoder::finish).transpose()? else { return Ok(()) };
        let (input_indexes, result_indexes): (Vec<_>, Vec<_>) = self.pending_rows.drain(..).unzip();
        let fetched_count = result_indexes.iter().flatten().count();
        cx.add_to_counter(Counter::Input, fetched_count);
        let results = if fetched_count == results.len() && fetched_count == result_indexes.len() {
            results
        } else {
            results.take(&result_indexes.into())
        };
        if let Some(cached_results) = &mut self.cached_results {
            cached_results.push(&results)?;
        }
        let output = self.join_rows(cx, input, input_indexes, &results);
        match &mut self.buffered_output {
            Some(buffered_output) => buffered_output.push(&output),
            None => cx.emit(output).await,
        }
        .map_err(DbError::from)
    }

    /// Appends each row of `results` to the input row at the corresponding `input_indexes` element.
    pub fn join_rows(&mut self, cx: &StepContext, input: &Batch, input_indexes: Vec<u32>, results: &Batch) -> Batch {
        let input_rows =
            if self.is_join { input.take(&input_indexes.into()) } else { Batch::without_fields(results.len()) };
        let fields = self.fields.get_or_insert_with(|| {
            let added_fields = results.fields().iter().map(|field| field.clone().with_origin(cx.name()));
            let mut fields: Fields = input_rows.fields().iter().cloned().chain(added_fields).collect();
            if self.is_join {
                fields.clear_sql_timestamps();
            }
            Arc::new(fields)
        });
        input_rows.extend(fields, results.columns().iter().cloned())
    }
}
