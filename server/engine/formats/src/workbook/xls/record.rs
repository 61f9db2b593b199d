//! The records of an .xls workbook stream, named as in [MS-XLS].

use samovar_core::error::{StepResult, fail};

pub const FORMULA: u16 = 0x06;
pub const EOF: u16 = 0x0a;
pub const PROTECT: u16 = 0x12;
pub const PASSWORD: u16 = 0x13;
pub const NOTE: u16 = 0x1c;
pub const DATE_1904: u16 = 0x22;
pub const FILE_PASS: u16 = 0x2f;
pub const FONT: u16 = 0x31;
pub const CONTINUE: u16 = 0x3c;
pub const WINDOW_1: u16 = 0x3d;
pub const CODE_PAGE: u16 = 0x42;
pub const OBJ: u16 = 0x5d;
pub const UNCALCED: u16 = 0x5e;
pub const COL_INFO: u16 = 0x7d;
pub const BOUND_SHEET: u16 = 0x85;
pub const MUL_RK: u16 = 0xbd;
pub const MUL_BLANK: u16 = 0xbe;
pub const R_STRING: u16 = 0xd6;
pub const DB_CELL: u16 = 0xd7;
pub const XF: u16 = 0xe0;
pub const MERGE_CELLS: u16 = 0xe5;
pub const SST: u16 = 0xfc;
pub const LABEL_SST: u16 = 0xfd;
pub const EXT_SST: u16 = 0xff;
pub const RR_TAB_ID: u16 = 0x13d;
pub const H_LINK: u16 = 0x1b8;
pub const DIMENSIONS: u16 = 0x200;
pub const BLANK: u16 = 0x201;
pub const NUMBER: u16 = 0x203;
pub const LABEL: u16 = 0x204;
pub const BOOL_ERR: u16 = 0x205;
pub const STRING: u16 = 0x207;
pub const ROW: u16 = 0x208;
pub const INDEX: u16 = 0x20b;
pub const ARRAY: u16 = 0x221;
pub const TABLE: u16 = 0x236;
pub const WINDOW_2: u16 = 0x23e;
pub const RK: u16 = 0x27e;
pub const STYLE: u16 = 0x293;
pub const FORMAT: u16 = 0x41e;
pub const SHR_FMLA: u16 = 0x4bc;
pub const BOF: u16 = 0x809;

pub const BIFF_8: u16 = 0x600;
/// The substream types of a BOF record.
pub const GLOBALS: u16 = 0x05;
pub const WORKSHEET: u16 = 0x10;
pub const CHART: u16 = 0x20;
pub const MAX_RECORD_BYTES: usize = 8224;

#[derive(Clone)]
pub struct Record {
    pub id: u16,
    pub data: Vec<u8>,
}

impl Record {
    /// Most records are a list of 16-bit numbers.
    pub fn new(id: u16, words: &[u16]) -> Self {
        Self { id, data: words.iter().flat_map(|word| word.to_le_bytes()).collect() }
    }

    pub fn new_bof(substream_type: u16) -> Self {
        Self::new(BOF, &[BIFF_8, substream_type, 0x0dbb, 0x07cc, 0, 0, 6, 0])
    }

    /// Appends `text` in UTF-16, after a length prefix of `length_bytes` (1 or 2) bytes.
    pub fn with_text(mut self, text: &str, length_bytes: usize) -> Self {
        self.data.extend(&(text.encode_utf16().count() as u16).to_le_bytes()[..length_bytes]);
        self.data.push(1);
        self.data.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        self
    }

    /// Reads the string at `offset`, which has a one-byte length prefix.
    pub fn read_short_string(&self, offset: usize) -> String {
        let [length, flags, bytes @ ..] = self.data.get(offset..).unwrap_or_default() else { return String::new() };
        let decode_unit = |bytes: &[u8]| bytes.iter().rev().fold(0, |unit, byte| unit << 8 | u16::from(*byte));
        let units: Vec<_> =
            bytes.chunks(1 + usize::from(flags & 1)).map(decode_unit).take(usize::from(*length)).collect();
        String::from_utf16_lossy(&units)
    }

    /// Returns the 16-bit word at `index`, or 0 if it is out of bounds.
    pub fn get_word(&self, index: usize) -> u16 {
        self.data.as_chunks().0.get(index).map_or(0, |bytes| u16::from_le_bytes(*bytes))
    }

    pub fn set_word(&mut self, index: usize, word: u16) {
        if let Some(bytes) = self.data.as_chunks_mut().0.get_mut(index) {
            *bytes = word.to_le_bytes();
        }
    }

    pub fn get_u32(&self, index: usize) -> u32 {
        u32::from(self.get_word(index)) | u32::from(self.get_word(index + 1)) << 16
    }

    pub fn set_u32(&mut self, index: usize, value: u32) {
        self.set_word(index, value as u16);
        self.set_word(index + 1, (value >> 16) as u16);
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend([self.id, self.data.len() as u16].iter().flat_map(|word| word.to_le_bytes()));
        out.extend(&self.data);
    }
}

/// Reads the records from the BOF at offset `start` to its EOF, including those of embedded charts.
pub fn read_substream(stream: &[u8], start: usize) -> StepResult<Vec<Record>> {
    let mut rest = stream.get(start..).unwrap_or_default();
    let mut records = Vec::new();
    let mut depth = 0;
    while let [a, b, c, d, tail @ ..] = rest
        && let Some((data, tail)) = tail.split_at_checked(u16::from_le_bytes([*c, *d]).into())
    {
        let id = u16::from_le_bytes([*a, *b]);
        records.push(Record { id, data: data.to_vec() });
        depth += i32::from(id == BOF) - i32::from(id == EOF);
        if depth <= 0 && id == EOF {
            return Ok(records);
        }
        rest = tail;
    }
    fail!(MalformedInput, "the workbook is corrupt: a substream is truncated")
}
