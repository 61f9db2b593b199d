//! The list of runs, a page at a time. Entry point: [`draw_list`].

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::history::{RunFilter, RunPage, RunQuery, RunRecord};
use samovar_api::runs::RunId;
use samovar_shared::error::Failure;

use super::filters::{self, CURSOR_PARAMETER};
use super::labels::{format_trigger, get_trigger_icon, get_user};
use super::polling::{ACTIVE_INTERVAL_MS, IDLE_INTERVAL_MS, Polled, draw_error, poll_route};
use super::{History, start, trend};
use crate::current_user::can_operate;
use crate::panes::draw_status_badge;
use crate::translation::translate_message;
use crate::ui::format::{format_count, format_date_time, format_duration};
use crate::ui::{Icon, icons};

pub fn draw_list(history: History) -> AnyView {
    let query = Memo::new(move |_| RunQuery {
        filter: filters::build_filter(history),
        before: history.get_parameter(CURSOR_PARAMETER).and_then(|id| id.parse().ok()),
        limit: None,
    });
    let Polled { value: page, error } = poll_route(Route::ListRuns, move || query.get(), get_poll_interval_ms);
    let is_filtered = Memo::new(move |_| query.read().filter != RunFilter::default());
    let is_empty = Memo::new(move |_| page.read().as_ref().is_some_and(|page| page.runs.is_empty()));
    let filtered_path = Memo::new(move |_| query.read().filter.path.clone());
    let latest_ended_id = Memo::new(move |_| {
        page.read().iter().flat_map(|page| &page.runs).find(|run| !run.status.is_active()).map(|run| run.id)
    });
    let list_ids = move || page.read().iter().flat_map(|page| &page.runs).map(|run| run.id).collect::<Vec<_>>();
    let draw_row = move |id: RunId| {
        let run = Memo::new(move |_| page.read().as_ref()?.runs.iter().find(|run| run.id == id).cloned());
        view! { <tr on:click=move |event| history.follow_link(&event, id)>{move || run.get().map(draw_cells)}</tr> }
    };
    let draw_empty_state = move || {
        let text = match is_filtered.get() {
            true => tr!("No run matches these filters."),
            false => tr!("Runs from the web UI, the command line, Pan, Kitchen, Carte and schedules appear here."),
        };
        is_empty
            .get()
            .then(|| view! { <div class="empty" role="status"><Icon icon=icons::LuActivity /><p>{text}</p></div> })
    };
    let draw_trend = move |path| trend::draw_trend(history, path, None, latest_ended_id);
    let scroller = NodeRef::<leptos::html::Div>::new();
    Effect::new(move || {
        query.with(|_| scroller.get_untracked().into_iter().for_each(|element| element.set_scroll_top(0)))
    });
    view! {
        <header class="page-header">
            <h2 class="spacer" tabindex="-1">{tr!("Runs")}</h2>
            {can_operate().then(|| start::draw_start_button(history))}
        </header>
        {filters::draw_toolbar(history, is_filtered)}
        {draw_error(error)}
        <For each=move || filtered_path.get() key=Clone::clone children=draw_trend />
        <div class="runs-list" hidden=move || is_empty.get() node_ref=scroller>
            <table class="listing" aria-label=tr!("Runs")>
                <thead>
                    <tr>
                        <th>{tr!("Status")}</th>
                        <th>{tr!("File")}</th>
                        <th>{tr!("Started")}</th>
                        <th class="numeric">{tr!("Duration")}</th>
                        <th class="numeric">{tr!("Rows written")}</th>
                        <th>{tr!("Trigger")}</th>
                        <th>{tr!("User")}</th>
                        <th>{tr!("Environment")}</th>
                    </tr>
                </thead>
                <tbody><For each=list_ids key=|id| *id children=draw_row /></tbody>
            </table>
        </div>
        {draw_empty_state}
        {draw_pager(history, page)}
    }
    .into_any()
}

