//! The file's past runs.

use leptos::prelude::*;
use samovar_api::runs::{RunState, RunSummary};

use super::{draw_empty_state, draw_warning, metrics};
use crate::runs::run;
use crate::translation::translate_message;
use crate::ui::format::{format_date_time, format_duration};
use crate::ui::icons;
use crate::workspace::Tab;
use crate::workspace::results::{Pane, RowSource};

/// Draws a notice with a link to the latest run, if the pane shows an earlier one.
pub fn draw_earlier_run_notice(tab: Tab) -> impl IntoView {
    let runs = tab.results.runs;
    let start_time = Memo::new(move |_| {
        let shows_run = match tab.results.pane.get() {
            Pane::Data => tab.results.source.get() == RowSource::Run,
            Pane::Metrics | Pane::Log => true,
            Pane::Problems | Pane::History => false,
        };
        runs.summary.get().filter(|_| shows_run && runs.is_earlier_run()).map(|summary| summary.start_time)
    });
    let select_latest_run = move |_| {
        let latest_id = runs.history.read_untracked().first().map(|run| run.id);
        runs.watched_id.set(latest_id);
    };
    let draw_notice = move |start_time| {
        let text = tr!("This is an earlier run, from {start_time}.", start_time = format_date_time(start_time));
        draw_warning(
            text,
            view! { <button class="link" on:click=select_latest_run>{tr!("Show the latest run")}</button> },
        )
    };
    view! { <div class="notices">{move || start_time.get().map(draw_notice)}</div> }
}

pub fn draw_pane(tab: Tab) -> impl IntoView {
    let runs = tab.results.runs;
    tab.spawn(run::refresh_history(tab));
    let draw_row = move |RunSummary { id, start_time, state, parameters, has_unsaved_changes }| {
        let result = if let RunState::Ended(result) = &state { Some(result) } else { None };
        let failure =
            result.and_then(|result| result.failures.first()).map(|failure| translate_message(&failure.message));
        let parameters = parameters.iter().map(|(name, value)| format!("{name}={value}"));
        let notes: Vec<String> =
            parameters.chain(has_unsaved_changes.then(|| tr!("with unsaved edits").into())).chain(failure).collect();
        let select_run = move |_| {
            if runs.watched_id.get_untracked() != Some(id) {
                runs.watched_id.set(Some(id));
            }
            tab.results.source.set(RowSource::Run);
            tab.results.pane.set(Pane::Metrics);
        };
        view! {
            <tr aria-current=move || (runs.watched_id.get() == Some(id)).to_string() on:click=select_run>
                <th scope="row"><button class="numeric">{format_date_time(start_time)}</button></th>
                <td>{metrics::draw_state_badge(&state)}</td>
                <td class="numeric">{result.map(|result| format_duration(result.elapsed_ms))}</td>
                <td class="notes muted" title=notes.join("\n")>{notes.join(" · ")}</td>
            </tr>
        }
    };
    move || {
        match runs.history.get() {
        history if history.is_empty() => draw_empty_state(icons::LuHistory, tr!("This file has not been run yet.")),
        history => view! {
            <div class="scroller">
                <table class="listing history" aria-label=tr!("Past runs")>
                    <thead><tr><th>{tr!("Started")}</th><th>{tr!("Result")}</th><th class="numeric">{tr!("Duration")}</th><th>{tr!("Notes")}</th></tr></thead>
                    <tbody>{history.into_iter().map(draw_row).collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any(),
    }
    }
}
