//! The server's handle to one worker process, and the task that supervises it.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use bytes::Bytes;
use parking_lot::Mutex;
use samovar_core::platform::{self, ChannelReader, ChannelWriter};
use samovar_shared::error::{ErrorCode, Failure};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::process::Child;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::exit::{AbortCause, describe_exit, forward_stderr};
use super::protocol::{CallId, Command, Message, Request, ResourceSet, WorkerConfig, encode_frame, read_frame};
use super::{PROGRAM_NAME, WORKER_SUBCOMMAND};
use crate::service::runs::RunEvent;
use crate::service::{ErrorKind, ServiceError, read_file_version};

/// A worker that is still alive this long after its channel was closed is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long the output of an exited worker is read, in case another process has inherited a pipe.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

pub type RunListener = Box<dyn Fn(RunEvent) + Send + Sync>;
pub type CallResult = Result<Bytes, CallError>;

pub enum CallError {
    /// The request was invalid, or its handler failed.
    Service(ServiceError),
    /// The worker could not be started, or exited before it responded.
    Process(Box<Failure>),
}

impl CallError {
    fn from_spawn_error(error: anyhow::Error) -> Self {
        let message = format!("cannot start a worker process: {error:#}");
        Self::Process(Failure::new_data_free(ErrorCode::Process, message).into())
    }
}

impl From<CallError> for ServiceError {
    fn from(error: CallError) -> Self {
        match error {
            CallError::Service(error) => error,
            CallError::Process(failure) => Self::new(ErrorKind::Internal, failure.message),
        }
    }
}

/// The program that the server was started from.
pub struct Executable {
    path: PathBuf,
    /// The file's size and modification time at the start of the server. `None` if `path` cannot be replaced.
    version: Option<(u64, SystemTime)>,
}

impl Executable {
    pub fn locate() -> anyhow::Result<Self> {
        if let Some(path) = platform::find_stable_executable_path() {
            return Ok(Self { path: path.to_owned(), version: None });
        }
        let path = std::env::current_exe().context("cannot find the path of this program")?;
        Ok(Self { version: read_file_version(&path), path })
    }

    fn spawn_worker(&self) -> anyhow::Result<(Child, ChannelReader, ChannelWriter)> {
        ensure!(
            self.version.is_none() || self.version == read_file_version(&self.path),
            "{} was replaced or deleted after this server started. Restart the server",
            self.path.display()
        );
        let mut command = tokio::process::Command::new(&self.path);
        command.arg(WORKER_SUBCOMMAND).stderr(Stdio::piped());
        // Ctrl+C must reach only the server, which then stops its runs.
        platform::set_new_process_group(&mut command);
        Ok(platform::spawn_with_channel(command, PROGRAM_NAME)?)
    }
}

/// Dropping it closes the channel, at which the worker stops its calls and exits.
pub struct Worker {
    process_id: u32,
    frames: mpsc::UnboundedSender<Vec<u8>>,
    supervisor: Arc<Supervisor>,
}

#[derive(Default)]
struct Supervisor {
    calls: Mutex<PendingCalls>,
    kill_token: CancellationToken,
    /// Why the server killed the worker.
    kill_cause: OnceLock<Failure>,
}

#[derive(Default)]
struct PendingCalls {
    last_id: CallId,
    senders: HashMap<CallId, oneshot::Sender<CallResult>>,
    /// Set once the worker has exited and its resources are removed.
    exit_failure: Option<Failure>,
}

/// Cancels a call, unless it has been answered.
struct CancelOnDrop<'a>(&'a Worker, CallId);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        let Self(worker, id) = *self;
        if worker.supervisor.calls.lock().senders.remove(&id).is_some() {
            worker.send_command(&Command::Cancel(id));
        }
    }
}

impl Worker {
    pub(super) fn spawn(
        executable: &Executable,
        config: &WorkerConfig,
        run_listener: RunListener,
    ) -> Result<Arc<Self>, CallError> {
        let config_frame = encode_frame(config, &[]).map_err(|error| CallError::from_spawn_error(error.into()))?;
        let (child, reader, writer) = executable.spawn_worker().map_err(CallError::from_spawn_error)?;
        let (frames, frame_receiver) = mpsc::unbounded_channel();
        _ = frames.send(config_frame);
        let worker = Self { process_id: child.id().unwrap_or_default(), frames, supervisor: Arc::default() };
        let write_frames = write_frames(writer, frame_receiver);
        tokio::spawn(worker.supervisor.clone().supervise(child, reader, write_frames, run_listener));
        Ok(Arc::new(worker))
    }

