//! The schedules of the project file, and their state. All times are Unix times in milliseconds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::alerts::AlertTargetSummary;
use crate::runs::RunId;

pub const MAX_RETRIES: u16 = 100;

/// A table `[schedules.NAME]`. A duration is a text such as `90s` or `1h 30m`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ScheduleSettings {
    /// Relative to the project file's directory.
    pub file: String,
    pub cron: String,
    /// An IANA name.
    pub time_zone: String,
    pub enabled: bool,
    pub environment: Option<String>,
    pub parameters: BTreeMap<String, String>,
    /// The maximum duration of each attempt.
    pub timeout: Option<String>,
    pub retries: u32,
    /// The delay before the first retry. Each further one doubles it.
    pub retry_delay: String,
    pub overlap: OverlapRule,
    pub missed: MissedRule,
    /// It includes the time in the queue, and all retries.
    pub overdue_after: Option<String>,
    /// The names of alert targets. The default is all of them.
    pub alerts: Option<Vec<String>>,
}

impl Default for ScheduleSettings {
    fn default() -> Self {
        Self {
            file: String::new(),
            cron: String::new(),
            time_zone: "UTC".into(),
            enabled: true,
            environment: None,
            parameters: BTreeMap::new(),
            timeout: None,
            retries: 0,
            retry_delay: "1m".into(),
            overlap: OverlapRule::Skip,
            missed: MissedRule::RunOnce,
            overdue_after: None,
            alerts: None,
        }
    }
}

/// Applies to a time that arrives while the previous run is active or awaits a retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum OverlapRule {
    Skip,
    /// One time waits for the previous run. Further ones are skipped.
    Queue,
    Allow,
}

/// Applies to the times that passed while no scheduler was running.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum MissedRule {
    /// One run replaces all of them.
    RunOnce,
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Failed,
    /// A user stopped the run.
    Stopped,
    /// The server exited during the run.
    Interrupted,
}

/// The end of one attempt. It is stored on disk, so its JSON keys are fixed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AttemptResult {
    pub outcome: Outcome,
    /// `None` if the run could not start.
    pub run_id: Option<RunId>,
    pub end_time: i64,
    pub duration_ms: Option<u64>,
    /// The failing step, after the job entries and files that called it.
    pub step: Option<String>,
    /// Without row data or secrets.
    pub error: Option<String>,
}

/// A scheduled time, or a request to run now, that has not ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ActiveExecution {
    pub is_running: bool,
    /// The run of the latest attempt.
    pub run_id: Option<RunId>,
    /// When the next attempt starts, if the latest has failed.
    pub retry_time: Option<i64>,
    pub is_overdue: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScheduleSummary {
    pub name: String,
    /// The values of parameters are masked for a role below editor.
    pub settings: ScheduleSettings,
    /// `None` if the schedule is disabled.
    pub next_time: Option<ZonedTime>,
    pub executions: Vec<ActiveExecution>,
    pub last_result: Option<AttemptResult>,
    /// The number of times that the overlap rule has dropped.
    pub skipped_count: u64,
    /// The number of times that were dropped because no scheduler was running.
    pub missed_count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ZonedTime {
    pub time: i64,
    /// In the schedule's time zone, such as `Sun 2027-03-28 03:00:00 CEST`.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ScheduleOverview {
    /// Whether any server on this data directory runs these schedules.
    pub has_scheduler: bool,
    /// The errors of the project file, with their lines. The last valid version of an invalid table stays in effect.
    pub problems: Vec<String>,
    pub schedules: Vec<ScheduleSummary>,
    pub alert_targets: Vec<AlertTargetSummary>,
    /// Converts the path of a file in the workspace to one that is relative to the project file.
    pub path_prefix: String,
}

/// Creates, changes or deletes one table of the project file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TableChange<T> {
    pub name: String,
    /// The settings that the change is based on. `None` creates the table.
    pub previous: Option<T>,
    /// `None` deletes the table.
    pub settings: Option<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NextTimesRequest {
    pub cron: String,
    pub time_zone: String,
}

/// Names a schedule or an alert target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TableName {
    pub name: String,
}
