//! Decodes and encodes a file in the encoding that it declares.

use std::borrow::Cow;

use quick_xml::events::Event;

use super::{OpenError, OpenErrorKind};
use crate::value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Charset {
    encoding: value::Charset,
    has_bom: bool,
}

impl Charset {
    pub(super) fn decode(bytes: &[u8]) -> Result<(Cow<'_, str>, Self), OpenError> {
        let (charset, body) = match value::Charset::from_bom(bytes) {
            Some((encoding, length)) => (Self { encoding, has_bom: true }, &bytes[length..]),
            None => (Self::from_declaration(bytes)?, bytes),
        };
        match str::from_utf8(body) {
            Ok(text) if charset.encoding == value::Charset::UTF_8 => Ok((text.into(), charset)),
            _ => charset.verify_round_trip(charset.encoding.decode(body), bytes),
        }
    }

    /// Accepts `text` only if encoding it reproduces `bytes`.
    fn verify_round_trip<'a>(self, text: Cow<'a, str>, bytes: &[u8]) -> Result<(Cow<'a, str>, Self), OpenError> {
        let encoded_bytes = self.encode(text.to_string());
        if encoded_bytes == bytes {
            return Ok((text, self));
        }
        let offset = encoded_bytes.iter().zip(bytes).take_while(|(a, b)| a == b).count();
        Err(OpenError::from_offset(bytes, offset, OpenErrorKind::InvalidText(self.encoding.name().into())))
    }

    pub(super) fn resolve_for_text(self, text: &str) -> Result<Self, OpenError> {
        let declared_charset = Self::from_declaration(text.as_bytes())?;
        Ok(if self.has_bom && declared_charset.encoding == value::Charset::UTF_8 { self } else { declared_charset })
    }

    fn from_declaration(bytes: &[u8]) -> Result<Self, OpenError> {
        let prefix = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
        let label = match quick_xml::Reader::from_str(&prefix).read_event() {
            Ok(Event::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(Cow::into_owned),
            _ => None,
        };
        let label = label.unwrap_or_default();
        let encoding = match value::Charset::from_name(&label) {
            // A declaration that is readable as ASCII cannot be in UTF-16 or UTF-32, regardless of its label.
            Ok(encoding) if encoding.get_unit_size() > 1 => value::Charset::UTF_8,
            Ok(encoding) if *encoding.encode("<?xml") == *b"<?xml" => encoding,
            _ => return Err(OpenError { line: 1, kind: OpenErrorKind::UnknownEncoding(label) }),
        };
        Ok(Self { encoding, has_bom: false })
    }

    /// Unmappable characters become character references.
    pub(super) fn encode(self, mut text: String) -> Vec<u8> {
        if self.has_bom {
            text.insert(0, '\u{feff}');
        }
        if self.encoding == value::Charset::UTF_8 {
            return text.into_bytes();
        }
        self.encoding.encode_with(&text, &mut |character| format!("&#{};", u32::from(character)).into()).into_owned()
    }
}
