//! "Rerun from here", which continues a job at the entry that failed, and "Run from here", which starts it at any entry.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::history::RunStatusKind;
use samovar_api::runs::{ResumePlan, ResumeRun, RunId};
use samovar_shared::api::run::StepState;
use samovar_shared::document::Kind;

use super::run::{self, StartOptions};
use super::{request_run, spawn_restarting_task};
use crate::api;
use crate::current_user::{can_edit, can_operate};
use crate::ui::{Choice, Dialog, Icon, icons, show_error_toast};
use crate::workspace::Tab;

/// Returns whether a job with `status` may have a checkpoint.
pub fn is_resumable(status: RunStatusKind) -> bool {
    !status.is_active() && status != RunStatusKind::Ok
}

/// Returns `None` if the run cannot be resumed, or not by this user.
pub async fn fetch_resume_plan(id: Option<RunId>) -> Option<(RunId, ResumePlan)> {
    let id = id.filter(|_| can_operate())?;
    Some((id, api::send_json::<Option<ResumePlan>>(Route::ReadResumePlan, &id).await.ok()??))
}

/// Resumes the run `id`, after a form for any secret parameters. Calls `on_start` with the id of the new run.
pub fn resume_run(id: RunId, plan: ResumePlan, on_start: impl Fn(RunId) + Copy + 'static) {
    let names = plan.required_parameters;
    let values = ArcRwSignal::new(names.iter().map(|name| (name.clone(), String::new())).collect::<Vec<_>>());
    let submit = {
        let values = values.clone();
        move || {
            let request = ResumeRun { id, parameters: values.get_untracked() };
            spawn_local(async move {
                match api::send_json(Route::ResumeRun, &request).await {
                    Ok(new_id) => on_start(new_id),
                    Err(error) => show_error_toast(error.message),
                }
            });
        }
    };
    if names.is_empty() {
        return submit();
    }
    let draw_field = move |(index, name): (usize, String)| {
        let values = values.clone();
        view! {
            <label class="dialog-field">
                <span class="mono">{name}</span>
                <input class="input" type="password" autocomplete="off" required
                    on:input=move |event| values.write()[index].1 = event_target_value(&event) />
            </label>
        }
    };
    Dialog::new(tr!("Rerun from here")).with_button(tr!("Rerun"), "primary", submit).open(move || {
        view! {
            <p class="muted">{tr!("Secret parameters are not stored. Enter them again.")}</p>
            {names.into_iter().enumerate().map(draw_field).collect_view()}
        }
    });
}

pub fn draw_resume_button(class: &'static str, on_click: impl Fn() + 'static) -> AnyView {
    let help = tr!("Continue at the entry that failed, without repeating the completed entries");
    view! {
        <button class=format!("button {class}") title=help on:click=move |_| on_click()>
            <Icon icon=icons::LuStepForward />{tr!("Rerun from here")}
        </button>
    }
    .into_any()
}

/// Keeps the `resume_plan` of `tab` up to date with the run that it shows.
pub(super) fn watch_resume_plan(tab: Tab) {
    let runs = tab.results.runs;
    let is_job = tab.editor.kind() == Kind::Job;
    // A later run may have resumed this one.
    let run_state = Memo::new(move |_| {
        let summary = runs.summary.get().filter(|summary| is_job && is_resumable((&summary.state).into()));
        (summary.filter(|_| runs.active_id.get().is_none()).map(|summary| summary.id), runs.history.read().len())
    });
    spawn_restarting_task(tab, move || {
        let (id, _) = run_state.get();
        runs.resume_plan.set(None);
        Some(async move { runs.resume_plan.set(fetch_resume_plan(id).await) })
    });
}

/// A resumed run reads the saved file, so the user's fix must be saved first.
fn resume_watched_run(tab: Tab) {
    let Some((id, plan)) = tab.results.runs.resume_plan.get_untracked() else { return };
    let show_run = move |new_id| {
        tab.spawn(async move {
            run::refresh_history(tab).await;
            run::show_run(tab, new_id);
        });
    };
    tab.editor.commit_input();
    if !tab.editor.is_dirty.get_untracked() {
        return resume_run(id, plan, show_run);
    }
    let save_and_resume = move || {
        let plan = plan.clone();
        tab.spawn(async move {
            if tab.save().await {
                resume_run(id, plan, show_run);
            }
        });
    };
    Dialog::new(tr!("Rerun from here"))
        .with_button(tr!("Save and rerun"), "primary", save_and_resume)
        .open(|| view! { <p>{tr!("The run continues with the saved file, and this job has unsaved edits.")}</p> });
}

/// Draws the button in a container with `class`, while the run that `tab` shows can be resumed.
pub fn draw_resume_prompt(tab: Tab, class: &'static str) -> AnyView {
    let can_resume = Memo::new(move |_| tab.results.runs.resume_plan.read().is_some());
    view! {
        <Show when=move || can_resume.get()>
            <div class=class>
                <span class="muted">{tr!("This run did not complete.")}</span>
                {draw_resume_button("small", move || resume_watched_run(tab))}
            </div>
        </Show>
    }
    .into_any()
}

/// Returns the items that the context menu of the step at `index` has in a job.
pub fn list_entry_choices(tab: Tab, index: usize) -> Vec<Choice> {
    let document = tab.editor.get_document();
    let runs = tab.results.runs;
    let can_start = can_operate() && document.kind() == Kind::Job && !runs.is_active();
    let Some(entry) = document.steps().get(index).filter(|_| can_start) else {
        return Vec::new();
    };
    let has_failed = tab.editor.counters.read().iter().any(|progress| {
        progress.name == entry.name && matches!(progress.state, StepState::Failed | StepState::Stopped)
    });
    let resume = (has_failed && runs.resume_plan.read().is_some())
        .then(|| Choice::new(tr!("Rerun from here"), icons::LuStepForward, move || resume_watched_run(tab)));
    let options = StartOptions { start_entry: Some(entry.name.clone()), breakpoint: None };
    let start = Choice::new(tr!("Run from here"), icons::LuPlay, move || request_run(tab, options.clone()));
    resume.into_iter().chain(can_edit().then_some(start)).collect()
}
