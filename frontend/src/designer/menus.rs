//! The canvas's context menu, and the helpers that its pickers share.

use leptos::prelude::*;
use samovar_shared::canvas::geometry::{Point, point};
use samovar_shared::canvas::scene::Item;
use samovar_shared::document::Edit;

use super::insertion::{InsertionPoint, pick_step};
use super::{Designer, actions, clipboard, keys};
use crate::commands::format_shortcut;
use crate::current_user::can_edit;
use crate::editor::{Editor, Selection};
use crate::translation::translate;
use crate::ui::{Choice, Picker, icons};

/// Converts `position` from world coordinates to window coordinates.
pub fn to_window_position(editor: Editor, position: Point) -> Point {
    let canvas = document().query_selector(".canvas").ok().flatten().map(|canvas| canvas.get_bounding_client_rect());
    editor.viewport.get_untracked().to_pixel(position)
        + canvas.map_or_else(Point::default, |canvas| point(canvas.x(), canvas.y()))
}

/// Returns one choice for each step of the file.
pub fn list_step_choices(editor: Editor, on_select: impl Fn(usize) + Copy + 'static) -> Vec<Choice> {
    let scene = editor.scene.read_untracked();
    let choices = scene.nodes.iter().map(|node| {
        let index = node.index;
        let title = &*node.appearance.title;
        Choice::new(&node.name, node.appearance.icon, move || on_select(index))
            .with_family_class(node.appearance.css_class())
            .with_hint(translate(title))
            .with_aliases(format!("{title} {}", translate(title)))
    });
    choices.collect()
}

pub fn open_context_menu(designer: Designer, item: Option<Item>, position: Point) {
    let editor = designer.editor;
    if !item.is_some_and(|item| editor.selection.read_untracked().contains(item)) {
        editor.select(item.into_iter().collect::<Selection>());
    }
    let open_menu = |label: &str, choices| {
        Picker { label: label.to_owned(), choices, query: None, position: Some(to_window_position(editor, position)) }
            .open();
    };
    let selection = editor.selection.get_untracked();
    let step = selection.get_single_step();
    let step_choices = step.map(|step| untrack(|| designer.list_step_choices.run(step))).unwrap_or_default();
    if !can_edit() {
        if !step_choices.is_empty() {
            open_menu(tr!("Step"), step_choices);
        }
        return;
    }
    let build_add_choice =
        |title, insertion_point| Choice::new(title, icons::LuPlus, move || pick_step(editor, insertion_point, ""));
    let (label, mut choices) = match (item, selection.get_single_item()) {
        (None, _) => {
            let note = Choice::new(tr!("Add a note"), icons::LuStickyNote, move || actions::add_note(editor, position));
            let paste =
                Choice::new(tr!("Paste"), icons::LuClipboardPaste, move || clipboard::read_and_paste(editor, position));
            (
                tr!("Canvas"),
                vec![
                    build_add_choice(tr!("Add a step"), InsertionPoint::at_position(position)),
                    note,
                    paste,
                    keys::build_layout_command(designer).to_choice(),
                ],
            )
        }
        (_, Some(Item::Hop(hop))) => {
            let enabled = !editor.get_document().hops()[hop].enabled;
            let toggle = move || _ = editor.apply(Edit::EnableHop { hop, enabled });
            let toggle = Choice::new(if enabled { tr!("Enable") } else { tr!("Disable") }, icons::LuPower, toggle);
            (tr!("Hop"), vec![build_add_choice(tr!("Insert a step"), InsertionPoint::in_hop(hop, position)), toggle])
        }
        (_, Some(Item::Step(step))) => (
            tr!("Step"),
            vec![
                build_add_choice(tr!("Add the next step"), InsertionPoint::after_step(step, None)),
                keys::build_connect_command(editor).to_choice(),
                keys::build_rename_command().to_choice(),
            ],
        ),
        (_, Some(Item::Note(_))) => (tr!("Note"), Vec::new()),
        (_, None) => (
            tr!("Selection"),
            keys::build_alignment_commands(editor).iter().map(|command| command.to_choice()).collect(),
        ),
    };
    choices.extend(step_choices);
    if item.is_some_and(|item| item.as_hop().is_none()) {
        let copy = Choice::new(tr!("Copy"), icons::LuCopy, move || clipboard::copy_selection(editor));
        choices.extend([copy.with_hint(format_shortcut("Mod+C")), keys::build_duplicate_command(editor).to_choice()]);
    }
    choices.extend(item.map(|_| {
        Choice::new(tr!("Delete"), icons::LuTrash2, move || actions::delete_selection(editor)).with_hint(tr!("Delete"))
    }));
    open_menu(label, choices);
}
