//! Builds the execution plan, and rejects an invalid file before any step runs.

pub(super) mod pruning;
mod stream_fields;
pub(super) mod validation;

use samovar_core::batch::Batch;
use samovar_core::error::{StepError, StepResult};
use samovar_shared::api::run::RunStatus;
use samovar_shared::document::{Document, ErrorHandling, Kind, Step};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::graph::{Edge, StepGraph};
use samovar_shared::names::is_same_name;
use samovar_shared::support::parse_copy_count;
use samovar_shared::variables::Variables;
use samovar_shared::xml::Element;
use tokio::sync::mpsc::Receiver;

use crate::graph::{find_reachable, find_reachable_entries};
use crate::run::nesting::ports::PortSender;
use crate::run::plan::pruning::FieldSet;
use crate::run::plan::validation::validate_support;
use crate::run::registry::OperatorRegistration;
use crate::run::request::{PinnedOutput, Preview, RunRequest, SampledSteps};
use crate::run::step::StepContext;
use crate::stream::error_policy::ErrorRules;
use crate::stream::partitions::Partitions;

/// The limit on the total number of step copies and queues in one transformation.
const MAX_COPIES_AND_QUEUES: usize = 100_000;

/// Empty for a job, or for a file that failed planning.
#[derive(Default)]
pub(crate) struct Plan {
    /// In file order.
    pub steps: Vec<PlannedStep>,
}

pub(crate) struct PlannedStep {
    pub name: String,
    pub implementation: StepImplementation,
    pub copy_count: usize,
    pub partitions: Option<Partitions>,
    pub is_round_robin: bool,
    pub hops: Vec<PlannedHop>,
    /// The steps that send rows here, in hop order.
    pub upstream_steps: Vec<usize>,
    /// Greater than the depth of every upstream step.
    pub depth: usize,
    /// The steps that its settings name as sources.
    pub source_steps: Vec<String>,
    /// The input fields that its settings name.
    pub named_fields: Vec<String>,
    pub error_rules: Option<ErrorRules>,
    pub row_limit: Option<u64>,
    pub is_previewed: bool,
    /// The channels that forward this step's rows to the step that calls this transformation.
    pub output_ports: Vec<PortSender>,
    /// The fields whose values this step or a later one reads.
    pub needed_inputs: FieldSet,
    pub needed_outputs: FieldSet,
}

impl PlannedStep {
    pub fn is_sampled(&self, request: &RunRequest) -> bool {
        match request.sampled_steps {
            _ if request.preview.is_some() => self.is_previewed,
            SampledSteps::All => true,
            SampledSteps::Last => self.hops.is_empty(),
            SampledSteps::None => false,
        }
    }
}

pub(crate) enum StepImplementation {
    Operator(&'static OperatorRegistration, Element),
    /// Cached rows that replace a step in a preview.
    CachedOutput(Vec<Batch>),
    Pinned(PinnedOutput),
    /// Rows from the step that calls this transformation.
    Port(tokio::sync::Mutex<Receiver<Batch>>),
}

impl StepImplementation {
    pub fn has_type(&self, type_id: &str) -> bool {
        matches!(self, Self::Operator(operator, _) if operator.step_type.ids.contains(&type_id))
    }

