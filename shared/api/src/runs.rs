//! Runs that the web UI starts and monitors, and their history.

use serde::{Deserialize, Serialize};

use samovar_shared::api::rows::{BreakpointHit, BreakpointRequest, DocumentContext};
use samovar_shared::api::run::{LogLevel, LogLine, RunCompletion, StepProgress};

use crate::timeline::Timeline;

/// Negative for a run that a server started while it could not write its history.
pub type RunId = i64;

/// What started a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Trigger {
    WebUi,
    CommandLine,
    Pan,
    Kitchen,
    Carte,
    /// The schedule with this name.
    Schedule(String),
}

/// What and who started a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunOrigin {
    pub trigger: Trigger,
    /// The account, or else the user of the operating system.
    pub user: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StartRun {
    #[serde(flatten)]
    pub context: DocumentContext,
    #[serde(default)]
    pub log_level: LogLevel,
    #[serde(default)]
    pub breakpoint: Option<BreakpointRequest>,
    /// The name of the job entry to start at, instead of Start.
    #[serde(default)]
    pub start_entry: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ResumeRun {
    pub id: RunId,
    /// A value for each of [`ResumePlan::required_parameters`].
    #[serde(default)]
    pub parameters: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ResumePlan {
    /// The names of the run's parameters whose values are secrets, and so were not stored.
    pub required_parameters: Vec<String>,
}

/// A file that is open in one browser session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SessionFile {
    pub session: String,
    pub path: String,
}

/// The values of the Run form.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunOptions {
    pub parameters: Vec<(String, String)>,
    pub log_level: LogLevel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum RunAction {
    Pause,
    Resume,
    /// Resumes, and ignores the run's breakpoint from then on.
    RunToEnd,
    Stop,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ControlRun {
    pub id: RunId,
    pub action: RunAction,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunStep {
    pub id: RunId,
    pub step: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum RunState {
    /// The server is at its limit of concurrent runs.
    #[serde(alias = "Waiting")]
    Queued,
    Running,
    Paused,
    Ended(RunCompletion),
    /// Its process exited before it recorded the end of the run.
    Interrupted,
    /// The run is active in another process that shares the history.
    RunningRemotely,
}

impl RunState {
    pub fn is_active(&self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Paused)
    }
}

/// An entry in the run history of a file. It is stored on disk, so its JSON keys are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunSummary {
    pub id: RunId,
    /// Unix time in milliseconds.
    #[serde(rename = "started")]
    pub start_time: i64,
    pub state: RunState,
    /// With passwords masked.
    pub parameters: Vec<(String, String)>,
    /// The executed document differed from the file on disk.
    #[serde(rename = "unsaved")]
    pub has_unsaved_changes: bool,
}

/// Cumulative row counts at one point of a run, excluding queued rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ThroughputSample {
    pub elapsed_ms: u64,
    /// Rows that left the source steps.
    #[serde(rename = "entered")]
    pub source_row_count: u64,
    /// Rows that reached the sink steps.
    #[serde(rename = "arrived")]
    pub sink_row_count: u64,
}

/// The message that a run's socket sends ten times per second, and once more when the run has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunUpdate {
    pub summary: RunSummary,
    pub steps: Vec<StepProgress>,
    /// All samples since the start of the run.
    pub throughput_samples: Vec<ThroughputSample>,
    /// The log lines that this socket has not sent yet.
    pub log: Vec<LogLine>,
    /// The run was loaded from the history, which stores no sample rows.
    pub is_archived: bool,
    /// The row at which the run is paused.
    #[serde(default)]
    pub breakpoint_hit: Option<BreakpointHit>,
    /// For the run history, with absolute paths. Only some updates have it, and a socket's never do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeline: Option<Timeline>,
}
