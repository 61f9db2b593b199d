//! Runs that ended while the database was locked. Each is a file, until the next process that can write imports it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use sqlx::SqlitePool;

use super::stored_run::StoredRun;

/// Its number is the history's format version.
const DIRECTORY_NAME: &str = "history-spool-2";
const EXTENSION: &str = "json";
const MAX_SPOOLED_RUNS: usize = 1000;

fn list_spool_files(data_directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(data_directory.join(DIRECTORY_NAME)).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|text| text == EXTENSION)).collect()
}

pub fn write_spool_file(data_directory: &Path, run: &StoredRun) -> Result<()> {
    let directory = data_directory.join(DIRECTORY_NAME);
    samovar_core::platform::create_private_directory(&directory)?;
    ensure!(
        list_spool_files(data_directory).len() < MAX_SPOOLED_RUNS,
        "the database is locked, and {MAX_SPOOLED_RUNS} runs are already waiting in {}",
        directory.display()
    );
    let mut file = tempfile::NamedTempFile::new_in(&directory)?;
    file.write_all(&serde_json::to_vec(run)?)?;
    file.persist(directory.join(format!("{}-{:x}.{EXTENSION}", run.record.start_time, run.token)))?;
    Ok(())
}

/// Imports at most `max_count` runs, the earliest first.
pub async fn import_spool_files(data_directory: &Path, writer: &SqlitePool, max_count: usize) -> Result<()> {
    let mut paths = list_spool_files(data_directory);
    paths.sort();
    for path in paths.into_iter().take(max_count) {
        // Another process may have imported the file since it was listed.
        let Ok(bytes) = fs::read(&path) else { continue };
        // A file that a power failure has truncated is discarded.
        if let Ok(run) = serde_json::from_slice::<StoredRun>(&bytes) {
            let mut transaction = writer.begin_with("BEGIN IMMEDIATE").await?;
            run.write(&mut transaction).await?;
            transaction.commit().await?;
        }
        _ = fs::remove_file(path);
    }
    Ok(())
}
