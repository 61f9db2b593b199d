//! Applies a chunk of writes as JDBC batches.
//!
//! A failed batch is rolled back to the chunk's savepoint, whatever the driver reports. Where the database has no
//! savepoints, the driver's update counts show which writes were applied, and only the others are executed again.

use samovar_core::batch::Batch;

use super::{ApplyResult, RowWrite, Writer, create_savepoint, group_by_change, roll_back_chunk};
use crate::change::{Change, ChangeKind};
use crate::connection::ConnectionGuard;
use crate::driver::BatchFailure;
use crate::error::DbResult;

/// A driver holds a whole batch in memory.
const MAX_BATCH_STATEMENTS: usize = 4096;
const MAX_BATCH_BYTES: usize = 4 << 20;

impl Writer {
    /// Returns the number of leading `writes` that were applied.
    pub(super) async fn apply_as_batches(
        &mut self,
        changes: &[Change],
        batch: &Batch,
        writes: &[RowWrite],
        are_independent: bool,
        connection: &mut ConnectionGuard<'_>,
    ) -> DbResult<usize> {
        let config = &*connection.database.config;
        let can_reorder = |change: &Change| change.kind == ChangeKind::Insert || change.get_table().is_bulk_safe;
        let groups = if are_independent
            && connection.has_savepoints()
            && writes.iter().all(|write| can_reorder(&changes[write.change_index]))
        {
            group_by_change(changes, writes)
        } else {
            let runs = writes.chunk_by(|a, b| a.change_index == b.change_index);
            runs.flat_map(|run| group_by_change(changes, run)).collect()
        };
        create_savepoint(connection).await?;
        let mut applied_count = 0;
        let mut affected_row_count = 0;
        for (change_index, rows) in groups {
            let mut rows = rows.into_iter().peekable();
            while rows.peek().is_some() {
                let mut statements = Vec::new();
                let mut byte_count = 0;
                while statements.len() < MAX_BATCH_STATEMENTS
                    && byte_count < MAX_BATCH_BYTES
                    && let Some(row) = rows.next()
                {
                    byte_count += statements
                        .push_mut(changes[change_index].build_statement(batch, row, config))
                        .estimate_byte_count();
                }
                match connection.execute_batch(&statements).await? {
                    Ok(row_count) => affected_row_count += row_count,
                    Err(BatchFailure { error, affected_row_counts })
                        if !connection.has_savepoints() && !config.get_capabilities().aborts_transaction_on_error =>
                    {
                        connection.database.log_retry(error)?;
                        self.batch_results = affected_row_counts.into();
                        return Ok(self.complete_chunk(applied_count, affected_row_count, connection));
                    }
                    Err(failure) => return roll_back_chunk(failure.error, connection).await.map(|()| 0),
                }
                applied_count += statements.len();
            }
        }
        Ok(self.complete_chunk(applied_count, affected_row_count, connection))
    }

    /// Consumes `batch_results` for `writes`, up to the first rejected one, and returns the number applied. A write that
    /// failed in the batch is executed alone, which yields its own error.
    pub(super) async fn resume_batch(
        &mut self,
        changes: &[Change],
        batch: &Batch,
        writes: &[RowWrite],
        connection: &mut ConnectionGuard<'_>,
        result: &mut ApplyResult,
    ) -> DbResult<usize> {
        for (index, write) in writes.iter().enumerate() {
            if let Some(Some(row_count)) = self.batch_results.pop_front() {
                self.affected_row_count += row_count;
                self.bulk_written_count += 1;
            } else if self.apply_individually(changes, batch, &[*write], connection, result).await? == 0 {
                return Ok(index);
            }
        }
        Ok(writes.len())
    }
}
