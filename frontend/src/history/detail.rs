//! The view of one run, which follows it while it is active. Entry point: [`draw_run`].

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::history::{Continuation, RunDetail, RunRecord};
use samovar_api::runs::RunId;
use samovar_api::timeline::{FileLocation, SpanKind};
use samovar_shared::api::run::StepProgress;

use super::filters::PATH_PARAMETER;
use super::labels::{format_trigger, get_user};
use super::polling::{ACTIVE_INTERVAL_MS, Polled, draw_error, poll_route};
use super::{History, actions, failure, log, timeline, trend};
use crate::api::ApiError;
use crate::panes::{draw_counter_table, draw_status_badge};
use crate::ui::format::{format_count, format_date_time, format_duration};
use crate::ui::{Icon, IconButton, focus_after_render, icons};
use crate::workspace::page::{Page, push_history_entry};

/// `id_text` comes from the URL, so it may not be a number.
pub fn draw_run(history: History, id_text: &str) -> AnyView {
    let id = id_text.parse::<RunId>().ok();
    let Polled { value: detail, error } = match id {
        Some(id) => poll_route(
            Route::ReadRunDetail,
            move || id,
            |detail: &RunDetail| {
                let is_being_resumed = detail.continuations.iter().any(|run| run.status.is_active());
                (detail.run.status.is_active() || is_being_resumed).then_some(ACTIVE_INTERVAL_MS)
            },
        ),
        None => {
            let message = tr!("The run ID \"{id}\" in the URL is not a number.", id = id_text);
            Polled { value: RwSignal::new(None), error: RwSignal::new(Some(ApiError { status: 400, message })) }
        }
    };
    // Once loaded, the detail is never unset.
    let initial_run = Memo::new(move |initial: Option<&Option<RunRecord>>| {
        initial.cloned().flatten().or_else(|| Some(detail.read().as_ref()?.run.clone()))
    });
    let status = Memo::new(move |_| Some(detail.read().as_ref()?.run.status));
    let loaded_detail = Signal::derive(move || detail.get().expect("the detail is read only after it has loaded"));
    let draw_actions = move |_| actions::draw_actions(history, Memo::new(move |_| loaded_detail.get()));
    let draw_body = move |run: RunRecord| draw_sections(history, &run, Memo::new(move |_| loaded_detail.get()));
    view! {
        <header class="page-header">
            <IconButton icon=icons::LuArrowLeft label=tr!("All runs") on:click=move |_| history.show_run(None) />
            <h2 class="ellipsis" tabindex="-1">
                {move || initial_run.get().map(|run| run.path + " ")}<span class="faint">{format!("#{id_text}")}</span>
            </h2>
            <span class="row spacer" role="status" aria-label=tr!("Run")>{move || status.get().map(draw_status_badge)}</span>
            <For each=move || initial_run.get() key=|run| run.id children=draw_actions />
        </header>
        {draw_error(error)}
        <For each=move || initial_run.get() key=|run| run.id children=draw_body />
    }
    .into_any()
}

fn draw_sections(history: History, run: &RunRecord, detail: Memo<RunDetail>) -> AnyView {
    let id = run.id;
    let is_job = run.path.to_lowercase().ends_with(".kjb");
    let failures = Memo::new(move |_| detail.read().failures.clone());
    let steps: Memo<Vec<StepProgress>> = Memo::new(move |_| detail.read().steps.clone());
    let timeline = Memo::new(move |_| detail.read().timeline.clone());
    let has_timeline = Memo::new(move |_| timeline.read().spans.len() > 1);
    // The timeline of a job has the counters of its entries.
    let has_counters = Memo::new(move |_| !(steps.read().is_empty() || is_job && has_timeline.get()));
    let ended_id = Memo::new(move |_| (!detail.read().run.status.is_active()).then_some(id));
    let show_step = Callback::new(move |step| {
        find_root_file(&detail.read_untracked())
            .into_iter()
            .for_each(|file| history.open_step(&file, String::clone(&step)));
    });
    let draw_failures =
        move || failures.get().into_iter().map(|located| failure::draw_failure(history, id, located)).collect_view();
    view! {
        <div class="runs-detail">
            {draw_failures}
            {move || draw_facts(history, &detail.read())}
            <Show when=move || has_timeline.get()>
                <section><h3>{tr!("Timeline")}</h3>{timeline::draw_timeline(history, timeline)}</section>
            </Show>
            <Show when=move || has_counters.get()>
                <section>
                    <h3>{tr!("Counters")}</h3>
                    <div class="pane runs-panel"><div class="metrics">{draw_counter_table(steps.into(), is_job, show_step)}</div></div>
                </section>
            </Show>
            <section><h3>{tr!("Log")}</h3>{log::draw_log(id)}</section>
            {trend::draw_trend(history, run.path.clone(), Some(id), ended_id)}
        </div>
    }
    .into_any()
}

