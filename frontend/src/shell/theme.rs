//! The light and dark themes. The system setting applies until the user chooses one.

use leptos::prelude::*;

use crate::preference;
use crate::ui::{IconButton, icons};

const THEME_PREFERENCE: &str = "theme";

fn apply_theme(theme: &str) {
    _ = document().document_element().map(|root| root.set_attribute("data-theme", theme));
}

pub fn toggle_theme() {
    let is_system_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let is_dark = preference::get_value(THEME_PREFERENCE).map_or_else(is_system_dark, |theme| theme == "dark");
    let theme = if is_dark { "light" } else { "dark" };
    preference::set_value(THEME_PREFERENCE, theme);
    apply_theme(theme);
}

#[component]
pub fn ThemeButton() -> impl IntoView {
    if let Some(theme) = preference::get_value(THEME_PREFERENCE) {
        apply_theme(&theme);
    }
    view! { <IconButton icon=icons::LuSunMoon label=tr!("Switch between light and dark") on:click=|_| toggle_theme() /> }
}
