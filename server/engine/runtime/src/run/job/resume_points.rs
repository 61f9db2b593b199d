//! Decides which entry a failed job is resumed at. Entry point: [`ResumePolicy`].
//!
//! That is the entry that failed last. But a job often ends in entries that only report an earlier failure, such as Mail
//! and Abort job. So an entry's position is passed along its path as a [`ResumePoint`], until the job has recovered.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use samovar_shared::document::{Document, HopCondition};
use samovar_shared::registry::get_step_type;
use samovar_shared::steps::Family;

use crate::graph::{find_reachable, iter_next_entries};
use crate::run::checkpoint::progress::{Activity, Position, ResumePoint};
use crate::run::result::RunResult;

pub(super) struct ResumePolicy {
    job: Document,
    /// By entry index: see [`Self::leads_to_abort`].
    abort_flags: OnceLock<Vec<bool>>,
    /// For an entry, the flags of the entries that are reachable after it succeeds.
    success_paths: Mutex<HashMap<usize, Vec<bool>>>,
}

impl ResumePolicy {
    pub fn new(job: Document) -> Self {
        Self { job, abort_flags: OnceLock::new(), success_paths: Mutex::default() }
    }

    /// Returns whether the entry at `index` is an Abort job, or leads to one if it succeeds and along any failure hops.
    pub fn leads_to_abort(&self, index: usize) -> bool {
        self.abort_flags.get_or_init(|| self.compute_abort_flags())[index]
    }

    fn compute_abort_flags(&self) -> Vec<bool> {
        let is_abort = |index: &usize| self.has_type(*index, "ABORT");
        let mut flags = vec![false; self.job.steps().len()];
        let mut stack: Vec<usize> = (0..flags.len()).filter(is_abort).collect();
        while let Some(index) = stack.pop() {
            if std::mem::replace(&mut flags[index], true) {
                continue;
            }
            let incoming_hops = self.job.hops().iter().filter(|hop| hop.enabled && hop.to_step == Some(index));
            stack.extend(incoming_hops.filter_map(|hop| hop.from_step).filter(|previous| {
                let iter_flags = |excluded: HopCondition| {
                    let hops = iter_next_entries(&self.job, *previous);
                    hops.filter(move |(_, condition)| *condition != excluded).map(|(next, _)| flags[next])
                };
                iter_flags(HopCondition::Failure).any(|flag| flag)
                    && iter_flags(HopCondition::Success).reduce(|left, right| left || right).unwrap_or(true)
            }));
        }
        flags
    }

    fn has_type(&self, index: usize, type_id: &str) -> bool {
        self.job.steps()[index].type_id.eq_ignore_ascii_case(type_id)
    }

    fn is_condition(&self, index: usize) -> bool {
        self.has_type(index, "EVAL")
            || get_step_type(&self.job, index).is_some_and(|entry_type| entry_type.family == Family::Conditions)
    }

    /// Returns whether the entry at `index` could also run if the entry of `point` had succeeded.
    fn has_recovered(&self, point: &ResumePoint, index: usize) -> bool {
        let Activity::Entry(entry) = &point.position.activity else { return true };
        let list_successors = |from: usize| -> Vec<usize> {
            let hops = iter_next_entries(&self.job, from);
            let is_followed = |condition: HopCondition| from != entry.index || condition != HopCondition::Failure;
            hops.filter(|(_, condition)| is_followed(*condition)).map(|(next, _)| next).collect()
        };
        let find_path = || find_reachable(self.job.steps().len(), entry.index, &list_successors);
        index == entry.index || self.success_paths.lock().entry(entry.index).or_insert_with(find_path)[index]
    }

    /// Returns the resume point after the entry at `index`, which ran at `position`, has ended with `result`.
    ///
    /// `is_evaluating` is false for an entry that only passes the previous result on.
    pub fn select_point(
        &self,
        inherited: Option<Arc<ResumePoint>>,
        position: &Position,
        (index, is_evaluating): (usize, bool),
        result: &RunResult,
    ) -> Option<Arc<ResumePoint>> {
        let passes_failure_on = if result.success { result.error_count > 0 } else { !is_evaluating };
        let is_condition = self.is_condition(index);
        let is_error = !result.success && is_evaluating && (result.error_count > 0 || !is_condition);
        if self.has_type(index, "ABORT")
            || inherited.is_some() && (passes_failure_on || self.leads_to_abort(index))
            || inherited.as_ref().is_some_and(|point| {
                !is_error && (point.is_error || !is_condition) && !self.has_recovered(point, index)
            })
        {
            return inherited;
        }
        (is_error || is_condition).then(|| Arc::new(ResumePoint { position: position.clone(), is_error }))
    }
}
