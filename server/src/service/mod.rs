//! The application's operations: the workspace, autosaves, previews, runs, their history, and git review.
//!
//! Entry point: [`Services::start`], for a server. Commands call the stateless modules directly.
//!
//! Invariant: nothing here uses an Axum or clap type. A function that is not `async` may block, so a request handler
//! calls it through [`run_blocking`].

pub mod accounts;
mod alerts;
pub mod autosaves;
pub mod breakpoint;
pub mod bulk_edit;
pub mod check;
pub mod compare;
pub mod connection_test;
pub mod database;
pub mod database_source;
pub mod documents;
mod error;
pub mod examples;
pub mod git;
pub mod history;
pub mod index;
pub mod inputs;
pub mod java;
pub mod metrics;
pub mod migration;
pub mod pins;
pub mod preview;
pub mod project_file;
pub mod recording;
pub mod redaction;
pub mod references;
pub mod renames;
pub mod repository;
pub mod resume;
pub mod review;
pub mod rows;
pub mod run_context;
pub mod run_options;
pub mod run_permissions;
pub mod runs;
pub mod scheduler;
pub mod settings_files;
pub mod settings_renames;
pub mod snapshots;
pub mod step_tests;
pub mod unused_parameters;
pub mod worker;
pub mod worksheets;
pub mod workspace;

use std::path::Path;
use std::sync::Arc;

use autosaves::AutosaveStore;
pub use error::{ErrorKind, ServiceError, ServiceResult};
use run_options::RunOptionsCache;
use runs::RunManager;
use samovar_api::accounts::Identity;
use samovar_shared::api::files::{RenameRequest, WorkspaceListing};
use sha2::{Digest, Sha256};
use workspace::Workspace;

/// The state of one server.
pub struct Services {
    pub workspace: Workspace,
    /// The file that the web UI opens first.
    initial_file: Option<String>,
    pub autosaves: AutosaveStore,
    index: index::IndexCache,
    redacted_index: index::IndexCache,
    pub scheduler: scheduler::Scheduler,
    run_metrics: metrics::RunMetrics,
    pub workers: worker::WorkerPool,
    pub pins: pins::PinStore,
    pub runs: RunManager,
    pub run_options: RunOptionsCache,
}

impl Services {
    pub async fn start(
        workspace: Workspace,
        initial_file: Option<String>,
        data_directory: &Path,
        max_concurrent_runs: usize,
    ) -> anyhow::Result<Arc<Self>> {
        let runs = RunManager::open(data_directory, workspace.root(), max_concurrent_runs).await?;
        Ok(Arc::new(Self {
            autosaves: AutosaveStore::new(data_directory, workspace.root()),
            workers: worker::WorkerPool::new(&workspace, data_directory, max_concurrent_runs)?,
            workspace,
            initial_file,
            index: index::IndexCache::default(),
            redacted_index: index::IndexCache::new_redacted(),
            scheduler: scheduler::Scheduler::new(data_directory),
            run_metrics: metrics::RunMetrics::default(),
            pins: pins::PinStore::new(data_directory),
            runs,
            run_options: RunOptionsCache::default(),
        }))
    }

    pub fn select_index(&self, identity: &Identity) -> &index::IndexCache {
        if identity.role.can_read_secrets() { &self.index } else { &self.redacted_index }
    }

    pub fn list_workspace(&self, identity: &Identity) -> WorkspaceListing {
        let (files, is_truncated) = self.workspace.list_files();
        let autosaves = match identity.role.can_read_secrets() {
            true => self.autosaves.select_user(identity).list_orphans(&self.workspace),
            false => Vec::new(),
        };
        WorkspaceListing {
            root: self.workspace.root().display().to_string(),
            files,
            is_truncated,
            autosaves,
            examples: examples::list_examples(),
            initial_file: self.initial_file.clone(),
        }
    }

    /// Renames a file, and moves its run history to the new path.
    pub async fn rename_file(self: Arc<Self>, request: RenameRequest) -> ServiceResult<()> {
        let source_path = self.workspace.resolve(&request.from)?;
        let target_path = self.workspace.resolve(&request.to)?;
        let services = self.clone();
        run_blocking(move || services.workspace.rename(&request.from, &request.to)).await?;
        self.pins.move_pins(&source_path, Some(&target_path));
        Ok(self.runs.history.follow_rename(&source_path, &target_path).await?)
    }
}

/// Runs blocking `task` on the blocking thread pool instead of the threads that handle requests.
pub async fn run_blocking<T: Send + 'static>(
    task: impl FnOnce() -> ServiceResult<T> + Send + 'static,
) -> ServiceResult<T> {
    tokio::task::spawn_blocking(task).await?
}

/// Returns 256 random bits in hexadecimal.
pub fn generate_secret() -> anyhow::Result<String> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(hex::encode(secret))
}

/// Returns the size and modification time of the file at `path`, or `None` if it does not exist.
fn read_file_version(path: &Path) -> Option<(u64, std::time::SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn compute_digest(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}
