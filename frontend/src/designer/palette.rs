//! The step palette, grouped by family. A step is added by a click or by drag and drop.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::canvas::catalogue::{self, CatalogueEntry};

use super::insertion::{InsertionPoint, add_step};
use super::pointer::STEP_MIME_TYPE;
use crate::editor::Editor;
use crate::preference;
use crate::translation::translate;
use crate::ui::search::rank_matches;
use crate::ui::{Icon, IconButton, icons, is_ime_event};

const SIZE_PREFERENCE: &str = "palette-size";
/// The CSS classes for the palette's share of the sidebar, in increasing order. The file list has the rest.
const SIZES: [&str; 3] = ["minimized", "shared", "maximized"];

#[component]
pub fn Palette() -> impl IntoView {
    let editor: Editor = expect_context();
    let query = RwSignal::new(String::new());
    let types: StoredValue<Vec<&CatalogueEntry>> = StoredValue::new(catalogue::list_entries(editor.kind()).collect());
    let find_matches = move || -> Vec<&CatalogueEntry> {
        let candidates: Vec<_> = types.get_value().into_iter().map(|step| (step, step.format_search_terms())).collect();
        let matches = rank_matches(&query.read(), &candidates, |(step, terms)| (translate(step.name()), terms));
        matches.into_iter().map(|(step, _)| *step).collect()
    };
    let draw_list = move || {
        if query.read().trim().is_empty() {
            let types = types.get_value();
            let groups = types.chunk_by(|a, b| a.group == b.group).enumerate();
            return groups
                .map(|(index, steps)| draw_group(editor, steps.to_vec(), index == 0))
                .collect_view()
                .into_any();
        }
        match find_matches() {
            matches if matches.is_empty() => view! { <p class="empty">{tr!("No step has that name.")}</p> }.into_any(),
            matches => matches.into_iter().map(|step| draw_item(editor, step)).collect_view().into_any(),
        }
    };
    let add_first_match = move |event: ev::KeyboardEvent| {
        if event.key() == "Enter" && !is_ime_event(&event) && !query.read().is_empty() {
            event.prevent_default();
            find_matches().first().inspect(|step| add_step(editor, step, InsertionPoint::from_selection(editor)));
            query.set(String::new());
        }
    };
    let stored_size = preference::get_value(SIZE_PREFERENCE);
    let size_index = RwSignal::new(SIZES.iter().position(|size| Some(*size) == stored_size.as_deref()).unwrap_or(1));
    let resize = move |delta: isize| {
        size_index.update(|index| *index = index.saturating_add_signed(delta).min(SIZES.len() - 1));
        preference::set_value(SIZE_PREFERENCE, SIZES[size_index.get_untracked()]);
    };
    // A search shows its results even in a minimized palette.
    let get_class = move || format!("palette {}", SIZES[size_index.get().max(usize::from(!query.read().is_empty()))]);
    view! {
        <section class=get_class aria-label=tr!("Steps")>
            <header>
                <label class="search">
                    <Icon icon=icons::LuSearch />
                    <input class="input" type="search" placeholder=tr!("Search steps") aria-label=tr!("Search steps") bind:value=query on:keydown=add_first_match />
                </label>
                <IconButton icon=icons::LuChevronUp label=tr!("More room for steps") attr:aria-disabled=move || (size_index.get() + 1 == SIZES.len()).to_string() on:click=move |_| resize(1) />
                <IconButton icon=icons::LuChevronDown label=tr!("More room for files") attr:aria-disabled=move || (size_index.get() == 0).to_string() on:click=move |_| resize(-1) />
            </header>
            <div class="palette-list">{draw_list}</div>
        </section>
    }
}

fn draw_group(editor: Editor, steps: Vec<&'static CatalogueEntry>, is_initially_open: bool) -> impl IntoView {
    let is_open = RwSignal::new(is_initially_open);
    let first = steps[0];
    let step_count = steps.len();
    view! {
        <details open=is_initially_open on:toggle=move |event| is_open.set(event_target::<web_sys::Element>(&event).has_attribute("open"))>
            <summary class=format!("list-item {}", first.appearance.css_class())>
                <Icon icon=icons::LuChevronRight />
                {translate(first.group)}
                <span class="faint">{step_count}</span>
            </summary>
            {move || is_open.get().then(|| steps.iter().map(|step| draw_item(editor, step)).collect_view())}
        </details>
    }
}

fn draw_item(editor: Editor, step: &'static CatalogueEntry) -> impl IntoView {
    let start_drag =
        move |event: ev::DragEvent| _ = event.data_transfer().map(|data| data.set_data(STEP_MIME_TYPE, step.name()));
    view! {
        <button
            class=format!("list-item {}", step.appearance.css_class())
            class:undeclared=step.declaration.is_none()
            title=step.declaration.map_or(tr!("Samovar edits this as XML and does not run it."), |declared| translate(declared.help))
            draggable="true"
            on:dragstart=start_drag
            on:click=move |_| add_step(editor, step, InsertionPoint::from_selection(editor))
        >
            <Icon icon=step.appearance.icon />
            <span class="ellipsis">{translate(step.name())}</span>
        </button>
    }
}
