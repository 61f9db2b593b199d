//! The workbook globals of an .xls file: fonts, styles and shared strings. New entries are appended to the existing
//! ones.

use std::collections::HashMap;

use samovar_core::error::{StepResult, fail};

use super::record::*;

/// The index of the default cell style.
pub const DEFAULT_STYLE: u16 = 15;
const MAX_STYLE_COUNT: usize = 4050;
const FIRST_CUSTOM_FORMAT_ID: u16 = 164;
const AUTOMATIC_COLOUR: u16 = 0x7fff;
const UTF_16: u16 = 1200;

#[derive(Default)]
pub struct Font<'a> {
    pub name: &'a str,
    pub points: u16,
    pub is_bold: bool,
    pub is_italic: bool,
    pub underline: u8,
    /// A palette index, or 0 for the automatic colour.
    pub colour: u16,
}

/// The numeric fields are BIFF8 codes.
#[derive(Default)]
pub struct CellStyle<'a> {
    pub font: Font<'a>,
    pub background: u16,
    pub alignment: u8,
    pub rotation: u8,
}

pub struct Globals {
    pub records: Vec<Record>,
    /// The SST record of the shared string table and its CONTINUE records.
    strings: Vec<Record>,
    added_strings: HashMap<String, u32>,
}

impl Font<'_> {
    fn to_record(&self) -> Record {
        let colour = if self.colour == 0 { AUTOMATIC_COLOUR } else { self.colour };
        let flags = u16::from(self.is_italic) << 1;
        let weight = if self.is_bold { 700 } else { 400 };
        let words = [self.points.saturating_mul(20), flags, colour, weight, 0, self.underline.into(), 1];
        Record::new(FONT, &words).with_text(self.name, 1)
    }
}

impl Globals {
    /// Creates the minimum that Excel requires: four fonts, fifteen named styles and one cell style.
    pub fn new_blank() -> Self {
        let mut records = vec![
            Record::new_bof(GLOBALS),
            Record::new(CODE_PAGE, &[UTF_16]),
            Record::new(WINDOW_1, &[0, 0, 0x4000, 0x2000, 0x38, 0, 0, 1, 600]),
            Record::new(DATE_1904, &[0]),
        ];
        records.extend(vec![Font { name: "Arial", points: 10, ..Font::default() }.to_record(); 4]);
        let create_style_record = |flags| Record::new(XF, &[0, 0, flags, 0x20, 0, 0, 0, 0, 0, 0x20c0]);
        records.extend(vec![create_style_record(0xfff5); DEFAULT_STYLE.into()]);
        records.extend([create_style_record(1), Record::new(STYLE, &[0x8000, 0xff00])]);
        records.extend([BOUND_SHEET, EOF].map(|id| Record::new(id, &[])));
        Self::from_records(records)
    }

    pub fn from_records(all_records: Vec<Record>) -> Self {
        let mut records = Vec::new();
        let mut strings = Vec::new();
        let mut last_id = 0;
        for record in all_records {
            last_id = if record.id == CONTINUE { last_id } else { record.id };
            match last_id {
                SST => strings.push(record),
                EXT_SST => {}
                _ => records.push(record),
            }
        }
        if strings.is_empty() {
            strings.push(Record::new(SST, &[0; 4]));
        }
        Self { records, strings, added_strings: HashMap::new() }
    }

    pub fn iter_records(&self, id: u16) -> impl Iterator<Item = &Record> {
        self.records.iter().filter(move |record| record.id == id)
    }

    /// Inserts `record` after the last record with its id, or else after the fonts. Returns the previous number of
    /// records with that id.
    fn add_record(&mut self, record: Record) -> usize {
        let count = self.iter_records(record.id).count();
        let find_last_index = |id| self.records.iter().rposition(|existing| existing.id == id);
        let index = find_last_index(record.id).or_else(|| find_last_index(FONT)).unwrap_or(0) + 1;
        self.records.insert(index, record);
        count
    }

