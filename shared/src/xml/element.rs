//! `Element` and its read accessors.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use quick_xml::events::Event;

use super::{OpenError, count_newlines};

/// An element and its descendants, with their original source text. Cloning copies a pointer.
#[derive(Clone)]
pub struct Element(pub(super) Arc<Node>);

/// An element is serialized as leading text, start tag, children, trailing text and end tag. Each text is a range of
/// `source`.
#[derive(Clone)]
pub(super) struct Node {
    pub source: Arc<str>,
    /// The offsets of the leading text (white space and comments before the start tag), of the start tag, and of its
    /// end.
    pub start_offsets: [u32; 3],
    /// The offsets of the trailing text (all content after the last child), of the end tag, and of its end.
    pub end_offsets: [u32; 3],
    pub name_length: u32,
    /// The number of newlines in all five parts.
    pub newline_count: u32,
    pub children: Vec<Element>,
}

impl Node {
    fn get_part(&self, offsets: &[u32; 3], index: usize) -> &str {
        &self.source[offsets[index] as usize..offsets[index + 1] as usize]
    }

    pub fn get_leading_text(&self) -> &str {
        self.get_part(&self.start_offsets, 0)
    }

    pub fn get_start_tag(&self) -> &str {
        self.get_part(&self.start_offsets, 1)
    }

    pub fn get_trailing_text(&self) -> &str {
        self.get_part(&self.end_offsets, 0)
    }

    /// Empty for `<tag/>`.
    pub fn get_end_tag(&self) -> &str {
        self.get_part(&self.end_offsets, 1)
    }

    pub fn update_newline_count(&mut self) {
        let count_newlines_in = |offsets: [u32; 3]| {
            count_newlines(&self.source.as_bytes()[offsets[0] as usize..offsets[2] as usize]) as u32
        };
        self.newline_count = count_newlines_in(self.start_offsets)
            + count_newlines_in(self.end_offsets)
            + self.children.iter().map(|child| child.0.newline_count).sum::<u32>();
    }
}

/// Joins two paths, either of which may be empty.
pub fn join_path(base_path: &str, path: &str) -> String {
    if base_path.is_empty() || path.is_empty() { [base_path, path].concat() } else { [base_path, "/", path].concat() }
}

/// Splits `field[2]` into its tag and index.
pub(super) fn parse_segment(text: &str) -> (&str, Option<usize>) {
    match text.strip_suffix(']').and_then(|text| text.split_once('[')) {
        Some((name, occurrence_index)) => (name, Some(occurrence_index.parse().unwrap_or(usize::MAX))),
        None => (text, None),
    }
}

/// Returns the shortest form of `path`: `a[0]/b` and `a/b` refer to the same element.
pub fn normalize_path(path: &str) -> String {
    path.replace("[0]", "")
}

