//! Nested runs: what a called file inherits, and how variables propagate to parent jobs.

pub(crate) mod ports;
pub(super) mod row_totals;
mod tracking;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use futures_util::FutureExt;
use parking_lot::Mutex;
use samovar_core::error::{StepResult, fail};
use samovar_core::log::Logger;
use samovar_io::{Fork, WriterId};
use samovar_shared::api::run::{Counters, RunStatus};
use samovar_shared::document::{Kind, Step};
use samovar_shared::error::Failure;
use samovar_shared::steps::Callee;
use samovar_shared::variables::{Origin, Variables};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::analysis::loader::{DocumentLoader, LoadedDocument};
use crate::run::checkpoint::Checkpointer;
use crate::run::checkpoint::parameters::ParameterSnapshot;
use crate::run::checkpoint::progress::EntryProgress;
use crate::run::context::ExecutionContext;
use crate::run::handle::Run;
use crate::run::logging::table_recorder::LogBatch;
use crate::run::nesting::ports::Ports;
use crate::run::nesting::row_totals::add_counters;
use crate::run::plan::resolve_copy_count;
use crate::run::request::RunRequest;
use crate::run::result::RunResult;
use crate::run::state::{RunState, SharedObjects};
use crate::run::timeline::{SpanIndex, SpanSubject, TimelineRecorder};

/// Real projects nest four or five levels. Exceeding this limit indicates unbounded recursion.
const MAX_NESTING_DEPTH: usize = 64;
/// A file that calls itself twice doubles its runs at each level, long before it reaches the depth limit.
const MAX_CALLED_STEPS: usize = 20_000;

/// A request to run another file.
pub struct CallRequest {
    pub file: LoadedDocument,
    pub inherited: InheritedVariables,
    pub arguments: Vec<String>,
    /// The input of its Get rows from result and Get files from result steps, or of a job's Start entry.
    pub previous_result: RunResult,
    /// The caller's logger, unless the run has its own log file or level.
    pub logger: Logger,
    pub ports: Ports,
    /// The values of [`ExecutionContext::get_or_create_retained`], which several calls may share.
    pub retained_objects: Arc<SharedObjects>,
}

pub struct InheritedVariables {
    pub variables: Variables,
    /// Values for the parameters that the called file declares. Later ones take precedence, and an empty one keeps the
    /// default.
    pub parameters: Vec<(String, String)>,
    /// A parameter that has no value in `parameters` takes the variable of its name, before its default.
    pub should_fill_parameters: bool,
}

/// Which parent jobs a variable is set in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableScope {
    /// This many of the nearest jobs, which must exist.
    Jobs(usize),
    AllJobs,
    /// All jobs, and also called files that do not inherit all variables.
    Global,
}

/// The state that a called run inherits from the step or entry that starts it.
pub(crate) struct Caller {
    pub run_state: Arc<RunState>,
    pub stop: CancellationToken,
    pub logger: Logger,
    span: SpanIndex,
    previous_result: RunResult,
    retained_objects: Arc<SharedObjects>,
    writer: WriterId,
    /// `None` if the caller is a step.
    entry: Option<Arc<EntryProgress>>,
}

/// A run's position in the call tree.
pub(crate) struct NestingState {
    /// Weak, because a job retains its called runs for inspection in the web UI.
    parent: Weak<RunState>,
    caller_stop: Option<CancellationToken>,
    /// The execution of the job entry that called this run.
    pub calling_entry: Option<Arc<EntryProgress>>,
    /// Set if a step is among the callers. A resumed run repeats that step's whole transformation.
    is_called_by_step: bool,
    pub root: Arc<RootRunState>,
    pub span: SpanIndex,
    /// The calling step or entry, in the registry of output paths.
    pub writer: WriterId,
    /// A transformation's step copies are the branches of this fork.
    pub step_fork: Fork,
    /// The current variables of a job.
    pub variables: Mutex<Variables>,
    pub explicit_parameters: Vec<(String, String)>,
    pub restored_parameters: Arc<ParameterSnapshot>,
    arguments: Vec<String>,
    pub previous_result: RunResult,
    pub result: Mutex<RunResult>,
    pub retained_objects: Arc<SharedObjects>,
    /// The summed row totals of the runs that this one has called and that have ended.
    pub called_run_totals: Mutex<Counters>,
    /// Set if the file has log tables.
    pub log_batch: OnceLock<LogBatch>,
}

