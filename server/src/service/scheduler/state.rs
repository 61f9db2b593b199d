//! Decides when a schedule runs, retries and alerts. Entry points: [`ScheduleState::advance`] and
//! [`ScheduleState::finish_attempt`].
//!
//! Invariants: this module does no I/O and reads no clock; each scheduled time is consumed once, as an execution, as
//! skipped or as missed; times are Unix times in milliseconds.

use std::collections::BTreeMap;

use samovar_api::alerts::AlertEvent;
use samovar_api::runs::RunId;
use samovar_api::schedules::{AttemptResult, MissedRule, Outcome, OverlapRule};
use serde::{Deserialize, Serialize};

use crate::service::alerts::Alert;
use crate::service::project_file::Schedule;

/// A time that no scheduler has seen for this long is missed. A restart takes less.
const MISSED_AFTER_MS: i64 = 60_000;
/// Bounds the work after a long outage.
const MAX_COUNTED_MISSED_TIMES: usize = 1000;
/// With `overlap = "allow"`, so that a hanging schedule cannot fill the run queue.
const MAX_CONCURRENT_EXECUTIONS: usize = 10;
/// The delay between retries stops doubling here.
const MAX_RETRY_DELAY_MS: i64 = 3_600_000;
/// If the clock moves back by more than this, it was wrong, and the schedule does not wait for it to catch up.
const MAX_CLOCK_SETBACK_MS: i64 = 24 * 3_600_000;
const INTERRUPTED_MESSAGE: &str = "The server exited during the run";

/// It is stored on disk, so its JSON keys are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleState {
    /// The cron expression and time zone of `next_time`. `None` while the schedule is disabled.
    timing: Option<(String, String)>,
    /// Every time up to this one has been consumed.
    consumed_until: i64,
    pub next_time: Option<i64>,
    /// Since when the project file has lacked the schedule.
    pub(super) removal_time: Option<i64>,
    last_execution_id: u64,
    /// In the order of their creation.
    pub executions: Vec<Execution>,
    pub last_result: Option<AttemptResult>,
    /// The execution of `last_result`, unless that is a success.
    last_unsuccessful_execution: Option<Execution>,
    pub last_success_time: Option<i64>,
    /// The number of executions that have failed since the last success, after all their retries.
    pub consecutive_failure_count: u64,
    pub attempt_counts: BTreeMap<Outcome, u64>,
    pub skipped_count: u64,
    pub missed_count: u64,
}

/// A scheduled time, or a request to run now, until its last attempt ends.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    id: u64,
    /// `None` for a request to run now, which is not retried.
    pub scheduled_time: Option<i64>,
    /// `overdue_after` is measured from here. It is later than `scheduled_time` if that time was missed.
    creation_time: i64,
    pub attempt_count: u32,
    /// The server that runs the current attempt. `None` while the execution is queued or awaits a retry.
    pub server: Option<String>,
    pub run_id: Option<RunId>,
    /// The runs of the attempts that have ended. A user may resume any of them.
    #[serde(default)]
    pub ended_run_ids: Vec<RunId>,
    pub retry_time: Option<i64>,
    pub is_overdue: bool,
}

/// An attempt that a server must now make.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub schedule_name: String,
    execution_id: u64,
    pub scheduled_time: Option<i64>,
    /// One-based.
    pub attempt_number: u32,
}

/// The inputs of a decision, and the alerts that it raises.
pub struct Decision<'a> {
    pub name: &'a str,
    pub schedule: &'a Schedule,
    pub now: i64,
    pub alerts: Vec<Alert>,
}

impl Decision<'_> {
    fn raise_alert(&mut self, event: AlertEvent, execution: &Execution, step: Option<String>, message: String) {
        self.alerts.push(Alert {
            schedule: Some(self.name.to_owned()),
            file: Some(self.schedule.settings.file.clone()),
            environment: self.schedule.settings.environment.clone(),
            scheduled_time: execution.scheduled_time.map(|time| self.schedule.timing.format_time(time)),
            run_id: execution.run_id,
            attempt_count: execution.attempt_count,
            step,
            ..Alert::new(event, self.now, message)
        });
    }

    fn mark_overdue(&mut self, execution: &mut Execution, message: String) {
        if !execution.is_overdue {
            execution.is_overdue = true;
            self.raise_alert(AlertEvent::Overdue, execution, None, message);
        }
    }
}

