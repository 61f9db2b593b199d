//! A run's log: a bounded buffer of recent lines for polling, and listeners that receive each line synchronously.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use samovar_shared::api::run::{LogLevel, LogLine};
use samovar_shared::error::Failure;

const MAX_RETAINED_LINES: usize = 10_000;
const MAX_RETAINED_BYTES: usize = 8 << 20;
/// A longer line is retained truncated. Listeners get all of it.
const MAX_RETAINED_LINE_BYTES: usize = 1 << 20;
const MASK: &str = "********";

pub type LogListener = Box<dyn Fn(&LogLine) + Send + Sync>;

/// Formats `line` in Kettle's log layout. `run_name` is the subject of a line that has no step.
pub fn format_kettle_line(line: &LogLine, run_name: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(line.time).unwrap_or_default();
    let time = time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y/%m/%d %H:%M:%S").to_string();
    let subject = line.step.as_deref().unwrap_or(run_name);
    let text = if line.level == LogLevel::Error { format!("ERROR : {}", line.text) } else { line.text.clone() };
    text.lines().map(|text| format!("{time} - {subject} - {text}\n")).collect()
}

/// Returns at most `max_bytes` of `text`, followed by the number of bytes that were left out, if any.
pub fn truncate_text(text: &str, max_bytes: usize) -> String {
    let (prefix, rest) = text.split_at(text.floor_char_boundary(max_bytes));
    if rest.is_empty() { prefix.to_owned() } else { format!("{prefix}… ({} bytes truncated)", rest.len()) }
}

/// Writes to a run's log on behalf of the run or of one step.
#[derive(Clone)]
pub struct Logger {
    log: Arc<Log>,
    step: Option<Arc<str>>,
    level: LogLevel,
    /// Listeners that receive only the lines of this logger and its clones.
    scoped_listeners: Arc<[Arc<LogListener>]>,
}

struct Log {
    listener: Option<LogListener>,
    buffer: Mutex<LineBuffer>,
    secrets: RwLock<Vec<String>>,
}

/// The latest lines, bounded in count and in bytes.
#[derive(Default)]
pub struct LineBuffer {
    lines: VecDeque<LogLine>,
    byte_count: usize,
}

impl LineBuffer {
    pub fn get_next_number(&self) -> u64 {
        self.lines.back().map_or(0, |last| last.sequence_number + 1)
    }

    /// Returns the lines numbered `first_number` or later.
    pub fn get_lines_since(&self, first_number: u64) -> Vec<LogLine> {
        self.lines.range(self.lines.partition_point(|line| line.sequence_number < first_number)..).cloned().collect()
    }

    pub fn push(&mut self, mut line: LogLine) {
        if line.text.len() > MAX_RETAINED_LINE_BYTES {
            line.text = truncate_text(&line.text, MAX_RETAINED_LINE_BYTES);
        }
        line.text.shrink_to_fit();
        self.byte_count += line.text.len();
        self.lines.push_back(line);
        while self.lines.len() > MAX_RETAINED_LINES || self.byte_count > MAX_RETAINED_BYTES {
            self.byte_count -= self.lines.pop_front().map_or(0, |oldest| oldest.text.len());
        }
    }
}

impl Logger {
    pub fn new(level: LogLevel, listener: Option<LogListener>) -> Self {
        let log = Log { listener, buffer: Mutex::default(), secrets: RwLock::default() };
        Self { log: Arc::new(log), step: None, level, scoped_listeners: Arc::new([]) }
    }

    pub fn for_step(&self, step_name: &str) -> Self {
        Self { step: Some(step_name.into()), ..self.clone() }
    }

    /// Returns a logger with the given `level`, whose lines also go to `listener`.
    pub fn with_listener(&self, listener: LogListener, level: LogLevel) -> Self {
        Self {
            level,
            scoped_listeners: self.scoped_listeners.iter().cloned().chain([Arc::new(listener)]).collect(),
            ..self.clone()
        }
    }

    pub fn level(&self) -> LogLevel {
        self.level
    }

    pub fn is_enabled(&self, level: LogLevel) -> bool {
        level != LogLevel::Nothing && level <= self.level
    }

    /// Logs a message that is not an error at level Minimal, so that it appears even in a quiet log.
    pub fn notice(&self, text: impl AsRef<str>) {
        self.write(LogLevel::Minimal, text.as_ref());
    }

    pub fn info(&self, text: impl AsRef<str>) {
        self.write(LogLevel::Basic, text.as_ref());
    }

    pub fn write(&self, level: LogLevel, text: &str) {
        if !self.is_enabled(level) {
            return;
        }
        let step = self.step.as_deref().map(str::to_owned);
        let text = self.redact_secrets(text);
        let mut buffer = self.log.buffer.lock();
        let number = buffer.get_next_number();
        let line =
            LogLine { sequence_number: number, time: jiff::Timestamp::now().as_millisecond(), level, step, text };
        self.log
            .listener
            .iter()
            .chain(self.scoped_listeners.iter().map(Arc::as_ref))
            .for_each(|listener| listener(&line));
        buffer.push(line);
    }

    /// Returns the sequence number of the next line.
    pub fn get_next_line_number(&self) -> u64 {
        self.log.buffer.lock().get_next_number()
    }

    /// Returns the retained lines numbered `first_number` or later.
    pub fn get_lines_since(&self, first_number: u64) -> Vec<LogLine> {
        self.log.buffer.lock().get_lines_since(first_number)
    }

    /// Registers `secret` for redaction from all later log lines and error messages.
    pub fn register_secret(&self, secret: &str) {
        let mut secrets = self.log.secrets.write();
        if !secret.is_empty() && !secrets.iter().any(|registered| registered == secret) {
            // Messages quote values, which escapes their quotes and backslashes.
            let quoted = format!("{secret:?}");
            secrets.extend([secret, &quoted[1..quoted.len() - 1]].map(str::to_owned));
            secrets.dedup();
        }
    }

    pub fn redact_failure(&self, failure: Failure) -> Failure {
        failure.redact_secrets(|text| self.redact_secrets(text))
    }

    pub fn redact_secrets(&self, text: &str) -> String {
        samovar_shared::secrets::redact_message(text, &self.log.secrets.read(), MASK)
    }
}
