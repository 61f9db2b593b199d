//! The parts that the project pages share.

use leptos::prelude::*;
use samovar_shared::api::index::{Access, Resource, ResourceType};
use wasm_bindgen::JsCast;

use crate::api::ApiResult;
use crate::translation::translate_message;
use crate::ui::{Glyph, Icon, icons, is_ime_event};

/// Longer lists end with a note to narrow them with the filter.
pub const MAX_LISTED_ROWS: usize = 300;

pub fn get_resource_icon(kind: ResourceType) -> Glyph {
    match kind {
        ResourceType::Job => icons::LuListChecks,
        ResourceType::Transformation => icons::LuWorkflow,
        ResourceType::Table => icons::LuTable2,
        ResourceType::File => icons::LuFileText,
    }
}

/// Returns the class that sets the colour `--family`.
pub fn get_resource_class(kind: ResourceType) -> &'static str {
    match kind {
        ResourceType::Job => "family-flow",
        ResourceType::Transformation => "family-transform",
        ResourceType::Table => "family-output",
        ResourceType::File => "family-input",
    }
}

pub fn get_resource_label(kind: ResourceType) -> &'static str {
    match kind {
        ResourceType::Job => tr!("Job"),
        ResourceType::Transformation => tr!("Transformation"),
        ResourceType::Table => tr!("Table"),
        ResourceType::File => tr!("Data file"),
    }
}

pub fn draw_resource_icon(kind: ResourceType) -> impl IntoView {
    view! {
        <span class=format!("explorer-icon {}", get_resource_class(kind)) role="img" aria-label=get_resource_label(kind)>
            <Icon icon=get_resource_icon(kind) />
        </span>
    }
}

/// Returns the short name of `resource`, and its directory or connection.
pub fn split_resource_name(resource: &Resource) -> (String, String) {
    match resource.name.trim_end_matches('/').rsplit_once('/') {
        Some((directory, name)) if resource.kind != ResourceType::Table => (name.to_owned(), directory.to_owned()),
        _ => (resource.name.clone(), resource.connection.clone()),
    }
}

/// Draws the content of a list item for `resource`.
pub fn draw_resource_name(resource: &Resource) -> impl IntoView + use<> {
    let (name, context) = split_resource_name(resource);
    view! {
        {draw_resource_icon(resource.kind)}
        <span class="ellipsis explorer-name" title=resource.name.clone()>{name}</span>
        <span class="ellipsis faint explorer-context">{context}</span>
    }
}

pub fn matches_filter(resource: &Resource, filter: &str) -> bool {
    let name = format!("{} {}", resource.name, resource.connection).to_lowercase();
    filter.to_lowercase().split_whitespace().all(|word| name.contains(word))
}

pub fn draw_access(access: Access) -> impl IntoView {
    let (class, label) = match access {
        Access::Read => ("badge", tr!("Reads")),
        Access::Write => ("badge accent", tr!("Writes")),
        Access::Call => ("badge", tr!("Runs")),
        Access::Define => ("badge accent", tr!("Defines")),
        Access::Use => ("badge", tr!("Uses")),
    };
    view! { <span class=class>{label}</span> }
}

pub fn draw_search_box(label: &'static str, text: RwSignal<String>) -> impl IntoView {
    view! {
        <label class="search">
            <Icon icon=icons::LuSearch />
            <input class="input" type="search" autocomplete="off" spellcheck="false" aria-label=label placeholder=label
                prop:value=move || text.get() on:input=move |event| text.set(event_target_value(&event)) />
        </label>
    }
}

pub fn draw_message(icon: Glyph, title: &'static str, text: &'static str) -> AnyView {
    view! { <div class="empty" role="status"><Icon icon /><h2>{title}</h2><p>{text}</p></div> }.into_any()
}

pub fn draw_truncation_note(row_count: usize) -> impl IntoView {
    let text = tr!(
        "Showing the first {limit} of {row_count}. Narrow the search to see the rest.",
        limit = MAX_LISTED_ROWS,
        row_count
    );
    (row_count > MAX_LISTED_ROWS).then(|| view! { <p class="faint explorer-note">{text}</p> })
}

/// Draws `response` with `draw`, or else its loading or error state.
pub fn draw_response<T: Clone + Send + Sync + 'static>(
    response: RwSignal<Option<ApiResult<T>>>,
    draw: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> impl IntoView {
    move || {
        match response.get() {
        None => view! { <div class="empty" role="status">{tr!("Reading the project…")}</div> }.into_any(),
        Some(Err(error)) => {
            view! { <div class="empty"><p class="notice error" role="alert">{translate_message(&error.message)}</p></div> }.into_any()
        }
        Some(Ok(value)) => draw(value),
    }
    }
}

/// Moves the focus with the arrow keys through the search box and the list items of the enclosing `.explorer-column`.
pub fn move_focus_in_list(event: &leptos::ev::KeyboardEvent) {
    let delta = match event.key().as_str() {
        _ if is_ime_event(event) => return,
        "ArrowDown" => 1,
        "ArrowUp" => -1,
        _ => return,
    };
    let target = event_target::<web_sys::Element>(event);
    let column = target.closest(".explorer-column").ok().flatten();
    let Some(items) = column.and_then(|column| column.query_selector_all("input, button.list-item").ok()) else {
        return;
    };
    let index = (0..items.length()).find(|index| target.is_same_node(items.item(*index).as_ref()));
    if let Some(next) = index.and_then(|index| items.item(index.checked_add_signed(delta)?)) {
        event.prevent_default();
        _ = next.unchecked_ref::<web_sys::HtmlElement>().focus();
    }
}
