//! Carte's XML responses.

use std::io::Write;

use base64::prelude::*;
use samovar_api::runs::RunState;
use samovar_core::log::format_kettle_line;
use samovar_shared::api::run::{RunStatus, StepProgress, StepState};
use samovar_shared::document::Kind;
use samovar_shared::xml::escape_text;

use crate::service::runs::LiveRun;

fn format_element(name: &str, text: impl ToString) -> String {
    // XML cannot contain most control characters, even as character references.
    let text =
        text.to_string().replace(|character: char| character.is_control() && !character.is_whitespace(), "\u{fffd}");
    format!("<{name}>{}</{name}>", escape_text(&text))
}

fn format_parent_element(name: &str, children: impl IntoIterator<Item = String>) -> String {
    format!("<{name}>{}</{name}>", children.into_iter().collect::<String>())
}

fn format_flag(flag: bool) -> &'static str {
    if flag { "Y" } else { "N" }
}

pub fn format_web_result(is_ok: bool, message: &str, id: Option<i64>) -> String {
    let id = id.map(|id| id.to_string()).unwrap_or_default();
    format_parent_element(
        "webresult",
        [
            format_element("result", if is_ok { "OK" } else { "ERROR" }),
            format_element("message", message),
            format_element("id", id),
        ],
    )
}

pub fn format_server_status<'a>(runs: impl Iterator<Item = &'a LiveRun> + Clone) -> std::io::Result<String> {
    let format_status_list = |name, kind| {
        let statuses = runs
            .clone()
            .filter(|live_run| live_run.document.kind() == kind)
            .map(|live_run| format_run_status(live_run, u64::MAX));
        Ok::<_, std::io::Error>(format_parent_element(name, statuses.collect::<Result<Vec<_>, _>>()?))
    };
    Ok(format_parent_element(
        "serverstatus",
        [
            format_element("statusdesc", "Online"),
            format_status_list("transstatuslist", Kind::Transformation)?,
            format_status_list("jobstatuslist", Kind::Job)?,
        ],
    ))
}

/// Formats the status of `live_run`, with its log starting at `first_log_line`.
pub fn format_run_status(live_run: &LiveRun, first_log_line: u64) -> std::io::Result<String> {
    let update = live_run.build_update(first_log_line);
    let document = &live_run.document;
    let (status, failure) = match &update.summary.state {
        RunState::Queued => ("Waiting", None),
        RunState::Paused => ("Paused", None),
        RunState::Ended(completion) => match completion.status {
            RunStatus::Ok => ("Finished", None),
            RunStatus::Stopped => ("Stopped", None),
            RunStatus::Failed | RunStatus::Unsupported => ("Finished (with errors)", completion.failures.first()),
        },
        _ => ("Running", None),
    };
    let mut log = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    update.log.iter().try_for_each(|line| log.write_all(format_kettle_line(line, &document.name()).as_bytes()))?;
    let start_time = jiff::Timestamp::from_millisecond(update.summary.start_time).unwrap_or_default();
    let prefix = if document.kind() == Kind::Job { "job" } else { "trans" };
    let mut children = vec![
        format_element(&format!("{prefix}name"), document.name()),
        format_element("id", live_run.get_id()),
        format_element("status_desc", status),
        format_element("error_desc", failure.map_or("", |failure| &failure.message)),
        format_element(
            "log_date",
            start_time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y/%m/%d %H:%M:%S%.3f"),
        ),
        format_element("first_log_line_nr", update.log.first().map_or(0, |line| line.sequence_number)),
        format_element(
            "last_log_line_nr",
            update.log.last().map_or(first_log_line.min(i64::MAX as u64), |line| line.sequence_number + 1),
        ),
        format_element("logging_string", format!("<![CDATA[{}]]>", BASE64_STANDARD.encode(log.finish()?))),
    ];
    if document.kind() == Kind::Transformation {
        children.extend([
            format_element("paused", format_flag(status == "Paused")),
            format_parent_element("stepstatuslist", update.steps.iter().map(format_step_status)),
        ]);
    }
    if !update.summary.state.is_active() {
        let result = live_run.get_result();
        let result_elements = [
            format_element("nr_errors", result.error_count),
            format_element("result", format_flag(status == "Finished")),
            format_element("exit_status", result.exit_status),
        ];
        children.push(format_parent_element(
            "result",
            result_elements.into_iter().chain([format_element("is_stopped", format_flag(status == "Stopped"))]),
        ));
    }
    Ok(format_parent_element(&format!("{prefix}status"), children))
}

fn format_step_status(step: &StepProgress) -> String {
    let counters = step.counters;
    let seconds = step.elapsed_ms as f64 / 1000.0;
    let description = match step.state {
        StepState::Starting => "Initializing",
        StepState::Running => "Running",
        StepState::Finished => "Finished",
        StepState::Stopped | StepState::Failed => "Stopped",
    };
    let children = [
        format_element("stepname", &step.name),
        format_element("copy", 0),
        format_element("linesRead", counters.read),
        format_element("linesWritten", counters.written),
        format_element("linesInput", counters.input),
        format_element("linesOutput", counters.output),
        format_element("linesUpdated", counters.updated),
        format_element("linesRejected", counters.rejected),
        format_element("errors", u8::from(step.state == StepState::Failed)),
        format_element("statusDescription", description),
        format_element("seconds", seconds),
        format_element("speed", counters.read.max(counters.written) * 1000 / step.elapsed_ms.max(1)),
        format_element("priority", "-"),
        format_element("stopped", format_flag(description == "Stopped")),
        format_element("paused", "N"),
    ];
    format_parent_element("stepstatus", children)
}
