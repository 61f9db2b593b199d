//! Decodes bytes to text. Malformed input is an error only in the parts of the text that are used.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use samovar_core::error::{StepResult, fail};
use samovar_shared::value::Charset;

/// Private-use characters that represent the malformed bytes 0x00 to 0xFF. Each occupies one position of a fixed
/// layout.
const PLACEHOLDERS: RangeInclusive<char> = '\u{f700}'..='\u{f7ff}';
const MAX_REPORTED_BYTES: usize = 4;

/// Indicates that decoded text contains placeholders for bytes that are malformed in `charset`.
#[derive(Clone, Copy, Debug)]
pub struct MalformedInput {
    charset: Charset,
    /// The end of the error message.
    remedy: &'static str,
}

impl MalformedInput {
    /// Replaces the default `remedy`, for a step that has no Encoding setting.
    pub fn with_remedy(self, remedy: &'static str) -> Self {
        Self { remedy, ..self }
    }

    /// The error message for the first placeholders in `text`, if it has any.
    pub fn find_error(self, text: &str) -> Option<String> {
        let bytes = text[text.find(is_placeholder)?..].chars().map_while(to_malformed_byte);
        let bytes: Vec<_> = bytes.take(MAX_REPORTED_BYTES).map(|byte| format!("{byte:02X}")).collect();
        let encoding = self.charset.name();
        Some(format!("the bytes {} are not {encoding} text; {}", bytes.join(" "), self.remedy))
    }

    /// Fails, naming the line, if `text` has a placeholder at or after `offset`.
    pub fn check_from(self, text: &str, offset: usize) -> StepResult {
        let Some(start) = text[offset..].find(is_placeholder).map(|start| offset + start) else { return Ok(()) };
        let line = text[..start].matches('\n').count() + 1;
        fail!(MalformedInput, "line {line}: {}", self.find_error(&text[start..]).unwrap_or_default())
    }

    /// `text` with U+FFFD for each placeholder, as Java decodes it.
    pub fn to_lossy(self, text: &str) -> String {
        text.replace(is_placeholder, "\u{fffd}")
    }

    /// The bytes that `text` was decoded from.
    pub fn restore_bytes(self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(text.len());
        for segment in text.split_inclusive(is_placeholder) {
            bytes.extend_from_slice(&self.charset.encode(segment.trim_end_matches(is_placeholder)));
            bytes.extend(segment.chars().next_back().and_then(to_malformed_byte));
        }
        bytes
    }
}

fn is_placeholder(character: char) -> bool {
    PLACEHOLDERS.contains(&character)
}

fn to_malformed_byte(character: char) -> Option<u8> {
    is_placeholder(character).then_some(character as u8)
}

/// Decodes all of `bytes`, with a placeholder for each malformed one.
pub(super) fn decode_with_placeholders(bytes: Vec<u8>, charset: Charset) -> (String, Option<MalformedInput>) {
    if charset == Charset::UTF_8 && simdutf8::basic::from_utf8(&bytes).is_ok() {
        // SAFETY: `bytes` were just validated as UTF-8.
        return (unsafe { String::from_utf8_unchecked(bytes) }, None);
    }
    let mut malformed = None;
    let text = charset.decode_with(&bytes, &mut |sequence, text| {
        malformed = Some(MalformedInput { charset, remedy: "set Encoding to the file's encoding" });
        text.extend(sequence.iter().filter_map(|byte| PLACEHOLDERS.clone().nth(usize::from(*byte))));
    });
    (text, malformed)
}

/// Decodes an entire file, with placeholders for malformed bytes. A byte-order mark is removed, and overrides
/// `declared_charset`.
pub fn decode_leniently(mut bytes: Vec<u8>, declared_charset: Charset) -> (String, Option<MalformedInput>) {
    let (charset, bom_length) = resolve_bom(&bytes, declared_charset);
    bytes.drain(..bom_length);
    decode_with_placeholders(bytes, charset)
}

/// As [`decode_leniently`], but any malformed input is an error.
pub fn decode_strictly(bytes: Vec<u8>, declared_charset: Charset) -> StepResult<String> {
    let (text, malformed) = decode_leniently(bytes, declared_charset);
    malformed.map_or(Ok(()), |malformed| malformed.check_from(&text, 0))?;
    Ok(text)
}

/// Decodes a part of a file, without byte-order mark handling. Any malformed input is an error.
pub fn decode_slice(bytes: &[u8], charset: Charset) -> StepResult<Cow<'_, str>> {
    let is_single_byte_ascii = || charset.is_ascii_compatible() && bytes.is_ascii();
    if (charset == Charset::UTF_8 || is_single_byte_ascii())
        && let Ok(text) = str::from_utf8(bytes)
    {
        return Ok(text.into());
    }
    let (text, malformed) = decode_with_placeholders(bytes.to_vec(), charset);
    match malformed.and_then(|malformed| malformed.find_error(&text)) {
        None => Ok(text.into()),
        Some(error) => fail!("{error}"),
    }
}

/// The encoding of a file that starts with `head`, and the length of its byte-order mark.
pub(super) fn resolve_bom(head: &[u8], declared_charset: Charset) -> (Charset, usize) {
    Charset::from_bom(head).unwrap_or((declared_charset.split_bom().1, 0))
}

/// Returns one byte per code unit, in which ASCII characters keep their values, and the size of a code unit in bytes.
pub fn narrow_code_units(bytes: &[u8], charset: Charset) -> (Cow<'_, [u8]>, usize) {
    fn narrow<const N: usize>(bytes: &[u8], read_unit: impl Fn([u8; N]) -> u32) -> (Cow<'static, [u8]>, usize) {
        let units = bytes.as_chunks::<N>().0.iter();
        (units.map(|unit| u8::try_from(read_unit(*unit)).unwrap_or(u8::MAX)).collect(), N)
    }
    match charset {
        Charset::Other(encoding) if encoding == encoding_rs::UTF_16LE => {
            narrow(bytes, |unit| u16::from_le_bytes(unit).into())
        }
        Charset::Other(encoding) if encoding == encoding_rs::UTF_16BE => {
            narrow(bytes, |unit| u16::from_be_bytes(unit).into())
        }
        Charset::Utf32 { is_big_endian: true, .. } => narrow(bytes, u32::from_be_bytes),
        Charset::Utf32 { .. } => narrow(bytes, u32::from_le_bytes),
        Charset::SingleByte(code_page) if !charset.is_ascii_compatible() => {
            narrow(bytes, |[byte]: [u8; 1]| code_page.decode_byte(byte).map_or(u32::MAX, u32::from))
        }
        _ => (bytes.into(), 1),
    }
}
