//! Streams an XML document as events, in bounded memory.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::sync::LazyLock;

use quick_xml::escape::{resolve_xml_entity, unescape_with};
use quick_xml::events::{BytesStart, Event as Raw};
use quick_xml::{Reader, XmlVersion};
use regex::Regex;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::limits::read_to_vec;
use samovar_shared::error::ErrorCode;
use samovar_shared::value::{Charset, quote_text};

use super::check_name;
use crate::MAX_DEPTH;
use crate::text::decode_strictly;

/// The maximum total size of the expansions of a document's entities.
const MAX_ENTITY_BYTES: usize = 64 << 20;
/// The maximum size of one tag or text, each of which is buffered entirely.
const MAX_EVENT_BYTES: usize = 256 << 20;
const HEAD_BYTES: u64 = 256;

static ENTITY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<!ENTITY\s+([^\s%]+)\s+(?:"([^"<]*)"|'([^'<]*)')"#).expect("a valid pattern"));

pub enum Event {
    Start {
        name: String,
        attributes: Vec<(String, String)>,
    },
    End,
    /// All the text between two other events, with references resolved.
    Text(String),
    CData(String),
    Comment(String),
    Instruction {
        target: String,
        data: String,
    },
    DocType,
}

/// Returns `source` decoded to UTF-8. The encoding is taken from the byte-order mark, or else `charset_override`, or
/// else the XML declaration.
pub fn open_as_utf8<'a>(
    mut source: impl Read + 'a,
    charset_override: Option<Charset>,
) -> StepResult<Box<dyn BufRead + 'a>> {
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let detected_charset = detect_encoding_family(&head);
    let declared_encoding = match Reader::from_str(&detected_charset.decode(&head)).read_event() {
        Ok(Raw::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(|name| name.into_owned()),
        _ => None,
    };
    let charset = match (Charset::from_bom(&head), charset_override) {
        (Some((bom_charset, _)), _) => bom_charset,
        (None, Some(charset_override)) => charset_override,
        (None, None) if detected_charset.get_unit_size() > 1 => detected_charset,
        // A declaration in single-byte characters rules out UTF-16 and UTF-32, regardless of the declared encoding.
        (None, None) => match Charset::from_name(&declared_encoding.unwrap_or_default())? {
            declared_charset if declared_charset.get_unit_size() > 1 => detected_charset,
            declared_charset => declared_charset,
        },
    };
    let source = Cursor::new(head).chain(source);
    if charset == Charset::UTF_8 {
        return Ok(Box::new(BufReader::new(source)));
    }
    Ok(Box::new(Cursor::new(decode_strictly(read_to_vec(source, 0)?, charset)?)))
}

/// Returns an encoding in which the XML declaration at the start of `head` can be read (XML 1.0, appendix F).
fn detect_encoding_family(head: &[u8]) -> Charset {
    let families = ["UTF-16BE", "UTF-16LE", "UTF-32BE", "UTF-32LE", "IBM037"];
    let mut charsets = families.into_iter().filter_map(|name| Charset::from_name(name).ok());
    charsets.find(|charset| head.starts_with(&charset.encode("<?"))).unwrap_or(Charset::UTF_8)
}

pub struct EventReader<'a> {
    reader: Reader<PositionTracker<'a>>,
    buffer: Vec<u8>,
    /// The event that terminated the last text event, which is returned next.
    pending_event: Option<Event>,
    entities: Entities,
    depth: usize,
    has_root: bool,
    /// The line and column just after the last event.
    pub position: (i64, i64),
    /// The line and column just after the XML declaration. Valid after the first event.
    pub start_position: (i64, i64),
}

impl<'a> EventReader<'a> {
    pub fn new(source: Box<dyn BufRead + 'a>) -> Self {
        let mut reader = Reader::from_reader(PositionTracker { source, position: (1, 1), event_bytes: 0 });
        reader.config_mut().expand_empty_elements = true;
        let entities = Entities { definitions: HashMap::new(), expanded_bytes: 0 };
        Self {
            reader,
            buffer: Vec::new(),
            pending_event: None,
            entities,
            depth: 0,
            has_root: false,
            position: (1, 1),
            start_position: (1, 1),
        }
    }

    pub fn from_text(text: &'a str) -> Self {
        Self::new(Box::new(text.as_bytes()))
    }

    /// Returns `None` at the end of a well-formed document.
    pub fn next_event(&mut self) -> StepResult<Option<Event>> {
        if self.pending_event.is_some() {
            self.position = self.reader.get_ref().position;
            return Ok(self.pending_event.take());
        }
        self.read_next().with_context(|| format!("line {}", self.reader.get_ref().position.0))
    }

