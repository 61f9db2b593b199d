//! Splits a file into records and fields in parallel. Entry point: [`RecordAssembler`].
//!
//! All readers share one grammar. An enclosure opens a field only as its first character, is data when doubled, and is
//! data anywhere in a field that did not start with it.
//!
//! Each chunk is scanned speculatively, on the assumption that it starts a record. The preceding chunk's scan verifies
//! that, and on a misprediction both are scanned again as one. A misprediction costs time, but never changes the
//! result.

mod assembler;
mod boundary;
#[cfg(any(test, feature = "fuzzing"))]
pub mod fuzzing;
mod records;
mod scan;
mod structural_index;
#[cfg(test)]
mod tests;

pub use assembler::{RecordAssembler, RecordPosition};
pub use boundary::find_last_record;
pub use records::Records;
use samovar_core::error::{StepResult, fail};
use samovar_shared::names::is_same_name;
pub use scan::Scan;

#[derive(Clone, Debug, Default)]
pub struct Dialect {
    /// Empty if a line is one field.
    pub separator: String,
    pub enclosure: String,
    /// Escapes itself, a separator, or an enclosure inside an enclosed field.
    pub escape: String,
    pub line_ends: LineEnds,
    pub empty_lines: EmptyLines,
    /// A line end also ends an enclosed field.
    pub single_line: bool,
    /// A line end is data until the record has this many fields.
    pub min_fields: usize,
    /// The empty lines after a record with more fields than this are skipped (CsvInput.readOneRow).
    pub max_fields: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LineEnds {
    /// CR, LF or CRLF, which are preserved inside an enclosed field.
    #[default]
    Any,
    /// As `Any`, but CRLF is two line ends.
    Unpaired,
    /// Every CR is dropped.
    DropCr,
    /// Every CR becomes LF.
    CrToLf,
    /// CRLF becomes LF, and either alone is an error.
    OnlyCrLf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EmptyLines {
    #[default]
    Skip,
    Keep,
    /// Only those that end in CRLF are records.
    KeepCrLf,
}

/// About six times Excel's column limit.
const MAX_COLUMNS: usize = 100_000;

/// Rejects a header with more than `MAX_COLUMNS` columns, which a file without line ends can produce.
pub fn check_column_count(column_count: usize) -> StepResult {
    if column_count > MAX_COLUMNS {
        fail!(
            ResourceLimit,
            "the first row has more than the limit of {MAX_COLUMNS} columns; check its separator and line ends"
        );
    }
    Ok(())
}

/// The separators that files usually have.
pub const COMMON_SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// Returns an error message if `header` lacks the declared `separator` but contains another common one.
pub fn find_separator_mismatch(header: &str, separator: &str) -> Option<String> {
    let detected = COMMON_SEPARATORS.into_iter().max_by_key(|candidate| header.matches(*candidate).count())?;
    let setting = if detected == '\t' { "$[09]".to_owned() } else { detected.to_string() };
    (!header.contains(separator) && header.contains(detected)).then(|| {
        let header = samovar_shared::value::quote_text(header);
        format!("the header {header} has no {separator:?} but has {detected:?}; set Separator to {setting}")
    })
}

/// Whether a header names none of the fields, and has fewer names than there are fields.
pub fn may_be_title(header: &[&str], fields: &[&str]) -> bool {
    let names = header.iter().filter(|name| !name.is_empty());
    names.clone().count() < fields.len()
        && !fields.iter().any(|field| names.clone().any(|name| is_same_name(name, field)))
}
