//! The settings panel. Every form in it is generated from a table of settings: see [`form::Form`].

mod completions;
mod condition;
mod condition_editor;
mod control;
mod database;
mod deferred_input;
mod field_renames;
mod form;
mod grid;
mod help;
mod java_class;
mod panels;
mod path_picker;
mod problems;
mod text_box;
mod upstream;
mod value;
mod width;

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::canvas::scene::Item;
use samovar_shared::registry::get_step_type;

pub use self::condition_editor::ConditionEditor;
use self::help::{FocusState, HelpBar};
use self::width::{PanelWidth, compute_content_width};
use crate::editor::Editor;
use crate::ui::{ResizablePane, Splitter, focus_element, is_ime_event};

#[derive(Clone, PartialEq, Eq, Hash)]
enum PanelTarget {
    File,
    /// The step index and its type ID, since a different type needs a different form.
    Step(usize, String),
    Hop(usize),
    Note(usize),
    MultipleItems,
}

#[component]
pub fn Inspector() -> impl IntoView {
    let editor: Editor = expect_context();
    let target = Memo::new(move |_| {
        let selection = editor.selection.read();
        match selection.get_single_item() {
            Some(Item::Step(step)) => editor
                .document
                .read()
                .steps()
                .get(step)
                .map_or(PanelTarget::File, |selected_step| PanelTarget::Step(step, selected_step.type_id.clone())),
            Some(Item::Hop(hop)) => PanelTarget::Hop(hop),
            Some(Item::Note(note)) => PanelTarget::Note(note),
            None if selection.items().next().is_some() => PanelTarget::MultipleItems,
            None => PanelTarget::File,
        }
    });
    let width = PanelWidth::new(Memo::new(move |_| match target.get() {
        PanelTarget::Step(step, type_id) => {
            let step_type = get_step_type(&editor.get_document(), step);
            // A step of an unknown type is edited as XML.
            (type_id, step_type.map_or(width::CODE_WIDTH, |step_type| compute_content_width(step_type.settings)))
        }
        _ => Default::default(),
    }));
    let css_width = Memo::new(move |_| width.format_css());
    let focus_state = FocusState::default();
    provide_context(width);
    provide_context(focus_state);
    let draw_panel = move |target| {
        focus_state.clear();
        untrack(|| match target {
            PanelTarget::File => panels::draw_file_panel(editor).into_any(),
            PanelTarget::Step(step, _) => panels::draw_step_panel(editor, step).into_any(),
            PanelTarget::Hop(hop) => panels::draw_hop_panel(editor, hop).into_any(),
            PanelTarget::Note(note) => panels::draw_note_panel(editor, note).into_any(),
            PanelTarget::MultipleItems => panels::draw_multiple_items_panel(editor).into_any(),
        })
    };
    let focus_canvas_on_escape = |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && !event.default_prevented() && !is_ime_event(&event) {
            focus_element(".canvas");
        }
    };
    view! {
        <Splitter pane=ResizablePane::Inspector on_resize=Callback::new(move |pixels| width.set_pixels(pixels)) />
        <aside class="inspector" class:wide=move || width.is_wide() style:width=move || css_width.get() aria-label=tr!("Settings") on:keydown=focus_canvas_on_escape on:focusout=move |_| editor.end_typing()>
            // Keyed, so that no input retains the text or the focus of the previous target.
            <For each=move || [target.get()] key=PanelTarget::clone children=move |target| view! { <div class="panel">{draw_panel(target)}</div> } />
            <HelpBar editor focus_state />
        </aside>
    }
}
