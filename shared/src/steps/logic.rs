//! The hand-written part of a declaration.

use std::any::Any;
use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{Callee, CheckContext};
use crate::names::is_same_name;
use crate::value::Fields;
use crate::variables::Variables;

/// The maximum number of fields tracked over all the hops of a file. Each step has its own copy of its fields.
pub(crate) const MAX_FIELDS: usize = 1_000_000;

/// The behaviour of a step that its settings table cannot express. The defaults suit a step that forwards rows
/// unchanged.
pub trait StepLogic: Any + Send + Sync {
    /// Transforms `row` from the fields of the main input into those of the output, for both the editor and the engine.
    /// Implementations must skip a referenced field that is missing from `row`; the checks report it.
    fn derive_fields(&self, _row: &mut Fields, _cx: &mut FieldContext<'_>) {}

    /// Returns a message, using form labels, for each unsupported setting that would affect the result.
    /// `#[setting(unsupported)]` does this for a single setting.
    fn list_unsupported_features(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the classes that the step needs on the Java class path. Empty if it needs no JVM.
    fn list_java_classes(&self) -> Vec<String> {
        Vec::new()
    }

    /// Returns the paths and texts that Kettle derives from other settings on load and writes on save. A diff compares
    /// these instead of the stored values.
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Reports diagnostics specific to this step type. Missing fields, steps and connections are checked generically.
    fn check(&self, _cx: &mut CheckContext<'_>) {}

    /// The transformation or job that it runs.
    fn get_callee(&self) -> Option<Callee> {
        None
    }

    /// Builds the output fields at run time, when the fields of `input` and `sources` are known.
    fn build_output_fields(
        &self,
        step: &str,
        input: &Fields,
        sources: &[(&str, &Fields)],
        variables: &Variables,
    ) -> Fields {
        let inputs: Vec<_> = sources.iter().map(|(name, fields)| (*name, *fields, true)).collect();
        let mut row = input.clone();
        self.derive_fields(&mut row, &mut FieldContext::new(step, variables, &inputs));
        set_missing_origins(&mut row, step);
        row
    }
}

fn set_missing_origins(row: &mut Fields, step: &str) {
    if row.iter().any(|field| field.origin.is_empty()) {
        row.iter_mut().filter(|field| field.origin.is_empty()).for_each(|field| field.origin = step.into());
    }
}

/// The statically known fields of a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownFields {
    pub fields: Fields,
    /// `fields` is exhaustive. If false, the row may have other fields, so none is reported as missing.
    pub is_complete: bool,
    /// The schema that the host must resolve to complete `fields`.
    pub schema_request: Option<SchemaRequest>,
}

/// A request for a schema that only the host can resolve. Variables are already expanded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum SchemaRequest {
    /// The columns of a query.
    Query { connection: String, sql: String },
    /// The columns of a table.
    Table { connection: String, schema: String, table: String },
    /// The fields of a data file, or the output fields of a transformation file.
    File { path: String },
}

/// The schemas that the host has resolved.
pub type ResolvedSchemas = HashMap<SchemaRequest, Fields>;

/// The context of [`StepLogic::derive_fields`], which also records whether the result is complete.
pub struct FieldContext<'a> {
    /// The step's name, which becomes the origin of fields that have none.
    pub step: &'a str,
    pub variables: &'a Variables,
    /// Each step with a hop to this one, its fields, and whether they are complete.
    inputs: &'a [(&'a str, &'a Fields, bool)],
    pub(crate) resolved_schemas: Option<&'a ResolvedSchemas>,
    pub(crate) target: &'a str,
    pub(crate) depends_on_target: bool,
    is_complete: bool,
    schema_request: Option<SchemaRequest>,
}

impl<'a> FieldContext<'a> {
    pub fn new(step: &'a str, variables: &'a Variables, inputs: &'a [(&'a str, &'a Fields, bool)]) -> Self {
        Self {
            step,
            variables,
            inputs,
            resolved_schemas: None,
            target: "",
            depends_on_target: false,
            is_complete: true,
            schema_request: None,
        }
    }

    /// Derives the output fields of `step` from the known fields of its main input.
    pub fn apply_step(&mut self, step: &dyn StepLogic, input: &KnownFields) -> KnownFields {
        self.is_complete = input.is_complete;
        self.schema_request = input.schema_request.clone();
        let mut fields = input.fields.clone();
        step.derive_fields(&mut fields, self);
        set_missing_origins(&mut fields, self.step);
        KnownFields { fields, is_complete: self.is_complete, schema_request: self.schema_request.take() }
    }

    /// Clears `row`, for a step whose output has only the fields that it adds.
    pub fn clear_fields(&mut self, row: &mut Fields) {
        row.clear();
        self.is_complete = true;
        self.schema_request = None;
    }

    /// Records that the output may have fields that are unknown before the run.
    pub fn mark_incomplete(&mut self) {
        self.is_complete = false;
    }

    /// Returns the fields of the source step `step`, for lookups.
    pub fn find_source_fields(&self, step: &str) -> Option<&'a Fields> {
        self.inputs.iter().find(|(name, ..)| is_same_name(name, step)).map(|(_, fields, _)| *fields)
    }

    /// Appends all fields of the source step `step` to `row`. If they are incomplete, so is the output.
    pub fn append_source_fields(&mut self, row: &mut Fields, step: &str) {
        let source = self.inputs.iter().find(|(name, ..)| is_same_name(name, step));
        // Only checks have `resolved_schemas`. They stop at `MAX_FIELDS` if a step lists one source repeatedly.
        let source = source.filter(|_| self.resolved_schemas.is_none() || row.len() <= MAX_FIELDS);
        self.is_complete &= source.is_some_and(|(.., is_complete)| *is_complete);
        row.extend(source.into_iter().flat_map(|(_, fields, _)| fields.iter().cloned()));
    }

    /// The names of all steps with a hop to this one, in hop order.
    pub fn list_input_steps(&self) -> Vec<&'a str> {
        self.inputs.iter().map(|(name, ..)| *name).collect()
    }

    /// Returns the resolved schema for `request`. If there is none, marks the output incomplete and records `request`.
    pub fn request_schema(&mut self, request: SchemaRequest) -> Option<&'a Fields> {
        let schema = self.find_resolved_schema(&request);
        if schema.is_none() {
            self.is_complete = false;
            self.schema_request = Some(request);
        }
        schema
    }

    /// Returns the resolved schema for `request` without recording it, for a step whose field names do not depend on
    /// it.
    pub fn find_resolved_schema(&self, request: &SchemaRequest) -> Option<&'a Fields> {
        self.resolved_schemas?.get(request)
    }

    /// Returns the target step, for a step whose targets receive different fields. Empty for the step's default output.
    pub fn get_target(&mut self) -> &'a str {
        self.depends_on_target = true;
        self.target
    }
}
