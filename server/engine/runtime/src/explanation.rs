//! Describes the plan of a transformation without running it.

use samovar_core::error::{StepError, StepResult};
use samovar_io::environment::build_document_variables;
use samovar_shared::check::Analysis;

use crate::run::plan::Plan;
use crate::run::request::RunRequest;

pub struct ExplainedStep {
    pub name: String,
    pub copy_count: usize,
    pub upstream_steps: Vec<String>,
    /// The input fields, of those that the file declares, whose values neither this step nor a later one reads.
    pub pruned_fields: Vec<String>,
}

/// Returns the steps that would run, each after its upstream steps.
pub fn explain_plan(mut request: RunRequest) -> StepResult<Vec<ExplainedStep>> {
    request.variables =
        build_document_variables(&request.variables, &request.document, request.path.as_deref(), &request.parameters);
    let plan = Plan::new(&request).map_err(|mut error| StepError::from(error.failures.swap_remove(0)))?;
    let plan = plan.with_pruning(&request);
    let analysis = Analysis::from_document(&request.document);
    let mut steps: Vec<_> = plan.steps.iter().collect();
    steps.sort_by_key(|step| step.depth);
    let explained_steps = steps.into_iter().map(|step| {
        let step_index = request.document.find_step_index(&step.name);
        let inputs = step_index.into_iter().flat_map(|index| analysis.get_input_schemas(index));
        let names = inputs.flat_map(|input| input.fields.fields.iter_names());
        ExplainedStep {
            name: step.name.clone(),
            copy_count: step.copy_count,
            upstream_steps: plan.get_upstream_names(step),
            pruned_fields: names.filter(|name| !step.needed_inputs.contains(name)).map(str::to_owned).collect(),
        }
    });
    Ok(explained_steps.collect())
}
