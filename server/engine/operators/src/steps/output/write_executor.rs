//! Executes a step's write plan: applies the writes, updates counters, and rejects or emits rows, all in row order.

use samovar_core::spill::SpillQueue;
use samovar_database::{Change, ChangeKind, RowWrite, Writer};
use samovar_runtime::Counter;
use samovar_shared::api::run::LogLevel;

use crate::common::connect::report_processed_rows;
use crate::prelude::*;

const MAX_LOGGED_INSERT_ERRORS: usize = 20;

pub struct WritePlan {
    input: Batch,
    /// The batch that the changes' parameters read. It and `output` have one row for each input row.
    pub parameter_values: Batch,
    pub output: Batch,
    pub writes: Vec<RowWrite>,
    /// In row order. These rows have no writes.
    pub rejects: Vec<(usize, RowError)>,
    pub are_independent: bool,
}

impl WritePlan {
    pub fn new(input: &Batch, are_independent: bool) -> Self {
        Self {
            input: input.clone(),
            parameter_values: input.clone(),
            output: input.clone(),
            writes: Vec::new(),
            rejects: Vec::new(),
            are_independent,
        }
    }

    pub fn add_write(&mut self, row: usize, change_index: usize) {
        self.writes.push(RowWrite { row: row as u32, change_index });
    }
}

/// The results of a plan's inserts.
#[derive(Default)]
pub struct InsertResults {
    pub rejected_rows: Vec<usize>,
    pub generated_keys: Vec<(usize, i64)>,
}

pub struct WriteExecutor {
    pub writer: Writer,
    pub changes: Vec<Change>,
    /// The index of the output column that receives generated keys.
    pub key_column: Option<usize>,
    /// An update that Kettle does not count.
    pub uncounted_change: Option<usize>,
    /// Up to this many rejected rows are logged, and emitted as if they had been written.
    pub max_ignored_insert_errors: usize,
    /// Written rows that are buffered until their commit, as in Kettle's batch mode. A later step may query the table
    /// for them.
    pub uncommitted_rows: Option<SpillQueue>,
    code: &'static str,
    ignored_count: usize,
}

impl WriteExecutor {
    pub fn new(writer: Writer, code: &'static str) -> Self {
        Self {
            writer,
            changes: Vec::new(),
            key_column: None,
            uncounted_change: None,
            max_ignored_insert_errors: 0,
            uncommitted_rows: None,
            code,
            ignored_count: 0,
        }
    }

    pub fn add_change(&mut self, change: Change) -> usize {
        self.changes.push(change);
        self.changes.len() - 1
    }

    pub async fn execute_plan(&mut self, cx: &mut StepContext, plan: WritePlan) -> StepResult<InsertResults> {
        // Nothing is written after a rejected row that could end the step.
        let terminating_rejects =
            plan.rejects.iter().filter(|(_, error)| error.is_fatal || !cx.allows_unlimited_rejects());
        let limits: Vec<_> = terminating_rejects.map(|(row, _)| row + 1).collect();
        let mut planned_rejects = plan.rejects.into_iter().peekable();
        let mut writes = plan.writes.as_slice();
        let mut results = InsertResults::default();
        let mut start_row = 0;
        let row_count = plan.input.len();
        while start_row < row_count {
            let limit = limits.get(limits.partition_point(|limit| *limit <= start_row)).copied().unwrap_or(row_count);
            let attempted_writes = &writes[..writes.partition_point(|write| (write.row as usize) < limit)];
            let apply_result = self
                .writer
                .apply_writes(&self.changes, &plan.parameter_values, attempted_writes, plan.are_independent)
                .await?;
            let applied_writes = &attempted_writes[..apply_result.applied_count];
            self.update_counters(cx, applied_writes);

            let mut rejects = Rejects::default();
            let mut end_row = limit;
            if let Some(message) = apply_result.error_message {
                let row = attempted_writes[apply_result.applied_count].row as usize;
                end_row = row + 1;
                results.rejected_rows.push(row);
                match self.ignored_count < self.max_ignored_insert_errors {
                    true => self.log_ignored_error(cx, &message),
                    false => rejects.add(row - start_row, RowError::from_sql_error(self.code, message)),
                }
            }
            while let Some((row, error)) = planned_rejects.next_if(|(row, _)| *row < end_row) {
                rejects.add(row - start_row, error);
            }
            let input = plan.input.slice(start_row, end_row - start_row);
            let mut output = plan.output.slice(start_row, end_row - start_row);
            if let Some(column_index) = self.key_column {
                let inserts =
                    applied_writes.iter().filter(|write| self.changes[write.change_index].kind == ChangeKind::Insert);
                let previous_key_count = results.generated_keys.len();
                for (write, key) in inserts.zip(apply_result.generated_keys) {
                    let Some(key) = key else {
                        fail!(
                            Sql,
                            "the database returned no generated key: the table needs an auto-increment column, on PostgreSQL as its first"
                        )
                    };
                    results.generated_keys.push((write.row as usize, key));
                }
                output =
                    set_generated_keys(&output, column_index, start_row, &results.generated_keys[previous_key_count..]);
            }
            if self.uncommitted_rows.is_some() {
                self.emit_committed_rows(cx, &output, start_row, applied_writes, &apply_result.commit_rows, &rejects)
                    .await?;
                report_processed_rows(cx, input, rejects, output.fields()).await?;
            } else {
                cx.emit_processed(ProcessedBatch::new(input, output, rejects)).await?;
            }
            start_row = end_row;
            writes = &writes[writes.partition_point(|write| (write.row as usize) < end_row)..];
        }
        Ok(results)
    }

