//! Positional reads of a file that several row group readers share.
//!
//! Each column chunk has its own read-ahead buffer, so a remote file is fetched in a few large ranges, and a large row
//! group is never in memory whole.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::file::reader::{ChunkReader, Length};
use samovar_io::FileReader;

/// The total size of one reader's buffers, unless its pages are larger.
const READ_AHEAD_BYTES: usize = 16 << 20;
const MIN_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone)]
pub(super) struct Source {
    file: Arc<Mutex<FileReader>>,
    size: u64,
    /// In file order.
    buffers: Arc<[ChunkBuffer]>,
}

struct ChunkBuffer {
    chunk_range: Range<u64>,
    /// The offset of the buffered bytes in the file, and the bytes.
    content: Mutex<(u64, Bytes)>,
}

impl Source {
    pub fn new(mut file: FileReader) -> io::Result<Self> {
        let size = file.seek(SeekFrom::End(0))?;
        Ok(Self { file: Arc::new(Mutex::new(file)), size, buffers: Arc::default() })
    }

    /// Returns a source that reads ahead within each of `chunk_ranges`.
    pub fn with_buffers(&self, mut chunk_ranges: Vec<Range<u64>>) -> Self {
        chunk_ranges.sort_by_key(|range| range.start);
        let buffers =
            chunk_ranges.into_iter().map(|chunk_range| ChunkBuffer { chunk_range, content: Mutex::default() });
        Self { buffers: buffers.collect(), ..self.clone() }
    }

    fn read_range(&self, start: u64, length: usize) -> io::Result<Bytes> {
        if start.saturating_add(length as u64) > self.size {
            let message = format!("the file ends at byte {}, but {length} bytes are expected at {start}", self.size);
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
        }
        let index = self.buffers.partition_point(|buffer| buffer.chunk_range.end <= start);
        let Some(buffer) = self.buffers.get(index).filter(|buffer| buffer.chunk_range.contains(&start)) else {
            return self.read_unbuffered(start, length);
        };
        let (offset, bytes) = &mut *buffer.content.lock();
        if start < *offset || start + length as u64 > *offset + bytes.len() as u64 {
            let buffer_size = MIN_BUFFER_BYTES.max(READ_AHEAD_BYTES / self.buffers.len()) as u64;
            let read_ahead = buffer_size.min(buffer.chunk_range.end.min(self.size) - start);
            *bytes = self.read_unbuffered(start, length.max(read_ahead as usize))?;
            *offset = start;
        }
        let index = (start - *offset) as usize;
        Ok(bytes.slice(index..index + length))
    }

    fn read_unbuffered(&self, start: u64, length: usize) -> io::Result<Bytes> {
        let mut bytes = vec![0; length];
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Source {
    type T = SourceCursor;

    fn get_read(&self, start: u64) -> parquet::errors::Result<SourceCursor> {
        Ok(SourceCursor { source: self.clone(), offset: start })
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        Ok(self.read_range(start, length)?)
    }
}

/// Reads the footer's length and the page headers.
pub(super) struct SourceCursor {
    source: Source,
    offset: u64,
}

impl Read for SourceCursor {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let length = (output.len() as u64).min(self.source.size.saturating_sub(self.offset)) as usize;
        output[..length].copy_from_slice(&self.source.read_range(self.offset, length)?);
        self.offset += length as u64;
        Ok(length)
    }
}
