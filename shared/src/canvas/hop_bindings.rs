//! Settings that assign a role to a hop by naming a step, such as a filter's "true" target or a lookup's source.

use samovar_translation::translate;

use super::scene::HopKind;
use crate::document::Document;
use crate::names::is_same_name;
use crate::registry::get_step_type;
use crate::settings::{SemanticType, SettingKind, SettingRef};

#[derive(Clone)]
pub struct HopBinding {
    pub setting_ref: SettingRef,
    /// The label drawn on the hop.
    pub label: String,
    pub kind: HopKind,
}

impl PartialEq for HopBinding {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.label, self.setting_ref.get_text())
            == (other.kind, &other.label, other.setting_ref.get_text())
    }
}

impl HopBinding {
    pub fn is_target(&self) -> bool {
        self.kind != HopKind::Lookup
    }

    pub fn refers_to(&self, step: &str) -> bool {
        is_same_name(&self.setting_ref.get_text(), step)
    }
}

/// Returns the active settings of `step`, or none if its type has no declaration.
pub fn list_active_settings(document: &Document, step: usize) -> Vec<SettingRef> {
    let Some(step_type) = get_step_type(document, step) else { return Vec::new() };
    step_type
        .create_scope(&document.steps()[step].element)
        .list_settings()
        .into_iter()
        .filter(SettingRef::is_active)
        .collect()
}

/// Returns every setting of `step` that can name a target or source step, including empty ones.
pub fn list_hop_bindings(document: &Document, step: usize) -> Vec<HopBinding> {
    let mut bindings = Vec::new();
    for setting_ref in list_active_settings(document, step) {
        if !matches!(setting_ref.setting.kind, SettingKind::Grid(..)) {
            bindings.extend(create_binding(&setting_ref, None));
        } else if setting_ref.setting.list_columns().iter().any(|column| is_step_reference(column.get_semantic_type()))
        {
            for (row_index, row) in setting_ref.list_rows().iter().enumerate() {
                let cells = row.list_cells();
                let case_value = cells
                    .iter()
                    .find(|cell| !is_step_reference(cell.setting.get_semantic_type()))
                    .map(SettingRef::format_value);
                let case_value = case_value.filter(|_| {
                    cells.iter().any(|cell| cell.setting.get_semantic_type() == Some(SemanticType::TargetStep))
                });
                let label = case_value.map_or((row_index + 1).to_string(), |case_value| {
                    if case_value.is_empty() { "null".into() } else { case_value }
                });
                bindings.extend(cells.iter().filter_map(|cell| create_binding(cell, Some(&label))));
            }
        }
    }
    bindings
}

fn is_step_reference(semantic_type: Option<SemanticType>) -> bool {
    matches!(semantic_type, Some(SemanticType::TargetStep | SemanticType::SourceStep))
}

fn create_binding(setting_ref: &SettingRef, row_label: Option<&str>) -> Option<HopBinding> {
    let (kind, default_label) = match (setting_ref.setting.get_semantic_type()?, setting_ref.setting.hop) {
        (SemanticType::SourceStep, _) => (HopKind::Lookup, tr_key!("lookup")),
        (SemanticType::TargetStep, "true") => (HopKind::True, ""),
        (SemanticType::TargetStep, "false") => (HopKind::False, ""),
        (SemanticType::TargetStep, _) => (HopKind::Case, setting_ref.setting.label),
        _ => return None,
    };
    let label = row_label.unwrap_or(translate(if setting_ref.setting.hop.is_empty() {
        default_label
    } else {
        setting_ref.setting.hop
    }));
    Some(HopBinding { setting_ref: setting_ref.clone(), label: label.to_owned(), kind })
}

/// Whether the step `from` sends its rejected rows to the step `to`.
pub fn is_error_hop(document: &Document, from: &str, to: &str) -> bool {
    document.find_error_handling(from).is_some_and(|handling| handling.enabled && is_same_name(&handling.target, to))
}
