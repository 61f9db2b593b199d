//! The parameters of a run.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use samovar_core::batch::Batch;
use samovar_core::error::{StepResult, fail};
use samovar_core::log::LogListener;
use samovar_core::memory::get_default_memory_limit;
use samovar_shared::api::run::LogLevel;
use samovar_shared::document::{Document, Kind};
use samovar_shared::names::find_nearest_name;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Variables;

use crate::analysis::loader::DocumentSource;
use crate::run::checkpoint::parameters::ParameterSnapshot;
use crate::run::checkpoint::{Checkpoint, CheckpointTarget};
use crate::run::registry::Registry;

/// Large enough to amortize the cost of sending a batch, small enough that a batch stays in a core's cache.
pub const DEFAULT_BATCH_ROWS: usize = 8192;

pub struct RunRequest {
    pub registry: &'static Registry,
    pub document: Document,
    /// The document's path. It is never read, but relative paths and the internal variables are derived from it.
    pub path: Option<PathBuf>,
    /// The base of relative paths, which overrides the document's directory.
    pub base_directory: Option<PathBuf>,
    /// The inherited variables: see [`samovar_io::environment::load_base_variables`].
    pub variables: Variables,
    pub parameters: Vec<(String, String)>,
    /// Kettle's positional command-line arguments.
    pub arguments: Vec<String>,
    /// The root directory of the file repository, for files that are called by name.
    pub repository: Option<PathBuf>,
    /// The file to which steps append what they would write to the standard output: Kettle's servlet output.
    pub stdout_path: Option<PathBuf>,
    /// Replaces the disk as the source of called files, so that a run can be that of an earlier commit.
    pub document_source: Option<DocumentSource>,
    /// The index of the job entry to start at instead of Start: see [`Self::set_start_entry`].
    pub(crate) start_entry: Option<usize>,
    /// Ignored for a transformation.
    pub checkpoint_target: CheckpointTarget,
    /// See [`Checkpoint::apply_to`].
    pub(crate) resumed_checkpoint: Option<Arc<Checkpoint>>,
    /// Empty unless the job is resumed, or is the partly completed callee of one that is.
    pub(crate) restored_parameters: Arc<ParameterSnapshot>,
    pub memory_limit: usize,
    pub batch_rows: usize,
    /// How many rows to sample from each step's output and rejected rows; in a job, how many finished entries to
    /// record.
    pub max_sample_rows: usize,
    /// How many rows to sample from each step's inputs; in a preview, only from those of the previewed step.
    pub max_input_sample_rows: usize,
    /// Ignored in a preview.
    pub sampled_steps: SampledSteps,
    pub preview: Option<Preview>,
    pub output_hook: Option<OutputHook>,
    /// Also log the lines that scripts look for in Kettle's log, and name a step `NAME.COPY` there.
    pub logs_as_kettle: bool,
    pub log_level: LogLevel,
    pub log_listener: Option<LogListener>,
}

impl RunRequest {
    pub fn new(document: Document, variables: Variables, registry: &'static Registry) -> Self {
        Self {
            registry,
            document,
            path: None,
            base_directory: None,
            variables,
            parameters: Vec::new(),
            arguments: Vec::new(),
            repository: None,
            stdout_path: None,
            document_source: None,
            start_entry: None,
            checkpoint_target: CheckpointTarget::None,
            resumed_checkpoint: None,
            restored_parameters: Arc::default(),
            memory_limit: get_default_memory_limit(),
            batch_rows: DEFAULT_BATCH_ROWS,
            max_sample_rows: 0,
            max_input_sample_rows: 0,
            sampled_steps: SampledSteps::All,
            preview: None,
            output_hook: None,
            logs_as_kettle: false,
            log_level: LogLevel::default(),
            log_listener: None,
        }
    }

    /// Makes the job start at the entry `name`, with a successful and otherwise empty result. Fails if that entry
    /// executes for every input row.
    pub fn set_start_entry(&mut self, name: &str) -> StepResult {
        let document = &self.document;
        if document.kind() != Kind::Job {
            fail!(InvalidSetting, "cannot start at {name:?}: only a job can start at an entry, not a transformation");
        }
        let Some(index) = document.find_step_index(name) else {
            match find_nearest_name(name, document.steps().iter().map(|entry| entry.name.as_str())) {
                Some(nearest) => fail!(InvalidSetting, "the job has no entry {name:?}; did you mean {nearest:?}?"),
                None => fail!(InvalidSetting, "the job has no entry {name:?}"),
            }
        };
        let element = &document.steps()[index].element;
        if ["exec_per_row", "run_every_row"].into_iter().any(|tag| element.get_flag(tag, false)) {
            fail!(
                InvalidSetting,
                "cannot start at {name:?}: it executes for every input row, and would receive no rows; start at the \
                 entry that produces them, or resume a failed run"
            );
        }
        self.start_entry = Some(index);
        Ok(())
    }
}

/// The steps whose rows are sampled. No field that reaches one is pruned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SampledSteps {
    All,
    /// The steps without an outgoing hop.
    Last,
    None,
}

/// A read-only run of one step and its upstream steps. It ends once the step has emitted
/// [`RunRequest::max_sample_rows`] rows, unless `runs_to_end` is set.
#[derive(Default)]
pub struct Preview {
    pub step: String,
    /// Stops each source step after this many rows. [`Run::is_truncated`](crate::Run::is_truncated) reports whether a
    /// source had more.
    pub max_source_rows: Option<u64>,
    /// Continues after the sample is full, so that every row is counted and a late failure is reported.
    pub runs_to_end: bool,
    /// Lets steps run Java code, which no preview can keep from writing.
    pub allows_java: bool,
    /// Rows cached from an earlier preview, by the name of the direct predecessor that sent them. They replace that
    /// step and its upstream steps.
    pub cached_inputs: Vec<(String, Vec<Batch>)>,
    pub pinned_outputs: Vec<PinnedOutput>,
}

/// Rows that replace a step and its upstream steps. They are distributed over the step's hops as its own rows would be.
#[derive(Clone)]
pub struct PinnedOutput {
    pub step: String,
    /// Each with the name of its target step, if the step routes rows.
    pub streams: Vec<(Option<String>, Batch)>,
}

/// Inspects each output batch of `step`, which is not sent until the future that `inspect` returns has resolved.
#[derive(Clone)]
pub struct OutputHook {
    pub step: String,
    pub inspect: Arc<dyn Fn(Batch, FormatSettings) -> BoxFuture<'static, ()> + Send + Sync>,
}
