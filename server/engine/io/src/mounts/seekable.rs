//! Random access to a source that can only be streamed. Entry point: [`SeekableReader`].
//!
//! A seek costs nothing until the next read. That read skips forward, or reopens the source at the new offset, or, once
//! that has become frequent, copies the source to a temporary file.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use crate::file_system::{FileReader, ReadableFile};

/// Reading this much is cheaper than a new request.
const MAX_SKIPPED_BYTES: u64 = 1 << 20;
const MAX_RANGE_REQUESTS: u32 = 64;
/// One restart serves a second pass, as after the index of a compressed tar archive is built.
const MAX_RESTARTS: u32 = 1;

pub type BoxedReader = Box<dyn Read + Send + Sync>;

pub struct ByteStream {
    pub reader: BoxedReader,
    /// The size of the whole source, if it is known.
    pub size: Option<u64>,
    /// Whether the source can be opened at an offset other than 0.
    pub supports_offsets: bool,
}

/// Invariant: a source that ends before its declared size is an error.
pub struct SeekableReader {
    open_stream: Box<dyn Fn(u64) -> io::Result<ByteStream> + Send + Sync>,
    stream: ByteStream,
    stream_position: u64,
    position: u64,
    reopen_count: u32,
    spool_file: Option<File>,
}

impl SeekableReader {
    /// `open_stream` receives the offset of the first byte to read.
    pub fn open(open_stream: impl Fn(u64) -> io::Result<ByteStream> + Send + Sync + 'static) -> io::Result<FileReader> {
        let stream = open_stream(0)?;
        let open_stream = Box::new(open_stream);
        Ok(Box::new(Self { open_stream, stream, stream_position: 0, position: 0, reopen_count: 0, spool_file: None }))
    }

    fn reopen_stream(&mut self, offset: u64) -> io::Result<()> {
        self.stream.reader = (self.open_stream)(offset)?.reader;
        self.stream_position = offset;
        self.reopen_count += 1;
        Ok(())
    }

    /// Returns the size of the source.
    fn spool_source(&mut self) -> io::Result<u64> {
        if self.stream_position != 0 {
            self.reopen_stream(0)?;
        }
        let mut file = tempfile::tempfile()?;
        // If the copy fails, the next read reopens the stream.
        self.stream_position = u64::MAX;
        let size = io::copy(&mut BufReader::with_capacity(1 << 18, &mut self.stream.reader), &mut file)?;
        self.check_end_position(size)?;
        self.stream = ByteStream { reader: Box::new(io::empty()), size: Some(size), supports_offsets: false };
        self.spool_file = Some(file);
        Ok(size)
    }

    fn move_stream_to_position(&mut self) -> io::Result<()> {
        let supports_offsets = self.stream.supports_offsets;
        let gap = self.position.checked_sub(self.stream_position);
        if gap.is_none_or(|gap| supports_offsets && gap > MAX_SKIPPED_BYTES) {
            let max_reopen_count = if supports_offsets { MAX_RANGE_REQUESTS } else { MAX_RESTARTS };
            // A reader that only skips forward needs no copy, however often it skips.
            if gap.is_none() && self.reopen_count >= max_reopen_count {
                return self.spool_source().map(drop);
            }
            self.reopen_stream(if supports_offsets { self.position } else { 0 })?;
        }
        let start = std::mem::replace(&mut self.stream_position, u64::MAX);
        let skipped_count = io::copy(&mut self.stream.reader.by_ref().take(self.position - start), &mut io::sink())?;
        self.stream_position = start + skipped_count;
        Ok(())
    }

    fn check_end_position(&self, end: u64) -> io::Result<()> {
        match self.stream.size {
            Some(size) if end < size => {
                Err(io::Error::new(ErrorKind::UnexpectedEof, format!("the data ended after {end} of {size} bytes")))
            }
            _ => Ok(()),
        }
    }
}

impl Read for SeekableReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.spool_file.is_none() && self.position != self.stream_position {
            if self.stream.size.is_some_and(|size| self.position >= size) {
                return Ok(0);
            }
            self.move_stream_to_position()?;
        }
        let byte_count = if let Some(file) = &mut self.spool_file {
            file.seek(SeekFrom::Start(self.position))?;
            file.read(buffer)?
        } else {
            let byte_count = self.stream.reader.read(buffer)?;
            if byte_count == 0 && !buffer.is_empty() {
                self.check_end_position(self.stream_position)?;
            }
            self.stream_position += byte_count as u64;
            byte_count
        };
        self.position += byte_count as u64;
        Ok(byte_count)
    }
}

impl Seek for SeekableReader {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let (base, offset) = match target {
            SeekFrom::Start(position) => (position, 0),
            SeekFrom::Current(offset) => (self.position, offset),
            SeekFrom::End(offset) => match self.stream.size {
                Some(size) if self.stream.supports_offsets || self.spool_file.is_some() => (size, offset),
                _ => (self.spool_source()?, offset),
            },
        };
        self.position = base.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl ReadableFile for SeekableReader {
    fn get_size(&self) -> io::Result<Option<u64>> {
        Ok(self.stream.size)
    }
}
