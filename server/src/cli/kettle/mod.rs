//! `samovar pan` and `samovar kitchen`: Kettle's own flags, log lines and exit codes, for the scripts that call them.

#[cfg(test)]
mod fuzzing;
mod log;
mod options;
pub mod repository;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use log::{create_log_listener, create_logger, open_log_file};
use options::Options;
use repository::resolve_project_path;
use samovar_api::runs::Trigger;
use samovar_core::executor::get_runtime;
use samovar_runtime::Run;
use samovar_shared::api::run::{LogLevel, RunStatus};
use samovar_shared::document::{Document, Kind};

use super::recorded_run::{CommandRecording, record_rejected_run};
use crate::service::documents;
use crate::service::project_file::load_variables;
use crate::service::run_context::build_run_request;
use crate::service::runs::StopCause;

const EXIT_FAILED: u8 = 1;
const EXIT_UNEXPECTED_ERROR: u8 = 2;
const EXIT_CANNOT_START: u8 = 3;
const EXIT_NOTHING_LOADED: u8 = 7;
const EXIT_INVALID_OPTION: u8 = 8;
const EXIT_USAGE: u8 = 9;

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Pan,
    Kitchen,
}

/// An exit code and the error to report.
struct ExitError(u8, anyhow::Error);

trait OrExit<T> {
    fn or_exit(self, code: u8) -> Result<T, ExitError>;
}

impl<T> OrExit<T> for Result<T> {
    fn or_exit(self, code: u8) -> Result<T, ExitError> {
        self.map_err(|error| ExitError(code, error))
    }
}

/// Runs as Pan or Kitchen if the first argument is `pan` or `kitchen`, or the program is invoked through a link such as
/// `pan.sh`.
///
/// clap cannot parse Kettle's flag syntax, so this runs before it.
pub fn try_run_kettle_tool() -> Option<ExitCode> {
    let arguments: Vec<String> = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let find_tool =
        |name: &str| [Tool::Pan, Tool::Kitchen].into_iter().find(|tool| tool.get_name().eq_ignore_ascii_case(name));
    let tool_from_link = find_tool(Path::new(arguments.first()?).file_stem()?.to_str()?).map(|tool| (tool, 1));
    let (tool, skip_count) = tool_from_link.or_else(|| Some((find_tool(arguments.get(1)?)?, 2)))?;
    Some(ExitCode::from(tool.run_command(&arguments[skip_count..]).unwrap_or_else(|ExitError(code, error)| {
        create_logger(LogLevel::Error, None, tool.get_name()).write(LogLevel::Error, &format!("{error:#}"));
        code
    })))
}

impl Tool {
    fn select_value<T>(self, pan: T, kitchen: T) -> T {
        if self == Self::Pan { pan } else { kitchen }
    }