/// Splits a path before its last tag.
pub(super) fn split_last_segment(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

impl Element {
    /// Parses one element from text.
    pub fn parse(text: &str) -> Result<Self, OpenError> {
        super::parse::parse_document(text).map(|(element, _)| element)
    }

    pub fn name(&self) -> &str {
        &self.0.get_start_tag()[1..=self.0.name_length as usize]
    }

    /// Whether the tag is `name`, compared case-insensitively.
    pub fn has_name(&self, name: &str) -> bool {
        let start = self.0.start_offsets[1] as usize + 1;
        self.0.name_length as usize == name.len()
            && self.0.source.as_bytes()[start..start + name.len()].eq_ignore_ascii_case(name.as_bytes())
    }

    /// Whether both point to the same node, which implies that no descendant was edited.
    pub fn ptr_eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Returns an ID that is equal for [`ptr_eq`](Self::ptr_eq) elements. It is valid while one of them is alive.
    pub fn get_pointer_id(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    pub fn children(&self) -> &[Element] {
        &self.0.children
    }

    /// The descendant at `path`; the element itself for an empty path.
    pub fn find(&self, path: &str) -> Option<&Element> {
        if path.is_empty() {
            return Some(self);
        }
        path.split('/').try_fold(self, |parent, segment| Some(&parent.children()[parent.find_child_index(segment)?]))
    }

    /// Returns the index of the child that `path_segment` refers to. Like `XMLHandler.getTagValue`, it prefers a later
    /// non-empty tag to an empty one.
    pub(super) fn find_child_index(&self, path_segment: &str) -> Option<usize> {
        let (name, occurrence_index) = parse_segment(path_segment);
        let mut matches = self.children().iter().enumerate().filter(|(_, child)| child.has_name(name));
        let (index, first) = matches.nth(occurrence_index.unwrap_or(0))?;
        if occurrence_index.is_none() && first.is_empty() {
            return Some(matches.find(|(_, child)| !child.is_empty()).map_or(index, |(later_index, _)| later_index));
        }
        Some(index)
    }

    fn is_empty(&self) -> bool {
        self.0.children.is_empty() && self.0.end_offsets[0] == self.0.end_offsets[1]
    }

    /// Returns every child that has the last tag of `path`, in the element at the rest of `path`.
    pub fn find_all<'a, 'p>(&'a self, path: &'p str) -> impl Iterator<Item = &'a Element> + use<'a, 'p> {
        let (parent, name) = split_last_segment(path);
        self.find(parent).map_or(&[][..], Self::children).iter().filter(move |child| child.has_name(name))
    }

    /// Returns the untrimmed text at `path`. As in Kettle, both an empty tag and a missing tag return `None`.
    pub fn find_text(&self, path: &str) -> Option<Cow<'_, str>> {
        self.find(path).map(Self::get_text).filter(|text| !text.is_empty())
    }

    /// The text at `path`, or an empty string.
    pub fn get_string(&self, path: &str) -> String {
        self.find_text(path).unwrap_or_default().into_owned()
    }

    /// Returns whether the text at `path` is `Y`, or `default` if there is no text.
    pub fn get_flag(&self, path: &str, default: bool) -> bool {
        self.find_text(path).map_or(default, |text| text.eq_ignore_ascii_case("Y"))
    }

    /// The element's text with entities, CDATA and line endings decoded. Empty if it has child elements.
    pub fn get_text(&self) -> Cow<'_, str> {
        if self.0.children.is_empty() { decode_content(self.0.get_trailing_text()) } else { Cow::Borrowed("") }
    }

    /// Returns the text between child elements (mixed content), which Kettle never writes.
    pub fn get_mixed_text(&self) -> String {
        let trailing_text = self.children().first().map(|_| self.0.get_trailing_text());
        let fragments = self.children().iter().map(|child| child.0.get_leading_text()).chain(trailing_text);
        fragments
            .filter(|fragment| !fragment.trim_ascii().is_empty())
            .map(|fragment| decode_content(fragment).trim().to_owned())
            .collect()
    }

    /// The start tag's attributes, as names and values.
    pub fn list_attributes(&self) -> Vec<(String, String)> {
        if !self.0.get_start_tag().contains('=') {
            return Vec::new();
        }
        let (Ok(Event::Start(tag)) | Ok(Event::Empty(tag))) =
            quick_xml::Reader::from_str(self.0.get_start_tag()).read_event()
        else {
            return Vec::new();
        };
        tag.attributes()
            .flatten()
            .map(|attribute| (attribute.key.0.to_owned(), decode_content(&attribute.value).into_owned()))
            .collect()
    }

    /// Calls `visit` with the path and element of every leaf descendant that satisfies `predicate`.
    pub fn visit_leaves<'a>(&'a self, predicate: &dyn Fn(&Element) -> bool, visit: &mut dyn FnMut(&str, &'a Element)) {
        self.visit_leaves_under("", predicate, visit);
    }

    fn has_leaf(&self, predicate: &dyn Fn(&Element) -> bool) -> bool {
        if self.children().is_empty() {
            predicate(self)
        } else {
            self.children().iter().any(|child| child.has_leaf(predicate))
        }
    }

    fn visit_leaves_under<'a>(
        &'a self,
        base_path: &str,
        predicate: &dyn Fn(&Element) -> bool,
        visit: &mut dyn FnMut(&str, &'a Element),
    ) {
        // Paths are built lazily: they cost far more than the traversal, and most searches have no match.
        let mut child_paths = None;
        for (index, child) in self.children().iter().enumerate().filter(|(_, child)| child.has_leaf(predicate)) {
            let path = join_path(base_path, &child_paths.get_or_insert_with(|| self.list_child_paths())[index]);
            if child.children().is_empty() {
                visit(&path, child)
            } else {
                child.visit_leaves_under(&path, predicate, visit)
            }
        }
    }

    /// Returns the path of each child: its tag, with an index if the tag is repeated.
    pub fn list_child_paths(&self) -> Vec<String> {
        let mut counts = std::collections::HashMap::new();
        let tags: Vec<String> = self.children().iter().map(|child| child.name().to_ascii_lowercase()).collect();
        let occurrence_indexes: Vec<usize> =
            tags.iter().map(|tag| *counts.entry(tag).and_modify(|count| *count += 1).or_insert(0)).collect();
        let build_child_path = |(index, child): (usize, &Element)| match counts[&tags[index]] {
            0 => child.name().to_owned(),
            _ => format!("{}[{}]", child.name(), occurrence_indexes[index]),
        };
        self.children().iter().enumerate().map(build_child_path).collect()
    }

    /// Returns the line offset from this element's start tag to the element at `path`, or to its nearest existing
    /// ancestor.
    pub fn get_line_offset(&self, path: &str) -> usize {
        let mut parent = self;
        let mut line_offset = 0;
        for segment in path.split('/') {
            let Some(index) = parent.find_child_index(segment) else { break };
            line_offset += parent.iter_child_line_offsets().nth(index).unwrap_or(0);
            parent = &parent.children()[index];
        }
        line_offset
    }

    /// Returns the line offset of each child from this element's start tag.
    pub fn iter_child_line_offsets(&self) -> impl Iterator<Item = usize> {
        self.children().iter().scan(count_newlines(self.0.get_start_tag().as_bytes()), |line_offset, child| {
            let start = *line_offset + child.count_leading_newlines();
            *line_offset += child.0.newline_count as usize;
            Some(start)
        })
    }

    /// Returns the number of newlines between the previous tag and this element. For the root, the number of lines
    /// before it.
    pub fn count_leading_newlines(&self) -> usize {
        count_newlines(self.0.get_leading_text().as_bytes())
    }

    /// Returns the source text of the element, from its start tag to its end tag.
    pub fn to_xml(&self) -> String {
        let mut text = String::new();
        self.write(false, &mut text);
        text
    }

    pub(super) fn write(&self, include_leading_text: bool, output: &mut String) {
        if include_leading_text {
            output.push_str(self.0.get_leading_text());
        }
        output.push_str(self.0.get_start_tag());
        for child in self.children() {
            child.write(true, output);
        }
        output.push_str(self.0.get_trailing_text());
        output.push_str(self.0.get_end_tag());
    }
}

