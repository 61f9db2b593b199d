//! Pinned steps. The server stores their rows, and substitutes them in previews.

use leptos::prelude::*;
use samovar_api::Route;
use samovar_api::snapshots::{PinChange, PinRequest, PinSummary};
use samovar_shared::api::files::FilePath;
use samovar_shared::document::Document;
use samovar_shared::preview::pins::partition_previewed_steps;

use super::spawn_restarting_task;
use crate::api;
use crate::ui::show_error_toast;
use crate::workspace::Tab;

pub(super) fn load_pins(tab: Tab) {
    spawn_restarting_task(tab, move || {
        let file = FilePath { path: tab.path.get() };
        Some(async move {
            if let Ok(pins) = api::send_json(Route::ListPins, &file).await {
                set_pins(tab, pins);
            }
        })
    });
}

pub fn change_pin(tab: Tab, change: PinChange) {
    let request = PinRequest { path: tab.path.get_untracked(), change };
    tab.spawn(async move {
        match api::send_json(Route::ChangePin, &request).await {
            Ok(pins) => set_pins(tab, pins),
            Err(error) => show_error_toast(error.message),
        }
    });
}

/// A change refreshes the live preview.
fn set_pins(tab: Tab, pins: Vec<PinSummary>) {
    if *tab.editor.pins.read_untracked() != pins {
        tab.results.previews.last_request.set_value(None);
        tab.editor.pins.set(pins);
    }
}

/// Returns the steps that a preview of `step` executes, and the pinned steps that it uses.
pub fn partition_steps(tab: Tab, document: &Document, step: usize) -> (Vec<usize>, Vec<usize>) {
    let pins = tab.editor.pins.read();
    partition_previewed_steps(document, step, |index| pins.iter().any(|pin| pin.step == document.steps()[index].name))
}
