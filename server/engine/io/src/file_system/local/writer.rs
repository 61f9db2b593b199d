//! Writes a local file, in place or through a temporary file.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use samovar_core::platform;

use super::replace::Replacement;
use crate::file_system::{OpenMode, WritableFile};

/// Writing this much starts writeback, so that little is left for the final sync to wait for.
const WRITEBACK_BYTES: usize = 16 << 20;

pub(super) struct LocalWriter {
    target: WriteTarget,
    /// The bytes written since writeback was last started.
    dirty_byte_count: usize,
}

enum WriteTarget {
    TempFile(Box<Replacement>),
    AppendedFile(File),
    Stream(File),
}

impl LocalWriter {
    pub fn open(path: &Path, mode: OpenMode, is_stream: bool) -> io::Result<Self> {
        let target = match mode {
            _ if is_stream => WriteTarget::Stream(platform::open_stream(path)?),
            OpenMode::Append => WriteTarget::AppendedFile(File::options().append(true).create(true).open(path)?),
            OpenMode::Replace => WriteTarget::TempFile(Box::new(Replacement::begin(path)?)),
        };
        Ok(Self { target, dirty_byte_count: 0 })
    }

    fn get_file_mut(&mut self) -> &mut File {
        match &mut self.target {
            WriteTarget::TempFile(replacement) => replacement.get_file_mut(),
            WriteTarget::AppendedFile(file) | WriteTarget::Stream(file) => file,
        }
    }
}

impl Write for LocalWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let byte_count = self.get_file_mut().write(bytes)?;
        self.dirty_byte_count += byte_count;
        if self.dirty_byte_count >= WRITEBACK_BYTES {
            self.dirty_byte_count = 0;
            platform::start_writeback(self.get_file_mut());
        }
        Ok(byte_count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for LocalWriter {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.get_file_mut().seek(position)
    }
}

impl WritableFile for LocalWriter {
    fn commit(&mut self) -> io::Result<()> {
        match &mut self.target {
            WriteTarget::TempFile(replacement) => replacement.commit(),
            WriteTarget::AppendedFile(file) | WriteTarget::Stream(file) => platform::check_deferred_write_errors(file),
        }
    }

    fn sync_appended_bytes(&mut self) -> io::Result<()> {
        if let WriteTarget::AppendedFile(file) = &self.target { platform::sync_file(file) } else { Ok(()) }
    }

    fn keep_partial_output(&mut self) -> Option<PathBuf> {
        let WriteTarget::TempFile(replacement) = &mut self.target else { return None };
        let has_partial_output = replacement.is_target_unchanged()
            && replacement.get_file_mut().seek(SeekFrom::End(0)).is_ok_and(|length| length > 0);
        has_partial_output.then(|| replacement.keep_temp_file().to_owned())
    }
}
