//! Starts runs, and watches one at a time. Runs execute on the server, so the web UI can always reattach to them.

use futures_util::StreamExt;
use gloo_net::websocket::Message;
use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::runs::{ControlRun, RunAction, RunId, RunState, RunStep, RunSummary, RunUpdate, StartRun};
use samovar_shared::api::files::FilePath;
use samovar_shared::api::rows::BreakpointRequest;
use samovar_shared::api::run::RunStatus;
use samovar_shared::document::Document;

use super::{approval, build_document_context, restore, spawn_restarting_task};
use crate::api::{self, ApiResult};
use crate::ui::time::sleep;
use crate::ui::{show_error_toast, show_toast};
use crate::workspace::Tab;
use crate::workspace::results::{Pane, RowSource, StepTables};

const RECONNECT_DELAY_MS: u64 = 500;
/// The same limit as the server's.
const MAX_LOG_LINES: usize = 10_000;

#[derive(Clone, Default)]
pub struct StartOptions {
    pub breakpoint: Option<BreakpointRequest>,
    /// The name of the job entry to start at, instead of Start.
    pub start_entry: Option<String>,
}

pub(super) fn start_run(tab: Tab, options: StartOptions) {
    let runs = tab.results.runs;
    if untrack(|| runs.is_active()) {
        return;
    }
    tab.editor.commit_input();
    approval::run_when_approved(tab, tr!("Run"), move || {
        runs.is_starting.set(true);
        tab.results.run_failure.set(None);
        let request = StartRun {
            context: untrack(|| build_document_context(tab)),
            log_level: runs.log_level.get_untracked(),
            breakpoint: options.breakpoint.clone(),
            start_entry: options.start_entry.clone(),
        };
        let document = tab.editor.get_document();
        tab.spawn(async move {
            match start_unless_active(tab, &request, &document).await {
                Ok(id) => show_run(tab, id),
                Err(error) => show_error_toast(error.message),
            }
            runs.is_starting.set(false);
        });
    });
}

/// Returns the ID of the new run, or of the run that another browser tab or server has started.
async fn start_unless_active(tab: Tab, request: &StartRun, document: &Document) -> ApiResult<RunId> {
    refresh_history(tab).await;
    let is_unfinished = |run: &&RunSummary| run.state.is_active() || run.state == RunState::RunningRemotely;
    let unfinished_id = tab.results.runs.history.read_untracked().iter().find(is_unfinished).map(|run| run.id);
    if let Some(id) = unfinished_id {
        show_toast(tr!("This file is already running, so it was not started again."));
        return Ok(id);
    }
    let id = api::upload_document(Route::StartRun, request, &document.to_bytes()).await?;
    refresh_history(tab).await;
    Ok(id)
}

/// Shows the run `id`, which is active or has just been started.
pub(super) fn show_run(tab: Tab, id: RunId) {
    tab.results.runs.watched_id.set(Some(id));
    tab.results.source.set(RowSource::Run);
    if tab.results.pane.get_untracked() != Pane::Log {
        tab.results.pane.set(Pane::Metrics);
    }
}

pub fn control_run(tab: Tab, action: RunAction) {
    let Some(id) = tab.results.runs.active_id.get_untracked() else { return };
    tab.spawn(async move {
        if let Err(error) = api::send_json::<()>(Route::ControlRun, &ControlRun { id, action }).await {
            show_error_toast(error.message);
        }
    });
}

pub async fn refresh_history(tab: Tab) {
    let file = FilePath { path: tab.path.get_untracked() };
    let Ok(mut listed_runs) = api::send_json::<Vec<RunSummary>>(Route::RunHistory, &file).await else { return };
    let mut history = tab.results.runs.history.write();
    // A socket may have reported the end of a run since the server built the response.
    for run in listed_runs.iter_mut().filter(|run| run.state.is_active()) {
        if let Some(ended) = history.iter().find(|other| other.id == run.id && !other.state.is_active()) {
            run.clone_from(ended);
        }
    }
    *history = listed_runs;
}

