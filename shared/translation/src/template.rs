//! Rust format strings as data: they can be filled in, and matched against the text that they produced.

use std::fmt::{Display, Write};

/// A format string. A positional placeholder is named by its index, so a translation can write `{1}` before `{0}`.
pub struct Template {
    /// The text before the first placeholder.
    prefix: String,
    /// Each placeholder's name, and the text that follows it.
    segments: Vec<(String, String)>,
}

pub(crate) struct Capture<'a> {
    pub text: &'a str,
    pub is_quoted: bool,
}

pub(crate) fn count_letters(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_alphabetic).count()
}

impl Template {
    /// A brace that starts no placeholder is literal, as is `${NAME}`.
    pub fn parse(format_string: &str) -> Self {
        let mut template = Self { prefix: String::new(), segments: Vec::new() };
        let mut positional_count = 0;
        let mut rest = format_string;
        while let Some(character) = rest.chars().next() {
            let literal = template.segments.last_mut().map_or(&mut template.prefix, |(_, literal)| literal);
            if let Some((name, length)) = parse_placeholder(rest).filter(|_| !literal.ends_with('$')) {
                let name = if name.is_empty() { positional_count.to_string() } else { name.to_owned() };
                positional_count += usize::from(rest.starts_with("{}") || rest.starts_with("{:"));
                template.segments.push((name, String::new()));
                rest = &rest[length..];
            } else {
                literal.push(character);
                let is_escaped_brace = rest.starts_with("{{") || rest.starts_with("}}");
                rest = &rest[character.len_utf8() + usize::from(is_escaped_brace)..];
            }
        }
        template
    }

    pub fn list_placeholders(&self) -> impl Iterator<Item = &str> {
        self.segments.iter().map(|(name, _)| name.as_str())
    }

    /// Replaces each placeholder by the value of that name.
    pub fn format(&self, values: &[(&str, impl Display)]) -> String {
        let mut text = self.prefix.clone();
        for (name, literal) in &self.segments {
            if let Some((_, value)) = values.iter().find(|(value_name, _)| value_name == name) {
                _ = write!(text, "{value}");
            }
            text.push_str(literal);
        }
        text
    }

    pub(crate) fn count_letters(&self) -> usize {
        count_letters(&self.prefix) + self.segments.iter().map(|(_, literal)| count_letters(literal)).sum::<usize>()
    }

    /// Returns the value of each placeholder, if this format string can produce `text`.
    pub(crate) fn match_text<'a>(&self, text: &'a str) -> Option<Vec<Capture<'a>>> {
        let mut rest = text.strip_prefix(&self.prefix)?;
        let mut preceding_literal = &self.prefix;
        let mut captures = Vec::new();
        for (index, (_, literal)) in self.segments.iter().enumerate() {
            let length = if index + 1 == self.segments.len() {
                rest.strip_suffix(literal)?.len()
            } else if literal.is_empty() {
                // Adjacent placeholders can be told apart only if the first is quoted, or is one word.
                measure_quoted_text(rest).unwrap_or(rest.find([' ', ',', ':']).unwrap_or(rest.len()))
            } else {
                find_outside_quotes(rest, literal)?
            };
            let value = &rest[..length];
            let is_quoted = preceding_literal.ends_with(['"', '“', '`']) || measure_quoted_text(value) == Some(length);
            captures.push(Capture { text: value, is_quoted });
            rest = &rest[length + literal.len()..];
            preceding_literal = literal;
        }
        Some(captures)
    }
}

/// Returns the name and the length in bytes of the placeholder at the start of `text`.
fn parse_placeholder(text: &str) -> Option<(&str, usize)> {
    let (content, _) = text.strip_prefix('{')?.split_once('}')?;
    let name = content.split(':').next()?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_name.then_some((name, content.len() + 2))
}

/// Returns the length in bytes of the string literal at the start of `text`.
fn measure_quoted_text(text: &str) -> Option<usize> {
    let mut bytes = text.strip_prefix('"')?.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(index + 2),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

fn find_outside_quotes(text: &str, literal: &str) -> Option<usize> {
    if !text.contains(literal) {
        return None;
    }
    let mut offset = 0;
    while !text[offset..].starts_with(literal) {
        offset += measure_quoted_text(&text[offset..]).or(text[offset..].chars().next().map(char::len_utf8))?;
    }
    Some(offset)
}
