//! Starts the server's workers, bounds the idle ones, and routes each request to the worker that can answer it.
//!
//! Invariant: only the user whose request created a snapshot can read it.

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use parking_lot::Mutex;
use samovar_shared::api::review::{RevisionRows, RevisionRowsRequest};
use samovar_shared::api::rows::{Preview, PreviewRequest, SnapshotId, StepRows};
use samovar_shared::error::Failure;
use serde::Serialize;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::process::{CallError, CallResult, Executable, RunListener, Worker};
use super::protocol::{Command, Request, WorkerConfig, encode_response};
use crate::service::ServiceResult;
use crate::service::snapshots::create_missing_snapshot_error;
use crate::service::workspace::Workspace;

/// Above this many users, the least recently used worker exits once it is idle.
const MAX_USER_WORKERS: usize = 16;
/// The number of finished runs whose worker stays alive to serve sample rows.
const MAX_FINISHED_WORKERS: usize = 10;
/// The limit on the total resident memory of those workers, apart from the latest.
const MAX_FINISHED_WORKER_BYTES: u64 = 512 << 20;
/// Far more than the workers retain.
const MAX_SNAPSHOT_OWNERS: usize = 10_000;

pub struct WorkerPool {
    executable: Executable,
    config: WorkerConfig,
    /// By user, the most recently used first.
    user_workers: Mutex<VecDeque<(Option<String>, Arc<Worker>)>>,
    /// Ordered from newest to oldest.
    finished_workers: Mutex<VecDeque<Arc<Worker>>>,
    snapshot_owners: Mutex<BTreeMap<SnapshotId, SnapshotOwner>>,
    last_snapshot_id: AtomicU64,
    /// Limits concurrent previews. Separate from the run permits, so that a long run cannot block a preview.
    preview_permits: Semaphore,
}

struct SnapshotOwner {
    user: Option<String>,
    worker: Weak<Worker>,
}

impl WorkerPool {
    pub fn new(workspace: &Workspace, data_directory: &Path, max_concurrent_previews: usize) -> anyhow::Result<Self> {
        Ok(Self {
            executable: Executable::locate()?,
            config: WorkerConfig {
                workspace_root: workspace.root().to_owned(),
                environment: workspace.environment.clone(),
                data_directory: data_directory.to_owned(),
                user: None,
                digest_key: RandomState::new().hash_one(0),
            },
            user_workers: Mutex::default(),
            finished_workers: Mutex::default(),
            snapshot_owners: Mutex::default(),
            last_snapshot_id: AtomicU64::new(0),
            preview_permits: Semaphore::new(max_concurrent_previews),
        })
    }

    pub fn spawn_run_worker(&self, listener: RunListener) -> Result<Arc<Worker>, CallError> {
        Worker::spawn(&self.executable, &self.config, listener)
    }

    /// Keeps the worker of a finished run alive, and lets the oldest ones exit.
    pub fn retain_finished_worker(&self, worker: Arc<Worker>) {
        let mut workers = self.finished_workers.lock();
        let mut total_bytes = 0;
        workers.retain(|older_worker| {
            total_bytes += older_worker.get_resident_bytes();
            !older_worker.has_exited() && total_bytes <= MAX_FINISHED_WORKER_BYTES
        });
        workers.push_front(worker);
        workers.truncate(MAX_FINISHED_WORKERS);
    }

    /// Returns the worker of `user`, and starts one if there is none or it has exited.
    fn get_user_worker(&self, user: Option<&str>) -> Result<Arc<Worker>, CallError> {
        let mut workers = self.user_workers.lock();
        workers.retain(|(_, worker)| !worker.has_exited());
        let index = workers.iter().position(|(owner, _)| owner.as_deref() == user);
        let user = user.map(str::to_owned);
        let worker = match index.and_then(|index| workers.remove(index)) {
            Some((_, worker)) => worker,
            None => {
                let config = WorkerConfig { user: user.clone(), ..self.config.clone() };
                Worker::spawn(&self.executable, &config, Box::new(drop))?
            }
        };
        workers.push_front((user, worker.clone()));
        workers.truncate(MAX_USER_WORKERS);
        Ok(worker)
    }

    pub fn clear_input_caches(&self) {
        self.user_workers.lock().iter().for_each(|(_, worker)| worker.send_command(&Command::ClearInputCache));
    }

    /// Returns the id for a snapshot that `worker` is about to create for `user`.
    pub fn register_snapshot(&self, user: Option<&str>, worker: &Arc<Worker>) -> SnapshotId {
        let id = self.last_snapshot_id.fetch_add(1, Ordering::Relaxed) + 1;
        let mut owners = self.snapshot_owners.lock();
        owners.insert(id, SnapshotOwner { user: user.map(str::to_owned), worker: Arc::downgrade(worker) });
        if owners.len() > MAX_SNAPSHOT_OWNERS {
            owners.pop_first();
        }
        id
    }

    async fn acquire_permit(&self, is_required: bool) -> Option<SemaphorePermit<'_>> {
        if is_required { self.preview_permits.acquire().await.ok() } else { None }
    }

    /// Sends `request` to the worker of `user`, and returns the response body.
    pub async fn call_user_worker(&self, user: Option<&str>, request: Request, document: &[u8]) -> CallResult {
        let _permit = self.acquire_permit(request.executes_preview()).await;
        self.get_user_worker(user)?.call(request, document).await
    }

    /// Sends `request` to the worker that has the snapshot `id`, and returns the response body.
    pub async fn call_snapshot_worker(
        &self,
        user: Option<&str>,
        id: SnapshotId,
        request: Request,
    ) -> ServiceResult<Bytes> {
        let _permit = self.acquire_permit(request.executes_preview()).await;
        let get_worker = |owner: &SnapshotOwner| owner.worker.upgrade().filter(|_| owner.user.as_deref() == user);
        let worker = self.snapshot_owners.lock().get(&id).and_then(get_worker);
        let worker = worker.filter(|worker| !worker.has_exited()).ok_or_else(create_missing_snapshot_error)?;
        Ok(worker.call(request, &[]).await?)
    }

    /// Returns a [`Preview`] as JSON. Dropping the future stops the preview.
    pub async fn run_preview(
        &self,
        user: Option<&str>,
        options: PreviewRequest,
        document: &[u8],
    ) -> ServiceResult<Bytes> {
        let _permit = self.acquire_permit(true).await;
        let call = async {
            let worker = self.get_user_worker(user)?;
            worker.call(Request::Preview(options, self.register_snapshot(user, &worker)), document).await
        };
        convert_process_failure(call.await, |failure| Preview {
            rows: StepRows::default(),
            failures: vec![failure],
            notices: Vec::new(),
            is_truncated: false,
            is_output_truncated: false,
            cache_time: None,
            needs_java_consent: false,
        })
    }

    /// Returns [`RevisionRows`] as JSON. Dropping the future stops the preview.
    pub async fn preview_revision(
        &self,
        user: Option<&str>,
        options: RevisionRowsRequest,
        document: &[u8],
    ) -> ServiceResult<Bytes> {
        let result = self.call_user_worker(user, Request::PreviewRevision(options), document).await;
        convert_process_failure(result, |failure| RevisionRows {
            streams: Vec::new(),
            failures: vec![failure],
            is_partial: true,
        })
    }
}

/// Reports the death of a worker in the response, like any other failure of a preview.
fn convert_process_failure<T: Serialize>(
    result: CallResult,
    build_response: impl FnOnce(Failure) -> T,
) -> ServiceResult<Bytes> {
    match result {
        Err(CallError::Process(failure)) => encode_response(&build_response(*failure)),
        result => Ok(result?),
    }
}