/// Returns the file that was run, if the timeline has it.
fn find_root_file(detail: &RunDetail) -> Option<FileLocation> {
    match &detail.timeline.spans.first()?.kind {
        SpanKind::File(file) => Some(file.clone()),
        SpanKind::Entry => None,
    }
}

fn draw_run_link(history: History, id: RunId) -> AnyView {
    view! { <button class="link" on:click=move |_| history.pages.open_run(id)>{format!("#{id}")}</button> }.into_any()
}

fn draw_facts(history: History, detail: &RunDetail) -> AnyView {
    let run = &detail.run;
    let draw_fact = |label: &'static str, value: AnyView| view! { <div><dt>{label}</dt><dd>{value}</dd></div> };
    let draw_text = |label, text: Option<String>| text.map(|text| draw_fact(label, text.into_any()));
    let commit = run.commit.as_ref().map(|commit| {
        let short_id: String = commit.chars().take(10).collect();
        draw_fact(tr!("Commit"), view! { <code title=commit.clone()>{short_id}</code> }.into_any())
    });
    let draw_parameter = |(name, value): &(String, String)| view! { <li><code>{format!("{name}={value}")}</code></li> };
    let parameters = (!run.parameters.is_empty()).then(|| {
        let items = run.parameters.iter().map(draw_parameter).collect_view();
        view! { <div class="runs-parameters"><dt>{tr!("Parameters")}</dt><dd><ul>{items}</ul></dd></div> }
    });
    let resumed_run = run.resumed_run.map(|id| draw_fact(tr!("Continues run"), draw_run_link(history, id)));
    let draw_continuation = |Continuation { id, status }| {
        let value = view! { <span class="row">{draw_run_link(history, id)}{draw_status_badge(status)}</span> };
        draw_fact(tr!("Continued by run"), value.into_any())
    };
    let continuations = detail.continuations.iter().copied().map(draw_continuation).collect_view();
    let path = run.path.clone();
    let list_file_runs = move |_| {
        push_history_entry();
        history.newer_cursors.write_value().clear();
        history.pages.open_with(Page::Runs, &[(PATH_PARAMETER, &path)]);
        focus_after_render(".runs h2");
    };
    let file_runs_link = view! { <button class="link" on:click=list_file_runs>{tr!("Runs of this file")}</button> };
    let unsaved_notice = run.has_unsaved_changes.then(|| {
        view! { <p class="notice warning"><Icon icon=icons::LuTriangleAlert />{tr!("This run executed edits that were not saved.")}</p> }
    });
    view! {
        <dl class="runs-facts">
            {draw_text(tr!("Started"), Some(format_date_time(run.start_time)))}
            {draw_text(tr!("Duration"), Some(format_duration(run.duration_ms)))}
            {draw_text(tr!("Rows read"), Some(format_count(run.counters.read)))}
            {draw_text(tr!("Rows written"), Some(format_count(run.counters.written)))}
            {draw_text(tr!("Trigger"), run.origin.as_ref().map(|origin| format_trigger(&origin.trigger)))}
            {draw_text(tr!("User"), get_user(run))}
            {draw_text(tr!("Environment"), run.environment.clone())}
            {commit}
            {draw_text(tr!("From entry"), run.start_entry.clone())}
            {resumed_run}
            {continuations}
            {draw_fact(tr!("History"), file_runs_link.into_any())}
            {parameters}
        </dl>
        {unsaved_notice}
    }
    .into_any()
}
