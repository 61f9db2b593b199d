//! The interface between an operator and its run.
//!
//! An operator's initialization is everything before its first call to receive or send rows. As in Kettle, no rows move
//! until every step is initialized, so an initialization error fails the run before any step has processed rows.

mod activity;
pub(super) mod channels;
mod receiving;
mod sending;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Instant;

use activity::Activity;
pub use activity::{InputQueuesHandle, StallDetector};
pub(crate) use receiving::InputState;
pub use receiving::{Input, MaterializedFields};
use samovar_core::batch::SharedValueStore;
use samovar_core::error::{StepError, StepResult, fail};
use samovar_core::parallel::{OrderedTaskSet, TaskContext};
use samovar_shared::names::is_same_name;
pub(crate) use sending::OutputState;
use tokio_util::sync::CancellationToken;

use crate::run::context::ExecutionContext;
use crate::run::state::RunState;
use crate::status::step::{CopyMetrics, Counter, StepStatus};

/// The context of one copy of one step.
pub struct StepContext {
    execution_context: ExecutionContext,
    step_index: usize,
    status: Arc<StepStatus>,
    copy_index: usize,
    copy_count: usize,
    is_ready: bool,
    busy_since: Instant,
    activity: Arc<Activity>,
    shared_values: SharedValueStore,
    pub(crate) receiving: InputState,
    pub(crate) sending: OutputState,
}

impl StepContext {
    pub(crate) fn new(
        run_state: &Arc<RunState>,
        step_index: usize,
        copy_index: usize,
        stop: CancellationToken,
        receiving: InputState,
        sending: OutputState,
    ) -> Self {
        let copy_count = run_state.plan.steps[step_index].copy_count;
        let status = run_state.progress.steps[step_index].clone();
        let partition =
            run_state.plan.steps[step_index].partitions.as_ref().map(|partitions| &*partitions.ids[copy_index]);
        let variables = samovar_io::environment::build_step_variables(
            &run_state.config.variables,
            &status.name,
            (copy_index, copy_count),
            partition,
        );
        let writer_name = if copy_count > 1 {
            format!("{:?} (copy {copy_index})", status.name)
        } else {
            format!("{:?}", status.name)
        };
        let writer = run_state.nesting.step_fork.add_branch().with_name(&writer_name);
        let mut execution_context = ExecutionContext::new(run_state, &status.name, variables, stop).with_writer(writer);
        if run_state.nesting.root.logs_as_kettle {
            execution_context = execution_context.with_log_subject(&format!("{}.{copy_index}", status.name));
        }
        let activity = execution_context.get_or_create_shared("", Activity::default);
        activity.activate();
        let busy_since = Instant::now();
        Self {
            execution_context,
            step_index,
            status,
            copy_index,
            copy_count,
            is_ready: false,
            busy_since,
            activity,
            shared_values: SharedValueStore::default(),
            receiving,
            sending,
        }
    }

    /// The zero-based index of this step copy.
    pub fn copy_index(&self) -> usize {
        self.copy_index
    }

    /// Makes this step connect to servers with the options in `variables`, such as `vfs.s3.accessKey`, instead of its own.
    pub fn configure_file_systems(&mut self, variables: &samovar_shared::variables::Variables) {
        self.execution_context.configure_file_systems(variables);
    }

    pub fn copy_count(&self) -> usize {
        self.copy_count
    }

    /// The runner counts read, written and rejected rows; an operator adds the others.
    pub fn add_to_counter(&self, counter: Counter, row_count: usize) {
        self.status.add_to_counter(self.copy_index, counter, row_count);
    }

