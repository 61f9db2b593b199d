//! The edits that String operations and Calculator share. Each appends its result to a buffer.

use samovar_shared::steps::transform::string_operations::Escape;
use samovar_shared::value::get_digit_value;

use crate::entities;
use crate::entities::{HTML, XML};

pub type Edit = fn(&str, &mut String);

pub fn convert_to_uppercase(text: &str, output: &mut String) {
    change_case(text, output, str::make_ascii_uppercase, str::to_uppercase);
}

pub fn convert_to_lowercase(text: &str, output: &mut String) {
    change_case(text, output, str::make_ascii_lowercase, str::to_lowercase);
}

#[inline]
fn change_case(
    text: &str,
    output: &mut String,
    convert_ascii: impl Fn(&mut str),
    convert_unicode: impl Fn(&str) -> String,
) {
    if text.is_ascii() {
        let start = output.len();
        output.push_str(text);
        convert_ascii(&mut output[start..]);
    } else {
        output.push_str(&convert_unicode(text));
    }
}

/// A word is letters, digits and underscores (Const.initCap).
pub fn capitalize_words(text: &str, output: &mut String) {
    let mut is_in_word = false;
    for c in text.chars() {
        output.push(if is_in_word { c.to_lowercase().next() } else { c.to_uppercase().next() }.unwrap_or(c));
        is_in_word = c.is_alphabetic() || get_digit_value(c).is_some() || c == '_';
    }
}

pub fn retain_digits(text: &str, output: &mut String) {
    output.extend(text.chars().filter(|&c| get_digit_value(c).is_some()));
}

pub fn remove_digits(text: &str, output: &mut String) {
    output.extend(text.chars().filter(|&c| get_digit_value(c).is_none()));
}

pub fn remove_char<const CHARACTER: char>(text: &str, output: &mut String) {
    output.extend(text.split(CHARACTER));
}

pub fn remove_line_breaks(text: &str, output: &mut String) {
    output.extend(text.split(['\r', '\n']));
}

pub fn get_escape_edit(escape: Escape) -> Option<Edit> {
    Some(match escape {
        Escape::None => return None,
        Escape::Xml => |text, output| entities::escape(XML, text, output),
        Escape::FromXml => |text, output| entities::unescape(XML, text, output),
        Escape::Html => |text, output| entities::escape(&HTML, text, output),
        Escape::FromHtml => |text, output| entities::unescape(&HTML, text, output),
        Escape::Sql => |text, output| output.push_str(&text.replace('\'', "''")),
        Escape::Cdata => |text, output| output.extend(["<![CDATA[", text, "]]>"]),
    })
}
