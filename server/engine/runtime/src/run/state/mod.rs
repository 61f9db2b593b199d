//! The state that all steps or entries of one run share.

mod config;
mod control;
mod resources;

use std::sync::Arc;
use std::time::Instant;

use config::RunConfig;
use control::{RunControl, StartBarrier};
use parking_lot::Mutex;
use resources::RunResources;
pub use resources::{CompletionHook, SharedObjects};
use samovar_core::log::Logger;
use samovar_io::IoContext;
use samovar_shared::api::run::LogLevel;
use samovar_shared::error::Failure;

use crate::run::job::JobEntryStatuses;
use crate::run::nesting::{Caller, NestingState};
use crate::run::plan::Plan;
use crate::run::request::RunRequest;
use crate::run::step::channels::create_step_statuses;
use crate::status::step::StepStatus;

pub(crate) struct RunState {
    pub config: RunConfig,
    pub plan: Plan,
    pub nesting: NestingState,
    pub resources: RunResources,
    pub start_barrier: StartBarrier,
    pub control: RunControl,
    pub progress: RunProgress,
    pub logger: Logger,
}

/// The run's start time, step and entry statuses, and failures.
pub(crate) struct RunProgress {
    pub start_time: Instant,
    /// In the order of the plan's steps. Empty for a job.
    pub steps: Vec<Arc<StepStatus>>,
    pub entries: JobEntryStatuses,
    /// The recorded failures, with secrets redacted.
    pub failures: Mutex<Vec<Failure>>,
}

impl RunState {
    pub fn new(mut request: RunRequest, plan: Plan, caller: Option<&Caller>) -> Self {
        let parent = caller.map(|caller| &*caller.run_state);
        let logger = match caller {
            Some(caller) => caller.logger.clone(),
            None => Logger::new(request.log_level, request.log_listener.take()),
        };
        let config = RunConfig::new(&request, parent.map(|parent| &parent.config));
        let control =
            caller.map_or_else(RunControl::default, |caller| caller.run_state.control.create_child(&caller.stop));
        Self {
            nesting: NestingState::new(&request, caller),
            resources: match parent {
                Some(parent) => parent.resources.create_child(),
                None => RunResources::new(request.memory_limit, &config, &logger, &control.stop),
            },
            start_barrier: StartBarrier::new(plan.steps.iter().map(|step| step.copy_count).sum()),
            control,
            progress: RunProgress {
                start_time: Instant::now(),
                steps: create_step_statuses(&plan, &request),
                entries: JobEntryStatuses::new(&request),
                failures: Mutex::default(),
            },
            config,
            logger,
            plan,
        }
    }

    pub fn create_io_context(&self, logger: Logger) -> IoContext {
        IoContext::new(&self.config.base_directory, self.config.access_mode, logger)
            .with_project(&self.config.variables)
            .with_stdout_path(self.config.stdout_path.clone())
    }

    /// Logs `failure`, and adds it to the failures of the run.
    pub fn record_failure(&self, failure: Failure) {
        let logger = failure.step.as_deref().map_or_else(|| self.logger.clone(), |step| self.logger.for_step(step));
        logger.write(LogLevel::Error, &failure.message);
        self.progress.failures.lock().push(logger.redact_failure(failure));
    }
}
