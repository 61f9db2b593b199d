//! The stored log of a run, which grows while the run is active. Entry point: [`draw_log`].

use std::collections::HashSet;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::history::{RunLogPage, RunLogQuery};
use samovar_api::runs::RunId;
use samovar_shared::api::run::LogLine;

use super::polling::{ACTIVE_INTERVAL_MS, draw_error, get_retry_interval_ms, sleep_until_visible};
use crate::api::{self, ApiError};
use crate::current_user::can_operate;
use crate::panes::draw_log_lines;
use crate::ui::{set_if_changed, spawn_owned};

/// Beyond this, the earliest lines are dropped, so that following a long run takes bounded memory.
const MAX_LINES: usize = 200_000;

pub fn draw_log(id: RunId) -> AnyView {
    if !can_operate() {
        return view! { <p class="muted">{tr!("The log can contain row data, so it needs the role operator.")}</p> }
            .into_any();
    }
    let lines = RwSignal::new(Vec::<LogLine>::new());
    let error = RwSignal::new(None);
    spawn_owned(follow_log(id, lines, error));
    let step_names = Memo::new(move |_| {
        let lines = lines.read();
        let mut seen_names = HashSet::new();
        lines.iter().filter_map(|line| line.step.as_ref()).filter(|name| seen_names.insert(*name)).cloned().collect()
    });
    view! { {draw_error(error)}<div class="pane runs-panel runs-log">{draw_log_lines(lines, step_names)}</div> }
        .into_any()
}

/// Appends the log of the run `id` to `lines`, until the run has ended.
async fn follow_log(id: RunId, lines: RwSignal<Vec<LogLine>>, error: RwSignal<Option<ApiError>>) {
    let mut query = RunLogQuery { id, first_line: 0 };
    loop {
        let response = api::send_json::<RunLogPage>(Route::ReadRunLog, &query).await;
        set_if_changed(error, response.as_ref().err().cloned());
        let interval_ms = match response {
            Ok(page) => {
                query.first_line = page.next_line;
                if !page.lines.is_empty() {
                    let mut lines = lines.write();
                    lines.extend(page.lines);
                    let excess_count = lines.len().saturating_sub(MAX_LINES);
                    lines.drain(..excess_count);
                }
                if page.has_more { Some(0) } else { page.is_active.then_some(ACTIVE_INTERVAL_MS) }
            }
            Err(error) => get_retry_interval_ms(&error),
        };
        let Some(interval_ms) = interval_ms else { return };
        sleep_until_visible(interval_ms).await;
    }
}
