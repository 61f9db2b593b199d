//! The run history: every run of the machine, whatever started it.
//!
//! A path in a response is relative to the workspace, with `/` as its separator, unless the file is outside it.
//! [`RunRecord`] and [`Timeline`] are stored on disk, so their JSON is fixed.

use samovar_shared::api::run::{Counters, LogLine, RunStatus, StepProgress};
use samovar_shared::error::Failure;
use serde::{Deserialize, Serialize};

use crate::runs::{RunId, RunOrigin, RunState, Trigger};
use crate::timeline::{FileLocation, Timeline};

pub const DEFAULT_PAGE_RUNS: u32 = 50;
pub const MAX_PAGE_RUNS: u32 = 1000;

/// The state of a run, without the details of its completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RunStatusKind {
    Queued,
    /// Running or paused, in any process.
    Running,
    Ok,
    Failed,
    Unsupported,
    Stopped,
    /// Its process exited before it recorded the end of the run.
    Interrupted,
}

impl RunStatusKind {
    pub const ALL: [Self; 7] =
        [Self::Queued, Self::Running, Self::Ok, Self::Failed, Self::Unsupported, Self::Stopped, Self::Interrupted];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Unsupported => "unsupported",
            Self::Stopped => "stopped",
            Self::Interrupted => "interrupted",
        }
    }

    /// Returns `None` for a run without a completion.
    pub fn to_completion_status(self) -> Option<RunStatus> {
        match self {
            Self::Ok => Some(RunStatus::Ok),
            Self::Failed => Some(RunStatus::Failed),
            Self::Unsupported => Some(RunStatus::Unsupported),
            Self::Stopped => Some(RunStatus::Stopped),
            Self::Queued | Self::Running | Self::Interrupted => None,
        }
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }
}

impl From<&RunState> for RunStatusKind {
    fn from(state: &RunState) -> Self {
        match state {
            RunState::Queued => Self::Queued,
            RunState::Running | RunState::Paused | RunState::RunningRemotely => Self::Running,
            RunState::Interrupted => Self::Interrupted,
            RunState::Ended(completion) => match completion.status {
                RunStatus::Ok => Self::Ok,
                RunStatus::Failed => Self::Failed,
                RunStatus::Unsupported => Self::Unsupported,
                RunStatus::Stopped => Self::Stopped,
            },
        }
    }
}

/// A [`Trigger`] without the name of its schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TriggerKind {
    WebUi,
    CommandLine,
    Pan,
    Kitchen,
    Carte,
    Schedule,
}

impl TriggerKind {
    pub const ALL: [Self; 6] = [Self::WebUi, Self::CommandLine, Self::Pan, Self::Kitchen, Self::Carte, Self::Schedule];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::WebUi => "web-ui",
            Self::CommandLine => "command-line",
            Self::Pan => "pan",
            Self::Kitchen => "kitchen",
            Self::Carte => "carte",
            Self::Schedule => "schedule",
        }
    }
}

impl From<&Trigger> for TriggerKind {
    fn from(trigger: &Trigger) -> Self {
        match trigger {
            Trigger::WebUi => Self::WebUi,
            Trigger::CommandLine => Self::CommandLine,
            Trigger::Pan => Self::Pan,
            Trigger::Kitchen => Self::Kitchen,
            Trigger::Carte => Self::Carte,
            Trigger::Schedule(_) => Self::Schedule,
        }
    }
}

/// Selects the runs that match every member that is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunFilter {
    /// The file that was run.
    pub path: Option<String>,
    pub status: Option<RunStatusKind>,
    pub trigger: Option<TriggerKind>,
    /// The name of the schedule that started the run.
    pub schedule: Option<String>,
    pub user: Option<String>,
    pub environment: Option<String>,
    /// The earliest start, as Unix time in milliseconds.
    pub since: Option<i64>,
    /// The start is before this Unix time in milliseconds.
    pub until: Option<i64>,
    /// Text in the path, a parameter, the schedule, the commit or the error, in any case.
    pub text: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct RunQuery {
    pub filter: RunFilter,
    /// [`RunPage::next_before`] of the previous page.
    pub before: Option<RunId>,
    /// The page size, from 1 to 1000. The default is 50.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunPage {
    /// The latest first.
    pub runs: Vec<RunRecord>,
    /// `None` on the last page.
    pub next_before: Option<RunId>,
}

