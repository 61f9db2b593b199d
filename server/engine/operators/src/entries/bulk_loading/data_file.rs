//! Reads the character format of SQL Server's `BULK INSERT`: records end at a terminator, and nothing is quoted.

use std::io::{BufRead, BufReader, Read};

use samovar_shared::value::Charset;

use crate::prelude::*;

/// Bounds the memory that a wrong row terminator can use.
const MAX_RECORD_BYTES: usize = 64 << 20;
const MAX_CHUNK_BYTES: usize = 4 << 20;
const MAX_CHUNK_RECORDS: usize = 8192;

/// Expands the escapes, or the hexadecimal notation, of a terminator.
pub fn parse_terminator(text: &str) -> String {
    if let Some(bytes) = text.strip_prefix("0x").and_then(|digits| hex::decode(digits).ok()) {
        return bytes.into_iter().map(char::from).collect();
    }
    let expand = |part: &str| part.replace(r"\t", "\t").replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\0", "\0");
    text.split(r"\\").map(expand).collect::<Vec<_>>().join(r"\")
}

pub struct RecordReader {
    input: BufReader<Box<dyn Read + Send>>,
    charset: Charset,
    terminator: String,
}

impl RecordReader {
    /// A byte order mark overrides `charset`. An empty `terminator` is a line feed. A carriage return before a
    /// terminator that is a line feed is part of it.
    pub fn new(input: impl Read + Send + 'static, charset: Charset, terminator: &str) -> StepResult<Self> {
        let mut input = BufReader::new(Box::new(input) as Box<dyn Read + Send>);
        let (charset, bom_length) = Charset::from_bom(input.fill_buf()?).unwrap_or((charset, 0));
        input.consume(bom_length);
        Ok(Self { input, charset, terminator: if terminator.is_empty() { "\n" } else { terminator }.to_owned() })
    }

    /// Returns the next records, or none at the end of the file.
    pub fn read_chunk(&mut self) -> StepResult<Vec<String>> {
        let terminator = self.charset.encode(&self.terminator);
        let last_byte = terminator.last().copied().unwrap_or_default();
        let mut records = Vec::new();
        let mut chunk_length = 0;
        while records.len() < MAX_CHUNK_RECORDS && chunk_length < MAX_CHUNK_BYTES {
            let mut bytes = Vec::new();
            let mut input = self.input.by_ref().take(MAX_RECORD_BYTES as u64);
            while input.read_until(last_byte, &mut bytes)? > 0
                && !(bytes.ends_with(&terminator) && bytes.len() % self.charset.get_unit_size() == 0)
            {}
            match bytes.len() {
                0 => break,
                MAX_RECORD_BYTES => {
                    fail!(MalformedInput, "a row exceeds 64 MB; check the row terminator {:?}", self.terminator)
                }
                length => chunk_length += length,
            }
            let text = self.charset.decode(bytes.strip_suffix(&*terminator).unwrap_or(&bytes));
            records.push(text.strip_suffix('\r').filter(|_| self.terminator == "\n").unwrap_or(&text).to_owned());
        }
        Ok(records)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_records(bytes: &'static [u8], terminator: &str) -> Vec<String> {
        let charset = Charset::from_name("windows-1252").unwrap();
        RecordReader::new(bytes, charset, &parse_terminator(terminator)).unwrap().read_chunk().unwrap()
    }

    #[test]
    fn splits_records_at_each_notation_of_a_terminator() {
        assert_eq!(read_records(b"a\r\n\xe9\nc", ""), ["a", "é", "c"]);
        assert_eq!(read_records(b"a\nb|\nc|\n", r"|\n"), ["a\nb", "c"]);
        assert_eq!(read_records(b"a\x1eb\x1e", "0x1e"), ["a", "b"]);
        assert_eq!(read_records(br"a\nb", r"\\n"), ["a", "b"]);
    }

    #[test]
    fn utf16_terminator_matches_only_whole_units() {
        assert_eq!(read_records(b"\xff\xfe\x41\x0a\x00\x4e\n\x00b\x00", ""), ["\u{a41}\u{4e00}", "b"]);
    }
}
