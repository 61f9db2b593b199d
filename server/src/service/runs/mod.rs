//! Runs started from the web UI or through Carte's API. The server owns them, so they outlive the tab that started
//! them, and each executes in its own worker process.

mod host;
mod live;
mod resume;
mod spec;
mod stop_cause;
mod throughput;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use samovar_api::runs::{RunAction, RunId, RunState, RunStep, RunSummary};
use samovar_runtime::RunRequest;
use samovar_shared::api::rows::StepRows;
use tokio::sync::Semaphore;

pub use self::host::{RunEvent, RunHost};
pub use self::live::LiveRun;
pub use self::resume::{read_resume_plan, resume_run};
pub use self::spec::{CarteOptions, RunSpec};
pub use self::stop_cause::StopCause;
use super::history::{History, HistoryReader, RunDescription, RunRecorder, get_checkpoint_path};
use super::worker::{Request, encode_response};
use super::{ErrorKind, ServiceError, ServiceResult, Services, run_blocking};

/// The number of finished runs whose log and sample rows stay in memory.
const MAX_RETAINED_RUNS: usize = 10;
/// The queue capacity for each run permit.
const QUEUED_RUNS_PER_PERMIT: usize = 100;
/// How long the start of a run waits for the history to assign its id.
const ID_TIMEOUT: Duration = Duration::from_secs(3);

pub struct RunManager {
    pub history: Arc<History>,
    workspace_root: PathBuf,
    /// The id of the next run that starts while the history cannot be written. It counts down from -1.
    next_unrecorded_id: AtomicI64,
    retained_runs: Mutex<BTreeMap<RunId, Arc<LiveRun>>>,
    /// FIFO semaphore with `max_concurrent_runs` permits.
    run_permits: Arc<Semaphore>,
    /// One permit for each run that may be running or queued.
    queue_permits: Arc<Semaphore>,
}

impl RunManager {
    pub async fn open(data_directory: &Path, workspace_root: &Path, max_concurrent_runs: usize) -> Result<Self> {
        Ok(Self {
            history: History::open(data_directory).await?,
            workspace_root: workspace_root.to_owned(),
            next_unrecorded_id: AtomicI64::new(-1),
            retained_runs: Mutex::default(),
            run_permits: Arc::new(Semaphore::new(max_concurrent_runs)),
            queue_permits: Arc::new(Semaphore::new(max_concurrent_runs * (1 + QUEUED_RUNS_PER_PERMIT))),
        })
    }

    /// Returns the run `id` if it is still in memory.
    pub fn find_run(&self, id: RunId) -> Option<Arc<LiveRun>> {
        self.retained_runs.lock().get(&id).cloned()
    }

    pub fn get_retained_run(&self, id: RunId) -> ServiceResult<Arc<LiveRun>> {
        self.find_run(id).ok_or_else(|| {
            ServiceError::not_found(format!("Run {id} is no longer in memory; only its history is available."))
        })
    }

    /// Returns a reader of the workspace's runs.
    pub async fn read_history(&self) -> ServiceResult<HistoryReader> {
        Ok(HistoryReader::open(&self.history, Some(&self.workspace_root)).await?)
    }

    /// Returns the runs of the file at the absolute `path`, newest first.
    pub async fn list_runs(&self, path: &Path) -> ServiceResult<Vec<RunSummary>> {
        let get_current_summary =
            |summary: RunSummary| self.find_run(summary.id).map_or(summary, |run| run.summary.borrow().clone());
        Ok(self.read_history().await?.list_summaries(path).await?.into_iter().map(get_current_summary).collect())
    }

    fn retain_run(&self, id: RunId, run: Arc<LiveRun>) {
        let mut retained_runs = self.retained_runs.lock();
        retained_runs.insert(id, run);
        let finished_ids = retained_runs.iter().rev().filter(|(_, run)| !run.is_active()).map(|(id, _)| *id);
        for id in finished_ids.skip(MAX_RETAINED_RUNS).collect::<Vec<_>>() {
            retained_runs.remove(&id);
        }
    }

    /// Stops every run, and waits until its completion is stored in the history.
    pub async fn stop_all(&self) {
        self.retained_runs.lock().values().for_each(|run| run.set_stop_cause(StopCause::ServerShutdown));
        // Otherwise a queued run could acquire the permit of one that has just been stopped.
        self.run_permits.close();
        let retained_runs: Vec<_> = self.retained_runs.lock().values().cloned().collect();
        retained_runs.iter().for_each(|run| run.apply_action(RunAction::Stop));
        for run in retained_runs {
            run.wait_for_completion().await;
        }
    }
}

