//! Records a run in its log tables, and takes its batch number and date range from them.

use std::sync::Arc;

use samovar_core::error::{ErrorContext, StepResult};
use samovar_shared::api::run::{Counters, RunStatus, StepState};
use samovar_shared::document::Kind;
use samovar_shared::names::is_same_name;
use samovar_shared::value::{Field, MILLIS_PER_DAY, TextFormat, Value, ValueType, compute_epoch_day};

use crate::run::context::ExecutionContext;
use crate::run::logging::table_client::{LogColumn, LogTable};
use crate::run::result::RunResult;
use crate::run::state::RunState;

/// The log tables of one kind of file: one for its runs, and one for their steps or entries.
struct LogTableLayout {
    run_table: LogTableDefaults,
    step_table: LogTableDefaults,
    key_column: &'static str,
    name_column: &'static str,
}

#[derive(Clone, Copy)]
struct LogTableDefaults {
    tag: &'static str,
    variable_prefix: &'static str,
    /// The columns that the other kind of file does not have.
    columns: &'static str,
}

const TRANSFORMATION: LogTableLayout = LogTableLayout {
    run_table: LogTableDefaults {
        tag: "trans-log-table",
        variable_prefix: "KETTLE_TRANS_LOG",
        columns: "ID_BATCH TRANSNAME",
    },
    step_table: LogTableDefaults {
        tag: "step-log-table",
        variable_prefix: "KETTLE_STEP_LOG",
        columns: "TRANSNAME STEPNAME STEP_COPY",
    },
    key_column: "ID_BATCH",
    name_column: "TRANSNAME",
};
const JOB: LogTableLayout = LogTableLayout {
    run_table: LogTableDefaults { tag: "job-log-table", variable_prefix: "KETTLE_JOB_LOG", columns: "ID_JOB JOBNAME" },
    step_table: LogTableDefaults {
        tag: "jobentry-log-table",
        variable_prefix: "KETTLE_JOBENTRY_LOG",
        columns: "JOBNAME=TRANSNAME JOBENTRYNAME=STEPNAME RESULT NR_RESULT_ROWS NR_RESULT_FILES",
    },
    key_column: "ID_JOB",
    name_column: "JOBNAME",
};
const COMMON_COLUMNS: &str =
    "CHANNEL_ID LINES_READ LINES_WRITTEN LINES_UPDATED LINES_INPUT LINES_OUTPUT LINES_REJECTED ERRORS";
const RUN_COLUMNS: &str = "STATUS STARTDATE ENDDATE LOGDATE DEPDATE REPLAYDATE LOG_FIELD";
const STEP_COLUMNS: &str = "ID_BATCH LOG_DATE";

/// The final counters and result of a run, a step or an entry.
#[derive(Clone, Copy, Default)]
pub(crate) struct ExecutionSummary {
    counters: Counters,
    error_count: u64,
    success: bool,
    row_count: usize,
    file_count: usize,
}

impl From<&RunResult> for ExecutionSummary {
    fn from(result: &RunResult) -> Self {
        let RunResult { counters, error_count, success, .. } = *result;
        Self { counters, error_count, success, row_count: result.row_count(), file_count: result.files.len() }
    }
}

/// The batch number and date range that the Get system info step reports.
#[derive(Clone, Copy)]
pub struct LogBatch {
    pub number: i64,
    pub range_start: i64,
    pub range_end: i64,
}

impl ExecutionContext {
    pub fn get_job_batch_number(&self) -> i64 {
        self.run_state.nesting.get_passed_batch_number().unwrap_or(0)
    }

    pub fn get_log_batch(&self) -> LogBatch {
        self.run_state.get_logged_batch().unwrap_or_else(|| {
            let range_start =
                self.format_settings().zone().resolve_wall_millis(compute_epoch_day(1900, 1, 1) * MILLIS_PER_DAY);
            LogBatch { number: 0, range_start, range_end: self.format_settings().start_time() }
        })
    }
}

impl RunState {
    /// Returns `None` if the file has no log tables.
    pub(crate) fn get_logged_batch(&self) -> Option<LogBatch> {
        self.nesting.log_batch.get().copied()
    }
}

pub(crate) struct LogTableRecorder {
    layout: &'static LogTableLayout,
    cx: ExecutionContext,
    run_table: Option<LogTable>,
    step_table: Option<LogTable>,
    batch: LogBatch,
    channel_id: String,
}

