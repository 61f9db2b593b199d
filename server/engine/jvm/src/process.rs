//! The lifecycle of the JVM, and the routing of its frames to channels.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use samovar_core::cleanup::Resource;
use samovar_core::executor::get_runtime;
use samovar_core::log::{Logger, truncate_text};
use samovar_core::platform;
use samovar_shared::api::run::LogLevel;
use samovar_shared::settings::Choice;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::frame::{CommandKind, Frame, FrameKind, read_frame};
use crate::launch::{LaunchedJvm, launch_jvm};
use crate::{Decoder, Encoder, JavaError, JavaInstallation, JavaResult, JvmConfig};

/// How long the JVM may take to exit before it is killed. It exceeds the sidecar's own timeout.
const EXIT_TIMEOUT: Duration = Duration::from_secs(4);
/// How long the output of an exited JVM is read. A process that it started may hold the pipes open.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_OUTPUT_LINE_BYTES: u64 = 1 << 20;
/// The last lines of output are quoted in the error when the JVM dies.
const QUOTED_LINE_COUNT: usize = 4;
const MAX_QUOTED_LINE_BYTES: usize = 300;

/// A JVM that starts when its first channel is opened. Dropping the last clone and the last channel shuts it down.
#[derive(Clone)]
pub struct Jvm(Arc<LazyProcess>);

struct LazyProcess {
    config: JvmConfig,
    process: OnceLock<JavaResult<Arc<Process>>>,
}

impl Jvm {
    pub fn new(config: JvmConfig) -> Self {
        Self(Arc::new(LazyProcess { config, process: OnceLock::new() }))
    }

    /// Returns the process, which the first call starts.
    pub(crate) fn get_process(&self) -> JavaResult<Arc<Process>> {
        self.0.process.get_or_init(|| Process::start(&self.0.config)).clone()
    }

    pub fn installation(&self) -> &JavaInstallation {
        &self.0.config.installation
    }

    /// Cancels all requests and waits for the JVM to exit, killing it after a timeout. It cannot be started again.
    pub async fn shut_down(&self) {
        if let Ok(process) = self.0.process.get_or_init(|| Err(JavaError::Stopped)) {
            process.shutdown.cancel();
            process.exited.cancelled().await;
        }
    }
}

impl Drop for LazyProcess {
    fn drop(&mut self) {
        if let Some(Ok(process)) = self.process.get() {
            process.shutdown.cancel();
        }
    }
}

pub(crate) struct Process {
    commands: mpsc::UnboundedSender<Vec<u8>>,
    routing: Mutex<Routing>,
    logger: Logger,
    last_output_lines: Mutex<VecDeque<String>>,
    shutdown: CancellationToken,
    exited: CancellationToken,
}

#[derive(Default)]
struct Routing {
    routes: HashMap<u32, Route>,
    last_channel_id: u32,
    /// Set once the JVM has exited.
    exit_error: Option<JavaError>,
}

struct Route {
    frames: mpsc::UnboundedSender<Frame>,
    logger: Logger,
}

impl Process {
    fn start(config: &JvmConfig) -> JavaResult<Arc<Self>> {
        let _runtime_guard = get_runtime().enter();
        let jvm = launch_jvm(config)?;
        config.logger.write(LogLevel::Detailed, &format!("Started a JVM, process {}", jvm.child.id().unwrap_or(0)));
        let (commands, command_receiver) = mpsc::unbounded_channel();
        let process = Arc::new(Self {
            commands,
            routing: Mutex::default(),
            logger: config.logger.clone(),
            last_output_lines: Mutex::default(),
            shutdown: CancellationToken::new(),
            exited: CancellationToken::new(),
        });
        let mut properties = Encoder::new();
        properties.write_properties(&jvm.properties);
        process.send(0, CommandKind::Properties, properties);
        tokio::spawn(process.clone().supervise(jvm, command_receiver));
        Ok(process)
    }

    pub fn add_route(&self, logger: Logger) -> JavaResult<(u32, mpsc::UnboundedReceiver<Frame>)> {
        let mut routing = self.routing.lock();
        if let Some(error) = &routing.exit_error {
            return Err(error.clone());
        }
        routing.last_channel_id += 1;
        let id = routing.last_channel_id;
        let (frames, receiver) = mpsc::unbounded_channel();
        routing.routes.insert(id, Route { frames, logger });
        Ok((id, receiver))
    }

    pub fn remove_route(&self, channel_id: u32) {
        self.routing.lock().routes.remove(&channel_id);
    }

    /// If the JVM has exited, the frame is discarded, and the channel's next receive reports the cause.
    pub fn send(&self, channel_id: u32, kind: CommandKind, payload: Encoder) {
        self.commands.send(payload.into_frame(channel_id, kind)).ok();
    }

    pub fn get_exit_error(&self) -> JavaError {
        self.routing.lock().exit_error.clone().unwrap_or(JavaError::Stopped)
    }

