//! Row counts for rates, without the rows that are still queued.
//!
//! A fast step immediately fills the queues of a slow downstream step, so its counters overstate the run's throughput.

use std::collections::HashMap;

use samovar_shared::api::run::{StepProgress, StepState};

/// The rows of one step that downstream steps have processed too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DrainedRows {
    pub row_count: u64,
    /// One count for each entry of [`StepProgress::sent_row_counts`].
    pub hop_row_counts: Vec<u64>,
}

/// Returns the number of rows that `step` has processed. `input` and `output` are a fallback, because they include
/// header lines.
pub fn count_processed_rows(step: &StepProgress) -> u64 {
    let counters = step.counters;
    step.processed_row_count.unwrap_or_else(|| match counters.read.max(counters.written) {
        0 => counters.input.max(counters.output),
        row_count => row_count,
    })
}

/// Returns one entry for each of `steps`. A step's backlog is split among its upstream steps in proportion to the rows
/// that they sent.
pub fn count_drained_rows(steps: &[StepProgress]) -> Vec<DrainedRows> {
    let indexes: HashMap<&str, usize> = steps.iter().enumerate().map(|(index, step)| (&*step.name, index)).collect();
    let mut upstream_indexes = vec![Vec::new(); steps.len()];
    let mut received_counts = vec![0; steps.len()];
    let mut unvisited_target_counts = vec![0; steps.len()];
    for (index, step) in steps.iter().enumerate() {
        for (target, sent_count) in &step.sent_row_counts {
            let Some(&target) = indexes.get(&**target) else { continue };
            upstream_indexes[target].push(index);
            received_counts[target] += sent_count;
            unvisited_target_counts[index] += 1;
        }
    }

    // Visits the steps in reverse topological order.
    let mut ready_indexes: Vec<usize> = (0..steps.len()).filter(|index| unvisited_target_counts[*index] == 0).collect();
    let mut backlogs = vec![0; steps.len()];
    let mut drained = vec![DrainedRows::default(); steps.len()];
    while let Some(index) = ready_indexes.pop() {
        let step = &steps[index];
        let drain_hop = |(target, sent_count): &(String, u64)| {
            let compute_backlog_share =
                |&target: &usize| scale_count(*sent_count, backlogs[target], received_counts[target]);
            sent_count - indexes.get(&**target).map_or(0, compute_backlog_share)
        };
        let hop_row_counts: Vec<u64> = step.sent_row_counts.iter().map(drain_hop).collect();
        let sent_count: u64 = step.sent_row_counts.iter().map(|(_, sent_count)| sent_count).sum();
        let processed_count = count_processed_rows(step);
        // A row that is copied to several hops is one row of this step.
        let queued_count = scale_count(sent_count - hop_row_counts.iter().sum::<u64>(), processed_count, sent_count);
        let unread_count = match step.state {
            StepState::Finished => 0,
            _ => received_counts[index].saturating_sub(processed_count),
        };
        backlogs[index] = unread_count + queued_count;
        drained[index] = DrainedRows { row_count: processed_count - queued_count, hop_row_counts };
        for &upstream_index in &upstream_indexes[index] {
            unvisited_target_counts[upstream_index] -= 1;
            if unvisited_target_counts[upstream_index] == 0 {
                ready_indexes.push(upstream_index);
            }
        }
    }
    drained
}

/// Multiplies `count` by `numerator / denominator`, capped at 1.
fn scale_count(count: u64, numerator: u64, denominator: u64) -> u64 {
    let product = u128::from(count) * u128::from(numerator.min(denominator));
    product.checked_div(denominator.into()).unwrap_or(0) as u64
}
