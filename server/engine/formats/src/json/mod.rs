//! Queries JSON with JsonPath, and serializes it as Kettle's libraries do.

mod document;
mod parser;

use std::borrow::Cow;
use std::fmt::Write;

pub use document::{Document, Item, format_java_number};
use samovar_shared::value::Charset;

/// Appends `text` in quotes. Kettle's libraries also escape the slash and two ranges of rare characters.
pub fn write_string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '/' => out.extend(['\\', c]),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2000}'..='\u{20ff}' => {
                let _ = write!(out, "\\u{:04X}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Returns the JSON `text` with a `\u` escape for each character that `charset` cannot encode.
pub fn escape_unmappable(text: &str, charset: Charset) -> Cow<'_, str> {
    if charset.find_unmappable(text).is_none() {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_ascii() || charset.find_unmappable(character.encode_utf8(&mut [0; 4])).is_none() {
            escaped.push(character);
        } else {
            escaped.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")));
        }
    }
    escaped.into()
}

/// Appends each item with `write`, between `brackets` and with commas.
pub fn write_list<T>(
    brackets: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push(brackets[0]);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(brackets[1]);
}

/// Appends an object's key and its colon.
pub fn write_key(key: &str, out: &mut String) {
    write_string(key, out);
    out.push(':');
}