    pub async fn run(&self, cx: &mut StepContext) -> StepResult {
        match self {
            Self::Operator(operator, element) => (operator.run)(element, cx).await,
            Self::CachedOutput(batches) => {
                for batch in batches {
                    cx.emit(batch.clone()).await?;
                }
                Ok(())
            }
            Self::Pinned(output) => {
                for (target_name, batch) in &output.streams {
                    match target_name {
                        Some(name) => cx.emit_to(cx.find_target(name)?, batch.clone()).await?,
                        None => cx.emit(batch.clone()).await?,
                    }
                }
                Ok(())
            }
            Self::Port(receiver) => {
                let mut receiver = receiver.lock().await;
                let stop = cx.stop_token().clone();
                cx.wait_for_start().await?;
                while let Some(batch) = stop.run_until_cancelled(receiver.recv()).await.ok_or(StepError::Stopped)? {
                    cx.emit(batch).await?;
                }
                Ok(())
            }
        }
    }
}

pub(crate) struct PlannedHop {
    pub name: String,
    /// `None` if a preview omits that step.
    pub target: Option<usize>,
    pub copy_count: usize,
    pub is_error_hop: bool,
    /// The target step's partitioning, if this hop repartitions the rows.
    pub partitions: Option<Partitions>,
}

pub(crate) struct PlanError {
    pub status: RunStatus,
    pub failures: Vec<Failure>,
}

impl PlanError {
    pub fn from_message(step: Option<&str>, message: String) -> Self {
        let failure = Failure { step: step.map(str::to_owned), ..Failure::new(ErrorCode::InvalidSetting, message) };
        Self { status: RunStatus::Failed, failures: vec![failure] }
    }
}

impl Plan {
    pub fn new(request: &RunRequest) -> Result<Self, PlanError> {
        let document = &request.document;
        let preview = request.preview.as_ref();
        if document.kind() == Kind::Job {
            return match preview {
                Some(_) => Err(PlanError::from_message(None, "a job has no rows to preview".to_owned())),
                None => validate_support(
                    document,
                    &request.variables,
                    find_reachable_entries(document, request.start_entry),
                )
                .map(|()| Self::default()),
            };
        }
        validate_hop_endpoints(document)?;
        let graph = StepGraph::from_document(document);
        let previewed_index = preview.map(|preview| find_previewed_step(document, preview)).transpose()?;
        let find_cached_output = |step: usize| {
            preview?.cached_inputs.iter().find(|(name, _)| is_same_name(name, &document.steps()[step].name))
        };
        let find_pinned_output = |step: usize| {
            let output = preview?.pinned_outputs.iter().find(|output| output.step == document.steps()[step].name);
            output.filter(|_| find_cached_output(step).is_none())
        };
        let is_replaced = |step: usize| find_cached_output(step).is_some() || find_pinned_output(step).is_some();
        let list_upstream_steps = |step: usize| match is_replaced(step) {
            true => Vec::new(),
            false => graph.get_incoming_edges(step).iter().map(|edge| edge.from).collect(),
        };
        // A step with cached output sends only to the previewed step.
        let list_outgoing_edges = |step: usize| match find_cached_output(step).and(previewed_index) {
            Some(to) => vec![Edge { from: step, to, is_error: false }],
            None => graph.get_outgoing_edges(step).to_vec(),
        };
        let active_steps = match previewed_index {
            Some(previewed_index) => {
                let is_upstream = find_reachable(document.steps().len(), previewed_index, &list_upstream_steps);
                (0..is_upstream.len()).filter(|step| is_upstream[*step] || *step == previewed_index).collect()
            }
            None => graph.list_active_steps(),
        };
        let depths = graph.compute_depths();
        if let Some(&step) = active_steps.iter().find(|step| depths[**step].is_none() && graph.is_on_cycle(**step)) {
            let message = "hops lead from this step back to it; a transformation cannot loop".to_owned();
            return Err(PlanError::from_message(Some(&document.steps()[step].name), message));
        }
        validate_support(
            document,
            &request.variables,
            active_steps.iter().copied().filter(|step| !is_replaced(*step)),
        )?;

        let get_plan_index = |step: usize| active_steps.binary_search(&step).ok();
        let get_partitions = |step: usize| Partitions::from_step(document, &document.steps()[step]).ok().flatten();
        let get_copy_count = |step: usize| resolve_copy_count(document, &document.steps()[step], &request.variables);
        let mut steps = Vec::with_capacity(active_steps.len());
        for &index in &active_steps {
            let step = &document.steps()[index];
            let edges = list_outgoing_edges(index);
            let hops = edges.iter().map(|edge| {
                let target = edge.to;
                let name = document.steps()[target].name.clone();
                let step_partitions = get_partitions(index).filter(|_| !is_replaced(index));
                let partitions = get_partitions(target)
                    .filter(|target_partitions| !target_partitions.has_same_schema(step_partitions.as_ref()));
                Ok(PlannedHop {
                    name,
                    target: get_plan_index(target),
                    copy_count: get_copy_count(target)?,
                    is_error_hop: edge.is_error,
                    partitions,
                })
            });
            let upstream_steps: Vec<usize> =
                list_upstream_steps(index).into_iter().filter_map(get_plan_index).collect();
            let is_previewed = previewed_index == Some(index);
            let handling = document.find_error_handling(&step.name).filter(|_| edges.iter().any(|edge| edge.is_error));
            let operator = request.registry.find_operator(&step.type_id).filter(|_| !is_replaced(index));
            let step_type = operator.map(|operator| operator.step_type);
            let (implementation, copy_count) = match operator {
                Some(operator) => {
                    (StepImplementation::Operator(operator, step.element.clone()), get_copy_count(index)?)
                }
                None if let Some(output) = find_pinned_output(index) => (StepImplementation::Pinned(output.clone()), 1),
                None => (
                    StepImplementation::CachedOutput(
                        find_cached_output(index).map(|(_, batches)| batches.clone()).unwrap_or_default(),
                    ),
                    1,
                ),
            };
            steps.push(PlannedStep {
                name: step.name.clone(),
                copy_count,
                partitions: get_partitions(index),
                is_round_robin: step.distributes(),
                hops: hops.collect::<Result<_, _>>()?,
                depth: depths[index].unwrap_or_default(),
                source_steps: step_type.map(|step_type| step_type.list_source_steps(&step.element)).unwrap_or_default(),
                named_fields: step_type.map(|step_type| step_type.list_input_fields(&step.element)).unwrap_or_default(),
                error_rules: handling.map(|handling| resolve_error_rules(handling, &request.variables)),
                row_limit: preview
                    .and_then(|preview| preview.max_source_rows)
                    .filter(|_| upstream_steps.is_empty() && operator.is_some()),
                upstream_steps,
                is_previewed,
                output_ports: Vec::new(),
                needed_inputs: FieldSet::All,
                needed_outputs: FieldSet::All,
                implementation,
            });
        }
        let count_copies_and_queues = |step: &PlannedStep| {
            let count_queues = |hop: &PlannedHop| if hop.copy_count == step.copy_count { 1 } else { hop.copy_count };
            step.copy_count * (1 + step.hops.iter().map(count_queues).sum::<usize>())
        };
        if steps.iter().map(count_copies_and_queues).sum::<usize>() > MAX_COPIES_AND_QUEUES {
            let message = format!(
                "the copies of steps and the queues between them exceed the limit of {MAX_COPIES_AND_QUEUES}; \
                 start fewer copies, since one uses every core"
            );
            return Err(PlanError::from_message(None, message));
        }
        Ok(Self { steps })
    }

