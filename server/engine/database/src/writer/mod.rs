//! Applies writes in bulk, with the same result as one statement per write.
//!
//! A chunk of writes is applied in bulk inside a savepoint. If the database rejects it, the chunk size shrinks until
//! single-row statements identify the failing write. Commits that fall inside a chunk are merged into one.
//! A native driver applies a chunk as multi-row statements, and a JDBC driver as batches.

mod batches;

use std::collections::{BTreeMap, VecDeque};

use samovar_core::batch::Batch;
use samovar_core::error::{StepError, StepResult};
use samovar_shared::api::run::LogLevel;

use crate::change::Change;
use crate::connection::{ConnectionGuard, Database, MAX_PIPELINE_STATEMENTS, Pipeline, StatementResult};
use crate::driver::{Control, Savepoint};
use crate::error::{DbError, DbResult};

/// Fewer writes are sent as single-row statements, which take fewer round trips.
pub const MIN_BULK_ROWS: usize = 32;
const RELEASE_SAVEPOINT: Control = Control::ReleaseSavepoint(Savepoint::Chunk);

#[derive(Clone, Copy)]
pub struct RowWrite {
    pub row: u32,
    /// An index into the changes.
    pub change_index: usize,
}

#[derive(Default)]
pub struct ApplyResult {
    /// The number of writes that succeeded.
    pub applied_count: usize,
    /// The error message of the next write, if it was rejected.
    pub error_message: Option<String>,
    /// The rows after which there was a commit.
    pub commit_rows: Vec<u32>,
    /// One for each insert that returns a generated key.
    pub generated_keys: Vec<Option<i64>>,
}

pub struct Writer {
    pub database: Database,
    /// 1 is autocommit.
    commit_size: u64,
    has_counter_per_change: bool,
    /// The writes since the last commit that each counter caused.
    commit_counters: Vec<u64>,
    /// The number of writes to attempt in one chunk.
    bulk_row_count: usize,
    written_count: u64,
    bulk_written_count: u64,
    committed_count: u64,
    /// The value of `written_count` at the last commit request. On a shared connection, that commit may be deferred.
    written_count_at_commit: u64,
    /// The number of further writes that may have been committed by a request that received no response.
    unknown_commit_count: u64,
    /// The number of affected table rows.
    pub affected_row_count: u64,
    last_placeholder_key: i64,
    /// For the next writes, which were part of a failed batch that could not be rolled back: the number of affected
    /// rows, or None if the write failed.
    batch_results: VecDeque<Option<u64>>,
}

impl Writer {
    pub fn new(database: &Database, commit_size: u64) -> Self {
        Self {
            database: database.clone(),
            commit_size: commit_size.max(1),
            has_counter_per_change: false,
            commit_counters: Vec::new(),
            bulk_row_count: usize::MAX,
            written_count: 0,
            bulk_written_count: 0,
            committed_count: 0,
            written_count_at_commit: 0,
            unknown_commit_count: 0,
            affected_row_count: 0,
            last_placeholder_key: 0,
            batch_results: VecDeque::new(),
        }
    }

    /// Commits whenever one change alone has reached the commit size, as Table output does for each of its tables.
    pub fn with_counter_per_change(self) -> Self {
        Self { has_counter_per_change: true, ..self }
    }

    /// Returns a substitute for a generated key in a preview: -1, -2 and so on.
    pub fn next_placeholder_key(&mut self) -> i64 {
        if self.last_placeholder_key == 0 {
            self.database
                .config
                .logger
                .notice("a preview does not generate keys in the database: negative numbers are used as placeholders");
        }
        self.last_placeholder_key -= 1;
        self.last_placeholder_key
    }

