//! The pane under the canvas: data, metrics, log, problems and history.

mod cell_range;
mod chart;
mod column;
mod criteria;
mod data;
mod grid;
mod grid_input;
mod history;
mod lineage;
mod log;
mod metrics;
mod problems;
mod run_failure;
mod scroll;
mod step_tools;
mod stream_panel;
mod stream_view;

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::diagnostic::Severity;
use samovar_shared::error::Failure;
use wasm_bindgen::JsCast;

pub use self::log::draw_log_lines;
pub use self::metrics::{
    COUNTERS, draw_counter_table, draw_state_dot, draw_status_badge, get_counter_help, get_status_label,
};
pub use self::run_failure::{RunFailureBanner, show_run_failure};
use crate::commands::{Command, register_command};
use crate::translation::{format_sentence, translate};
use crate::ui::{Glyph, Icon, IconButton, icons};
use crate::workspace::Tab;
use crate::workspace::results::Pane;

const PANES: [(Pane, &str); 5] = [
    (Pane::Data, tr_key!("Data")),
    (Pane::Metrics, tr_key!("Metrics")),
    (Pane::Log, tr_key!("Log")),
    (Pane::Problems, tr_key!("Problems")),
    (Pane::History, tr_key!("History")),
];

#[component]
pub fn BottomPane() -> impl IntoView {
    let tab = Tab::from_context();
    let active_pane = Memo::new(move |_| tab.results.pane.get());
    let is_expanded = Memo::new(move |_| tab.results.is_expanded.get());
    let toggle = move || tab.results.is_expanded.update(|is_expanded| *is_expanded ^= true);
    register_command(Command::new(tr!("Show or hide the results"), icons::LuPanelBottom, toggle));
    let problem_count = move || {
        let problems = tab.editor.problems.read();
        let has_error = problems.iter().any(|problem| problem.severity == Severity::Error);
        let count = problems.len();
        (count > 0).then(|| view! { <span class="badge" class:error=has_error class:warning=!has_error>{count}</span> })
    };
    let draw_tab = move |(pane, title)| {
        let is_active = move || active_pane.get() == pane;
        view! {
            <button class="tab" role="tab" aria-selected=move || (is_active() && is_expanded.get()).to_string()
                tabindex=move || if is_active() { 0 } else { -1 } on:click=move |_| tab.results.pane.set(pane)>
                {title}
                {(pane == Pane::Problems).then_some(problem_count)}
            </button>
        }
    };
    let draw_toolbar = move || match active_pane.get() {
        Pane::Data => data::draw_toolbar(tab).into_any(),
        Pane::Metrics | Pane::Log => metrics::draw_status(tab).into_any(),
        Pane::Problems | Pane::History => ().into_any(),
    };
    let draw_body = move || match active_pane.get() {
        Pane::Data => data::draw_pane(tab).into_any(),
        Pane::Metrics => metrics::draw_pane(tab).into_any(),
        Pane::Log => log::draw_pane(tab).into_any(),
        Pane::Problems => problems::draw_pane(tab).into_any(),
        Pane::History => history::draw_pane(tab).into_any(),
    };
    let title = move || PANES.iter().find(|(pane, _)| *pane == active_pane.get()).map(|(_, title)| translate(title));
    view! {
        <div class="tab-list pane-bar" class:collapsed=move || !is_expanded.get()>
            <div class="pane-tabs" role="tablist" aria-label=tr!("Results") on:keydown=handle_tab_key_down>
                {PANES.into_iter().filter(|(pane, _)| pane.is_permitted()).map(|(pane, title)| draw_tab((pane, translate(title)))).collect_view()}
            </div>
            <span class="spacer"></span>
            {draw_toolbar}
            <IconButton icon=icons::LuChevronDown label=tr!("Show or hide the results") attr:aria-expanded=move || is_expanded.get().to_string() on:click=move |_| toggle() />
        </div>
        <Show when=move || is_expanded.get()>
            <div class="pane" role="tabpanel" aria-label=title>{history::draw_earlier_run_notice(tab)}{draw_body}</div>
        </Show>
    }
}

/// Activates the adjacent tab on the left and right arrow keys.
fn handle_tab_key_down(event: ev::KeyboardEvent) {
    let focused = event_target::<web_sys::Element>(&event);
    let next = match event.key().as_str() {
        "ArrowLeft" => focused.previous_element_sibling(),
        "ArrowRight" => focused.next_element_sibling(),
        _ => None,
    };
    if let Some(next) = next.map(JsCast::unchecked_into::<web_sys::HtmlElement>) {
        event.prevent_default();
        next.click();
        _ = next.focus();
    }
}

/// Draws `text` as the placeholder of a pane with no content.
fn draw_empty_state(icon: Glyph, text: &'static str) -> AnyView {
    view! { <div class="empty"><Icon icon /><p>{text}</p></div> }.into_any()
}

fn draw_warning(text: String, action: impl IntoView + 'static) -> AnyView {
    view! { <div class="notice warning" role="status"><Icon icon=icons::LuTriangleAlert /><p>{text}" "{action}</p></div> }
        .into_any()
}

/// Draws the error of a run or preview, with a link to the setting that caused it.
fn draw_failure_notice(tab: Tab, failure: Failure) -> AnyView {
    let text = format_sentence(&failure.message);
    let link = failure.step.clone().map(|step| {
        let label = step.clone();
        let show_cause = move |_| match problems::find_failing_setting(tab, &step, &failure) {
            Some(path) => tab.editor.show_setting(&step, &path),
            None => tab.editor.select_step(&step),
        };
        view! { <button class="link" title=tr!("Show the setting that caused the error") on:click=show_cause>{label}</button>": " }
    });
    view! { <div class="notice error" role="alert"><Icon icon=icons::LuCircleAlert /><p>{link}{text}</p></div> }
        .into_any()
}
