//! Edits elements with minimal changes to the source text.

use std::collections::HashMap;
use std::sync::Arc;

use super::element::{Element, Node, decode_content, parse_segment, split_last_segment};
use super::parse::is_valid_name;

/// The line ending and indentation of a file.
#[derive(Clone, Debug)]
pub struct Layout {
    line_ending: &'static str,
    indent_unit: Arc<str>,
}

/// Kettle's default layout.
impl Default for Layout {
    fn default() -> Self {
        Self { line_ending: "\n", indent_unit: "  ".into() }
    }
}

impl Layout {
    pub(super) fn from_document(root: &Element, text: &str) -> Self {
        let first_line = text[root.0.start_offsets[1] as usize..].split_once('\n').map_or("", |(line, _)| line);
        let indent_unit = root
            .children()
            .first()
            .and_then(|child| find_line_prefix(child.0.get_leading_text()))
            .map(|line_prefix| line_prefix.trim_matches(['\r', '\n']));
        Self {
            line_ending: if first_line.ends_with('\r') { "\r\n" } else { "\n" },
            indent_unit: indent_unit.unwrap_or("  ").into(),
        }
    }
}

/// Returns the last line ending and the indentation after it, if `leading_text` ends with them.
fn find_line_prefix(leading_text: &str) -> Option<&str> {
    let preceding_text = leading_text.trim_end_matches([' ', '\t']).strip_suffix('\n')?;
    Some(&leading_text[preceding_text.strip_suffix('\r').unwrap_or(preceding_text).len()..])
}

/// Escapes `text` so that it round-trips as element content.
pub fn escape_text(text: &str) -> String {
    quick_xml::escape::partial_escape(text).replace('\r', "&#xd;")
}

/// Returns the first character that is invalid in XML 1.0, which would prevent Kettle from opening the file.
pub fn find_invalid_character(text: &str) -> Option<char> {
    text.chars().find(|c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}'))
}

impl Element {
    /// `<name/>`. The name must be a valid tag.
    pub fn new(name: &str) -> Self {
        Self::from_parts(["", &format!("<{name}/>"), "", ""], name.len() as u32, Vec::new())
    }

    /// An element with one child for each path and text.
    pub fn with_values(name: &str, values: &[(&str, &str)]) -> Self {
        let mut element = Self::new(name);
        let layout = Layout::default();
        for (path, text) in values {
            element.edit(path, &layout, &mut |leaf| leaf.set_text(text, &layout));
        }
        element
    }

    fn from_parts(parts: [&str; 4], name_length: u32, children: Vec<Element>) -> Self {
        let get_end_offset = |count: usize| parts[..count].iter().map(|part| part.len() as u32).sum();
        let start_offsets = [0, get_end_offset(1), get_end_offset(2)];
        let end_offsets = [get_end_offset(2), get_end_offset(3), get_end_offset(4)];
        let mut node =
            Node { source: parts.concat().into(), start_offsets, end_offsets, name_length, newline_count: 0, children };
        node.update_newline_count();
        Self(Arc::new(node))
    }

    fn set_leading_text(&mut self, leading_text: &str) {
        let node = &self.0;
        if node.get_leading_text() != leading_text {
            *self = Self::from_parts(
                [leading_text, node.get_start_tag(), node.get_trailing_text(), node.get_end_tag()],
                node.name_length,
                node.children.clone(),
            );
        }
    }

    /// Replaces the content between the tags, and expands `<tag/>` to a start tag and an end tag if necessary.
    fn set_content(&mut self, children: Vec<Element>, trailing_text: &str) {
        let node = &self.0;
        let (start_tag, end_tag) = match node.get_start_tag().strip_suffix("/>") {
            Some(start_tag) if !(children.is_empty() && trailing_text.is_empty()) => {
                (format!("{}>", start_tag.trim_end()), format!("</{}>", self.name()))
            }
            _ => (node.get_start_tag().to_owned(), node.get_end_tag().to_owned()),
        };
        *self = Self::from_parts(
            [node.get_leading_text(), &start_tag, trailing_text, &end_tag],
            node.name_length,
            children,
        );
    }

