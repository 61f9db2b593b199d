//! The editable canvas, which translates gestures, keys and menu choices into edits.

pub mod actions;
mod badges;
mod clipboard;
mod hop_creation;
pub mod hop_edits;
pub mod insertion;
pub mod keys;
mod layers;
pub mod menus;
mod palette;
mod pointer;

use insertion::{InsertionPoint, pick_step};
use leptos::prelude::*;
use samovar_shared::canvas::scene::Item;
use samovar_shared::document::{Edit, Target};

use self::layers::Layers;
pub use self::palette::Palette;
use crate::canvas::gesture::Gesture;
use crate::canvas::surface::{Camera, Minimap, Surface, ZoomControls};
use crate::current_user::can_edit;
use crate::editor::invalid_xml::find_invalid_xml;
use crate::editor::{Editor, XmlEditor};
use crate::ui::{Choice, Icon, IconButton, icons};

#[derive(Clone, Copy)]
pub struct Designer {
    editor: Editor,
    camera: Camera,
    gesture: RwSignal<Gesture>,
    pointer_state: StoredValue<pointer::PointerState>,
    /// The hop under a step that is being dragged from the palette.
    drop_target_hop: RwSignal<Option<usize>>,
    is_source_visible: RwSignal<bool>,
    list_step_choices: Callback<usize, Vec<Choice>>,
}

/// `list_step_choices` adds to the context menu of the step at an index, and `overlay` is drawn over the canvas.
#[component]
pub fn EditorCanvas(list_step_choices: Callback<usize, Vec<Choice>>, #[prop(into)] overlay: ViewFn) -> impl IntoView {
    let editor: Editor = expect_context();
    let camera = Camera::new(editor.viewport, editor.scene);
    let designer = Designer {
        editor,
        camera,
        gesture: RwSignal::default(),
        pointer_state: StoredValue::default(),
        drop_target_hop: RwSignal::new(None),
        list_step_choices,
        is_source_visible: RwSignal::new(find_invalid_xml(editor, None).is_some()),
    };
    keys::register_commands(designer);
    clipboard::register_listeners(designer);
    let is_measured = Memo::new(move |_| editor.viewport.read().size.x > 0.0);
    Effect::new(move || {
        let Some(item) = editor.item_to_reveal.get().filter(|_| is_measured.get()) else { return };
        if let Some(area) = editor.scene.read_untracked().get_item_bounds(item) {
            editor.viewport.update(|view| view.focus_area(area));
        }
        editor.item_to_reveal.set(None);
    });
    // Focus the canvas so that typing adds a step, unless another element has the focus.
    camera.frame.on_load(|frame| {
        if document().active_element().is_none_or(|focused| focused.tag_name() == "BODY") {
            _ = frame.focus();
        }
    });
    let size = Memo::new(move |_| editor.viewport.read().size);
    let keep_selected_in_view = move |_: &_, _: Option<&_>, _| {
        let selected =
            editor.selection.read_untracked().get_single_step().filter(|_| camera.is_detailed.get_untracked());
        if let Some(area) = selected.and_then(|step| editor.scene.read_untracked().get_item_bounds(Item::Step(step))) {
            editor.viewport.update(|view| view.reveal_area(area));
        }
    };
    Effect::watch(move || size.get(), keep_selected_in_view, false);
    // An undo during a drag would leave the gesture with a stale step index.
    Effect::watch(move || editor.document.track(), move |_, _, _| designer.cancel_gesture(), false);
    let overlay_class = Memo::new(move |_| match *designer.gesture.read() {
        Gesture::Idle | Gesture::Pressed { .. } => None,
        Gesture::BoxSelecting { .. } | Gesture::Connecting { .. } => Some("gesture-overlay crosshair"),
        Gesture::Panning { .. } | Gesture::Moving { .. } => Some("gesture-overlay"),
    });
    let active_step = move || editor.selection.read().get_single_step().map(|step| format!("step-{step}"));
    let release_space_key =
        move || _ = designer.pointer_state.try_update_value(|pointer_state| pointer_state.is_space_pressed = false);
    view! {
        <div class="canvas-area">
            <Surface
                camera
                attr:aria-activedescendant=active_step
                attr:aria-description=tr!("Arrow keys go from step to step. Type a name to add a step. Enter opens the settings.")
                attr:inert=move || designer.is_source_visible.get()
                on:pointerdown=move |event| designer.handle_pointer_down(event)
                on:pointermove=move |event| designer.handle_pointer_move(event)
                on:pointerup=move |_| designer.handle_pointer_up()
                on:pointercancel=move |_| designer.cancel_gesture()
                on:pointerleave=move |_| _ = designer.pointer_state.try_update_value(|pointer_state| pointer_state.last_pointer = None)
                on:dblclick=move |event| designer.handle_double_click(event)
                on:contextmenu=|event| event.prevent_default()
                on:dragover=move |event| designer.handle_drag_over(event)
                on:dragleave=move |_| designer.drop_target_hop.set(None)
                on:drop=move |event| designer.drop_step(event)
                on:keydown=move |event| keys::handle_key_down(designer, event)
                on:keyup=move |_| release_space_key()
                on:blur=move |_| release_space_key()
            >
                <Show when=move || is_measured.get()>
                    <Layers designer />
                </Show>
                {move || overlay_class.get().map(|class| view! { <div class=class></div> })}
            </Surface>
            <Show when=move || designer.is_source_visible.get() fallback=move || view! { <CanvasHints editor /> {overlay.run()} <Minimap camera /> }>
                <SourceView editor />
            </Show>
            <CanvasToolbar designer />
        </div>
    }
}

