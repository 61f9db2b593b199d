//! The registry of output paths: detects two writers of one run, or of its called files, that would lose each other's data.
//!
//! Writers are concurrent if they are in different branches of one fork: the step copies of a transformation, or the
//! parallel entries of a job. That follows from the files' structure, so conflict detection is independent of timing.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;

use crate::file_system::FileUrl;

type Registry = Mutex<HashMap<FileUrl, PathState>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteMode {
    Replace,
    /// Appends whole lines, which may interleave with those of other writers.
    Append,
    /// Appends a compressed stream, which must not interleave with other output.
    AppendExclusive,
    /// Writes nothing itself. Excludes concurrent writers during a read-modify-write.
    Reserve,
}

/// Identifies a step copy or a job entry within the outermost run. The default writer is not registered.
#[derive(Clone, Default)]
pub struct WriterId {
    /// Created by the outermost fork: outside it all writers are sequential.
    registry: Option<Arc<Registry>>,
    /// A (fork, branch) pair of ids for each enclosing fork, outermost first.
    branches: Arc<[(u64, u64)]>,
    /// The names of the calling entries and steps, then the writer's.
    name: Arc<str>,
}

/// A set of branches that run concurrently.
pub struct Fork {
    parent: WriterId,
    id: u64,
}

fn allocate_id() -> u64 {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    NEXT_ID.fetch_add(1, Ordering::Relaxed)
}

impl Fork {
    pub fn new(parent: &WriterId) -> Self {
        let registry = Some(parent.registry.clone().unwrap_or_default());
        Self { parent: WriterId { registry, ..parent.clone() }, id: allocate_id() }
    }

    pub fn add_branch(&self) -> WriterId {
        let branches = self.parent.branches.iter().copied().chain([(self.id, allocate_id())]).collect();
        WriterId { branches, ..self.parent.clone() }
    }
}

#[derive(Default)]
struct PathState {
    uses: Vec<PathUse>,
    /// The file's length before the first writer of the fork opened it.
    initial_length: u64,
}

impl PathState {
    fn mark_as_read(&mut self) {
        let closed_uses = self.uses.iter_mut().filter(|path_use| path_use.state == UseState::Closed);
        closed_uses.for_each(|path_use| path_use.state = UseState::Read);
    }
}

struct PathUse {
    id: u64,
    /// Without its registry, which would be a reference cycle.
    writer: WriterId,
    mode: WriteMode,
    state: UseState,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum UseState {
    Open,
    Closed,
    /// The run has read the file since it was closed, so replacing it loses no unread data.
    Read,
}

impl PathUse {
    fn conflicts_with(&self, writer: &WriterId, mode: WriteMode) -> bool {
        let is_concurrent = self.writer.is_concurrent_with(writer);
        match (self.state, self.mode, mode) {
            (UseState::Open, WriteMode::Append, WriteMode::Append) => false,
            (UseState::Open, WriteMode::Reserve, _) | (UseState::Open, _, WriteMode::Reserve) => is_concurrent,
            (UseState::Open, ..) => true,
            // Parallel branches that converge run one entry several times.
            (UseState::Closed, _, WriteMode::Replace) => is_concurrent && self.writer.name != writer.name,
            _ => false,
        }
    }
}

impl WriterId {
    pub fn with_name(&self, name: &str) -> Self {
        let name = if self.name.is_empty() { name.into() } else { format!("{} > {name}", self.name).into() };
        Self { name, ..self.clone() }
    }

    fn is_concurrent_with(&self, other: &Self) -> bool {
        let divergence = self.branches.iter().zip(other.branches.iter()).find(|(left, right)| left != right);
        divergence.is_some_and(|((left_fork, _), (right_fork, _))| left_fork == right_fork)
    }

