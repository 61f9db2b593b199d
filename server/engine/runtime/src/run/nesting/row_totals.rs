//! The row counters of a whole run, as reported for the job entry that called it.
//!
//! They are separate from [`RunResult::counters`](crate::RunResult), which follow Kettle's log table settings.

use samovar_shared::api::run::{Counters, StepState};
use samovar_shared::document::Kind;

use crate::run::state::RunState;

pub(crate) fn add_counters(left: Counters, right: Counters) -> Counters {
    Counters {
        input: left.input + right.input,
        output: left.output + right.output,
        read: left.read + right.read,
        written: left.written + right.written,
        updated: left.updated + right.updated,
        rejected: left.rejected + right.rejected,
    }
}

pub(crate) fn format_counters(counters: Counters) -> String {
    let Counters { input, output, read, written, updated, rejected } = counters;
    format!("read={read}, written={written}, input={input}, output={output}, updated={updated}, rejected={rejected}")
}

impl RunState {
    /// For a transformation, `read` counts the rows that its source steps produced and `written` those that its sink
    /// steps accepted. The other counters are sums over all steps, including those of nested transformations.
    /// For a job, each counter is the sum over its entries.
    pub(crate) fn get_row_totals(&self) -> Counters {
        if self.config.document.kind() == Kind::Job {
            let entries = self.progress.entries.get_progress(&self.config.document);
            return entries.iter().map(|entry| entry.counters).fold(Counters::default(), add_counters);
        }
        let step_totals = self.plan.steps.iter().zip(&self.progress.steps).map(|(step, status)| {
            let progress = status.get_progress(self.progress.start_time, true);
            let counters = progress.counters;
            let is_source = step.upstream_steps.is_empty();
            let is_sink = step.hops.iter().all(|hop| hop.is_error_hop);
            let emitted_count = status.samples.lock().output.total_row_count;
            let accepted_count = if is_source || progress.state != StepState::Finished {
                emitted_count
            } else {
                counters.read.saturating_sub(counters.rejected)
            };
            Counters {
                read: if is_source { emitted_count } else { 0 },
                written: if is_sink { accepted_count } else { 0 },
                ..counters
            }
        });
        let nested_totals = Counters { read: 0, written: 0, ..*self.nesting.called_run_totals.lock() };
        step_totals.fold(nested_totals, add_counters)
    }
}
