//! Splits a file into chunks that can be decoded and scanned independently.

use std::io;

use samovar_shared::value::Charset;

use super::InputFile;
use super::decode::narrow_code_units;

/// The maximum size of one row, including any line breaks in its fields.
pub const MAX_ROW_BYTES: usize = 128 << 20;
/// The assumed size of a row, so that a chunk yields about one batch.
const TYPICAL_ROW_BYTES: usize = 48;
const MAX_CHUNK_BYTES: usize = 4 << 20;

pub fn compute_chunk_size(batch_rows: usize) -> usize {
    batch_rows.saturating_mul(TYPICAL_ROW_BYTES).min(MAX_CHUNK_BYTES)
}

pub fn describe_row_too_long() -> String {
    format!("a row is longer than the limit of {} MB", MAX_ROW_BYTES >> 20)
}

/// Complete lines. The next chunk, if any, does not start with a line break.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub is_last: bool,
}

pub struct ChunkReader {
    file: InputFile,
    charset: Charset,
    /// Bytes that were read but not yet returned.
    remainder: Vec<u8>,
}

impl ChunkReader {
    pub fn new(file: InputFile, charset: Charset) -> Self {
        Self { file, charset, remainder: Vec::new() }
    }

    /// See [`InputFile::is_in_memory`].
    pub fn is_in_memory(&self) -> bool {
        self.file.is_in_memory()
    }

    /// Returns about `size` bytes, or more if no line ends within them. `find_boundary` returns the start of a line,
    /// given one byte per code unit, of which only ASCII values are meaningful.
    pub fn read_chunk(&mut self, mut size: usize, find_boundary: impl Fn(&[u8]) -> Option<usize>) -> io::Result<Chunk> {
        let mut bytes = std::mem::take(&mut self.remainder);
        while self.file.read_into(&mut bytes, size)? {
            let (narrowed_bytes, unit_size) = narrow_code_units(&bytes, self.charset);
            if let Some(end) = find_boundary(&narrowed_bytes) {
                self.remainder = bytes.split_off(end * unit_size);
                return Ok(Chunk { bytes, is_last: false });
            }
            if bytes.len() > MAX_ROW_BYTES {
                return Err(io::Error::other(describe_row_too_long()));
            }
            size = bytes.len().min(MAX_ROW_BYTES + 1 - bytes.len());
        }
        Ok(Chunk { bytes, is_last: true })
    }
}

#[inline]
pub fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

/// Returns the offset of the second line, after any empty lines.
pub fn find_second_line(bytes: &[u8]) -> Option<usize> {
    bytes.windows(2).position(|pair| is_line_break(pair[0]) && !is_line_break(pair[1])).map(|offset| offset + 1)
}

/// Returns the offset of the last non-empty line, unless it is the first line.
pub fn find_last_line(bytes: &[u8]) -> Option<usize> {
    let last_offset = bytes.iter().rposition(|byte| !is_line_break(*byte))?;
    memchr::memrchr2(b'\n', b'\r', &bytes[..last_offset]).map(|offset| offset + 1)
}
