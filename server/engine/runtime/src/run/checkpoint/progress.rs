//! The position of a running job: a tree of jobs, branches and entries.
//!
//! Clones share their rows, files, assignments and pending entries, so a position is cheap to retain.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use samovar_shared::document::{Document, Kind};
use samovar_shared::error::Failure;
use serde::{Deserialize, Serialize};

use super::parameters::ParameterSnapshot;
use crate::run::result::RunResult;

static NEXT_ASSIGNMENT_SEQUENCE: AtomicU64 = AtomicU64::new(0);

/// The result passed to an entry, with the failure that caused it, if any.
#[derive(Clone)]
pub(crate) struct EntryInput {
    pub result: RunResult,
    pub failure: Option<Failure>,
    /// The entry number of the entry that receives this result.
    pub entry_number: u64,
}

/// A value that a step or an entry has assigned to a variable.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Assignment {
    pub name: String,
    /// `None` unsets the variable.
    pub value: Option<String>,
    /// The depth of the outermost job that it applies to, where the root job has depth 1. 0 is the global scope.
    pub min_job_depth: usize,
    /// Orders the assignments of parallel branches.
    pub sequence: u64,
}

impl Assignment {
    pub fn new(name: &str, value: Option<&str>, min_job_depth: usize) -> Self {
        let sequence = NEXT_ASSIGNMENT_SEQUENCE.fetch_add(1, Ordering::Relaxed);
        Self { name: name.to_owned(), value: value.map(str::to_owned), min_job_depth, sequence }
    }

    /// Orders later assignments after this one, which another process has made.
    pub fn reserve_sequence(&self) {
        NEXT_ASSIGNMENT_SEQUENCE.fetch_max(self.sequence.saturating_add(1), Ordering::Relaxed);
    }
}

/// The latest assignment for each name and scope.
#[derive(Clone, Default)]
pub(crate) struct Assignments(pub Arc<BTreeMap<(String, usize), Assignment>>);

impl Assignments {
    pub fn insert(&mut self, assignment: &Assignment) {
        let key = (assignment.name.clone(), assignment.min_job_depth);
        if self.0.get(&key).is_none_or(|existing| existing.sequence < assignment.sequence) {
            Arc::make_mut(&mut self.0).insert(key, assignment.clone());
        }
    }

    pub fn merge_from(&mut self, other: &Self) {
        other.0.values().for_each(|assignment| self.insert(assignment));
    }
}

/// The digest of the logic of each file that an entry has called, directly or not.
pub(crate) type CalledFiles = BTreeMap<PathBuf, (Kind, Arc<str>)>;

/// One execution of a job.
pub(crate) struct JobProgress {
    pub path: PathBuf,
    pub document: Document,
    pub parameters: Arc<ParameterSnapshot>,
    pub branch: Arc<BranchProgress>,
    pub completed: Mutex<CompletedEntries>,
}

/// An append-only list. A repeated execution is listed only if it has a new result or has called a new file.
#[derive(Default)]
pub(crate) struct CompletedEntries {
    pub list: Vec<CompletedEntry>,
    results: HashSet<(usize, bool)>,
    files: HashSet<(usize, PathBuf, Arc<str>)>,
}

/// What a resumed run compares with the current version of an entry that it skips.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct CompletedEntry {
    pub entry: EntryId,
    pub success: bool,
    pub settings_digest: Arc<str>,
    /// The hops that `success` has enabled, as an error message shows them.
    pub hops: String,
    pub files: CalledFiles,
}

/// Identifies an entry across versions of its job.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct EntryId {
    pub name: String,
    pub nr: i32,
}

impl EntryId {
    pub fn new(job: &Document, index: usize) -> Self {
        let entry = &job.steps()[index];
        Self { name: entry.name.clone(), nr: entry.nr }
    }
}

