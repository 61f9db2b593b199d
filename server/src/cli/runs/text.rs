//! Formats the run history for a terminal.

use std::path::Path;

use samovar_api::history::{LocatedFailure, RunDetail, RunPage, RunRecord, TriggerKind};
use samovar_api::runs::Trigger;
use samovar_api::timeline::{SpanKind, Timeline};
use samovar_shared::api::run::LogLine;
use samovar_shared::review::format_count;

use crate::cli::console::{format_counter_cells, format_counter_table, format_local_time, format_log_line};
use crate::cli::table::{Table, escape_control_characters};

const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S";

pub fn format_listing(page: &RunPage) -> String {
    if page.runs.is_empty() {
        return "No runs\n".to_owned();
    }
    let mut table = create_table(
        &["id", "started", "status", "duration", "read", "written", "trigger", "user", "env", "file"],
        &["id", "duration", "read", "written"],
    );
    for run in &page.runs {
        table.push([
            run.id.to_string(),
            format_local_time(run.start_time, TIME_FORMAT),
            run.status.as_str().to_owned(),
            format_duration(run.duration_ms),
            run.counters.read.to_string(),
            run.counters.written.to_string(),
            format_trigger(run).unwrap_or_default(),
            get_user(run).unwrap_or_default(),
            run.environment.clone().unwrap_or_default(),
            format_path(&run.path),
        ]);
    }
    let continuation = page.next_before.map(|id| format!("For earlier runs, use --before {id} or a higher --limit"));
    join_lines(table.format_lines().into_iter().chain(continuation))
}

pub fn format_heading(run: &RunRecord) -> String {
    let duration = format_duration(run.duration_ms);
    escape_control_characters(&format!(
        "Run {} of {}: {}, {duration}",
        run.id,
        format_path(&run.path),
        run.status.as_str()
    ))
}

pub fn format_detail(detail: &RunDetail) -> String {
    let run = &detail.run;
    let continuations: Vec<_> =
        detail.continuations.iter().map(|run| format!("run {} ({})", run.id, run.status.as_str())).collect();
    let properties = [
        ("Started", Some(format_local_time(run.start_time, TIME_FORMAT))),
        ("Trigger", format_trigger(run)),
        ("User", get_user(run)),
        ("Environment", run.environment.clone()),
        ("Commit", run.commit.clone()),
        ("Resumed", run.resumed_run.map(|id| format!("run {id}"))),
        ("Continued by", (!continuations.is_empty()).then(|| continuations.join(", "))),
        ("From entry", run.start_entry.clone()),
        ("Document", run.has_unsaved_changes.then(|| "had unsaved changes".to_owned())),
        ("Log", Some(format_count(detail.log_line_count as usize, "line"))),
    ];
    let parameters = run.parameters.iter().map(|(name, value)| ("Parameter", Some(format!("{name}={value}"))));
    let properties = properties.into_iter().chain(parameters);
    let properties = properties.filter_map(|(label, value)| Some(format!("{label:<13}{}", value?)));
    let mut sections = vec![join_lines([format_heading(run)].into_iter().chain(properties))];
    // A job's timeline has its entries' counters.
    if !detail.steps.is_empty()
        && detail.timeline.spans.iter().all(|span| span.parent != Some(0) || span.kind != SpanKind::Entry)
    {
        sections.push(join_lines(format_counter_table(&detail.steps)));
    }
    if detail.timeline.spans.len() > 1 {
        sections.push(format_timeline(&detail.timeline));
    }
    sections.extend(detail.failures.iter().map(format_failure));
    sections.join("\n")
}

/// `first_line` is the sequence number that the first of `lines` has unless lines are missing before it.
pub fn format_log_lines(lines: &[LogLine], first_line: u64) -> String {
    let mut output = Vec::new();
    let mut expected_number = first_line;
    for line in lines {
        if line.sequence_number > expected_number {
            let omitted_lines = format_count((line.sequence_number - expected_number) as usize, "line");
            output.push(format!("[{omitted_lines} omitted]"));
        }
        expected_number = line.sequence_number + 1;
        output.extend(format_log_line(line, TIME_FORMAT).lines().map(str::to_owned));
    }
    join_lines(output)
}