    /// Registers this writer for `path` until the lock is dropped.
    pub fn lock_path(&self, path: &FileUrl, mode: WriteMode) -> StepResult<OutputPathLock> {
        let Some(registry) = self.registry.as_ref().filter(|_| !path.is_stream()) else {
            return Ok(OutputPathLock::default());
        };
        let key = path.canonicalize();
        let mut paths = registry.lock();
        let state = paths.entry(key.clone()).or_default();
        // A script or a program may have moved the file away.
        if !state.uses.is_empty() && !path.exists() {
            state.mark_as_read();
        }
        if let Some(other) = state.uses.iter().find(|other| other.conflicts_with(self, mode)) {
            return Err(create_conflict_error(path, &other.writer.name));
        }
        if state.uses.is_empty() {
            state.initial_length = path.get_metadata().map_or(0, |metadata| metadata.size);
        }
        let replacement =
            state.uses.iter().find(|other| other.mode == WriteMode::Replace && other.writer.is_concurrent_with(self));
        let replaced_by = replacement.map(|other| other.writer.name.clone());
        let id = allocate_id();
        state.uses.retain(|other| other.state == UseState::Open || other.writer.name != self.name);
        state.uses.push(PathUse { id, writer: Self { registry: None, ..self.clone() }, mode, state: UseState::Open });
        Ok(OutputPathLock { entry: Some((registry.clone(), key, id)), replaced_by })
    }

    /// Calls `commit`, which replaces `path` with an empty file, unless a concurrent writer provides its content.
    pub fn commit_empty_file(&self, path: &FileUrl, commit: impl FnOnce() -> StepResult) -> StepResult {
        let Some(registry) = &self.registry else { return commit() };
        let paths = registry.lock();
        let Some(state) = paths.get(&path.canonicalize()) else { return commit() };
        let mut concurrent_uses = state.uses.iter().filter(|other| other.writer.is_concurrent_with(self));
        let is_replaced =
            concurrent_uses.clone().any(|other| matches!(other.mode, WriteMode::Replace | WriteMode::Reserve));
        match concurrent_uses.next() {
            None => commit(),
            Some(_) if is_replaced || state.initial_length == 0 => Ok(()),
            Some(appender) => Err(create_conflict_error(path, &appender.writer.name)),
        }
    }

    /// Records that the run has read, moved or deleted the current content of `path`.
    pub(super) fn mark_as_read(&self, path: &FileUrl) {
        self.access_state(path, PathState::mark_as_read);
    }

    /// While a concurrent writer is appending to `path`, returns the length that the file had before.
    pub(super) fn get_length_before_append(&self, path: &FileUrl) -> Option<u64> {
        let is_appending = |path_use: &PathUse| {
            let is_append = matches!(path_use.mode, WriteMode::Append | WriteMode::AppendExclusive);
            is_append && path_use.state == UseState::Open && path_use.writer.is_concurrent_with(self)
        };
        self.access_state(path, |state| state.uses.iter().all(is_appending).then_some(state.initial_length))?
    }

    fn access_state<T>(&self, path: &FileUrl, access: impl FnOnce(&mut PathState) -> T) -> Option<T> {
        let registry = self.registry.as_ref().filter(|registry| !registry.lock().is_empty())?;
        let key = path.canonicalize();
        registry.lock().get_mut(&key).filter(|state| !state.uses.is_empty()).map(access)
    }
}

/// A writer's entry in the registry.
#[derive(Default)]
pub struct OutputPathLock {
    entry: Option<(Arc<Registry>, FileUrl, u64)>,
    replaced_by: Option<Arc<str>>,
}

impl OutputPathLock {
    /// The concurrent writer that had replaced the file before this lock was taken.
    pub fn replaced_by(&self) -> Option<&str> {
        self.replaced_by.as_deref()
    }
}

impl Drop for OutputPathLock {
    fn drop(&mut self) {
        let Some((registry, key, id)) = &self.entry else { return };
        let mut paths = registry.lock();
        let Some(state) = paths.get_mut(key) else { return };
        state.uses.retain(|path_use| path_use.id != *id || path_use.mode != WriteMode::Reserve);
        if let Some(path_use) = state.uses.iter_mut().find(|path_use| path_use.id == *id) {
            path_use.state = UseState::Closed;
        }
    }
}

pub fn create_conflict_error(path: &FileUrl, other_writer: &str) -> StepError {
    StepError::from_code(
        ErrorCode::FileUnwritable,
        format!(
            "another step or entry also writes {path}: {other_writer}. One output would overwrite the other. Give each its own \
         file name, or make this one append and run later: after \"Block this step until steps finish\", or in a job \
         entry that is not parallel"
        ),
    )
}
