//! The files and job entries that a run has executed, with their times and counters.

use samovar_shared::api::run::{Counters, StepState};
use serde::{Deserialize, Serialize};

/// The tree of the files and job entries that a run has executed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timeline {
    /// In order of start, so a parent precedes its children. The first is the file that was run. Empty if the run never
    /// started, or was recorded in format 1 of the history.
    pub spans: Vec<TimelineSpan>,
    /// The number of executions that are in no span, because the timeline was full.
    pub omitted_count: u64,
}

/// An execution of a file or of a job entry. The later iterations of a long loop share one span.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TimelineSpan {
    /// An index into [`Timeline::spans`]. An entry's parent is its job. A file's parent is the entry that called it, or
    /// the transformation whose step did.
    pub parent: Option<usize>,
    /// The name of the entry, transformation or job.
    pub name: String,
    pub kind: SpanKind,
    /// That of the latest execution to end, or `Running` if one is active.
    pub state: StepState,
    /// The time from the start of the run.
    pub start_ms: u64,
    /// From the start of the first execution to the end of the last, or to the latest update.
    pub duration_ms: u64,
    pub execution_count: u64,
    /// How many of those executions failed.
    pub failure_count: u64,
    /// Summed over the executions, including the files that they called. `read` counts the rows that source steps
    /// produced, and `written` those that sink steps accepted.
    pub counters: Counters,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SpanKind {
    /// A transformation or a job.
    File(FileLocation),
    Entry,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileLocation {
    pub path: String,
    /// If false, `path` is absolute, and the web UI cannot open the file.
    #[serde(default)]
    pub is_in_workspace: bool,
}