impl Execution {
    fn new(scheduled_time: Option<i64>, creation_time: i64) -> Self {
        Self {
            id: 0,
            scheduled_time,
            creation_time,
            attempt_count: 0,
            server: None,
            run_id: None,
            ended_run_ids: Vec::new(),
            retry_time: None,
            is_overdue: false,
        }
    }

    fn start_attempt(&mut self, schedule_name: &str, server: &str) -> Claim {
        self.attempt_count += 1;
        self.server = Some(server.to_owned());
        self.run_id = None;
        self.retry_time = None;
        Claim {
            schedule_name: schedule_name.to_owned(),
            execution_id: self.id,
            scheduled_time: self.scheduled_time,
            attempt_number: self.attempt_count,
        }
    }
}

/// Returns the result of an attempt whose server has exited.
pub fn build_interrupted_result(run_id: Option<RunId>, end_time: i64) -> AttemptResult {
    let error = Some(INTERRUPTED_MESSAGE.to_owned());
    AttemptResult { outcome: Outcome::Interrupted, run_id, end_time, duration_ms: None, step: None, error }
}

impl ScheduleState {
    /// Consumes the times up to now, and returns the attempts that `server` must start. A retry waits while
    /// `is_being_resumed` is true for the run of an earlier attempt.
    pub fn advance(
        &mut self,
        decision: &mut Decision<'_>,
        server: &str,
        is_being_resumed: &dyn Fn(RunId) -> bool,
    ) -> Vec<Claim> {
        self.removal_time = None;
        self.apply_timing(decision);
        if let Some(execution) = self.consume_missed_times(decision) {
            self.admit_execution(decision, execution);
        }
        while let Some(time) = self.next_time.filter(|time| *time <= decision.now) {
            self.consume_until(decision, time);
            self.admit_execution(decision, Execution::new(Some(time), time));
        }
        self.detect_overdue_executions(decision);

        let is_concurrent = decision.schedule.settings.overlap == OverlapRule::Allow;
        let mut claims = Vec::new();
        let is_any_running = self.executions.iter().any(|execution| execution.server.is_some());
        for (index, execution) in self.executions.iter_mut().enumerate() {
            let is_ready = execution.server.is_none()
                && execution.retry_time.is_none_or(|time| time <= decision.now)
                && !execution.ended_run_ids.iter().any(|id| is_being_resumed(*id));
            if is_ready && (is_concurrent || index == 0 && !is_any_running) {
                claims.push(execution.start_attempt(decision.name, server));
            }
        }
        claims
    }

    /// A schedule that is new, was changed or was enabled starts from now.
    fn apply_timing(&mut self, decision: &Decision<'_>) {
        let settings = &decision.schedule.settings;
        let timing = settings.enabled.then(|| (settings.cron.clone(), settings.time_zone.clone()));
        if timing.is_none() {
            self.timing = None;
            self.next_time = None;
            self.executions.retain(|execution| execution.server.is_some());
        } else if self.consumed_until - decision.now > MAX_CLOCK_SETBACK_MS {
            self.timing = timing;
            self.consume_until(decision, decision.now);
        } else if self.timing != timing {
            self.timing = timing;
            self.consume_until(decision, self.consumed_until.max(decision.now));
        }
    }

    fn consume_until(&mut self, decision: &Decision<'_>, time: i64) {
        self.consumed_until = time;
        self.next_time = decision.schedule.timing.find_next_time(time);
    }

