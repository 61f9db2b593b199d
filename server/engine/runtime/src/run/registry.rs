//! The table from step and entry types to their implementations, which the caller of a run supplies.

use futures_util::future::BoxFuture;
use samovar_core::error::StepResult;
use samovar_shared::document::Kind;
use samovar_shared::registry::find_type_by_kind;
use samovar_shared::steps::StepType;
use samovar_shared::xml::Element;

use crate::run::job::EntryContext;
use crate::run::step::StepContext;

pub struct Registry {
    pub operators: &'static [&'static [OperatorRegistration]],
    pub actions: &'static [&'static [ActionRegistration]],
}

pub struct OperatorRegistration {
    pub step_type: &'static StepType,
    pub run: for<'a> fn(&'a Element, &'a mut StepContext) -> BoxFuture<'a, StepResult>,
    pub get_field_access: fn(&Element) -> FieldAccess,
}

/// The input fields whose values a step reads. The runner prunes those that no step reads.
pub enum FieldAccess {
    All,
    /// The fields that its `InputField` settings name, and `other_fields`.
    Named {
        other_fields: Vec<String>,
        /// Other input fields may be in the output, under their own names.
        forwards_input: bool,
    },
}

impl FieldAccess {
    /// The step reads the fields that its settings name, and forwards the others.
    pub const FORWARDING: Self = Self::Named { other_fields: Vec::new(), forwards_input: true };

    /// [`Self::FORWARDING`], for a step that reads all fields unless `has_field_list`.
    pub fn from_field_list(has_field_list: bool) -> Self {
        if has_field_list { Self::FORWARDING } else { Self::All }
    }
}

pub struct ActionRegistration {
    pub entry_type: &'static StepType,
    /// Whether success and failure hops can start at the entry.
    pub evaluates: bool,
    pub inherits_error_count: bool,
    pub run: for<'a> fn(&'a Element, &'a mut EntryContext) -> BoxFuture<'a, StepResult<bool>>,
}

impl Registry {
    pub fn find_operator(&self, type_id: &str) -> Option<&'static OperatorRegistration> {
        let step_type = find_type_by_kind(Kind::Transformation, type_id)?;
        self.operators.iter().copied().flatten().find(|registration| registration.step_type == step_type)
    }

    /// Returns whether success and failure hops can start at an entry of the type `type_id`.
    pub(crate) fn is_evaluating(&self, type_id: &str) -> bool {
        self.find_action(type_id).is_none_or(|registration| registration.evaluates)
    }

    pub fn find_action(&self, type_id: &str) -> Option<&'static ActionRegistration> {
        let entry_type = find_type_by_kind(Kind::Job, type_id)?;
        self.actions.iter().copied().flatten().find(|registration| registration.entry_type == entry_type)
    }
}
