//! Text encodings, identified by their Java names.

mod code_page;
mod names;
mod tables;

use std::borrow::Cow;
use std::sync::OnceLock;

use code_page::CodePage;
use encoding_rs::{DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use names::{CHARSETS, Source};

use super::ValueError;
use crate::error::{ErrorCode, Failure};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Charset {
    /// ASCII or Latin-1, identified by its highest byte. `encoding_rs` treats both as windows-1252; Java does not.
    ByteRange(u8),
    /// Plain "UTF-16": decoded in the byte order of its BOM, and encoded big-endian with a BOM.
    Utf16WithBom,
    /// The same, but little-endian.
    Utf16LeWithBom,
    Utf32 {
        is_big_endian: bool,
        writes_bom: bool,
    },
    SingleByte(&'static CodePage),
    /// `substitutions` has (the character of `encoding`, Java's character) where the two differ.
    Remapped {
        encoding: &'static Encoding,
        substitutions: &'static [(char, char)],
    },
    Other(&'static Encoding),
}

impl Charset {
    pub const UTF_8: Self = Self::Other(UTF_8);

    /// Looks up a Java name or alias, or else a WHATWG label, ignoring case. No name means UTF-8.
    pub fn from_name(name: &str) -> Result<Self, ValueError> {
        static INDEX: OnceLock<Vec<(String, usize)>> = OnceLock::new();
        if name.is_empty() || name.eq_ignore_ascii_case("UTF-8") {
            return Ok(Self::UTF_8);
        }
        let aliases = INDEX.get_or_init(|| {
            let mut aliases = Vec::new();
            for (index, (names, _)) in CHARSETS.iter().enumerate() {
                aliases.extend(names.split(' ').map(|alias| (alias.to_ascii_lowercase(), index)));
            }
            aliases.sort_unstable();
            aliases
        });
        let label = name.trim().to_ascii_lowercase();
        match aliases.binary_search_by(|(alias, _)| alias.cmp(&label)) {
            Ok(position) => Ok(Self::from_index(aliases[position].1)),
            Err(_) => Encoding::for_label_no_replacement(label.as_bytes()).map(Self::Other).ok_or_else(|| {
                let failure = Failure::new(ErrorCode::InvalidSetting, format!("the encoding {name:?} is not known"));
                ValueError::new(failure.with_value(name))
            }),
        }
    }

    fn from_index(index: usize) -> Self {
        static CODE_PAGES: [OnceLock<Box<CodePage>>; CHARSETS.len()] = [const { OnceLock::new() }; CHARSETS.len()];
        let (names, source) = &CHARSETS[index];
        let name = names.split(' ').next().unwrap_or_default();
        let get_or_build =
            |build: &dyn Fn() -> CodePage| Self::SingleByte(CODE_PAGES[index].get_or_init(|| build().into()));
        match *source {
            Source::Fixed(charset) => charset,
            Source::Remapped(encoding, substitutions) => Self::Remapped { encoding, substitutions },
            Source::Table(table) => get_or_build(&|| CodePage::from_table(name, table)),
            Source::Oem(number) => get_or_build(&|| {
                let table = &oem_cp::code_table::DECODING_TABLE_CP_MAP[&number];
                CodePage::new(name, |byte| table.decode_char_checked(byte))
            }),
        }
    }

    /// The encoding of the byte-order mark at the start of `bytes`, and the mark's length.
    pub fn from_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        match bytes {
            [0, 0, 0xfe, 0xff, ..] => Some((Self::Utf32 { is_big_endian: true, writes_bom: false }, 4)),
            [0xff, 0xfe, 0, 0, ..] => Some((Self::Utf32 { is_big_endian: false, writes_bom: false }, 4)),
            _ => Encoding::for_bom(bytes).map(|(encoding, length)| (Self::Other(encoding), length)),
        }
    }

    /// The byte-order mark that output starts with, if any, and the encoding of the text after it.
    pub fn split_bom(self) -> (&'static [u8], Self) {
        match self {
            Self::Utf16WithBom => (b"\xfe\xff", Self::Other(UTF_16BE)),
            Self::Utf16LeWithBom => (b"\xff\xfe", Self::Other(UTF_16LE)),
            Self::Utf32 { is_big_endian, writes_bom: true } => (
                if is_big_endian { b"\0\0\xfe\xff" } else { b"\xff\xfe\0\0" },
                Self::Utf32 { is_big_endian, writes_bom: false },
            ),
            _ => (b"", self),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ByteRange(0xff) => "ISO-8859-1",
            Self::ByteRange(_) => "ASCII",
            Self::Utf16WithBom => "UTF-16",
            Self::Utf16LeWithBom => "UTF-16LE",
            Self::Utf32 { is_big_endian: true, .. } => "UTF-32BE",
            Self::Utf32 { .. } => "UTF-32LE",
            Self::SingleByte(code_page) => code_page.name,
            Self::Remapped { encoding, .. } | Self::Other(encoding) => encoding.name(),
        }
    }

    /// Whether ASCII text is encoded as itself, and ASCII bytes alone are decoded as themselves.
    pub fn is_ascii_compatible(self) -> bool {
        match self {
            Self::ByteRange(_) => true,
            Self::Utf16WithBom | Self::Utf16LeWithBom | Self::Utf32 { .. } => false,
            Self::SingleByte(code_page) => code_page.is_ascii_compatible,
            Self::Remapped { encoding, .. } | Self::Other(encoding) => encoding.is_ascii_compatible(),
        }
    }

    /// The size of a code unit in bytes.
    pub fn get_unit_size(self) -> usize {
        match self.split_bom().1 {
            Self::Utf32 { .. } => 4,
            Self::Other(encoding) if encoding == UTF_16BE || encoding == UTF_16LE => 2,
            _ => 1,
        }
    }

    /// Malformed input becomes U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
            _ => self.decode_with(bytes, &mut |_, text| text.push(char::REPLACEMENT_CHARACTER)).into(),
        }
    }

    /// Calls `on_malformed` with each malformed byte sequence and the text that precedes it.
    pub fn decode_with(self, bytes: &[u8], on_malformed: &mut dyn FnMut(&[u8], &mut String)) -> String {
        let mut text = String::with_capacity(bytes.len());
        match self {
            Self::ByteRange(0xff) => return encoding_rs::mem::decode_latin1(bytes).into_owned(),
            Self::ByteRange(max_byte) => {
                decode_units(bytes, &mut text, on_malformed, |[byte]: [u8; 1]| (byte <= max_byte).then(|| byte.into()));
            }
            Self::SingleByte(code_page) => {
                decode_units(bytes, &mut text, on_malformed, |[byte]: [u8; 1]| code_page.decode_byte(byte));
            }
            Self::Utf16WithBom | Self::Utf16LeWithBom => {
                let (encoding, bom_length) = match bytes {
                    [0xfe, 0xff, ..] => (UTF_16BE, 2),
                    [0xff, 0xfe, ..] => (UTF_16LE, 2),
                    _ => (if self == Self::Utf16WithBom { UTF_16BE } else { UTF_16LE }, 0),
                };
                transcode(&bytes[bom_length..], encoding, &mut text, on_malformed);
            }
            Self::Utf32 { is_big_endian, .. } => {
                let (is_big_endian, bom_length) = match Self::from_bom(bytes) {
                    Some((Self::Utf32 { is_big_endian, .. }, length)) => (is_big_endian, length),
                    _ => (is_big_endian, 0),
                };
                let read_unit = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
                decode_units(&bytes[bom_length..], &mut text, on_malformed, |unit| char::from_u32(read_unit(unit)));
            }
            Self::Remapped { encoding, substitutions } => {
                transcode(bytes, encoding, &mut text, on_malformed);
                if let Cow::Owned(remapped) = substitute(&text, substitutions, |pair| pair) {
                    return remapped;
                }
            }
            Self::Other(encoding) => transcode(bytes, encoding, &mut text, on_malformed),
        }
        text
    }

    /// Characters that the encoding lacks become question marks, as in Java.
    pub fn encode(self, text: &str) -> Cow<'_, [u8]> {
        self.encode_with(text, &mut |_| "?".into())
    }

    /// The first character of `text` that the encoding lacks.
    pub fn find_unmappable(self, text: &str) -> Option<char> {
        let mut first = None;
        self.encode_with(text, &mut |character| {
            first.get_or_insert(character);
            "".into()
        });
        first
    }

    /// `replace` returns the ASCII text to write for an unmappable character.
    pub fn encode_with<'a>(self, text: &'a str, replace: &mut dyn FnMut(char) -> Cow<'static, str>) -> Cow<'a, [u8]> {
        if self == Self::UTF_8 || text.is_empty() || self.is_ascii_compatible() && text.is_ascii() {
            return text.as_bytes().into();
        }
        let mut bytes = Vec::with_capacity(text.len());
        let mut encode_each = |encode_character: &dyn Fn(char) -> Option<u8>| {
            for character in text.chars() {
                match encode_character(character) {
                    Some(byte) => bytes.push(byte),
                    None => bytes.extend(replace(character).chars().filter_map(encode_character)),
                }
            }
        };
        match self {
            Self::ByteRange(max_byte) => {
                encode_each(&|character| u8::try_from(character).ok().filter(|byte| *byte <= max_byte))
            }
            Self::SingleByte(code_page) => encode_each(&|character| code_page.encode_character(character)),
            Self::Utf16WithBom | Self::Utf16LeWithBom | Self::Utf32 { writes_bom: true, .. } => {
                let (bom, charset) = self.split_bom();
                bytes = [bom, &charset.encode(text)].concat();
            }
            Self::Utf32 { is_big_endian, .. } => {
                let write_unit = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
                bytes.extend(text.chars().map(u32::from).flat_map(write_unit));
            }
            Self::Remapped { encoding, substitutions } => {
                let text = substitute(text, substitutions, |(library, java)| (java, library));
                bytes = Self::Other(encoding).encode_with(&text, replace).into_owned();
            }
            Self::Other(encoding) if encoding == UTF_16BE => {
                bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
            }
            Self::Other(encoding) if encoding == UTF_16LE => {
                bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
            }
            Self::Other(encoding) => {
                let mut encoder = encoding.new_encoder();
                let mut rest = text;
                loop {
                    bytes.reserve(rest.len() + 16);
                    let (result, read) = encoder.encode_from_utf8_to_vec_without_replacement(rest, &mut bytes, true);
                    rest = &rest[read..];
                    match result {
                        EncoderResult::InputEmpty => break,
                        EncoderResult::OutputFull => {}
                        EncoderResult::Unmappable(character) => bytes.extend(replace(character).bytes()),
                    }
                }
            }
        }
        bytes.into()
    }
}

