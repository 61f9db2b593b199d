//! Writes a change to many files, completely or not at all.
//!
//! Entry point: [`commit_changes`]. Invariant: a file that differs from the version that was edited is not overwritten.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, ensure};
use samovar_io::replace_file;
use samovar_shared::diff::Diff;
use samovar_shared::document::Document;
use samovar_shared::refactor::Rewrite;

use super::{ServiceError, ServiceResult, documents};

pub struct FileChange {
    pub path: PathBuf,
    pub diff: Diff,
    before: Vec<u8>,
    after: Vec<u8>,
}

impl FileChange {
    pub fn new(path: &Path, diff: Diff, before: Vec<u8>, after: Vec<u8>) -> Self {
        Self { path: path.to_owned(), diff, before, after }
    }

    pub fn get_old_content(&self) -> &[u8] {
        &self.before
    }
}

pub struct PlannedChange {
    /// `None` if the content is unchanged.
    pub change: Option<FileChange>,
    pub warnings: Vec<String>,
}

impl PlannedChange {
    /// Applies `rewrite` in memory to `document`, which is parsed from `bytes`, the content of the file at `path`.
    pub fn new(path: &Path, bytes: Vec<u8>, document: &Document, rewrite: Rewrite) -> anyhow::Result<Self> {
        let edited =
            document.apply(&rewrite.to_batch_edit()).with_context(|| format!("cannot change {}", path.display()))?;
        let change = (!edited.is_same_version(document))
            .then(|| FileChange::new(path, Diff::from_versions(document, &edited), bytes, edited.to_bytes()));
        ensure!(change.is_none() || !fs::metadata(path)?.permissions().readonly(), "{} is read-only", path.display());
        Ok(Self { change, warnings: rewrite.warnings })
    }
}

pub struct FileMove<'a> {
    pub source_path: PathBuf,
    pub target_path: PathBuf,
    /// The paths as messages name them.
    pub from: &'a str,
    pub to: &'a str,
}

impl FileMove<'_> {
    /// Fails if another file has the target path.
    pub fn validate(&self) -> ServiceResult<()> {
        // On a case-insensitive file system, paths that differ only in case refer to the same file.
        let is_same_file = self.from.to_lowercase() == self.to.to_lowercase()
            && self.source_path.canonicalize().ok() == self.target_path.canonicalize().ok();
        if !is_same_file
            && !self.target_path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
        {
            return Err(ServiceError::conflict(format!("{} already exists.", self.to)));
        }
        Ok(())
    }

    pub fn execute(&self) -> ServiceResult<()> {
        self.validate()?;
        create_parent_directory(&self.target_path)
            .and_then(|()| fs::rename(&self.source_path, &self.target_path))
            .map_err(|error| ServiceError::from_io_error("rename", self.from, error))
    }
}

pub fn create_parent_directory(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

/// Writes `changes`, and then executes `file_move`. After a failure, it restores the files that it has written.
pub fn commit_changes(changes: &[&FileChange], file_move: Option<&FileMove<'_>>) -> ServiceResult<()> {
    for change in changes {
        if !documents::read_file(&change.path).is_ok_and(|bytes| bytes == change.before) {
            return Err(build_conflict_error(&change.path.to_string_lossy()));
        }
    }
    let mut written_count = 0;
    let result = changes.iter().try_for_each(|change| {
        let to_error = |error| ServiceError::from_io_error("write", &change.path.to_string_lossy(), error);
        replace_file(&change.path, &change.after).map_err(to_error).inspect(|()| written_count += 1)
    });
    result.and_then(|()| file_move.map_or(Ok(()), FileMove::execute)).map_err(|error| {
        let unrestored_paths: Vec<_> = changes[..written_count]
            .iter()
            .filter(|change| replace_file(&change.path, &change.before).is_err())
            .map(|change| change.path.to_string_lossy())
            .collect();
        let state = match unrestored_paths.is_empty() {
            true => "No file was changed.".to_owned(),
            false => format!("These files were changed, and could not be restored: {}.", unrestored_paths.join(", ")),
        };
        ServiceError::new(error.kind, format!("{}. {state}", error.message.trim_end_matches('.')))
    })
}

pub fn build_conflict_error(path: &str) -> ServiceError {
    ServiceError::conflict(format!("{path} was changed on disk. No file was changed."))
}