    fn modify_children<T>(&mut self, change: impl FnOnce(&mut Vec<Element>) -> T) -> T {
        let node = Arc::make_mut(&mut self.0);
        let result = change(&mut node.children);
        node.update_newline_count();
        result
    }

    /// Sets the element's whole content to `text`. If the decoded text is already equal, the source is not changed.
    pub fn set_text(&mut self, text: &str, layout: &Layout) {
        if self.children().is_empty() && self.get_text() == text {
            return;
        }
        let trailing_text = self.0.get_trailing_text();
        if text.is_empty() {
            self.clear();
        } else if trailing_text.starts_with("<![CDATA[")
            && text.is_ascii()
            && !text.contains("]]>")
            && !text.contains('\r')
        {
            self.set_content(Vec::new(), &format!("<![CDATA[{}]]>", text.replace('\n', layout.line_ending)));
        } else {
            self.set_content(Vec::new(), &escape_like_original(trailing_text, text, layout.line_ending));
        }
    }

    /// Sets the text at `path`, adding missing tags. Setting a missing tag to an empty string changes nothing. Returns
    /// false if `path` is invalid.
    pub fn set(&mut self, path: &str, text: &str, layout: &Layout) -> bool {
        self.find_text(path).unwrap_or_default() == text
            || self.edit(path, layout, &mut |leaf| leaf.set_text(text, layout))
    }

    /// Applies `change` to the descendant at `path`, adding missing tags. Returns false if `path` is invalid.
    pub fn edit(&mut self, path: &str, layout: &Layout, change: &mut dyn FnMut(&mut Element)) -> bool {
        const MAX_ADDED_ELEMENTS: usize = 10_000;
        if path.is_empty() {
            change(self);
            return true;
        }
        let (path_segment, rest) = path.split_once('/').unwrap_or((path, ""));
        let (name, occurrence_index) = parse_segment(path_segment);
        if self.find_child_index(path_segment).is_none() {
            let missing_count = occurrence_index.unwrap_or(0) - self.find_all(name).count();
            if !is_valid_name(name) || missing_count > MAX_ADDED_ELEMENTS {
                return false;
            }
            for _ in 0..=missing_count {
                self.insert(self.find_insertion_index(name), Self::new(name), layout);
            }
        }
        self.find_child_index(path_segment)
            .is_some_and(|index| self.modify_children(|children| children[index].edit(rest, layout, change)))
    }

    /// Returns the index for a new child: after its last sibling named `name`, or otherwise before the tags that Kettle
    /// writes last.
    pub fn find_insertion_index(&self, name: &str) -> usize {
        let children = self.children();
        let is_trailing_tag = |child: &&Element| {
            ["attributes", "cluster_schema", "remotesteps", "GUI"].iter().any(|tag| child.has_name(tag))
        };
        let get_end_index = || children.len() - children.iter().rev().take_while(is_trailing_tag).count();
        children.iter().rposition(|child| child.has_name(name)).map_or_else(get_end_index, |last_index| last_index + 1)
    }

    /// Inserts `child` at `index`, indented like its siblings.
    pub fn insert(&mut self, index: usize, mut child: Element, layout: &Layout) {
        let parent_prefix = find_line_prefix(self.0.get_leading_text()).unwrap_or(layout.line_ending).to_owned();
        let line_prefix = match self.children().get(index.saturating_sub(1)) {
            Some(sibling) => find_line_prefix(sibling.0.get_leading_text()).unwrap_or("").to_owned(),
            None => [&parent_prefix, &*layout.indent_unit].concat(),
        };
        child.indent(&line_prefix, layout);
        child.set_leading_text(&line_prefix);
        if self.children().is_empty() {
            let trailing_text = if self.0.get_trailing_text().contains('\n') {
                self.0.get_trailing_text().to_owned()
            } else {
                [self.0.get_trailing_text(), &parent_prefix].concat()
            };
            self.set_content(vec![child], &trailing_text);
        } else {
            self.modify_children(|children| children.insert(index, child));
        }
    }

