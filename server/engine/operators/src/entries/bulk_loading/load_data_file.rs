//! Reads a file by the rules of MySQL's `LOAD DATA`, as bytes in any ASCII-compatible encoding.

use std::io::Read;

use crate::prelude::*;

/// Bounds the memory that a wrong terminator or an unclosed enclosure can use.
const MAX_RECORD_BYTES: usize = 64 << 20;
const READ_BYTES: u64 = 64 << 10;

pub struct LoadDataFormat {
    pub separator: String,
    pub enclosure: Option<u8>,
    pub escape: u8,
    pub line_prefix: String,
    pub line_terminator: String,
}

/// The fields of one line. `None` is null.
pub type Record = Vec<Option<Vec<u8>>>;

pub struct LoadDataReader<R> {
    input: Lookahead<R>,
    format: LoadDataFormat,
}

impl<R: Read> LoadDataReader<R> {
    pub fn new(source: R, format: LoadDataFormat) -> Self {
        Self { input: Lookahead { source, buffer: Vec::new(), offset: 0 }, format }
    }

    /// Skips a line as `IGNORE n LINES` does, and returns false at the end of the file.
    pub fn skip_line(&mut self) -> StepResult<bool> {
        while !self.input.consume(self.format.line_terminator.as_bytes())? {
            match self.input.read_byte()? {
                None => return Ok(false),
                Some(byte) if byte == self.format.escape && Some(byte) != self.format.enclosure => {
                    _ = self.input.read_byte()?
                }
                Some(_) => {}
            }
        }
        Ok(true)
    }

    pub fn read_record(&mut self) -> StepResult<Option<Record>> {
        while !self.input.consume(self.format.line_prefix.as_bytes())? && self.input.read_byte()?.is_some() {}
        if self.input.peek(1)?.is_empty() {
            return Ok(None);
        }
        let mut record = Vec::new();
        let mut remaining_bytes = MAX_RECORD_BYTES;
        loop {
            let (field, is_last) = self.read_field(&mut remaining_bytes)?;
            record.push(field);
            if is_last {
                return Ok(Some(record));
            }
        }
    }

    /// Returns the next field, and whether it ends its line.
    fn read_field(&mut self, remaining_bytes: &mut usize) -> StepResult<(Option<Vec<u8>>, bool)> {
        let (input, format) = (&mut self.input, &self.format);
        let is_enclosed = format.enclosure.is_some() && input.consume(format.enclosure.as_slice())?;
        let mut bytes = Vec::new();
        let mut has_null_escape = false;
        *remaining_bytes = remaining_bytes.saturating_sub(size_of::<Vec<u8>>());
        let is_last = loop {
            if bytes.len() >= *remaining_bytes {
                fail!(
                    MalformedInput,
                    "a row exceeds {} MB; check the line terminator and the enclosure",
                    MAX_RECORD_BYTES >> 20
                );
            }
            if !is_enclosed && let Some(is_last) = input.consume_terminator(format)? {
                break is_last;
            }
            let Some(byte) = input.read_byte()? else {
                fail!(MalformedInput, "the file ends inside an enclosed field")
            };
            if Some(byte) == format.enclosure {
                let may_end_field = is_enclosed || byte == format.escape;
                if may_end_field
                    && !input.consume(&[byte])?
                    && is_enclosed
                    && let Some(is_last) = input.consume_terminator(format)?
                {
                    break is_last;
                }
                bytes.push(byte);
            } else if byte == format.escape
                && let Some(escaped) = input.read_byte()?
            {
                has_null_escape |= escaped == b'N';
                bytes.push(unescape_byte(escaped));
            } else {
                bytes.push(byte);
            }
        };
        *remaining_bytes -= bytes.len();
        let is_null =
            has_null_escape && bytes.len() == 1 || !is_enclosed && format.enclosure.is_some() && bytes == b"NULL";
        Ok(((!is_null).then_some(bytes), is_last))
    }
}

fn unescape_byte(byte: u8) -> u8 {
    match byte {
        b'0' => 0,
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'r' => b'\r',
        b'Z' => 26,
        _ => byte,
    }
}

struct Lookahead<R> {
    source: R,
    buffer: Vec<u8>,
    /// The start of the unconsumed bytes.
    offset: usize,
}

impl<R: Read> Lookahead<R> {
    /// Returns at least `byte_count` unconsumed bytes, or fewer at the end of the file.
    fn peek(&mut self, byte_count: usize) -> StepResult<&[u8]> {
        if self.buffer.len() - self.offset < byte_count {
            self.buffer.drain(..std::mem::take(&mut self.offset));
            self.source.by_ref().take(READ_BYTES + byte_count as u64).read_to_end(&mut self.buffer)?;
        }
        Ok(&self.buffer[self.offset..])
    }

    fn read_byte(&mut self) -> StepResult<Option<u8>> {
        let byte = self.peek(1)?.first().copied();
        self.offset += usize::from(byte.is_some());
        Ok(byte)
    }

    /// Consumes `expected` if the input continues with it.
    fn consume(&mut self, expected: &[u8]) -> StepResult<bool> {
        let is_match = self.peek(expected.len())?.starts_with(expected);
        self.offset += if is_match { expected.len() } else { 0 };
        Ok(is_match)
    }

    /// Consumes the end of a field, if one follows, and returns whether it also ends the line.
    fn consume_terminator(&mut self, format: &LoadDataFormat) -> StepResult<Option<bool>> {
        if self.consume(format.line_terminator.as_bytes())? || self.peek(1)?.is_empty() {
            return Ok(Some(true));
        }
        Ok(self.consume(format.separator.as_bytes())?.then_some(false))
    }
}