/// Decodes an encoding in which every character takes `N` bytes.
#[inline]
fn decode_units<const N: usize>(
    bytes: &[u8],
    text: &mut String,
    on_malformed: &mut dyn FnMut(&[u8], &mut String),
    decode_unit: impl Fn([u8; N]) -> Option<char>,
) {
    let (units, remainder) = bytes.as_chunks::<N>();
    for unit in units {
        match decode_unit(*unit) {
            Some(character) => text.push(character),
            None => on_malformed(unit, text),
        }
    }
    if !remainder.is_empty() {
        on_malformed(remainder, text);
    }
}

fn transcode(
    bytes: &[u8],
    encoding: &'static Encoding,
    text: &mut String,
    on_malformed: &mut dyn FnMut(&[u8], &mut String),
) {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    // A fixed buffer keeps the cost of each malformed sequence constant: decoding into a `String` touches all of its
    // spare capacity on every call.
    let mut buffer = "\0".repeat((3 * bytes.len() + 16).min(8192));
    let mut offset = 0;
    loop {
        let (result, read, written) = decoder.decode_to_str_without_replacement(&bytes[offset..], &mut buffer, true);
        text.push_str(&buffer[..written]);
        offset += read;
        match result {
            DecoderResult::InputEmpty => return,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(length, consumed_after) => {
                let end = offset - usize::from(consumed_after);
                on_malformed(&bytes[end.saturating_sub(length.into())..end], text);
            }
        }
    }
}

/// `orient` turns each of the `substitutions` into (from, to).
fn substitute<'a>(
    text: &'a str,
    substitutions: &[(char, char)],
    orient: impl Fn((char, char)) -> (char, char),
) -> Cow<'a, str> {
    let iter_pairs = || substitutions.iter().copied().map(&orient);
    if !iter_pairs()
        .any(|(from, _)| memchr::memmem::find(text.as_bytes(), from.encode_utf8(&mut [0; 4]).as_bytes()).is_some())
    {
        return text.into();
    }
    text.chars()
        .map(|character| iter_pairs().find(|(from, _)| *from == character).map_or(character, |(_, to)| to))
        .collect()
}
