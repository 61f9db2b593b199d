//! Joins the scans of consecutive chunks into complete records.

use std::sync::Arc;

use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;

use super::scan::{Scan, ScanEnding, count_lines};
use super::{Dialect, Records};
use crate::text::MalformedInput;
use crate::text::chunks::{MAX_ROW_BYTES, describe_row_too_long};

/// Assembles the scans of consecutive chunks into complete records.
pub struct RecordAssembler {
    dialect: Arc<Dialect>,
    /// The start of a record that the chunks so far have not completed.
    partial_record: String,
    /// The length at which `partial_record` is scanned again. Doubling it keeps the cost of a very long record linear.
    rescan_threshold: usize,
    /// The number of lines and of bytes before `partial_record`.
    start_position: (u64, u64),
    ending: ScanEnding,
    /// The index of the field in which `partial_record` ends.
    column_index: usize,
    /// Set once any chunk has had malformed input.
    malformed: Option<MalformedInput>,
    /// The ending of the header's scan, if that was the last scan.
    pending_ending: Option<ScanEnding>,
}

/// The position of the record that the scans so far have not completed.
pub struct RecordPosition {
    /// One-based.
    pub line_number: u64,
    /// The index of the field in which the text ends.
    pub column_index: usize,
}

impl RecordAssembler {
    pub fn new(dialect: Arc<Dialect>) -> Self {
        Self {
            dialect,
            partial_record: String::new(),
            rescan_threshold: 0,
            start_position: (0, 0),
            ending: ScanEnding::More,
            column_index: 0,
            malformed: None,
            pending_ending: None,
        }
    }

    pub fn dialect(&self) -> &Arc<Dialect> {
        &self.dialect
    }

    /// A change applies to the text after the records returned so far.
    pub fn dialect_mut(&mut self) -> &mut Dialect {
        Arc::make_mut(&mut self.dialect)
    }

    /// Whether another scan is expected: the text has neither ended nor failed.
    pub fn needs_scan(&self) -> bool {
        self.ending == ScanEnding::More
    }

    /// Returns the cause, if the text ended with an error at [`Self::get_position`].
    pub fn get_error(&self) -> Option<&str> {
        if let ScanEnding::Error(cause) = &self.ending { Some(cause) } else { None }
    }

    pub fn get_position(&self) -> RecordPosition {
        RecordPosition { line_number: self.start_position.0 + 1, column_index: self.column_index }
    }

    /// Whether no text has been added.
    pub fn is_at_start(&self) -> bool {
        self.partial_record.is_empty() && self.start_position.1 == 0
    }

    /// Returns the size of the text that has been added but not returned as records.
    pub fn get_pending_byte_count(&self) -> usize {
        self.partial_record.len()
    }

    /// Returns the first non-empty record, once `scan` completes it. The text after it stays pending.
    pub fn add_header_scan(&mut self, scan: Scan) -> Option<Records> {
        let ending = scan.ending.clone();
        let header = self.assemble_records(scan, true)?;
        self.pending_ending = Some(ending).filter(|ending| *ending != ScanEnding::More);
        self.ending = ScanEnding::More;
        self.rescan_threshold = 0;
        Some(header)
    }

    /// If the header was in the last chunk, returns the scan that completes the text after it.
    pub fn take_final_scan(&mut self) -> Option<Scan> {
        self.pending_ending.take().map(|ending| Scan::new(String::new(), ending, &self.dialect))
    }

    /// Returns the records that `scan` completes.
    pub fn add_scan(&mut self, scan: Scan) -> Option<Records> {
        self.assemble_records(scan, false)
    }

    /// Ends the text with a read error.
    pub fn add_error(&mut self, cause: String) -> Option<Records> {
        self.add_scan(Scan::new(String::new(), ScanEnding::Error(cause), &self.dialect))
    }

    /// With `is_first_only`, returns only the first non-empty record.
    fn assemble_records(&mut self, mut scan: Scan, is_first_only: bool) -> Option<Records> {
        self.malformed = self.malformed.or(scan.malformed);
        if !self.partial_record.is_empty() {
            self.partial_record.push_str(scan.text());
            if scan.ending == ScanEnding::More && self.partial_record.len() < self.rescan_threshold {
                return None;
            }
            scan = Scan::new(std::mem::take(&mut self.partial_record), scan.ending, &self.dialect);
        }
        let mut rows = std::mem::take(&mut scan.rows);
        if is_first_only {
            rows.drain(
                ..rows.iter().take_while(|row| scan.get_start_offset(**row) == scan.get_end_offset(**row)).count(),
            );
        }
        let (end, line_count) = match rows.get(1).filter(|_| is_first_only).map(|second| scan.get_start_offset(*second))
        {
            Some(end) => (end, count_lines(&scan.buffer()[..end])),
            None => (scan.get_start_offset(scan.tail), scan.line_count),
        };
        self.partial_record.push_str(&scan.text()[end..]);
        self.rescan_threshold = (2 * self.partial_record.len()).min(MAX_ROW_BYTES + 1);
        self.column_index = scan.tail.field_count as usize - 1;
        self.ending = match &scan.ending {
            ScanEnding::EndOfFile if !self.partial_record.is_empty() => {
                ScanEnding::Error(self.describe_unclosed_enclosure())
            }
            ScanEnding::More if self.partial_record.len() > MAX_ROW_BYTES => {
                ScanEnding::Error(match scan.index.ends_enclosed {
                    true => format!("{}: {}", describe_row_too_long(), self.describe_unclosed_enclosure()),
                    false => describe_row_too_long(),
                })
            }
            ending => ending.clone(),
        };
        if is_first_only {
            rows.truncate(1);
        }
        let start_position = self.start_position;
        self.start_position = (start_position.0 + line_count, start_position.1 + end as u64);
        (!rows.is_empty()).then(|| Records {
            scan: Arc::new(scan),
            dialect: self.dialect.clone(),
            rows,
            start_position,
            malformed: self.malformed,
        })
    }

    fn describe_unclosed_enclosure(&self) -> String {
        format!(
            "the {} that opens the field is never closed; correct the file, or clear Enclosure",
            self.dialect.enclosure
        )
    }
}

impl Records {
    /// Parses in-memory `text`. Unless `is_complete`, an unterminated last record is omitted.
    pub fn from_text(text: String, dialect: &Dialect, is_complete: bool) -> StepResult<Option<Self>> {
        let mut assembler = RecordAssembler::new(Arc::new(dialect.clone()));
        let records = assembler.add_scan(Scan::new(
            text,
            if is_complete { ScanEnding::EndOfFile } else { ScanEnding::More },
            dialect,
        ));
        match assembler.ending {
            ScanEnding::Error(cause) => Err(StepError::from_code(ErrorCode::MalformedInput, cause)),
            _ => Ok(records),
        }
    }
}
