//! The main loop of a worker process: reads commands from the server, and executes each call as a task.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use futures_util::FutureExt;
use parking_lot::Mutex;
use samovar_core::cleanup::set_resource_observer;
use samovar_core::platform;
use samovar_shared::error::INTERNAL_ERROR_MESSAGE;
use tokio::io::BufReader;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::PROGRAM_NAME;
use super::handlers::{WorkerState, handle_request};
use super::protocol::{CallId, Command, Message, Request, ResourceSet, encode_frame, read_frame};
use crate::service::{ErrorKind, ServiceError};

/// The worker exits this long after its channel has closed, even if a call has not ended.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);
/// The time that a cancelled preview gets to cancel its queries.
const PREVIEW_STOP_DELAY: Duration = Duration::from_millis(500);
/// After this long without a call, the worker returns its free memory to the system.
const IDLE_DELAY: Duration = Duration::from_secs(1);
const SIGTERM_EXIT_CODE: i32 = 128 + 15;

/// Writes are synchronous, so that the server knows of a resource before the step that acquired it continues.
struct ParentChannel {
    writer: Mutex<File>,
    resources: Mutex<ResourceSet>,
}

impl ParentChannel {
    /// Ignores a closed channel, which the main loop detects.
    fn send_message(&self, message: &Message, payload: &[u8]) {
        _ = encode_frame(message, payload).and_then(|frame| self.writer.lock().write_all(&frame));
    }

    fn exit_process(&self, exit_code: i32) -> ! {
        self.resources.lock().remove_all();
        std::process::exit(exit_code)
    }
}

struct CallExecutor {
    state: Arc<WorkerState>,
    channel: Arc<ParentChannel>,
    active_calls: Mutex<HashMap<CallId, CancellationToken>>,
    call_ended: Notify,
}

/// Serves the process that spawned this one. Exits when the channel closes or a termination signal is received, and
/// returns only if it cannot start.
pub fn serve_parent() -> anyhow::Result<std::convert::Infallible> {
    let (reader, writer) = platform::take_parent_channel().context("cannot open the channel to the server")?;
    platform::mark_as_worker_process(PROGRAM_NAME);
    let channel = Arc::new(ParentChannel { writer: Mutex::new(writer), resources: Mutex::default() });
    let observer_channel = channel.clone();
    set_resource_observer(move |event| {
        observer_channel.resources.lock().apply_event(event.clone());
        observer_channel.send_message(&Message::Resource(event), &[]);
    });
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    runtime.block_on(async {
        let mut reader = BufReader::new(tokio::fs::File::from_std(reader));
        let (config, _) = read_frame(&mut reader).await.context("only a Samovar server can start a worker")?;
        let state = Arc::new(WorkerState::open(config)?);
        let executor =
            Arc::new(CallExecutor { state, channel, active_calls: Mutex::default(), call_ended: Notify::new() });
        let read_commands = async {
            while let Ok((command, payload)) = read_frame(&mut reader).await {
                executor.execute_command(command, payload);
            }
        };
        let exit_code = tokio::select! {
            () = platform::wait_for_termination_signal() => SIGTERM_EXIT_CODE,
            () = read_commands => 0,
            never = executor.release_idle_memory() => match never {},
        };
        executor.cancel_all_calls(exit_code).await;
        executor.channel.exit_process(exit_code)
    })
}

impl CallExecutor {
    /// A command that is not a call takes effect before the next one is read.
    fn execute_command(self: &Arc<Self>, command: Command, payload: Bytes) {
        match command {
            Command::Call(id, request) => {
                let cancel_token = CancellationToken::new();
                self.active_calls.lock().insert(id, cancel_token.clone());
                tokio::spawn(self.clone().execute_call(id, *request, payload, cancel_token));
            }
            Command::Cancel(id) => self.active_calls.lock().get(&id).into_iter().for_each(CancellationToken::cancel),
            Command::ControlRun(action) => self.state.run_host.enqueue_action(action),
            Command::ClearInputCache => self.state.input_cache.clear(),
        }
    }

    async fn execute_call(
        self: Arc<Self>,
        id: CallId,
        request: Request,
        document: Bytes,
        cancel_token: CancellationToken,
    ) {
        // A run observes the token itself, and still responds with its outcome.
        let abort_token =
            if matches!(request, Request::Run { .. }) { CancellationToken::new() } else { cancel_token.clone() };
        let send_event = |event| self.channel.send_message(&Message::Run(event), &[]);
        let handler = handle_request(self.state.clone(), request, document, &cancel_token, &send_event);
        match abort_token.run_until_cancelled(AssertUnwindSafe(handler).catch_unwind()).await {
            Some(Ok(Ok(body))) => self.channel.send_message(&Message::Response(id, Ok(())), &body),
            Some(Ok(Err(error))) => self.channel.send_message(&Message::Response(id, Err(error)), &[]),
            Some(Err(_)) => {
                let error = ServiceError::new(ErrorKind::Internal, INTERNAL_ERROR_MESSAGE);
                self.channel.send_message(&Message::Response(id, Err(error)), &[]);
            }
            None => {}
        }
        self.active_calls.lock().remove(&id);
        self.call_ended.notify_one();
    }

    fn is_idle(&self) -> bool {
        self.active_calls.lock().is_empty()
    }

    /// The allocator otherwise returns memory only during later allocations.
    async fn release_idle_memory(&self) -> std::convert::Infallible {
        loop {
            self.call_ended.notified().await;
            while tokio::time::timeout(IDLE_DELAY, self.call_ended.notified()).await.is_ok() {}
            if self.is_idle() {
                mimalloc::collect(true);
            }
        }
    }

    async fn cancel_all_calls(&self, exit_code: i32) {
        if self.is_idle() {
            return;
        }
        let channel = self.channel.clone();
        // A thread, because blocked calls can occupy the threads that drive the runtime's timers.
        std::thread::spawn(move || {
            std::thread::sleep(SHUTDOWN_TIMEOUT);
            channel.exit_process(exit_code)
        });
        self.active_calls.lock().values().for_each(CancellationToken::cancel);
        while !self.is_idle() {
            self.call_ended.notified().await;
        }
        tokio::time::sleep(PREVIEW_STOP_DELAY).await;
    }
}
