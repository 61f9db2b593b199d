//! Keeps the history current and bounded. It takes the write lock only when there is something to change.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use samovar_api::runs::RunId;

use super::spool::import_spool_files;
use super::{History, Pools};

const RETENTION_DAYS: i64 = 90;
const DEFAULT_SIZE_LIMIT: u64 = 1 << 30;
/// The most runs that one statement deletes, so that other processes can write in between.
const MAX_BATCH_RUNS: i64 = 256;
/// The most runs that the start of a run imports or expires, so that a backlog does not delay a short command.
const MAX_INCREMENTAL_RUNS: usize = 10;

/// How much of a backlog [`History::maintain`] processes.
#[derive(Clone, Copy, PartialEq)]
pub enum MaintenanceScope {
    Incremental,
    Complete,
}

/// Returns the limit on the size of the history's data, in bytes.
pub fn read_size_limit() -> Result<u64> {
    let Some(text) = std::env::var("SAMOVAR_HISTORY_SIZE").ok().filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_SIZE_LIMIT);
    };
    let size = parse_size::Config::new().with_binary().parse_size(&text);
    size.with_context(|| format!("SAMOVAR_HISTORY_SIZE is {text:?}: expected a size such as 200MB or 5GB"))
}

impl History {
    /// Imports the spooled runs, marks the runs of exited processes as interrupted, and deletes the earliest runs beyond
    /// the age and size limits.
    pub(super) async fn maintain(self: &Arc<Self>, scope: MaintenanceScope) -> Result<()> {
        let Pools { writer, readers } = self.get_pools().await?;
        let (max_count, readers) = match scope {
            // A command does not open a second connection.
            MaintenanceScope::Incremental => (MAX_INCREMENTAL_RUNS, writer),
            MaintenanceScope::Complete => (usize::MAX, readers),
        };
        let pools = &Pools { writer: writer.clone(), readers: readers.clone() };
        import_spool_files(&self.data_directory, writer, max_count).await?;
        self.mark_interrupted_runs(pools).await?;
        self.delete_expired_runs(pools, max_count).await?;
        self.enforce_size_limit(pools).await
    }

    async fn mark_interrupted_runs(&self, pools: &Pools) -> Result<()> {
        let select = "SELECT DISTINCT process FROM runs INDEXED BY active_runs WHERE status IN ('queued', 'running')";
        let processes: Vec<String> = sqlx::query_scalar(select).fetch_all(&pools.readers).await?;
        for process in processes.iter().filter(|process| !self.process_lock.is_process_alive(process)) {
            let update = "UPDATE runs SET status = 'interrupted' WHERE process = ? AND status IN ('queued', 'running')";
            sqlx::query(update).bind(process).execute(&pools.writer).await?;
            self.process_lock.remove_lock_file(process);
        }
        Ok(())
    }

    async fn delete_expired_runs(&self, pools: &Pools, max_count: usize) -> Result<()> {
        let cutoff_time = jiff::Timestamp::now().as_millisecond() - RETENTION_DAYS * 24 * 60 * 60 * 1000;
        let batch_size = max_count.min(MAX_BATCH_RUNS as usize);
        for _ in 0..max_count / batch_size {
            if self.delete_earliest_runs(pools, cutoff_time, batch_size as i64).await? < batch_size {
                break;
            }
        }
        Ok(())
    }

    /// Runs differ in size, so the batches start with one run and double.
    async fn enforce_size_limit(&self, pools: &Pools) -> Result<()> {
        let size_limit = read_size_limit().unwrap_or(DEFAULT_SIZE_LIMIT);
        let select = "SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let mut batch_size = 1;
        while sqlx::query_scalar::<_, i64>(select).fetch_one(&pools.readers).await? as u64 > size_limit
            && self.delete_earliest_runs(pools, i64::MAX, batch_size).await? > 0
        {
            batch_size = MAX_BATCH_RUNS.min(batch_size * 2);
        }
        Ok(())
    }

    /// Deletes at most `max_count` inactive runs that started before `cutoff_time`, with their checkpoints. Returns
    /// their number.
    async fn delete_earliest_runs(&self, pools: &Pools, cutoff_time: i64, max_count: i64) -> Result<usize> {
        let select = "SELECT id FROM runs INDEXED BY runs_for_listing
            WHERE started < ? AND status NOT IN ('queued', 'running') ORDER BY started LIMIT ?";
        let ids: Vec<RunId> =
            sqlx::query_scalar(select).bind(cutoff_time).bind(max_count).fetch_all(&pools.readers).await?;
        if ids.is_empty() {
            return Ok(0);
        }
        for id in &ids {
            let checkpoint = super::get_checkpoint_path(&self.data_directory, *id);
            // A process that was killed while it rewrote its checkpoint leaves a temporary file.
            _ = fs::remove_file(checkpoint.with_added_extension("tmp"));
            _ = fs::remove_file(checkpoint);
        }
        let delete = sqlx::query("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))");
        delete.bind(serde_json::to_string(&ids)?).execute(&pools.writer).await?;
        Ok(ids.len())
    }
}
