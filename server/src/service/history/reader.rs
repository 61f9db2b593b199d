//! Reads runs from the history. Entry point: [`HistoryReader::open`].
//!
//! Invariant: a reader with a root directory finds only the runs of files under it.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;

use anyhow::Result;
use samovar_api::history::{Continuation, RunDetail, RunLogPage, RunLogQuery, RunRecord, RunStatusKind, TrendPoint};
use samovar_api::runs::{RunId, RunState, RunSummary, RunUpdate};
use samovar_api::timeline::{FileLocation, SpanKind};
use samovar_shared::api::run::{LogLine, RunCompletion};
use samovar_shared::error::Failure;
use sqlx::SqlitePool;

use super::failure_frames::locate_failure;
use super::maintenance::MaintenanceScope;
use super::stored_run::StoredDetail;
use super::{History, normalize_path};
use crate::service::{ServiceError, ServiceResult};

const MAX_FILE_RUNS: i64 = 100;
const MAX_TREND_POINTS: i64 = 200;
/// A page of the log ends with the chunk in which it reaches this number of lines.
const LOG_PAGE_LINES: usize = 1000;
const MAX_LOG_PAGE_CHUNKS: i64 = 200;

/// The columns `id, file, status, record`.
pub(super) type RecordRow = (RunId, String, String, String);

pub struct HistoryReader {
    pub(super) pool: SqlitePool,
    /// The root directory with a trailing separator, or empty.
    pub(super) path_prefix: String,
}

impl HistoryReader {
    /// Brings the history up to date, and returns a reader of the runs under the canonical `root`, or of all runs.
    pub async fn open(history: &Arc<History>, root: Option<&Path>) -> Result<Self> {
        let pool = history.get_pools().await?.readers.clone();
        // A history that cannot be written can still be read.
        _ = history.maintain(MaintenanceScope::Complete).await;
        Ok(Self {
            pool,
            path_prefix: root.map(|root| root.join("").to_string_lossy().into_owned()).unwrap_or_default(),
        })
    }

    /// Returns the run `id`. Without `shows_row_data`, its failures have no row data.
    pub async fn read_detail(&self, id: RunId, shows_row_data: bool) -> ServiceResult<RunDetail> {
        let (run, mut detail) = self.read_run(id).await?;
        let mut locations = HashMap::new();
        for span in &mut detail.timeline.spans {
            if let SpanKind::File(file) = &mut span.kind {
                let locate = |path: &String| self.locate_file(&normalize_path(Path::new(path)));
                *file = locations.entry(file.path.clone()).or_insert_with_key(locate).clone();
            }
        }
        // The file may have been renamed since the run.
        let root = FileLocation { path: run.path.clone(), is_in_workspace: !self.path_prefix.is_empty() };
        if let Some(span) = detail.timeline.spans.first_mut() {
            span.kind = SpanKind::File(root.clone());
        }
        let locate = |failure: &Failure| {
            let failure = if shows_row_data { failure.clone() } else { failure.without_row_data() };
            locate_failure(failure, &root, &detail.timeline.spans)
        };
        let failures = detail.list_failures().iter().map(locate).collect();
        let StoredDetail { steps, timeline, log_line_count, .. } = detail;
        let records = self.list_continuations(&[id]).await?;
        let continuations = records.iter().map(|run| Continuation { id: run.id, status: run.status }).collect();
        Ok(RunDetail { run, steps, timeline, failures, log_line_count, continuations })
    }

    /// Returns the runs that resumed one of `ids`, and those that resumed them, the earliest first.
    pub async fn list_continuations(&self, ids: &[RunId]) -> Result<Vec<RunRecord>> {
        let select = "SELECT id, file, status, record FROM runs WHERE record ->> 'resumed_run' = ?";
        let mut pending_ids = ids.to_vec();
        let mut continuations = Vec::new();
        while let Some(id) = pending_ids.pop() {
            let rows: Vec<RecordRow> = sqlx::query_as(select).bind(id).fetch_all(&self.pool).await?;
            // A run that resumed a checkpoint of a replaced history may name its own id, or a later one.
            for row in rows.into_iter().filter(|row| row.0 > id) {
                pending_ids.push(row.0);
                continuations.push(self.parse_record(row)?);
            }
        }
        continuations.sort_by_key(|run| run.id);
        Ok(continuations)
    }

    /// Returns the run `id` as its socket sends it. Without `shows_row_data`, it has no log, and no row data.
    pub async fn read_update(&self, id: RunId, shows_row_data: bool) -> ServiceResult<RunUpdate> {
        let (record, detail) = self.read_run(id).await?;
        let mut summary = build_summary(record);
        let mut log = Vec::new();
        if shows_row_data {
            if let RunState::Ended(completion) = &mut summary.state {
                completion.failures = detail.list_failures().to_vec();
            }
            for lines in self.read_log_chunks(id, 0, i64::MAX).await? {
                log.extend(parse_log_chunk(&lines)?);
            }
        }
        let StoredDetail { steps, throughput_samples, .. } = detail;
        Ok(RunUpdate {
            summary,
            steps,
            throughput_samples,
            log,
            is_archived: true,
            breakpoint_hit: None,
            timeline: None,
        })
    }