    fn update_counters(&self, cx: &StepContext, writes: &[RowWrite]) {
        let iter_counted_writes = || writes.iter().filter(|write| Some(write.change_index) != self.uncounted_change);
        let insert_count =
            iter_counted_writes().filter(|write| self.changes[write.change_index].kind == ChangeKind::Insert).count();
        cx.add_to_counter(Counter::Output, insert_count);
        cx.add_to_counter(Counter::Updated, iter_counted_writes().count() - insert_count);
    }

    fn log_ignored_error(&mut self, cx: &StepContext, message: &str) {
        self.ignored_count += 1;
        cx.add_to_counter(Counter::Output, 1);
        let level = if self.ignored_count <= MAX_LOGGED_INSERT_ERRORS { LogLevel::Basic } else { LogLevel::Detailed };
        cx.logger().write(level, &format!("a row was not inserted: {message}"));
    }

    /// Emits unwritten rows immediately, and written rows after their commit. `output` starts at `start_row`.
    async fn emit_committed_rows(
        &mut self,
        cx: &mut StepContext,
        output: &Batch,
        start_row: usize,
        writes: &[RowWrite],
        commit_rows: &[u32],
        rejects: &Rejects,
    ) -> StepResult {
        let mut writes = writes.iter().peekable();
        let mut commit_rows = commit_rows.iter().peekable();
        let mut emit_order = Vec::new();
        let mut pending_rows = Vec::new();
        let mut flush_index = None;
        for row in (0..output.len()).filter(|row| !rejects.contains(*row)) {
            let is_written = writes.next_if(|write| write.row as usize == start_row + row).is_some();
            if is_written { &mut pending_rows } else { &mut emit_order }.push(row as u32);
            if commit_rows.next_if(|commit| **commit as usize == start_row + row).is_some() {
                flush_index.get_or_insert(emit_order.len());
                emit_order.append(&mut pending_rows);
            }
        }
        let (before, after) = emit_order.split_at(flush_index.unwrap_or(emit_order.len()));
        cx.emit(select_rows(output, before)).await?;
        if flush_index.is_some() {
            self.flush_uncommitted_rows(cx).await?;
            cx.emit(select_rows(output, after)).await?;
        }
        self.uncommitted_rows
            .iter_mut()
            .filter(|_| !pending_rows.is_empty())
            .try_for_each(|uncommitted_rows| uncommitted_rows.push(&select_rows(output, &pending_rows)))
    }

    async fn flush_uncommitted_rows(&mut self, cx: &mut StepContext) -> StepResult {
        while let Some(rows) = self.uncommitted_rows.as_mut().map(SpillQueue::pop).transpose()?.flatten() {
            cx.emit(rows).await?;
        }
        Ok(())
    }

    /// Commits if `step_result` is Ok, and otherwise rolls back.
    pub async fn finish(&mut self, cx: &mut StepContext, step_result: StepResult) -> StepResult {
        self.writer.finish(step_result).await?;
        if self.ignored_count > 0 {
            cx.logger()
                .notice(format!("the database refused {} of the rows, and that was ignored", self.ignored_count));
        }
        self.flush_uncommitted_rows(cx).await
    }
}

fn select_rows(batch: &Batch, rows: &[u32]) -> Batch {
    match rows.first() {
        Some(first) if rows.windows(2).all(|pair| pair[0] + 1 == pair[1]) => batch.slice(*first as usize, rows.len()),
        _ => batch.take(&rows.to_vec().into()),
    }
}

fn set_generated_keys(output: &Batch, column_index: usize, start_row: usize, keys: &[(usize, i64)]) -> Batch {
    let mut values: Vec<_> = output
        .column(column_index)
        .iter()
        .map(|value| if let Value::Integer(key) = value { Some(key) } else { None })
        .collect();
    keys.iter().for_each(|(row, key)| values[row - start_row] = Some(*key));
    let mut columns = output.columns().to_vec();
    columns[column_index] = Values::Integer(values.into()).into();
    Batch::new(output.fields().clone(), columns, output.len())
}
