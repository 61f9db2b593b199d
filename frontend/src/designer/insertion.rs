//! Adds a step at a position, after another step, or inside a hop.

use leptos::prelude::*;
use samovar_shared::canvas::catalogue;
use samovar_shared::canvas::catalogue::CatalogueEntry;
use samovar_shared::canvas::geometry::{Point, point};
use samovar_shared::canvas::layout::COLUMN_WIDTH;
use samovar_shared::canvas::scene::CENTRE_OFFSET;
use samovar_shared::document::Edit;
use samovar_shared::steps::InputMode;

use super::actions::{apply_and_select_new, to_document_point};
use super::{hop_creation, hop_edits, menus};
use crate::canvas::gesture::GRID_SIZE;
use crate::current_user::can_edit;
use crate::editor::Editor;
use crate::translation::translate;
use crate::ui::{Choice, Picker, focus_element};

#[derive(Clone, Copy)]
pub struct InsertionPoint {
    /// The centre of the new step. `None` selects the first free position.
    pub position: Option<Point>,
    after_step: Option<usize>,
    in_hop: Option<usize>,
}

impl InsertionPoint {
    pub fn at_position(position: Point) -> InsertionPoint {
        InsertionPoint { position: Some(position), after_step: None, in_hop: None }
    }

    pub fn after_step(step: usize, position: Option<Point>) -> InsertionPoint {
        InsertionPoint { position, after_step: Some(step), in_hop: None }
    }

    pub fn in_hop(hop: usize, position: Point) -> InsertionPoint {
        InsertionPoint { in_hop: Some(hop), ..InsertionPoint::at_position(position) }
    }

    /// After the selected step or in the selected hop, if there is one.
    pub fn from_selection(editor: Editor) -> InsertionPoint {
        let selected = editor.selection.read_untracked().get_single_item();
        let link = selected.and_then(|item| editor.scene.read_untracked().find_link(item.as_hop()?).cloned());
        let after_selection =
            InsertionPoint { position: None, after_step: selected.and_then(|item| item.as_step()), in_hop: None };
        link.map_or(after_selection, |link| InsertionPoint::in_hop(link.index, link.curve.point_at(0.5)))
    }

    fn compute_centre(self, editor: Editor) -> Point {
        let scene = editor.scene.read_untracked();
        let next_column =
            self.after_step.and_then(|step| scene.nodes.get(step)).map(|node| node.centre + point(COLUMN_WIDTH, 0.0));
        let view = editor.viewport.get_untracked().get_visible_area();
        let visible_position = point(view.min.x + 80.0, view.centre().y - 32.0).snap_to_grid(GRID_SIZE);
        self.position.map_or_else(
            || scene.find_free_position(next_column.unwrap_or(visible_position)),
            |position| position.snap_to_grid(GRID_SIZE),
        )
    }
}

pub fn add_step(editor: Editor, step: &CatalogueEntry, insertion_point: InsertionPoint) {
    let centre = insertion_point.compute_centre(editor);
    let add_edit = Edit::AddStep { xml: step.build_default_xml(), position: to_document_point(centre - CENTRE_OFFSET) };
    let original = editor.get_document();
    let mut edits = vec![add_edit.clone()];
    let new_step_index = original.steps().len();
    let has_no_input = step.declaration.is_some_and(|step| step.input == InputMode::None);
    focus_element(".canvas");
    if let Some(from) = insertion_point.after_step.filter(|_| !has_no_input) {
        return hop_creation::create_hop(editor, edits, (from, new_step_index), centre);
    }
    if let (Some(hop), Ok(document)) = (insertion_point.in_hop, original.apply(&add_edit)) {
        edits.push(hop_edits::insert_step(&document, new_step_index, hop));
    }
    apply_and_select_new(editor, edits);
}

pub fn list_choices(editor: Editor, insertion_point: InsertionPoint) -> Vec<Choice> {
    let build_choice = |step: &'static CatalogueEntry| {
        Choice::new(translate(step.name()), step.appearance.icon, move || add_step(editor, step, insertion_point))
            .with_family_class(step.appearance.css_class())
            .with_aliases(step.format_search_terms())
            .with_hint(translate(step.group))
    };
    catalogue::list_entries(editor.kind()).map(build_choice).collect()
}

/// Opens the step picker with `initial_query` as its search text.
pub fn pick_step(editor: Editor, insertion_point: InsertionPoint, initial_query: &str) {
    if !can_edit() {
        return;
    }
    Picker {
        label: tr!("Add a step").to_owned(),
        choices: list_choices(editor, insertion_point),
        query: Some(initial_query.to_owned()),
        position: Some(menus::to_window_position(editor, insertion_point.compute_centre(editor) - CENTRE_OFFSET)),
    }
    .open();
}
