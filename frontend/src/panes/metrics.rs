//! The per-step counters and the throughput of a run.

use leptos::prelude::*;
use samovar_api::history::RunStatusKind;
use samovar_api::runs::RunState;
use samovar_api::throughput::count_drained_rows;
use samovar_shared::api::run::{Counters, StepProgress, StepState};
use samovar_shared::document::Kind;

use super::{chart, draw_empty_state, draw_failure_notice};
use crate::editor::progress;
use crate::runs::resume::draw_resume_prompt;
use crate::translation::translate;
use crate::ui::format::{format_count, format_date_time, format_duration};
use crate::ui::icons;
use crate::workspace::Tab;

type CounterGetter = fn(&Counters) -> u64;

/// The title, the help and the getter of each counter.
pub const COUNTERS: [(&str, &str, CounterGetter); 6] = [
    (tr_key!("Read"), tr_key!("Rows read from previous steps"), |counters| counters.read),
    (tr_key!("Written"), tr_key!("Rows written to next steps"), |counters| counters.written),
    (tr_key!("Input"), tr_key!("Rows read from a file or database"), |counters| counters.input),
    (tr_key!("Output"), tr_key!("Rows written to a file or database"), |counters| counters.output),
    (tr_key!("Updated"), tr_key!("Rows changed in a database"), |counters| counters.updated),
    (tr_key!("Rejected"), tr_key!("Rows sent to the error hop"), |counters| counters.rejected),
];

/// Replaces the help of the first [`COUNTERS`] in a job.
const ENTRY_COUNTER_HELP: [&str; 2] = [
    tr_key!("Rows that the called file's first steps produced"),
    tr_key!("Rows that the called file's last steps accepted"),
];

/// Returns the help of the counter at `index` of [`COUNTERS`].
pub fn get_counter_help(index: usize, is_job: bool) -> &'static str {
    translate(ENTRY_COUNTER_HELP.get(index).filter(|_| is_job).unwrap_or(&COUNTERS[index].1))
}

pub fn get_status_label(status: RunStatusKind) -> &'static str {
    match status {
        RunStatusKind::Queued => tr!("Queued"),
        RunStatusKind::Running => tr!("Running"),
        RunStatusKind::Ok => tr!("Succeeded"),
        RunStatusKind::Failed => tr!("Failed"),
        RunStatusKind::Unsupported => tr!("Not started"),
        RunStatusKind::Stopped => tr!("Stopped"),
        RunStatusKind::Interrupted => tr!("Interrupted"),
    }
}

pub fn draw_status_badge(status: RunStatusKind) -> AnyView {
    let class = match status {
        RunStatusKind::Queued => "",
        RunStatusKind::Running => "accent",
        RunStatusKind::Ok => "success",
        RunStatusKind::Stopped => "warning",
        RunStatusKind::Failed | RunStatusKind::Unsupported | RunStatusKind::Interrupted => "error",
    };
    draw_badge(get_status_label(status), class)
}

pub fn draw_state_badge(state: &RunState) -> AnyView {
    match state {
        RunState::Paused => draw_badge(tr!("Paused"), "warning"),
        RunState::RunningRemotely => draw_badge(tr!("Running in another process"), ""),
        _ => draw_status_badge(state.into()),
    }
}

fn draw_badge(label: &'static str, class: &str) -> AnyView {
    view! { <span class=format!("badge {class}")>{label}</span> }.into_any()
}

pub fn draw_state_dot(state: StepState) -> impl IntoView {
    let label = get_state_label(state);
    view! { <span class=format!("dot {label}") role="img" aria-label=translate(label) title=translate(label)></span> }
}

/// Draws the run's state and duration next to the pane's tabs.
pub fn draw_status(tab: Tab) -> impl IntoView {
    let runs = tab.results.runs;
    let time_label = move || {
        let summary = runs.summary.get()?;
        let elapsed_ms = match summary.state {
            RunState::Ended(completion) => completion.elapsed_ms,
            _ => runs.throughput_samples.read().last()?.elapsed_ms,
        };
        Some(format!("{} · {}", format_date_time(summary.start_time), format_duration(elapsed_ms)))
    };
    let draw_state = move || match runs.is_disconnected.get() {
        true => Some(draw_badge(tr!("Reconnecting"), "warning")),
        false => runs.get_state().as_ref().map(draw_state_badge),
    };
    view! {
        <span class="faint numeric ellipsis">{time_label}</span>
        <span class="run-state" role="status" aria-label=tr!("Run")>{draw_state}</span>
    }
}

