//! The selected step's rows: its input beside its output, from a preview or a run.

use leptos::prelude::*;
use samovar_shared::api::rows::Notice;
use samovar_shared::document::Kind;
use samovar_shared::preview::digests::StepDigests;

use super::stream_panel::draw_stream_panel;
use super::stream_view::{Side, StreamView};
use super::{draw_empty_state, draw_failure_notice, draw_warning, step_tools};
use crate::commands::format_shortcut;
use crate::runs::preview;
use crate::translation::format_sentence;
use crate::ui::format::{format_count, format_time};
use crate::ui::{Icon, IconButton, icons};
use crate::workspace::Tab;
use crate::workspace::preview_state::{PreviewStatus, SOURCE_ROW_LIMITS};
use crate::workspace::results::{RowSource, StepTables};

fn is_preview(tab: Tab) -> bool {
    tab.results.source.get() == RowSource::Preview
}

fn get_tables(tab: Tab) -> RwSignal<StepTables> {
    if is_preview(tab) { tab.results.previews.tables } else { tab.results.runs.tables }
}

/// Draws the controls next to the pane's tabs.
pub fn draw_toolbar(tab: Tab) -> impl IntoView {
    let previews = tab.results.previews;
    let runs = tab.results.runs;
    let is_live_preview = move || is_preview(tab) && previews.status.get() != PreviewStatus::Off;
    let draw_limit_option = move |(index, row_limit): (usize, &'static Option<u64>)| {
        let label = row_limit.map_or_else(
            || tr!("Read all rows").to_owned(),
            |row_limit| tr!("Read {count} rows", count = format_count(row_limit)),
        );
        view! { <option value=index prop:selected=move || previews.source_row_limit.get() == *row_limit>{label}</option> }
    };
    let choose_limit =
        move |event| previews.source_row_limit.set(SOURCE_ROW_LIMITS[event_target_value(&event).parse().unwrap_or(0)]);
    let draw_source_button = move |(source, label)| {
        let is_selected = move || (tab.results.source.get() == source).to_string();
        let choose = move |_| {
            if source == RowSource::Preview { preview::request_preview(tab) } else { tab.results.source.set(source) }
        };
        view! { <button aria-pressed=is_selected on:click=choose>{label}</button> }
    };
    let cache_label = move || {
        let read_time = previews.response.read().as_ref()?.cache_time?;
        Some(tr!("Input as read at {read_time}", read_time = format_time(read_time)))
    };
    view! {
        <span class="row pane-tools" hidden=move || !is_live_preview()>
            <span class="badge accent loading" hidden=move || previews.status.get() != PreviewStatus::Loading>{tr!("Reading…")}</span>
            <span class="faint ellipsis" title=tr!("Click Preview to reread the sources")>{cache_label}</span>
            <select class="input" aria-label=tr!("Rows to read from each source") on:change=choose_limit>
                {SOURCE_ROW_LIMITS.iter().enumerate().map(draw_limit_option).collect_view()}
            </select>
            <IconButton icon=icons::LuEyeOff label=tr!("Stop live preview") on:click=move |_| previews.disable() />
        </span>
        {step_tools::draw_buttons(tab)}
        <span class="segments" role="group" aria-label=tr!("Rows to show") hidden=move || runs.watched_id.get().is_none() || runs.is_archived.get()>
            {[(RowSource::Preview, tr!("Previewed")), (RowSource::Run, tr!("From the run"))].map(draw_source_button)}
        </span>
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ViewState {
    Job,
    NoStep,
    PreviewPrompt,
    Archived,
    Rows,
}

pub fn draw_pane(tab: Tab) -> impl IntoView {
    let editor = tab.editor;
    let previews = tab.results.previews;
    let is_for_selection = move || Some(&get_tables(tab).read().step) == editor.selected_step.read().as_ref();
    let view_state = Memo::new(move |_| match () {
        () if editor.kind() == Kind::Job => ViewState::Job,
        () if editor.selected_step.read().is_none() => ViewState::NoStep,
        () if is_preview(tab) && previews.status.get() == PreviewStatus::Off => ViewState::PreviewPrompt,
        () if !is_preview(tab) && tab.results.runs.is_archived.get() => ViewState::Archived,
        () => ViewState::Rows,
    });
    move || match view_state.get() {
        ViewState::Job => draw_empty_state(icons::LuTable, tr!("A job passes no rows between its entries.")),
        ViewState::NoStep => draw_empty_state(icons::LuMousePointerClick, tr!("Select a step to see its rows.")),
        ViewState::Archived => draw_empty_state(icons::LuTable, tr!("Rows are not stored in the run history.")),
        ViewState::PreviewPrompt => view! {
            <div class="empty">
                <button class="button" on:click=move |_| preview::request_preview(tab)>
                    <Icon icon=icons::LuEye />{tr!("Show this step's rows")}<kbd>{format_shortcut("Mod+Enter")}</kbd>
                </button>
                <p>{tr!("A preview writes nothing, and updates as you edit.")}</p>
            </div>
        }
        .into_any(),
        ViewState::Rows => {
            let is_outdated = Memo::new(move |_| !is_preview(tab) && is_outdated(tab));
            let is_loading = move || is_preview(tab) && previews.status.get() == PreviewStatus::Loading;
            let is_stale = move || {
                let is_superseded = match is_preview(tab) {
                    true => previews.status.get() != PreviewStatus::Current,
                    false => tab.results.runs.is_earlier_run(),
                };
                is_superseded || is_outdated.get() || !is_for_selection()
            };
            let draw_outdated_warning = move || {
                is_outdated.get().then(|| draw_warning(tr!("These rows are from before your last edit.").into(), ()))
            };
            let tables = Signal::derive(move || get_tables(tab).get());
            let trace = RwSignal::default();
            let [input, output] =
                untrack(|| [Side::Input, Side::Output].map(|side| StreamView::new(tab, side, tables, trace)));
            let is_partial = Signal::derive(move || {
                let response = previews.response.read();
                is_preview(tab)
                    && response.as_ref().is_some_and(|response| response.is_truncated || response.is_output_truncated)
            });
            let draw_preview_notices = move || {
                is_preview(tab).then(|| {
                    (
                        step_tools::draw_preview_breakpoint(tab),
                        move || step_tools::draw_pin_notices(tab),
                        move || draw_notices(tab),
                    )
                })
            };
            view! {
                <div class="notices">{step_tools::draw_run_breakpoint(tab)}{draw_preview_notices}{draw_outdated_warning}</div>
                <div class="sides" class:stale=is_stale aria-busy=move || is_loading().to_string()
                    class:other-step=move || !is_for_selection()>
                    {untrack(|| [input, output].map(|view| draw_stream_panel(view, is_partial, output.selection)))}
                </div>
            }
            .into_any()
        }
    }
}

fn is_outdated(tab: Tab) -> bool {
    let document = tab.editor.document.get();
    let step = tab.editor.selected_step.get().and_then(|step| document.find_step_index(&step));
    step.is_some_and(|step| tab.results.runs.is_outdated(&StepDigests::from_step(&document, step), &document, step))
}

/// Draws the warnings and errors that affect the validity of a preview's rows.
fn draw_notices(tab: Tab) -> Vec<AnyView> {
    let previews = tab.results.previews;
    let draw_retry_button =
        |label| view! { <button class="link" on:click=move |_| preview::request_preview(tab)>{label}</button> };
    match previews.status.get() {
        PreviewStatus::NeedsConfirmation(step) => {
            let text = tr!("“{step}” connects to a server, so the preview was not refreshed after your edit.", step);
            return vec![draw_warning(
                text,
                draw_retry_button(tr!("Refresh preview ({shortcut})", shortcut = format_shortcut("Mod+Enter"))),
            )];
        }
        PreviewStatus::Failed(message) => {
            return vec![draw_warning(message, draw_retry_button(tr!("Try again").to_owned()))];
        }
        _ => {}
    }
    let Some(response) = previews.response.get() else { return Vec::new() };
    if response.needs_java_consent {
        let text = tr!("This preview needs Java code, which can write files and tables even in a preview.").to_owned();
        let button = view! { <button class="link" on:click=move |_| preview::request_preview_with_java(tab)>{tr!("Run Java code")}</button> };
        return vec![draw_warning(text, button)];
    }
    let mut notices: Vec<AnyView> =
        response.failures.into_iter().map(|failure| draw_failure_notice(tab, failure)).collect();
    let partial_text = match () {
        () if previews.tables.read().breakpoint_hit.is_some() => None,
        () if response.is_truncated => {
            Some(tr!("Truncated: only the first rows were read, so totals, sorts and lookups are partial."))
        }
        () if response.is_output_truncated && previews.source_row_limit.get().is_some() => {
            Some(tr!("Truncated: the preview stopped before the last row, so counts are partial."))
        }
        () => None,
    };
    if let Some(text) = partial_text {
        let read_all = move |_| previews.source_row_limit.set(None);
        notices.push(draw_warning(
            text.to_owned(),
            view! { <button class="link" on:click=read_all>{tr!("Read all rows")}</button> },
        ));
    }
    notices.extend(response.notices.into_iter().map(|Notice { step, message }| {
        draw_warning(step.map_or_else(String::new, |step| step + ": ") + &format_sentence(&message), ())
    }));
    notices
}
