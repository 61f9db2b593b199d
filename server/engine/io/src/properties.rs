//! Parses Java properties files.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::{Captures, Match, Regex};
use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;

/// Returns the names and values in file order. As in Java's `PropertyResourceBundle`, text that is not valid UTF-8 is
/// ISO 8859-1.
pub fn parse_properties(bytes: &[u8]) -> StepResult<Vec<(String, String)>> {
    let without_bom = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| encoding.decode(bytes).0);
    let content = remove_comments(without_bom.as_deref().map_or(bytes, str::as_bytes));
    let text = str::from_utf8(&content).map_or_else(|_| encoding_rs::mem::decode_latin1(&content), Cow::Borrowed);
    // The library drops a last line that ends in a backslash unless a line break follows.
    let text = format!("{text}\n");
    let mut properties = Vec::new();
    java_properties::PropertiesIter::new_with_encoding(&*join_surrogates(text.as_bytes()), encoding_rs::UTF_8)
        .read_into(|name, value| properties.push((name, value)))
        .map_err(|error| {
            StepError::from_code(
                ErrorCode::MalformedInput,
                format!("{error}. Write a backslash in a name or value as \\\\"),
            )
        })?;
    Ok(properties)
}

/// Empties comment lines: the library resolves escapes in them, and Java does not. Line numbers are preserved.
fn remove_comments(bytes: &[u8]) -> Cow<'_, [u8]> {
    static COMMENT_OR_LOGICAL_LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?s-u)[ \t\f]*[#!][^\r\n]*|((?:[^\\\r\n]|\\\r\n|\\.)+)").expect("a valid pattern")
    });
    if !bytes.iter().any(|byte| matches!(byte, b'#' | b'!')) {
        return bytes.into();
    }
    COMMENT_OR_LOGICAL_LINE.replace_all(bytes, b"$1")
}

/// Decodes escaped UTF-16 surrogate pairs, which the library rejects.
fn join_surrogates(bytes: &[u8]) -> Cow<'_, [u8]> {
    if !bytes.windows(3).any(|start| start.eq_ignore_ascii_case(br"\ud")) {
        return bytes.into();
    }
    let pairs = Regex::new(r"\\\\|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})");
    pairs.expect("a valid pattern").replace_all(bytes, |captures: &Captures| {
        let parse_unit = |digits: Match| u16::from_str_radix(str::from_utf8(digits.as_bytes()).ok()?, 16).ok();
        let units: Vec<u16> = captures.iter().skip(1).flatten().filter_map(parse_unit).collect();
        if units.is_empty() { captures[0].to_vec() } else { String::from_utf16_lossy(&units).into_bytes() }
    })
}