    async fn supervise(self: Arc<Self>, jvm: LaunchedJvm, commands: mpsc::UnboundedReceiver<Vec<u8>>) {
        let LaunchedJvm { mut child, jar_directory, .. } = jvm;
        let tracked_directory = Resource::TempDirectory(jar_directory.path().to_owned()).track();
        let tracked_group = child.id().map(|leader| Resource::ProcessGroup(leader).track());
        let stdin = child.stdin.take().expect("piped");
        let writer = tokio::spawn(self.shutdown.clone().run_until_cancelled_owned(write_commands(stdin, commands)));
        let frame_reader = tokio::spawn(self.clone().route_frames(child.stdout.take().expect("piped")));
        let output_reader = tokio::spawn(self.clone().log_output(child.stderr.take().expect("piped")));

        let exit_timeout = async {
            self.shutdown.cancelled().await;
            tokio::time::sleep(EXIT_TIMEOUT).await;
        };
        let status = tokio::select! {
            status = child.wait() => status,
            () = exit_timeout => {
                child.id().into_iter().for_each(platform::kill_process_group);
                child.start_kill().ok();
                child.wait().await
            }
        };
        drop(tracked_group);
        writer.abort();
        for mut reader in [frame_reader, output_reader] {
            tokio::time::timeout(DRAIN_TIMEOUT, &mut reader).await.ok();
            reader.abort();
        }
        drop((jar_directory, tracked_directory));

        let error = if self.shutdown.is_cancelled() {
            JavaError::Stopped
        } else {
            JavaError::Terminated(self.describe_exit(status.map_or(1, platform::get_exit_code)))
        };
        self.disconnect_channels(error);
        self.exited.cancel();
    }

    fn disconnect_channels(&self, error: JavaError) {
        let mut routing = self.routing.lock();
        routing.exit_error.get_or_insert(error);
        routing.routes.clear();
    }

    fn describe_exit(&self, exit_code: i32) -> String {
        let output = self.last_output_lines.lock().make_contiguous().join("\n");
        if let Some((_, cause)) = output.split_once("java.lang.OutOfMemoryError") {
            let cause = cause.lines().next().unwrap_or_default();
            return format!(
                "the JVM ran out of memory{cause}. Raise its limit, for example with SAMOVAR_JAVA_OPTIONS=-Xmx4g"
            );
        }
        let cause = match exit_code {
            129.. => format!("the JVM was killed by signal {}", exit_code - 128),
            _ => format!("the JVM exited unexpectedly with status {exit_code}"),
        };
        if output.is_empty() { cause } else { format!("{cause}. Its last output was: {output}") }
    }

    async fn route_frames(self: Arc<Self>, stdout: ChildStdout) {
        let mut input = BufReader::new(stdout);
        loop {
            match read_frame(&mut input, |text| self.record_output(text)).await {
                Ok(frame) => self.route_frame(frame),
                Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => return,
                Err(_) => {
                    self.disconnect_channels(JavaError::Protocol("native code wrote to its standard output"));
                    return self.shutdown.cancel();
                }
            }
        }
    }

    fn route_frame(&self, frame: Frame) {
        let routing = self.routing.lock();
        let Some(route) = routing.routes.get(&frame.channel_id) else { return };
        if frame.kind != FrameKind::Log {
            route.frames.send(frame).ok();
            return;
        }
        let logger = route.logger.clone();
        drop(routing);
        let mut payload = Decoder::new(frame.payload);
        let level = payload.read_u8().ok().and_then(|code| LogLevel::ALL.get(usize::from(code)));
        if let (Some(level), Ok(text)) = (level, payload.read_string()) {
            logger.write(*level, &text);
        }
    }

    async fn log_output(self: Arc<Self>, stderr: ChildStderr) {
        let mut input = BufReader::new(stderr);
        let mut line = Vec::new();
        while let Ok(1..) = (&mut input).take(MAX_OUTPUT_LINE_BYTES).read_until(b'\n', &mut line).await {
            self.record_output(&line);
            line.clear();
        }
    }

    fn record_output(&self, output: &[u8]) {
        for line in String::from_utf8_lossy(output).lines().filter(|line| !line.trim().is_empty()) {
            self.logger.info(line);
            let mut last_lines = self.last_output_lines.lock();
            if last_lines.len() == QUOTED_LINE_COUNT {
                last_lines.pop_front();
            }
            last_lines.push_back(truncate_text(&self.logger.redact_secrets(line), MAX_QUOTED_LINE_BYTES));
        }
    }
}

/// Dropping this future closes `stdin`, which tells the JVM to exit.
async fn write_commands(mut stdin: ChildStdin, mut commands: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(frame) = commands.recv().await {
        if stdin.write_all(&frame).await.is_err() || stdin.flush().await.is_err() {
            return;
        }
    }
}