impl LogTableRecorder {
    /// Opens the log tables and inserts the start record. Returns `None` if the file has no log tables.
    pub async fn open(run_state: &Arc<RunState>) -> StepResult<Option<Self>> {
        let cx = ExecutionContext::new(
            run_state,
            &run_state.config.document.name(),
            run_state.config.variables.clone(),
            run_state.control.stop.clone(),
        );
        let layout = if run_state.config.document.kind() == Kind::Job { &JOB } else { &TRANSFORMATION };
        let read_table = |defaults: LogTableDefaults, extra_columns| {
            let columns = [defaults.columns, COMMON_COLUMNS, extra_columns].join(" ");
            LogTable::read(defaults.tag, defaults.variable_prefix, &columns, &cx)
        };
        let run_table = read_table(layout.run_table, RUN_COLUMNS);
        let step_table = read_table(layout.step_table, STEP_COLUMNS);
        if run_table.is_none() && step_table.is_none() {
            return Ok(None);
        }
        let channel_id = uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string();
        let mut tables = Self { layout, batch: cx.get_log_batch(), cx, run_table: None, step_table, channel_id };
        if let Some(run_table) = &run_table {
            tables.insert_start_record(run_table).await.with_context(|| run_table.format_title())?;
        }
        run_state.nesting.log_batch.get_or_init(|| tables.batch);
        Ok(Some(Self { run_table, ..tables }))
    }

    async fn insert_start_record(&mut self, run_table: &LogTable) -> StepResult {
        let cx = &self.cx;
        let table = run_table.open(&self.cx).await?;
        let get_setting = |name: &str| cx.document().get_info(&format!("maxdate/{name}"));
        let get_millis = |name: &str| (get_setting(name).parse::<f64>().unwrap_or(0.0) * 1000.0) as i64;
        if ["connection", "table", "field"].iter().all(|name| !get_setting(name).is_empty()) {
            let database = cx.open_database(&get_setting("connection")).await?;
            let query = format!("SELECT MAX({}) FROM {}", get_setting("field"), get_setting("table"));
            if let Value::Date(latest) = database.query_first_value(query, ValueType::Date).await? {
                self.batch.range_end = latest + get_millis("offset");
            }
            database.close().await;
        }
        if let Some(start) = table.query_last_range_end(self.layout.name_column, cx.name()).await? {
            let max_range_end = Some(get_millis("maxdiff"))
                .filter(|max_duration| *max_duration > 0)
                .map_or(i64::MAX, |max_duration| start + max_duration);
            self.batch.range_start = start;
            self.batch.range_end = self.batch.range_end.min(max_range_end);
        }
        self.batch.number = table.allocate_batch_id(self.layout.key_column).await?.unwrap_or(0);
        table.insert(&|column| self.get_column_value(column, "start", ExecutionSummary::default(), 0)).await?;
        table.database.close().await;
        Ok(())
    }

    pub async fn write_end_records(&self, run_state: &RunState, status: RunStatus) -> StepResult {
        let name = self.cx.name();
        let is_job = run_state.config.document.kind() == Kind::Job;
        let step_summaries_by_name = if is_job {
            run_state.progress.entries.list_summaries(&run_state.config.document)
        } else {
            list_step_summaries(run_state)
        };
        if let Some(run_table) = self.run_table.as_ref().filter(|_| run_state.config.access_mode.allows_writes()) {
            // A job that fails still has the status "end".
            let has_ended = if is_job { !run_state.control.stop.is_cancelled() } else { status == RunStatus::Ok };
            let job_summary = ExecutionSummary::from(&*run_state.nesting.result.lock());
            let error_count = run_state.progress.failures.lock().len() as u64;
            let get_column_value = |column: &LogColumn| {
                let subject = step_summaries_by_name.iter().find(|(step, _)| is_same_name(step, &column.step_name));
                let summary =
                    if is_job { job_summary } else { subject.map(|(_, summary)| *summary).unwrap_or_default() };
                let summary = ExecutionSummary { error_count: error_count.max(summary.error_count), ..summary };
                self.get_column_value(column, if has_ended { "end" } else { "stop" }, summary, run_table.max_log_lines)
            };
            let table = run_table.open(&self.cx).await?;
            table
                .update(self.layout.key_column, self.batch.number, &get_column_value)
                .await
                .with_context(|| run_table.format_title())?;
            table
                .delete_expired_rows("LOGDATE", self.layout.name_column, name)
                .await
                .with_context(|| run_table.format_title())?;
            table.database.close().await;
        }
        if let Some(step_table) = self.step_table.as_ref().filter(|_| run_state.config.access_mode.allows_writes()) {
            let table = step_table.open(&self.cx).await?;
            for (step_name, summary) in &step_summaries_by_name {
                let get_column_value = |column: &LogColumn| match column.id.as_str() {
                    "STEPNAME" | "JOBENTRYNAME" => step_name.clone().into(),
                    "STEP_COPY" | "COPY_NR" => 0.into(),
                    "LOG_FIELD" => self.format_log_text(Some(step_name), step_table.max_log_lines).into(),
                    _ => self.get_column_value(column, "", *summary, 0),
                };
                table.insert(&get_column_value).await.with_context(|| step_table.format_title())?;
            }
            table
                .delete_expired_rows("LOG_DATE", self.layout.name_column, name)
                .await
                .with_context(|| step_table.format_title())?;
            table.database.close().await;
        }
        Ok(())
    }

