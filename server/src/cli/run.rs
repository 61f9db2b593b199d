//! `samovar run`: runs a file, with live progress on a terminal.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use samovar_api::runs::{RunId, Trigger};
use samovar_core::executor::get_runtime;
use samovar_runtime::{DEFAULT_BATCH_ROWS, Preview, Run, RunRequest, SampledSteps};
use samovar_shared::api::run::{LogLevel, RunCompletion, RunStatus};

use super::console::Console;
use super::recorded_run::{CommandRecording, record_rejected_run};
use super::run_options::RunOptions;
use crate::service::history::find_data_directory;
use crate::service::pins::FilePins;
use crate::service::recording::Recording;
use crate::service::resume::{JobStart, ResumedRun};
use crate::service::runs::StopCause;
use crate::service::step_tests::build_test_preview;
use crate::service::unused_parameters::describe_unused_parameters;

const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// The .ktr or .kjb file
    #[arg(required_unless_present = "resume")]
    file: Option<PathBuf>,
    #[command(flatten)]
    options: RunOptions,
    /// Continue this run of a job at the entry that failed, with the same file, parameters and environment
    #[arg(long, value_name = "RUN", conflicts_with_all = ["from", "base_dir"])]
    resume: Option<RunId>,
    /// Start a job at this entry instead of Start
    #[arg(long, value_name = "ENTRY")]
    from: Option<String>,
    /// Write the status and every step's rows and counters to this JSON file
    #[arg(long, value_name = "OUT.json")]
    record: Option<PathBuf>,
    /// The steps whose rows --record writes: all, last or none. The fields that reach them are not pruned
    #[arg(long, value_name = "STEPS", default_value = "all", value_parser = parse_sampled_steps, hide_short_help = true)]
    record_rows: SampledSteps,
    /// Stop the run after this many seconds
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// Do not run if this file is already running
    #[arg(long)]
    exclusive: bool,
    /// The log level: nothing, error, minimal, basic, detailed, debug or rowlevel
    #[arg(long, default_value = "basic", value_parser = parse_log_level)]
    level: LogLevel,
    /// The number of rows per batch between steps; results do not depend on it
    #[arg(long, value_name = "ROWS", default_value_t = DEFAULT_BATCH_ROWS, hide_short_help = true)]
    batch_rows: usize,
    /// The step that a test case previews, instead of running the file
    #[arg(long, value_name = "STEP", hide = true, requires = "case_pins")]
    case_step: Option<String>,
    /// The pinned rows of that test case
    #[arg(long, value_name = "FILE", hide = true, requires = "case_step")]
    case_pins: Option<PathBuf>,
}

impl Args {
    fn build_resuming_request(&mut self, id: RunId) -> anyhow::Result<RunRequest> {
        let data_directory = find_data_directory().context("cannot find your data directory: set SAMOVAR_DATA_DIR")?;
        let run = ResumedRun::new(&data_directory, id);
        let checkpoint = run.open_checkpoint()?;
        let environment = &mut self.options.environment.name;
        *environment = environment.take().or(checkpoint.environment().map(str::to_owned));
        let mut request = self.options.build_request(self.file.as_deref().unwrap_or(checkpoint.job_path()))?;
        run.apply_checkpoint(checkpoint, &mut request)?;
        Ok(request)
    }

    fn build_request(&mut self) -> anyhow::Result<RunRequest> {
        if let Some(id) = self.resume {
            return self.build_resuming_request(id);
        }
        let mut request = self.options.build_request(self.file.as_deref().context("no file is specified")?)?;
        JobStart::from_entry(self.from.clone()).apply_to(&mut request)?;
        if let Some((step, pins_path)) = self.case_step.as_ref().zip(self.case_pins.as_ref()) {
            let preview = build_test_preview(&request.document, step, FilePins::read(pins_path)?.outputs)?;
            request.preview = Some(Preview { allows_java: true, ..preview });
        }
        Ok(request)
    }
}

