//! The run history: one SQLite file in the data directory, which every Samovar process of the user shares.
//!
//! Entry points: [`RunRecorder`] writes a run, and [`HistoryReader`] answers queries.
//!
//! Invariants: only its owner can read it. It stores no passwords and no sample rows. Row data is only in logs and in
//! the failures of a run's detail. It is bounded by age and size (`maintenance`), and so is each log (`log_buffer`).

mod description;
mod failure_frames;
mod listing;
mod log_buffer;
mod maintenance;
mod process_lock;
mod reader;
mod recorder;
mod schema;
mod spool;
mod stored_run;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use samovar_api::runs::RunId;
use samovar_core::platform;
use sqlx::SqlitePool;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use tokio::sync::OnceCell;

pub use self::description::{RunDescription, build_timeline};
pub use self::process_lock::ProcessLock;
pub use self::reader::HistoryReader;
pub use self::recorder::RunRecorder;

const DATABASE_FILE: &str = "history.sqlite";
/// How long a server or a query waits for another process's write.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
/// The same for a command that runs a file, whose exit must not wait for a lock.
const COMMAND_BUSY_TIMEOUT: Duration = Duration::from_millis(3);
const READ_CONNECTION_COUNT: u32 = 2;

/// Returns the directory for the run history and other state: SAMOVAR_DATA_DIR, or else the platform's default.
pub fn find_data_directory() -> Option<PathBuf> {
    match std::env::var_os("SAMOVAR_DATA_DIR").filter(|directory| !directory.is_empty()) {
        Some(directory) => std::path::absolute(directory).ok(),
        None => Some(dirs::data_local_dir()?.join("samovar")),
    }
}

/// Returns the file from which the run `id` can be resumed. It is deleted with the run.
pub fn get_checkpoint_path(data_directory: &Path, id: RunId) -> PathBuf {
    data_directory.join("checkpoints").join(id.to_string())
}

pub struct History {
    data_directory: PathBuf,
    busy_timeout: Duration,
    process_lock: ProcessLock,
    pools: OnceCell<Pools>,
}

struct Pools {
    /// One connection, so that this process's writes queue in order instead of polling SQLite's lock.
    writer: SqlitePool,
    readers: SqlitePool,
}

impl History {
    /// Opens the history, and creates or migrates it if necessary.
    pub async fn open(data_directory: &Path) -> Result<Arc<Self>> {
        let history = Self::new(data_directory.to_owned(), BUSY_TIMEOUT);
        maintenance::read_size_limit()?;
        history.get_pools().await.with_context(|| {
            let file = data_directory.join(DATABASE_FILE);
            format!("cannot store run history in {} (use --data-dir to select another directory)", file.display())
        })?;
        Ok(history)
    }

    /// Returns the history for a command that runs a file, unless SAMOVAR_HISTORY disables it or it could exceed
    /// `ulimit -f`. It does not access the disk until a run is recorded.
    pub fn for_command() -> Option<Arc<Self>> {
        let is_disabled = std::env::var_os("SAMOVAR_HISTORY").is_some_and(|value| value.eq_ignore_ascii_case("off"));
        // Writing beyond the file size limit would kill the process with SIGXFSZ.
        let max_history_size = || maintenance::read_size_limit().unwrap_or(u64::MAX).saturating_mul(2);
        if is_disabled || platform::get_file_size_limit().is_some_and(|limit| limit < max_history_size()) {
            return None;
        }
        Some(Self::new(find_data_directory()?, COMMAND_BUSY_TIMEOUT))
    }

    fn new(data_directory: PathBuf, busy_timeout: Duration) -> Arc<Self> {
        let process_lock = ProcessLock::new(&data_directory);
        Arc::new(Self { data_directory, busy_timeout, process_lock, pools: OnceCell::new() })
    }

    pub fn data_directory(&self) -> &Path {
        &self.data_directory
    }

    /// Prepares for the exit of the process. The connections stay open, because closing the last one checkpoints the
    /// write-ahead log, and that fsync would also wait for all the data that the run has just written.
    pub fn detach(self: Arc<Self>) {
        self.process_lock.release();
        std::mem::forget(self);
    }

    /// Moves the runs of the file at `source_path` to `target_path`.
    pub async fn follow_rename(self: &Arc<Self>, source_path: &Path, target_path: &Path) -> Result<()> {
        let update = sqlx::query("UPDATE runs SET file = ? WHERE file = ?");
        let update = update.bind(normalize_path(target_path)).bind(normalize_path(source_path));
        update.execute(&self.get_pools().await?.writer).await?;
        Ok(())
    }

    async fn get_pools(self: &Arc<Self>) -> Result<&Pools> {
        self.pools.get_or_try_init(|| self.clone().connect()).await
    }

    async fn connect(self: Arc<Self>) -> Result<Pools> {
        let file = self.data_directory.join(DATABASE_FILE);
        let options = SqliteConnectOptions::new()
            .filename(&file)
            .busy_timeout(self.busy_timeout)
            .journal_mode(SqliteJournalMode::Wal)
            // An fsync at each commit would also wait for all the data that the run has just written to the disk.
            .synchronous(SqliteSynchronous::Normal)
            // A process that opens the history first reads the whole write-ahead log.
            .pragma("wal_autocheckpoint", "256")
            .pragma("journal_size_limit", "4194304");
        let create_files = move || {
            self.process_lock.acquire()?;
            // SQLite would create the file world-readable. Its journal inherits the file's mode. An existing file is
            // not opened, since closing it would release the locks that SQLite holds for this process.
            match platform::restrict_to_owner(&mut std::fs::File::options()).write(true).create_new(true).open(file) {
                Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
                _ => Ok(()),
            }
        };
        tokio::task::spawn_blocking(create_files).await??;
        let pool_options = SqlitePoolOptions::new().test_before_acquire(false).idle_timeout(None).max_lifetime(None);
        let writer = pool_options.clone().max_connections(1).connect_with(options.clone()).await?;
        schema::upgrade_schema(&writer).await?;
        Ok(Pools { writer, readers: pool_options.max_connections(READ_CONNECTION_COUNT).connect_lazy_with(options) })
    }
}

/// Returns the form of the absolute `path` that identifies a file in the history: with the symbolic links among its
/// directories resolved.
fn normalize_path(path: &Path) -> String {
    let resolve_directory = || Some(platform::canonicalize_path(path.parent()?).ok()?.join(path.file_name()?));
    resolve_directory().unwrap_or_else(|| path_clean::clean(path)).to_string_lossy().into_owned()
}

/// Returns whether `error` occurred because another connection held a lock.
fn is_busy_error(error: &anyhow::Error) -> bool {
    const SQLITE_BUSY: u32 = 5;
    const PRIMARY_CODE_MASK: u32 = 0xff;
    match error.downcast_ref() {
        Some(sqlx::Error::Database(error)) => {
            error.code().and_then(|code| code.parse::<u32>().ok()).map(|code| code & PRIMARY_CODE_MASK)
                == Some(SQLITE_BUSY)
        }
        Some(sqlx::Error::PoolTimedOut) => true,
        _ => false,
    }
}
