//! The state of the schedules, in an SQLite file that all servers on a data directory share. Entry point: [`Store`].
//!
//! Invariants: a decision reads the state, changes it and queues its alerts in one write transaction, which is on disk
//! before a run starts, so no two servers claim the same attempt; the caller supplies the time.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use samovar_api::runs::RunId;
use samovar_api::schedules::AttemptResult;
use samovar_core::platform;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{SqliteConnection, SqlitePool};

use super::deliveries::{DeliveryQueue, queue_alerts};
use super::state::{Claim, Decision, ScheduleState};
use crate::service::project_file::{Schedule, ScheduleSet};

/// Stored in SQLite's `user_version`. It also versions the JSON in the tables.
const FORMAT_VERSION: i64 = 1;
/// An editor or a deployment may remove the project file for a moment. After this time, the state is deleted.
const REMOVAL_GRACE_MS: i64 = 60_000;
/// Two servers that create the file at once conflict, and SQLite does not wait when it changes the journal mode.
const MAX_CONNECT_ATTEMPTS: u32 = 20;

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS schedules (
        project TEXT NOT NULL,
        name TEXT NOT NULL,
        state TEXT NOT NULL,
        PRIMARY KEY (project, name)
    );
    CREATE TABLE IF NOT EXISTS schedulers (server TEXT PRIMARY KEY, project TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS deliveries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project TEXT NOT NULL,
        target TEXT NOT NULL,
        alert TEXT NOT NULL,
        creation_time INTEGER NOT NULL,
        status TEXT NOT NULL,
        attempt_count INTEGER NOT NULL DEFAULT 0,
        next_attempt_time INTEGER NOT NULL,
        error TEXT
    );
    CREATE INDEX IF NOT EXISTS deliveries_by_status ON deliveries (project, status, target, id);
    PRAGMA user_version = 1;";

pub struct Store {
    pool: SqlitePool,
}

/// The server that makes a decision, and what it observes.
#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub set: &'a ScheduleSet,
    /// Unix time in milliseconds.
    pub now: i64,
    pub server: &'a str,
    pub is_server_running: &'a (dyn Fn(&str) -> bool + Sync),
}

impl Store {
    pub async fn open(file: &Path) -> Result<Self> {
        // SQLite would create the file world-readable. Its journal inherits the file's mode.
        match platform::restrict_to_owner(&mut std::fs::File::options()).write(true).create_new(true).open(file) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => return Err(error.into()),
            _ => {}
        }
        // A claim must survive a power failure, or its time would run again.
        let options = SqliteConnectOptions::new().filename(file).synchronous(SqliteSynchronous::Full);
        let options = options.journal_mode(SqliteJournalMode::Wal);
        let mut attempt_count = 0;
        let pool = loop {
            attempt_count += 1;
            match SqlitePoolOptions::new().max_connections(1).connect_with(options.clone()).await {
                Err(_) if attempt_count < MAX_CONNECT_ATTEMPTS => {
                    tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                }
                result => break result?,
            }
        };
        let mut transaction = pool.begin_with("BEGIN IMMEDIATE").await?;
        let format_version: i64 = sqlx::query_scalar("PRAGMA user_version").fetch_one(&mut *transaction).await?;
        ensure!(
            format_version <= FORMAT_VERSION,
            "it was written by a newer Samovar, in format version {format_version}"
        );
        if format_version == 0 {
            sqlx::raw_sql(SCHEMA).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(Self { pool })
    }

    /// Advances every schedule to the present, and returns the attempts that the observing server must start. A retry
    /// waits while `is_being_resumed` is true for the run of an earlier attempt.
    pub async fn advance_schedules(
        &self,
        observation: Observation<'_>,
        is_being_resumed: &(dyn Fn(RunId) -> bool + Sync),
    ) -> Result<Vec<Claim>> {
        let Observation { set, now, server, is_server_running } = observation;
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        let mut states = read_states(&mut transaction, set, None).await?;
        let mut claims = Vec::new();
        for (name, schedule) in set.iter_valid_schedules() {
            let old_state = states.remove(name).unwrap_or_default();
            let mut state = old_state.clone();
            let mut decision = Decision { name, schedule, now, alerts: Vec::new() };
            state.interrupt_orphans(&mut decision, is_server_running);
            claims.extend(state.advance(&mut decision, server, is_being_resumed));
            if state != old_state {
                write_state(&mut transaction, set, name, &state).await?;
                queue_alerts(&mut transaction, &get_project_key(set), set, &decision).await?;
            }
        }
        for (name, mut state) in states.into_iter().filter(|(name, _)| !set.schedules.contains_key(name)) {
            let mut servers = state.executions.iter().filter_map(|execution| execution.server.as_deref());
            let is_running = servers.any(is_server_running);
            match state.removal_time {
                None => {
                    state.removal_time = Some(now);
                    write_state(&mut transaction, set, &name, &state).await?;
                }
                Some(time) if now - time > REMOVAL_GRACE_MS && !is_running => {
                    let delete = sqlx::query("DELETE FROM schedules WHERE project = ? AND name = ?");
                    delete.bind(get_project_key(set)).bind(name).execute(&mut *transaction).await?;
                }
                Some(_) => {}
            }
        }
        transaction.commit().await?;
        Ok(claims)
    }

