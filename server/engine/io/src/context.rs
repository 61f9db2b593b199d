//! The handles through which a run has external effects.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_shared::api::run::LogLevel;
use samovar_shared::variables::Variables;

use crate::access_mode::AccessMode;
use crate::file_access::{FileAccess, WriterId};
use crate::file_system::FileUrl;
use crate::mounts::{MountTable, Mounts};
use crate::network::Network;
use crate::process::ProcessLauncher;

/// Invariant: all handles have the same [`AccessMode`].
#[derive(Clone)]
pub struct IoContext {
    access_mode: AccessMode,
    logger: Logger,
    files: FileAccess,
    network: Network,
    processes: ProcessLauncher,
}

impl IoContext {
    /// Relative file names are resolved against `base_directory`, and programs start in it.
    pub fn new(base_directory: &Path, access_mode: AccessMode, logger: Logger) -> Self {
        Self {
            access_mode,
            files: FileAccess::new(FileUrl::from_local_path(base_directory), access_mode, logger.clone()),
            network: Network::new(access_mode, logger.clone()),
            processes: ProcessLauncher::new(base_directory, access_mode),
            logger,
        }
    }

    /// Applies the path mappings of the project that `variables` belong to.
    pub fn with_project(self, variables: &Variables) -> Self {
        Self { files: self.files.with_project(variables.project().clone()), ..self }
    }

    /// Returns a read-only context for the static analysis of a file in `directory`.
    pub fn for_analysis(directory: &Path, variables: &Variables) -> Self {
        let base_directory = variables.project().base_directory.as_deref().unwrap_or(directory);
        Self::new(base_directory, AccessMode::ReadOnly, Logger::new(LogLevel::Nothing, None)).with_project(variables)
    }

    /// Enables the URLs of archives and servers. `variables` configure the connections.
    pub fn with_mounts(self, table: Arc<MountTable>, variables: &Variables) -> Self {
        Self { files: self.files.with_mounts(Mounts::new(table, variables.clone())), ..self }
    }

    /// Redirects writes to the standard output to the file at `stdout_path`.
    pub fn with_stdout_path(self, stdout_path: Option<Arc<Path>>) -> Self {
        Self { files: self.files.with_stdout_url(stdout_path.as_deref().map(FileUrl::from_local_path)), ..self }
    }

    /// Returns a copy whose output paths are registered under `writer`.
    pub fn with_writer(&self, writer: WriterId) -> Self {
        Self { files: self.files.with_writer(writer), ..self.clone() }
    }

    pub fn files(&self) -> &FileAccess {
        &self.files
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    pub fn processes(&self) -> &ProcessLauncher {
        &self.processes
    }

    pub fn logger(&self) -> &Logger {
        &self.logger
    }

    pub fn allows_writes(&self) -> bool {
        self.access_mode.allows_writes()
    }

    /// See [`AccessMode::require_writes`].
    pub fn require_writes(&self, effect: &str) -> StepResult {
        self.access_mode.require_writes(effect)
    }

    /// Resolves the name of a file that must be local, because a library or a child process opens it. Any other file
    /// is resolved by [`FileAccess::resolve_url`].
    pub fn resolve_path(&self, name: &str) -> StepResult<PathBuf> {
        self.files.resolve_url(name)?.into_local_path()
    }
}
