//! A text input with optional completions. It accepts any text.

use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use crate::commands::format_event_keys;
use crate::current_user::can_edit;
use crate::ui::search::rank_matches;
use crate::ui::{Completion, generate_element_id, is_ime_event, scroll_into_view};

const MAX_COMPLETIONS: usize = 200;

#[derive(Clone, Default, PartialEq)]
struct CompletionState {
    completions: Vec<Completion>,
    /// The text that precedes an inserted completion.
    prefix: String,
    active_index: Option<usize>,
}

/// The ID, accessibility attributes and placeholder of a control.
#[derive(Clone, Default)]
pub struct InputAttributes {
    pub id: Option<String>,
    pub label: Option<String>,
    pub help: Option<&'static str>,
    pub placeholder: Signal<&'static str>,
    pub is_invalid: Signal<bool>,
}

impl InputAttributes {
    pub fn with_label(label: &str) -> InputAttributes {
        InputAttributes { label: Some(label.to_owned()), ..InputAttributes::default() }
    }
}

/// If `text` ends in an unclosed `${name`, splits it before the `$`.
fn split_unfinished_variable(text: &str) -> Option<(&str, &str)> {
    let (prefix, partial_reference) = text.split_at(text.rfind("${")?);
    (!partial_reference.contains('}')).then_some((prefix, partial_reference))
}

