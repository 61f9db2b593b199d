//! A pool of sessions with one server, and the bridge from blocking calls to their async requests.
//!
//! Invariant: every wait ends at the stop signal or the timeout. A session whose request was cancelled is not reused.

use std::io::{self, ErrorKind};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use samovar_core::error::{StepError, StepResult};
use samovar_core::log::Logger;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::metadata_cache::{CACHE_LIFETIME, MetadataCache};
use super::session::{MountRequest, Session, is_server_response};
use crate::blocking::run_blocking_in_place;

/// A server may have closed a session that was idle for longer.
const MAX_IDLE_TIME: Duration = Duration::from_secs(10);
/// The limit for streaming uploads, and separately for uploads of complete files.
const MAX_UPLOADS: usize = 3;
const CLEANUP_TIMEOUT: Duration = Duration::from_secs(5);
const CLEANUP_TIMEOUT_AFTER_STOP: Duration = Duration::from_millis(400);

/// Separate from the engine's runtime, whose workers may all be waiting for a lock that a blocked caller holds.
static TRANSFER_RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).thread_name("transfer").enable_all().build().expect("cannot start the transfer threads")
});

pub struct Server<S: Session> {
    pub root_url: String,
    pub logger: Logger,
    pub metadata_cache: Arc<MetadataCache>,
    pub streaming_permits: Arc<Semaphore>,
    pub commit_permits: Semaphore,
    /// Has one permit, since concurrent appends would overwrite each other.
    pub append_permit: Semaphore,
    config: S::Config,
    timeout: Duration,
    stop_token: CancellationToken,
    idle_sessions: Mutex<Vec<(Instant, S)>>,
    /// Retained briefly, so that a wrong password causes one failed login and not one for each query.
    connect_error: Mutex<Option<(Instant, StepError)>>,
}

impl<S: Session> Server<S> {
    pub fn new(request: &MountRequest) -> StepResult<Self> {
        request.report_unknown_options(S::OPTION_NAMES);
        Ok(Self {
            root_url: request.address.root_url.clone(),
            logger: request.logger.clone(),
            metadata_cache: request.metadata_cache.clone(),
            streaming_permits: Arc::new(Semaphore::new(MAX_UPLOADS)),
            commit_permits: Semaphore::new(MAX_UPLOADS),
            append_permit: Semaphore::new(1),
            config: S::read_config(request)?,
            timeout: request.get_timeout()?,
            stop_token: request.stop_token.clone(),
            idle_sessions: Mutex::default(),
            connect_error: Mutex::default(),
        })
    }

    /// Blocks until `future` completes or the run stops.
    pub fn wait_for<T>(&self, future: impl Future<Output = T>) -> io::Result<T> {
        let output = run_blocking_in_place(|| TRANSFER_RUNTIME.block_on(self.stop_token.run_until_cancelled(future)));
        output.ok_or_else(|| io::Error::other(StepError::Stopped))
    }

    /// As [`Self::wait_for`], with the timeout.
    pub fn run_request<T>(&self, request: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        self.wait_for(async { tokio::time::timeout(self.timeout, request).await })?.unwrap_or_else(|_| {
            Err(io::Error::new(ErrorKind::TimedOut, format!("the server did not respond within {:?}", self.timeout)))
        })
    }

    /// Runs `cleanup` even after a stop, with a short timeout. Returns `None` if that expires.
    pub fn run_cleanup<T>(&self, cleanup: impl Future<Output = T>) -> Option<T> {
        let wait_for_stop = async {
            self.stop_token.cancelled().await;
            tokio::time::sleep(CLEANUP_TIMEOUT_AFTER_STOP).await;
        };
        let limited_cleanup = async {
            tokio::select! {
                result = tokio::time::timeout(CLEANUP_TIMEOUT, cleanup) => result.ok(),
                () = wait_for_stop => None,
            }
        };
        run_blocking_in_place(|| TRANSFER_RUNTIME.block_on(limited_cleanup))
    }

    pub async fn acquire_session(&self) -> io::Result<S> {
        let idle_session = {
            let mut idle_sessions = self.idle_sessions.lock();
            idle_sessions.retain(|(release_time, _)| release_time.elapsed() < MAX_IDLE_TIME);
            idle_sessions.pop()
        };
        if let Some((_, session)) = idle_session {
            return Ok(session);
        }
        let recent_error = self.connect_error.lock().clone().filter(|(time, _)| time.elapsed() < CACHE_LIFETIME);
        if let Some((_, error)) = recent_error {
            return Err(io::Error::other(error));
        }
        S::connect(&self.config).await.map_err(|error| {
            *self.connect_error.lock() = Some((Instant::now(), error.clone()));
            io::Error::other(error)
        })
    }

    pub fn release_session(&self, session: S) {
        self.idle_sessions.lock().push((Instant::now(), session));
    }

    /// Runs `request` on a session, which the caller keeps for the transfer that it has started.
    pub fn start_transfer<T>(&self, request: impl AsyncFnOnce(&mut S) -> io::Result<T>) -> io::Result<(S, T)> {
        self.run_request(async {
            let mut session = self.acquire_session().await?;
            match request(&mut session).await {
                Ok(output) => Ok((session, output)),
                Err(error) if is_server_response(&error) => {
                    self.release_session(session);
                    Err(error)
                }
                Err(error) => {
                    // The idle sessions have probably lost their connections too.
                    self.idle_sessions.lock().clear();
                    Err(error)
                }
            }
        })
    }

    pub fn query<T>(&self, request: impl AsyncFnOnce(&mut S) -> io::Result<T>) -> io::Result<T> {
        let (session, output) = self.start_transfer(request)?;
        self.release_session(session);
        Ok(output)
    }

    /// As [`Self::query`], for a request that changes a file.
    pub fn modify(&self, request: impl AsyncFnOnce(&mut S) -> io::Result<()>) -> io::Result<()> {
        let result = self.query(request);
        self.metadata_cache.clear();
        result
    }
}
