//! The designer's commands, and the keys that work while the canvas has the focus.

use leptos::ev;
use leptos::prelude::*;
use samovar_shared::canvas::geometry::{Point, point};
use samovar_shared::canvas::layout::Alignment;
use samovar_shared::canvas::scene::Item;

use super::insertion::{InsertionPoint, pick_step};
use super::{Designer, actions, clipboard, hop_creation, insertion, menus};
use crate::canvas::gesture::{GRID_SIZE, Gesture};
use crate::commands::{Command, format_event_keys, register_command};
use crate::current_user::can_edit;
use crate::editor::{Editor, FIRST_CONTROL_SELECTOR, Selection};
use crate::ui::{Choice, Picker, focus_after_render, focus_element, icons};

pub fn build_layout_command(designer: Designer) -> Command {
    let run = move || {
        actions::apply_auto_layout(designer.editor);
        designer.camera.fit_scene();
    };
    Command::new(tr!("Lay out automatically"), icons::LuNetwork, run).with_keys(&["Mod+Shift+L"])
}

pub fn build_add_step_command(editor: Editor) -> Command {
    Command::new(tr!("Add a step"), icons::LuPlus, move || {
        pick_step(editor, InsertionPoint::from_selection(editor), "")
    })
}

pub fn build_connect_command(editor: Editor) -> Command {
    Command::new(tr!("Connect to a step"), icons::LuSpline, move || hop_creation::connect_by_name(editor))
        .with_keys(&["Mod+J"])
}

pub fn build_rename_command() -> Command {
    Command::new(tr!("Rename"), icons::LuPencil, || focus_after_render(FIRST_CONTROL_SELECTOR)).with_keys(&["F2"])
}

pub fn build_duplicate_command(editor: Editor) -> Command {
    Command::new(tr!("Duplicate"), icons::LuCopyPlus, move || clipboard::duplicate_selection(editor))
        .with_keys(&["Mod+D"])
        .disable_while_typing()
}

pub fn build_alignment_commands(editor: Editor) -> [Command; 4] {
    [
        (tr!("Align in a row"), icons::LuAlignCenterHorizontal, Alignment::Row),
        (tr!("Align in a column"), icons::LuAlignCenterVertical, Alignment::Column),
        (tr!("Distribute horizontally"), icons::LuAlignHorizontalDistributeCenter, Alignment::DistributeHorizontally),
        (tr!("Distribute vertically"), icons::LuAlignVerticalDistributeCenter, Alignment::DistributeVertically),
    ]
    .map(|(title, icon, alignment)| Command::new(title, icon, move || actions::align_selection(editor, alignment)))
}

fn list_navigation_choices(editor: Editor) -> Vec<Choice> {
    menus::list_step_choices(editor, move |step| {
        editor.reveal_item(Item::Step(step));
        focus_element(".canvas");
    })
}

pub fn find_step(editor: Editor) {
    Picker {
        label: tr!("Find a step").to_owned(),
        choices: list_navigation_choices(editor),
        query: Some(String::new()),
        position: None,
    }
    .open();
}

/// Returns the command palette's choices for a file, other than its commands.
pub fn list_palette_choices(editor: Editor) -> Vec<Choice> {
    let additions = insertion::list_choices(editor, InsertionPoint::from_selection(editor))
        .into_iter()
        .filter(|_| can_edit())
        .map(|choice| choice.with_hint(tr!("Add a step")));
    list_navigation_choices(editor).into_iter().map(|choice| choice.with_hint(tr!("Go to"))).chain(additions).collect()
}

