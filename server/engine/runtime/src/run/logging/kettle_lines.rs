//! The lines of Kettle's log that users' scripts look for. They are written under Pan, Kitchen and Carte; other
//! runs log only the step summaries of called transformations, at the Detailed level.

use samovar_shared::api::run::{Counters, LogLevel, StepState};
use samovar_shared::document::Kind;

use crate::run::state::RunState;

pub(crate) fn log_run_start(run_state: &RunState) {
    match run_state.config.document.kind() {
        _ if !run_state.nesting.root.logs_as_kettle => {}
        Kind::Job => run_state.logger.notice("Start of job execution"),
        Kind::Transformation => {
            run_state
                .logger
                .notice(format!("Dispatching started for transformation [{}]", run_state.config.document.name()));
        }
    }
}

/// Logs one summary for each step, totalled over its copies.
pub(crate) fn log_run_end(run_state: &RunState) {
    let logs_as_kettle = run_state.nesting.root.logs_as_kettle;
    if !logs_as_kettle && (run_state.nesting.is_outermost() || !run_state.logger.is_enabled(LogLevel::Detailed)) {
        return;
    }
    for step in run_state.progress.steps.iter().map(|step| step.get_progress(run_state.progress.start_time, true)) {
        let Counters { input, output, read, written, updated, rejected } = step.counters;
        let error_count = rejected + u64::from(step.state == StepState::Failed);
        let level =
            if step.counters == Counters::default() && error_count == 0 { LogLevel::Detailed } else { LogLevel::Basic };
        let summary =
            format!("Finished processing (I={input}, O={output}, R={read}, W={written}, U={updated}, E={error_count})");
        if logs_as_kettle {
            run_state.logger.for_step(&format!("{}.0", step.name)).write(level, &summary);
        } else {
            run_state.logger.for_step(&step.name).write(LogLevel::Detailed, &summary);
        }
    }
    if logs_as_kettle && run_state.config.document.kind() == Kind::Job {
        run_state.logger.notice("Job execution finished");
    }
}