    /// Applies `writes` in order, up to the first rejected one. `are_independent` means that no two affect the same
    /// row.
    pub async fn apply_writes(
        &mut self,
        changes: &[Change],
        batch: &Batch,
        writes: &[RowWrite],
        are_independent: bool,
    ) -> DbResult<ApplyResult> {
        let database = self.database.clone();
        let mut result = ApplyResult::default();
        if !database.allows_writes() {
            let key_returning_writes = writes.iter().filter(|write| changes[write.change_index].returns_key());
            return Ok(ApplyResult {
                applied_count: writes.len(),
                generated_keys: key_returning_writes.map(|_| Some(self.next_placeholder_key())).collect(),
                ..result
            });
        }
        self.commit_counters.resize(changes.len(), 0);
        let can_use_bulk = writes.len() >= MIN_BULK_ROWS && self.can_use_bulk(changes, writes, are_independent).await?;
        while result.applied_count < writes.len() && result.error_message.is_none() {
            let remaining_writes = &writes[result.applied_count..];
            let mut connection = database.acquire_connection().await?;
            self.update_committed_count(&connection);
            let is_resuming = !self.batch_results.is_empty();
            let is_bulk =
                can_use_bulk && !is_resuming && remaining_writes.len().min(self.bulk_row_count) >= MIN_BULK_ROWS;
            // Without a savepoint, a batch may apply writes that follow a rejected one, so it must not contain a commit.
            let can_merge_commits = is_bulk && (connection.has_savepoints() || !connection.has_batches());
            let max_writes = if is_resuming {
                self.batch_results.len()
            } else if is_bulk {
                self.bulk_row_count
            } else if can_use_bulk {
                MIN_BULK_ROWS
            } else {
                MAX_PIPELINE_STATEMENTS
            };
            let commit_indexes = self.find_commit_indexes(&remaining_writes[..remaining_writes.len().min(max_writes)]);
            // A chunk ends at a commit, if it contains one. Single-row statements can cross a commit only in
            // autocommit.
            let commit_index =
                if can_merge_commits || self.commit_size == 1 { commit_indexes.last() } else { commit_indexes.first() };
            let chunk = &remaining_writes
                [..commit_index.map_or(remaining_writes.len().min(max_writes), |commit_index| commit_index + 1)];
            if is_bulk || self.commit_size > 1 {
                connection.begin().await?;
            }
            let applied_count = match is_bulk {
                _ if is_resuming => self.resume_batch(changes, batch, chunk, &mut connection, &mut result).await?,
                true if connection.has_batches() => {
                    self.apply_as_batches(changes, batch, chunk, are_independent, &mut connection).await?
                }
                true => self.apply_in_bulk(changes, batch, chunk, &mut connection).await?,
                false => self.apply_individually(changes, batch, chunk, &mut connection, &mut result).await?,
            };
            self.bulk_row_count = if applied_count == chunk.len() {
                self.bulk_row_count.max(MIN_BULK_ROWS / 2).saturating_mul(2)
            } else {
                chunk.len() / 4
            };
            for write in &chunk[..applied_count] {
                let counter_index = self.get_counter_index(write);
                if increment_counter(&mut self.commit_counters, counter_index, self.commit_size) {
                    result.commit_rows.push(write.row);
                }
            }
            result.applied_count += applied_count;
            self.written_count += applied_count as u64;
            if commit_indexes.first().is_some_and(|commit| *commit < applied_count) {
                self.commit(&mut connection).await?;
            } else if applied_count > 0 && changes[chunk[0].change_index].get_table().is_non_transactional {
                self.committed_count = self.written_count;
            }
        }
        Ok(result)
    }

    async fn can_use_bulk(&self, changes: &[Change], writes: &[RowWrite], are_independent: bool) -> DbResult<bool> {
        let config = &self.database.config;
        let mut connection = self.database.acquire_connection().await?;
        let can_batch =
            connection.has_batches() && (connection.has_savepoints() || self.commit_size >= MIN_BULK_ROWS as u64);
        let allows_bulk = |change: &Change| {
            let is_allowed = match config.driver.is_jdbc() {
                true => can_batch && change.allows_batches(),
                false => are_independent && change.allows_bulk(config),
            };
            is_allowed && !(self.commit_size == 1 && change.stores_current_time())
        };
        let bulk_allowed: Vec<_> = changes.iter().map(allows_bulk).collect();
        Ok(writes.iter().all(|write| bulk_allowed[write.change_index]))
    }

