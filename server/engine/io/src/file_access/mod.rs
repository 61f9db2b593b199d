//! A run's handle for reading and modifying files on any file system. Entry point: [`FileAccess`].
//!
//! Invariants: in read-only mode nothing is modified; every write is registered in the run's registry of output paths;
//! no method stalls a worker thread.

mod errors;
mod output;
mod path_mapping;
mod registry;
mod schemes;
#[cfg(test)]
mod tests;

use std::io::{self, BufReader, Read, Take};
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

pub use errors::add_missing_file_hint;
pub use output::OutputFile;
pub use path_mapping::match_letter_case;
pub use registry::{Fork, OutputPathLock, WriteMode, WriterId, create_conflict_error};
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_core::log::Logger;
use samovar_shared::error::ErrorCode;
use samovar_shared::project_settings::ProjectSettings;
use samovar_shared::support::{FileScheme, split_file_scheme};
pub use schemes::{resolve_path, resolve_url};

use self::errors::{explain_read_failure, explain_write_failure};
use crate::access_mode::AccessMode;
use crate::blocking::run_blocking_in_place;
use crate::file_system::{FileReader, FileSystem, FileUrl, OpenMode};
use crate::limits::read_file;
use crate::mounts::Mounts;

/// Limits the nesting of archives, which are resolved and read recursively.
const MAX_URL_COLONS: usize = 32;
const COPY_BUFFER_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct FileAccess {
    base_directory: FileUrl,
    access_mode: AccessMode,
    logger: Logger,
    /// The file that receives writes to the standard output.
    stdout_url: Option<FileUrl>,
    writer: WriterId,
    project: Arc<ProjectSettings>,
    /// `None` in static analysis, which accesses only local files.
    mounts: Option<Mounts>,
}

impl FileAccess {
    pub fn new(base_directory: FileUrl, access_mode: AccessMode, logger: Logger) -> Self {
        Self {
            base_directory,
            access_mode,
            logger,
            stdout_url: None,
            writer: WriterId::default(),
            project: Arc::default(),
            mounts: None,
        }
    }

    pub(crate) fn with_project(self, project: Arc<ProjectSettings>) -> Self {
        Self { project, ..self }
    }

    pub(crate) fn with_mounts(self, mounts: Mounts) -> Self {
        Self { mounts: Some(mounts), ..self }
    }

    pub(crate) fn with_stdout_url(self, stdout_url: Option<FileUrl>) -> Self {
        Self { stdout_url, ..self }
    }

    /// Returns a copy whose output paths are registered under `writer`.
    pub fn with_writer(&self, writer: WriterId) -> Self {
        Self { writer, ..self.clone() }
    }

    pub fn writer(&self) -> &WriterId {
        &self.writer
    }

    pub fn logger(&self) -> &Logger {
        &self.logger
    }

    /// Resolves a file name or URL. Variables must already be substituted.
    pub fn resolve_url(&self, name: &str) -> StepResult<FileUrl> {
        path_mapping::resolve_in_project(&self.project, name, |name| {
            match self.mounts.as_ref().zip(split_file_scheme(name)) {
                Some((mounts, (FileScheme::Archive(format), text))) => {
                    if name.matches(':').count() > MAX_URL_COLONS {
                        fail!(ResourceLimit, "an archive URL has more than {MAX_URL_COLONS} colons");
                    }
                    mounts.resolve_archive_url(format, text, |archive_name| self.resolve_url(archive_name))
                }
                Some((mounts, (FileScheme::Server(protocol), _))) => {
                    mounts.resolve_server_url(protocol, name, self.access_mode, &self.logger)
                }
                None => resolve_url(&self.base_directory, name),
            }
        })
    }

    pub fn open(&self, url: &FileUrl) -> StepResult<FileReader> {
        self.writer.mark_as_read(url);
        url.call_file_system(|file_system, path| file_system.open_reader(path))
            .map_failure(explain_read_failure("read", url))
    }

    /// Opens `url` limited to its current length, so that the reader ends even if the run appends to the file.
    pub fn open_snapshot(&self, url: &FileUrl) -> StepResult<Take<FileReader>> {
        let file = self.open(url)?;
        // The files of `/proc` report a size of 0.
        let size = file.get_size().ok().flatten().filter(|size| *size > 0);
        Ok(file.take(self.writer.get_length_before_append(url).or(size).unwrap_or(u64::MAX)))
    }

    /// Reads all of `url`. Fails if it exceeds the size limit for in-memory files.
    pub fn read(&self, url: &FileUrl) -> StepResult<Vec<u8>> {
        run_blocking_in_place(|| read_file(self.open(url)?).map_failure(explain_read_failure("read", url)))
    }

    /// Returns the direct children of `directory`, in unspecified order.
    pub fn list_directory(&self, directory: &FileUrl) -> StepResult<Vec<FileUrl>> {
        let paths = directory
            .call_file_system(|file_system, path| file_system.list_directory(path))
            .map_failure(explain_read_failure("list", directory))?;
        Ok(paths.into_iter().map(|path| directory.with_path(path)).collect())
    }