#[component]
fn CanvasToolbar(designer: Designer) -> impl IntoView {
    let Designer { editor, camera, is_source_visible, .. } = designer;
    view! {
        <div class="canvas-bar" role="toolbar" aria-label=tr!("Canvas tools")>
            <IconButton icon=icons::LuUndo2 label=tr!("Undo") attr:hidden=!can_edit() attr:disabled=move || !editor.can_undo() on:click=move |_| editor.undo() />
            <IconButton icon=icons::LuRedo2 label=tr!("Redo") attr:hidden=!can_edit() attr:disabled=move || !editor.can_redo() on:click=move |_| editor.redo() />
            <hr hidden=!can_edit() />
            <ZoomControls camera />
            <hr />
            <IconButton icon=icons::LuSearch label=tr!("Find a step") on:click=move |_| keys::find_step(editor) />
            <IconButton icon=icons::LuNetwork label=tr!("Lay out automatically") attr:hidden=!can_edit() on:click=move |_| keys::build_layout_command(designer).run() />
            <IconButton
                icon=icons::LuCodeXml
                label=tr!("XML source")
                attr:aria-pressed=move || is_source_visible.get().to_string()
                on:click=move |_| is_source_visible.update(|is_visible| *is_visible ^= true)
            />
        </div>
    }
}

#[component]
fn CanvasHints(editor: Editor) -> impl IntoView {
    let is_empty = Memo::new(move |_| editor.scene.with(|scene| scene.nodes.is_empty() && scene.notes.is_empty()));
    view! {
        <Show when=move || is_empty.get() && can_edit()>
            <div class="canvas-hint empty">
                <button class="button" on:click=move |_| pick_step(editor, InsertionPoint::from_selection(editor), "")>
                    <Icon icon=icons::LuPlus />
                    {tr!("Add the first step")}
                </button>
                <p>{tr!("Or drag one from the palette, or paste steps copied in Spoon.")}</p>
            </div>
        </Show>
        <Show when=move || editor.scene.read().is_auto_arranged>
            <div class="canvas-bar at-top">
                <span class="muted">{tr!("The steps in this file overlap, so an automatic layout is shown.")}</span>
                <button class="button small" hidden=!can_edit() on:click=move |_| actions::apply_auto_layout(editor)>{tr!("Keep this layout")}</button>
            </div>
        </Show>
    }
}

#[component]
fn SourceView(editor: Editor) -> impl IntoView {
    let line = Memo::new(move |_| {
        let document = editor.get_document();
        editor
            .selection
            .read()
            .get_single_step()
            .map_or(0, |step| document.find_line(&document.get_path(Target::Step(step))))
    });
    view! {
        <div class="source">
            <XmlEditor label=tr!("Source of the file") line text=move || editor.document.read().to_text() edit=Edit::ReplaceSource />
        </div>
    }
}