pub fn run(mut args: Args) -> anyhow::Result<ExitCode> {
    let request = args.build_request();
    let write_recording = |recording: Recording| match &args.record {
        Some(path) => samovar_io::replace_file(path, &serde_json::to_vec(&recording)?)
            .with_context(|| format!("cannot write {}", path.display())),
        None => Ok(()),
    };
    let console = Console::new();
    let acquire_lock = |request: RunRequest| {
        let path = args.file.clone().or(request.path.clone()).unwrap_or_default();
        Ok((request, super::run_lock::acquire_run_lock(&path, args.exclusive, &|notice| console.print(notice))?))
    };
    let (mut request, _run_lock) = match request.and_then(acquire_lock) {
        Ok(request_and_lock) => request_and_lock,
        Err(error) => {
            // A refused `--resume` leaves the failed run as the file's latest.
            if let Some(file) = args.file.as_ref().filter(|_| args.resume.is_none()) {
                record_rejected_run(file, Trigger::CommandLine, &error);
            }
            return write_recording(Recording::without_run(RunStatus::Failed)).and(Err(error));
        }
    };
    if args.level >= LogLevel::Minimal {
        describe_unused_parameters(&request).iter().for_each(|message| console.print(&format!("warning: {message}")));
    }
    request.batch_rows = args.batch_rows;
    request.max_sample_rows = if args.record.is_some() { usize::MAX } else { 0 };
    request.sampled_steps = args.record_rows;
    request.log_level = args.level;
    request.log_listener = Some(console.create_log_listener());

    let (run, completion, recording) = execute_run(request, &args, &console);
    console.finish(&run.get_progress(), &completion, args.level);
    if let Some(recording) = recording {
        recording.finish(&run, &completion, &|level, text| {
            if level <= args.level {
                console.print(text);
            }
        });
    }
    if args.record.is_some() {
        write_recording(match &args.case_step {
            Some(step) => Recording::from_preview(&run, &completion, step),
            None => Recording::from_run(&run, &completion),
        })?;
    }
    Ok(if completion.status == RunStatus::Ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn execute_run(
    mut request: RunRequest,
    args: &Args,
    console: &Console,
) -> (Run, RunCompletion, Option<CommandRecording>) {
    get_runtime().block_on(async {
        // Without the handlers a signal kills the process, which would leave child processes and temporary files behind.
        let signal = samovar_core::platform::wait_for_termination_signal();
        let recording =
            CommandRecording::start(&mut request, Trigger::CommandLine, args.resume, args.from.clone()).await;
        let run = Run::start(request);
        let recording = recording.map(|recording| recording.follow_run(&run));
        let (completion, stop_cause) = monitor_run(&run, signal, args.timeout, console).await;
        (run, completion, recording.map(|recording| recording.with_stop_cause(stop_cause)))
    })
}

/// Shows the progress of `run` until it ends, and stops it on `signal` or after `timeout`.
pub async fn monitor_run(
    run: &Run,
    signal: impl Future<Output = ()>,
    timeout: Option<Duration>,
    console: &Console,
) -> (RunCompletion, Option<StopCause>) {
    let timeout = timeout.unwrap_or(Duration::MAX);
    let mut stop_cause = None;
    let stop = async {
        let (cause, notice) = tokio::select! {
            () = signal => (StopCause::CommandSignal, "Stopping: a termination signal was received"),
            () = tokio::time::sleep(timeout) => (StopCause::Timeout(timeout), "Stopping: the time limit has passed"),
        };
        stop_cause = Some(cause);
        run.stop();
        console.print(notice);
    };
    let redraw = async {
        loop {
            tokio::time::sleep(REDRAW_INTERVAL).await;
            console.show_progress(|| run.get_progress());
        }
    };
    let completion = tokio::select! {
        completion = run.wait() => completion,
        _ = async { tokio::join!(stop, redraw) } => unreachable!("redrawing never ends"),
    };
    (completion, stop_cause)
}

fn parse_sampled_steps(text: &str) -> Result<SampledSteps, &'static str> {
    match text {
        "all" => Ok(SampledSteps::All),
        "last" => Ok(SampledSteps::Last),
        "none" => Ok(SampledSteps::None),
        _ => Err("expected all, last or none"),
    }
}

fn parse_seconds(text: &str) -> anyhow::Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn parse_log_level(text: &str) -> serde_json::Result<LogLevel> {
    serde_json::from_value(text.to_lowercase().into())
}