    /// Returns `None` if the overlap rule forbids another run.
    pub async fn claim_manual_run(
        &self,
        observation: Observation<'_>,
        name: &str,
        schedule: &Schedule,
    ) -> Result<Option<Claim>> {
        let claim = |state: &mut ScheduleState, decision: &mut Decision<'_>| {
            state.interrupt_orphans(decision, observation.is_server_running);
            state.claim_manual_run(decision, observation.server)
        };
        self.update_state(observation, name, schedule, claim).await
    }

    pub async fn record_run_id(
        &self,
        observation: Observation<'_>,
        schedule: &Schedule,
        claim: &Claim,
        run_id: RunId,
    ) -> Result<()> {
        self.update_state(observation, &claim.schedule_name, schedule, |state, _| state.record_run_id(claim, run_id))
            .await
    }

    pub async fn finish_attempt(
        &self,
        observation: Observation<'_>,
        schedule: &Schedule,
        claim: &Claim,
        result: AttemptResult,
    ) -> Result<()> {
        let finish =
            |state: &mut ScheduleState, decision: &mut Decision<'_>| state.finish_attempt(decision, claim, result);
        self.update_state(observation, &claim.schedule_name, schedule, finish).await
    }

    /// Alerts are queued only while a scheduler runs, so that "Run now" on a developer's machine raises none later.
    pub(super) async fn update_state<T>(
        &self,
        observation: Observation<'_>,
        name: &str,
        schedule: &Schedule,
        update: impl FnOnce(&mut ScheduleState, &mut Decision<'_>) -> T,
    ) -> Result<T> {
        let Observation { set, now, .. } = observation;
        let has_scheduler = self.has_scheduler(observation).await?;
        let mut transaction = self.pool.begin_with("BEGIN IMMEDIATE").await?;
        let mut state = read_states(&mut transaction, set, Some(name)).await?.remove(name).unwrap_or_default();
        let mut decision = Decision { name, schedule, now, alerts: Vec::new() };
        let result = update(&mut state, &mut decision);
        write_state(&mut transaction, set, name, &state).await?;
        if has_scheduler {
            queue_alerts(&mut transaction, &get_project_key(set), set, &decision).await?;
        }
        transaction.commit().await?;
        Ok(result)
    }

    pub fn get_delivery_queue(&self, set: &ScheduleSet) -> DeliveryQueue {
        DeliveryQueue { pool: self.pool.clone(), project: get_project_key(set) }
    }

    pub async fn list_states(&self, set: &ScheduleSet) -> Result<BTreeMap<String, ScheduleState>> {
        read_states(&mut *self.pool.acquire().await?, set, None).await
    }

    /// Records that the observing server runs the project's schedules, and forgets the servers that have exited.
    pub async fn register_scheduler(&self, observation: Observation<'_>) -> Result<()> {
        let servers: Vec<String> = sqlx::query_scalar("SELECT server FROM schedulers").fetch_all(&self.pool).await?;
        for server in servers {
            if !(observation.is_server_running)(&server) {
                sqlx::query("DELETE FROM schedulers WHERE server = ?").bind(server).execute(&self.pool).await?;
            }
        }
        let insert = sqlx::query("INSERT OR REPLACE INTO schedulers (server, project) VALUES (?, ?)");
        insert.bind(observation.server).bind(get_project_key(observation.set)).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn has_scheduler(&self, observation: Observation<'_>) -> Result<bool> {
        let select = sqlx::query_scalar("SELECT server FROM schedulers WHERE project = ?");
        let servers: Vec<String> = select.bind(get_project_key(observation.set)).fetch_all(&self.pool).await?;
        Ok(servers.iter().any(|server| (observation.is_server_running)(server)))
    }
}

fn get_project_key(set: &ScheduleSet) -> String {
    set.path.to_string_lossy().into_owned()
}

/// Reads the state of the schedule `name`, or of all.
async fn read_states(
    connection: &mut SqliteConnection,
    set: &ScheduleSet,
    name: Option<&str>,
) -> Result<BTreeMap<String, ScheduleState>> {
    let select = sqlx::query_as("SELECT name, state FROM schedules WHERE project = ?1 AND (?2 IS NULL OR name = ?2)");
    let rows: Vec<(String, String)> = select.bind(get_project_key(set)).bind(name).fetch_all(connection).await?;
    rows.into_iter().map(|(name, json)| Ok((name, serde_json::from_str(&json)?))).collect()
}

async fn write_state(
    connection: &mut SqliteConnection,
    set: &ScheduleSet,
    name: &str,
    state: &ScheduleState,
) -> Result<()> {
    let insert = sqlx::query("INSERT OR REPLACE INTO schedules (project, name, state) VALUES (?, ?, ?)");
    insert.bind(get_project_key(set)).bind(name).bind(serde_json::to_string(state)?).execute(connection).await?;
    Ok(())
}
