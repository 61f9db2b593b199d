//! Builds the channels and the context of each step copy from a plan.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::run::plan::{Plan, PlannedStep};
use crate::run::request::RunRequest;
use crate::run::state::RunState;
use crate::run::step::{InputState, OutputState, StepContext};
use crate::status::samples::Samples;
use crate::status::step::StepStatus;
use crate::stream::distributor::{OutputChannel, OutputDistributor};
use crate::stream::error_policy::ErrorThresholdPolicy;
use crate::stream::input_queues::InputQueues;

pub(crate) fn create_step_statuses(plan: &Plan, request: &RunRequest) -> Vec<Arc<StepStatus>> {
    let create_status = |step: &PlannedStep| {
        let should_sample = step.is_sampled(request);
        let max_input_rows = if should_sample { request.max_input_sample_rows } else { 0 };
        let max_rows = if should_sample { request.max_sample_rows } else { 0 };
        let samples = Samples::new(plan.get_upstream_names(step), max_input_rows, max_rows);
        StepStatus::new(
            step.name.clone(),
            step.copy_count,
            step.hops.iter().map(|hop| hop.name.clone()).collect(),
            samples,
        )
    };
    plan.steps.iter().map(create_status).collect()
}

/// Returns the context of each step copy, with its step index.
pub(crate) fn create_step_contexts(
    run_state: &Arc<RunState>,
    stop_tokens: &[CancellationToken],
) -> Vec<(usize, StepContext)> {
    let plan = &run_state.plan;
    let create_input_queues = |step: &PlannedStep| {
        (0..step.copy_count).map(|_| Arc::new(InputQueues::new(run_state.config.batch_rows))).collect()
    };
    let queues_by_step: Vec<Vec<_>> = plan.steps.iter().map(create_input_queues).collect();
    let mut contexts = Vec::new();
    for (index, step) in plan.steps.iter().enumerate() {
        for copy_index in 0..step.copy_count {
            let mut channels = Vec::new();
            let mut error_channels = Vec::new();
            for (hop_index, hop) in step.hops.iter().enumerate() {
                // With equal copy counts on both sides, each copy sends only to the copy with the same index.
                let is_one_to_one = hop.copy_count == step.copy_count && hop.partitions.is_none();
                let target_copies = if is_one_to_one { copy_index..copy_index + 1 } else { 0..hop.copy_count };
                let add_channel = |target_copy: usize| {
                    let target = hop.target?;
                    let upstream_index =
                        plan.steps[target].upstream_steps.iter().position(|step_index| *step_index == index)?;
                    let input_queues = queues_by_step[target][target_copy].clone();
                    let channel_index = input_queues.add_channel(upstream_index, &run_state.resources.memory_pool);
                    Some((input_queues, channel_index))
                };
                let hop_channels = if hop.is_error_hop { &mut error_channels } else { &mut channels };
                hop_channels.extend(target_copies.map(|target_copy| OutputChannel {
                    hop_index,
                    queue: add_channel(target_copy),
                    partition: hop.partitions.clone().map(|partitions| (partitions, target_copy)),
                }));
            }
            let all_targets = OutputDistributor::new(channels, step.is_round_robin);
            let output_state = OutputState {
                hops: step
                    .hops
                    .iter()
                    .enumerate()
                    .map(|(hop_index, hop)| (hop.name.clone(), all_targets.for_hop(hop_index)))
                    .collect(),
                all_targets,
                error_output: OutputDistributor::new(error_channels, true),
                error_policy: ErrorThresholdPolicy::new(step.error_rules.clone(), !step.upstream_steps.is_empty()),
                processed_row_count: 0,
                remaining_row_limit: step.row_limit,
                is_previewed: step.is_previewed && !run_state.config.preview_runs_to_end,
                output_hook: run_state.config.output_hook.clone().filter(|hook| hook.step == step.name),
            };
            let input_queues = queues_by_step[index][copy_index].clone();
            let input_state = InputState::new(
                input_queues,
                plan.get_upstream_names(step),
                &step.source_steps,
                step.named_fields.clone(),
            );
            let stop = stop_tokens[index].clone();
            contexts.push((index, StepContext::new(run_state, index, copy_index, stop, input_state, output_state)));
        }
    }
    contexts
}
