//! One row for each schedule, with its next time and its last result.

use leptos::prelude::*;
use leptos::task::spawn_local;
use samovar_api::Route;
use samovar_api::runs::RunId;
use samovar_api::schedules::{ActiveExecution, AttemptResult, Outcome, ScheduleSummary, TableName};

use super::{EditedTable, PageState, draw_badge};
use crate::api;
use crate::current_user::{can_edit, can_operate};
use crate::translation::translate_message;
use crate::ui::format::{format_date_time, format_duration};
use crate::ui::{Icon, IconButton, icons, show_error_toast};
use crate::workspace::page::{Page, Pages, RUN_PARAMETER};

pub(super) fn draw_list(state: PageState) -> impl IntoView {
    let names =
        state.select(|overview| overview.schedules.iter().map(|schedule| schedule.name.clone()).collect::<Vec<_>>());
    let draw_empty_state = || {
        view! {
            <div class="empty">
                <Icon icon=icons::LuCalendarClock />
                {tr!("This project has no schedules. They are stored in samovar.toml.")}
            </div>
        }
    };
    view! {
        <Show when=move || !names.read().is_empty() fallback=draw_empty_state>
            <ul class="schedule-list" aria-label=tr!("Schedules")>
                <For each=move || names.get() key=String::clone children=move |name| draw_row(state, name) />
            </ul>
        </Show>
    }
}

fn draw_row(state: PageState, name: String) -> AnyView {
    let pages = expect_context::<Pages>();
    let label = name.clone();
    let schedule =
        state.select(move |overview| overview.schedules.iter().find(|schedule| schedule.name == name).cloned());
    let run_now = move |_| {
        let Some(ScheduleSummary { name, .. }) = schedule.get_untracked() else { return };
        spawn_local(async move {
            match api::send_json::<RunId>(Route::RunSchedule, &TableName { name }).await {
                Ok(_) => state.load_overview().await,
                Err(error) => show_error_toast(error.message),
            }
        });
    };
    let edit = move |_| {
        if let Some(ScheduleSummary { name, settings, .. }) = schedule.get_untracked() {
            state.edit(EditedTable::Schedule(Some((name, settings))));
        }
    };
    // Separate from the rest, so that a new next time does not replace a link that has the focus.
    let status = Memo::new(move |_| schedule.get().map(|schedule| (schedule.executions, schedule.last_result)));
    let draw_status = move || {
        let (executions, last_result) = status.get()?;
        let has_run = last_result.is_some() || !executions.is_empty();
        Some(view! {
            {executions.into_iter().map(|execution| draw_execution(pages, execution)).collect_view()}
            {last_result.map(|result| draw_result(pages, result))}
            {(!has_run).then(|| view! { <p class="faint">{tr!("Not run yet")}</p> })}
        })
    };
    view! {
        <li aria-label=label>
            {move || schedule.get().map(draw_definition)}
            <div class="schedule-status">{draw_status}</div>
            <div class="row schedule-actions">
                <button class="button small" hidden=!can_operate() on:click=run_now><Icon icon=icons::LuPlay />{tr!("Run now")}</button>
                <IconButton icon=icons::LuPencil label=tr!("Edit") attr:hidden=!can_edit() on:click=edit />
            </div>
        </li>
    }
    .into_any()
}

fn draw_definition(schedule: ScheduleSummary) -> AnyView {
    let ScheduleSummary { name, settings, next_time, skipped_count, missed_count, .. } = schedule;
    let next_text = next_time.map(|time| tr!("Next: {time}", time = time.text));
    let dropped_text = (skipped_count + missed_count > 0)
        .then(|| tr!("Skipped: {skipped_count}, missed: {missed_count}", skipped_count, missed_count));
    view! {
        <div>
            <p class="row">
                <strong class="ellipsis">{name}</strong>
                {settings.environment.map(|environment| view! { <span class="badge">{environment}</span> })}
                {(!settings.enabled).then(|| draw_badge(tr!("Disabled"), "warning"))}
            </p>
            <p class="muted">{settings.file}</p>
        </div>
        <div>
            <p><code>{settings.cron}</code>" "<span class="muted">{settings.time_zone}</span></p>
            <p class="muted">{next_text}</p>
            <p class="faint">{dropped_text}</p>
        </div>
    }
    .into_any()
}

fn draw_run_link(pages: Pages, run_id: Option<RunId>) -> Option<AnyView> {
    let id = run_id?;
    let open_run = move |_| pages.open_with(Page::Runs, &[(RUN_PARAMETER, &id.to_string())]);
    Some(view! { <button class="link" on:click=open_run>{tr!("Run {id}", id)}</button> }.into_any())
}

fn draw_execution(pages: Pages, execution: ActiveExecution) -> AnyView {
    let badge = match execution {
        ActiveExecution { is_running: true, .. } => draw_badge(tr!("Running"), "accent"),
        ActiveExecution { retry_time: Some(_), .. } => draw_badge(tr!("Awaiting retry"), "warning"),
        _ => draw_badge(tr!("Queued"), ""),
    };
    view! {
        <p class="row">
            {badge}
            {execution.is_overdue.then(|| draw_badge(tr!("Overdue"), "error"))}
            {draw_run_link(pages, execution.run_id.filter(|_| execution.is_running))}
            <span class="muted">{execution.retry_time.map(format_date_time)}</span>
        </p>
    }
    .into_any()
}

fn draw_result(pages: Pages, result: AttemptResult) -> AnyView {
    let badge = match result.outcome {
        Outcome::Succeeded => draw_badge(tr!("Succeeded"), "success"),
        Outcome::Failed => draw_badge(tr!("Failed"), "error"),
        Outcome::Stopped => draw_badge(tr!("Stopped"), "warning"),
        Outcome::Interrupted => draw_badge(tr!("Interrupted"), "error"),
    };
    let times: Vec<String> =
        [format_date_time(result.end_time)].into_iter().chain(result.duration_ms.map(format_duration)).collect();
    let cause: Vec<String> = result.step.into_iter().chain(result.error.as_deref().map(translate_message)).collect();
    view! {
        <p class="row">{badge}{draw_run_link(pages, result.run_id)}<span class="muted">{times.join(" · ")}</span></p>
        {(!cause.is_empty()).then(|| view! { <p class="schedule-error">{cause.join(": ")}</p> })}
    }
    .into_any()
}
