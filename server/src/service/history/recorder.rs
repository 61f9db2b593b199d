//! Writes one run to the history while it runs. Entry point: [`RunRecorder::start`].
//!
//! Invariant: the run never waits for the history. Updates replace a state in memory, which a background task writes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use samovar_api::history::RunRecord;
use samovar_api::runs::{RunId, RunUpdate};
use samovar_shared::api::run::LogLine;
use samovar_shared::settings::MASKED_PASSWORD;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::log_buffer::LogBuffer;
use super::maintenance::MaintenanceScope;
use super::spool::write_spool_file;
use super::stored_run::{StoredDetail, StoredRun};
use super::{History, RunDescription, is_busy_error};

const WRITE_INTERVAL: Duration = Duration::from_millis(500);
const MAX_WRITE_INTERVAL: Duration = Duration::from_secs(3);
/// The interval grows to this multiple of a write's duration, so that a large state does not take a core.
const WRITE_DURATION_FACTOR: u32 = 20;
const BUSY_RETRY_INTERVAL: Duration = Duration::from_millis(20);
const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// After this long, the final state goes to the spool instead.
const FINAL_WRITE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct RunRecorder {
    history: Arc<History>,
    start_time: i64,
    token: i64,
    /// `None` if building it panicked.
    initial_record: Shared<BoxFuture<'static, Option<RunRecord>>>,
    state: Mutex<RecordedState>,
    progress: watch::Sender<WriteProgress>,
    /// Held during a write. The value is whether the history has been maintained.
    write_lock: tokio::sync::Mutex<bool>,
    finished: CancellationToken,
}

struct RecordedState {
    detail: StoredDetail,
    /// As the latest update has masked them.
    parameters: Vec<(String, String)>,
    log: LogBuffer,
    has_changed: bool,
}

#[derive(Clone, Copy, Default)]
struct WriteProgress {
    id: Option<RunId>,
    /// A write has failed, and not because of a lock.
    has_failed: bool,
}

impl RunRecorder {
    /// Starts to record a run in the state `Running`, and returns at once. Must be called within a Tokio runtime, and
    /// be followed by [`Self::finish`].
    pub fn start(history: Arc<History>, description: RunDescription) -> Arc<Self> {
        let start_time = jiff::Timestamp::now().as_millisecond();
        let build_record = tokio::task::spawn_blocking(move || description.build_record(start_time));
        let recorder = Arc::new(Self {
            history,
            start_time,
            token: getrandom::u64().unwrap_or_default().cast_signed(),
            initial_record: build_record.map(Result::ok).boxed().shared(),
            state: Mutex::new(RecordedState {
                detail: StoredDetail::new(),
                parameters: Vec::new(),
                log: LogBuffer::default(),
                has_changed: true,
            }),
            progress: watch::Sender::default(),
            write_lock: tokio::sync::Mutex::default(),
            finished: CancellationToken::new(),
        });
        tokio::spawn(recorder.clone().write_until_finished());
        recorder
    }

    /// Unix time in milliseconds.
    pub fn start_time(&self) -> i64 {
        self.start_time
    }

    /// Returns the run's id, or `None` if the history cannot be written within `max_wait`.
    pub async fn wait_for_id(&self, max_wait: Duration) -> Option<RunId> {
        let mut progress = self.progress.subscribe();
        let has_result = |progress: &WriteProgress| progress.id.is_some() || progress.has_failed;
        timeout(max_wait, progress.wait_for(has_result)).await.ok()?.ok()?.id
    }

    /// Returns the run's parameters, masked as far as its files reveal before it starts. An update's parameters should
    /// be these, with the secrets that the run has used since then redacted.
    pub async fn list_initial_parameters(&self) -> Vec<(String, String)> {
        self.initial_record.clone().await.map(|record| record.parameters).unwrap_or_default()
    }

    pub fn record_log_line(&self, line: &LogLine) {
        let mut state = self.state.lock();
        state.log.push(line);
        state.has_changed = true;
    }

