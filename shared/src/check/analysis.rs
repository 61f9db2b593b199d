//! Propagates field schemas along the hops, and runs the rules.

use std::collections::HashMap;
use std::sync::Arc;

use super::context::FileContext;
use super::rules::{self, Check};
use super::step_summary::StepSummary;
use crate::diagnostic::{Diagnostic, Severity};
use crate::document::{Document, Kind};
use crate::graph::{Edge, StepGraph};
use crate::names::is_same_name;
use crate::settings::SettingRef;
use crate::steps::{
    Callee, CheckContext, FieldContext, InputMode, InputSchema, KnownFields, MAX_FIELDS, ResolvedSchemas,
    SchemaRequest, StepType, has_type_id,
};
use crate::support::HostInfo;
use crate::value::{Field, ValueType};
use crate::variables::{Origin, Variables, has_variable};
use crate::xml::normalize_path;

/// Information from the host that the file does not contain.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Environment {
    /// The file's parameters are added to these, with their defaults unless a value was supplied.
    pub variables: Variables,
    pub resolved_schemas: Arc<ResolvedSchemas>,
    /// The names of the connections in `shared.xml`.
    pub shared_connections: Vec<String>,
    pub host: Arc<HostInfo>,
}

impl Environment {
    pub fn from_host(variables: Variables, host: Arc<HostInfo>) -> Self {
        let shared_connections = host.shared_connections.iter().map(|connection| connection.name.clone()).collect();
        Self { variables, resolved_schemas: Arc::default(), shared_connections, host }
    }
}

/// The fields and diagnostics of one version of a document. Steps are identified by their index in it.
#[derive(Clone)]
pub struct Analysis {
    document: Document,
    environment: Environment,
    graph: StepGraph,
    steps: Vec<Arc<StepAnalysis>>,
    diagnostics: Vec<Diagnostic>,
    /// The step at which [`MAX_FIELDS`] is exceeded. The input fields of later steps are unknown.
    pub(super) overflow_step_index: Option<usize>,
}

pub(super) struct StepAnalysis {
    pub summary: Arc<StepSummary>,
    index: usize,
    input_schemas: Vec<InputSchema>,
    input: Arc<KnownFields>,
    output: Arc<KnownFields>,
    /// How many more fields the output has than the main input.
    added_field_count: usize,
    depends_on_target: bool,
    /// The diagnostics that depend only on the step's settings.
    setting_diagnostics: Arc<[Diagnostic]>,
    diagnostics: Vec<Diagnostic>,
}

impl Analysis {
    /// Analyses `document` in the default environment.
    pub fn from_document(document: &Document) -> Self {
        Self::new(document, &Environment::default(), None)
    }

    /// Analyses another version of this file in the same environment.
    pub fn analyse_revision(&self, document: &Document) -> Self {
        Self::new(document, &self.environment, Some(self))
    }

    /// Analyses `document`, reusing the results in `previous` that are still valid.
    pub fn new(document: &Document, environment: &Environment, previous: Option<&Analysis>) -> Self {
        let mut environment = environment.clone();
        for parameter in document.parameters() {
            if environment.variables.get_origin(&parameter.name) != Some(Origin::Supplied)
                && !environment.variables.is_from_project(&parameter.name)
            {
                environment.variables.set(parameter.name, parameter.default, Origin::Default);
            }
        }
        let previous_steps = previous
            .filter(|previous| previous.document.kind() == document.kind())
            .map_or(&[][..], |previous| &previous.steps);
        let previous_steps_by_element: HashMap<usize, _> =
            previous_steps.iter().map(|step| (step.summary.element.get_pointer_id(), step)).collect();
        let is_same_environment = previous.is_some_and(|previous| previous.environment == environment);

        let graph = StepGraph::from_document(document);
        let (steps, diagnostics) = Default::default();
        let mut analysis =
            Self { document: document.clone(), environment, graph, steps, diagnostics, overflow_step_index: None };
        let mut tracked_field_count = 0;
        let (sorted_indexes, cyclic_indexes) = analysis.graph.sort_topologically();
        let mut steps: Vec<Option<Arc<StepAnalysis>>> = vec![None; document.steps().len()];
        for index in sorted_indexes.into_iter().chain(cyclic_indexes) {
            let step = &document.steps()[index];
            let unchanged_step = previous_steps_by_element.get(&step.element.get_pointer_id()).copied();
            let summary = unchanged_step.map_or_else(
                || Arc::new(StepSummary::from_step(step, document.kind())),
                |previous_step| previous_step.summary.clone(),
            );
            let build_input_schema = |edge: &Edge| {
                let name = &document.steps()[edge.from].name;
                let upstream_step = steps[edge.from].as_ref().filter(|_| tracked_field_count <= MAX_FIELDS);
                let fields = upstream_step
                    .map_or_else(Arc::default, |upstream_step| analysis.compute_edge_fields(upstream_step, edge));
                tracked_field_count += fields.fields.len();
                InputSchema {
                    step: name.clone(),
                    fields,
                    is_source: summary.source_step_names.iter().any(|source| is_same_name(source, name)),
                }
            };
            let input_schemas: Vec<InputSchema> =
                analysis.graph.get_incoming_edges(index).iter().map(build_input_schema).collect();
            steps[index] = Some(match unchanged_step {
                Some(previous_step)
                    if is_same_environment
                        && previous_step.index == index
                        && previous_step.input_schemas == input_schemas =>
                {
                    previous_step.clone()
                }
                _ => Arc::new(analysis.analyse_step(
                    index,
                    summary,
                    input_schemas,
                    unchanged_step.or(previous_steps.get(index)),
                )),
            });
            // Fields that the step adds are counted here, since it may have no outgoing hop.
            tracked_field_count += steps[index].as_ref().map_or(0, |step| step.added_field_count);
            analysis.overflow_step_index =
                analysis.overflow_step_index.or((tracked_field_count > MAX_FIELDS).then_some(index));
        }
        analysis.steps = steps.into_iter().flatten().collect();
        analysis.diagnostics = analysis.collect_diagnostics();
        analysis
    }