    /// Returns the execution that replaces the missed times, if any.
    fn consume_missed_times(&mut self, decision: &mut Decision<'_>) -> Option<Execution> {
        let schedule = decision.schedule;
        let cutoff_time = decision.now - MISSED_AFTER_MS;
        let first_time = self.next_time.filter(|time| *time <= cutoff_time)?;
        let later_times = schedule.timing.iter_times_after(first_time).take_while(|time| *time <= cutoff_time);
        let count = 1 + later_times.take(MAX_COUNTED_MISSED_TIMES - 1).count();
        let latest_time = schedule.timing.find_latest_time(cutoff_time).unwrap_or(first_time).max(first_time);
        self.consume_until(decision, cutoff_time);

        let catches_up = schedule.settings.missed == MissedRule::RunOnce;
        let is_time_due = self.next_time.is_some_and(|time| time <= decision.now);
        let needs_execution = catches_up && !is_time_due;
        self.missed_count += (count - usize::from(needs_execution)) as u64;

        let execution = Execution::new(Some(latest_time), decision.now);
        if !catches_up || decision.now - first_time >= schedule.overdue_after_ms.unwrap_or(0) {
            let start = schedule.timing.format_time(first_time).text;
            let consequence =
                if catches_up { "One run replaces the missed times" } else { "The missed times are skipped" };
            let message = format!("No scheduler was running at {start}. {consequence}.");
            decision.raise_alert(AlertEvent::Overdue, &execution, None, message);
        }
        needs_execution.then_some(execution)
    }

    fn admit_execution(&mut self, decision: &mut Decision<'_>, execution: Execution) {
        let schedule = decision.schedule;
        let max_execution_count = match schedule.settings.overlap {
            OverlapRule::Skip => 1,
            OverlapRule::Queue => 2,
            OverlapRule::Allow => MAX_CONCURRENT_EXECUTIONS,
        };
        if self.executions.len() < max_execution_count {
            self.push_execution(execution);
            return;
        }
        self.skipped_count += 1;
        // An execution that has made no attempt was admitted in this same decision.
        let previous = self.executions.first_mut().filter(|previous| previous.attempt_count > 0);
        if let Some(previous) = previous.filter(|_| schedule.overdue_after_ms.is_none()) {
            decision.mark_overdue(previous, "The run has not ended, so a later time was skipped.".to_owned());
        }
    }

    fn push_execution(&mut self, execution: Execution) -> &mut Execution {
        self.last_execution_id += 1;
        self.executions.push_mut(Execution { id: self.last_execution_id, ..execution })
    }

    fn detect_overdue_executions(&mut self, decision: &mut Decision<'_>) {
        let schedule = decision.schedule;
        let (Some(limit_ms), Some(limit)) = (schedule.overdue_after_ms, &schedule.settings.overdue_after) else {
            return;
        };
        for execution in &mut self.executions {
            if decision.now - execution.creation_time >= limit_ms {
                decision.mark_overdue(execution, format!("The run has not ended after {limit}."));
            }
        }
    }

    /// Starts an execution at once. Returns `None` if it would overlap another, and the schedule does not allow that.
    pub fn claim_manual_run(&mut self, decision: &Decision<'_>, server: &str) -> Option<Claim> {
        let is_concurrent = decision.schedule.settings.overlap == OverlapRule::Allow;
        let running_count = self.executions.iter().filter(|execution| execution.server.is_some()).count();
        let max_running_count = if is_concurrent { MAX_CONCURRENT_EXECUTIONS } else { 1 };
        (running_count < max_running_count)
            .then(|| self.push_execution(Execution::new(None, decision.now)).start_attempt(decision.name, server))
    }

    /// Ends the attempts of the servers that have exited.
    pub fn interrupt_orphans(&mut self, decision: &mut Decision<'_>, is_server_running: &dyn Fn(&str) -> bool) {
        let is_orphan =
            |execution: &Execution| execution.server.as_deref().is_some_and(|name| !is_server_running(name));
        while let Some(index) = self.executions.iter().position(is_orphan) {
            let result = build_interrupted_result(self.executions[index].run_id, decision.now);
            self.end_attempt(decision, index, result);
        }
    }