    /// Inserts `row` at `index` among the elements that [`find_all`](Self::find_all) returns for `path`, or after the
    /// last.
    pub fn insert_row(&mut self, path: &str, index: usize, row: &Element, layout: &Layout) -> bool {
        let (parent, name) = split_last_segment(path);
        self.edit(parent, layout, &mut |parent| {
            let insertion_index = parent
                .find_child_index(&format!("{name}[{index}]"))
                .unwrap_or_else(|| parent.find_insertion_index(name));
            parent.insert(insertion_index, row.clone(), layout);
        })
    }

    /// Moves one of the elements that [`find_all`](Self::find_all) returns for `path` from `from_index` to `to_index`.
    pub fn move_row(&mut self, path: &str, from_index: usize, to_index: usize) -> bool {
        let mut rows: Vec<Element> = self.find_all(path).cloned().collect();
        if from_index.max(to_index) >= rows.len() {
            return false;
        }
        let moved_row = rows.remove(from_index);
        rows.insert(to_index, moved_row);
        self.set_rows(path, &rows)
    }

    /// Sorts the elements that [`find_all`](Self::find_all) returns for `path`. The sort is stable.
    pub fn sort_rows(&mut self, path: &str, key: &dyn Fn(&Element) -> String) {
        let mut rows: Vec<Element> = self.find_all(path).cloned().collect();
        rows.sort_by_cached_key(key);
        self.set_rows(path, &rows);
    }

    fn set_rows(&mut self, path: &str, rows: &[Element]) -> bool {
        let (parent, name) = split_last_segment(path);
        !rows.is_empty()
            && self.edit(parent, &Layout::default(), &mut |parent| {
                parent.modify_children(|children| {
                    for (child, row) in children.iter_mut().filter(|child| child.has_name(name)).zip(rows) {
                        child.replace_verbatim(row.clone());
                    }
                });
            })
    }

    /// Removes the descendant at `path` and its line, but keeps a preceding comment. Returns false if it does not
    /// exist.
    pub fn remove(&mut self, path: &str) -> bool {
        let (parent, segment) = split_last_segment(path);
        let Some(index) = self.find(parent).and_then(|parent| parent.find_child_index(segment)) else { return false };
        self.edit(parent, &Layout::default(), &mut |parent| parent.remove_child(index))
    }

    pub fn remove_child(&mut self, index: usize) {
        let removed = self.modify_children(|children| children.remove(index));
        let comment = removed.0.get_leading_text().trim_ascii_end();
        if comment.is_empty() {
        } else if index < self.children().len() {
            self.edit_child(index, &mut |next| next.set_leading_text(&[comment, next.0.get_leading_text()].concat()));
        } else {
            self.set_content(self.children().to_vec(), &[comment, self.0.get_trailing_text()].concat());
        }
    }

    pub fn edit_child(&mut self, index: usize, change: &mut dyn FnMut(&mut Element)) {
        self.modify_children(|children| change(&mut children[index]));
    }

    /// Replaces this element with `other`, reindented to match.
    pub fn replace(&mut self, mut other: Element, layout: &Layout) {
        if *self != other {
            other.indent(find_line_prefix(self.0.get_leading_text()).unwrap_or(""), layout);
            self.replace_verbatim(other);
        }
    }

    /// Replaces this element with `other`, keeping the source text of `other`.
    pub fn replace_verbatim(&mut self, mut other: Element) {
        other.set_leading_text(self.0.get_leading_text());
        *self = other;
    }

