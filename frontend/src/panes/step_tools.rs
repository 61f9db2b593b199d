//! The Data pane's actions on the selected step: pinning its rows, pausing at a row, and saving a test.

use std::cell::Cell;
use std::rc::Rc;

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::runs::RunAction;
use samovar_api::snapshots::{PinChange, SaveTestRequest};
use samovar_shared::api::rows::{BreakpointHit, BreakpointRequest};
use samovar_shared::document::Kind;
use samovar_shared::value::Field;

use super::draw_warning;
use crate::api;
use crate::commands::{Command, register_command};
use crate::runs::{build_document_context, pins, preview, request_run, run};
use crate::settings::ConditionEditor;
use crate::translation::format_sentence;
use crate::ui::format::{format_count, format_time};
use crate::ui::{Dialog, Glyph, Icon, icons, run_after_render, show_error_toast, show_toast};
use crate::workspace::Tab;
use crate::workspace::preview_state::PreviewStatus;
use crate::workspace::results::RowSource;

fn is_pinned(tab: Tab) -> bool {
    let step = tab.editor.selected_step.get();
    tab.editor.pins.read().iter().any(|pin| Some(&pin.step) == step.as_ref())
}

/// Whether the pane shows the selected step's rows from a preview of the current document, which has no failure.
fn has_current_preview(tab: Tab) -> bool {
    let previews = tab.results.previews;
    let tables = previews.tables.read();
    tab.results.source.get() == RowSource::Preview
        && previews.status.get() == PreviewStatus::Current
        && Some(&tables.step) == tab.editor.selected_step.read().as_ref()
        && tables.breakpoint_hit.is_none()
        && previews.response.read().as_ref().is_some_and(|response| response.failures.is_empty())
}

pub fn draw_buttons(tab: Tab) -> impl IntoView {
    let has_step = move || tab.editor.kind() == Kind::Transformation && tab.editor.selected_step.read().is_some();
    let draw_button = move |label: &'static str, icon: Glyph, action: fn(Tab), is_enabled: fn(Tab) -> bool| {
        let run_action = move || match untrack(|| has_step() && is_enabled(tab)) {
            true => untrack(|| action(tab)),
            false => show_toast(tr!("Preview a step first.")),
        };
        register_command(Command::new(label, icon, run_action));
        // Not `disabled`, which would drop the keyboard focus during each refresh.
        view! {
            <button class="button quiet small" title=label aria-label=label aria-disabled=move || (!is_enabled(tab)).to_string()
                on:click=move |_| run_action()>
                <Icon icon /><span>{label}</span>
            </button>
        }
    };
    let pin_button =
        draw_button(tr!("Pin rows"), icons::LuPin, toggle_pin, |tab| is_pinned(tab) || has_current_preview(tab));
    view! {
        <span class="row step-tools" hidden=move || !has_step()>
            {pin_button.attr("aria-pressed", move || is_pinned(tab).to_string())}
            {draw_button(tr!("Run until…"), icons::LuCirclePause, prompt_for_breakpoint, |_| true)}
            {draw_button(tr!("Save as test"), icons::LuFlaskConical, prompt_for_test, has_current_preview)}
        </span>
    }
}

fn toggle_pin(tab: Tab) {
    let Some(step) = tab.editor.selected_step.get() else { return };
    let snapshot_id = tab.results.previews.tables.read().snapshot_id;
    pins::change_pin(tab, if is_pinned(tab) { PinChange::Remove(step) } else { PinChange::Add(snapshot_id) });
}

fn draw_link(label: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! { <button class="link" on:click=move |_| action()>{label}</button> }.into_any()
}

fn draw_notice(icon: Glyph, text: impl IntoView + 'static, links: impl IntoView + 'static) -> AnyView {
    view! { <div class="notice accent step-notice" role="status"><Icon icon /><p>{text}</p>{links}</div> }.into_any()
}

