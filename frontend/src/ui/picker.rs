//! A popup list of choices, used for the command palette, the step picker and all menus.

use std::cell::RefCell;
use std::rc::Rc;

use leptos::prelude::*;
use leptos::{ev, html};
use samovar_shared::canvas::geometry::Point;

use super::is_ime_event;
use super::search::rank_matches;
use crate::ui::{Glyph, Icon, icons, scroll_into_view};

/// Further choices are reachable only by searching.
const MAX_VISIBLE_CHOICES: usize = 60;

#[derive(Clone)]
pub struct Choice {
    title: String,
    icon: Glyph,
    hint: String,
    aliases: String,
    family_class: &'static str,
    run: Rc<dyn Fn()>,
}

impl Choice {
    pub fn new(title: impl Into<String>, icon: Glyph, run: impl Fn() + 'static) -> Choice {
        Choice {
            title: title.into(),
            icon,
            hint: String::new(),
            aliases: String::new(),
            family_class: "",
            run: Rc::new(run),
        }
    }

    /// Sets the secondary text shown at the right.
    pub fn with_hint(self, text: impl Into<String>) -> Choice {
        Choice { hint: text.into(), ..self }
    }

    /// Sets search terms that are not displayed.
    pub fn with_aliases(self, names: impl Into<String>) -> Choice {
        Choice { aliases: names.into(), ..self }
    }

    /// Sets the CSS class that colours the icon.
    pub fn with_family_class(self, class: &'static str) -> Choice {
        Choice { family_class: class, ..self }
    }
}

#[derive(Clone, Default)]
pub struct Picker {
    pub label: String,
    pub choices: Vec<Choice>,
    /// The initial search text. `None` makes this a menu without a search input.
    pub query: Option<String>,
    /// The position in window coordinates. `None` is the top centre.
    pub position: Option<Point>,
}

thread_local! {
    static OPEN_PICKER: RefCell<Option<Picker>> = const { RefCell::new(None) };
    static CHANGED: ArcTrigger = ArcTrigger::new();
}

impl Picker {
    pub fn open(self) {
        set_open_picker(Some(self));
    }
}

fn set_open_picker(picker: Option<Picker>) {
    OPEN_PICKER.set(picker);
    CHANGED.with(|changed| changed.notify());
}

#[component]
pub fn PickerHost() -> impl IntoView {
    move || {
        CHANGED.with(|changed| changed.track());
        OPEN_PICKER.with_borrow(Clone::clone).map(|picker| view! { <PickerDialog picker /> })
    }
}

#[component]
fn PickerDialog(picker: Picker) -> impl IntoView {
    let Picker { label, choices, query, position } = picker;
    let label: std::sync::Arc<str> = label.into();
    let list_label = label.clone();
    let is_menu = query.is_none();
    let choices = StoredValue::new_local(choices);
    let query = RwSignal::new(query.unwrap_or_default());
    let active_index = RwSignal::new(0_usize);
    let get_visible_choices = move || -> Vec<Choice> {
        let choices = choices.read_value();
        let matches = rank_matches(&query.get(), &choices, |choice| (&choice.title, &choice.aliases));
        matches.into_iter().take(MAX_VISIBLE_CHOICES).cloned().collect()
    };
    let dialog = NodeRef::<html::Dialog>::new();
    let search_input = NodeRef::<html::Input>::new();
    dialog.on_load(move |dialog| {
        _ = dialog.show_modal();
        if let Some(position) = position {
            clamp_to_window(&dialog, position);
        }
        if let Some(search_input) = search_input.get_untracked() {
            _ = search_input.set_selection_range(u32::MAX, u32::MAX);
        }
    });
    let close = move || {
        // Close first: closing restores the focus, and the choice may then move it.
        dialog.get_untracked().inspect(|dialog| dialog.close());
        set_open_picker(None);
    };
    let choose = move |index: usize| {
        if let Some(choice) = untrack(get_visible_choices).get(index) {
            close();
            (choice.run)();
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        let choice_count = untrack(get_visible_choices).len().max(1);
        match event.key().as_str() {
            _ if is_ime_event(&event) => return,
            "ArrowDown" => active_index.update(|index| *index = (*index + 1) % choice_count),
            "ArrowUp" => active_index.update(|index| *index = (*index + choice_count - 1) % choice_count),
            "Enter" => choose(active_index.get_untracked()),
            "Escape" => close(),
            _ => return,
        }
        event.prevent_default();
        active_index.try_get_untracked().inspect(|index| scroll_into_view(&format!("choice-{index}")));
    };
    let active_id = move || format!("choice-{}", active_index.get());
    let draw_row = move |(index, choice): (usize, Choice)| {
        view! {
            <li
                id=format!("choice-{index}")
                class=format!("list-item {}", choice.family_class)
                role="option"
                aria-selected=move || (active_index.get() == index).to_string()
                on:pointermove=move |_| active_index.set(index)
                on:click=move |_| choose(index)
            >
                <Icon icon=choice.icon />
                <span class="ellipsis">{choice.title}</span>
                <span class="hint ellipsis">{choice.hint}</span>
            </li>
        }
    };
    let heading = match is_menu {
        true => view! { <h2 class="picker-title ellipsis">{label.clone()}</h2> }.into_any(),
        false => view! {
            <label class="search">
                <Icon icon=icons::LuSearch />
                <input
                    class="input"
                    role="combobox"
                    aria-expanded="true"
                    aria-controls="choices"
                    aria-activedescendant=active_id
                    aria-label=label.clone()
                    placeholder=label.clone()
                    autocomplete="off"
                    node_ref=search_input
                    value=query.get_untracked()
                    on:input=move |event| {
                        query.set(event_target_value(&event));
                        active_index.set(0);
                    }
                />
            </label>
        }
        .into_any(),
    };
    view! {
        <dialog
            class="picker"
            class:menu=is_menu
            class:anchored=position.is_some()
            aria-label=label.clone()
            node_ref=dialog
            on:keydown=on_key
            on:contextmenu=|event| event.prevent_default()
            on:pointerdown=move |event| {
                if event.target() == event.current_target() {
                    close();
                }
            }
        >
            {heading}
            <ul id="choices" role="listbox" aria-label=list_label tabindex=if is_menu { "0" } else { "-1" } aria-activedescendant=active_id>
                {move || get_visible_choices().into_iter().enumerate().map(draw_row).collect_view()}
            </ul>
        </dialog>
    }
}

fn clamp_to_window(dialog: &web_sys::HtmlDialogElement, position: Point) {
    let size = dialog.get_bounding_client_rect();
    let style = web_sys::HtmlElement::style(dialog);
    _ = style.set_property("left", &format!("clamp(8px, {}px, 100vw - {}px)", position.x, size.width() + 8.0));
    _ = style.set_property("top", &format!("clamp(8px, {}px, 100vh - {}px)", position.y, size.height() + 8.0));
}
