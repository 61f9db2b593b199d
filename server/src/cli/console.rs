//! Terminal output of a run: its log, and below that a table of counters that is redrawn on each update.
//!
//! All output goes to standard error, which leaves standard output to steps that write there.

use std::sync::Arc;

use console::Term;
use parking_lot::Mutex;
use samovar_core::log::LogListener;
use samovar_shared::api::run::{Counters, LogLevel, LogLine, RunCompletion, RunStatus, StepProgress, StepState};

use super::table::Table;

#[derive(Clone)]
pub struct Console {
    terminal: Term,
    drawn_line_count: Arc<Mutex<usize>>,
}

impl Console {
    pub fn new() -> Self {
        Self { terminal: Term::buffered_stderr(), drawn_line_count: Arc::default() }
    }

    pub fn create_log_listener(&self) -> LogListener {
        let console = self.clone();
        Box::new(move |line| console.print(&format_log_line(line, "%H:%M:%S")))
    }

    /// Prints `text` above the counter table.
    pub fn print(&self, text: &str) {
        self.draw_lines(&text.lines().map(super::table::escape_control_characters).collect::<Vec<_>>(), false);
    }

    pub fn show_progress(&self, get_progress: impl FnOnce() -> Vec<StepProgress>) {
        if let Some((height, width)) = self.terminal.size_checked() {
            // Lines that scroll away or wrap could not be erased.
            let lines = format_counter_table(&get_progress()).into_iter().take(usize::from(height).saturating_sub(1));
            self.draw_lines(
                &lines.map(|line| console::truncate_str(&line, width.into(), "").into_owned()).collect::<Vec<_>>(),
                true,
            );
        }
    }

    pub fn finish(&self, progress: &[StepProgress], completion: &RunCompletion, level: LogLevel) {
        let mut lines =
            if level >= LogLevel::Basic && !progress.is_empty() { format_counter_table(progress) } else { Vec::new() };
        let seconds = completion.elapsed_ms as f64 / 1000.0;
        if level >= LogLevel::Minimal {
            lines.push(match (completion.status, completion.failures.first()) {
                (RunStatus::Unsupported, _) => {
                    "Not run: the file needs a feature, driver or jar that is not available".to_owned()
                }
                (_, Some(failure)) => {
                    let step = failure.step.as_ref().map(|step| format!(" at {step:?}")).unwrap_or_default();
                    super::table::escape_control_characters(&format!(
                        "Failed{step} after {seconds:.2} s: {}",
                        failure.message
                    ))
                }
                (RunStatus::Stopped, _) => format!("Stopped after {seconds:.2} s"),
                _ => format!("Finished in {seconds:.2} s"),
            });
        }
        self.draw_lines(&lines, false);
    }

    fn draw_lines(&self, lines: &[String], is_temporary: bool) {
        let mut drawn_line_count = self.drawn_line_count.lock();
        let write_lines = || {
            if *drawn_line_count > 0 {
                self.terminal.clear_last_lines(*drawn_line_count)?;
            }
            lines.iter().try_for_each(|line| self.terminal.write_line(line))?;
            self.terminal.flush()
        };
        // A write error (closed terminal) must not abort the run.
        let _ = write_lines();
        *drawn_line_count = if is_temporary { lines.len() } else { 0 };
    }
}

/// `format` has the syntax of `strftime`.
pub fn format_local_time(unix_ms: i64, format: &str) -> String {
    let time = jiff::Timestamp::from_millisecond(unix_ms).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}

pub fn format_log_line(line: &LogLine, time_format: &str) -> String {
    let step = line.step.as_ref().map(|step| format!("{step}: ")).unwrap_or_default();
    let level_prefix = if line.level == LogLevel::Error { "error: " } else { "" };
    format!("{} {level_prefix}{step}{}", format_local_time(line.time, time_format), line.text)
}

/// Returns the cells of a row of the counter table, after the name.
pub fn format_counter_cells(counters: Counters, state: StepState) -> impl Iterator<Item = String> {
    let counts =
        [counters.input, counters.read, counters.written, counters.output, counters.updated, counters.rejected];
    counts.map(|count| count.to_string()).into_iter().chain([format!("{state:?}").to_lowercase()])
}

pub fn format_counter_table(progress: &[StepProgress]) -> Vec<String> {
    let counter_columns =
        ["input", "read", "written", "output", "updated", "rejected"].map(|title| (title.to_owned(), true));
    let mut table = Table::new(
        [("step".to_owned(), false)].into_iter().chain(counter_columns).chain([("state".to_owned(), false)]),
    );
    for step in progress {
        table.push([step.name.clone()].into_iter().chain(format_counter_cells(step.counters, step.state)));
    }
    table.format_lines()
}
