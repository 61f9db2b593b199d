//! The context in which a declaration or a rule checks one step.

use std::sync::Arc;

use super::KnownFields;
use crate::diagnostic::{Diagnostic, Severity};
use crate::document::Step;
use crate::names::is_same_name;
use crate::settings::SettingRef;
use crate::variables::Variables;

/// The schema of the rows on one enabled incoming hop.
#[derive(Clone, Debug)]
pub struct InputSchema {
    /// The name of the upstream step.
    pub step: String,
    pub fields: Arc<KnownFields>,
    /// The receiving step names it as a source step, so these rows are not its main input.
    pub is_source: bool,
}

/// Fields are compared by pointer: a step whose output fields are unchanged keeps the same `Arc`.
impl PartialEq for InputSchema {
    fn eq(&self, other: &Self) -> bool {
        (&self.step, self.is_source) == (&other.step, other.is_source) && Arc::ptr_eq(&self.fields, &other.fields)
    }
}

/// The context of a check that needs only one step and its input schemas.
pub struct CheckContext<'a> {
    pub step: &'a Step,
    /// The step's index, for edits.
    pub step_index: usize,
    /// The fields of the main input.
    pub input: &'a KnownFields,
    /// In hop order.
    pub input_schemas: &'a [InputSchema],
    pub variables: &'a Variables,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl<'a> CheckContext<'a> {
    /// Returns the fields received from the step `step_name`.
    pub fn find_source_fields(&self, step_name: &str) -> Option<&'a KnownFields> {
        self.input_schemas
            .iter()
            .find(|input_schema| is_same_name(&input_schema.step, step_name))
            .map(|input_schema| &*input_schema.fields)
    }

    /// Whether the step has one of these type ids.
    pub fn has_type(&self, type_ids: &[&str]) -> bool {
        has_type_id(self.step, type_ids)
    }

    /// Reports a problem with one setting.
    pub(crate) fn report_setting(
        &mut self,
        severity: Severity,
        code: &str,
        setting_ref: &SettingRef,
        message: String,
    ) -> &mut Diagnostic {
        let diagnostic = self.report(severity, code, &setting_ref.get_path(), message);
        diagnostic.setting = setting_ref.describe_location();
        diagnostic
    }

    pub fn has_main_input(&self) -> bool {
        self.input_schemas.iter().any(|input_schema| !input_schema.is_source)
    }

    /// Reports that the run would fail once rows arrive. `path` is that of the invalid tag, such as
    /// `fields/field[2]/name`.
    pub fn report_error(&mut self, code: &str, path: &str, message: impl Into<String>) -> &mut Diagnostic {
        self.report(Severity::Error, code, path, message.into())
    }

    /// Reports a probable mistake that does not fail the run.
    pub fn report_warning(&mut self, code: &str, path: &str, message: impl Into<String>) -> &mut Diagnostic {
        self.report(Severity::Warning, code, path, message.into())
    }

    pub fn report(&mut self, severity: Severity, code: &str, path: &str, message: String) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(severity, code, Some(self.step_index), path, message))
    }
}

pub(crate) fn has_type_id(step: &Step, type_ids: &[&str]) -> bool {
    type_ids.iter().any(|type_id| type_id.eq_ignore_ascii_case(&step.type_id))
}