    fn get_counter_index(&self, write: &RowWrite) -> usize {
        if self.has_counter_per_change { write.change_index } else { 0 }
    }

    /// Returns the indexes of the `writes` after which a commit is due, if all succeed.
    fn find_commit_indexes(&self, writes: &[RowWrite]) -> Vec<usize> {
        let mut commit_counters = self.commit_counters.clone();
        (0..writes.len())
            .filter(|index| {
                increment_counter(&mut commit_counters, self.get_counter_index(&writes[*index]), self.commit_size)
            })
            .collect()
    }

    /// Applies all of `writes` or none, and returns the number applied.
    async fn apply_in_bulk(
        &mut self,
        changes: &[Change],
        batch: &Batch,
        writes: &[RowWrite],
        connection: &mut ConnectionGuard<'_>,
    ) -> DbResult<usize> {
        create_savepoint(connection).await?;
        let mut affected_row_count = 0;
        for (change_index, rows) in group_by_change(changes, writes) {
            match changes[change_index].apply_in_bulk(batch, &rows, connection).await {
                Ok(row_count) => affected_row_count += row_count,
                Err(error) => return roll_back_chunk(error, connection).await.map(|()| 0),
            }
        }
        Ok(self.complete_chunk(writes.len(), affected_row_count, connection))
    }

    /// Returns `write_count`.
    fn complete_chunk(
        &mut self,
        write_count: usize,
        affected_row_count: u64,
        connection: &mut ConnectionGuard<'_>,
    ) -> usize {
        if connection.has_savepoints() {
            connection.defer_controls(&[RELEASE_SAVEPOINT]);
        }
        self.affected_row_count += affected_row_count;
        self.bulk_written_count += write_count as u64;
        write_count
    }

    /// Pipelines one statement for each write in a prefix of `writes`, and returns the number that succeeded.
    async fn apply_individually(
        &mut self,
        changes: &[Change],
        batch: &Batch,
        writes: &[RowWrite],
        connection: &mut ConnectionGuard<'_>,
        result: &mut ApplyResult,
    ) -> DbResult<usize> {
        let config = &connection.database.config;
        let get_change = |index: usize| &changes[writes[index].change_index];
        let pipeline = Pipeline::from_fn(writes.len(), |index| {
            Ok(get_change(index).build_statement(batch, writes[index].row, config))
        })?;
        let is_autocommitted =
            get_change(0).get_table().is_non_transactional || self.commit_size == 1 && !connection.is_in_transaction();
        let statement_count = pipeline.statements().len();
        let (sent_count, statement_results) = match connection.send_pipeline(pipeline).await {
            Ok(results) => (statement_count, results.collect(1).await),
            Err(error) => (0, vec![Err(error)]),
        };
        let mut applied_count = 0;
        for statement_result in statement_results {
            match statement_result {
                Ok(StatementResult { rows, completion, .. }) => {
                    if get_change(applied_count).returns_key() {
                        let returned_key = rows.first().and_then(|row| row.get_cell(0).to_integer());
                        result.generated_keys.push(returned_key.or(completion.generated_key));
                    }
                    self.affected_row_count += completion.affected_row_count;
                    applied_count += 1;
                }
                Err(DbError::Statement(message)) => result.error_message = Some(message),
                Err(error) => {
                    if is_autocommitted {
                        self.committed_count = self.written_count + applied_count as u64;
                        self.unknown_commit_count =
                            if error.is_commit_state_unknown() { (sent_count - applied_count) as u64 } else { 0 };
                    }
                    return Err(error);
                }
            }
        }
        Ok(applied_count)
    }