    pub fn has_exited(&self) -> bool {
        self.supervisor.calls.lock().exit_failure.is_some()
    }

    pub(super) fn get_resident_bytes(&self) -> u64 {
        platform::get_resident_bytes(self.process_id).unwrap_or(0)
    }

    /// Sends a command that has no response. It is discarded if the worker has exited.
    pub fn send_command(&self, command: &Command) {
        if let Ok(frame) = encode_frame(command, &[]) {
            _ = self.frames.send(frame);
        }
    }

    /// Returns the response body. Dropping the future cancels the call.
    pub async fn call(&self, request: Request, document: &[u8]) -> CallResult {
        let (sender, receiver) = oneshot::channel();
        let id = {
            let mut calls = self.supervisor.calls.lock();
            if let Some(failure) = calls.exit_failure.clone() {
                return Err(CallError::Process(failure.into()));
            }
            calls.last_id += 1;
            let id = calls.last_id;
            calls.senders.insert(id, sender);
            id
        };
        let _guard = CancelOnDrop(self, id);
        let frame = encode_frame(&Command::Call(id, request.into()), document);
        _ = self.frames.send(frame.map_err(|error| CallError::Service(ServiceError::invalid_input(error)))?);
        receiver.await.unwrap_or_else(|_| Err(CallError::Process(Failure::new_internal().into())))
    }

    /// Kills the worker, and fails its calls with `cause`.
    pub fn kill(&self, cause: Failure) {
        self.supervisor.kill(cause);
    }
}

/// Returns when the [`Worker`] has been dropped, or the channel is broken.
async fn write_frames(mut writer: ChannelWriter, mut frames: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(frame) = frames.recv().await {
        if writer.write_all(&frame).await.is_err() {
            return;
        }
    }
}

impl Supervisor {
    fn kill(&self, cause: Failure) {
        _ = self.kill_cause.set(cause);
        self.kill_token.cancel();
    }

    async fn supervise(
        self: Arc<Self>,
        mut child: Child,
        reader: ChannelReader,
        write_frames: impl Future<Output = ()>,
        run_listener: RunListener,
    ) {
        let stderr = child.stderr.take().expect("piped");
        let mut resources = ResourceSet::default();
        let mut abort_cause = AbortCause::default();
        let exit_token = CancellationToken::new();
        let wait_for_exit = async {
            let _exit_guard = exit_token.clone().drop_guard();
            tokio::select! {
                status = child.wait() => return status,
                () = self.kill_token.cancelled() => {}
                () = async { write_frames.await; tokio::time::sleep(EXIT_TIMEOUT).await } => {}
            }
            _ = child.start_kill();
            child.wait().await
        };
        let read_output = async {
            let read_messages = self.read_messages(reader, &mut resources, run_listener);
            tokio::select! {
                _ = futures_util::future::join(read_messages, forward_stderr(stderr, &mut abort_cause)) => {}
                () = async { exit_token.cancelled().await; tokio::time::sleep(DRAIN_TIMEOUT).await } => {}
            }
        };
        let (status, ()) = tokio::join!(wait_for_exit, read_output);
        _ = tokio::task::spawn_blocking(move || resources.remove_all()).await;

        let failure = self.kill_cause.get().cloned().unwrap_or_else(|| describe_exit(status, abort_cause));
        let mut calls = self.calls.lock();
        for (_, sender) in calls.senders.drain() {
            _ = sender.send(Err(CallError::Process(failure.clone().into())));
        }
        calls.exit_failure = Some(failure);
    }

    async fn read_messages(&self, reader: ChannelReader, resources: &mut ResourceSet, run_listener: RunListener) {
        let mut reader = BufReader::with_capacity(64 << 10, reader);
        loop {
            match read_frame(&mut reader).await {
                Ok((Message::Response(id, result), body)) => {
                    if let Some(sender) = self.calls.lock().senders.remove(&id) {
                        _ = sender.send(result.map(|()| body).map_err(CallError::Service));
                    }
                }
                Ok((Message::Run(event), _)) => run_listener(event),
                Ok((Message::Resource(event), _)) => resources.apply_event(event),
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    let message = "the worker process sent a malformed message";
                    return self.kill(Failure::new_data_free(ErrorCode::Internal, message));
                }
                Err(_) => return,
            }
        }
    }
}