/// State shared by the outermost run and all runs nested in it.
pub(crate) struct RootRunState {
    pub loader: DocumentLoader,
    pub timeline: TimelineRecorder,
    pub checkpointer: Checkpointer,
    pub secret_cache: crate::run::logging::secrets::SecretCache,
    pub logs_as_kettle: bool,
    /// False in a preview for which the user has not allowed Java code.
    pub allows_java: bool,
    pub has_refused_java: AtomicBool,
    base_directory: Option<PathBuf>,
    /// The equivalent of Java's system properties.
    system_variables: Mutex<Variables>,
    has_unsupported: AtomicBool,
    /// A permit for each copy of each step of the called files that are running.
    step_permits: Arc<Semaphore>,
}

impl NestingState {
    pub fn new(request: &RunRequest, caller: Option<&Caller>) -> Self {
        let create_root = || {
            let mut system_variables = request.variables.clone();
            request.document.parameters().iter().for_each(|parameter| system_variables.remove(&parameter.name));
            Arc::new(RootRunState {
                loader: DocumentLoader::new(request.repository.clone()).with_source(request.document_source.clone()),
                timeline: TimelineRecorder::new(),
                checkpointer: Checkpointer::new(request),
                secret_cache: Default::default(),
                logs_as_kettle: request.logs_as_kettle,
                allows_java: request.preview.as_ref().is_none_or(|preview| preview.allows_java),
                has_refused_java: AtomicBool::new(false),
                base_directory: request.base_directory.clone(),
                system_variables: Mutex::new(system_variables),
                has_unsupported: AtomicBool::new(false),
                step_permits: Arc::new(Semaphore::new(MAX_CALLED_STEPS)),
            })
        };
        let writer = caller.map(|caller| caller.writer.clone()).unwrap_or_default();
        let root = caller.map_or_else(create_root, |caller| caller.run_state.nesting.root.clone());
        let span = root.timeline.record_start(SpanSubject {
            parent: caller.and_then(|caller| caller.span),
            name: request.document.name(),
            path: Some(request.path.clone().unwrap_or_default()),
        });
        Self {
            step_fork: Fork::new(&writer),
            writer,
            parent: caller.map(|caller| Arc::downgrade(&caller.run_state)).unwrap_or_default(),
            caller_stop: caller.map(|caller| caller.stop.clone()),
            root,
            span,
            calling_entry: caller.and_then(|caller| caller.entry.clone()),
            is_called_by_step: caller
                .is_some_and(|caller| caller.entry.is_none() || caller.run_state.nesting.is_called_by_step),
            variables: Mutex::new(request.variables.clone()),
            explicit_parameters: request.parameters.clone(),
            restored_parameters: request.restored_parameters.clone(),
            arguments: request.arguments.clone(),
            previous_result: caller.map(|caller| caller.previous_result.clone()).unwrap_or_default(),
            result: Mutex::default(),
            retained_objects: caller.map(|caller| caller.retained_objects.clone()).unwrap_or_default(),
            called_run_totals: Mutex::default(),
            log_batch: OnceLock::new(),
        }
    }

    /// Returns the parent job's batch number, if that job passes it down. A number passed to that job takes precedence.
    pub fn get_passed_batch_number(&self) -> Option<i64> {
        let job = self.parent.upgrade().filter(|job| job.config.document.root().get_flag("pass_batchid", false))?;
        job.nesting.get_passed_batch_number().or_else(|| Some(job.get_logged_batch()?.number))
    }

    /// Adds the row totals of this run, which has ended, to those of its caller.
    pub fn report_row_totals(&self, totals: Counters) {
        if let Some(parent) = self.parent.upgrade() {
            let mut sum = parent.nesting.called_run_totals.lock();
            *sum = add_counters(*sum, totals);
        }
    }

    pub fn is_outermost(&self) -> bool {
        self.caller_stop.is_none()
    }

