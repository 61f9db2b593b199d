//! Redacts XML that does not parse, such as a file with conflict markers or one that is truncated.

use std::collections::HashSet;
use std::ops::Range;

use quick_xml::escape::{escape, unescape};

use super::{Secrets, is_literal_secret, redact_text, replace_ranges};
use crate::settings::MASKED_PASSWORD;
use crate::xml::{Element, is_valid_name};

/// The markers that start our side, the base and their side of a conflict.
const SIDE_MARKERS: [&str; 3] = ["<<<<<<<", "|||||||", "======="];
const END_MARKER: &str = ">>>>>>>";

/// `text` without the content of each element that holds a secret. Empty if its structure cannot be recovered.
pub fn redact_xml(text: &str) -> String {
    let mut ranges = Vec::new();
    // Each side of a conflict is a document of its own, with its own column positions.
    for side in SIDE_MARKERS {
        let Some(side_ranges) = find_secret_contents(&select_side(text, side)) else { return String::new() };
        ranges.extend(side_ranges);
    }
    ranges.sort_unstable_by_key(|range| range.start);
    redact_text(&replace_ranges(text, ranges, MASKED_PASSWORD))
}

/// `text` with spaces in place of the conflict markers and of the other sides' lines, so that offsets are unchanged.
fn select_side(text: &str, selected_marker: &str) -> String {
    let mut current_marker = None;
    let select_line = |line: &str| {
        let marker = SIDE_MARKERS.into_iter().chain([END_MARKER]).find(|marker| line.starts_with(marker));
        if marker == Some(SIDE_MARKERS[0]) || marker.is_some() && current_marker.is_some() {
            current_marker = marker.filter(|marker| *marker != END_MARKER);
        } else if current_marker.is_none_or(|marker| marker == selected_marker) {
            return line.to_owned();
        }
        " ".repeat(line.len())
    };
    text.split_inclusive('\n').map(select_line).collect()
}

/// The ranges of `text` that are the content of an element with a secret.
fn find_secret_contents(text: &str) -> Option<Vec<Range<usize>>> {
    let (repaired_xml, contents) = repair_xml(text);
    let root = Element::parse(&repaired_xml).ok()?;
    let secret_leaves: HashSet<usize> =
        Secrets::from_elements(&[&root]).find_leaves(&root).into_iter().map(Element::get_pointer_id).collect();
    let mut ranges = Vec::new();
    let mut pending = vec![&root];
    while let Some(element) = pending.pop() {
        pending.extend(element.children());
        let content = element.get_text();
        if secret_leaves.contains(&element.get_pointer_id()) && is_literal_secret(&content)
            || redact_text(&content) != content
        {
            let index = element.list_attributes().first().and_then(|(_, index)| index.parse::<usize>().ok());
            ranges.extend(index.map(|index| contents[index].clone()));
        }
    }
    Some(ranges)
}

/// Builds well-formed XML from the tags in `text`. Each start tag gets an attribute that is an index into the returned
/// ranges, which locate in `text` what follows that tag.
fn repair_xml(text: &str) -> (String, Vec<Range<usize>>) {
    let mut repaired_xml = String::from("<root>");
    let mut contents = Vec::new();
    let mut open_tags: Vec<&str> = Vec::new();
    let mut offset = 0;
    while let Some(tag_start) = text[offset..].find('<').map(|index| offset + index + 1)
        && let Some(tag_length) = text[tag_start..].find('>')
    {
        let tag = &text[tag_start..tag_start + tag_length];
        offset = tag_start + tag_length + 1;
        let name = tag.trim_matches('/').split_whitespace().next().unwrap_or_default();
        if !is_valid_name(name) {
            continue;
        }
        if tag.starts_with('/') {
            // A missing end tag closes with its parent. The search is short, or unmatched tags would be quadratic.
            let depth =
                open_tags.iter().rev().take(16).position(|open_tag| *open_tag == name).map_or(0, |index| index + 1);
            repaired_xml
                .extend(open_tags.drain(open_tags.len() - depth..).rev().map(|open_tag| format!("</{open_tag}>")));
        } else if tag.ends_with('/') {
            repaired_xml += &format!("<{name}/>");
        } else {
            // A leaf's text may hold an unescaped `<`, so it runs to the next end tag.
            let rest = &text[offset..];
            let first_tag = rest.find('<').unwrap_or(rest.len());
            let length = if rest.starts_with("<![CDATA[") {
                rest.find("]]>").map_or(rest.len(), |end| end + 3)
            } else if rest[..first_tag].trim().is_empty() {
                first_tag
            } else {
                rest.find("</").unwrap_or(rest.len())
            };
            let content = &rest[..length];
            let decoded = unescape(content).unwrap_or(content.into());
            let sanitized_text = decoded.replace(|character: char| character.is_control() && character != '\n', " ");
            repaired_xml += &format!("<{name} index=\"{}\">{}", contents.len(), escape(sanitized_text));
            contents.push(offset..offset + content.trim_end().len());
            open_tags.push(name);
            offset += length;
        }
    }
    repaired_xml.extend(open_tags.into_iter().rev().map(|open_tag| format!("</{open_tag}>")));
    (repaired_xml + "</root>", contents)
}