    /// Opens an output file that replaces the one at `url`, or appends to it if `append` is set.
    pub fn write(&self, url: &FileUrl, append: bool) -> StepResult<OutputFile> {
        if !self.access_mode.allows_writes() {
            return Ok(OutputFile::new_discarding(url, self.logger.clone()));
        }
        if let Some(stdout_url) = self.stdout_url.as_ref().filter(|_| url.is_standard_output()) {
            return self.write(stdout_url, true);
        }
        let lock = self.writer.lock_path(url, if append { WriteMode::Append } else { WriteMode::Replace })?;
        let mode = if append { OpenMode::Append } else { OpenMode::Replace };
        OutputFile::open(url, mode, lock, self.logger.clone()).map_failure(explain_write_failure("write", url))
    }

    /// Replaces `url` with the output of `write_content`. If that fails, no partial file remains.
    pub fn write_atomically(
        &self,
        url: &FileUrl,
        write_content: impl FnOnce(&mut OutputFile) -> StepResult,
    ) -> StepResult {
        let mut file = self.write(url, false)?;
        let write_result = run_blocking_in_place(|| write_content(&mut file));
        file.close_if_ok(write_result)
    }

    /// Replaces `target` atomically.
    pub fn copy(&self, source: &FileUrl, target: &FileUrl) -> StepResult {
        if !self.access_mode.allows_writes() {
            return Ok(());
        }
        let mut reader = BufReader::with_capacity(COPY_BUFFER_BYTES, self.open(source)?);
        self.write_atomically(target, |output| Ok(io::copy(&mut reader, output).map(drop)?))
    }

    /// Between file systems or devices, copies `source` and then deletes it.
    pub fn rename(&self, source: &FileUrl, target: &FileUrl) -> StepResult {
        self.writer.mark_as_read(source);
        if !self.access_mode.allows_writes() {
            return Ok(());
        }
        if source.has_same_file_system(target) {
            let _lock = self.writer.lock_path(target, WriteMode::Replace)?;
            match source.call_file_system(|file_system, path| file_system.rename(path, target.path())) {
                Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
                result => {
                    return result
                        .with_context(|| format!("cannot move {source} to {target}"))
                        .map_failure(|cause| cause.with_default_code(ErrorCode::FileUnwritable).with_path(source));
                }
            }
        }
        self.copy(source, target).and_then(|()| self.remove(source))
    }

    /// Whether `url` is a local file that cannot be renamed to itself. That rename modifies nothing.
    pub fn is_locked(&self, url: &FileUrl) -> bool {
        let is_local_file = url.clone().into_local_path().is_ok() && url.exists();
        is_local_file && url.call_file_system(|file_system, path| file_system.rename(path, path)).is_err()
    }

    pub fn remove(&self, file: &FileUrl) -> StepResult {
        self.writer.mark_as_read(file);
        self.modify_file("delete", file, |file_system, path| file_system.remove_file(path))
    }

    /// Returns false if `url` exists. Creation is atomic: of two concurrent runs, only one gets true.
    pub fn create_empty_file(&self, url: &FileUrl) -> StepResult<bool> {
        let mut is_new = true;
        self.modify_file("create", url, |file_system, path| {
            file_system.create_empty_file(path).or_else(|error| {
                is_new = false;
                if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) }
            })
        })?;
        Ok(is_new)
    }

    pub fn set_modified(&self, url: &FileUrl, time: SystemTime) -> StepResult {
        self.modify_file("set the modification time of", url, |file_system, path| file_system.set_modified(path, time))
    }

    /// Also creates missing ancestors.
    pub fn create_directory(&self, directory: &FileUrl) -> StepResult {
        self.modify_file("create the directory", directory, |file_system, path| file_system.create_directory(path))
    }

    pub fn create_parent_directory(&self, url: &FileUrl) -> StepResult {
        self.create_directory(&url.get_parent())
    }

    pub fn remove_empty_directory(&self, directory: &FileUrl) -> StepResult {
        self.modify_file("delete", directory, |file_system, path| file_system.remove_empty_directory(path))
    }

    /// Symbolic links are deleted, never followed.
    pub fn remove_directory_recursively(&self, directory: &FileUrl) -> StepResult {
        self.modify_file("delete", directory, |file_system, path| file_system.remove_directory_recursively(path))
    }

    /// Skips `operation` in read-only mode. `action` completes "cannot ..." in an error message.
    fn modify_file(
        &self,
        action: &str,
        url: &FileUrl,
        operation: impl FnOnce(&dyn FileSystem, &Path) -> io::Result<()>,
    ) -> StepResult {
        if !self.access_mode.allows_writes() {
            return Ok(());
        }
        url.call_file_system(operation).map_failure(explain_write_failure(action, url))
    }
}
