//! A run as the history stores it, and the statements that write it.

use anyhow::Result;
use samovar_api::history::{RunRecord, RunStatusKind, TriggerKind};
use samovar_api::runs::{RunId, RunState, ThroughputSample, Trigger};
use samovar_api::timeline::Timeline;
use samovar_shared::api::run::{Counters, StepProgress, StepState};
use samovar_shared::error::Failure;
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

use super::log_buffer::LogChunk;

/// How much of each parameter and of the error the text filter searches.
const MAX_SEARCHED_BYTES: usize = 500;

/// The state of a run to write. Writing it again, also from another process, has no further effect.
#[derive(Serialize, Deserialize)]
pub struct StoredRun {
    /// `None` until a write is known to have succeeded.
    pub id: Option<RunId>,
    /// A random number that identifies the run, with its start time, while `id` is `None`.
    pub token: i64,
    /// The name of the recording process's lock.
    pub process: String,
    pub record: RunRecord,
    pub detail: StoredDetail,
    /// The lines that may not be in the database yet.
    pub log: Vec<LogChunk>,
}

/// What a list of runs does not need.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredDetail {
    pub state: RunState,
    pub steps: Vec<StepProgress>,
    pub throughput_samples: Vec<ThroughputSample>,
    /// With absolute paths.
    pub timeline: Timeline,
    pub log_line_count: u64,
}

impl StoredDetail {
    pub fn new() -> Self {
        Self {
            state: RunState::Running,
            steps: Vec::new(),
            throughput_samples: Vec::new(),
            timeline: Timeline::default(),
            log_line_count: 0,
        }
    }

    pub fn list_failures(&self) -> &[Failure] {
        if let RunState::Ended(completion) = &self.state { &completion.failures } else { &[] }
    }

    /// For a run that is no longer active: its process may have exited in the middle of a step.
    pub fn mark_unfinished_as_stopped(&mut self) {
        let span_states = self.timeline.spans.iter_mut().map(|span| &mut span.state);
        for state in self.steps.iter_mut().map(|step| &mut step.state).chain(span_states) {
            if matches!(state, StepState::Starting | StepState::Running) {
                *state = StepState::Stopped;
            }
        }
    }

    fn compute_totals(&self) -> Counters {
        if let Some(root) = self.timeline.spans.first() {
            return root.counters;
        }
        let sum = |select: fn(&Counters) -> u64| -> u64 { self.steps.iter().map(|step| select(&step.counters)).sum() };
        let sample = self.throughput_samples.last().copied().unwrap_or_default();
        Counters {
            input: sum(|counters| counters.input),
            output: sum(|counters| counters.output),
            read: sample.source_row_count,
            written: sample.sink_row_count,
            updated: sum(|counters| counters.updated),
            rejected: sum(|counters| counters.rejected),
        }
    }
}

impl StoredRun {
    /// Takes the members of `record` that change during a run from `detail`.
    pub fn new(mut record: RunRecord, detail: StoredDetail) -> Self {
        record.status = RunStatusKind::from(&detail.state);
        record.counters = detail.compute_totals();
        record.failure = detail.list_failures().first().map(Failure::without_row_data);
        record.duration_ms = match &detail.state {
            RunState::Ended(completion) => completion.elapsed_ms,
            _ => detail.timeline.spans.first().map_or(0, |root| root.duration_ms),
        };
        Self { id: None, token: 0, process: String::new(), record, detail, log: Vec::new() }
    }

    /// Inserts or updates the run, and returns its id. `connection` must be in a write transaction.
    pub async fn write(&self, connection: &mut SqliteConnection) -> Result<RunId> {
        let Self { record, .. } = self;
        let trigger = record.origin.as_ref().map(|origin| &origin.trigger);
        let schedule = if let Some(Trigger::Schedule(name)) = trigger { Some(name.as_str()) } else { None };
        // An update leaves `file` as it is, since the file may have been renamed.
        let upsert = "
            INSERT INTO runs VALUES (
                coalesce(?1, (SELECT id FROM runs WHERE started = ?5 AND token = ?2)),
                ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
            ON CONFLICT (id) DO UPDATE SET status = ?6, search_text = ?11, record = ?12
            RETURNING id";
        let id: RunId = sqlx::query_scalar(upsert)
            .bind(self.id)
            .bind(self.token)
            .bind(&self.process)
            .bind(&record.path)
            .bind(record.start_time)
            .bind(record.status.as_str())
            .bind(trigger.map(|trigger| TriggerKind::from(trigger).as_str()))
            .bind(schedule)
            .bind(record.origin.as_ref().and_then(|origin| origin.user.as_deref()))
            .bind(record.environment.as_deref())
            .bind(build_search_text(record, schedule))
            .bind(serde_json::to_string(record)?)
            .fetch_one(&mut *connection)
            .await?;
        let write_detail = sqlx::query("INSERT OR REPLACE INTO run_details VALUES (?, ?)");
        write_detail.bind(id).bind(serde_json::to_string(&self.detail)?).execute(&mut *connection).await?;
        LogChunk::write_all(&self.log, id, connection).await?;
        Ok(id)
    }
}

/// Returns what the text filter searches besides the path, in lower case. It contains no row data.
fn build_search_text(record: &RunRecord, schedule: Option<&str>) -> String {
    let parameters = record.parameters.iter().map(|(name, value)| format!("{name}={value}"));
    let failure = record
        .failure
        .iter()
        .map(|failure| format!("{} {} {failure}", failure.code, failure.step.as_deref().unwrap_or("")));
    let names = schedule.into_iter().chain(record.commit.as_deref()).map(str::to_owned);
    let texts = parameters.chain(failure).chain(names);
    let texts: Vec<_> = texts.map(|text| text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)].to_lowercase()).collect();
    texts.join("\n")
}
