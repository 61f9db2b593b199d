//! Attributes variable assignments and called files to the job entries that are running, for the checkpoint.

use std::sync::Arc;

use samovar_core::error::StepResult;
use samovar_shared::document::Kind;

use super::{VariableScope, iter_ancestors};
use crate::analysis::loader::LoadedDocument;
use crate::run::checkpoint::progress::{Assignment, Assignments, EntryProgress};
use crate::run::context::ExecutionContext;
use crate::run::state::RunState;

impl RunState {
    /// Saves the progress of the outermost job, if this run is part of it.
    pub(crate) fn save_checkpoint(&self) {
        if self.nesting.is_checkpointed() {
            self.nesting.root.checkpointer.save(&self.logger);
        }
    }
}

impl ExecutionContext {
    /// Returns the running entry of each job among this run and its ancestors, the innermost first. It is empty if the
    /// run has no checkpoint.
    fn list_running_entries(&self) -> Vec<Arc<EntryProgress>> {
        if !self.run_state.nesting.root.checkpointer.is_enabled() {
            return Vec::new();
        }
        let calling_entries = iter_ancestors(&self.run_state).filter_map(|run| run.nesting.calling_entry.clone());
        self.entry_progress.clone().into_iter().chain(calling_entries).collect()
    }

    pub(super) fn track_called_file(&self, LoadedDocument { document, path }: &LoadedDocument) {
        let digests = &self.run_state.nesting.root.checkpointer.digests;
        for entry in self.list_running_entries() {
            let digest = digests.get_digests(path, document).get_file_digest();
            entry.state.lock().files.insert(path.clone(), (document.kind(), digest));
        }
    }

    pub(super) fn track_assignment(&self, name: &str, value: Option<&str>, scope: VariableScope) {
        let entries = self.list_running_entries();
        if entries.is_empty() {
            return;
        }
        let min_job_depth = match scope {
            VariableScope::Jobs(job_count) => self.get_job_depth().saturating_sub(job_count) + 1,
            VariableScope::AllJobs => 1,
            VariableScope::Global => 0,
        };
        let assignment = Assignment::new(name, value, min_job_depth);
        for entry in entries.iter().rev().skip(min_job_depth.saturating_sub(1)) {
            entry.state.lock().assignments.insert(&assignment);
        }
    }

    /// Repeats `assignments` in their original order. This run is the job that they were recorded for.
    pub(crate) fn replay_assignments(&self, assignments: &Assignments) -> StepResult {
        debug_assert_eq!(self.document().kind(), Kind::Job);
        let mut ordered: Vec<_> = assignments.0.values().collect();
        ordered.sort_by_key(|assignment| assignment.sequence);
        for Assignment { name, value, min_job_depth, .. } in ordered {
            let scope = match *min_job_depth {
                0 => VariableScope::Global,
                depth => VariableScope::Jobs((self.get_job_depth() + 1).saturating_sub(depth)),
            };
            self.set_variable(name, value.as_deref(), scope)?;
        }
        Ok(())
    }
}