    /// Returns whether this run's position is saved in a checkpoint.
    pub fn is_checkpointed(&self) -> bool {
        !self.is_called_by_step && self.root.checkpointer.is_enabled()
    }

    pub fn is_caller_stopped(&self) -> bool {
        self.caller_stop.as_ref().is_some_and(CancellationToken::is_cancelled)
    }

    pub fn has_unsupported(&self) -> bool {
        self.root.has_unsupported.load(Ordering::Relaxed)
    }
}

/// Returns `run_state` followed by its ancestors.
fn iter_ancestors(run_state: &Arc<RunState>) -> impl Iterator<Item = Arc<RunState>> {
    std::iter::successors(Some(run_state.clone()), |run_state| run_state.nesting.parent.upgrade())
}

impl ExecutionContext {
    /// Reads the file that a step or entry calls.
    pub fn load_document(&self, callee: &Callee) -> StepResult<LoadedDocument> {
        self.run_state
            .nesting
            .root
            .loader
            .load(callee, self.variables(), self.io())
            .inspect(|file| self.track_called_file(file))
    }

    /// The root of the run's file repository.
    pub fn get_repository(&self) -> Option<&Path> {
        self.run_state.nesting.root.loader.get_repository(self.variables())
    }

    /// Kettle's positional command-line arguments.
    pub fn arguments(&self) -> &[String] {
        &self.run_state.nesting.arguments
    }

    /// Returns what a called file inherits when `assignments` are listed for it (StepWithMappingMeta.activateParams).
    ///
    /// Each assignment sets the parameter of that name, or else a variable. Unless `inherits_all`, the only other
    /// variables that the file sees are the global ones.
    pub fn build_inherited_variables(
        &self,
        assignments: Vec<(String, String)>,
        inherits_all: bool,
    ) -> InheritedVariables {
        let mut variables = self.variables.clone();
        if !inherits_all {
            let system_variables = self.run_state.nesting.root.system_variables.lock();
            let local_variables = self
                .variables
                .iter()
                .filter(|(name, ..)| !name.starts_with("Internal.") && system_variables.get(name).is_none());
            local_variables.for_each(|(name, ..)| variables.remove(name));
        }
        assignments.iter().for_each(|(name, value)| variables.set(name, value, Origin::Supplied));
        InheritedVariables { variables, parameters: assignments, should_fill_parameters: inherits_all }
    }

    /// Sets a variable for entries that start later, or unsets it if `value` is `None`.
    pub fn set_variable(&self, name: &str, value: Option<&str>, variable_scope: VariableScope) -> StepResult {
        if name.is_empty() {
            fail!(InvalidSetting, "a variable has no name");
        }
        crate::run::logging::secrets::register_assigned_secrets(&self.run_state, name, value.unwrap_or_default());
        self.track_assignment(name, value, variable_scope);
        let assign = |variables: &Mutex<Variables>| match value {
            Some(value) => variables.lock().set(name, value, Origin::Set),
            None => variables.lock().remove(name),
        };
        let required_count = if let VariableScope::Jobs(job_count) = variable_scope { Some(job_count) } else { None };
        let jobs = iter_ancestors(&self.run_state).filter(|run_state| run_state.config.document.kind() == Kind::Job);
        let assigned_count =
            jobs.take(required_count.unwrap_or(usize::MAX)).inspect(|job| assign(&job.nesting.variables)).count();
        if variable_scope == VariableScope::Global {
            assign(&self.run_state.nesting.root.system_variables);
        }
        if required_count.is_some_and(|required_count| assigned_count < required_count) {
            fail!(
                InvalidSetting,
                "cannot set {name:?}: there is no parent job at that level; make it valid in the root job"
            );
        }
        Ok(())
    }

    /// Returns the number of jobs among this run and its ancestors.
    pub fn get_job_depth(&self) -> usize {
        iter_ancestors(&self.run_state).filter(|run_state| run_state.config.document.kind() == Kind::Job).count()
    }

