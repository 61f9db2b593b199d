//! Get fields: infers a reader's settings from its file. Entry point: [`infer_schema`].
//!
//! An ambiguous column, such as one with 01/02/2024, stays a String and gets a note.

mod encoding_mismatch;
mod types;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_core::log::Logger;
use samovar_io::{FileAccess, FileUrl};
use samovar_shared::api::schema_inference::InferredSchema;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::{Charset, Fields, Trim, ValueType};

pub use self::encoding_mismatch::{EncodingMismatch, find_encoding_mismatch};
use super::decode::decode_with_placeholders;
use super::delimited::{COMMON_SEPARATORS, Dialect, Records, check_column_count};
use super::{Cells, InputFile};

/// The dialect is inferred from at most this many bytes and rows.
const HEAD_BYTES: usize = 1 << 20;
const MAX_HEAD_ROWS: usize = 2000;
/// Types are inferred from at most this many bytes and cells.
const MAX_SAMPLE_BYTES: usize = 64 << 20;
const MAX_SAMPLE_CELLS: usize = 16 << 20;

/// The step's current settings, which are retained where they are consistent with the file.
#[derive(Default)]
pub struct Hints {
    pub encoding: String,
    pub separator: String,
}

pub fn infer_schema(
    file_access: &FileAccess,
    log: &Logger,
    path: &FileUrl,
    hints: &Hints,
) -> StepResult<InferredSchema> {
    infer_from_sample(file_access, log, path, hints, MAX_SAMPLE_BYTES)
}

/// Like [`infer_schema`], but reads only the first `HEAD_BYTES`, which suffice to detect the layout.
pub fn infer_schema_from_head(
    file_access: &FileAccess,
    log: &Logger,
    path: &FileUrl,
    hints: &Hints,
) -> StepResult<InferredSchema> {
    infer_from_sample(file_access, log, path, hints, HEAD_BYTES)
}

fn infer_from_sample(
    file_access: &FileAccess,
    log: &Logger,
    path: &FileUrl,
    hints: &Hints,
    max_bytes: usize,
) -> StepResult<InferredSchema> {
    if path.exists() && !path.is_file() {
        fail!(FileUnreadable, "{path} is not a file");
    }
    let mut file = InputFile::open(file_access, log, path, Compression::None)?;
    let bom_charset = Charset::from_bom(file.head()).map(|(charset, _)| file.skip_bom(charset));
    let mut bytes = Vec::new();
    let is_complete = !file.read_into(&mut bytes, max_bytes).in_file(path)?;
    let (encoding, text) = decode_sample(bytes, bom_charset, &hints.encoding, is_complete).in_file(path)?;
    let format_note = detect_other_format(&text);
    let mut schema = infer_from_text(text, is_complete, &hints.separator).in_file(path)?;
    schema.notes.splice(..0, format_note);
    Ok(InferredSchema { encoding, compression: file.compression, ..schema })
}

/// Returns a note if `text` looks like JSON or XML. It is not an error, since reading JSON Lines as text is valid.
fn detect_other_format(text: &str) -> Option<String> {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(5).collect();
    let (format, step) = match start.as_bytes() {
        [b'{', b'"', ..] | [b'[', b'{', ..] => ("JSON", "JSON input"),
        b"<?xml" => ("XML", "Get data from XML"),
        _ => return None,
    };
    Some(format!("the file looks like {format}, not separated values; {step} reads that"))
}

fn decode_sample(
    bytes: Vec<u8>,
    bom_charset: Option<Charset>,
    declared_encoding: &str,
    is_complete: bool,
) -> StepResult<(String, String)> {
    // The detector is slow, and ASCII bytes do not affect its result, so the leading ones are skipped.
    let sample = &bytes[encoding_rs::Encoding::ascii_valid_up_to(&bytes).saturating_sub(64)..];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(HEAD_BYTES)], is_complete && sample.len() <= HEAD_BYTES);
    let detected = detector.guess(None, Utf8Detection::Allow).name();
    // Any bytes are valid in a single-byte encoding, so valid non-ASCII UTF-8 overrides the declared encoding.
    let mut names = match bom_charset {
        Some(charset) => vec![charset.name()],
        _ if declared_encoding.is_empty() || detected == "UTF-8" && !bytes.is_ascii() => vec![detected],
        _ => vec![declared_encoding, detected],
    };
    // Java's Shift_JIS lacks the Windows extensions that the detector's has.
    names
        .iter_mut()
        .filter(|name| **name == "Shift_JIS" && declared_encoding != "Shift_JIS")
        .for_each(|name| *name = "windows-31j");
    for name in names {
        let (text, malformed) = decode_with_placeholders(bytes.clone(), Charset::from_name(name)?);
        // Malformed input after the head, such as a character truncated by the sample, is reported by the run instead.
        let head = &text[..text.floor_char_boundary(HEAD_BYTES / 4)];
        let is_valid = malformed.is_none_or(|malformed| malformed.find_error(head).is_none());
        if is_valid && head.matches('\0').count() * 10 <= head.len() {
            return Ok((name.to_owned(), text));
        }
    }
    fail!(MalformedInput, "the file is not text in any encoding that was tried; if it is UTF-16, set Encoding")
}