    fn get_name(self) -> &'static str {
        self.select_value("Pan", "Kitchen")
    }

    fn get_trigger(self) -> Trigger {
        self.select_value(Trigger::Pan, Trigger::Kitchen)
    }

    /// Returns the help text: the flags, and then the exit codes.
    pub fn format_usage(self) -> String {
        let pan_exit_codes: &[_] = &[
            (
                EXIT_FAILED,
                "The file cannot be opened; or the run failed or was stopped, unless KETTLE_TRANS_PAN_JVM_EXIT_CODE is set",
            ),
            (EXIT_CANNOT_START, "A step cannot start or is unsupported"),
            (EXIT_NOTHING_LOADED, "Nothing was run: no file is named, the repository is unknown, or -listparam is set"),
        ];
        let kitchen_exit_codes: &[_] = &[
            (EXIT_FAILED, "The run failed, was stopped, or uses an unsupported feature"),
            (
                EXIT_NOTHING_LOADED,
                "Nothing was run: no file can be opened, the repository is unknown, or a -list flag is set",
            ),
        ];
        let mut exit_codes = vec![
            (0, "Success"),
            (EXIT_UNEXPECTED_ERROR, "Another error, such as --exclusive when the file is already running"),
            (EXIT_INVALID_OPTION, "A flag is malformed"),
            (EXIT_USAGE, "This help was printed"),
        ];
        exit_codes.extend(self.select_value(pan_exit_codes, kitchen_exit_codes));
        exit_codes.sort_unstable();
        let flags = include_str!("usage.txt").replace("-KIND=NAME ", self.select_value("-trans=NAME", "-job=NAME  "));
        format!("{flags}\n{}", super::format_exit_codes(exit_codes))
    }

    fn run_command(self, arguments: &[String]) -> Result<u8, ExitError> {
        if arguments.iter().all(|argument| ["--help", "-h"].contains(&argument.as_str())) {
            return super::print_text(&self.format_usage()).map(|()| EXIT_USAGE).or_exit(EXIT_UNEXPECTED_ERROR);
        }
        let options = Options::parse(arguments.iter().cloned())
            .map_err(|message| ExitError(EXIT_INVALID_OPTION, anyhow!(message)))?;
        if let Some(flag) =
            ["zip", "exprep", "export", "jarfile"].into_iter().find(|flag| options.get_value(flag).is_some())
        {
            return Err(ExitError(EXIT_NOTHING_LOADED, anyhow!("Samovar does not support -{flag}")));
        }
        if options.is_enabled("version") {
            super::print_text(concat!("Samovar ", env!("CARGO_PKG_VERSION"), ", in place of Kettle 9.2\n"))
                .or_exit(EXIT_UNEXPECTED_ERROR)?;
            if options.get_value("file").or(options.get_value("rep")).is_none() {
                return Ok(EXIT_NOTHING_LOADED);
            }
        }
        let repository_name =
            std::env::var("KETTLE_REPOSITORY").ok().filter(|repository_name| !repository_name.is_empty());
        let repository_name = repository_name
            .as_deref()
            .or(options.get_value("rep"))
            .filter(|_| !options.is_enabled("norep") && !options.is_enabled("listrep"));
        let repository = repository_name
            .map(|name| repository::find_directory(name, options.get_value("env")))
            .transpose()
            .or_exit(EXIT_NOTHING_LOADED)?;
        let directory = repository
            .as_ref()
            .map(|root| root.join(options.get_value("dir").unwrap_or_default().trim_start_matches('/')));
        if let Some(lines) = self.build_listing(&options, directory.as_deref()).or_exit(EXIT_NOTHING_LOADED)? {
            super::print_text(&lines.iter().map(|line| format!("{line}\n")).collect::<String>())
                .or_exit(EXIT_UNEXPECTED_ERROR)?;
            return Ok(self.select_value(0, EXIT_NOTHING_LOADED));
        }

        let path = self.resolve_file_path(&options, directory.as_deref()).or_exit(EXIT_NOTHING_LOADED)?;
        let record_error = |error: &anyhow::Error| record_rejected_run(&path, self.get_trigger(), error);
        let document = self
            .open_document(&path)
            .inspect_err(record_error)
            .or_exit(self.select_value(EXIT_FAILED, EXIT_NOTHING_LOADED))?;
        if options.is_enabled("listparam") {
            return list_parameters(&document, &options).map(|()| EXIT_NOTHING_LOADED).or_exit(EXIT_UNEXPECTED_ERROR);
        }
        self.run_document(&options, document, path.clone(), repository)
            .inspect_err(record_error)
            .or_exit(EXIT_UNEXPECTED_ERROR)
    }

    fn get_extension(self) -> &'static str {
        self.select_value(".ktr", ".kjb")
    }

    fn build_listing(self, options: &Options, directory: Option<&Path>) -> Result<Option<Vec<String>>> {
        Ok(match directory {
            _ if options.is_enabled("listrep") => {
                let format_line = |(index, repository): (usize, repository::Repository)| {
                    format!("#{} : {} [{}]", index + 1, repository.get_name(), repository.get_description())
                };
                Some(repository::list_repositories()?.into_iter().enumerate().map(format_line).collect())
            }
            Some(directory) if options.is_enabled(self.select_value("listtrans", "listjobs")) => {
                Some(repository::list_names(directory, Some(self.get_extension()))?)
            }
            Some(directory) if options.is_enabled("listdir") => Some(repository::list_names(directory, None)?),
            _ => None,
        })
    }

    /// Returns the file in the repository `directory` if it exists, and otherwise the path from `-file`.
    fn resolve_file_path(self, options: &Options, directory: Option<&Path>) -> Result<PathBuf> {
        let flag = self.select_value("trans", "job");
        let repository_file = directory.zip(options.get_value(flag)).map(|(directory, name)| {
            directory.join(format!("{}{}", name.trim_start_matches('/'), self.get_extension()))
        });
        let path = match (repository_file, options.get_value("file")) {
            (Some(repository_file), _) if repository_file.is_file() => repository_file,
            (_, Some(file)) => {
                let working_directory =
                    options.get_value("initialDir").map_or_else(std::env::current_dir, std::path::absolute)?;
                resolve_project_path(&working_directory, file, options.get_value("env"))?
            }
            (Some(repository_file), None) => bail!("the repository has no {}", repository_file.display()),
            (None, None) => bail!("there is nothing to run: pass -file, or -rep and -{flag}"),
        };
        Ok(path_clean::clean(path))
    }

    fn open_document(self, path: &Path) -> Result<Document> {
        let document = documents::open_document(path)?;
        if document.kind() != self.select_value(Kind::Transformation, Kind::Job) {
            let program_name = self.select_value(Self::Kitchen, Self::Pan).get_name();
            bail!("{} is for {program_name}: use `samovar {}`", path.display(), program_name.to_lowercase());
        }
        Ok(document)
    }

    fn run_document(
        self,
        options: &Options,
        document: Document,
        path: PathBuf,
        repository: Option<PathBuf>,
    ) -> Result<u8> {
        let level = LogLevel::from_code(options.get_value("level").unwrap_or_default());
        let reopen_log_file = || open_log_file(options.get_value("logfile").or(options.get_value("log")));
        let log = create_logger(level, reopen_log_file()?, self.get_name());
        let _run_lock =
            super::run_lock::acquire_run_lock(&path, options.is_enabled("exclusive"), &|notice| log.notice(notice))?;

        let declared_parameters = document.parameters();
        let (parameters, undeclared_parameters): (Vec<_>, Vec<_>) = options
            .parameters
            .iter()
            .cloned()
            .partition(|(name, _)| declared_parameters.iter().any(|parameter| parameter.name == *name));
        undeclared_parameters.iter().for_each(|(name, _)| {
            log.info(format!("-param:{name} has no effect: the file declares no such parameter"))
        });
        let log_listener = create_log_listener(reopen_log_file()?, document.name());
        let variables = load_variables(&path, options.get_value("env"))?;
        let mut request = build_run_request(document, path, parameters, variables);
        request.base_directory =
            options.get_value("base-dir").map(std::path::absolute).transpose()?.or(request.base_directory);
        request.arguments = options.arguments.clone();
        request.repository = repository;
        request.log_level = level;
        request.log_listener = Some(log_listener);
        request.logs_as_kettle = true;
        let custom_exit_code =
            request.variables.get("KETTLE_TRANS_PAN_JVM_EXIT_CODE").and_then(|code| code.trim().parse().ok());

        let start_time = jiff::Timestamp::now();
        log.notice("Start of run.");
        let (run, completion, recording) = get_runtime().block_on(async {
            let signal = samovar_core::platform::wait_for_termination_signal();
            let recording = CommandRecording::start(&mut request, self.get_trigger(), None, None).await;
            let run = Run::start(request);
            let recording = recording.map(|recording| recording.follow_run(&run));
            let stop_cause = tokio::select! {
                _ = run.wait() => None,
                () = signal => {
                    run.stop();
                    log.notice("Stopping: a termination signal was received");
                    Some(StopCause::CommandSignal)
                }
            };
            let completion = run.wait().await;
            (run, completion, recording.map(|recording| recording.with_stop_cause(stop_cause)))
        });
        if let Some(recording) = recording {
            recording.finish(&run, &completion, &|level, text| log.write(level, text));
        }
        log.notice("Finished!");
        if completion.status != RunStatus::Ok && self == Self::Kitchen {
            log.write(LogLevel::Error, "Finished with errors");
        }
        let format_time = |time: jiff::Timestamp| {
            time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y/%m/%d %H:%M:%S%.3f").to_string()
        };
        log.notice(format!("Start={}, Stop={}", format_time(start_time), format_time(jiff::Timestamp::now())));
        log.notice(format!("Processing ended after {} seconds.", completion.elapsed_ms / 1000));
        Ok(match (completion.status, self) {
            (RunStatus::Ok, _) => 0,
            (_, Self::Kitchen) => EXIT_FAILED,
            _ if run.has_failed_to_start() => EXIT_CANNOT_START,
            _ => custom_exit_code.unwrap_or(EXIT_FAILED),
        })
    }
}

fn list_parameters(document: &Document, options: &Options) -> Result<()> {
    let secrets = samovar_shared::secrets::Secrets::from_documents(&[document]);
    document.parameters().iter().try_for_each(|parameter| {
        let passed_value =
            options.parameters.iter().find(|(name, _)| *name == parameter.name).map_or("", |(_, value)| value);
        let redact_value = |value| secrets.redact_value(&parameter.name, value);
        let name = &parameter.name;
        let description = &parameter.description;
        super::print_text(&format!(
            "Parameter: {name}={}, default={} : {description}\n",
            redact_value(passed_value),
            redact_value(&parameter.default)
        ))
    })
}