    pub fn create_task_set<T: Send + 'static>(&self) -> OrderedTaskSet<T> {
        self.create_task_context().create_task_set()
    }

    pub fn create_task_context(&self) -> TaskContext {
        TaskContext {
            memory_pool: self.memory_pool().clone(),
            batch_rows: self.batch_rows(),
            semaphore: self.run_state.resources.task_permits.clone(),
            busy_nanos: self.status.busy_nanos.clone(),
            batch_size: self.receiving.input_queues.batch_size.clone(),
        }
    }

    /// Returns whether a blocking step is upstream of this one.
    pub fn is_after_blocking_step(&self) -> bool {
        let plan = &self.run_state.plan;
        let is_upstream = crate::graph::find_reachable(plan.steps.len(), self.step_index, &|step| {
            plan.steps[step].upstream_steps.clone()
        });
        let mut upstream_steps = plan.steps.iter().zip(is_upstream).filter(|(_, is_upstream)| *is_upstream);
        upstream_steps.any(|(step, _)| {
            step.implementation.has_type("BlockUntilStepsFinish") || step.implementation.has_type("BlockingStep")
        })
    }

    /// Stops the whole run without an error.
    pub fn stop_run(&self) {
        self.run_state.control.stop.cancel();
    }

    /// Stops the steps that have no input, and lets the others process the rows in flight.
    pub fn stop_sources(&self) {
        self.run_state.control.stop_sources();
    }

    /// Ends initialization and waits for all other steps to do so. A source step calls it before it reads anything.
    pub async fn wait_for_start(&mut self) -> StepResult {
        if !self.is_ready {
            self.finish_initialization();
            self.wait_idle(self.run_state.start_barrier.wait_until_open()).await?;
        }
        if *self.run_state.control.paused.borrow() {
            let mut paused = self.run_state.control.paused.subscribe();
            self.wait_idle(async { paused.wait_for(|paused| !paused).await.is_ok() }).await?;
        }
        if self.stop.is_cancelled() { Err(StepError::Stopped) } else { Ok(()) }
    }

    pub(crate) fn finish_initialization(&mut self) {
        if !std::mem::replace(&mut self.is_ready, true) {
            self.run_state.start_barrier.mark_copy_ready();
        }
    }

    /// Waits until every copy of step `name` has ended. Rows that arrive meanwhile are queued, and spilled if
    /// necessary.
    pub async fn wait_for_step(&mut self, name: &str) -> StepResult {
        self.wait_for_start().await?;
        let Some(step_index) = self.run_state.progress.steps.iter().position(|step| is_same_name(&step.name, name))
        else {
            // A preview runs only the steps upstream of the previewed step.
            if !self.io().allows_writes() {
                return Ok(());
            }
            fail!(InvalidSetting, "no step named {name:?} is running");
        };
        if step_index == self.step_index || self.run_state.plan.compute_downstream_flags(self.step_index)[step_index] {
            fail!(InvalidSetting, "{name:?} cannot finish before this step does, so waiting for it would deadlock");
        }
        let input_queues = self.receiving.input_queues.clone();
        let step = self.run_state.progress.steps[step_index].clone();
        self.wait_idle(input_queues.wait_with_spilling(step.ended.cancelled())).await?;
        if step.has_finished() { Ok(()) } else { Err(StepError::Stopped) }
    }

    /// Waits as [`Self::wait_for_step`] does, and returns the totals of one copy. `None` if that copy does not run.
    pub async fn wait_for_copy_metrics(&mut self, name: &str, copy_index: usize) -> StepResult<Option<CopyMetrics>> {
        let is_match =
            |step: &crate::run::plan::PlannedStep| is_same_name(&step.name, name) && copy_index < step.copy_count;
        let Some(step_index) = self.run_state.plan.steps.iter().position(is_match) else { return Ok(None) };
        self.wait_for_step(name).await?;
        let progress = &self.run_state.progress;
        Ok(Some(progress.steps[step_index].get_copy_metrics(copy_index, progress.start_time)))
    }

    /// Awaits `future`, excluding the wait from this step's busy time. Fails with `Stopped` if the step is cancelled.
    async fn wait_idle<T>(&mut self, future: impl Future<Output = T>) -> StepResult<T> {
        let _idle_guard = IdleGuard::begin(&self.status, &mut self.busy_since, &self.activity);
        self.execution_context.stop.run_until_cancelled(future).await.ok_or(StepError::Stopped)
    }
}

impl Deref for StepContext {
    type Target = ExecutionContext;

    fn deref(&self) -> &ExecutionContext {
        &self.execution_context
    }
}

impl Drop for StepContext {
    fn drop(&mut self) {
        self.status.add_busy_time(self.busy_since.elapsed());
        self.activity.deactivate();
    }
}

/// Excludes its lifetime from a step's busy time, even if the wait is cancelled.
struct IdleGuard<'a> {
    busy_since: &'a mut Instant,
    activity: &'a Activity,
}

impl<'a> IdleGuard<'a> {
    fn begin(status: &StepStatus, busy_since: &'a mut Instant, activity: &'a Activity) -> Self {
        status.add_busy_time(busy_since.elapsed());
        activity.deactivate();
        Self { busy_since, activity }
    }
}

impl Drop for IdleGuard<'_> {
    fn drop(&mut self) {
        *self.busy_since = Instant::now();
        self.activity.activate();
    }
}