/// Draws a line for each pin that the selected step's preview uses.
pub fn draw_pin_notices(tab: Tab) -> Vec<AnyView> {
    let document = tab.editor.document.get();
    let Some(step) = tab.editor.selected_step.get().and_then(|step| document.find_step_index(&step)) else {
        return Vec::new();
    };
    let (_, pinned_steps) = pins::partition_steps(tab, &document, step);
    let is_used = |name: &str| pinned_steps.iter().any(|index| document.steps()[*index].name == name);
    let used_pins = tab.editor.pins.get().into_iter().filter(|pin| is_used(&pin.step));
    let notices = used_pins.map(|pin| {
        let (step, count, time) = (pin.step, format_count(pin.row_count as u64), format_time(pin.pin_time));
        let text = tr!("“{step}” is pinned (rows: {count}, read at {time}). Runs ignore pins.", step, count, time);
        draw_notice(
            icons::LuPin,
            text,
            draw_link(tr!("Unpin"), move || pins::change_pin(tab, PinChange::Remove(step.clone()))),
        )
    });
    notices.collect()
}

fn describe_hit(hit: &BreakpointHit) -> String {
    let (step, row_number) = (&hit.step, format_count(hit.row_number));
    match &hit.error {
        Some(error) => {
            let reason = format_sentence(error);
            tr!(
                "Paused at row {row_number} of “{step}”, because the condition is invalid. {reason}",
                row_number,
                step,
                reason
            )
        }
        None => tr!("Paused at row {row_number} of “{step}”, which meets the condition.", row_number, step),
    }
}

/// Draws the state of the breakpoint of the watched run.
pub fn draw_run_breakpoint(tab: Tab) -> impl IntoView {
    let hit = tab.results.runs.breakpoint_hit;
    let is_paused = Memo::new(move |_| hit.read().is_some());
    move || {
        is_paused.get().then(|| {
            let links = (
                draw_link(tr!("Next match"), move || run::control_run(tab, RunAction::Resume)),
                draw_link(tr!("Run to the end"), move || run::control_run(tab, RunAction::RunToEnd)),
            );
            draw_notice(icons::LuCirclePause, move || hit.read().as_ref().map(describe_hit), links)
        })
    }
}

/// Draws the state of the preview's breakpoint, while its step is selected.
pub fn draw_preview_breakpoint(tab: Tab) -> impl IntoView {
    let previews = tab.results.previews;
    let is_active = Memo::new(move |_| {
        let step = tab.editor.selected_step.get();
        previews.breakpoint.read().as_ref().is_some_and(|breakpoint| Some(&breakpoint.step) == step.as_ref())
    });
    let describe_state = move || {
        let is_complete = previews
            .response
            .read()
            .as_ref()
            .is_some_and(|response| response.failures.is_empty() && !response.is_output_truncated);
        let has_skipped = previews.breakpoint.read().as_ref().is_some_and(|breakpoint| breakpoint.skip_count > 0);
        match previews.tables.read().breakpoint_hit.as_ref() {
            _ if previews.status.get() == PreviewStatus::Loading => {
                tr!("Reading until a row meets the condition…").to_owned()
            }
            Some(hit) => describe_hit(hit),
            None if !is_complete => tr!("The preview ended before a row met the condition.").to_owned(),
            None if has_skipped => tr!("No further row meets the condition.").to_owned(),
            None => tr!("No row meets the condition.").to_owned(),
        }
    };
    let has_match =
        Memo::new(move |_| previews.tables.read().breakpoint_hit.as_ref().is_some_and(|hit| hit.error.is_none()));
    let find_next_match = move || {
        previews.breakpoint.update(|breakpoint| breakpoint.iter_mut().for_each(|breakpoint| breakpoint.skip_count += 1))
    };
    move || {
        is_active.get().then(|| {
            let links = (
                move || has_match.get().then(|| draw_link(tr!("Next match"), find_next_match)),
                draw_link(tr!("Clear condition"), move || previews.breakpoint.set(None)),
            );
            draw_notice(icons::LuCirclePause, describe_state, links)
        })
    }
}

