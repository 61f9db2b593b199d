//! Parses the superset of JSON that Kettle accepts (json-smart's permissive mode), and comments.
//!
//! It allows single quotes, unquoted keys and values, redundant commas, array elements without commas, control
//! characters and unknown escapes in strings, unpaired surrogates, leading zeros, and text after the document. Strict
//! parsers reject all of these.

use samovar_core::error::{StepError, StepResult};
use samovar_shared::error::ErrorCode;
use samovar_shared::value::quote_text;

use super::document::{Document, Kind, Node};
use crate::MAX_DEPTH;

pub(super) fn parse_document(text: &str) -> StepResult<Document<'_>> {
    let mut parser = Parser { document: Document { text, unescaped: String::new(), nodes: Vec::new() }, offset: 0 };
    parser.parse_value(None, 0)?;
    parser.peek_token();
    // Ignoring the rest, as Kettle does, would lose data if it is more JSON.
    let rest = parser.get_rest();
    let is_container = matches!(parser.document.nodes[0].kind, Kind::Array | Kind::Object);
    if !rest.is_empty() && (!is_container || rest.contains(['{', '[', '"'])) {
        return Err(parser
            .create_error("unexpected content after the end of the document; read a JSON Lines file as text first"));
    }
    Ok(parser.document)
}

struct Parser<'a> {
    document: Document<'a>,
    offset: usize,
}

impl<'a> Parser<'a> {
    #[inline]
    fn get_rest(&self) -> &'a str {
        let text: &'a str = self.document.text;
        &text[self.offset..]
    }

    /// Skips whitespace and comments, and returns the next byte.
    #[inline]
    fn peek_token(&mut self) -> Option<u8> {
        loop {
            match self.document.text.as_bytes()[self.offset..] {
                [0..=b' ', ..] => self.offset += 1,
                [b'/', b'/', ..] => self.skip_comment("\n"),
                [b'/', b'*', ..] => self.skip_comment("*/"),
                [0xc2..=0xff, ..] if self.get_rest().starts_with(char::is_whitespace) => {
                    self.offset = self.document.text.len() - self.get_rest().trim_start().len();
                }
                [byte, ..] => return Some(byte),
                [] => return None,
            }
        }
    }

    fn skip_comment(&mut self, terminator: &str) {
        let body = &self.get_rest()[2..];
        self.offset += 2 + body.find(terminator).map_or(body.len(), |length| length + terminator.len());
    }

    /// `closing_bracket` ends the container of the value, if it has one.
    fn parse_value(&mut self, closing_bracket: Option<u8>, depth: usize) -> StepResult {
        match self.peek_token() {
            Some(b'{') => self.parse_container(Kind::Object, b'}', depth + 1),
            Some(b'[') => self.parse_container(Kind::Array, b']', depth + 1),
            Some(quote @ (b'"' | b'\'')) => self.parse_string(quote),
            None | Some(b':' | b'}' | b']') => Err(self.create_syntax_error("a value")),
            Some(_) => self.parse_unquoted_value(closing_bracket),
        }
    }

    fn parse_container(&mut self, kind: Kind, closing_bracket: u8, depth: usize) -> StepResult {
        if depth > MAX_DEPTH {
            return Err(
                self.create_error(&format!("the document is nested deeper than the limit of {MAX_DEPTH} levels"))
            );
        }
        let index = self.document.nodes.len();
        self.document.nodes.push(Node { kind, start: 0, end: 0 });
        self.offset += 1;
        let mut needs_comma = false;
        loop {
            match self.peek_token() {
                Some(byte) if byte == closing_bracket => break,
                Some(b',') => {
                    self.offset += 1;
                    needs_comma = false;
                }
                _ if needs_comma => return Err(self.create_syntax_error("a comma or a closing bracket")),
                _ => {
                    if kind == Kind::Object {
                        self.parse_key()?;
                        needs_comma = true;
                    }
                    self.parse_value(Some(closing_bracket), depth)?;
                }
            }
        }
        self.offset += 1;
        self.document.nodes[index].end = self.document.nodes.len() as u32;
        Ok(())
    }

    /// Parses a key and its colon.
    #[inline]
    fn parse_key(&mut self) -> StepResult {
        match self.peek_token() {
            Some(quote @ (b'"' | b'\'')) => self.parse_string(quote)?,
            None | Some(b':' | b'[' | b']' | b'{') => return Err(self.create_syntax_error("a key")),
            Some(_) => self.push_source(Kind::Text, self.measure_unquoted(b":}")),
        }
        if self.peek_token() != Some(b':') {
            return Err(self.create_syntax_error("a colon"));
        }
        self.offset += 1;
        Ok(())
    }

    /// Parses a number, a literal, or else text up to the next comma or `closing_bracket`.
    fn parse_unquoted_value(&mut self, closing_bracket: Option<u8>) -> StepResult {
        let start = self.offset;
        let rest = self.get_rest();
        let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let word = &rest[..rest.bytes().take_while(is_word_byte).count()];
        let kind = match word {
            "null" => Some(Kind::Null),
            "true" => Some(Kind::True),
            "false" => Some(Kind::False),
            _ => is_number(word).then_some(Kind::Number),
        };
        if let Some(kind) = kind {
            self.push_source(kind, word.len());
            if closing_bracket.is_none()
                || self.peek_token().is_none_or(|next| next == b',' || Some(next) == closing_bracket)
            {
                return Ok(());
            }
            self.document.nodes.pop();
            self.offset = start;
        }
        let Some(closing_bracket) = closing_bracket else { return Err(self.create_syntax_error("a value")) };
        self.push_source(Kind::Text, self.measure_unquoted(&[b',', closing_bracket]));
        // Kettle would read `1 "b": 2`, where a comma is missing, as one value.
        match self.peek_token() {
            Some(b'"') => Err(self.create_syntax_error("a comma or a closing bracket")),
            _ => Ok(()),
        }
    }

    /// Returns the length of the text before the next double quote or one of the `terminators`, excluding trailing
    /// whitespace.
    fn measure_unquoted(&self, terminators: &[u8]) -> usize {
        let rest = self.get_rest();
        let length = rest.bytes().take_while(|byte| *byte != b'"' && !terminators.contains(byte)).count();
        rest[..length].trim_end_matches(|character| character <= ' ').len()
    }

    #[inline]
    fn parse_string(&mut self, quote: u8) -> StepResult {
        self.offset += 1;
        let unescaped_start = self.document.unescaped.len();
        let mut has_escapes = false;
        loop {
            let rest = self.get_rest();
            let Some(length) = memchr::memchr2(quote, b'\\', rest.as_bytes()) else {
                self.offset += rest.len();
                return Err(self.create_syntax_error("a closing quote"));
            };
            let is_end = rest.as_bytes()[length] == quote;
            if is_end && !has_escapes {
                self.push_source(Kind::Text, length);
                self.offset += 1;
                return Ok(());
            }
            has_escapes = true;
            self.document.unescaped.push_str(&rest[..length]);
            self.offset += length + 1;
            if is_end {
                let end = self.document.unescaped.len() as u32;
                self.document.nodes.push(Node { kind: Kind::Unescaped, start: unescaped_start as u32, end });
                return Ok(());
            }
            let (character, length) = decode_escape(self.get_rest());
            self.document.unescaped.push(character);
            self.offset += length;
        }
    }

    /// Adds a node for the next `length` bytes of the text, and advances past them.
    #[inline]
    fn push_source(&mut self, kind: Kind, length: usize) {
        let start = self.offset as u32;
        self.offset += length;
        self.document.nodes.push(Node { kind, start, end: self.offset as u32 });
    }

    #[cold]
    fn create_syntax_error(&self, expected: &str) -> StepError {
        let rest = self.get_rest();
        if rest.is_empty() {
            return self.create_error("invalid JSON: unexpected end of input");
        }
        let actual = quote_text(&rest[..rest.floor_char_boundary(12)]);
        self.create_error(&format!("invalid JSON: expected {expected}, found {actual}"))
    }

    #[cold]
    fn create_error(&self, cause: &str) -> StepError {
        let preceding_text = &self.document.text[..self.offset];
        let column = preceding_text.chars().rev().take_while(|character| *character != '\n').count() + 1;
        StepError::from_code(
            ErrorCode::MalformedInput,
            format!("line {}, column {column}: {cause}", preceding_text.matches('\n').count() + 1),
        )
    }
}

