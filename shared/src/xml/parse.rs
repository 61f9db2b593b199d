//! Builds the tree from quick-xml's events, recording the source offsets of each part.

use std::sync::Arc;

use quick_xml::errors::{Error, IllFormedError};
use quick_xml::events::{BytesRef, BytesStart, Event};

use super::element::{Element, Node};
use super::{MAX_BYTES, MAX_DEPTH, MAX_ELEMENTS, OpenError, OpenErrorKind};

/// An element whose end tag has not been read yet.
struct OpenElement {
    start_offsets: [u32; 3],
    name_length: u32,
    first_child_index: usize,
}

impl OpenElement {
    fn get_name<'a>(&self, text: &'a str) -> &'a str {
        &text[self.start_offsets[1] as usize + 1..][..self.name_length as usize]
    }
}

/// Returns the root element and the text that follows it.
pub(super) fn parse_document(text: &str) -> Result<(Element, &str), OpenError> {
    let build_error = |offset: usize, kind| OpenError::from_offset(text.as_bytes(), offset, kind);
    let build_syntax_error = |offset: usize, message: String| build_error(offset, OpenErrorKind::MalformedXml(message));
    if text.len() > MAX_BYTES {
        return Err(build_error(0, OpenErrorKind::TooLarge));
    }
    if let Some(offset) = find_conflict_marker(text) {
        return Err(build_error(offset, OpenErrorKind::ConflictMarkers));
    }
    let source: Arc<str> = text.into();
    let body = text.trim_start_matches('\u{feff}');
    let bom_length = text.len() - body.len();
    let mut reader = quick_xml::Reader::from_str(body);
    let mut open_elements: Vec<OpenElement> = Vec::new();
    let mut closed_elements: Vec<Element> = Vec::new();
    let mut last_tag_end = 0;
    let mut element_count = 0;
    loop {
        let start = bom_length + reader.buffer_position() as usize;
        let event = reader.read_event();
        let end = (bom_length as u64 + reader.buffer_position()) as u32;
        let offsets = [last_tag_end, start as u32, end];
        let (element, end_offsets) = match event {
            Ok(Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let name_length = check_tag(tag).map_err(|message| build_syntax_error(start, message))?;
                if open_elements.is_empty() && !closed_elements.is_empty() {
                    return Err(build_syntax_error(
                        start,
                        format!("<{}> follows the end of the document", tag.name().0),
                    ));
                }
                if open_elements.len() >= MAX_DEPTH {
                    return Err(build_error(start, OpenErrorKind::TooDeep));
                }
                element_count += 1;
                if element_count > MAX_ELEMENTS {
                    return Err(build_error(start, OpenErrorKind::TooMany(MAX_ELEMENTS, "elements")));
                }
                let element =
                    OpenElement { start_offsets: offsets, name_length, first_child_index: closed_elements.len() };
                last_tag_end = end;
                if matches!(event, Ok(Event::Start(_))) {
                    open_elements.push(element);
                    continue;
                }
                (element, [end; 3])
            }
            Ok(Event::End(_)) => {
                last_tag_end = end;
                (
                    open_elements
                        .pop()
                        .ok_or_else(|| build_syntax_error(start, "an end tag has no matching start tag".into()))?,
                    offsets,
                )
            }
            Ok(Event::Text(ref fragment)) if open_elements.is_empty() && fragment.trim_ascii().is_empty() => continue,
            Ok(Event::Text(_) | Event::CData(_) | Event::GeneralRef(_)) if open_elements.is_empty() => {
                let offset = text.len() - text[start..].trim_ascii_start().len();
                return Err(build_syntax_error(offset, "there is text outside any tag".into()));
            }
            Ok(Event::GeneralRef(entity)) if resolve_entity(&entity).is_none() => {
                return Err(build_syntax_error(start, "undefined entity; write &amp; for an ampersand".into()));
            }
            Ok(Event::Eof) => break,
            Ok(_) => continue,
            Err(error) => {
                let offset = bom_length + reader.error_position() as usize;
                let is_at_end =
                    !text.as_bytes()[offset.min(text.len())..].contains(&b'>') || end as usize >= text.len();
                return Err(match (error, open_elements.last()) {
                    (Error::IllFormed(IllFormedError::MismatchedEndTag { expected, found: actual }), _) => {
                        build_syntax_error(offset, format!("expected </{expected}>, found </{actual}>"))
                    }
                    (_, Some(open_element)) if is_at_end => {
                        build_error(text.len(), OpenErrorKind::Truncated(open_element.get_name(text).into()))
                    }
                    (Error::IllFormed(IllFormedError::UnclosedReference), _) => {
                        build_syntax_error(offset, "unterminated entity reference; write &amp; for an ampersand".into())
                    }
                    (error, _) => build_syntax_error(offset, error.to_string()),
                });
            }
        };
        let OpenElement { start_offsets, name_length, first_child_index } = element;
        let children = closed_elements.drain(first_child_index..).collect();
        let mut node =
            Node { source: source.clone(), start_offsets, end_offsets, name_length, newline_count: 0, children };
        node.update_newline_count();
        closed_elements.push(Element(Arc::new(node)));
    }
    match (open_elements.last(), closed_elements.pop()) {
        (Some(open_element), _) => {
            Err(build_error(text.len(), OpenErrorKind::Truncated(open_element.get_name(text).into())))
        }
        (None, Some(root)) => Ok((root, &text[last_tag_end as usize..])),
        (None, None) if body.trim_ascii().is_empty() => Err(build_error(0, OpenErrorKind::Empty)),
        (None, None) => Err(build_syntax_error(text.len(), "there is no root element".into())),
    }
}

/// Validates the name and attributes, which quick-xml does not check, and returns the length of the name.
fn check_tag(tag: &BytesStart<'_>) -> Result<u32, String> {
    let name = tag.name().0;
    if !is_valid_name(name) {
        return Err("invalid tag name after <; write &lt; for a less-than sign".into());
    }
    if tag.len() > name.len() && tag.attributes().any(|attribute| attribute.is_err()) {
        return Err(format!("the tag <{name}> is malformed; write &lt; for a less-than sign"));
    }
    Ok(name.len() as u32)
}

pub fn is_valid_name(name: &str) -> bool {
    let is_name_start = |byte: u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b':' | 0x80..);
    name.bytes().next().is_some_and(is_name_start)
        && name.bytes().all(|byte| is_name_start(byte) || matches!(byte, b'0'..=b'9' | b'-' | b'.'))
}

pub(super) fn resolve_entity(entity: &BytesRef<'_>) -> Option<char> {
    let resolve_predefined = || quick_xml::escape::resolve_xml_entity(entity)?.chars().next();
    entity.resolve_char_ref().ok()?.or_else(resolve_predefined)
}

fn find_conflict_marker(text: &str) -> Option<usize> {
    let starts_line = |&offset: &usize| offset == 0 || text.as_bytes()[offset - 1] == b'\n';
    let offset = memchr::memmem::find_iter(text.as_bytes(), b"<<<<<<< ").find(starts_line)?;
    text[offset..].contains("\n=======").then_some(offset)
}