    pub fn get_upstream_names(&self, step: &PlannedStep) -> Vec<String> {
        step.upstream_steps.iter().map(|upstream_index| self.steps[*upstream_index].name.clone()).collect()
    }

    /// Returns, for each step, whether it is downstream of `step_index`.
    pub fn compute_downstream_flags(&self, step_index: usize) -> Vec<bool> {
        let get_targets = |step: usize| self.steps[step].hops.iter().filter_map(|hop| hop.target).collect();
        find_reachable(self.steps.len(), step_index, &get_targets)
    }
}

/// Fails if an enabled hop names a step that `document` does not have.
fn validate_hop_endpoints(document: &Document) -> Result<(), PlanError> {
    let Some(hop) = document.hops().iter().find(|hop| hop.enabled && hop.get_endpoints().is_none()) else {
        return Ok(());
    };
    let missing = if hop.from_step.is_none() { &hop.from } else { &hop.to };
    let message = format!("the hop from {:?} to {:?} names no step {missing:?}; delete it", hop.from, hop.to);
    Err(PlanError::from_message(None, message))
}

fn find_previewed_step(document: &Document, preview: &Preview) -> Result<usize, PlanError> {
    document.find_step_index(&preview.step).ok_or_else(|| {
        let names = document.steps().iter().map(|step| step.name.as_str());
        let nearest = samovar_shared::names::find_nearest_name(&preview.step, names);
        let hint = nearest.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
        PlanError::from_message(None, format!("no step is named {:?}{hint}", preview.step))
    })
}

pub(crate) fn resolve_copy_count(document: &Document, step: &Step, variables: &Variables) -> Result<usize, PlanError> {
    let partitions = Partitions::from_step(document, step).ok().flatten();
    let text =
        partitions.map_or_else(|| variables.substitute(&step.copies()), |partitions| partitions.ids.len().to_string());
    parse_copy_count(&text).map_err(|message| PlanError::from_message(Some(&step.name), message))
}

fn resolve_error_rules(handling: &ErrorHandling, variables: &Variables) -> ErrorRules {
    // As in BaseStep, a non-numeric limit means no limit.
    let parse_limit = |text: &str| variables.substitute(text).trim().parse().unwrap_or(0);
    ErrorRules {
        count_field: variables.substitute(&handling.count_field),
        description_field: variables.substitute(&handling.description_field),
        fields_field: variables.substitute(&handling.fields_field),
        codes_field: variables.substitute(&handling.codes_field),

        max_errors: parse_limit(&handling.max_errors),
        max_percent: parse_limit(&handling.max_percent),
        min_rows: parse_limit(&handling.min_rows),
    }
}