fn get_poll_interval_ms(page: &RunPage) -> Option<u64> {
    Some(if page.runs.iter().any(|run| run.status.is_active()) { ACTIVE_INTERVAL_MS } else { IDLE_INTERVAL_MS })
}

/// The message of a nested failure starts with its callers, so a truncated cell would omit the cause.
fn format_cause(failure: &Failure) -> String {
    let Some(callee) = failure.callees.last() else { return translate_message(&failure.message) };
    let cause = translate_message(failure.summary.as_deref().unwrap_or(failure.code.get_description()));
    let step = callee.step.as_ref().map(|step| format!(" › {step}")).unwrap_or_default();
    format!("{cause} · {}{step}", callee.name)
}

fn draw_cells(run: RunRecord) -> impl IntoView {
    let message = run.failure.as_ref().map(|failure| translate_message(&failure.message));
    let parameters = run.parameters.iter().map(|(name, value)| format!("{name}={value}"));
    let note = run.failure.as_ref().map_or_else(|| parameters.collect::<Vec<_>>().join(" · "), format_cause);
    let tooltip = format!("{}\n{}", run.path, message.as_ref().unwrap_or(&note));
    let trigger = run.origin.as_ref().map(|origin| {
        let icon = get_trigger_icon((&origin.trigger).into());
        view! { <span class="row"><Icon icon /><span class="ellipsis">{format_trigger(&origin.trigger)}</span></span> }
    });
    let user = get_user(&run);
    view! {
        <td>{draw_status_badge(run.status)}</td>
        <th scope="row" title=tooltip>
            <span class="row">
                <a class="ellipsis" href=format!("?run={}", run.id)>{run.path}" "<span class="faint">{format!("#{}", run.id)}</span></a>
                <span class="ellipsis muted spacer">{note.replace('\n', " ")}</span>
            </span>
        </th>
        <td class="runs-time">{format_date_time(run.start_time)}</td>
        <td class="numeric">{format_duration(run.duration_ms)}</td>
        <td class="numeric">{format_count(run.counters.written)}</td>
        <td class="muted">{trigger}</td>
        <td class="muted ellipsis">{user}</td>
        <td class="muted ellipsis">{run.environment}</td>
    }
}

fn draw_pager(history: History, page: RwSignal<Option<RunPage>>) -> impl IntoView {
    let get_cursor = move || history.get_parameter(CURSOR_PARAMETER).unwrap_or_default();
    let is_first_page = move || get_cursor().is_empty();
    let get_next_cursor = move || page.read().as_ref()?.next_before;
    let show_latest = move |_| {
        history.newer_cursors.write_value().clear();
        history.set_parameter(CURSOR_PARAMETER, "");
    };
    let show_newer = move |_| {
        let cursor = history.newer_cursors.write_value().pop().unwrap_or_default();
        history.set_parameter(CURSOR_PARAMETER, &cursor);
    };
    let show_older = move |_| {
        let current_cursor = untrack(get_cursor);
        // The cursors are equal while the requested page loads.
        if let Some(cursor) =
            untrack(get_next_cursor).map(|id| id.to_string()).filter(|cursor| *cursor != current_cursor)
        {
            history.newer_cursors.write_value().push(current_cursor);
            history.set_parameter(CURSOR_PARAMETER, &cursor);
        }
    };
    view! {
        <nav class="row runs-pager" aria-label=tr!("Pages of runs") hidden=move || is_first_page() && get_next_cursor().is_none()>
            <button class="button small quiet" disabled=is_first_page on:click=show_latest>{tr!("Latest")}</button>
            <button class="button small" disabled=is_first_page on:click=show_newer><Icon icon=icons::LuChevronLeft />{tr!("Newer")}</button>
            <button class="button small" disabled=move || get_next_cursor().is_none() on:click=show_older>{tr!("Older")}<Icon icon=icons::LuChevronRight /></button>
        </nav>
    }
}
