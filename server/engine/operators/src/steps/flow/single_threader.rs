//! Single threader.
//!
//! If batch boundaries cannot affect the result, one run of the called file receives all rows. Otherwise each batch gets
//! its own run, and the runs share only the counters of Add sequence.

use std::time::{Duration, Instant};

use samovar_core::error::StepError;
use samovar_core::spill::SpillQueue;
use samovar_runtime::{CallRequest, SharedObjects};
use samovar_shared::document::Step;
use samovar_shared::steps::flow::called::{PassedVariable, PassedVariables};
use samovar_shared::steps::flow::single_threader::{PassedParameter, SingleThreader};
use samovar_shared::steps::{Family, find_step_type};

use super::mapping::{prepare_call, stream_rows};
use crate::common::connect::report_processed_rows;
use crate::prelude::*;

/// The step types that output their retained rows at the end of each batch.
const BATCH_SCOPED_TYPES: [&str; 6] = ["SortRows", "MemoryGroupBy", "GroupBy", "Unique", "Denormaliser", "JoinRows"];
/// The step types, outside the Output family, whose result depends on the rows of earlier batches.
const STATEFUL_TYPES: [&str; 8] = [
    "UniqueRowsByHashSet",
    "FieldsChangeSequence",
    "GetPreviousRowField",
    "SampleRows",
    "ReservoirSampling",
    "Flattener",
    "AggregateRows",
    "UnivariateStats",
];
/// The output step types that keep what an earlier run has written.
const RESTARTABLE_OUTPUT_TYPES: [&str; 6] =
    ["MappingOutput", "TableOutput", "InsertUpdate", "Update", "Delete", "SynchronizeAfterMerge"];

impl Operator for SingleThreader {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let call = prepare_call(&self.called, &build_passed_variables(self), cx)?;
        let inject_step = cx.substitute(&self.inject_step);
        let retrieve_step = Some(cx.substitute(&self.retrieve_step)).filter(|name| !name.is_empty());
        let is_missing = |name: &&String| call.file.document.find_step_index(name).is_none();
        if let Some(name) = Some(&inject_step).filter(is_missing).or(retrieve_step.as_ref().filter(is_missing)) {
            fail!(InvalidSetting, "{} has no step named {name:?}", call.file.path.display());
        }
        let parse_limit =
            |setting: &str| cx.substitute(setting).trim().parse::<usize>().ok().filter(|limit| *limit > 0);
        let batch_size = parse_limit(&self.batch_size);
        let batch_time = parse_limit(&self.batch_time).map(|millis| Duration::from_millis(millis as u64));
        let has_batches = batch_size.is_some() || batch_time.is_some();
        let steps = call.file.document.steps();
        let needs_batch_runs =
            cx.has_error_hop() || has_batches && steps.iter().any(|step| has_type(step, &BATCH_SCOPED_TYPES));
        if let Some(step) = steps.iter().find(|step| needs_batch_runs && has_batches && is_stateful(step)) {
            fail!(
                Unsupported,
                "the called step {:?} keeps its state between batches, which is not supported together with an error hop \
                 or a step that sorts, groups or joins each batch; move it after this step",
                step.name
            );
        }
        if cx.peek_input_fields().await?.is_none() {
            return Ok(());
        }
        if !needs_batch_runs {
            return stream_rows(cx, call, inject_step, retrieve_step).await;
        }
        let runner = BatchRunner { step: self, inject_step, retrieve_step, retained_objects: Arc::default() };
        runner.run_batches(cx, batch_size.unwrap_or(usize::MAX), batch_time.unwrap_or(Duration::MAX)).await
    }
}

fn build_passed_variables(step: &SingleThreader) -> PassedVariables {
    let to_variable = |PassedParameter { name, value }| PassedVariable { name, field: Default::default(), value };
    PassedVariables {
        listed: step.parameters.iter().cloned().map(to_variable).collect(),
        inherit_all: step.pass_all_parameters,
    }
}

fn has_type(step: &Step, type_ids: &[&str]) -> bool {
    type_ids.iter().any(|type_id| type_id.eq_ignore_ascii_case(&step.type_id))
}

/// Whether a run for each batch would reset the state of `step`, or replace its earlier output.
fn is_stateful(step: &Step) -> bool {
    let is_output = find_step_type(&step.type_id).is_some_and(|step_type| step_type.family == Family::Output);
    let is_restartable = has_type(step, &RESTARTABLE_OUTPUT_TYPES) && !step.element.get_flag("truncate", false);
    is_output && !is_restartable || has_type(step, &STATEFUL_TYPES)
}

struct BatchRunner<'a> {
    step: &'a SingleThreader,
    inject_step: String,
    retrieve_step: Option<String>,
    retained_objects: Arc<SharedObjects>,
}

impl BatchRunner<'_> {
    async fn run_batches(&self, cx: &mut StepContext, batch_size: usize, batch_time: Duration) -> StepResult {
        let mut input = SpillQueue::new(cx.memory_pool());
        let mut row_count = 0;
        let mut start_time = Instant::now();
        while let Some(mut rows) = cx.next().await? {
            while !rows.is_empty() {
                let is_expired = start_time.elapsed() > batch_time;
                let added_count = if is_expired { 1 } else { rows.len().min(batch_size - row_count) };
                input.push(&rows.slice(0, added_count))?;
                rows = rows.slice(added_count, rows.len() - added_count);
                row_count += added_count;
                if is_expired || row_count == batch_size {
                    self.run_batch(cx, &mut input).await?;
                    (row_count, start_time) = (0, Instant::now());
                }
            }
        }
        if row_count > 0 { self.run_batch(cx, &mut input).await } else { Ok(()) }
    }

    /// Empties `input`. If the run fails, all its input rows are rejected and it has no output.
    async fn run_batch(&self, cx: &mut StepContext, input: &mut SpillQueue) -> StepResult {
        let call = prepare_call(&self.step.called, &build_passed_variables(self.step), cx)?;
        let call = CallRequest { retained_objects: self.retained_objects.clone(), ..call };
        let result = cx.run_buffered_call(call, (&self.inject_step, input), self.retrieve_step.as_deref()).await;
        let (mut output, error) = match result {
            Ok(output) => (output, None),
            Err(StepError::Failed(cause)) if cx.has_error_hop() => {
                (SpillQueue::new(cx.memory_pool()), Some(RowError::new("STR-001", cause)))
            }
            Err(error) => return Err(error),
        };
        while let Some(rows) = input.pop()? {
            let mut rejects = Rejects::default();
            if let Some(error) = &error {
                (0..rows.len()).for_each(|row| rejects.add(row, error.clone()));
            }
            report_processed_rows(cx, rows, rejects, &Arc::default()).await?;
        }
        while let Some(rows) = output.pop()? {
            cx.emit(rows).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listed_type_ids_are_declared() {
        for type_id in [&BATCH_SCOPED_TYPES[..], &STATEFUL_TYPES, &RESTARTABLE_OUTPUT_TYPES].concat() {
            assert!(find_step_type(type_id).is_some(), "{type_id}");
        }
    }
}
