//! UI preferences, stored in the browser's `localStorage`.

use leptos::prelude::window;

pub fn get_value(name: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(&format!("samovar.{name}")).ok()?
}

pub fn set_value(name: &str, value: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        _ = storage.set_item(&format!("samovar.{name}"), value);
    }
}
