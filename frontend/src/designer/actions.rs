//! Actions on the selection. Each is one undo step.

use leptos::prelude::*;
use samovar_shared::canvas::geometry::Point;
use samovar_shared::canvas::layout::{self, Alignment};
use samovar_shared::canvas::scene::{CENTRE_OFFSET, Item};
use samovar_shared::canvas::scene_builder::compute_auto_layout;
use samovar_shared::document::{self, Edit};

use super::hop_edits;
use crate::editor::{Editor, FIRST_CONTROL_SELECTOR, Selection};
use crate::ui::focus_after_render;

pub fn to_document_point(position: Point) -> document::Point {
    document::Point { x: position.x.round() as i32, y: position.y.round() as i32 }
}

fn build_move_edit(item: Item, corner: Point) -> Option<Edit> {
    match item {
        Item::Step(step) => Some(Edit::Move { step, to: to_document_point(corner) }),
        Item::Note(note) => Some(Edit::MoveNote { note, to: to_document_point(corner) }),
        Item::Hop(_) => None,
    }
}

/// Batches `edits`. If the displayed layout is automatic, it is stored first, so that the other steps do not move.
pub fn with_displayed_layout(editor: Editor, edits: Vec<Edit>) -> Edit {
    let scene = editor.scene.read_untracked();
    let auto_arranged_nodes = scene.nodes.iter().filter(|_| scene.is_auto_arranged);
    let layout_edits =
        auto_arranged_nodes.filter_map(|node| build_move_edit(Item::Step(node.index), node.centre - CENTRE_OFFSET));
    Edit::Batch([Edit::Batch(layout_edits.collect())].into_iter().chain(edits).collect())
}

pub fn apply_and_select_new(editor: Editor, edits: Vec<Edit>) {
    let before = editor.get_document();
    if editor.apply(with_displayed_layout(editor, edits)) {
        let after = editor.get_document();
        let steps = (before.steps().len()..after.steps().len()).map(Item::Step);
        let added_items: Selection = steps.chain((before.notes().len()..after.notes().len()).map(Item::Note)).collect();
        editor.item_to_reveal.set(added_items.items().next());
        editor.select(added_items);
    }
}

pub fn move_selection(editor: Editor, delta: Point, target_hop: Option<usize>) {
    let scene = editor.scene.get_untracked();
    let selection = editor.selection.get_untracked();
    let moves = selection.items().filter_map(|item| build_move_edit(item, scene.get_item_corner(item)? + delta));
    let mut edits = vec![Edit::Batch(moves.collect())];
    edits.extend(
        target_hop
            .zip(selection.get_single_step())
            .map(|(hop, step)| hop_edits::insert_step(&editor.get_document(), step, hop)),
    );
    if editor.apply(with_displayed_layout(editor, edits)) && target_hop.is_none() {
        editor.debounce_analysis();
    }
}

pub fn delete_selection(editor: Editor) {
    let selection = editor.selection.get_untracked();
    let notes = selection.list_notes().into_iter().rev().map(Edit::RemoveNote);
    let removal = hop_edits::remove_items(&editor.get_document(), &selection.list_steps(), &selection.list_hops());
    editor.select(Selection::default());
    editor.apply(Edit::Batch(notes.chain([removal]).collect()));
}

pub fn select_all(editor: Editor) {
    let document = editor.get_document();
    let steps = (0..document.steps().len()).map(Item::Step);
    editor.select(steps.chain((0..document.notes().len()).map(Item::Note)).collect::<Selection>());
}

pub fn align_selection(editor: Editor, alignment: Alignment) {
    let scene = editor.scene.get_untracked();
    let steps: Vec<Item> = editor.selection.read_untracked().list_steps().into_iter().map(Item::Step).collect();
    let corners: Vec<Point> = steps.iter().filter_map(|&step| scene.get_item_corner(step)).collect();
    let moves = steps
        .iter()
        .zip(layout::align_positions(&corners, alignment))
        .filter_map(|(&step, to)| build_move_edit(step, to));
    editor.apply(with_displayed_layout(editor, vec![Edit::Batch(moves.collect())]));
}

pub fn apply_auto_layout(editor: Editor) {
    let corners = compute_auto_layout(&editor.get_document());
    let moves = corners.into_iter().enumerate().filter_map(|(step, to)| build_move_edit(Item::Step(step), to));
    editor.apply(Edit::Batch(moves.collect()));
}

pub fn add_note(editor: Editor, position: Point) {
    apply_and_select_new(editor, vec![Edit::AddNote { text: String::new(), position: to_document_point(position) }]);
    focus_after_render(FIRST_CONTROL_SELECTOR);
}
