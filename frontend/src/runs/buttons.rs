//! Preview, Run, Pause and Stop, and the form for a run's parameters.

use leptos::prelude::*;
use samovar_api::runs::{RunAction, RunState};
use samovar_shared::document::Kind;

use super::run::StartOptions;
use super::{LogLevelSelect, ParameterForm, preview, run};
use crate::commands::{self, Command, format_shortcut};
use crate::current_user::{can_edit, can_operate};
use crate::ui::{Dialog, Icon, IconButton, icons};
use crate::workspace::Tab;

#[component]
pub fn RunButtons() -> impl IntoView {
    let tab = Tab::from_context();
    let runs = tab.results.runs;
    let is_active = Memo::new(move |_| runs.is_active());
    let is_paused = move || runs.get_active_state() == Some(RunState::Paused);
    let start = move || request_run(tab, StartOptions::default());
    let pause = move || run::control_run(tab, if untrack(is_paused) { RunAction::Resume } else { RunAction::Pause });
    let stop = move || run::control_run(tab, RunAction::Stop);
    let can_preview = can_edit() && tab.editor.kind() == Kind::Transformation;
    if can_preview {
        commands::register_command(
            Command::new(tr!("Preview"), icons::LuEye, move || preview::request_preview(tab))
                .with_keys(&["Mod+Enter", "F10"]),
        );
    }
    let commands = [
        Command::new(tr!("Run"), icons::LuPlay, start).with_keys(&["F9"]),
        Command::new(tr!("Parameters and log level"), icons::LuSlidersHorizontal, move || {
            prompt_for_options(tab, StartOptions::default())
        })
        .with_keys(&["F8"]),
        Command::new(tr!("Pause or resume the run"), icons::LuPause, pause),
        Command::new(tr!("Stop the run"), icons::LuSquare, stop).with_keys(&["Shift+F9"]),
    ];
    commands.into_iter().filter(|_| can_operate()).for_each(commands::register_command);
    let draw_controls = move || {
        match is_active.get() {
        true => view! {
            <button class="button" disabled=move || runs.get_active_state() == Some(RunState::Queued) on:click=move |_| pause()>
                {move || if is_paused() { tr!("Resume") } else { tr!("Pause") }}
            </button>
            <button class="button danger" title="Shift+F9" on:click=move |_| stop()><Icon icon=icons::LuSquare />{tr!("Stop")}</button>
        }
        .into_any(),
        false => view! {
            <button class="button primary" title="F9" on:click=move |_| start()><Icon icon=icons::LuPlay />{tr!("Run")}</button>
            <IconButton icon=icons::LuSlidersHorizontal label=tr!("Parameters and log level") on:click=move |_| prompt_for_options(tab, StartOptions::default()) />
        }
        .into_any(),
    }
    };
    view! {
        <button class="button" title=format_shortcut("Mod+Enter") hidden=!can_preview on:click=move |_| preview::request_preview(tab)>
            <Icon icon=icons::LuEye />{tr!("Preview")}
        </button>
        {can_operate().then_some(draw_controls)}
    }
}

/// Starts a run, after the form for its parameters if the file declares any.
pub fn request_run(tab: Tab, options: StartOptions) {
    match tab.editor.get_document().parameters() {
        _ if untrack(|| tab.results.runs.is_active()) => {}
        parameters if parameters.is_empty() => run::start_run(tab, options),
        _ => prompt_for_options(tab, options),
    }
}

fn prompt_for_options(tab: Tab, options: StartOptions) {
    let form = ParameterForm::new(tab.editor.get_document().parameters(), &tab.results.parameters.get_untracked());
    let save_options = {
        let form = form.clone();
        move || tab.results.parameters.set(form.get_values())
    };
    let save_and_run = {
        let save_options = save_options.clone();
        move || {
            save_options();
            run::start_run(tab, options.clone());
        }
    };
    let dialog = Dialog::new(tr!("Run"));
    let dialog = if can_edit() { dialog.with_button(tr!("Apply to previews"), "", save_options) } else { dialog };
    dialog.with_button(tr!("Run"), "primary", save_and_run).open(move || {
        view! {
            {form.draw()}
            <label class="dialog-field">{tr!("Log level")}<LogLevelSelect level=tab.results.runs.log_level label=tr!("Log level") /></label>
        }
    });
}