#[component]
pub fn TextBox(
    text: Signal<String>,
    /// Returns an error message if the text is invalid.
    on_input: Callback<String, Result<(), String>>,
    #[prop(optional_no_strip)] completions: Option<Callback<(), Vec<Completion>>>,
    /// The completions after `${`.
    #[prop(optional_no_strip)]
    variables: Option<Callback<(), Vec<Completion>>>,
    /// If true, ArrowDown moves to the next grid row instead of opening the completion list.
    #[prop(optional)]
    is_in_grid: bool,
    attributes: InputAttributes,
) -> impl IntoView {
    let input = NodeRef::<html::Input>::new();
    let state = RwSignal::new(CompletionState::default());
    let list_id = StoredValue::new(generate_element_id());
    let format_option_id = move |index: usize| format!("{}-{index}", list_id.read_value());
    // Write only a changed value, to preserve the caret position and any IME composition.
    Effect::new(move || {
        let text = text.get();
        input.get().filter(|input| input.value() != text).inspect(|input| input.set_value(&text));
    });
    let close = move || _ = state.try_update(|state| state.completions.clear());
    let is_open = Memo::new(move |_| !state.read().completions.is_empty());
    let open = move |entered_text: &str| {
        let (prefix, query, source) = match split_unfinished_variable(entered_text) {
            Some((prefix, partial_reference)) => (prefix, &partial_reference[2..], variables),
            None => ("", entered_text, completions),
        };
        let candidates = source.map(|source| source.run(())).unwrap_or_default();
        let completions: Vec<Completion> = rank_matches(query, &candidates, |completion| (&completion.label, ""))
            .into_iter()
            .take(MAX_COMPLETIONS)
            .cloned()
            .collect();
        let is_complete = matches!(&completions[..], [only] if only.label == entered_text);
        state.set(CompletionState {
            completions: if is_complete { Vec::new() } else { completions },
            prefix: prefix.to_owned(),
            active_index: None,
        });
    };
    let submit_input = move |input: &HtmlInputElement| {
        input.set_custom_validity(&on_input.run(input.value()).err().unwrap_or_default());
        input.report_validity();
    };
    let accept_completion = move |index: usize| {
        let completed_text =
            state.with_untracked(|state| Some(format!("{}{}", state.prefix, state.completions.get(index)?.label)));
        if let Some((input, completed_text)) = input.get_untracked().zip(completed_text) {
            input.set_value(&completed_text);
            close();
            submit_input(&input);
        }
    };
    let on_key = move |event: ev::KeyboardEvent| {
        let (completion_count, active_index) =
            state.with_untracked(|state| (state.completions.len(), state.active_index));
        let highlight_option = |index: usize| {
            state.update(|state| state.active_index = Some(index % completion_count));
            scroll_into_view(&format_option_id(index % completion_count));
        };
        match (format_event_keys(&event).as_str(), active_index) {
            _ if is_ime_event(&event) => return,
            ("Mod+ ", _) => open(""),
            ("ArrowDown", _) if completion_count == 0 && !is_in_grid => open(""),
            _ if completion_count == 0 => return,
            ("ArrowDown", _) => highlight_option(active_index.map_or(0, |active_index| active_index + 1)),
            ("ArrowUp", _) => highlight_option(active_index.unwrap_or(0) + completion_count - 1),
            ("Enter", Some(active_index)) => accept_completion(active_index),
            ("Tab", Some(active_index)) => return accept_completion(active_index),
            ("Escape", _) => close(),
            _ => return,
        }
        event.prevent_default();
    };
    let draw_list = move || {
        let anchor = input.get_untracked().filter(|_| is_open.get())?.get_bounding_client_rect();
        let height = f64::from(document().document_element()?.client_height());
        let is_below = height - anchor.bottom() > 240.0;
        let draw_option = move |(index, completion): (usize, Completion)| {
            view! {
                <li id=format_option_id(index) class="list-item" role="option" aria-selected=move || (state.read().active_index == Some(index)).to_string() on:click=move |_| accept_completion(index)>
                    <span class="ellipsis">{completion.label}</span>
                    <span class="hint ellipsis">{completion.detail}</span>
                </li>
            }
        };
        let completions = Memo::new(move |_| state.read().completions.clone());
        Some(view! {
            <ul
                id=list_id.get_value()
                class="suggestions popover"
                role="listbox"
                tabindex="-1"
                style:left=format!("min({}px, 100vw - max(240px, {}px) - 8px)", anchor.left(), anchor.width())
                style:width=format!("max(240px, {}px)", anchor.width())
                style:top=is_below.then(|| format!("{}px", anchor.bottom() + 3.0))
                style:bottom=(!is_below).then(|| format!("{}px", height - anchor.top() + 3.0))
                on:mousedown=|event| event.prevent_default()
            >
                {move || completions.get().into_iter().enumerate().map(draw_option).collect_view()}
            </ul>
        })
    };
    let has_completions = completions.is_some();
    let input_view = view! {
        <input
            readonly=!can_edit()
            class="input"
            class:combo-box=has_completions
            id=attributes.id
            aria-label=attributes.label
            aria-description=attributes.help
            aria-invalid=move || attributes.is_invalid.get().then_some("true")
            placeholder=attributes.placeholder
            role=has_completions.then_some("combobox")
            aria-expanded=move || has_completions.then(|| is_open.get().to_string())
            aria-controls=move || is_open.get().then(|| list_id.get_value())
            aria-activedescendant=move || state.with(|state| state.active_index.filter(|_| !state.completions.is_empty())).map(format_option_id)
            autocomplete="off"
            spellcheck="false"
            value=text.get_untracked()
            node_ref=input
            on:input=move |event: ev::Event| {
                let input: HtmlInputElement = event_target(&event);
                // Ignore input events during IME composition.
                if !event.dyn_ref::<web_sys::InputEvent>().is_some_and(web_sys::InputEvent::is_composing) {
                    submit_input(&input);
                    open(&input.value());
                }
            }
            on:compositionend=move |event| submit_input(&event_target(&event))
            on:click=move |_| open("")
            on:keydown=on_key
            on:blur=move |event| {
                close();
                let input: HtmlInputElement = event_target(&event);
                if let Some(text) = text.try_get_untracked().filter(|_| !input.check_validity()) {
                    input.set_value(&text);
                    input.set_custom_validity("");
                }
            }
        />
    };
    (input_view, draw_list)
}