    /// Returns the index of a style derived from `base_style`, with the number format `format` (unless empty) and
    /// `cell_style` applied.
    pub fn add_style(&mut self, base_style: u16, format: &str, cell_style: Option<&CellStyle>) -> StepResult<u16> {
        if format.is_empty() && cell_style.is_none() {
            return Ok(base_style);
        }
        let Some(mut style) = self.iter_records(XF).nth(base_style.into()).cloned() else {
            fail!("the workbook has no style with index {base_style}")
        };
        if !format.is_empty() {
            if format.len() > u8::MAX.into() {
                fail!("the format {format:?} is longer than Excel allows");
            }
            let mut format_record = Record::new(FORMAT, &[0]).with_text(format, 2);
            let existing_id = self
                .iter_records(FORMAT)
                .find(|existing| existing.data.get(2..) == format_record.data.get(2..))
                .map(|existing| existing.get_word(0));
            let unused_id = self
                .iter_records(FORMAT)
                .map(|existing| existing.get_word(0).saturating_add(1))
                .fold(FIRST_CUSTOM_FORMAT_ID, u16::max);
            if existing_id.is_none() {
                format_record.set_word(0, unused_id);
                self.add_record(format_record);
            }
            style.set_word(1, existing_id.unwrap_or(unused_id));
        }
        if let Some(cell_style) = cell_style {
            let font = cell_style.font.to_record();
            let existing_index = self.iter_records(FONT).position(|existing| existing.data == font.data);
            let index = existing_index.unwrap_or_else(|| self.add_record(font)) as u16;
            // BIFF8 skips font index 4.
            style.set_word(0, index + u16::from(index >= 4));
            style.set_word(3, u16::from_le_bytes([0x20 | cell_style.alignment, cell_style.rotation]));
            if cell_style.background != 0 {
                style.set_word(8, 1 << 10);
                style.set_word(9, 0x2080 | cell_style.background);
            }
        }
        // Marks every attribute group as overriding the parent style.
        style.set_word(4, style.get_word(4) | 0xfc00);
        if let Some(existing_index) = self.iter_records(XF).position(|existing| existing.data == style.data) {
            return Ok(existing_index as u16);
        }
        match self.add_record(style) {
            MAX_STYLE_COUNT.. => {
                fail!(ResourceLimit, "the workbook has reached Excel's limit of {MAX_STYLE_COUNT} styles")
            }
            index => Ok(index as u16),
        }
    }

    /// Returns the index of `text` in the shared string table, adding it if necessary.
    pub fn intern_string(&mut self, text: String) -> u32 {
        let reference_count = self.strings[0].get_u32(0);
        let unique_count = self.strings[0].get_u32(2);
        self.strings[0].set_u32(0, reference_count.saturating_add(1));
        if let Some(index) = self.added_strings.get(&text) {
            return *index;
        }
        self.strings[0].set_u32(2, unique_count.saturating_add(1));
        // A record may end between two characters, but not before the first. The CONTINUE record then repeats the
        // UTF-16 flag.
        let [low, high] = (text.encode_utf16().count() as u16).to_le_bytes();
        self.reserve_string_bytes(7, &[]).extend([low, high, 1]);
        for c in text.chars() {
            let buffer = self.reserve_string_bytes(2 * c.len_utf16(), &[1]);
            buffer.extend(c.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_le_bytes()));
        }
        self.added_strings.insert(text, unique_count);
        unique_count
    }

    fn reserve_string_bytes(&mut self, byte_count: usize, prefix: &[u8]) -> &mut Vec<u8> {
        if self.strings.last().is_none_or(|last| last.data.len() + byte_count > MAX_RECORD_BYTES) {
            self.strings.push(Record { id: CONTINUE, data: prefix.to_vec() });
        }
        let last_index = self.strings.len() - 1;
        &mut self.strings[last_index].data
    }

    /// `sheets` are the BOUND_SHEET records that replace the existing ones.
    pub fn write(&self, mut sheets: &[Record], out: &mut Vec<u8>) {
        for record in &self.records {
            match record.id {
                BOUND_SHEET => std::mem::take(&mut sheets).iter().for_each(|sheet| sheet.write(out)),
                RR_TAB_ID => Record::new(RR_TAB_ID, &(1..=sheets.len() as u16).collect::<Vec<_>>()).write(out),
                EOF => self.strings.iter().chain([record]).for_each(|record| record.write(out)),
                _ => record.write(out),
            }
        }
    }
}
