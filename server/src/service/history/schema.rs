//! The tables of the history, and the migration from its earlier format.

use std::path::Path;

use anyhow::{Result, ensure};
use samovar_api::history::RunRecord;
use samovar_api::runs::{RunId, RunState, RunSummary};
use sqlx::{SqliteConnection, SqlitePool};

use super::normalize_path;
use super::stored_run::{StoredDetail, StoredRun};

/// Stored in SQLite's `user_version`. It also versions the JSON in the tables.
const FORMAT_VERSION: i64 = 2;

/// `runs_for_listing` covers every filter, so a list reads only that index and the rows that it returns.
const SCHEMA: &str = "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        token INTEGER NOT NULL,
        process TEXT NOT NULL,
        file TEXT NOT NULL,
        started INTEGER NOT NULL,
        status TEXT NOT NULL,
        trigger_kind TEXT,
        schedule TEXT,
        user TEXT,
        environment TEXT,
        search_text TEXT NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX runs_for_listing
        ON runs (started, id, status, trigger_kind, schedule, user, environment, file, search_text);
    CREATE INDEX runs_of_file ON runs (file, started);
    CREATE INDEX active_runs ON runs (process) WHERE status IN ('queued', 'running');
    CREATE INDEX continuations ON runs (record ->> 'resumed_run') WHERE record ->> 'resumed_run' IS NOT NULL;
    CREATE TABLE run_details (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        detail TEXT NOT NULL
    );
    CREATE TABLE log_chunks (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        last_line INTEGER NOT NULL,
        tail_byte_count INTEGER NOT NULL,
        lines TEXT NOT NULL,
        PRIMARY KEY (run_id, last_line)
    );
    PRAGMA user_version = 2;";

/// Creates the tables, or migrates them to the current format.
pub async fn upgrade_schema(pool: &SqlitePool) -> Result<()> {
    let mut connection = pool.acquire().await?;
    if read_format_version(&mut connection).await? == FORMAT_VERSION {
        return Ok(());
    }
    drop(connection);
    let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
    // Another process may have upgraded it before this one acquired the lock.
    match read_format_version(&mut transaction).await? {
        FORMAT_VERSION => {}
        1 => migrate_format_1(&mut transaction).await?,
        _ => _ = sqlx::raw_sql(SCHEMA).execute(&mut *transaction).await?,
    }
    Ok(transaction.commit().await?)
}

async fn read_format_version(connection: &mut SqliteConnection) -> Result<i64> {
    let format_version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(connection).await?;
    ensure!(format_version <= FORMAT_VERSION, "it was written by a newer Samovar, in format version {format_version}");
    Ok(format_version)
}

/// Retains every run with its id, and the next id to assign.
async fn migrate_format_1(connection: &mut SqliteConnection) -> Result<()> {
    sqlx::raw_sql("ALTER TABLE runs RENAME TO format_1_runs").execute(&mut *connection).await?;
    sqlx::raw_sql(SCHEMA).execute(&mut *connection).await?;
    let copy_sequence =
        "INSERT INTO sqlite_sequence SELECT 'runs', seq FROM sqlite_sequence WHERE name = 'format_1_runs'";
    sqlx::raw_sql(copy_sequence).execute(&mut *connection).await?;
    let mut last_id = 0;
    loop {
        let select = "SELECT id, file, summary, steps, moments FROM format_1_runs WHERE id > ? ORDER BY id LIMIT 100";
        let rows: Vec<(RunId, String, String, String, String)> =
            sqlx::query_as(select).bind(last_id).fetch_all(&mut *connection).await?;
        if rows.is_empty() {
            break;
        }
        for (id, file, summary, steps, throughput_samples) in rows {
            let run = convert_format_1_run(id, &file, serde_json::from_str(&summary)?, &steps, &throughput_samples)?;
            run.write(connection).await?;
            last_id = id;
        }
    }
    sqlx::raw_sql("DROP TABLE format_1_runs").execute(connection).await?;
    Ok(())
}

fn convert_format_1_run(id: RunId, file: &str, summary: RunSummary, steps: &str, samples: &str) -> Result<StoredRun> {
    let record = RunRecord {
        parameters: summary.parameters,
        has_unsaved_changes: summary.has_unsaved_changes,
        ..RunRecord::new(normalize_path(Path::new(file)), summary.start_time)
    };
    let detail = StoredDetail {
        state: if summary.state.is_active() { RunState::Interrupted } else { summary.state },
        steps: serde_json::from_str(steps)?,
        throughput_samples: serde_json::from_str(samples)?,
        ..StoredDetail::new()
    };
    let mut run = StoredRun { id: Some(id), ..StoredRun::new(record, detail) };
    // Format 1 has already removed the row data.
    run.record.failure = run.detail.list_failures().first().cloned();
    Ok(run)
}
