//! SVG icons and icon buttons.

use leptos::prelude::*;
pub use samovar_shared::canvas::Glyph;

#[component]
pub fn Icon(icon: Glyph) -> impl IntoView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=icon.data></svg> }
}

/// A button that shows only an icon. The label is its tooltip and its name for screen readers.
#[component]
pub fn IconButton(icon: Glyph, label: &'static str) -> impl IntoView {
    view! {
        <button type="button" class="icon-button" title=label aria-label=label>
            <Icon icon />
        </button>
    }
}