    /// Builds a call that passes only `inherited` and this run's arguments.
    pub fn build_call(&self, file: LoadedDocument, inherited: InheritedVariables) -> CallRequest {
        let arguments = self.arguments().to_vec();
        let logger = self.logger().clone();
        CallRequest {
            file,
            inherited,
            arguments,
            logger,
            previous_result: RunResult::default(),
            ports: Ports::default(),
            retained_objects: Arc::default(),
        }
    }

    /// Starts a run that shares this run's memory pool, access mode and log, and that stops when this step or entry
    /// does.
    pub fn start_call(&self, call_request: CallRequest) -> StepResult<Run> {
        let CallRequest {
            file: LoadedDocument { document, path },
            inherited,
            arguments,
            previous_result,
            logger,
            ports,
            retained_objects,
        } = call_request;
        if document.kind() == Kind::Job
            && iter_ancestors(&self.run_state).any(|ancestor| ancestor.config.path.as_ref() == Some(&path))
        {
            fail!(
                InvalidSetting,
                "{} is already running as a parent of this entry, and a job cannot call itself",
                path.display()
            );
        }
        if iter_ancestors(&self.run_state).count() >= MAX_NESTING_DEPTH {
            fail!(ResourceLimit, "files call one another more than {MAX_NESTING_DEPTH} deep, at {}", path.display());
        }
        let get_copy_count =
            |step: &Step| resolve_copy_count(&document, step, &inherited.variables).unwrap_or(1) as u32;
        let copy_count = document.steps().iter().map(get_copy_count).sum();
        let Ok(permit) = self.run_state.nesting.root.step_permits.clone().try_acquire_many_owned(copy_count) else {
            fail!(
                ResourceLimit,
                "called files would run more than {MAX_CALLED_STEPS} steps at once, at {}",
                path.display()
            );
        };
        let InheritedVariables { variables, parameters, should_fill_parameters } = inherited;
        let parameters = document.parameters().into_iter().filter_map(|parameter| {
            let explicit_value =
                parameters.iter().rfind(|(name, _)| *name == parameter.name).map(|(_, value)| value.as_str());
            let value =
                explicit_value.or(variables.get(&parameter.name).filter(|_| should_fill_parameters))?.to_owned();
            Some((parameter.name, value))
        });
        let resumed_job = self.entry_progress.as_ref().and_then(|entry| entry.state.lock().calls.job.clone());
        let request = RunRequest {
            restored_parameters: resumed_job.map(|job| job.parameters.clone()).unwrap_or_default(),
            parameters: parameters.filter(|(_, value)| !value.is_empty()).collect(),
            path: Some(path),
            base_directory: self.run_state.nesting.root.base_directory.clone(),
            arguments,
            batch_rows: self.run_state.config.batch_rows,
            ..RunRequest::new(document, variables.clone(), self.run_state.config.registry)
        };
        let writer = self.files().writer().clone();
        let caller = Caller {
            run_state: self.run_state.clone(),
            stop: self.stop.clone(),
            logger,
            span: self.span,
            previous_result,
            retained_objects,
            writer,
            entry: self.entry_progress.clone(),
        };
        let run = Run::launch(request, ports, Some(caller));
        samovar_core::executor::get_runtime().spawn(run.completion.clone().map(|_| drop(permit)));
        Ok(run)
    }

    /// Waits for a run that [`ExecutionContext::start_call`] started.
    ///
    /// A file that needs an unsupported feature stops all its ancestor runs, so that a failure hop does not treat that
    /// as an ordinary failure.
    pub async fn wait_for_result(&self, run: &Run) -> RunResult {
        let completion = run.wait().await;
        if completion.status == RunStatus::Unsupported {
            end_as_unsupported(&self.run_state, completion.failures);
        }
        run.get_result()
    }
}

/// Stops the run of `run_state` and all its ancestors, with the status `Unsupported`.
pub(crate) fn end_as_unsupported(run_state: &Arc<RunState>, failures: Vec<Failure>) {
    if !run_state.nesting.root.has_unsupported.swap(true, Ordering::Relaxed)
        && let Some(outermost) = iter_ancestors(run_state).last()
    {
        outermost.progress.failures.lock().extend(failures);
        outermost.control.stop.cancel();
    }
}