    fn get_column_value(
        &self,
        column: &LogColumn,
        status: &'static str,
        summary: ExecutionSummary,
        max_lines: usize,
    ) -> Value<'static> {
        let counters = summary.counters;
        let to_integer = |value: u64| Value::Integer(value as i64);
        match column.id.as_str() {
            "ID_BATCH" | "ID_JOB" => self.batch.number.into(),
            "CHANNEL_ID" => self.channel_id.clone().into(),
            "TRANSNAME" | "JOBNAME" => self.cx.name().to_owned().into(),
            "STATUS" => status.into(),
            "LINES_READ" => to_integer(counters.read),
            "LINES_WRITTEN" => to_integer(counters.written),
            "LINES_UPDATED" => to_integer(counters.updated),
            "LINES_INPUT" => to_integer(counters.input),
            "LINES_OUTPUT" => to_integer(counters.output),
            "LINES_REJECTED" => to_integer(counters.rejected),
            "ERRORS" => to_integer(summary.error_count),
            "RESULT" => Value::Boolean(summary.success),
            "NR_RESULT_ROWS" => to_integer(summary.row_count as u64),
            "NR_RESULT_FILES" => to_integer(summary.file_count as u64),
            "STARTDATE" => Value::Date(self.batch.range_start),
            "ENDDATE" => Value::Date(self.batch.range_end),
            "REPLAYDATE" | "DEPDATE" => Value::Date(self.cx.format_settings().start_time()),
            "LOGDATE" | "LOG_DATE" => Value::Date(jiff::Timestamp::now().as_millisecond()),
            "LOG_FIELD" => format!("{}\n{}\n", self.format_log_text(None, max_lines), status.to_uppercase()).into(),
            "EXECUTING_SERVER" => sysinfo::System::host_name().ok().into(),
            "EXECUTING_USER" => self.cx.variables().get("user.name").map(str::to_owned).into(),
            "CLIENT" => "Samovar".into(),
            _ => Value::Null,
        }
    }

    /// Formats the last `max_lines` lines of the run's log or of one step's, or all retained lines if it is 0.
    fn format_log_text(&self, step_name: Option<&str>, max_lines: usize) -> String {
        let mut log = self.cx.logger().get_lines_since(0);
        log.retain(|line| step_name.is_none() || line.step.as_deref() == step_name);
        let last_lines = log.iter().skip(if max_lines == 0 { 0 } else { log.len().saturating_sub(max_lines) });
        let date_field = Field::new("", ValueType::Date).with_mask("yyyy/MM/dd HH:mm:ss");
        let date_format = TextFormat::new(&date_field, self.cx.format_settings());
        let format_time = |millis| date_format.format(&Value::Date(millis)).unwrap_or_default();
        last_lines
            .map(|line| {
                format!(
                    "{} - {} - {}\n",
                    format_time(line.time),
                    line.step.as_deref().unwrap_or(self.cx.name()),
                    line.text
                )
            })
            .collect()
    }
}

fn list_step_summaries(run_state: &RunState) -> Vec<(String, ExecutionSummary)> {
    let progress = run_state.progress.steps.iter().map(|step| step.get_progress(run_state.progress.start_time, true));
    let summaries = progress.map(|step| {
        let error_count = (step.state == StepState::Failed).into();
        (step.name, ExecutionSummary { counters: step.counters, error_count, ..ExecutionSummary::default() })
    });
    summaries.collect()
}
