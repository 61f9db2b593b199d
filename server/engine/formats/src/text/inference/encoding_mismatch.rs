//! Tests whether the start of a file is in the encoding that a step would read it in.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use samovar_io::{FileAccess, FileUrl};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::Charset;

use crate::text::InputFile;
use crate::text::decode::decode_with_placeholders;

const SAMPLE_BYTES: usize = 4 << 20;
/// The detector is slow, so it reads this much from the first byte that is not ASCII.
const DETECTION_BYTES: usize = 64 << 10;
/// With fewer bytes that are not ASCII, the detector cannot tell the Latin code pages apart.
const MIN_EVIDENCE_BYTES: usize = 64;

pub struct EncodingMismatch {
    /// The encoding that the file seems to have.
    pub encoding: &'static str,
    /// The step's encoding cannot decode the file. Otherwise it decodes it to other characters.
    pub is_malformed: bool,
}

/// Returns `None` if the file fits `charset`, has a byte-order mark, is not text, or cannot be read.
/// `remove_ignored` removes the bytes that the step does not decode.
pub fn find_encoding_mismatch(
    file_access: &FileAccess,
    url: &FileUrl,
    charset: Charset,
    remove_ignored: &dyn Fn(&mut Vec<u8>),
) -> Option<EncodingMismatch> {
    let mut file = InputFile::open(file_access, file_access.logger(), url, Compression::None).ok()?;
    let mut bytes = Vec::new();
    if file.read_into(&mut bytes, SAMPLE_BYTES).ok()? {
        bytes.truncate(bytes.iter().rposition(|byte| *byte == b'\n')?);
    }
    if bytes.contains(&0) || Charset::from_bom(&bytes).is_some() || !charset.is_ascii_compatible() {
        return None;
    }
    remove_ignored(&mut bytes);
    let is_utf8 = simdutf8::basic::from_utf8(&bytes).is_ok();
    if bytes.is_ascii() || is_utf8 && charset == Charset::UTF_8 {
        return None;
    }
    let is_malformed = decode_with_placeholders(bytes.clone(), charset).1.is_some();
    let encoding = if is_utf8 { "UTF-8" } else { is_malformed.then(|| detect_legacy_encoding(&bytes))? };
    Some(EncodingMismatch { encoding, is_malformed })
}

fn detect_legacy_encoding(bytes: &[u8]) -> &'static str {
    let sample = &bytes[encoding_rs::Encoding::ascii_valid_up_to(bytes).saturating_sub(64)..];
    let sample = &sample[..sample.len().min(DETECTION_BYTES)];
    // In Latin text, accented letters are rarely adjacent.
    let is_latin = sample.split(u8::is_ascii).all(|run| run.len() <= 2);
    if is_latin && sample.iter().filter(|byte| !byte.is_ascii()).count() < MIN_EVIDENCE_BYTES {
        return "windows-1252";
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    match detector.guess(None, Utf8Detection::Deny).name() {
        // Java's Shift_JIS lacks the Windows extensions that the detector's has.
        "Shift_JIS" => "windows-31j",
        name => name,
    }
}