fn is_number(word: &str) -> bool {
    let magnitude = word.strip_prefix('-').unwrap_or(word);
    magnitude.starts_with(|character: char| character.is_ascii_digit())
        && (magnitude.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && magnitude.matches('.').count() < 2
            || magnitude.parse::<f64>().is_ok())
}

/// Decodes the escape in `text`, which starts after the backslash. Returns the character and the number of bytes
/// consumed. The backslash of an unknown escape is literal.
fn decode_escape(text: &str) -> (char, usize) {
    let parse_hex = |range: std::ops::Range<usize>| {
        let digits = text.get(range).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        u16::from_str_radix(digits, 16).ok()
    };
    match text.bytes().next() {
        Some(b'b') => ('\u{8}', 1),
        Some(b'f') => ('\u{c}', 1),
        Some(b'n') => ('\n', 1),
        Some(b'r') => ('\r', 1),
        Some(b't') => ('\t', 1),
        Some(byte @ (b'"' | b'\'' | b'/' | b'\\')) => (byte.into(), 1),
        Some(b'x') if let Some(code) = parse_hex(1..3) => (char::from(code as u8), 3),
        Some(b'u') if let Some(first) = parse_hex(1..5) => {
            let second = parse_hex(7..11).filter(|_| text.get(5..7) == Some("\\u"));
            match char::decode_utf16([first].into_iter().chain(second)).next() {
                Some(Ok(character)) => (character, 6 * character.len_utf16() - 1),
                _ => (char::REPLACEMENT_CHARACTER, 5),
            }
        }
        _ => ('\\', 0),
    }
}