    /// Replaces the run's state, and appends the log lines that are new. The timeline remains if `update` has none.
    pub fn record_update(&self, update: RunUpdate) {
        let mut state = self.state.lock();
        let RecordedState { detail, parameters, log, has_changed } = &mut *state;
        // A queued run is not rewritten.
        *has_changed |= detail.state != update.summary.state
            || detail.steps != update.steps
            || update.timeline.is_some()
            || !update.log.is_empty();
        update.log.iter().for_each(|line| log.push(line));
        *parameters = update.summary.parameters;
        detail.state = update.summary.state;
        detail.steps = update.steps;
        detail.throughput_samples = update.throughput_samples;
        if let Some(timeline) = update.timeline {
            detail.timeline = timeline;
        }
    }

    /// Returns the sequence number of the first log line that has not been recorded.
    pub fn get_next_log_line(&self) -> u64 {
        self.state.lock().log.next_line()
    }

    /// Records the result of `build_update` periodically. Its argument is [`Self::get_next_log_line`].
    pub async fn poll_updates(&self, build_update: impl Fn(u64) -> RunUpdate) -> Infallible {
        loop {
            sleep(POLL_INTERVAL).await;
            self.record_update(build_update(self.get_next_log_line()));
        }
    }

    /// Writes the run's final state. If the database is locked or slow, the state goes to the spool, from which a later
    /// process imports it.
    pub async fn finish(&self, final_update: RunUpdate) -> Result<()> {
        self.record_update(final_update);
        self.finished.cancel();
        let record = self.initial_record.clone().await.context("cannot describe the run")?;
        match timeout(FINAL_WRITE_TIMEOUT, self.write_state(&record)).await {
            Ok(Err(error)) if !is_busy_error(&error) => Err(error),
            Ok(Ok(())) => Ok(()),
            Ok(Err(_)) | Err(_) => write_spool_file(&self.history.data_directory, &self.build_stored_run(&record)),
        }
    }

    async fn write_until_finished(self: Arc<Self>) {
        let Some(record) = self.initial_record.clone().await else {
            return self.progress.send_modify(|progress| progress.has_failed = true);
        };
        while !self.finished.is_cancelled() {
            let write_start_time = Instant::now();
            let has_changed = std::mem::take(&mut self.state.lock().has_changed);
            let result = if has_changed { self.write_state(&record).await } else { Ok(()) };
            self.state.lock().has_changed |= result.is_err();
            let interval = match result {
                Ok(()) => {
                    (write_start_time.elapsed() * WRITE_DURATION_FACTOR).clamp(WRITE_INTERVAL, MAX_WRITE_INTERVAL)
                }
                Err(error) if is_busy_error(&error) && self.progress.borrow().id.is_none() => BUSY_RETRY_INTERVAL,
                Err(error) if is_busy_error(&error) => WRITE_INTERVAL,
                Err(_) => {
                    self.progress.send_modify(|progress| progress.has_failed = true);
                    MAX_WRITE_INTERVAL
                }
            };
            self.finished.run_until_cancelled(sleep(interval)).await;
        }
    }

    async fn write_state(&self, record: &RunRecord) -> Result<()> {
        let mut is_maintained = self.write_lock.lock().await;
        let mut transaction = self.history.get_pools().await?.writer.begin_with("BEGIN IMMEDIATE").await?;
        let run = self.build_stored_run(record);
        let id = run.write(&mut transaction).await?;
        transaction.commit().await?;
        self.state.lock().log.discard_before(run.detail.log_line_count);
        self.progress.send_modify(|progress| progress.id = Some(id));
        if !std::mem::replace(&mut *is_maintained, true) {
            // The next run or query repeats what fails here.
            _ = self.history.maintain(MaintenanceScope::Incremental).await;
        }
        Ok(())
    }

    fn build_stored_run(&self, initial_record: &RunRecord) -> StoredRun {
        let mut record = initial_record.clone();
        let state = self.state.lock();
        for ((_, value), (_, updated_value)) in record.parameters.iter_mut().zip(&state.parameters) {
            if value != MASKED_PASSWORD {
                value.clone_from(updated_value);
            }
        }
        let detail = StoredDetail { log_line_count: state.log.next_line(), ..state.detail.clone() };
        StoredRun {
            id: self.progress.borrow().id,
            token: self.token,
            process: self.history.process_lock.name().to_owned(),
            log: state.log.build_chunks(),
            ..StoredRun::new(record, detail)
        }
    }
}
