//! The select control for a log level.

use leptos::prelude::*;
use samovar_shared::api::run::LogLevel;

use crate::current_user::can_edit;
use crate::translation::translate;

const LEVELS: [(LogLevel, &str); 6] = [
    (LogLevel::Error, tr_key!("Errors")),
    (LogLevel::Minimal, tr_key!("Minimal")),
    (LogLevel::Basic, tr_key!("Basic")),
    (LogLevel::Detailed, tr_key!("Detailed")),
    (LogLevel::Debug, tr_key!("Debug")),
    (LogLevel::RowLevel, tr_key!("Everything")),
];

#[component]
pub fn LogLevelSelect(level: RwSignal<LogLevel>, label: &'static str) -> impl IntoView {
    let draw_option = move |(option_level, name)| view! { <option selected=level.get_untracked() == option_level>{translate(name)}</option> };
    let choose = move |event| {
        let selected = LEVELS.iter().find(|(_, name)| translate(name) == event_target_value(&event));
        selected.into_iter().for_each(|(selected, _)| level.set(*selected));
    };
    // The most detailed level logs data rows, so only an editor may raise `level` to it. A log filter starts there.
    let has_row_level = can_edit() || level.get_untracked() == LogLevel::RowLevel;
    let options = LEVELS
        .into_iter()
        .filter(|(level, _)| has_row_level || *level != LogLevel::RowLevel)
        .map(draw_option)
        .collect_view();
    view! { <select class="input" aria-label=label on:change=choose>{options}</select> }
}