    fn analyse_step(
        &self,
        index: usize,
        summary: Arc<StepSummary>,
        input_schemas: Vec<InputSchema>,
        previous_step: Option<&Arc<StepAnalysis>>,
    ) -> StepAnalysis {
        let input = merge_main_inputs(summary.step_type(), &input_schemas);
        let (output, depends_on_target) = self.derive_output(index, &summary, &input, &input_schemas, "");
        // Reusing the pointer lets downstream steps detect an unchanged input by pointer comparison.
        let previous_output = previous_step
            .map(|previous_step| &previous_step.output)
            .filter(|previous_output| are_equal(previous_output, &output));
        let output = previous_output.cloned().unwrap_or_else(|| Arc::new(output));

        let step = &self.document.steps()[index];
        let variables = &self.environment.variables;
        let added_field_count = output.fields.len().saturating_sub(input.fields.len());
        // The condition of Join rows tests the joined row, in which a second `id` is `id_1`.
        let input = if has_type_id(step, &["JoinRows"]) && !input_schemas.is_empty() { output.clone() } else { input };
        let mut cx = CheckContext {
            step,
            step_index: index,
            input: &input,
            input_schemas: &input_schemas,
            variables,
            diagnostics: Vec::new(),
        };
        let setting_diagnostics = match previous_step
            .filter(|previous_step| Arc::ptr_eq(&previous_step.summary, &summary) && previous_step.index == index)
        {
            Some(previous_step) => previous_step.setting_diagnostics.clone(),
            None => {
                rules::RULES.iter().for_each(|rule| {
                    if let Check::Settings(check) = rule.check {
                        check(&mut cx, &summary)
                    }
                });
                set_setting_labels(&summary, &mut cx.diagnostics);
                cx.diagnostics.drain(..).collect()
            }
        };
        if let Some((_, logic)) = &summary.declaration {
            logic.check(&mut cx);
        }
        for rule in rules::RULES {
            match rule.check {
                Check::Step(check) if self.document.kind() == Kind::Transformation => check(&mut cx, &summary),
                Check::StepOrEntry(check) => check(&mut cx, &summary),
                _ => {}
            }
        }
        let mut diagnostics = cx.diagnostics;
        // Report one cause per setting: the more specific rules run before `unknown-field`.
        let mut reported_paths = std::collections::HashSet::new();
        diagnostics.retain(|diagnostic| {
            reported_paths.insert(normalize_path(&diagnostic.path)) || diagnostic.code != rules::UNKNOWN_FIELD
        });
        set_setting_labels(&summary, &mut diagnostics);
        StepAnalysis {
            summary,
            index,
            input_schemas,
            input,
            output,
            added_field_count,
            depends_on_target,
            setting_diagnostics,
            diagnostics,
        }
    }