    fn find_attempt(&self, claim: &Claim) -> Option<usize> {
        self.executions.iter().position(|execution| {
            execution.id == claim.execution_id
                && execution.attempt_count == claim.attempt_number
                && execution.server.is_some()
        })
    }

    pub fn record_run_id(&mut self, claim: &Claim, run_id: RunId) {
        if let Some(index) = self.find_attempt(claim) {
            self.executions[index].run_id = Some(run_id);
        }
    }

    pub fn finish_attempt(&mut self, decision: &mut Decision<'_>, claim: &Claim, result: AttemptResult) {
        if let Some(index) = self.find_attempt(claim) {
            self.end_attempt(decision, index, result);
        }
    }

    fn end_attempt(&mut self, decision: &mut Decision<'_>, index: usize, result: AttemptResult) {
        let schedule = decision.schedule;
        *self.attempt_counts.entry(result.outcome).or_default() += 1;
        self.last_result = Some(result.clone());
        let execution = &mut self.executions[index];
        execution.server = None;
        execution.run_id = result.run_id;
        execution.ended_run_ids.extend(result.run_id);
        self.last_unsuccessful_execution = (result.outcome != Outcome::Succeeded).then(|| execution.clone());
        let has_failed = matches!(result.outcome, Outcome::Failed | Outcome::Interrupted);
        let may_retry = schedule.settings.enabled && execution.scheduled_time.is_some();
        if has_failed && may_retry && execution.attempt_count <= schedule.settings.retries {
            let max_delay_ms = MAX_RETRY_DELAY_MS.max(schedule.retry_delay_ms);
            let delay_ms = compute_backoff(schedule.retry_delay_ms, execution.attempt_count, max_delay_ms);
            execution.retry_time = Some(decision.now + delay_ms);
            return;
        }
        let execution = self.executions.remove(index);
        if has_failed {
            self.consecutive_failure_count += 1;
            decision.raise_alert(AlertEvent::Failure, &execution, result.step, result.error.unwrap_or_default());
        } else if result.outcome == Outcome::Succeeded {
            self.record_success(decision, &execution, result.end_time);
        }
    }

    fn record_success(&mut self, decision: &mut Decision<'_>, execution: &Execution, end_time: i64) {
        self.last_success_time = Some(end_time);
        if std::mem::take(&mut self.consecutive_failure_count) > 0 {
            let message = "The run succeeded, after the previous one had failed.".to_owned();
            decision.raise_alert(AlertEvent::Recovery, execution, None, message);
        }
    }

    /// Returns the executions that a successful resume completes: those that await a retry, and that of the last result.
    pub fn iter_resumable_executions(&self) -> impl Iterator<Item = &Execution> {
        let has_ended = |last: &&Execution| self.executions.iter().all(|execution| execution.id != last.id);
        let awaiting_retry = self.executions.iter().filter(|execution| execution.retry_time.is_some());
        awaiting_retry.chain(self.last_unsuccessful_execution.as_ref().filter(has_ended))
    }

    /// Ends `resumed` with the `result` of its successful resume. It has no effect if another server has done so.
    pub fn finish_resume(&mut self, decision: &mut Decision<'_>, resumed: &Execution, result: AttemptResult) {
        if !self.iter_resumable_executions().any(|execution| execution.id == resumed.id) {
            return;
        }
        self.executions.retain(|execution| execution.id != resumed.id);
        self.last_unsuccessful_execution = None;
        self.record_success(decision, &Execution { run_id: result.run_id, ..resumed.clone() }, result.end_time);
        self.last_result = Some(result);
    }
}

/// Returns the delay after `attempt_count` failed attempts, which doubles with each.
pub fn compute_backoff(initial_delay_ms: i64, attempt_count: u32, max_delay_ms: i64) -> i64 {
    initial_delay_ms.saturating_mul(2_i64.saturating_pow(attempt_count.saturating_sub(1))).min(max_delay_ms)
}