/// Elements are equal if their source text is equal.
impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        let a = &self.0;
        let b = &other.0;
        let child_equal = |(a, b): (&Element, &Element)| a.0.get_leading_text() == b.0.get_leading_text() && a == b;
        self.ptr_eq(other)
            || (a.get_start_tag(), a.get_trailing_text(), a.get_end_tag(), a.children.len())
                == (b.get_start_tag(), b.get_trailing_text(), b.get_end_tag(), b.children.len())
                && a.children.iter().zip(&b.children).all(child_equal)
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.to_xml())
    }
}

/// Decodes content that the parser has accepted.
pub(super) fn decode_content(raw: &str) -> Cow<'_, str> {
    if memchr::memchr3(b'&', b'<', b'\r', raw.as_bytes()).is_none() {
        return Cow::Borrowed(raw);
    }
    // The reader would drop a leading U+FEFF as a byte-order mark.
    let body = raw.trim_start_matches('\u{feff}');
    let mut text = raw[..raw.len() - body.len()].to_owned();
    let mut reader = quick_xml::Reader::from_str(body);
    loop {
        match reader.read_event() {
            Ok(Event::Text(fragment)) => text.push_str(&fragment.xml10_content()),
            Ok(Event::CData(fragment)) => text.push_str(&fragment.xml10_content()),
            Ok(Event::GeneralRef(entity)) => text.extend(super::parse::resolve_entity(&entity)),
            Ok(Event::Eof) | Err(_) => return Cow::Owned(text),
            Ok(_) => {}
        }
    }
}
