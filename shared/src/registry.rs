//! Finds the declaration of a step or job entry, for code that handles both transformations and jobs.

use crate::document::{Document, Kind};
use crate::entries::list_entry_types;
use crate::steps::{StepType, find_step_type};

/// Finds a step type or a job entry type, depending on `kind`. Some ids exist for both.
pub fn find_type_by_kind(kind: Kind, id: &str) -> Option<&'static StepType> {
    match kind {
        Kind::Transformation => find_step_type(id),
        Kind::Job => list_entry_types().find(|entry| entry.ids.iter().any(|type_id| type_id.eq_ignore_ascii_case(id))),
    }
}

/// The type of a document's step or entry.
pub fn get_step_type(document: &Document, step_index: usize) -> Option<&'static StepType> {
    find_type_by_kind(document.kind(), &document.steps().get(step_index)?.type_id)
}

/// Every setting of every step and entry type, at any depth, with its type.
#[cfg(test)]
pub(crate) fn list_all_settings() -> Vec<(&'static StepType, &'static crate::settings::Setting)> {
    let step_types = crate::steps::list_step_types().chain(list_entry_types());
    let mut settings: Vec<_> =
        step_types.flat_map(|step_type| step_type.settings.iter().map(move |setting| (step_type, setting))).collect();
    let mut index = 0;
    while let Some(&(step_type, setting)) = settings.get(index) {
        // A condition contains itself.
        if !matches!(setting.kind, crate::settings::SettingKind::Condition) {
            settings.extend(setting.get_members().iter().map(|member| (step_type, member)));
        }
        index += 1;
    }
    settings
}

/// Asserts that each of `type_ids` is the first id of a declared type, and that the type has all of `setting_names`.
#[cfg(test)]
pub(crate) fn assert_declared(type_ids: &[&str], setting_names: &[&str]) {
    let settings = list_all_settings();
    for type_id in type_ids {
        let type_settings = settings.iter().filter(|(step_type, _)| step_type.id() == *type_id);
        let names: Vec<_> = type_settings.map(|(_, setting)| setting.name).collect();
        assert!(!names.is_empty(), "the type {type_id} is not declared");
        setting_names.iter().for_each(|name| assert!(names.contains(name), "{type_id} has no setting {name}"));
    }
}
