//! The context of the rules that check a whole file, and the lookup of the fields that a setting can name.

use super::{Analysis, Environment};
use crate::diagnostic::{Diagnostic, Severity};
use crate::document::{Document, Kind, Step};
use crate::graph::StepGraph;
use crate::names::is_same_name;
use crate::settings::SettingRef;
use crate::steps::{InputSchema, KnownFields, has_type_id};
use crate::support::find_start_entry;

pub(super) fn get_fields_for_setting<'a>(
    setting_ref: &SettingRef,
    input: &'a KnownFields,
    input_schemas: &'a [InputSchema],
) -> Option<&'a KnownFields> {
    if setting_ref.setting.source.is_empty() {
        return Some(input);
    }
    let source = setting_ref.resolve_name(setting_ref.setting.source)?;
    input_schemas
        .iter()
        .find(|input_schema| is_same_name(&input_schema.step, &source.get_text()))
        .map(|input_schema| &*input_schema.fields)
}

/// The context of a check over the whole file. Such checks run on every keystroke, so they must be cheap per step.
pub(super) struct FileContext<'a> {
    pub document: &'a Document,
    pub environment: &'a Environment,
    pub graph: &'a StepGraph,
    pub analysis: &'a Analysis,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> FileContext<'a> {
    /// A transformation's steps that run and have one of these type ids, with their indexes.
    pub fn iter_steps_by_type<'i>(
        &self,
        type_ids: &'i [&str],
    ) -> impl Iterator<Item = (usize, &'a Step)> + use<'a, 'i> {
        let graph = self.graph;
        let is_transformation = self.document.kind() == Kind::Transformation;
        self.document
            .steps()
            .iter()
            .enumerate()
            .filter(move |(index, step)| is_transformation && has_type_id(step, type_ids) && graph.is_active(*index))
    }

    /// The steps that run, or the entries to which enabled hops lead from the start.
    pub fn list_reachable_steps(&self) -> Vec<usize> {
        match self.document.kind() {
            Kind::Transformation => self.graph.list_active_steps(),
            Kind::Job => find_start_entry(self.document)
                .map(|start_index| [vec![start_index], self.graph.list_downstream_steps(start_index)].concat())
                .unwrap_or_default(),
        }
    }

    /// `path` is relative to the step at `step_index`, or to the root if that is `None`.
    pub fn report(
        &mut self,
        severity: Severity,
        code: &str,
        step_index: Option<usize>,
        path: &str,
        message: String,
    ) -> &mut Diagnostic {
        self.diagnostics.push_mut(Diagnostic::new(severity, code, step_index, path, message))
    }
}
