//! The log as Pan and Kitchen write it: errors to standard error, the rest to standard output, and all to `-logfile`.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use samovar_core::log::{LogListener, Logger, format_kettle_line};
use samovar_shared::api::run::{LogLevel, LogLine};

use crate::cli::table::escape_control_characters;

pub fn create_logger(level: LogLevel, file: Option<File>, subject: &str) -> Logger {
    Logger::new(level, Some(create_log_listener(file, subject.to_owned())))
}

/// Opens the log file for appending. Returns `None` for `/dev/stdout`, which already receives every line.
pub fn open_log_file(path: Option<&str>) -> Result<Option<File>> {
    let open_file =
        |path| File::options().append(true).create(true).open(path).with_context(|| format!("cannot write {path}"));
    path.filter(|path| *path != "/dev/stdout").map(open_file).transpose()
}

pub fn create_log_listener(file: Option<File>, subject: String) -> LogListener {
    Box::new(move |line: &LogLine| {
        let text: String =
            format_kettle_line(line, &subject).lines().map(|line| escape_control_characters(line) + "\n").collect();
        // A log write error must not abort the run.
        _ = match line.level {
            LogLevel::Error => std::io::stderr().write_all(text.as_bytes()),
            _ => std::io::stdout().write_all(text.as_bytes()),
        };
        _ = file.as_ref().map(|mut file| file.write_all(text.as_bytes()));
    })
}