    async fn commit(&mut self, connection: &mut ConnectionGuard<'_>) -> DbResult {
        connection.commit_with_grace_period(&self.database.stop_token).await.inspect_err(|error| {
            self.unknown_commit_count =
                if error.is_commit_state_unknown() { self.written_count - self.committed_count } else { 0 };
        })?;
        self.written_count_at_commit = self.written_count;
        self.update_committed_count(connection);
        Ok(())
    }

    fn update_committed_count(&mut self, connection: &ConnectionGuard<'_>) {
        if connection.is_committed() {
            self.committed_count = self.committed_count.max(self.written_count_at_commit);
        }
    }

    /// Commits the remaining writes if `step_result` is Ok. Otherwise rolls them back, and appends the committed row
    /// count to the error.
    pub async fn finish(&mut self, step_result: StepResult) -> StepResult {
        let database = self.database.clone().with_stop_token(&Default::default());
        let bulk_summary = format!("{} of {} writes were applied in bulk", self.bulk_written_count, self.written_count);
        database.config.logger.write(LogLevel::Detailed, &bulk_summary);
        let mut connection = database.acquire_connection().await?;
        self.update_committed_count(&connection);
        let Err(error) = (match step_result {
            Ok(()) => self.commit(&mut connection).await.map_err(Into::into),
            failure => failure,
        }) else {
            return Ok(());
        };
        connection.schedule_rollback();
        let mut commit_summary = match self.committed_count {
            _ if !database.allows_writes() => return Err(error),
            1 => "1 row had been committed".to_owned(),
            row_count => format!("{row_count} rows had been committed"),
        };
        if self.unknown_commit_count > 0 {
            commit_summary += &format!(
                "; commit state of {} more rows is unknown: no response from the database",
                self.unknown_commit_count
            );
        }
        match error {
            StepError::Failed(cause) => {
                Err(cause.map_message(|message| format!("{}; {commit_summary}", message.trim_end_matches('.'))).into())
            }
            StepError::Stopped => {
                database.config.logger.notice(format!("stopped; {commit_summary}"));
                Err(StepError::Stopped)
            }
        }
    }
}

/// Returns each change's index and rows, in the order of `ChangeKind`.
fn group_by_change(changes: &[Change], writes: &[RowWrite]) -> Vec<(usize, Vec<u32>)> {
    let mut groups = BTreeMap::<_, Vec<u32>>::new();
    for group in writes.chunk_by(|a, b| a.change_index == b.change_index) {
        let change_index = group[0].change_index;
        groups
            .entry((changes[change_index].kind, change_index))
            .or_default()
            .extend(group.iter().map(|write| write.row));
    }
    groups.into_iter().map(|((_, change_index), rows)| (change_index, rows)).collect()
}

/// Precedes a chunk with a savepoint, if the database has them.
async fn create_savepoint(connection: &mut ConnectionGuard<'_>) -> DbResult {
    let control = connection.has_savepoints().then_some(Control::CreateSavepoint(Savepoint::Chunk));
    connection.execute_controls(control.as_slice()).await
}

/// Undoes a chunk so that it can be retried with fewer rows, or propagates `error` if it cannot.
async fn roll_back_chunk(error: DbError, connection: &mut ConnectionGuard<'_>) -> DbResult {
    if !connection.has_savepoints() {
        return Err(error.into_fatal());
    }
    connection.database.log_retry(error)?;
    connection.execute_controls(&[Control::RollBackToSavepoint(Savepoint::Chunk), RELEASE_SAVEPOINT]).await
}

/// Counts a write, and returns whether a commit is due.
fn increment_counter(commit_counters: &mut [u64], counter_index: usize, commit_size: u64) -> bool {
    let is_due = commit_counters[counter_index] + 1 == commit_size;
    commit_counters[counter_index] = if is_due { 0 } else { commit_counters[counter_index] + 1 };
    is_due
}
