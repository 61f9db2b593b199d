//! The buttons in the header of a run's view. Entry point: [`draw_actions`].

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::history::RunDetail;
use samovar_api::runs::{ControlRun, ResumePlan, RunAction, RunId, RunSummary};
use samovar_shared::api::files::FilePath;

use super::polling::{IDLE_INTERVAL_MS, poll_route};
use super::{History, start};
use crate::api;
use crate::current_user::can_operate;
use crate::runs::resume;
use crate::ui::{Icon, icons, show_error_toast};
use crate::workspace::page::push_history_entry;

/// Draws the actions on a run. An action on a run that has ended belongs beside "Run again".
pub fn draw_actions(history: History, detail: Memo<RunDetail>) -> AnyView {
    let run = Memo::new(move |_| detail.read().run.clone());
    let is_active = Memo::new(move |_| run.read().status.is_active());
    let is_in_workspace = Memo::new(move |_| {
        history.files.workspace.listing.read().as_ref().is_some_and(|listing| listing.files.contains(&run.read().path))
    });
    let open_file = move |_| {
        push_history_entry();
        history.files.open(run.get_untracked().path);
    };
    let run_again = move |_| {
        let run = run.get_untracked();
        start::prompt_for_options(history, run.path, run.parameters, run.environment);
    };
    let resumable_id = Memo::new(move |_| {
        let run = run.read();
        (resume::is_resumable(run.status) && is_in_workspace.get()).then_some(run.id)
    });
    let resume_plan = RwSignal::<Option<(RunId, ResumePlan)>>::new(None);
    api::load_latest(move || resume::fetch_resume_plan(resumable_id.get()), move |plan| resume_plan.set(plan));
    let draw_resume_button = move || {
        let (id, plan) = resume_plan.get()?;
        let pages = history.pages;
        Some(resume::draw_resume_button("primary", move || {
            resume::resume_run(id, plan.clone(), move |id| pages.open_run(id))
        }))
    };
    view! {
        <button class="button quiet" hidden=move || !is_in_workspace.get() on:click=open_file>{tr!("Open the file")}</button>
        <Show when=move || can_operate() && is_active.get()>{draw_stop_button(detail)}</Show>
        <Show when=move || can_operate() && !is_active.get() && is_in_workspace.get()>
            <button class="button" on:click=run_again><Icon icon=icons::LuPlay />{tr!("Run again")}</button>
        </Show>
        {draw_resume_button}
    }
    .into_any()
}

/// Only the process that executes a run can stop it, so the button appears only for a run of this server.
fn draw_stop_button(detail: Memo<RunDetail>) -> AnyView {
    let run = detail.get_untracked().run;
    let id = run.id;
    let build_request = move || FilePath { path: run.path.clone() };
    let file_runs =
        poll_route::<_, Vec<RunSummary>>(Route::RunHistory, build_request, |_| Some(IDLE_INTERVAL_MS)).value;
    let is_local = move || file_runs.read().iter().flatten().any(|run| run.id == id && run.state.is_active());
    let stop_run = move |_| {
        spawn_local(async move {
            if let Err(error) =
                api::send_json::<()>(Route::ControlRun, &ControlRun { id, action: RunAction::Stop }).await
            {
                show_error_toast(error.message);
            }
        });
    };
    view! { <button class="button danger" hidden=move || !is_local() on:click=stop_run><Icon icon=icons::LuSquare />{tr!("Stop")}</button> }
        .into_any()
}
