//! Runs one sequence of entries, and the parallel branches that they start. Entry point: [`run_branch`].
//!
//! A branch publishes the position from which it would be resumed, which is behind its own while it reports a failure.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use samovar_io::{Fork, WriterId};
use samovar_shared::api::run::StepState;

use super::runner::JobRunner;
use crate::graph::iter_followed_hops;
use crate::run::checkpoint::progress::{
    Activity, Assignments, BranchProgress, EntryInput, EntryProgress, PendingEntry, Position, ResumePoint,
};
use crate::run::result::RunResult;

pub(super) struct BranchOutcome {
    /// The result of the last entry.
    pub last: EntryInput,
    pub assignments: Assignments,
    /// Set if an entry of the branch caused its failure, instead of passing an earlier one on.
    has_resume_point: bool,
}

/// Returns whether the last result of a branch fails its job or its launcher.
pub(super) type FailureTest = fn(&RunResult) -> bool;

struct Branch {
    job: Arc<JobRunner>,
    published: Arc<BranchProgress>,
    /// The branch in the registry of output paths.
    writer: WriterId,
    position: Position,
    resume_point: Option<Arc<ResumePoint>>,
    last: EntryInput,
}

/// Runs the branch at the position `published`, until it has no pending entry or the job stops.
pub(super) fn run_branch(
    job: Arc<JobRunner>,
    published: Arc<BranchProgress>,
    writer: WriterId,
    is_failure: FailureTest,
) -> BoxFuture<'static, BranchOutcome> {
    let position = published.lock().clone();
    let last = position.activity.get_input().clone();
    let mut branch = Branch { job, published, writer, position, resume_point: None, last };
    let execution = async move {
        branch.run(is_failure).await;
        let has_resume_point = branch.resume_point.is_some();
        BranchOutcome { last: branch.last, assignments: branch.position.assignments, has_resume_point }
    };
    execution.boxed()
}

impl Branch {
    async fn run(&mut self, is_failure: FailureTest) {
        while !self.job.is_stopped() {
            match self.position.activity.clone() {
                Activity::Finished(_) => return,
                Activity::Entry(entry) => {
                    self.job.save_checkpoint();
                    let (last, state) = self.job.run_entry(&entry, &self.writer).await;
                    self.last = last;
                    if state == StepState::Stopped && self.job.is_stopped() {
                        return;
                    }
                    self.record_completion(&entry);
                    if state == StepState::Failed && self.job.is_stopped() {
                        return self.publish_resume_point();
                    }
                    if !self.schedule_successors(entry.index) {
                        self.advance(is_failure);
                    }
                }
                Activity::Fork { branches, .. } => {
                    self.run_parallel_branches(branches).await;
                    if self.job.is_stopped() {
                        return;
                    }
                    self.advance(is_failure);
                }
            }
            // Yields, because entries that never await would monopolize the worker thread.
            tokio::task::yield_now().await;
        }
    }

    fn record_completion(&mut self, entry: &EntryProgress) {
        if !self.job.is_checkpointed() {
            return;
        }
        let (inherited, result) = (self.resume_point.take(), &self.last.result);
        let is_evaluating = self.job.get_registration(entry.index).evaluates;
        self.resume_point =
            self.job.policy.select_point(inherited, &self.position, (entry.index, is_evaluating), result);
        self.position.assignments.merge_from(&entry.state.lock().assignments);
        self.job.record_completion(entry, result.success);
    }

    /// Adds the entries that follow the one at `index` to the pending entries, or forks. Returns whether it has forked.
    fn schedule_successors(&mut self, index: usize) -> bool {
        let job = &self.job;
        let document = &job.progress.document;
        let evaluates = job.get_registration(index).evaluates;
        let mut successors = Vec::new();
        for (next, _) in iter_followed_hops(document, index, evaluates, self.last.result.success) {
            if !job.get_registration(next).inherits_error_count && !job.is_stopped() {
                self.last.result.error_count = 0;
            }
            successors.push((next, self.last.clone()));
        }
        if successors.is_empty() || !document.steps()[index].element.get_flag("parallel", false) {
            for (index, input) in successors.into_iter().rev() {
                let (resume_point, next) = (self.resume_point.clone(), self.position.pending.take());
                self.position.pending = Some(Arc::new(PendingEntry { index, input, resume_point, next }));
            }
            return false;
        }
        let is_reporting_failure = successors.iter().any(|(next, _)| self.is_reporting_failure(*next));
        let create_branch = |(next, input)| Arc::new(Mutex::new(Position::new(next, input)));
        let branches = successors.into_iter().map(create_branch).collect();
        self.position.activity = Activity::Fork { launcher: self.last.clone(), branches };
        self.publish(is_reporting_failure);
        true
    }

    /// Moves to the next pending entry, or to the end.
    fn advance(&mut self, is_failure: FailureTest) {
        let Some(next) = self.position.pending.take() else {
            self.position.activity = Activity::Finished(self.last.clone());
            return self.publish(is_failure(&self.last.result));
        };
        self.position.activity = Activity::from_entry(next.index, next.input.clone());
        self.position.pending = next.next.clone();
        self.resume_point = next.resume_point.clone();
        self.publish(self.is_reporting_failure(next.index));
    }

    fn is_reporting_failure(&self, next_index: usize) -> bool {
        self.resume_point.is_some() && self.job.policy.leads_to_abort(next_index)
    }

    fn publish(&self, has_failed: bool) {
        if has_failed {
            self.publish_resume_point();
        } else if self.job.is_checkpointed() {
            *self.published.lock() = self.position.clone();
        }
    }

    /// Without a resume point, the published position stays at the last entry.
    fn publish_resume_point(&self) {
        if let Some(point) = &self.resume_point {
            *self.published.lock() = point.position.clone();
        }
    }

    /// Runs `branches` concurrently. As in Kettle, a branch fails the launcher's result only through its error count.
    async fn run_parallel_branches(&mut self, branches: Vec<Arc<BranchProgress>>) {
        let has_errors: FailureTest = |result| result.error_count > 0;
        let fork = Fork::new(&self.writer);
        let spawn_branch = |branch| tokio::spawn(run_branch(self.job.clone(), branch, fork.add_branch(), has_errors));
        let tasks: Vec<_> = branches.into_iter().map(spawn_branch).collect();
        let mut assignments = self.position.assignments.clone();
        let mut resumes_branches = false;
        for branch in futures_util::future::join_all(tasks).await {
            let branch = branch.expect("entries' panics are caught");
            let launcher = &mut self.last;
            assignments.merge_from(&branch.assignments);
            launcher.result.add_files(&branch.last.result);
            Arc::make_mut(&mut launcher.result.rows).extend(branch.last.result.rows.iter().cloned());
            if has_errors(&branch.last.result) {
                launcher.result.error_count += branch.last.result.error_count;
                launcher.result.success = false;
                launcher.failure = branch.last.failure;
                resumes_branches |= branch.has_resume_point || self.resume_point.is_none();
            }
        }
        if resumes_branches && self.job.is_checkpointed() {
            self.resume_point = Some(Arc::new(ResumePoint { position: self.position.clone(), is_error: true }));
        }
        self.position.assignments = assignments;
    }
}