pub fn register_commands(designer: Designer) {
    let editor = designer.editor;
    let get_view_centre = move || editor.viewport.get_untracked().get_visible_area().centre().snap_to_grid(GRID_SIZE);
    let view_commands = [
        Command::new(tr!("Find a step"), icons::LuSearch, move || find_step(editor)).with_keys(&["Mod+F"]),
        Command::new(tr!("Select all"), icons::LuSquareDashed, move || actions::select_all(editor))
            .with_keys(&["Mod+A"])
            .disable_while_typing(),
        Command::new(tr!("Show or hide the XML source"), icons::LuCodeXml, move || {
            designer.is_source_visible.update(|is_visible| *is_visible ^= true)
        })
        .with_keys(&["Mod+U"]),
        Command::new(tr!("File properties and parameters"), icons::LuFileSliders, move || {
            editor.select(Selection::default())
        }),
    ];
    let edit_commands = [
        build_add_step_command(editor),
        Command::new(tr!("Add a note"), icons::LuStickyNote, move || actions::add_note(editor, get_view_centre())),
        // A text input's native undo is unaware of the document, so these shortcuts apply while typing too.
        Command::new(tr!("Undo"), icons::LuUndo2, move || editor.undo()).with_keys(&["Mod+Z"]),
        Command::new(tr!("Redo"), icons::LuRedo2, move || editor.redo()).with_keys(&["Mod+Shift+Z", "Mod+Y"]),
        build_layout_command(designer),
        build_connect_command(editor),
        build_rename_command(),
        build_duplicate_command(editor),
    ];
    let edit_commands = edit_commands.into_iter().chain(build_alignment_commands(editor)).filter(|_| can_edit());
    edit_commands.chain(view_commands).for_each(register_command);
}

fn parse_direction(key: &str) -> Option<Point> {
    match key {
        "ArrowLeft" => Some(point(-1.0, 0.0)),
        "ArrowRight" => Some(point(1.0, 0.0)),
        "ArrowUp" => Some(point(0.0, -1.0)),
        "ArrowDown" => Some(point(0.0, 1.0)),
        _ => None,
    }
}

/// Returns the next outgoing hop of the selected step, or of the selected hop's source step.
fn find_next_hop(editor: Editor, selected: Option<Item>) -> Option<Item> {
    let scene = editor.scene.read_untracked();
    let current_hop = selected?.as_hop();
    let from = selected?.as_step().or_else(|| Some(scene.find_link(current_hop?)?.from))?;
    let next_link = scene.links.iter().find(|link| link.from == from && Some(link.index) > current_hop);
    Some(next_link.map_or(Item::Step(from), |link| Item::Hop(link.index)))
}

pub fn handle_key_down(designer: Designer, event: ev::KeyboardEvent) {
    let editor = designer.editor;
    let key = event.key();
    let selected = editor.selection.read_untracked().get_single_item();
    match (format_event_keys(&event).as_str(), parse_direction(&key)) {
        (keys, Some(direction)) if keys.starts_with("Shift+") => {
            actions::move_selection(editor, direction * GRID_SIZE, None)
        }
        ("Alt+ArrowDown", _) => find_next_hop(editor, selected).into_iter().for_each(|item| editor.reveal_item(item)),
        (keys, Some(direction)) if keys == key => {
            let scene = editor.scene.get_untracked();
            let first = (!scene.nodes.is_empty()).then_some(0);
            let next = selected.and_then(Item::as_step).map_or(first, |step| scene.find_neighbour(step, direction));
            next.into_iter().for_each(|step| editor.reveal_item(Item::Step(step)));
        }
        ("Delete" | "Backspace", _) => actions::delete_selection(editor),
        ("Enter", _) => _ = focus_element(FIRST_CONTROL_SELECTOR),
        ("Escape", _) if *designer.gesture.read_untracked() != Gesture::Idle => designer.gesture.set(Gesture::Idle),
        ("Escape", _) => editor.select(Selection::default()),
        (" ", _) => designer.pointer_state.write_value().is_space_pressed = true,
        ("ContextMenu" | "Shift+F10", _) => {
            let item = editor.selection.read_untracked().items().next();
            let area = item.and_then(|item| editor.scene.read_untracked().get_item_bounds(item));
            menus::open_context_menu(
                designer,
                item,
                area.unwrap_or(editor.viewport.get_untracked().get_visible_area()).centre(),
            );
        }
        _ if event.ctrl_key() || event.meta_key() || event.alt_key() => return,
        _ if key.chars().count() == 1 => pick_step(editor, InsertionPoint::from_selection(editor), &key),
        _ => return,
    }
    event.prevent_default();
}
