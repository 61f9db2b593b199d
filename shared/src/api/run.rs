//! The progress, result and log of a run.

use serde::{Deserialize, Serialize};

use crate::error::Failure;
pub use crate::settings::LogLevel;

/// Kettle's six row counters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Counters {
    /// Read from a file or database.
    pub input: u64,
    /// Written to a file or database.
    pub output: u64,
    /// Read from upstream steps.
    pub read: u64,
    /// Written to downstream steps.
    pub written: u64,
    pub updated: u64,
    /// Sent to the error hop.
    pub rejected: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    Starting,
    Running,
    Finished,
    Stopped,
    Failed,
}

/// One step, summed over its copies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepProgress {
    pub name: String,
    pub state: StepState,
    pub counters: Counters,
    /// The time from the start of the run to the present, or to the end of the step.
    pub elapsed_ms: u64,
    /// Processing time summed over all cores, excluding waits for other steps.
    pub busy_ms: u64,
    /// The number of rows sent to each target step.
    #[serde(rename = "sent")]
    pub sent_row_counts: Vec<(String, u64)>,
    /// The number of rows fully processed; `counters.read` also counts the rest of the current batch. `None` for a job
    /// entry.
    pub processed_row_count: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Ok,
    Failed,
    /// Rejected before execution, because the file uses an unsupported feature.
    Unsupported,
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunCompletion {
    pub status: RunStatus,
    /// The failure on the earliest row comes first.
    pub failures: Vec<Failure>,
    pub elapsed_ms: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LogLine {
    /// Zero-based within a run.
    pub sequence_number: u64,
    /// Unix time in milliseconds.
    pub time: i64,
    pub level: LogLevel,
    pub step: Option<String>,
    pub text: String,
}
