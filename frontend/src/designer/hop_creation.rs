//! Creates a hop, and prompts for its roles.

use leptos::prelude::*;
use samovar_shared::canvas::geometry::{Point, point};
use samovar_shared::canvas::scene::HopKind;
use samovar_shared::document::{Document, Edit, Kind};

use super::hop_edits::HopRole;
use super::menus::{list_step_choices, to_window_position};
use super::{actions, hop_edits};
use crate::editor::Editor;
use crate::translation::{format_sentence, translate};
use crate::ui::{Choice, Glyph, Picker, icons, show_error_toast};

fn get_hop_icon(kind: HopKind) -> Glyph {
    match kind {
        HopKind::Plain => icons::LuArrowRight,
        HopKind::Copy => icons::LuCopy,
        HopKind::True => icons::LuCheck,
        HopKind::False => icons::LuX,
        HopKind::Case => icons::LuSplit,
        HopKind::Lookup => icons::LuSearch,
        HopKind::Error => icons::LuTriangleAlert,
    }
}

/// A hop that is being created. The document is unchanged until all its roles are chosen.
#[derive(Clone)]
struct PendingHop {
    editor: Editor,
    edits: Vec<Edit>,
    menu_position: Point,
}

type RolePrompt = (&'static str, fn(&Document, usize) -> Vec<HopRole>);

impl PendingHop {
    fn prompt_for_roles(self, prompts: &'static [RolePrompt]) {
        let document = match self.editor.get_document().apply(&Edit::Batch(self.edits.clone())) {
            Ok(document) => document,
            Err(error) => return show_error_toast(format_sentence(&error)),
        };
        let Some(((label, list_roles), remaining_prompts)) = prompts.split_first() else {
            return self.apply_edits(&document);
        };
        let mut roles = list_roles(&document, document.hops().len() - 1);
        // Default to the main output if the only alternative is the error hop. The hop's panel can change the role.
        let has_default_role = matches!(&roles[..], [main, _] if main.is_current && roles[1].kind == HopKind::Error);
        if roles.is_empty() || has_default_role || roles.len() == 1 && roles[0].is_current {
            return self.prompt_for_roles(remaining_prompts);
        }
        roles.sort_by_key(|role| role.is_in_use);
        let build_choice = |role: HopRole| {
            let updated_hop = PendingHop { edits: [self.edits.as_slice(), &[role.edit]].concat(), ..self.clone() };
            let hint = if role.is_in_use { tr!("in use") } else { "" };
            Choice::new(role.title, get_hop_icon(role.kind), move || {
                updated_hop.clone().prompt_for_roles(remaining_prompts)
            })
            .with_hint(hint)
        };
        let position = to_window_position(self.editor, self.menu_position) + point(-24.0, 60.0);
        Picker {
            label: translate(label).to_owned(),
            choices: roles.into_iter().map(build_choice).collect(),
            query: None,
            position: Some(position),
        }
        .open();
    }

    fn apply_edits(self, edited: &Document) {
        if edited.steps().len() > self.editor.get_document().steps().len() {
            actions::apply_and_select_new(self.editor, self.edits);
        } else {
            self.editor.apply(Edit::Batch(self.edits));
        }
    }
}

/// Applies `edits` and adds a hop, after the user has chosen its roles.
pub fn create_hop(editor: Editor, mut edits: Vec<Edit>, (from, to): (usize, usize), menu_position: Point) {
    edits.push(Edit::AddHop { from, to });
    PendingHop { editor, edits, menu_position }.prompt_for_roles(match editor.kind() {
        Kind::Transformation => &[
            (tr_key!("Output type"), hop_edits::list_output_roles),
            (tr_key!("Input type"), hop_edits::list_input_roles),
        ],
        Kind::Job => &[(tr_key!("Hop condition"), hop_edits::list_output_roles)],
    });
}

pub fn connect_steps(editor: Editor, from: usize, to: usize) {
    let menu_position = editor.scene.read_untracked().nodes[to].centre;
    create_hop(editor, Vec::new(), (from, to), menu_position);
}

/// Creates a hop from the selected step by keyboard.
pub fn connect_by_name(editor: Editor) {
    let Some(from) = editor.selection.read_untracked().get_single_step() else { return };
    let mut choices = list_step_choices(editor, move |to| connect_steps(editor, from, to));
    choices.remove(from);
    Picker { label: tr!("Connect to").to_owned(), choices, query: Some(String::new()), position: None }.open();
}