fn format_timeline(timeline: &Timeline) -> String {
    let mut children = vec![Vec::new(); timeline.spans.len()];
    for (index, span) in timeline.spans.iter().enumerate() {
        span.parent.into_iter().for_each(|parent| children[parent].push(index));
    }
    let numeric_titles = ["start", "duration", "input", "read", "written", "output", "updated", "rejected"];
    let mut table = create_table(&[&["file or entry"], &numeric_titles[..], &["state"]].concat(), &numeric_titles);
    let mut pending_spans = vec![(0, 0)];
    while let Some((index, depth)) = pending_spans.pop() {
        let span = &timeline.spans[index];
        let name = match &span.kind {
            SpanKind::File(file) => format_path(&file.path),
            SpanKind::Entry => span.name.clone(),
        };
        let repetitions = match (span.execution_count, span.failure_count) {
            (1, _) => String::new(),
            (count, 0) => format!(" ({count} times)"),
            (count, failure_count) => format!(" ({count} times, {failure_count} failed)"),
        };
        let label = format!("{}{name}{repetitions}", "  ".repeat(depth));
        let times = [span.start_ms, span.duration_ms].map(format_duration);
        table.push([label].into_iter().chain(times).chain(format_counter_cells(span.counters, span.state)));
        pending_spans.extend(children[index].iter().rev().map(|child| (*child, depth + 1)));
    }
    let omission = (timeline.omitted_count > 0)
        .then(|| format!("[{} omitted]", format_count(timeline.omitted_count as usize, "execution")));
    join_lines(table.format_lines().into_iter().chain(omission))
}

fn format_failure(LocatedFailure { failure, frames }: &LocatedFailure) -> String {
    let mut lines: Vec<String> = format!("error[{}]: {failure}", failure.code).lines().map(str::to_owned).collect();
    for frame in frames {
        let file = frame.file.as_ref().map_or_else(|| format!("{:?}", frame.name), |file| format_path(&file.path));
        let step = frame.step.as_ref().map(|step| format!(", at {step:?}")).unwrap_or_default();
        lines.push(format!("  in {file}{step}"));
    }
    let members = [
        failure.row.map(|row| format!("row {row}")),
        failure.field.as_ref().map(|field| format!("field {field:?}")),
        failure.value.as_ref().map(|value| format!("value {value:?}")),
    ];
    let members: Vec<_> = members.into_iter().flatten().collect();
    lines.extend((!members.is_empty()).then(|| format!("  {}", members.join(", "))));
    join_lines(lines)
}

fn create_table(titles: &[&str], numeric_titles: &[&str]) -> Table {
    Table::new(titles.iter().map(|title| ((*title).to_owned(), numeric_titles.contains(title))))
}

fn join_lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().map(|line| escape_control_characters(&line) + "\n").collect()
}

fn get_user(run: &RunRecord) -> Option<String> {
    run.origin.as_ref()?.user.clone()
}

fn format_trigger(run: &RunRecord) -> Option<String> {
    Some(match &run.origin.as_ref()?.trigger {
        Trigger::Schedule(name) => format!("schedule {name}"),
        trigger => TriggerKind::from(trigger).as_str().to_owned(),
    })
}

/// Returns the absolute `path` relative to the working directory, if it is under it.
fn format_path(path: &str) -> String {
    let working_directory = std::env::current_dir().ok().filter(|directory| directory.parent().is_some());
    let relative_path = working_directory.and_then(|directory| Path::new(path).strip_prefix(directory).ok());
    relative_path.unwrap_or(Path::new(path)).display().to_string()
}

fn format_duration(duration_ms: u64) -> String {
    match duration_ms / 1000 {
        ..60 => format!("{:.2} s", duration_ms as f64 / 1000.0),
        seconds @ ..3600 => format!("{} min {:02} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {:02} min", seconds / 3600, seconds / 60 % 60),
    }
}