    /// Reindents the content for an element whose line starts with `line_prefix`, or onto one line if that is empty.
    fn indent(&mut self, line_prefix: &str, layout: &Layout) {
        let mut children = self.children().to_vec();
        let convert_line_endings = |text: &str| text.replace("\r\n", "\n").replace('\n', layout.line_ending);
        let child_prefix =
            if line_prefix.is_empty() { String::new() } else { [line_prefix, &layout.indent_unit].concat() };
        let format_whitespace = |text: &str, suffix: &str| match text.trim_ascii() {
            "" => suffix.to_owned(),
            comment => [&child_prefix, &convert_line_endings(comment), suffix].concat(),
        };
        for child in &mut children {
            child.indent(&child_prefix, layout);
            child.set_leading_text(&format_whitespace(child.0.get_leading_text(), &child_prefix));
        }
        let trailing_text = if children.is_empty() {
            convert_line_endings(self.0.get_trailing_text())
        } else {
            format_whitespace(self.0.get_trailing_text(), line_prefix)
        };
        self.set_content(children, &trailing_text);
    }

    /// Rewrites the text of every leaf with minimal escaping and no CDATA. A leaf that contains a comment is not
    /// changed.
    pub fn normalize_text(&mut self, get_leaf_text: &dyn Fn(&Element) -> String) {
        if !self.children().is_empty() {
            self.modify_children(|children| children.iter_mut().for_each(|child| child.normalize_text(get_leaf_text)));
        } else if !self.0.get_trailing_text().contains("<!--") {
            let text = escape_text(&get_leaf_text(self));
            if text.is_empty() { self.clear() } else { self.set_content(Vec::new(), &text) }
        }
    }

    fn clear(&mut self) {
        let node = &self.0;
        let start_tag = format!("{}/>", node.get_start_tag().trim_end_matches(['/', '>', ' ']));
        *self = Self::from_parts([node.get_leading_text(), &start_tag, "", ""], node.name_length, Vec::new());
    }

    /// Serializes the element with Kettle's default indentation.
    pub fn to_indented_xml(&self) -> String {
        let mut copy = self.clone();
        copy.indent("\n", &Layout::default());
        copy.to_xml()
    }
}

/// Splits the content of a leaf into decoded characters, each with its source text.
fn split_source_characters(raw: &str) -> Vec<(char, &str)> {
    let mut source_characters = Vec::new();
    let mut rest = raw;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '&' => rest.find(';').map_or(1, |index| index + 1),
            '\r' if rest.starts_with("\r\n") => 2,
            _ => first.len_utf8(),
        };
        let (source_text, remainder) = rest.split_at(length);
        source_characters.push((decode_content(source_text).chars().next().unwrap_or(first), source_text));
        rest = remainder;
    }
    source_characters
}

/// Escapes `new_text` in the style of `raw`, so that editing one line of a long script changes one line of the file. A
/// line that occurs in `raw` keeps its bytes. In other lines, a character that `raw` always writes as a reference (as
/// Kettle 5 and 6 do with line endings and punctuation) is written as that reference.
fn escape_like_original(raw: &str, new_text: &str, line_ending: &str) -> String {
    let source_characters = if raw.contains('<') { Vec::new() } else { split_source_characters(raw) };
    let mut references: HashMap<char, Option<&str>> = HashMap::new();
    for (character, source_text) in &source_characters {
        let reference = references.entry(*character).or_insert(Some(source_text));
        *reference = reference.filter(|_| source_text.starts_with('&'));
    }
    let lines: HashMap<String, String> = source_characters
        .split_inclusive(|(character, _)| *character == '\n')
        .map(|line| line.iter().copied().unzip())
        .collect();
    let mut output = String::with_capacity(new_text.len());
    for line in new_text.split_inclusive('\n') {
        if let Some(source_text) = lines.get(line) {
            output.push_str(source_text);
            continue;
        }
        for character in line.chars() {
            match references.get(&character).copied().flatten() {
                Some(reference) => output.push_str(reference),
                None if character == '\n' => output.push_str(line_ending),
                None if matches!(character, '&' | '<' | '>' | '\r') => {
                    output.push_str(&escape_text(&character.to_string()))
                }
                None => output.push(character),
            }
        }
    }
    output
}