impl CompletedEntries {
    /// Calls `describe`, with the new ones of `files`, only if the list does not cover this execution.
    pub fn record(
        &mut self,
        (index, success): (usize, bool),
        mut files: CalledFiles,
        describe: impl FnOnce(CalledFiles) -> CompletedEntry,
    ) {
        files.retain(|path, (_, digest)| self.files.insert((index, path.clone(), digest.clone())));
        if self.results.insert((index, success)) || !files.is_empty() {
            self.list.push(describe(files));
        }
    }
}

/// The position from which a sequence of entries is resumed.
pub(crate) type BranchProgress = Mutex<Position>;

#[derive(Clone)]
pub(crate) struct Position {
    pub activity: Activity,
    /// The top of the stack of entries that run after `activity` and its successors.
    pub pending: Option<Arc<PendingEntry>>,
    /// Those of the entries that this branch has completed.
    pub assignments: Assignments,
}

#[derive(Clone)]
pub(crate) enum Activity {
    Entry(Arc<EntryProgress>),
    /// The parallel successors of the entry whose result is `launcher`.
    Fork {
        launcher: EntryInput,
        branches: Vec<Arc<BranchProgress>>,
    },
    Finished(EntryInput),
}

impl Position {
    pub fn new(index: usize, input: EntryInput) -> Self {
        Self { activity: Activity::from_entry(index, input), pending: None, assignments: Assignments::default() }
    }

    /// Calls `visit` with this position and those of its parallel branches.
    pub fn visit(&self, visit: &mut dyn FnMut(&Self)) {
        visit(self);
        if let Activity::Fork { branches, .. } = &self.activity {
            branches.iter().for_each(|branch| branch.lock().clone().visit(visit));
        }
    }

    /// Returns the entries that are running in this branch or in its parallel branches.
    pub fn list_running_entries(&self) -> Vec<Arc<EntryProgress>> {
        let mut entries = Vec::new();
        self.visit(&mut |position| {
            if let Activity::Entry(entry) = &position.activity {
                entries.push(entry.clone());
            }
        });
        entries
    }
}

impl Activity {
    pub fn from_entry(index: usize, input: EntryInput) -> Self {
        Self::Entry(Arc::new(EntryProgress { index, input, state: Mutex::default() }))
    }

    pub fn get_input(&self) -> &EntryInput {
        match self {
            Self::Entry(entry) => &entry.input,
            Self::Fork { launcher: input, .. } | Self::Finished(input) => input,
        }
    }
}

/// A node of an immutable linked list.
pub(crate) struct PendingEntry {
    pub index: usize,
    pub input: EntryInput,
    pub resume_point: Option<Arc<ResumePoint>>,
    pub next: Option<Arc<PendingEntry>>,
}

/// A loop may add a node in each iteration, so a recursive drop would overflow the stack.
impl Drop for PendingEntry {
    fn drop(&mut self) {
        self.resume_point = None;
        let mut next = self.next.take();
        while let Some(mut node) = next.and_then(Arc::into_inner) {
            next = node.next.take();
        }
    }
}

/// An earlier position, to which a branch returns if the entries after it only report a failure.
pub(crate) struct ResumePoint {
    pub position: Position,
    /// False if the entry there is a condition that had no error.
    pub is_error: bool,
}

/// One execution of an entry.
pub(crate) struct EntryProgress {
    pub index: usize,
    pub input: EntryInput,
    pub state: Mutex<EntryState>,
}

#[derive(Default)]
pub(crate) struct EntryState {
    /// Those that apply to the entry's job, including those of a call that has not completed.
    pub assignments: Assignments,
    pub files: CalledFiles,
    pub calls: CallProgress,
}

/// The calls of a Transformation or Job entry, which makes one for each row or one in all.
#[derive(Clone, Default)]
pub(crate) struct CallProgress {
    pub completed_count: usize,
    /// The entry's result after the completed calls.
    pub result: Option<RunResult>,
    /// Those of the completed calls.
    pub assignments: Assignments,
    /// The job of the current call.
    pub job: Option<Arc<JobProgress>>,
    /// A digest of the settings that the other members depend on.
    pub settings_digest: Option<Arc<str>>,
}
