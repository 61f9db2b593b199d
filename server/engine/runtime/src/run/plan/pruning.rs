//! Finds the fields whose values each step needs, for itself or for a later step. The runner prunes the others.
//!
//! Invariant: the result may include too many fields, never too few. A step that declares no [`FieldAccess`], and one
//! whose rows a sample, a breakpoint or a caller observes, needs all.

use std::collections::HashSet;
use std::sync::Arc;

use samovar_shared::names::{fold_name, is_same_name};
use samovar_shared::settings::SemanticType;
use samovar_shared::value::Fields;

use super::{Plan, PlannedStep, StepImplementation};
use crate::run::registry::FieldAccess;
use crate::run::request::RunRequest;

#[derive(Clone, Default)]
pub enum FieldSet {
    #[default]
    All,
    /// Case-folded names.
    Named(Arc<HashSet<String>>),
}

impl FieldSet {
    fn from_names(names: impl IntoIterator<Item = String>) -> Self {
        let mut folded_names = HashSet::new();
        for name in names {
            // A variable's value may differ between the copies of a step.
            if name.contains("${") || name.contains("%%") {
                return Self::All;
            }
            // A step renames a duplicate `name` to `name_1`.
            let get_original_name = |name: &String| {
                let (original_name, suffix) = name.rsplit_once('_')?;
                suffix.bytes().all(|byte| byte.is_ascii_digit()).then(|| original_name.to_owned())
            };
            folded_names.extend(std::iter::successors(Some(fold_name(&name)), get_original_name));
        }
        Self::Named(Arc::new(folded_names))
    }

    fn union(self, other: &Self) -> Self {
        match (&self, other) {
            (Self::Named(names), Self::Named(other_names)) if names.is_subset(other_names) => other.clone(),
            (Self::Named(names), Self::Named(other_names)) => Self::Named(Arc::new(&**names | &**other_names)),
            _ => Self::All,
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.contains(&fold_name(name)),
        }
    }

    /// Returns the indexes of the `fields` that are not in this set.
    pub fn find_excluded_indexes(&self, fields: &Fields) -> Vec<usize> {
        (0..fields.len()).filter(|index| !self.contains(&fields[*index].name)).collect()
    }
}

impl Plan {
    pub(crate) fn with_pruning(mut self, request: &RunRequest) -> Self {
        let mut step_indexes: Vec<usize> = (0..self.steps.len()).collect();
        step_indexes.sort_by_key(|index| std::cmp::Reverse(self.steps[*index].depth));
        for index in step_indexes {
            self.steps[index].needed_outputs = self.find_needed_outputs(&self.steps[index], request);
            self.steps[index].needed_inputs = self.find_needed_inputs(&self.steps[index], request);
        }
        self
    }

    /// Includes the fields that the target of an error hop needs.
    fn find_needed_outputs(&self, step: &PlannedStep, request: &RunRequest) -> FieldSet {
        let is_observed = step.is_sampled(request) && request.max_sample_rows > 0
            || request.output_hook.as_ref().is_some_and(|hook| hook.step == step.name)
            || !step.output_ports.is_empty();
        if is_observed || step.hops.iter().any(|hop| hop.partitions.is_some()) {
            return FieldSet::All;
        }
        let targets = step.hops.iter().filter_map(|hop| hop.target);
        targets.fold(FieldSet::from_names([]), |fields, target| fields.union(&self.steps[target].needed_inputs))
    }

    fn find_needed_inputs(&self, step: &PlannedStep, request: &RunRequest) -> FieldSet {
        let StepImplementation::Operator(operator, element) = &step.implementation else { return FieldSet::All };
        let is_main =
            |index: &&usize| !step.source_steps.iter().any(|name| is_same_name(name, &self.steps[**index].name));
        // The main inputs are matched by position, so their fields may have other names.
        let is_union = step.upstream_steps.iter().filter(is_main).count() > 1;
        let is_observed = step.is_sampled(request) && request.max_input_sample_rows > 0;
        if step.upstream_steps.is_empty() || is_union || is_observed {
            return FieldSet::All;
        }
        let FieldAccess::Named { mut other_fields, forwards_input } = (operator.get_field_access)(element) else {
            return FieldSet::All;
        };
        let needs_outputs = forwards_input || step.error_rules.is_some();
        if needs_outputs && matches!(step.needed_outputs, FieldSet::All) {
            return FieldSet::All;
        }
        operator.step_type.create_scope(element).walk(&mut |setting_ref| {
            if setting_ref.setting.get_semantic_type() == Some(SemanticType::InputField) {
                other_fields.push(setting_ref.get_text().into());
            }
        });
        let read_fields = FieldSet::from_names(other_fields);
        if needs_outputs { read_fields.union(&step.needed_outputs) } else { read_fields }
    }
}