pub(super) fn start_run_effects(tab: Tab) {
    let runs = tab.results.runs;
    spawn_restarting_task(tab, move || {
        tab.path.track();
        Some(async move {
            refresh_history(tab).await;
            match runs.active_id.get_untracked() {
                Some(id) => show_run(tab, id),
                None => _ = restore::restore_run_view(tab),
            }
        })
    });
    spawn_restarting_task(tab, move || {
        runs.log.set(Vec::new());
        runs.throughput_samples.set(Vec::new());
        runs.tables.set(StepTables::default());
        runs.is_disconnected.set(false);
        runs.breakpoint_hit.set(None);
        tab.editor.counters.set(Vec::new());
        Some(watch_run(runs.watched_id.get()?, move |update| match update {
            Some(update) => apply_update(tab, update),
            None => runs.is_disconnected.set(true),
        }))
    });
    spawn_restarting_task(tab, move || {
        runs.executed_document.set(None);
        let id = runs.watched_id.get()?;
        Some(async move {
            let response = api::download_document::<()>(Route::RunDocument, &id).await.ok().flatten();
            runs.executed_document.set(response.and_then(|((), bytes)| Document::parse(&bytes).ok()));
        })
    });
    let unwatched_active_id = Memo::new(move |_| runs.active_id.get().filter(|id| Some(*id) != runs.watched_id.get()));
    spawn_restarting_task(tab, move || {
        Some(watch_run(unwatched_active_id.get()?, move |update| {
            update.into_iter().for_each(|update| runs.update_history(update.summary))
        }))
    });
    let elapsed_seconds =
        Memo::new(move |_| runs.throughput_samples.read().last().map(|sample| sample.elapsed_ms / 1000));
    spawn_restarting_task(tab, move || {
        let is_visible = tab.results.source.get() == RowSource::Run && tab.results.pane.get() == Pane::Data;
        let id = runs.summary.read().as_ref().filter(|_| is_visible && !runs.is_archived.get())?.id;
        let request = RunStep { id, step: tab.editor.selected_step.get()? };
        // The rows of a paused run do not change, and a refresh would repeat the grid's queries.
        if runs.breakpoint_hit.read().is_none() {
            elapsed_seconds.track();
        }
        Some(async move {
            if let Ok(rows) = api::send_json(Route::RunRows, &request).await {
                runs.tables.set(StepTables::new(request.step, rows));
            }
        })
    });
}

/// Calls `handle_update` until run `id` ends, with `None` when the socket drops.
async fn watch_run(id: RunId, handle_update: impl Fn(Option<RunUpdate>)) {
    loop {
        let mut socket = api::open_socket(Route::WatchRun, &format!("id={id}"));
        while let Some(socket) = &mut socket
            && let Some(Ok(Message::Text(text))) = socket.next().await
            && let Ok(update) = serde_json::from_str::<RunUpdate>(&text)
        {
            let is_active = update.summary.state.is_active();
            handle_update(Some(update));
            if !is_active {
                return;
            }
        }
        handle_update(None);
        sleep(RECONNECT_DELAY_MS).await;
    }
}

fn apply_update(tab: Tab, mut update: RunUpdate) {
    let runs = tab.results.runs;
    for (flag, value) in [(runs.is_disconnected, false), (runs.is_archived, update.is_archived)] {
        if flag.get_untracked() != value {
            flag.set(value);
        }
    }
    // A reconnected socket resends the log from its first line.
    let last_line_number = runs.log.read_untracked().last().map(|line| line.sequence_number);
    update.log.retain(|line| Some(line.sequence_number) > last_line_number);
    if !update.log.is_empty() {
        let mut log = runs.log.write();
        log.extend(update.log);
        let excess_count = log.len().saturating_sub(MAX_LOG_LINES);
        log.drain(..excess_count);
    }
    let has_failed = matches!(&update.summary.state, RunState::Ended(completion) if !matches!(completion.status, RunStatus::Ok | RunStatus::Stopped));
    if has_failed && tab.results.pane.get_untracked() == Pane::Data {
        tab.results.pane.set(Pane::Metrics);
    }
    if *runs.breakpoint_hit.read_untracked() != update.breakpoint_hit {
        if let Some(hit) = &update.breakpoint_hit {
            tab.editor.select_step(&hit.step);
            tab.results.source.set(RowSource::Run);
            tab.results.pane.set(Pane::Data);
        }
        runs.breakpoint_hit.set(update.breakpoint_hit);
    }
    tab.editor.counters.set(update.steps);
    runs.throughput_samples.set(update.throughput_samples);
    runs.update_history(update.summary);
}
