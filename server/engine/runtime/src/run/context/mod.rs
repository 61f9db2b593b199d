//! The run facilities that are common to steps and job entries.

mod binding;

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use samovar_core::error::{StepError, StepResult};
use samovar_core::log::Logger;
use samovar_core::memory::MemoryPool;
use samovar_io::{FileAccess, IoContext, WriterId};
use samovar_shared::document::Document;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

use crate::run::checkpoint::progress::EntryProgress;
use crate::run::state::{CompletionHook, RunState};
use crate::run::timeline::SpanIndex;

/// [`StepContext`](crate::StepContext) and [`EntryContext`](crate::EntryContext) both dereference to this. A clone can
/// be sent to another thread.
#[derive(Clone)]
pub struct ExecutionContext {
    pub(crate) run_state: Arc<RunState>,
    pub(crate) variables: Variables,
    pub(crate) stop: CancellationToken,
    /// The parent of the files that it calls, in the timeline.
    pub(crate) span: SpanIndex,
    /// `None` for a step.
    pub(crate) entry_progress: Option<Arc<EntryProgress>>,
    name: Arc<str>,
    logger: Logger,
    io: IoContext,
}

impl ExecutionContext {
    pub(crate) fn new(run_state: &Arc<RunState>, name: &str, variables: Variables, stop: CancellationToken) -> Self {
        let logger = run_state.logger.for_step(name);
        let io = run_state
            .create_io_context(logger.clone())
            .with_mounts(run_state.resources.mount_table.clone(), &variables);
        Self {
            run_state: run_state.clone(),
            variables,
            stop,
            span: run_state.nesting.span,
            entry_progress: None,
            name: name.into(),
            io,
            logger,
        }
    }

    /// Logs under `subject` instead of the step's name.
    pub(crate) fn with_log_subject(self, subject: &str) -> Self {
        Self { logger: self.logger.for_step(subject), ..self }
    }

    pub(crate) fn with_span(self, span: SpanIndex) -> Self {
        Self { span, ..self }
    }

    /// Registers its output paths under `writer`.
    pub(crate) fn with_writer(self, writer: WriterId) -> Self {
        Self { io: self.io.with_writer(writer), ..self }
    }

    pub(crate) fn configure_file_systems(&mut self, variables: &Variables) {
        self.io = self.io.clone().with_mounts(self.run_state.resources.mount_table.clone(), variables);
    }

    /// The name of the step or entry.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The lines of the run's log whose numbers are in `line_numbers`, in Kettle's layout.
    pub fn format_log_lines(&self, line_numbers: &std::ops::Range<u64>) -> String {
        let lines = self.logger().get_lines_since(line_numbers.start);
        lines
            .iter()
            .take_while(|line| line.sequence_number < line_numbers.end)
            .map(|line| samovar_core::log::format_kettle_line(line, self.name()))
            .collect()
    }

    pub fn document(&self) -> &Document {
        &self.run_state.config.document
    }

    /// The document's path, or `None` if it is unsaved.
    pub fn document_path(&self) -> Option<&Path> {
        self.run_state.config.path.as_deref()
    }

    pub fn variables(&self) -> &Variables {
        &self.variables
    }

    pub fn substitute(&self, text: &str) -> String {
        self.variables.substitute(text)
    }

    pub fn format_settings(&self) -> &FormatSettings {
        &self.run_state.config.format_settings
    }

    pub fn logger(&self) -> &Logger {
        &self.logger
    }

    pub fn io(&self) -> &IoContext {
        &self.io
    }

    pub fn files(&self) -> &FileAccess {
        self.io.files()
    }

    /// The JVM of the outermost run. It starts on first use.
    pub fn jvm(&self) -> &samovar_jvm::Jvm {
        &self.run_state.resources.jvm
    }

    /// Fails in a preview for which the user has not allowed Java code. Call it before running any such code.
    pub fn require_java_consent(&self) -> StepResult {
        let root = &self.run_state.nesting.root;
        if root.allows_java {
            return Ok(());
        }
        root.has_refused_java.store(true, std::sync::atomic::Ordering::Relaxed);
        Err(StepError::from_code(
            samovar_shared::error::ErrorCode::ReadOnly,
            "this step runs Java code, which can write files and tables even in a preview; to run it, confirm in the \
             editor's Data pane, or pass --allow-java",
        ))
    }

    /// Opens a dedicated connection to the document's database `name`.
    pub async fn open_database(&self, name: &str) -> StepResult<samovar_database::Database> {
        samovar_database::Database::open(name, self.document(), self.variables(), self.io(), self.logger(), self.jvm())
            .await
    }

    pub fn memory_pool(&self) -> &MemoryPool {
        &self.run_state.resources.memory_pool
    }

    /// The target number of rows per batch. Results must not depend on it.
    pub fn batch_rows(&self) -> usize {
        self.run_state.config.batch_rows
    }

    /// Returns the run-wide value of type `T` for `key`, calling `create` on first use.
    pub fn get_or_create_shared<T: Any + Send + Sync>(&self, key: &str, create: impl FnOnce() -> T) -> Arc<T> {
        self.run_state.resources.shared_objects.get_or_create(key, create)
    }

    /// As [`Self::get_or_create_shared`], but the value outlives the run if its caller runs the file once per batch.
    pub fn get_or_create_retained<T: Any + Send + Sync>(&self, key: &str, create: impl FnOnce() -> T) -> Arc<T> {
        self.run_state.nesting.retained_objects.get_or_create(key, create)
    }

    pub fn add_completion_hook(&self, hook: CompletionHook) {
        self.run_state.resources.completion_hooks.lock().push(hook);
    }

    /// Runs a long or blocking `operation` on a dedicated thread. Stopping the run detaches that thread, so an
    /// operation that may take seconds should poll [`ExecutionContext::stop_token`].
    pub fn run_blocking<T, F>(&self, operation: F) -> impl Future<Output = StepResult<T>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce() -> StepResult<T> + Send + 'static,
    {
        let stop = self.stop.clone();
        let task = tokio::task::spawn_blocking(operation);
        async move { stop.run_until_cancelled(task).await.ok_or(StepError::Stopped)?? }
    }

    /// Cancelled when this step or entry must stop. Calls that receive or send rows then return [`StepError::Stopped`],
    /// and an operator has half a second to clean up before it is dropped.
    pub fn stop_token(&self) -> &CancellationToken {
        &self.stop
    }

    pub async fn sleep(&self, duration: Duration) -> StepResult {
        if duration.is_zero() {
            return Ok(());
        }
        self.stop.run_until_cancelled(tokio::time::sleep(duration)).await.ok_or(StepError::Stopped)
    }
}
