//! Runs external programs. A preview starts none.
//!
//! Invariant: arguments are passed as a list, and are never parsed by a shell.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use samovar_core::cleanup::{Resource, TrackedResource};
use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_core::platform::{self, Watchdog};
use samovar_shared::error::ErrorCode;
use samovar_shared::value::Charset;
use tempfile::TempPath;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use crate::access_mode::AccessMode;
use crate::file_access::FileAccess;
use crate::file_system::FileUrl;
use crate::limits::MAX_LINE_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub enum OutputStream {
    Stdout,
    Stderr,
}

pub struct Program {
    path: OsString,
    leading_arguments: Vec<OsString>,
    /// Defaults to the run's base directory.
    pub working_directory: Option<PathBuf>,
    /// Added to this process's environment.
    pub environment: Vec<(String, String)>,
    /// Decodes an output line that is not valid UTF-8.
    pub fallback_charset: Charset,
    /// The file that the program reads as its standard input, which is otherwise empty.
    pub standard_input: Option<PathBuf>,
    /// Deleted when this is dropped.
    _script: Option<(TempPath, TrackedResource)>,
}

impl Program {
    pub fn new(path: impl Into<OsString>) -> Self {
        Self {
            path: path.into(),
            leading_arguments: Vec::new(),
            working_directory: None,
            environment: Vec::new(),
            fallback_charset: Charset::UTF_8,
            standard_input: None,
            _script: None,
        }
    }

    /// Writes `script` to a temporary file that only this user can read.
    pub fn from_script_text(script: &str) -> StepResult<Self> {
        let script = if cfg!(windows) { script.to_owned() } else { script.replace("\r\n", "\n") };
        let mut file = tempfile::Builder::new().suffix(if cfg!(windows) { ".bat" } else { ".sh" }).tempfile()?;
        let tracked_file = Resource::TempFile(file.path().to_owned()).track();
        file.write_all(script.as_bytes())?;
        let path = file.into_temp_path();
        let program = Self::with_interpreter(&path, &script);
        Ok(Self { _script: Some((path, tracked_file)), ..program })
    }

    /// As in Kettle, a script need not be executable, and may have Windows line endings.
    pub fn from_script_file(url: &FileUrl, files: &FileAccess) -> StepResult<Self> {
        let bytes = files.read(url)?;
        let Ok(path) = url.clone().into_local_path() else {
            return Self::from_script_text(&String::from_utf8_lossy(&bytes));
        };
        match String::from_utf8_lossy(&bytes) {
            _ if cfg!(windows) || bytes.iter().take(80).any(|byte| *byte == 0) => Ok(Self::new(path)),
            script if script.contains("\r\n") => Self::from_script_text(&script),
            script => Ok(Self::with_interpreter(&path, &script)),
        }
    }

    /// Starts the interpreter itself, since the script's own file may not be executable.
    fn with_interpreter(path: &Path, script: &str) -> Self {
        if cfg!(windows) {
            return Self::new(path);
        }
        let shebang = script.lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("/bin/sh").trim();
        let (interpreter, option) = shebang.split_once([' ', '\t']).unwrap_or((shebang, ""));
        let option = (!option.is_empty()).then(|| option.trim().into());
        Self { leading_arguments: option.into_iter().chain([path.into()]).collect(), ..Self::new(interpreter) }
    }
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| Mutex::new(Watchdog::spawn()));

/// Kills the process group on drop, or when this process is killed, unless the program has exited.
struct ProcessGroupGuard {
    leader: u32,
    has_exited: bool,
}

impl ProcessGroupGuard {
    fn new(leader: u32) -> Self {
        WATCHDOG.lock().register_group(leader);
        Self { leader, has_exited: false }
    }
}

impl Drop for ProcessGroupGuard {
    fn drop(&mut self) {
        if !self.has_exited {
            platform::kill_process_group(self.leader);
        }
        WATCHDOG.lock().unregister_group(self.leader);
    }
}

/// A run's handle for starting programs.
#[derive(Clone)]
pub struct ProcessLauncher {
    base_directory: Arc<Path>,
    access_mode: AccessMode,
}

impl ProcessLauncher {
    pub(crate) fn new(base_directory: &Path, access_mode: AccessMode) -> Self {
        Self { base_directory: base_directory.into(), access_mode }
    }

    /// Returns the exit status, once `program` has exited and closed its output.
    pub async fn run_program(
        &self,
        program: &Program,
        arguments: &[String],
        stop_token: &CancellationToken,
        on_line: &(dyn Fn(OutputStream, &str) -> StepResult + Sync),
    ) -> StepResult<i32> {
        self.access_mode.require_writes("run programs")?;
        let working_directory = program.working_directory.as_deref().unwrap_or(&self.base_directory);
        let mut command = Command::new(&program.path);
        command.args(&program.leading_arguments).args(arguments).envs(program.environment.iter().cloned());
        command.current_dir(Path::new(".").join(working_directory));
        let input_file = program.standard_input.as_ref().map(std::fs::File::open).transpose()?;
        command
            .stdin(input_file.map_or_else(Stdio::null, Stdio::from))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        platform::set_new_process_group(&mut command);
        // Otherwise the first program would run unguarded while the watchdog starts.
        LazyLock::force(&WATCHDOG);
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {} in {}", program.path.display(), working_directory.display()))
            .map_failure(|cause| cause.with_code(ErrorCode::Process))?;
        let _tracked_group = child.id().map(|leader| Resource::ProcessGroup(leader).track());
        let mut group = child.id().map(ProcessGroupGuard::new);
        let read_stdout =
            read_lines(child.stdout.take().expect("piped"), OutputStream::Stdout, program.fallback_charset, on_line);
        let read_stderr =
            read_lines(child.stderr.take().expect("piped"), OutputStream::Stderr, program.fallback_charset, on_line);
        // The child is reaped last, so that its process group ID cannot be reused before then.
        let completion = async {
            tokio::try_join!(read_stdout, read_stderr)?;
            StepResult::Ok(child.wait().await?)
        };
        let status = stop_token.run_until_cancelled(completion).await.ok_or(StepError::Stopped)??;
        if let Some(group) = &mut group {
            group.has_exited = true;
        }
        Ok(platform::get_exit_code(status))
    }
}

async fn read_lines(
    pipe: impl AsyncRead + Unpin,
    stream: OutputStream,
    fallback_charset: Charset,
    on_line: &(dyn Fn(OutputStream, &str) -> StepResult + Sync),
) -> StepResult {
    let mut reader = BufReader::new(pipe);
    let mut bytes = Vec::new();
    while (&mut reader).take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut bytes).await? > 0 {
        let text = str::from_utf8(&bytes).map_or_else(|_| fallback_charset.decode(&bytes), Into::into);
        text.trim_end_matches(['\r', '\n']).split('\r').try_for_each(|line| on_line(stream, line))?;
        bytes.clear();
    }
    Ok(())
}