/// A run, as the list shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunRecord {
    pub id: RunId,
    pub path: String,
    pub status: RunStatusKind,
    /// Unix time in milliseconds.
    pub start_time: i64,
    /// Until the latest update, if the run has not ended.
    pub duration_ms: u64,
    /// `None` for a run that was recorded in format 1 of the history.
    pub origin: Option<RunOrigin>,
    pub environment: Option<String>,
    /// The git commit that was checked out.
    pub commit: Option<String>,
    /// With passwords masked.
    pub parameters: Vec<(String, String)>,
    /// The executed document differed from the file on disk.
    pub has_unsaved_changes: bool,
    /// The run that this one continued.
    #[serde(default)]
    pub resumed_run: Option<RunId>,
    /// The job entry at which the run started instead of Start.
    #[serde(default)]
    pub start_entry: Option<String>,
    /// The totals of the run: see [`TimelineSpan::counters`].
    pub counters: Counters,
    /// The first failure, without row data.
    pub failure: Option<Failure>,
}

impl RunRecord {
    /// Describes a run that has just started, and has no id yet.
    pub fn new(path: String, start_time: i64) -> Self {
        Self {
            id: 0,
            path,
            status: RunStatusKind::Running,
            start_time,
            duration_ms: 0,
            origin: None,
            environment: None,
            commit: None,
            parameters: Vec::new(),
            has_unsaved_changes: false,
            resumed_run: None,
            start_entry: None,
            counters: Counters::default(),
            failure: None,
        }
    }
}

/// The values that occur in the workspace's runs, sorted, as choices for a [`RunFilter`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunFilterValues {
    pub paths: Vec<String>,
    pub users: Vec<String>,
    pub environments: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunDetail {
    pub run: RunRecord,
    /// The steps or job entries of the file that was run.
    pub steps: Vec<StepProgress>,
    pub timeline: Timeline,
    /// For a viewer, without row data.
    pub failures: Vec<LocatedFailure>,
    /// The number of lines that the run has logged, including those that the history does not retain.
    pub log_line_count: u64,
    /// The runs that resumed this one, and those that resumed them, the earliest first.
    pub continuations: Vec<Continuation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Continuation {
    pub id: RunId,
    pub status: RunStatusKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LocatedFailure {
    /// Its `row`, `field` and `value` apply to the step of the last frame.
    pub failure: Failure,
    /// The file that was run, and then one frame for each of the failure's `callees`.
    pub frames: Vec<FailureFrame>,
}

/// A file on the call path to a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FailureFrame {
    /// The name of the transformation or job.
    pub name: String,
    /// `None` if the timeline has no span for the file.
    pub file: Option<FileLocation>,
    /// The step or entry that failed, or that called the next frame's file.
    pub step: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunLogQuery {
    pub id: RunId,
    /// The least sequence number to return.
    #[serde(default)]
    pub first_line: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RunLogPage {
    /// A gap in the sequence numbers stands for lines that the history does not retain.
    pub lines: Vec<LogLine>,
    /// The `first_line` of the next request.
    pub next_line: u64,
    /// The history already has lines after this page.
    pub has_more: bool,
    /// The run has not ended, so it may log more lines.
    pub is_active: bool,
}

/// One run in the chart of a file's duration and rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TrendPoint {
    pub id: RunId,
    /// Unix time in milliseconds.
    pub start_time: i64,
    pub status: RunStatusKind,
    pub duration_ms: u64,
    pub counters: Counters,
}