    pub async fn read_log_page(&self, query: &RunLogQuery) -> ServiceResult<RunLogPage> {
        // Read first: the log of a run that is reported as ended must be complete.
        let is_active = self.read_record(query.id).await?.status.is_active();
        let mut chunks = self.read_log_chunks(query.id, query.first_line, MAX_LOG_PAGE_CHUNKS + 1).await?.into_iter();
        let mut lines = Vec::new();
        for chunk in chunks.by_ref().take(MAX_LOG_PAGE_CHUNKS as usize) {
            lines.extend(parse_log_chunk(&chunk)?.into_iter().filter(|line| line.sequence_number >= query.first_line));
            if lines.len() >= LOG_PAGE_LINES {
                break;
            }
        }
        let next_line = lines.last().map_or(query.first_line, |line| line.sequence_number + 1);
        Ok(RunLogPage { lines, next_line, has_more: chunks.next().is_some(), is_active })
    }

    /// Returns the latest runs of the file at the absolute `path`, the latest first.
    pub async fn list_summaries(&self, path: &Path) -> Result<Vec<RunSummary>> {
        let select = "SELECT id, file, status, record FROM runs WHERE file = ? ORDER BY started DESC, id DESC LIMIT ?";
        Ok(self.list_file_records(select, path, MAX_FILE_RUNS).await?.into_iter().map(build_summary).collect())
    }

    /// Returns the latest runs of the file at the absolute `path` that have ended, the earliest first.
    pub async fn list_trend(&self, path: &Path) -> Result<Vec<TrendPoint>> {
        let select = "SELECT id, file, status, record FROM runs
            WHERE file = ? AND status NOT IN ('queued', 'running') ORDER BY started DESC, id DESC LIMIT ?";
        let build_point = |RunRecord { id, start_time, status, duration_ms, counters, .. }: RunRecord| TrendPoint {
            id,
            start_time,
            status,
            duration_ms,
            counters,
        };
        Ok(self.list_file_records(select, path, MAX_TREND_POINTS).await?.into_iter().rev().map(build_point).collect())
    }

    pub async fn read_record(&self, id: RunId) -> ServiceResult<RunRecord> {
        let select = sqlx::query_as("SELECT id, file, status, record FROM runs WHERE id = ?").bind(id);
        let row: Option<RecordRow> = select.fetch_optional(&self.pool).await.map_err(anyhow::Error::from)?;
        let row = row.filter(|(_, file, ..)| file.starts_with(&self.path_prefix));
        Ok(self.parse_record(row.ok_or_else(|| ServiceError::not_found(format!("There is no run {id}.")))?)?)
    }

    async fn read_run(&self, id: RunId) -> ServiceResult<(RunRecord, StoredDetail)> {
        // Read first: the detail of a run that is reported as ended must be final.
        let record = self.read_record(id).await?;
        let select = sqlx::query_scalar("SELECT detail FROM run_details WHERE run_id = ?").bind(id);
        let json: String = select.fetch_one(&self.pool).await.map_err(anyhow::Error::from)?;
        let mut detail: StoredDetail = serde_json::from_str(&json).map_err(anyhow::Error::from)?;
        if !record.status.is_active() {
            detail.mark_unfinished_as_stopped();
        }
        Ok((record, detail))
    }

    async fn list_file_records(&self, select: &'static str, path: &Path, max_count: i64) -> Result<Vec<RunRecord>> {
        let select = sqlx::query_as(select).bind(normalize_path(path)).bind(max_count);
        let rows: Vec<RecordRow> = select.fetch_all(&self.pool).await?;
        rows.into_iter().map(|row| self.parse_record(row)).collect()
    }

    async fn read_log_chunks(&self, id: RunId, first_line: u64, max_count: i64) -> Result<Vec<String>> {
        let select = "SELECT lines FROM log_chunks WHERE run_id = ? AND last_line >= ? ORDER BY last_line LIMIT ?";
        let first_line = i64::try_from(first_line).unwrap_or(i64::MAX);
        Ok(sqlx::query_scalar(select).bind(id).bind(first_line).bind(max_count).fetch_all(&self.pool).await?)
    }

    pub(super) fn parse_record(&self, (id, file, status, json): RecordRow) -> Result<RunRecord> {
        let status = serde_json::from_value(status.into())?;
        Ok(RunRecord { id, path: self.locate_file(&file).path, status, ..serde_json::from_str(&json)? })
    }

    pub(super) fn locate_file(&self, stored_path: &str) -> FileLocation {
        match stored_path.strip_prefix(&self.path_prefix).filter(|_| !self.path_prefix.is_empty()) {
            Some(path) => FileLocation { path: path.replace(MAIN_SEPARATOR, "/"), is_in_workspace: true },
            None => FileLocation { path: stored_path.to_owned(), is_in_workspace: false },
        }
    }
}

fn parse_log_chunk(json: &str) -> Result<Vec<LogLine>> {
    Ok(serde_json::from_str(json)?)
}

/// An active run is reported as running remotely: a server substitutes the state of its own runs.
fn build_summary(record: RunRecord) -> RunSummary {
    let state = match record.status.to_completion_status() {
        Some(status) => {
            let failures = record.failure.into_iter().collect();
            RunState::Ended(RunCompletion { status, failures, elapsed_ms: record.duration_ms })
        }
        None if record.status == RunStatusKind::Interrupted => RunState::Interrupted,
        None => RunState::RunningRemotely,
    };
    let RunRecord { id, start_time, parameters, has_unsaved_changes, .. } = record;
    RunSummary { id, start_time, state, parameters, has_unsaved_changes }
}
