//! Runs a transformation or a job. Entry points: [`Run::start`], and [`StepContext`] for operators.
//!
//! Each step copy is one task. The runner owns queues, copies, row distribution, counters, error hops and cancellation.
//! It does not depend on the behaviour of any step type.
//!
//! Each module depends only on those before it: `graph`, `status`, `stream`, `analysis`, `run`, `external_resources`,
//! `explanation`.

mod analysis;
mod explanation;
mod external_resources;
mod graph;
mod run;
mod status;
mod stream;

pub use analysis::call_tree::list_running_steps;
pub use analysis::loader::{DocumentSource, LoadedDocument};
pub use analysis::support::{Blocker, CallTreeAnalyzer, SupportReport};
pub use explanation::{ExplainedStep, explain_plan};
pub use external_resources::list_run_resources;
pub use run::checkpoint::{Checkpoint, CheckpointTarget};
pub use run::context::ExecutionContext;
pub use run::handle::Run;
pub use run::job::EntryContext;
pub use run::nesting::ports::{Ports, StreamMapping};
pub use run::nesting::{CallRequest, InheritedVariables, VariableScope};
pub use run::registry::{ActionRegistration, FieldAccess, OperatorRegistration, Registry};
pub use run::request::{DEFAULT_BATCH_ROWS, OutputHook, PinnedOutput, Preview, RunRequest, SampledSteps};
pub use run::result::{ResultFile, RunResult};
pub use run::state::{CompletionHook, SharedObjects};
pub use run::step::{Input, InputQueuesHandle, MaterializedFields, StallDetector, StepContext};
pub use run::timeline::{Span, SpanSubject};
pub use status::samples::{Sample, Samples};
pub use status::step::{CopyMetrics, Counter};
pub use stream::batch_output::{BatchOutput, ProcessedBatch, Target};