/// Returns, as the JSON of a [`StepRows`], a snapshot for `user` of the rows of a step.
pub async fn fetch_step_rows(services: &Services, user: Option<&str>, request: RunStep) -> ServiceResult<Bytes> {
    let Some(worker) = services.runs.get_retained_run(request.id)?.find_sample_worker()? else {
        return encode_response(&StepRows::default());
    };
    let snapshot_id = services.workers.register_snapshot(user, &worker);
    Ok(worker.call(Request::RunRows(request.step, snapshot_id), &[]).await?)
}

/// Queues the run of `spec`.
pub async fn start_run(services: Arc<Services>, mut spec: RunSpec) -> ServiceResult<Arc<LiveRun>> {
    let task_services = services.clone();
    let (spec, request, is_unsaved) = run_blocking(move || {
        let workspace = &task_services.workspace;
        spec.environment = workspace.select_environment(spec.environment.as_deref()).map(str::to_owned);
        let relative_path = spec.path.strip_prefix(workspace.root()).unwrap_or(&spec.path);
        let saved_bytes = workspace.read(&relative_path.to_string_lossy());
        let (is_unsaved, bytes) = match spec.document.clone() {
            Some(bytes) => (!saved_bytes.is_ok_and(|saved_bytes| saved_bytes == bytes), bytes),
            None => (false, saved_bytes?.into()),
        };
        // The worker builds its own request. This one validates `spec`, and describes the run in the history.
        let (request, _) = spec.build_request(&bytes)?;
        spec.document = Some(bytes);
        Ok((spec, request, is_unsaved))
    })
    .await?;
    // Runs in a separate task, so that dropping this future cannot leave a run partially started.
    tokio::spawn(enqueue_run(services, spec, request, is_unsaved)).await?
}

async fn enqueue_run(
    services: Arc<Services>,
    mut spec: RunSpec,
    request: RunRequest,
    is_unsaved: bool,
) -> ServiceResult<Arc<LiveRun>> {
    let queue_permit = services.runs.queue_permits.clone().try_acquire_owned().map_err(|_| {
        let message = "The run queue is full. Try again later, or start Samovar with a higher --max-runs.";
        ServiceError::new(ErrorKind::Unavailable, message)
    })?;
    let description = RunDescription::new(&request, spec.origin.clone(), is_unsaved)
        .with_resumed_run(spec.start.get_resumed_id())
        .with_start_entry(spec.start.get_entry_name());
    let document = request.document.clone();
    // Unlocks the checkpoint that the worker resumes.
    drop(request);
    let recorder = RunRecorder::start(services.runs.history.clone(), description);
    let parameters = recorder.list_initial_parameters().await;
    let id = recorder.wait_for_id(ID_TIMEOUT).await;
    spec.checkpoint_path = id.map(|id| get_checkpoint_path(services.runs.history.data_directory(), id));
    let id = id.unwrap_or_else(|| services.runs.next_unrecorded_id.fetch_sub(1, Ordering::Relaxed));
    let mut summary = RunSummary {
        id,
        start_time: recorder.start_time(),
        state: RunState::Running,
        parameters,
        has_unsaved_changes: is_unsaved,
    };

    // The first poll enqueues the waiter, so runs start in the order in which they were accepted.
    let mut acquire_permit =
        Box::pin(futures_util::future::maybe_done(services.runs.run_permits.clone().acquire_owned()));
    if acquire_permit.as_mut().now_or_never().is_none() {
        summary.state = RunState::Queued;
    }
    let live_run = Arc::new(LiveRun::new(document, spec.path.clone(), summary));
    services.runs.retain_run(id, live_run.clone());
    services.run_metrics.track_run(&spec.origin.trigger, live_run.clone());
    let run_handle = live_run.clone();
    tokio::spawn(async move {
        let acquire_permit = async move {
            acquire_permit.as_mut().await;
            acquire_permit.as_mut().take_output()?.ok()
        };
        let build_update = |first_log_line| live_run.build_history_update(first_log_line);
        let completion = tokio::select! {
            completion = live_run.execute_run(&services.workers, spec, acquire_permit) => completion,
            never = recorder.poll_updates(build_update) => match never {},
        };
        let mut final_update = build_update(recorder.get_next_log_line());
        final_update.summary.state = RunState::Ended(completion);
        let final_summary = final_update.summary.clone();

        if let Err(error) = recorder.finish(final_update).await {
            eprintln!("Cannot store the completion of run {id} in the history: {error:#}");
        }
        // The run may have changed the data that previews read.
        services.workers.clear_input_caches();
        drop(queue_permit);
        live_run.summary.send_replace(final_summary);
    });
    Ok(run_handle)
}
