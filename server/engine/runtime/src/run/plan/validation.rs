//! Ends a run with the status `Unsupported` if its file, or a file that it calls, has a blocker.

use std::sync::Arc;

use samovar_core::error::{StepError, StepResult};
use samovar_shared::api::run::{LogLevel, RunStatus};
use samovar_shared::document::{Document, Kind};
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::steps::Callee;
use samovar_shared::support::StepRequirements;
use samovar_shared::variables::Variables;

use crate::analysis::call_tree::{CallTree, FileNode, retain_internal_variables};
use crate::analysis::support::{Blocker, list_file_blockers, list_step_blockers};
use crate::graph::find_reachable_entries;
use crate::run::logging::secrets::register_passed_secrets;
use crate::run::nesting::end_as_unsupported;
use crate::run::plan::PlanError;
use crate::run::state::RunState;

/// Fails if any of the document's steps or entries at `step_indexes` has a blocker.
pub(crate) fn validate_support(
    document: &Document,
    variables: &Variables,
    step_indexes: impl IntoIterator<Item = usize>,
) -> Result<(), PlanError> {
    let read_requirements =
        |index: usize| (index, StepRequirements::from_step(&document.steps()[index], document.kind()));
    let steps: Vec<_> = step_indexes.into_iter().map(read_requirements).collect();
    // An earlier entry of a job may set any variable.
    let is_job = document.kind() == Kind::Job;
    let fixed_variables = if is_job { retain_internal_variables(variables) } else { variables.clone() };
    ensure_no_blockers(list_step_blockers(document, &steps, variables, &fixed_variables))
}

/// Checks the files that the outermost run calls by a static path, recursively. A missing or unreadable file fails only
/// when it is called, as in Kettle.
pub(crate) fn validate_callee_support(run_state: &RunState) -> Result<(), PlanError> {
    if !run_state.nesting.is_outermost() {
        return Ok(());
    }
    let is_job = run_state.config.document.kind() == Kind::Job;
    let steps = match is_job {
        true => find_reachable_entries(&run_state.config.document, run_state.config.start_entry),
        false => run_state
            .plan
            .steps
            .iter()
            .filter_map(|step| run_state.config.document.find_step_index(&step.name))
            .collect(),
    };
    let root = FileNode::new_root(
        &run_state.config.document,
        steps,
        &run_state.config.variables,
        &run_state.config.base_directory,
    );
    let tree = CallTree::load(root, &run_state.nesting.root.loader, Callee::is_static);
    register_passed_secrets(run_state, &tree);
    let mut blockers = Vec::new();
    for file in &tree.files {
        // The plan has checked a transformation's own steps, and a preview writes no log table.
        if file.origin.is_some() || is_job {
            blockers.extend(list_file_blockers(&tree, file, &file.steps));
        } else if run_state.config.access_mode.allows_writes() {
            blockers.extend(list_file_blockers(&tree, file, &[]));
        }
    }
    ensure_no_blockers(blockers)
}

/// Stops the whole run if a path, an encoding or a connection of the entry at `index` is unsupported with the current
/// `variables`. A failure hop must not treat that as an ordinary failure.
pub(crate) fn validate_resolved_values(run_state: &Arc<RunState>, index: usize, variables: &Variables) -> StepResult {
    let document = &run_state.config.document;
    let Some(requirements) = StepRequirements::from_resources(&document.steps()[index], Kind::Job) else {
        return Ok(());
    };
    let blockers = list_step_blockers(document, &[(index, requirements)], variables, variables);
    let Some(blocker) = blockers.into_iter().next() else { return Ok(()) };

    run_state.logger.for_step(&blocker.step).write(LogLevel::Error, &blocker.message);
    let failure = Failure::new(ErrorCode::Unsupported, blocker.message).with_step(&blocker.step);
    end_as_unsupported(run_state, vec![run_state.logger.redact_failure(failure)]);
    Err(StepError::Stopped)
}

fn ensure_no_blockers(blockers: Vec<Blocker>) -> Result<(), PlanError> {
    let failures: Vec<Failure> = blockers.into_iter().map(build_failure).collect();
    if failures.is_empty() { Ok(()) } else { Err(PlanError { status: RunStatus::Unsupported, failures }) }
}

fn build_failure(blocker: Blocker) -> Failure {
    let step = Some(blocker.step).filter(|step| !step.is_empty());
    let failure = Failure::new(ErrorCode::Unsupported, blocker.message);
    match blocker.call_origin {
        Some((root_step, path)) => {
            let step_text = step.map(|step| format!(", {step:?}")).unwrap_or_default();
            failure.with_context(format_args!("{}{step_text}", path.display())).with_step(&root_step)
        }
        None => Failure { step, ..failure },
    }
}
