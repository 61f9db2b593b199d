//! The menu of languages.

use js_sys::{Array, Intl, JSON};
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use crate::translation::{get_language, list_languages, switch_language};
use crate::ui::{Choice, IconButton, icons, open_menu_at};

/// The name of `language` in that language.
fn get_native_name(language: &str) -> Option<String> {
    let options = JSON::parse(r#"{"type": "language"}"#).ok()?;
    let names = Intl::DisplayNames::new(&Array::of1(&language.into()), options.unchecked_ref());
    names.of(language).map(String::from)
}

fn list_language_choices() -> Vec<Choice> {
    let build_choice = |language: &'static str| {
        let icon = if language == get_language() { icons::LuCheck } else { icons::LuLanguages };
        let name = get_native_name(language).unwrap_or_else(|| language.to_owned());
        Choice::new(name, icon, move || switch_language(language))
    };
    list_languages().map(build_choice).collect()
}

#[component]
pub fn LanguageButton() -> impl IntoView {
    let open_menu = |event| open_menu_at(&event, tr!("Language"), list_language_choices());
    view! { <IconButton icon=icons::LuLanguages label=tr!("Language") on:click=open_menu /> }
}
