//! Checkpoints, from which a job that did not succeed is resumed. Entry points: [`Checkpointer`] during a run, and
//! [`Checkpoint`] to resume one.
//!
//! The job runner keeps its position in a tree of [`progress`] nodes. Before each entry the [`encoder`] appends that
//! tree to a file of [`records`], and the [`decoder`] rebuilds it.
//!
//! Invariants: every state of the tree can be resumed, so any branch may save it at any time. A checkpoint that cannot
//! be written is deleted, since a stale one would repeat entries, and the run continues.

mod decoder;
pub(crate) mod digests;
mod encoder;
mod format;
pub(crate) mod parameters;
pub(crate) mod progress;
mod records;
mod resume;
mod rows;
mod secrets;
mod validation;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use digests::DigestCache;
use encoder::Encoder;
use format::RunSettings;
use parking_lot::Mutex;
use progress::JobProgress;
use records::RecordWriter;
pub use resume::Checkpoint;
use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_shared::document::Kind;
use samovar_shared::variables::{Origin, Variables};
use secrets::SecretTable;

use crate::run::request::RunRequest;
use crate::run::state::RunState;

/// Where a job writes its checkpoint.
#[derive(Clone)]
pub enum CheckpointTarget {
    None,
    /// The run does not wait for the path: see [`Run::set_checkpoint_path`](crate::Run::set_checkpoint_path).
    Deferred,
    Path(PathBuf),
}

/// Restores and writes the checkpoint of an outermost run.
pub(crate) struct Checkpointer {
    pub digests: DigestCache,
    resumed: Mutex<Option<Arc<Checkpoint>>>,
    is_enabled: AtomicBool,
    /// `None` if the run writes no checkpoint, or no longer does.
    output: Mutex<Option<Output>>,
}

struct Output {
    /// `None` while it is deferred.
    path: Option<PathBuf>,
    has_run_ended: bool,
    /// With their secrets.
    settings: RunSettings,
    secrets: SecretTable,
    root_job: Option<Arc<JobProgress>>,
    /// `None` if the next save starts a new file.
    encoder: Option<Encoder>,
    /// The current file, once `encoder` has been discarded. It stays locked until it is replaced.
    outdated_encoder: Option<Encoder>,
}

impl Output {
    fn discard_encoder(&mut self) {
        if let Some(encoder) = self.encoder.take() {
            self.outdated_encoder = Some(encoder);
        }
    }

    fn save(&mut self) -> StepResult {
        let Some((job, path)) = self.root_job.clone().zip(self.path.clone()) else { return Ok(()) };
        if let Some(encoder) = self.encoder.as_mut().filter(|encoder| !encoder.records.needs_compaction()) {
            return encoder.write_state(&job);
        }
        self.discard_encoder();
        let records = RecordWriter::create(&path, &self.secrets.mask_settings(&self.settings))?;
        let mut encoder = Encoder::new(records, self.secrets.create_masker());
        encoder.write_state(&job)?;
        encoder.records.publish(self.outdated_encoder.take().map(|outdated| outdated.records))?;
        self.encoder = Some(encoder);
        Ok(())
    }

    fn delete(self) {
        let path = self.path.clone();
        drop(self);
        path.iter().for_each(|path| records::delete_checkpoint(path));
    }
}

impl Checkpointer {
    pub fn new(request: &RunRequest) -> Self {
        let target = &request.checkpoint_target;
        let is_enabled = request.document.kind() == Kind::Job && !matches!(target, CheckpointTarget::None);
        let output = is_enabled.then(|| Output {
            path: if let CheckpointTarget::Path(path) = target { Some(path.clone()) } else { None },
            has_run_ended: false,
            settings: RunSettings::from_request(request),
            secrets: SecretTable::new(request.variables.clone()),
            root_job: None,
            encoder: None,
            outdated_encoder: None,
        });
        Self {
            digests: DigestCache::default(),
            resumed: Mutex::new(request.resumed_checkpoint.clone()),
            is_enabled: is_enabled.into(),
            output: Mutex::new(output),
        }
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled.load(Ordering::Relaxed)
    }

    /// Keeps the `value` of the secret variable `name` out of the checkpoint, if a resumed run can load it again.
    pub fn register_secret(&self, name: &str, value: &str, origin: Origin, variables: &Variables) {
        if let Some(output) = &mut *self.output.lock()
            && output.secrets.register_variable(name, value, origin, variables)
        {
            // Earlier records may contain the value.
            output.discard_encoder();
        }
    }

    /// Returns the progress of the outermost job: that of the resumed checkpoint, or else `initial_progress`.
    pub fn start_job(&self, run_state: &RunState, initial_progress: Arc<JobProgress>) -> StepResult<Arc<JobProgress>> {
        let resumed = self.resumed.lock().take();
        let restored = resumed.as_ref().map(|checkpoint| checkpoint.restore_in_run(run_state)).transpose()?;
        let (job, secrets) = restored.unwrap_or((initial_progress, Vec::new()));
        secrets.iter().for_each(|(_, value)| run_state.logger.register_secret(value));
        let mut successor_path = None;
        if let Some(output) = &mut *self.output.lock() {
            secrets.into_iter().for_each(|(name, value)| _ = output.secrets.insert(name, value));
            output.root_job = Some(job.clone());
            successor_path = output.path.clone();
        }
        if let Some(checkpoint) = resumed {
            self.save(&run_state.logger);
            checkpoint.mark_resumed(successor_path.as_deref())?;
        }
        Ok(job)
    }

    pub fn save(&self, logger: &Logger) {
        self.update_and_save(logger, |_| {});
    }

    pub fn set_path(&self, path: PathBuf, logger: &Logger) {
        self.update_and_save(logger, |output| _ = output.path.get_or_insert(path));
    }

    /// The last save closes the file, which unlocks it.
    fn update_and_save(&self, logger: &Logger, update: impl FnOnce(&mut Output)) {
        let mut guard = self.output.lock();
        let Some(output) = guard.as_mut() else { return };
        update(output);
        match output.save() {
            Ok(()) => _ = guard.take_if(|output| output.has_run_ended && output.path.is_some()),
            Err(error) => {
                self.is_enabled.store(false, Ordering::Relaxed);
                let path = output.path.clone().unwrap_or_default();
                logger.notice(format!("This run cannot be resumed: cannot write {}: {error}", path.display()));
                guard.take().into_iter().for_each(Output::delete);
            }
        }
    }

    /// Deletes the checkpoint of a run that has succeeded. Otherwise saves the final position.
    pub fn finish(&self, has_succeeded: bool, logger: &Logger) {
        self.resumed.lock().take();
        match has_succeeded {
            true => self.output.lock().take().into_iter().for_each(Output::delete),
            false => self.update_and_save(logger, |output| output.has_run_ended = true),
        }
    }
}
