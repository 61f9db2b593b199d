//! DOM helpers.

use leptos::prelude::document;
use wasm_bindgen::JsCast;
use web_sys::{HtmlElement, ScrollIntoViewOptions, ScrollLogicalPosition};

pub fn scroll_into_view(id: &str) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    if let Some(element) = document().get_element_by_id(id) {
        element.scroll_into_view_with_scroll_into_view_options(&options);
    }
}

/// Focuses the first element that matches `selector`, and selects its text. Returns whether one exists.
pub fn focus_element(selector: &str) -> bool {
    let Ok(Some(element)) = document().query_selector(selector) else { return false };
    _ = element.unchecked_ref::<HtmlElement>().focus();
    element.dyn_ref::<web_sys::HtmlInputElement>().inspect(|input| input.select());
    true
}

/// Calls [`focus_element`] after pending changes have been rendered.
pub fn focus_after_render(selector: impl Into<String>) {
    let selector = selector.into();
    run_after_render(move || _ = focus_element(&selector));
}

/// Runs `callback` after pending effects and before the next key event. A timer could fire after that event.
pub fn run_after_render(callback: impl FnOnce() + 'static) {
    leptos::task::spawn_local(async move {
        for _ in 0..4 {
            leptos::task::tick().await;
        }
        callback();
    });
}

/// Returns a unique element ID.
pub fn generate_element_id() -> String {
    static NEXT_ID: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    format!("id-{}", NEXT_ID.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
}

/// Whether an input method consumes `event`. Safari ends the composition before it sends the key that confirms it.
pub fn is_ime_event(event: &web_sys::KeyboardEvent) -> bool {
    const IME_KEY_CODE: u32 = 229;
    event.is_composing() || event.key_code() == IME_KEY_CODE
}
