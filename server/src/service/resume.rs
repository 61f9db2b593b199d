//! Starts a job at an entry, or where an earlier run ended. Entry point: [`JobStart`].

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use samovar_api::runs::RunId;
use samovar_core::platform::canonicalize_path;
use samovar_runtime::{Checkpoint, RunRequest};
use serde::{Deserialize, Serialize};

use super::history::get_checkpoint_path;

#[derive(Clone, Default, Serialize, Deserialize)]
pub enum JobStart {
    /// Also the only value for a transformation.
    #[default]
    Beginning,
    Entry(String),
    Resumed(ResumedRun),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ResumedRun {
    pub id: RunId,
    checkpoint_path: PathBuf,
}

impl JobStart {
    pub fn from_entry(entry: Option<String>) -> Self {
        entry.map_or(Self::Beginning, Self::Entry)
    }

    pub fn get_entry_name(&self) -> Option<String> {
        if let Self::Entry(name) = self { Some(name.clone()) } else { None }
    }

    pub fn get_resumed_id(&self) -> Option<RunId> {
        if let Self::Resumed(run) = self { Some(run.id) } else { None }
    }

    /// A `request` that resumes a run locks its checkpoint until it is dropped.
    pub fn apply_to(&self, request: &mut RunRequest) -> Result<()> {
        match self {
            Self::Beginning => Ok(()),
            Self::Entry(name) => Ok(request.set_start_entry(name)?),
            Self::Resumed(run) => run.apply_checkpoint(run.open_checkpoint()?, request),
        }
    }
}

impl ResumedRun {
    pub fn new(data_directory: &Path, id: RunId) -> Self {
        Self { id, checkpoint_path: get_checkpoint_path(data_directory, id) }
    }

    fn explain_refusal(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        anyhow!("cannot resume run {}: {cause}", self.id)
    }

    pub fn open_checkpoint(&self) -> Result<Checkpoint> {
        Checkpoint::open(&self.checkpoint_path).map_err(|error| self.explain_refusal(error))
    }

    /// Makes `request` resume `checkpoint`. Fails unless it has the same file and environment.
    pub fn apply_checkpoint(&self, checkpoint: Checkpoint, request: &mut RunRequest) -> Result<()> {
        let apply = || {
            let (expected_path, path) = (checkpoint.job_path(), request.path.clone().unwrap_or_default());
            ensure!(
                canonicalize_path(expected_path).ok() == Some(canonicalize_path(&path)?),
                "it ran {}, not {}",
                expected_path.display(),
                path.display()
            );
            // The paths of the called files derive from this spelling.
            request.path = Some(expected_path.to_owned());
            let (expected, actual) = (checkpoint.environment(), request.variables.project().environment.as_deref());
            let describe =
                |name: Option<&str>| name.map_or("no environment".into(), |name| format!("the environment {name:?}"));
            ensure!(expected == actual, "it used {}, and would continue with {}", describe(expected), describe(actual));
            checkpoint.apply_to(request).map_err(anyhow::Error::from)
        };
        apply().map_err(|error| self.explain_refusal(error))
    }
}
