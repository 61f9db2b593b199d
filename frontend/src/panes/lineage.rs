//! Column lineage: the steps that created or changed a column.

use std::collections::HashSet;

use leptos::prelude::*;
use samovar_shared::api::rows::Column;
use samovar_shared::check::Analysis;
use samovar_shared::names::is_same_name;
use samovar_shared::registry::get_step_type;
use samovar_shared::settings::{SemanticType, SettingKind, SettingRef};

use crate::editor::Editor;

const MAX_ENTRIES: usize = 12;

pub struct LineageEntry {
    pub step: String,
    pub description: String,
}

/// Returns the steps that created or changed `column` of the output of `step` and its source fields, nearest first.
pub fn trace_lineage(editor: Editor, step: &str, column: &Column) -> Vec<LineageEntry> {
    let analysis = editor.analysis.get_untracked();
    let document = analysis.document();
    let mut entries = Vec::new();
    let mut pending: Vec<_> =
        document.find_step_index(step).map(|step| (step, column.name.clone())).into_iter().collect();
    let mut visited = HashSet::new();
    while let Some((step, field)) = pending.pop().filter(|_| entries.len() < MAX_ENTRIES) {
        if !visited.insert((step, field.clone())) {
            continue;
        }
        let name = &document.steps()[step].name;
        let inputs = analysis.get_input_schemas(step);
        let find_upstream_steps = |field: &str| -> Vec<(usize, String)> {
            let candidates =
                inputs.iter().filter(|input| input.fields.fields.find(field).is_some() || !input.fields.is_complete);
            candidates.filter_map(|input| Some((document.find_step_index(&input.step)?, field.to_owned()))).collect()
        };
        let is_origin =
            analysis.get_output_fields(step).fields.find(&field).is_some_and(|metadata| metadata.origin == *name);
        let is_in_input = inputs.iter().any(|input| input.fields.fields.find(&field).is_some());
        let sources = if is_origin { find_source_fields(&analysis, step, &field) } else { Vec::new() };
        if is_origin || inputs.is_empty() {
            let source_names = sources.join(", ");
            let description = match (is_in_input, sources.is_empty()) {
                (true, true) => tr!("changed {field}", field),
                (true, false) => tr!("changed {field} from {source_names}", field, source_names),
                (false, true) => tr!("created {field}", field),
                (false, false) => tr!("created {field} from {source_names}", field, source_names),
            };
            entries.push(LineageEntry { step: name.clone(), description });
        }
        pending.extend(sources.iter().rev().flat_map(|source| find_upstream_steps(source)));
        if is_in_input || !is_origin {
            pending.extend(find_upstream_steps(&field));
        }
    }
    if entries.is_empty() && !column.origin.is_empty() {
        entries.push(LineageEntry {
            step: column.origin.clone(),
            description: tr!("created {field}", field = column.name),
        });
    }
    entries
}

/// Returns the input fields in the settings row that defines `field`.
fn find_source_fields(analysis: &Analysis, step: usize, field: &str) -> Vec<String> {
    let document = analysis.document();
    let Some(step_type) = get_step_type(document, step) else { return Vec::new() };
    let has_semantic_type = |setting: &SettingRef, expected| matches!(setting.setting.kind, SettingKind::Text(actual) if actual == expected);
    let mut source_fields = Vec::new();
    step_type.create_scope(&document.steps()[step].element).walk(&mut |setting| {
        for cells in setting.list_rows().iter().map(SettingRef::list_cells) {
            if cells
                .iter()
                .any(|cell| has_semantic_type(cell, SemanticType::NewField) && is_same_name(&cell.get_text(), field))
            {
                let input_cells = cells.iter().filter(|cell| has_semantic_type(cell, SemanticType::InputField));
                source_fields.extend(
                    input_cells
                        .map(|cell| cell.get_text().into_owned())
                        .filter(|name| !name.is_empty() && name != field),
                );
            }
        }
    });
    source_fields
}
