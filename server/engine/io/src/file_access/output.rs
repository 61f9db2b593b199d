//! A file that a step writes.

use std::io::{self, Seek, SeekFrom, Write};

use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_core::log::Logger;
use samovar_shared::error::Failure;

use super::errors::explain_write_failure;
use super::registry::OutputPathLock;
use crate::blocking::run_blocking_in_place;
use crate::file_system::{FileUrl, OpenMode, WritableFile};

/// Unbuffered. A replacement becomes visible only at [`OutputFile::close`]. If dropped earlier, it leaves the old file
/// unchanged, and logs the path of the partial output.
pub struct OutputFile {
    url: FileUrl,
    /// `None` if writes are discarded.
    writer: Option<Box<dyn WritableFile>>,
    is_replacement: bool,
    /// The first write error. Libraries keep writing when dropped, and a file with missing bytes must never be
    /// committed.
    write_error: Option<(io::ErrorKind, StepError)>,
    logger: Logger,
    _lock: OutputPathLock,
}

impl OutputFile {
    pub(super) fn new_discarding(url: &FileUrl, logger: Logger) -> Self {
        let _lock = OutputPathLock::default();
        Self { url: url.clone(), writer: None, is_replacement: false, write_error: None, logger, _lock }
    }

    pub(super) fn open(url: &FileUrl, mode: OpenMode, lock: OutputPathLock, logger: Logger) -> io::Result<Self> {
        let writer = Some(url.call_file_system(|file_system, path| file_system.open_writer(path, mode))?);
        let is_replacement = mode == OpenMode::Replace && !url.is_stream();
        Ok(Self { url: url.clone(), writer, is_replacement, write_error: None, logger, _lock: lock })
    }

    pub fn url(&self) -> &FileUrl {
        &self.url
    }

    pub fn close(mut self) -> StepResult {
        self.check_write_error()?;
        let action = if self.is_replacement { "replace" } else { "write" };
        self.call_writer(|writer| writer.commit()).map_failure(explain_write_failure(action, &self.url))?;
        self.writer = None;
        Ok(())
    }

    /// As [`Self::close`], and also waits until appended bytes are on the disk.
    pub fn close_synced(mut self) -> StepResult {
        self.call_writer(|writer| writer.sync_appended_bytes())
            .map_failure(explain_write_failure("write", &self.url))?;
        self.close()
    }

    /// Closes the file if `write_result` is Ok, and otherwise deletes the temporary file.
    pub fn close_if_ok(mut self, write_result: StepResult) -> StepResult {
        if write_result.is_err() {
            self.writer = None;
        }
        write_result.and_then(|()| self.close())
    }

    fn check_write_error(&self) -> io::Result<()> {
        self.write_error.clone().map_or(Ok(()), |(kind, error)| Err(io::Error::new(kind, error)))
    }

    fn call_writer(&mut self, operation: impl FnOnce(&mut dyn WritableFile) -> io::Result<()>) -> io::Result<()> {
        self.writer.as_mut().map_or(Ok(()), |writer| run_blocking_in_place(|| operation(&mut **writer)))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.check_write_error()?;
        // A buffered write is brief, and moving the worker's tasks for each one would cost more than it saves.
        if let Some(Err(error)) = self.writer.as_mut().map(|writer| writer.write_all(bytes)) {
            let add_path = |failure: Failure| failure.with_context(format_args!("cannot write {}", self.url));
            self.write_error = Some((error.kind(), StepError::from(error).map_failure(add_path)));
        }
        self.check_write_error().map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for OutputFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.check_write_error()?;
        self.writer.as_mut().ok_or(io::ErrorKind::NotSeekable)?.seek(position)
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some(partial_path) = self.writer.as_mut().and_then(|writer| writer.keep_partial_output()) {
            let partial_url = self.url.with_path(partial_path);
            self.logger.notice(format!("{} is unchanged; the partial output is in {partial_url}", self.url));
        }
    }
}
