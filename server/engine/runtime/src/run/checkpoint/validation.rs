//! Refuses to resume a job if an entry that it would skip has changed. Entry point: [`Validator::validate_skipped`].

use std::collections::{HashMap, HashSet};
use std::path::Path;

use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_io::IoContext;
use samovar_shared::document::{Document, Kind};
use samovar_shared::steps::Callee;
use samovar_shared::variables::Variables;

use super::digests::DigestCache;
use super::progress::{CalledFiles, CompletedEntries, CompletedEntry, EntryId, JobProgress};
use crate::analysis::loader::DocumentLoader;
use crate::graph::{format_followed_hops, iter_followed_hops};
use crate::run::registry::Registry;

/// Reads the current versions of a run's files.
pub(super) struct Validator<'a> {
    pub registry: &'static Registry,
    pub loader: &'a DocumentLoader,
    pub digests: &'a DigestCache,
    pub variables: &'a Variables,
    pub io: IoContext,
}

impl Validator<'_> {
    pub fn load_document(&self, path: &Path, kind: Kind) -> StepResult<Document> {
        let callee = Callee { kind, path: path.to_string_lossy().into_owned() };
        Ok(self.loader.load(&callee, self.variables, &self.io)?.document)
    }

    /// Follows the results in `completed` from the entry at `first_index` up to the running entries of `job`, and returns
    /// the entries on the way. One that only follows a running entry, as in a loop or a failure handler, may have changed.
    pub fn validate_skipped(
        &self,
        job: &JobProgress,
        first_index: usize,
        completed: &[CompletedEntry],
    ) -> StepResult<CompletedEntries> {
        let document = &job.document;
        let file = job.path.display();
        let mut executions = HashMap::<&EntryId, Vec<&CompletedEntry>>::new();
        completed.iter().for_each(|execution| executions.entry(&execution.entry).or_default().push(execution));
        let running_entries = job.branch.lock().clone().list_running_entries();
        let mut visited: HashSet<usize> = running_entries.iter().map(|entry| entry.index).collect();
        let first_entry = EntryId::new(document, first_index);
        if !visited.contains(&first_index) && !executions.contains_key(&first_entry) {
            fail!(InvalidSetting, "{file} now starts at the entry {:?}, which did not run", first_entry.name);
        }
        let digests = self.digests.get_digests(&job.path, document);
        let mut skipped = CompletedEntries::default();
        let mut stack = vec![first_index];
        while let Some(index) = stack.pop() {
            let entry = EntryId::new(document, index);
            let Some(executions) = executions.get(&entry).filter(|_| visited.insert(index)) else { continue };
            let name = &entry.name;
            let evaluates = self.registry.is_evaluating(&document.steps()[index].type_id);
            let mut files = CalledFiles::new();
            for execution in executions {
                if execution.settings_digest != digests.get_entry_digest(index) {
                    fail!(InvalidSetting, "the settings of the completed entry {name:?} in {file} have changed");
                }
                let hops = format_followed_hops(document, index, evaluates, execution.success);
                if hops != execution.hops {
                    let expected = &execution.hops;
                    fail!(
                        InvalidSetting,
                        "the hops from the completed entry {name:?} in {file} have changed from [{expected}] to [{hops}]"
                    );
                }
                stack.extend(iter_followed_hops(document, index, evaluates, execution.success).map(|(next, _)| next));
                files.extend(execution.files.clone());
                let describe = |files| CompletedEntry { files, ..CompletedEntry::clone(execution) };
                skipped.record((index, execution.success), execution.files.clone(), describe);
            }
            self.validate_called_files(name, &files)?;
        }
        Ok(skipped)
    }

    fn validate_called_files(&self, entry_name: &str, files: &CalledFiles) -> StepResult {
        for (path, (kind, digest)) in files {
            let describe = || format!("{}, which the completed entry {entry_name:?} called", path.display());
            let document = self.load_document(path, *kind).with_context(describe)?;
            if self.digests.get_digests(path, &document).get_file_digest() != *digest {
                fail!(InvalidSetting, "{}, has changed", describe());
            }
        }
        Ok(())
    }
}
