//! Text helpers for both expression languages. Positions count UTF-16 units.

use icu_properties::CodePointMapData;
use icu_properties::props::{GeneralCategory, GeneralCategoryGroup};
use samovar_shared::value::{Charset, FormatSettings, count_utf16_units};

/// Returns the byte offset of the UTF-16 `position`, or `text.len()` if it is out of range.
pub fn find_byte_offset(text: &str, position: usize) -> usize {
    let mut unit_count = 0;
    let is_at_position = |c: char| {
        let char_position = unit_count;
        unit_count += c.len_utf16();
        char_position >= position
    };
    text.find(is_at_position).unwrap_or(text.len())
}

/// Returns `length` UTF-16 units from `start`, clamped to the end of `text`.
pub fn slice_utf16(text: &str, start: usize, length: usize) -> &str {
    let rest = &text[find_byte_offset(text, start)..];
    &rest[..find_byte_offset(rest, length)]
}

pub fn find_utf16_index(text: &str, needle: &str, start_index: usize) -> Option<usize> {
    let start = find_byte_offset(text, start_index);
    text[start..].find(needle).map(|match_offset| count_utf16_units(&text[..start + match_offset]))
}

/// Percent-encodes all but ASCII letters, digits and `safe_characters`. Each run of characters is encoded as a whole.
pub fn encode_url(mut text: &str, charset: Charset, safe_characters: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || safe_characters.contains(c);
    let mut encoded = String::with_capacity(text.len());
    while let Some(start) = text.find(|c| !is_safe(c)) {
        let end = text[start..].find(is_safe).map_or(text.len(), |length| start + length);
        encoded.push_str(&text[..start]);
        encoded
            .extend(charset.encode(&text[start..end]).iter().map(|byte| percent_encoding::percent_encode_byte(*byte)));
        text = &text[end..];
    }
    encoded + text
}

pub fn get_category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

/// Java's `Character.isLetter`, which excludes the marks and numerals that `char::is_alphabetic` includes.
pub fn is_letter(c: char) -> bool {
    GeneralCategoryGroup::Letter.contains(get_category(c))
}

pub fn has_dotless_i(format_settings: &FormatSettings) -> bool {
    matches!(format_settings.get_language(), "tr" | "az")
}

/// Java's `toUpperCase` in the run's locale.
pub fn to_uppercase(text: &str, format_settings: &FormatSettings) -> String {
    if has_dotless_i(format_settings) { text.replace('i', "İ").to_uppercase() } else { text.to_uppercase() }
}

/// Java's `toLowerCase` in the run's locale.
pub fn to_lowercase(text: &str, format_settings: &FormatSettings) -> String {
    if has_dotless_i(format_settings) {
        text.replace('I', "ı").replace('İ', "i").to_lowercase()
    } else {
        text.to_lowercase()
    }
}