    fn derive_output(
        &self,
        index: usize,
        summary: &StepSummary,
        input: &KnownFields,
        input_schemas: &[InputSchema],
        target: &str,
    ) -> (KnownFields, bool) {
        let Some((step_type, logic)) = &summary.declaration else {
            return (KnownFields { is_complete: false, ..input.clone() }, false);
        };
        let inputs: Vec<_> = input_schemas
            .iter()
            .map(|input_schema| (&*input_schema.step, &input_schema.fields.fields, input_schema.fields.is_complete))
            .collect();
        let mut cx = FieldContext::new(&self.document.steps()[index].name, &self.environment.variables, &inputs);
        cx.resolved_schemas = Some(&*self.environment.resolved_schemas);
        cx.target = target;
        let empty_input = KnownFields { is_complete: true, ..KnownFields::default() };
        let mut output = cx.apply_step(&**logic, if step_type.input == InputMode::None { &empty_input } else { input });
        output.is_complete &= !output.fields.iter_names().any(has_variable);
        (output, cx.depends_on_target)
    }

    /// Returns the fields of the rows on `edge`.
    fn compute_edge_fields(&self, upstream_step: &StepAnalysis, edge: &Edge) -> Arc<KnownFields> {
        let steps = self.document.steps();
        if let Some(error_handling) =
            edge.is_error.then(|| self.document.find_error_handling(&steps[edge.from].name)).flatten()
        {
            let reads_rows =
                upstream_step.summary.step_type().is_some_and(|step_type| step_type.input == InputMode::Required);
            // An input step rejects rows with its output schema.
            let mut rejected_fields = if reads_rows {
                (*upstream_step.input).clone()
            } else {
                KnownFields { is_complete: false, ..(*upstream_step.output).clone() }
            };
            for mut field in error_handling.build_error_fields(&self.environment.variables) {
                field.origin.clone_from(&steps[edge.from].name);
                rejected_fields.fields.push(field);
            }
            rejected_fields.is_complete &= !rejected_fields.fields.iter_names().any(has_variable);
            Arc::new(rejected_fields)
        } else if upstream_step.depends_on_target {
            Arc::new(
                self.derive_output(
                    edge.from,
                    &upstream_step.summary,
                    &upstream_step.input,
                    &upstream_step.input_schemas,
                    &steps[edge.to].name,
                )
                .0,
            )
        } else {
            upstream_step.output.clone()
        }
    }

    fn collect_diagnostics(&self) -> Vec<Diagnostic> {
        let mut cx = FileContext {
            document: &self.document,
            environment: &self.environment,
            graph: &self.graph,
            analysis: self,
            diagnostics: Vec::new(),
        };
        for rule in rules::RULES {
            if let Check::File(check) = rule.check {
                check(&mut cx);
            }
        }
        let mut all_diagnostics = cx.diagnostics;
        all_diagnostics.sort_by_key(|diagnostic| diagnostic.step_index);
        for diagnostics in all_diagnostics.chunk_by_mut(|left, right| left.step_index == right.step_index) {
            if let Some(step) = diagnostics[0].step_index {
                set_setting_labels(&self.steps[step].summary, diagnostics);
            }
        }
        all_diagnostics.extend(
            self.steps.iter().flat_map(|step| step.setting_diagnostics.iter().chain(&step.diagnostics).cloned()),
        );

        let step_lines = if all_diagnostics.is_empty() { Vec::new() } else { self.document.list_step_lines() };
        for diagnostic in &mut all_diagnostics {
            let Some(index) = diagnostic.step_index else {
                diagnostic.line = self.document.find_line(&diagnostic.path);
                continue;
            };
            let step = &self.document.steps()[index];
            diagnostic.step = Some(step.name.clone());
            diagnostic.line = step_lines[index] + step.element.get_line_offset(&diagnostic.path);
            if !self.graph.is_active(index) && diagnostic.code != rules::DUPLICATE_STEP {
                diagnostic.severity = Severity::Warning;
            }
        }
        all_diagnostics.sort_by_key(|diagnostic| diagnostic.line);
        all_diagnostics
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    /// The diagnostics, with messages that can be printed or shown outside the editor.
    pub fn list_redacted_diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics = self.diagnostics().to_vec();
        crate::secrets::redact_diagnostics(&mut diagnostics, self.document(), self.variables());
        diagnostics
    }

    pub fn graph(&self) -> &StepGraph {
        &self.graph
    }

    /// The environment's variables, with the file's parameters.
    pub fn variables(&self) -> &Variables {
        &self.environment.variables
    }

    /// Sorted by line.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The fields of a step's main input. For Join rows, those of the joined row.
    pub fn get_input_fields(&self, step_index: usize) -> &Arc<KnownFields> {
        &self.steps[step_index].input
    }

    pub fn get_output_fields(&self, step_index: usize) -> &Arc<KnownFields> {
        &self.steps[step_index].output
    }

    /// Returns the schema of each incoming hop of a step.
    pub fn get_input_schemas(&self, step_index: usize) -> &[InputSchema] {
        &self.steps[step_index].input_schemas
    }