/// Draws a row for each of `steps`. A click on a row passes the name of its step to `on_select`.
pub fn draw_counter_table(steps: Signal<Vec<StepProgress>>, is_job: bool, on_select: Callback<String>) -> AnyView {
    let slowest_step = Memo::new(move |_| progress::find_slowest_step(&steps.read()).map(|step| step.name.clone()));
    let drained_rows = Memo::new(move |_| count_drained_rows(&steps.read()));
    let step_count = Memo::new(move |_| steps.read().len());
    // Hide the counters that are 0 for every step, since the pane is narrow.
    let is_counter_used = Memo::new(move |_| {
        COUNTERS.map(|(.., get_counter)| steps.read().iter().any(|step| get_counter(&step.counters) > 0))
    });
    let list_visible_counters =
        move || COUNTERS.into_iter().enumerate().filter(move |(index, _)| *index < 2 || is_counter_used.get()[*index]);
    let draw_row = move |index: usize| {
        let step = Memo::new(move |_| steps.read().get(index).cloned());
        let rate = Memo::new(move |_| progress::get_step_rate(step.read().as_ref()?, drained_rows.read().get(index)?));
        move || {
            let step = step.get()?;
            // Most job entries process no rows.
            let has_counters = !is_job || step.counters != Counters::default();
            let draw_count = |count: u64| view! { <td class="numeric" class:faint=count == 0>{has_counters.then(|| format_count(count))}</td> };
            let name = step.name.clone();
            Some(view! {
                <tr on:click=move |_| on_select.run(name.clone())>
                    <th scope="row">
                        <span class="row">
                            {draw_state_dot(step.state)}
                            <button class="ellipsis">{step.name.clone()}</button>
                            {(slowest_step.read().as_ref() == Some(&step.name)).then(|| view! { <span class="badge warning">{tr!("slowest")}</span> })}
                            {progress::has_input_without_output(&step).then(|| view! { <span class="badge warning">{tr!("no output rows")}</span> })}
                        </span>
                    </th>
                    {list_visible_counters().map(|(_, (.., get_counter))| draw_count(get_counter(&step.counters))).collect_view()}
                    <td class="numeric muted" hidden=is_job>{move || rate.get().map(progress::abbreviate_count)}</td>
                    <td class="numeric muted">{format_duration(step.busy_ms)}</td>
                </tr>
            })
        }
    };
    let draw_heading = move |(index, (title, _, _))| view! { <th class="numeric" title=get_counter_help(index, is_job)>{translate(title)}</th> };
    view! {
        <div class="scroller">
            <table class="listing" aria-label=tr!("Counters")>
                <thead>
                    <tr>
                        <th>{if is_job { tr!("Entry") } else { tr!("Step") }}</th>
                        {move || list_visible_counters().map(draw_heading).collect_view()}
                        <th class="numeric" hidden=is_job>{tr!("Rows/s")}</th>
                        <th class="numeric" title=tr!("Processing time of the step, summed over all cores")>{tr!("Busy")}</th>
                    </tr>
                </thead>
                <tbody><For each=move || 0..step_count.get() key=|index| *index children=draw_row /></tbody>
            </table>
        </div>
    }
    .into_any()
}

pub fn draw_pane(tab: Tab) -> impl IntoView {
    let runs = tab.results.runs;
    let steps = tab.editor.counters;
    let is_job = tab.editor.kind() == Kind::Job;
    let select_step = Callback::new(move |name: String| tab.editor.select_step(&name));
    let draw_failures = move || match runs.get_state()? {
        RunState::Ended(completion) => {
            Some(completion.failures.into_iter().map(|failure| draw_failure_notice(tab, failure)).collect_view())
        }
        _ => None,
    };
    let empty_message = Memo::new(move |_| match runs.get_state() {
        _ if runs.watched_id.get().is_none() => Some(tr!("Run the file to see each step's counters.")),
        Some(RunState::Queued) => Some(tr!("The server is at its limit of concurrent runs. This run is queued.")),
        Some(RunState::Interrupted) => Some(tr!("The server exited during this run, so its output may be incomplete.")),
        _ => None,
    });
    move || match empty_message.get() {
        Some(reason) => draw_empty_state(icons::LuGauge, reason),
        None => view! {
            <div class="notices">{draw_failures}{draw_resume_prompt(tab, "notice resume-notice")}</div>
            <div class="metrics" hidden=move || steps.read().is_empty()>
                {draw_counter_table(steps.into(), is_job, select_step)}
                {move || chart::draw_chart(&runs.throughput_samples.read())}
            </div>
        }
        .into_any(),
    }
}

fn get_state_label(state: StepState) -> &'static str {
    match state {
        StepState::Starting => tr_key!("starting"),
        StepState::Running => tr_key!("running"),
        StepState::Finished => tr_key!("finished"),
        StepState::Stopped => tr_key!("stopped"),
        StepState::Failed => tr_key!("failed"),
    }
}