    fn read_next(&mut self) -> StepResult<Option<Event>> {
        let mut text = String::new();
        self.reader.get_mut().event_bytes = 0;
        loop {
            self.buffer.clear();
            self.position = self.reader.get_ref().position;
            let event = match self.reader.read_event_into(&mut self.buffer).map_err(convert_parse_error)? {
                Raw::Text(chunk) if self.depth == 0 && chunk.trim_ascii().is_empty() => continue,
                Raw::Text(chunk) if self.depth == 0 => {
                    fail!(MalformedInput, "invalid XML: {} is outside any tag", quote_text(&chunk))
                }
                Raw::GeneralRef(_) | Raw::CData(_) if self.depth == 0 => {
                    fail!(MalformedInput, "invalid XML: text is outside any tag")
                }
                Raw::Text(chunk) => {
                    text.push_str(&chunk.xml10_content());
                    continue;
                }
                Raw::GeneralRef(reference) => {
                    match reference.resolve_char_ref().map_err(convert_parse_error)? {
                        Some(character) => text.push(character),
                        None => text.push_str(resolve_entity(
                            &self.entities.definitions,
                            &mut self.entities.expanded_bytes,
                            &reference,
                        )?),
                    }
                    continue;
                }
                Raw::Start(_) if self.depth == 0 && self.has_root => {
                    fail!(MalformedInput, "invalid XML: the document has a second root element")
                }
                Raw::Start(_) if self.depth == MAX_DEPTH => {
                    fail!(ResourceLimit, "the document is nested deeper than the limit of {MAX_DEPTH} levels");
                }
                Raw::Start(tag) | Raw::Empty(tag) => {
                    self.depth += 1;
                    self.has_root = true;
                    self.entities.build_start_event(&tag)?
                }
                Raw::End(_) => {
                    self.depth -= 1;
                    Event::End
                }
                Raw::CData(data) => Event::CData(data.xml10_content().into_owned()),
                Raw::Comment(comment) => Event::Comment(comment.xml10_content().into_owned()),
                Raw::PI(instruction) => Event::Instruction {
                    target: instruction.target().to_owned(),
                    data: instruction.content().trim_start().to_owned(),
                },
                Raw::DocType(definition) => self.entities.parse_definitions(&definition).map(|()| Event::DocType)?,
                Raw::Decl(_) => {
                    self.start_position = self.reader.get_ref().position;
                    continue;
                }
                Raw::Eof if self.depth > 0 => fail!(MalformedInput, "invalid XML: unexpected end of input"),
                Raw::Eof if self.has_root => return Ok(None),
                Raw::Eof => fail!(MalformedInput, "invalid XML: the document has no root element"),
            };
            self.pending_event = Some(event);
            return if text.is_empty() { self.next_event() } else { Ok(Some(Event::Text(text))) };
        }
    }
}

fn convert_parse_error(cause: impl Into<quick_xml::Error>) -> StepError {
    match cause.into() {
        quick_xml::Error::Io(cause) => StepError::from_code(cause.kind().into(), cause),
        quick_xml::Error::Encoding(_) => StepError::from_code(
            ErrorCode::MalformedInput,
            "the document is not valid UTF-8; specify its encoding in its <?xml ...?> declaration",
        ),
        cause => StepError::from_code(ErrorCode::MalformedInput, format!("invalid XML: {cause}")),
    }
}

/// The internal plain-text entities that the document defines.
struct Entities {
    definitions: HashMap<String, String>,
    expanded_bytes: usize,
}

impl Entities {
    fn parse_definitions(&mut self, doctype: &str) -> StepResult {
        for (_, [name, value]) in ENTITY.captures_iter(doctype).map(|captures| captures.extract()) {
            let value = self.expand_references(value)?;
            self.definitions.entry(name.to_owned()).or_insert(value);
        }
        Ok(())
    }

    fn expand_references(&mut self, text: &str) -> StepResult<String> {
        let mut error = None;
        let resolve = |name: &str| {
            resolve_entity(&self.definitions, &mut self.expanded_bytes, name).map_err(|cause| error = Some(cause)).ok()
        };
        let expanded = unescape_with(text, resolve);
        expanded.map(Into::into).map_err(|cause| error.unwrap_or_else(|| convert_parse_error(cause)))
    }

    fn build_start_event(&mut self, tag: &BytesStart) -> StepResult<Event> {
        let name = tag.name().0.to_owned();
        check_name(&name).with_context(|| "invalid XML")?;
        let mut attributes = Vec::new();
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(convert_parse_error)?;
            let value = match attribute.normalized_value(XmlVersion::Implicit1_0) {
                Ok(value) => value.into_owned(),
                Err(_) => self.expand_references(&attribute.value)?,
            };
            attributes.push((attribute.key.0.to_owned(), value));
        }
        Ok(Event::Start { name, attributes })
    }
}

fn resolve_entity<'a>(
    definitions: &'a HashMap<String, String>,
    expanded_bytes: &mut usize,
    name: &str,
) -> StepResult<&'a str> {
    if let Some(text) = resolve_xml_entity(name) {
        return Ok(text);
    }
    let Some(text) = definitions.get(name) else {
        fail!(
            MalformedInput,
            "the document does not define the entity &{name}; as plain text, and external entities are not read"
        );
    };
    *expanded_bytes += text.len();
    if *expanded_bytes > MAX_ENTITY_BYTES {
        fail!(ResourceLimit, "entity expansion exceeds the limit of {} MB", MAX_ENTITY_BYTES >> 20);
    }
    Ok(text)
}

/// Tracks the line and column of the consumed input.
struct PositionTracker<'a> {
    source: Box<dyn BufRead + 'a>,
    position: (i64, i64),
    event_bytes: usize,
}

impl Read for PositionTracker<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.fill_buf()?.read(bytes)?;
        self.consume(byte_count);
        Ok(byte_count)
    }
}

impl BufRead for PositionTracker<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.event_bytes > MAX_EVENT_BYTES {
            let max_megabytes = MAX_EVENT_BYTES >> 20;
            return Err(io::Error::other(format!("a tag or a text is longer than the limit of {max_megabytes} MB")));
        }
        self.source.fill_buf()
    }

    fn consume(&mut self, byte_count: usize) {
        for byte in self.source.fill_buf().unwrap_or_default().iter().take(byte_count) {
            match byte {
                b'\n' => self.position = (self.position.0 + 1, 1),
                0x80..0xc0 => {}
                _ => self.position.1 += 1,
            }
        }
        self.event_bytes += byte_count;
        self.source.consume(byte_count);
    }
}
