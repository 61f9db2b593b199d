//! Shows the failure of a recorded run in the file that caused it. Entry point: [`show_run_failure`].

use leptos::prelude::*;
use samovar_shared::document::Kind;
use samovar_shared::error::Failure;

use super::draw_failure_notice;
use super::problems::find_failing_setting;
use super::stream_view::{Side, StreamView};
use crate::current_user::can_edit;
use crate::runs::preview::request_preview;
use crate::ui::time::sleep;
use crate::ui::{IconButton, icons};
use crate::workspace::Tab;
use crate::workspace::page::Pages;
use crate::workspace::results::RunFailure;

/// A setting may match the failure only once the server has sent the variables of a newly opened file.
const SETTING_SEARCH_ATTEMPTS: u32 = 20;
const SETTING_SEARCH_INTERVAL_MS: u64 = 100;

/// Selects the step of `run_failure`, focuses its failing setting, and shows the error in [`RunFailureBanner`].
pub fn show_run_failure(tab: Tab, run_failure: RunFailure) {
    let failure = run_failure.failure.clone();
    tab.results.run_failure.set(Some(run_failure));
    if let Some(step) = failure.step.clone() {
        tab.editor.select_step(&step);
        tab.spawn(focus_failing_setting(tab, step, failure));
    }
}

/// Stops searching when the user edits the document or selects another step.
async fn focus_failing_setting(tab: Tab, step: String, failure: Failure) {
    let document = tab.editor.get_document();
    for _ in 0..SETTING_SEARCH_ATTEMPTS {
        sleep(SETTING_SEARCH_INTERVAL_MS).await;
        let is_selected = tab.editor.selected_step.read_untracked().as_ref() == Some(&step);
        if !is_selected || !tab.editor.get_document().is_same_version(&document) {
            return;
        }
        if let Some(path) = find_failing_setting(tab, &step, &failure) {
            return tab.editor.show_setting(&step, &path);
        }
    }
}

#[component]
pub fn RunFailureBanner() -> impl IntoView {
    let tab = Tab::from_context();
    let pages = expect_context::<Pages>();
    move || {
        let RunFailure { run_id, failure } = tab.results.run_failure.get()?;
        let has_row = failure.row.is_some() && failure.callees.is_empty() && tab.editor.kind() == Kind::Transformation;
        let step = failure.step.clone().unwrap_or_default();
        let preview_step = move |_| {
            tab.editor.select_step(&step);
            request_preview(tab);
        };
        Some(view! {
            <div class="runs-banner">
                {draw_failure_notice(tab, failure)}
                <span class="row">
                    <button class="button small" hidden=!(has_row && can_edit()) on:click=preview_step>{tr!("Preview the row")}</button>
                    <button class="button small" on:click=move |_| pages.open_run(run_id)>{tr!("Back to run {run_id}", run_id)}</button>
                    <IconButton icon=icons::LuX label=tr!("Dismiss") on:click=move |_| tab.results.run_failure.set(None) />
                </span>
            </div>
        })
    }
}

/// Returns the zero-based row and column of `view` that the failure of a recorded run names.
pub fn find_failing_cell(view: StreamView) -> Option<(usize, usize)> {
    let RunFailure { failure, .. } = view.tab.results.run_failure.get()?;
    // The row number counts the rows of all inputs.
    let is_failing_input =
        view.tables.with(|tables| failure.step.as_ref() == Some(&tables.step) && tables.inputs.len() == 1);
    if view.side != Side::Input || !is_failing_input || !failure.callees.is_empty() {
        return None;
    }
    let rows = view.rows.read();
    let row_number = failure.row?;
    let row = (0..rows.count_rows()).find(|row| rows.get_row_number(*row) == Some(row_number))?;
    let column = rows.sample.columns.iter().position(|column| failure.field.as_ref() == Some(&column.name));
    Some((row, column.unwrap_or(0)))
}