    /// Returns the fields that an input-field setting can name: those of the main input, or of its source step.
    pub fn get_fields_for_setting(&self, step_index: usize, setting_ref: &SettingRef) -> Option<&KnownFields> {
        super::context::get_fields_for_setting(
            setting_ref,
            self.get_input_fields(step_index),
            self.get_input_schemas(step_index),
        )
    }

    /// Lists the schemas that the host must resolve for more fields to be known.
    pub fn list_schema_requests(&self) -> Vec<SchemaRequest> {
        let mut seen = std::collections::HashSet::new();
        self.steps
            .iter()
            .filter_map(|step_index| step_index.output.schema_request.as_ref())
            .filter(|request| seen.insert(*request))
            .cloned()
            .collect()
    }

    /// Lists the files that the steps run, for the host to inspect.
    pub fn list_callees(&self) -> Vec<Callee> {
        self.steps.iter().filter_map(|step_index| step_index.summary.declaration.as_ref()?.1.get_callee()).collect()
    }

    /// Lists the Java classes that the steps need, for the host to look up.
    pub fn list_java_classes(&self) -> Vec<String> {
        self.steps.iter().flat_map(|step| step.summary.requirements.java_classes.clone()).collect()
    }

    pub(super) fn get_summary(&self, step_index: usize) -> &StepSummary {
        &self.steps[step_index].summary
    }
}

impl crate::document::ErrorHandling {
    /// The fields that are added to a rejected row (`StepErrorMeta.getErrorRowMeta`).
    pub fn build_error_fields(&self, variables: &Variables) -> Vec<Field> {
        let count_field = Field::new(variables.substitute(&self.count_field), ValueType::Integer).with_size(3, 0);
        let text_fields = [&self.description_field, &self.fields_field, &self.codes_field];
        let text_fields = text_fields.map(|name| Field::new(variables.substitute(name), ValueType::String));
        std::iter::once(count_field).chain(text_fields).filter(|field| !field.name.is_empty()).collect()
    }
}

/// Compares names and types first: most edits change one of them, and a full comparison is much slower.
fn are_equal(a: &KnownFields, b: &KnownFields) -> bool {
    a.fields.iter().zip(&b.fields).all(|(a, b)| (a.kind, a.length, &a.name) == (b.kind, b.length, &b.name)) && a == b
}

/// Returns the first hop's fields, followed by any additional fields of later hops, as in `TransMeta.getStepFields`.
fn merge_main_inputs(step_type: Option<&StepType>, input_schemas: &[InputSchema]) -> Arc<KnownFields> {
    let mut main_inputs =
        input_schemas.iter().filter(|input_schema| !input_schema.is_source).map(|input_schema| &input_schema.fields);
    let Some(mut input) = main_inputs.next().cloned() else {
        // A step that requires input and has no incoming hop emits no rows, so no missing field is reported downstream.
        let complete =
            step_type.is_some_and(|step_type| step_type.input != InputMode::Required || !input_schemas.is_empty());
        return Arc::new(KnownFields { is_complete: complete, ..KnownFields::default() });
    };
    for other in main_inputs {
        if *other != input {
            let merged = Arc::make_mut(&mut input);
            let added_fields: Vec<Field> =
                other.fields.iter().filter(|field| merged.fields.find(&field.name).is_none()).cloned().collect();
            merged.fields.extend(added_fields);
            merged.is_complete &= other.is_complete;
            merged.schema_request = merged.schema_request.take().or_else(|| other.schema_request.clone());
        }
    }
    input
}

/// Sets each diagnostic's `setting` to the form label for its `path`.
fn set_setting_labels(summary: &StepSummary, diagnostics: &mut [Diagnostic]) {
    let Some(step_type) = summary
        .step_type()
        .filter(|_| diagnostics.iter().any(|diagnostic| diagnostic.setting.is_empty() && !diagnostic.path.is_empty()))
    else {
        return;
    };
    let mut settings_by_path = HashMap::new();
    step_type.create_scope(&summary.element).walk(&mut |setting_ref| {
        // If two settings declare the same tag, use the active one.
        let existing =
            settings_by_path.entry(normalize_path(&setting_ref.get_path())).or_insert_with(|| setting_ref.clone());
        if !existing.is_active() {
            *existing = setting_ref.clone();
        }
    });
    for diagnostic in diagnostics.iter_mut().filter(|diagnostic| !diagnostic.path.is_empty()) {
        if let Some(setting_ref) = settings_by_path.get(&normalize_path(&diagnostic.path)) {
            diagnostic.path = setting_ref.get_path();
            diagnostic.setting = setting_ref.describe_location();
        }
    }
}
