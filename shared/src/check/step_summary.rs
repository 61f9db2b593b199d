//! The data that checks extract from one step's element, cached while the element is unchanged.

use crate::document::{Kind, Step};
use crate::registry::find_type_by_kind;
use crate::secrets::{is_literal_secret, is_secret_name};
use crate::settings::{SemanticType, SettingRef};
use crate::steps::{StepLogic, StepType};
use crate::support::StepRequirements;
use crate::variables::list_variable_names;
use crate::xml::Element;

pub(super) struct StepSummary {
    pub element: Element,
    pub declaration: Option<(&'static StepType, Box<dyn StepLogic>)>,
    /// The value settings that are in effect.
    pub active_settings: Vec<SettingRef>,
    /// The names of its source steps.
    pub source_step_names: Vec<String>,
    /// Each setting that names a step or a connection, with that name.
    pub references: Vec<(SettingRef, String)>,
    /// The variables that the step's text references.
    pub variable_names: Vec<String>,
    /// The paths of the passwords that it holds.
    pub stored_password_paths: Vec<String>,
    pub requirements: StepRequirements,
}

impl StepSummary {
    pub fn from_step(step: &Step, kind: Kind) -> Self {
        let step_type = find_type_by_kind(kind, &step.type_id);
        let mut active_settings = Vec::new();
        if let Some(step_type) = step_type {
            step_type.create_scope(&step.element).walk(&mut |setting_ref| {
                if setting_ref.setting.is_value()
                    && (setting_ref.setting.required || setting_ref.get_stored_text().is_some())
                    && setting_ref.is_active()
                {
                    active_settings.push(setting_ref.clone());
                }
            });
        }
        let is_reference = |setting_ref: &&SettingRef| {
            matches!(
                setting_ref.setting.get_semantic_type(),
                Some(
                    SemanticType::SourceStep
                        | SemanticType::TargetStep
                        | SemanticType::StepName
                        | SemanticType::Connection
                )
            )
        };
        let references: Vec<(SettingRef, String)> = active_settings
            .iter()
            .filter(is_reference)
            .filter_map(|setting_ref| Some((setting_ref.clone(), setting_ref.get_stored_text()?.into())))
            .collect();
        let source_step_names = references
            .iter()
            .filter(|(setting_ref, _)| setting_ref.setting.get_semantic_type() == Some(SemanticType::SourceStep));
        let mut variable_names = Vec::new();
        collect_variables(&step.element, &mut variable_names);
        let password_element_ids: Vec<usize> = active_settings
            .iter()
            .filter(|setting_ref| setting_ref.setting.get_semantic_type() == Some(SemanticType::Password))
            .filter_map(|setting_ref| setting_ref.find_element().map(Element::get_pointer_id))
            .collect();
        let is_password = |leaf: &Element| {
            (is_secret_name(leaf.name()) || password_element_ids.contains(&leaf.get_pointer_id()))
                && is_literal_secret(&leaf.get_text())
        };
        let mut stored_password_paths = Vec::new();
        step.element.visit_leaves(&is_password, &mut |path, _| stored_password_paths.push(path.to_owned()));
        Self {
            stored_password_paths,
            requirements: StepRequirements::from_step(step, kind),
            element: step.element.clone(),
            declaration: step_type.map(|step_type| (step_type, step_type.read(&step.element))),
            source_step_names: source_step_names.map(|(_, name)| name.clone()).collect(),
            active_settings,
            references,
            variable_names,
        }
    }

    pub fn step_type(&self) -> Option<&'static StepType> {
        self.declaration.as_ref().map(|(step_type, _)| *step_type)
    }
}

pub(super) fn collect_variables(element: &Element, names: &mut Vec<String>) {
    if !element.has_name("description") {
        names.extend(list_variable_names(&element.get_text()));
        element.children().iter().for_each(|child| collect_variables(child, names));
    }
}
