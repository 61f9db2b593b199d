//! Supplies a run of a committed file with the same commit's versions of the files that it calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;
use samovar_core::error::StepError;
use samovar_runtime::DocumentSource;

use super::Repository;

impl Repository {
    /// Reads the repository's files from `commit`.
    ///
    /// The file runs at `run_path`, and had `committed_path` in that commit. If these differ, a called file is first
    /// looked up as if it had been moved together with its caller. Both paths are absolute.
    pub fn open_document_source(
        &self,
        commit: String,
        run_path: &Path,
        committed_path: &Path,
    ) -> Result<DocumentSource> {
        let root = samovar_core::platform::canonicalize_path(&self.find_root()?)?;
        let reader = Mutex::new(Repository::new(&root).open_blob_reader()?);
        let [run_path, committed_path] = [run_path, committed_path].map(Path::to_owned);
        let read_document = move |path: &Path| {
            path.starts_with(&root).then(|| {
                let candidates = undo_move(path, &run_path, &committed_path).into_iter().chain([path.to_owned()]);
                for candidate in candidates {
                    let Ok(relative) = candidate.strip_prefix(&root) else { continue };
                    let relative = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
                    if let Some(bytes) = reader.lock().read_committed(&commit, &relative).map_err(StepError::new)? {
                        return Ok(bytes);
                    }
                }
                Err(StepError::new(format!("commit {commit:.7} has no file {}", path.display())))
            })
        };
        Ok(Arc::new(read_document))
    }
}

/// Returns the path that has the same location relative to `old_caller` as `path` has relative to `new_caller`.
fn undo_move(path: &Path, new_caller: &Path, old_caller: &Path) -> Option<PathBuf> {
    let mut directories = new_caller.ancestors().zip(old_caller.ancestors()).skip(1);
    directories
        .find_map(|(new_directory, old_directory)| Some(old_directory.join(path.strip_prefix(new_directory).ok()?)))
}