/// Returns the output fields of `step`: those of its last preview, which also knows a query's columns, or else those
/// of the analysis.
fn list_output_fields(tab: Tab, step: &str) -> Vec<Field> {
    let tables = tab.results.previews.tables.get();
    if let Some(stream) = tables.outputs.iter().find(|stream| tables.step == step && !stream.columns.is_empty()) {
        return stream.columns.iter().map(|column| Field::new(&column.name, column.kind)).collect();
    }
    let analysis = tab.editor.analysis.read();
    let index = analysis.document().find_step_index(step);
    index.map(|index| analysis.get_output_fields(index).fields.to_vec()).unwrap_or_default()
}

fn prompt_for_breakpoint(tab: Tab) {
    let Some(step) = tab.editor.selected_step.get() else { return };
    let previews = tab.results.previews;
    let fields = list_output_fields(tab, &step);
    let previous_xml = previews.breakpoint_conditions.read_value().get(&step).cloned();
    // The editor's signals belong to the dialog, whose body is built later.
    let editor = Rc::new(Cell::new(None::<ConditionEditor>));
    let build_breakpoint = {
        let (editor, step) = (editor.clone(), step.clone());
        move || {
            let condition_xml = editor.get()?.get_xml();
            previews.breakpoint_conditions.write_value().insert(step.clone(), condition_xml.clone());
            Some(BreakpointRequest { step: step.clone(), condition_xml, skip_count: 0 })
        }
    };
    let start_run = {
        let build_breakpoint = build_breakpoint.clone();
        move || {
            let options = run::StartOptions { breakpoint: build_breakpoint(), start_entry: None };
            run_after_render(move || request_run(tab, options));
        }
    };
    let start_preview = move || {
        previews.breakpoint.set(build_breakpoint());
        run_after_render(move || preview::request_preview(tab));
    };
    let dialog = Dialog::new(tr!("Pause when a row of “{step}” matches", step));
    dialog.with_button(tr!("Run"), "", start_run).with_button(tr!("Preview"), "primary", start_preview).open(move || {
        editor.set(ConditionEditor::new(&fields, previous_xml.as_deref()));
        view! {
            <div class="condition-editor">{editor.get().map(ConditionEditor::draw)}</div>
            <p class="faint">{tr!("Preview writes nothing. Run executes the whole file, and writes its outputs.")}</p>
        }
    });
}

fn prompt_for_test(tab: Tab) {
    let Some(step) = tab.editor.selected_step.get() else { return };
    let path = tab.path.get();
    let file_name = path.rsplit('/').next().unwrap_or_default();
    let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    let lowercase_step = step.to_lowercase();
    let words = lowercase_step.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let directory = ArcRwSignal::new(format!("tests/{stem}/{}", words.collect::<Vec<_>>().join("-")));
    let save_test = {
        let (directory, step) = (directory.clone(), step.clone());
        move || {
            let previews = tab.results.previews;
            let request = SaveTestRequest {
                context: untrack(|| build_document_context(tab)),
                step: step.clone(),
                directory: directory.get_untracked(),
                source_row_limit: previews.source_row_limit.get_untracked(),
                allows_java: previews
                    .last_request
                    .read_value()
                    .as_ref()
                    .is_some_and(|(_, request)| request.allows_java),
            };
            tab.spawn(async move {
                match api::upload_document::<()>(Route::SaveTest, &request, &tab.editor.get_document().to_bytes()).await
                {
                    Ok(()) => {
                        show_toast(tr!("Saved. Run it with: samovar test {directory}", directory = request.directory))
                    }
                    Err(error) => show_error_toast(error.message),
                }
            });
        }
    };
    let is_dirty = tab.editor.is_dirty.get();
    Dialog::new(tr!("Save “{step}” as a test", step)).with_button(tr!("Save test"), "primary", save_test).open(move || {
        let value = directory.get_untracked();
        view! {
            <p class="muted test-help">
                {tr!("The test stores the rows of the pinned steps and of the other sources, and expects this step's current output. It needs no database.")}
            </p>
            {is_dirty.then(|| draw_warning(tr!("Save the file first, because the test runs the file on disk.").to_owned(), ()))}
            <label class="dialog-field">
                {tr!("Directory")}
                <input class="input" required spellcheck="false" value=value on:input=move |event| directory.set(event_target_value(&event)) />
                <span class="faint">{tr!("The files contain the rows. Check them for private data before you commit them.")}</span>
            </label>
        }
    });
}