fn infer_from_text(text: String, mut is_complete: bool, declared_separator: &str) -> StepResult<InferredSchema> {
    let separators = COMMON_SEPARATORS
        .map(String::from)
        .into_iter()
        .chain((!declared_separator.is_empty()).then(|| declared_separator.into()));
    let head = &text[..text.floor_char_boundary(HEAD_BYTES)];
    let is_head_complete = is_complete && head.len() == text.len();
    let candidates = separators.flat_map(|separator| {
        ["", "'", "\""].map(|enclosure| evaluate_dialect(head, is_head_complete, &separator, enclosure))
    });
    let Some(DialectCandidate { dialect, records, width, .. }) =
        candidates.flatten().max_by_key(|candidate| candidate.score)
    else {
        fail!("{}", if text.trim().is_empty() { "the file is empty" } else { "the file has no complete line" });
    };
    let all_records = Records::from_text(text, &dialect, is_complete).ok().flatten();
    is_complete &= all_records.is_some();
    let mut records = all_records.unwrap_or(records);
    let has_content =
        |records: &Records, row| !records.get_line(row).split(&dialect.separator).all(|cell| cell.trim().is_empty());
    let is_title = |row: &usize| {
        let non_empty_count =
            records.get_line(*row).split(&dialect.separator).filter(|cell| !cell.trim().is_empty()).count();
        non_empty_count == 0 || non_empty_count == 1 && width > 2 || records.get_field_count(*row) == 1 && width > 1
    };
    let title_line_count = (0..records.len()).find(|row| !is_title(row)).unwrap_or(0);
    let mut first_record = records.split_off(title_line_count);
    let mut data_records = first_record.split_off(1);
    data_records.retain(has_content);
    let width = width.max(first_record.get_field_count(0));
    check_column_count(width)?;
    // Short rows are padded to `width`, so a wide header above them would multiply the size of the sample.
    is_complete &= data_records.split_off((MAX_SAMPLE_CELLS / width).max(MAX_HEAD_ROWS)).is_empty();
    let columns: Vec<Cells> = (0..width).map(|column_index| data_records.get_cells(column_index)).collect();
    let names = first_record.get_names();
    let (mut fields, ambiguities) = types::infer_fields(&columns, &dialect.separator);
    let typed_fields =
        fields.iter().zip(&names).filter(|(field, name)| field.kind != ValueType::String && !name.trim().is_empty());
    let parse_results: Vec<bool> = typed_fields.map(|(field, name)| types::is_parsable(field, name)).collect();
    let has_header = parse_results.is_empty() || parse_results.contains(&false);
    for (index, field) in fields.iter_mut().enumerate() {
        let name = names.get(index).map(|name| Trim::Both.apply(name)).filter(|name| has_header && !name.is_empty());
        field.name = name.map_or_else(|| format!("field_{}", index + 1), str::to_owned);
    }
    let fields: Fields = fields.into_iter().collect();
    let notes = ambiguities
        .into_iter()
        .map(|(column_index, ambiguity)| format!("{:?} is left as a String: {ambiguity}", fields[column_index].name));
    Ok(InferredSchema {
        encoding: String::new(),
        compression: Compression::None,
        separator: dialect.separator,
        enclosure: dialect.enclosure,
        title_line_count,
        has_header,
        row_count: data_records.len() + usize::from(!has_header),
        is_whole_file: is_complete,
        is_declared: false,
        notes: notes.collect(),
        fields,
    })
}

struct DialectCandidate {
    dialect: Dialect,
    records: Records,
    /// The number of fields that most records have.
    width: usize,
    /// Compared in order: the per-mille of records with that width, the number of enclosed fields, the width, and
    /// whether the separator is a comma.
    score: (usize, usize, usize, bool),
}

fn evaluate_dialect(text: &str, is_complete: bool, separator: &str, enclosure: &str) -> Option<DialectCandidate> {
    let dialect = Dialect { separator: separator.into(), enclosure: enclosure.into(), ..Dialect::default() };
    let mut records = Records::from_text(text.to_owned(), &dialect, is_complete).ok()??;
    records.split_off(MAX_HEAD_ROWS);
    let mut widths: Vec<usize> = (0..records.len()).map(|row| records.get_field_count(row)).collect();
    widths.sort_unstable();
    let modal_widths = widths
        .chunk_by(|a, b| a == b)
        .max_by_key(|group| (group[0] > 1 && group.len() * 3 > widths.len(), group.len()))?;
    let iter_cells = || (0..records.len()).flat_map(|row| records.get_line(row).split(separator));
    let opening_count = iter_cells().filter(|cell| cell.starts_with(enclosure)).count();
    let enclosed_count = if enclosure.is_empty() {
        0
    } else {
        opening_count.min(iter_cells().filter(|cell| cell.ends_with(enclosure)).count())
    };
    if enclosure == "'" && enclosed_count == 0 {
        return None;
    }
    let consistency = if modal_widths[0] > 1 { modal_widths.len() * 1000 / widths.len() } else { 0 };
    let score = (consistency, enclosed_count, modal_widths[0], separator == ",");
    Some(DialectCandidate { width: modal_widths[0], dialect, records, score })
}
