//! Starts a run, and lets its owner observe and control it.

use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use samovar_core::error::StepError;
use samovar_core::executor::get_runtime;
use samovar_shared::api::run::{LogLine, RunCompletion, StepProgress};
use samovar_shared::document::{Document, Kind};
use samovar_shared::settings::MASKED_PASSWORD;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Origin;

use crate::run::logging::secrets::{read_document_secrets, register_secrets};
use crate::run::nesting::Caller;
use crate::run::nesting::ports::Ports;
use crate::run::plan::Plan;
use crate::run::request::RunRequest;
use crate::run::result::RunResult;
use crate::run::state::RunState;
use crate::run::supervisor::supervise_run;
use crate::status::samples::Samples;

/// A handle to a started run. Dropping it does not stop the run.
#[derive(Clone)]
pub struct Run {
    pub(crate) run_state: Arc<RunState>,
    pub(crate) completion: Shared<BoxFuture<'static, RunCompletion>>,
}

impl Run {
    pub fn start(request: RunRequest) -> Self {
        Self::launch(request, Ports::default(), None)
    }

    pub(crate) fn launch(mut request: RunRequest, ports: Ports, caller: Option<Caller>) -> Self {
        let path = request.path.as_deref();
        request.variables = samovar_io::environment::build_document_variables(
            &request.variables,
            &request.document,
            path,
            &request.parameters,
        );
        request.restored_parameters.restore_values(&mut request.variables, &request.parameters);
        let (plan, plan_error) = match read_document_secrets(&mut request)
            .and_then(|()| Plan::new(&request))
            .and_then(|plan| plan.with_ports(ports))
        {
            Ok(plan) => (plan.with_pruning(&request), None),
            Err(plan_error) => (Plan::default(), Some(plan_error)),
        };
        let run_state = Arc::new(RunState::new(request, plan, caller.as_ref()));
        register_secrets(&run_state);
        let task = get_runtime().spawn(supervise_run(run_state.clone(), plan_error));
        let completion = task.map(|task_result| task_result.expect("the supervisor catches panics")).boxed().shared();
        Self { run_state, completion }
    }

    pub fn document(&self) -> &Document {
        &self.run_state.config.document
    }

    pub fn path(&self) -> Option<&Path> {
        self.run_state.config.path.as_deref()
    }

    /// Waits for a run that did not succeed, and returns its first failure as an error of the calling step.
    pub async fn get_first_error(&self) -> StepError {
        let name = self.document().name();
        match self.wait().await.failures.into_iter().next() {
            Some(cause) => cause.in_callee(&name).into(),
            None => StepError::new(format!("{name:?} failed")),
        }
    }

    /// Returns the result passed to the caller. It is complete once the run has ended.
    pub fn get_result(&self) -> RunResult {
        self.run_state.nesting.result.lock().clone()
    }

    /// Returns the latest run that the job entry `entry_name` has started.
    pub fn get_called_run(&self, entry_name: &str) -> Option<Self> {
        self.run_state.progress.entries.get_called_run(self.run_state.config.document.find_step_index(entry_name)?)
    }

    /// Returns the name and success of the first [`RunRequest::max_sample_rows`] job entries to finish, in that order.
    pub fn list_finished_entries(&self) -> Vec<(String, bool)> {
        self.run_state.progress.entries.list_finished(&self.run_state.config.document)
    }

    pub async fn wait(&self) -> RunCompletion {
        self.completion.clone().await
    }

    /// Returns the progress of every step that runs, or every entry that has started, in file order.
    pub fn get_progress(&self) -> Vec<StepProgress> {
        if self.run_state.config.document.kind() == Kind::Job {
            return self.run_state.progress.entries.get_progress(&self.run_state.config.document);
        }
        let has_started = self.run_state.start_barrier.is_open();
        self.run_state
            .progress
            .steps
            .iter()
            .map(|step| step.get_progress(self.run_state.progress.start_time, has_started))
            .collect()
    }

    /// Returns the rows sampled so far for `step_name`.
    pub fn get_samples(&self, step_name: &str) -> Option<Samples> {
        self.run_state
            .progress
            .steps
            .iter()
            .find(|status| status.name == step_name)
            .map(|status| status.samples.lock().clone())
    }

    /// Returns the retained log lines numbered `first_number` or later.
    pub fn get_log_lines_since(&self, first_number: u64) -> Vec<LogLine> {
        self.run_state.logger.get_lines_since(first_number)
    }

    /// Redacts from `text` every value that the run has used as a password.
    pub fn redact_secrets(&self, text: &str) -> String {
        self.run_state.logger.redact_secrets(text)
    }

    /// Masks in the row value `text` each secret of the project file that the run has read.
    pub fn mask_project_secrets(&self, text: String) -> String {
        let variables = &self.run_state.config.variables;
        let names =
            variables.project().secrets.keys().filter(|name| variables.get_origin(name) == Some(Origin::Secret));
        let values = names.map(|name| variables.substitute(variables.get(name).unwrap_or_default()));
        values.filter(|value| !value.is_empty()).fold(text, |text, value| text.replace(&value, MASKED_PASSWORD))
    }

    /// The settings for formatting this run's values.
    pub fn format_settings(&self) -> &FormatSettings {
        &self.run_state.config.format_settings
    }

    /// Returns whether planning failed, or a step failed during initialization.
    pub fn has_failed_to_start(&self) -> bool {
        self.run_state.start_barrier.has_failed()
    }

    /// Returns whether a preview stopped a source before its last row.
    pub fn is_truncated(&self) -> bool {
        self.run_state.control.is_truncated()
    }

    /// Returns whether a preview failed because [`Preview::allows_java`](crate::Preview::allows_java) was not set.
    pub fn needs_java_consent(&self) -> bool {
        self.run_state.nesting.root.has_refused_java.load(std::sync::atomic::Ordering::Relaxed)
    }

    /// Supplies the path of a [`CheckpointTarget::Deferred`](crate::CheckpointTarget::Deferred), and writes the checkpoint.
    /// The run may already have ended.
    pub fn set_checkpoint_path(&self, path: std::path::PathBuf) {
        self.run_state.nesting.root.checkpointer.set_path(path, &self.run_state.logger);
    }

    pub fn set_paused(&self, is_paused: bool) {
        self.run_state.control.paused.send_replace(is_paused);
    }

    /// Stops the run within one second.
    pub fn stop(&self) {
        self.run_state.control.interrupt();
    }
}
