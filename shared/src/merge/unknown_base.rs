//! Builds a base for two versions that have none, such as the sides of conflict markers outside a git merge.
//! It differs from both versions wherever they differ from each other, so no difference is merged silently.

use std::collections::HashSet;

use super::elements::hash_content;
use super::lists::{find_key_tags, hash_row_key};
use crate::diff::Diff;
use crate::document::{Document, Edit, EditError, Kind};
use crate::xml::{Element, Layout, join_path};

/// A child of a base element whose original content is unknown. The element conflicts as a whole.
pub(super) const UNKNOWN_CONTENT_TAG: &str = "unknown-content";

pub(super) fn build_conflicting_base(ours: &Document, theirs: &Document) -> Result<Document, EditError> {
    let mut sides = [ours.clone(), theirs.clone()];
    for (our_index, their_index) in
        Diff::from_versions(ours, theirs).steps.iter().filter_map(|pair| pair.get_both_indexes())
    {
        let names = [&ours.steps()[our_index].name, &theirs.steps()[their_index].name];
        if names[0] != names[1] {
            for (side, step) in sides.iter_mut().zip([our_index, their_index]) {
                if let Ok(renamed) = side.apply(&Edit::Rename { step, name: format!("{} / {}", names[0], names[1]) }) {
                    *side = renamed;
                }
            }
        }
    }
    let mut tree = ours.tree().clone();
    tree.root = build_element(ours.kind(), sides[0].root(), sides[1].root(), "");
    Ok(Document::from_tree(tree)?)
}

fn mark_unknown(element: &Element) -> Element {
    let mut marked_element = element.clone();
    marked_element.set(UNKNOWN_CONTENT_TAG, "Y", &Layout::default());
    marked_element
}

fn build_element(kind: Kind, ours: &Element, theirs: &Element, path: &str) -> Element {
    let layout = Layout::default();
    if hash_content(ours) == hash_content(theirs) {
        return ours.clone();
    }
    let mut base = Element::new(ours.name());
    if ours.children().is_empty() && theirs.children().is_empty() {
        base.set_text(UNKNOWN_CONTENT_TAG, &layout);
        return base;
    }
    let mut seen_tags = HashSet::new();
    let tags = ours.children().iter().chain(theirs.children()).map(Element::name);
    for tag in tags.filter(|tag| seen_tags.insert(tag.to_ascii_lowercase())) {
        let path = join_path(path, tag);
        let our_rows: Vec<&Element> = ours.find_all(tag).collect();
        let their_rows: Vec<&Element> = theirs.find_all(tag).collect();
        let build_row = |(ours, theirs): (&Element, &Element)| build_element(kind, ours, theirs, &format!("{path}[0]"));
        let rows: Vec<Element> = if let Some(key_tags) = find_key_tags(kind, &path) {
            let find_row = |rows: &[&'_ Element], row: &Element| {
                let key = hash_row_key(row, key_tags, &path);
                rows.iter().position(|other| hash_row_key(other, key_tags, &path) == key)
            };
            let build_our_row = |row: &&Element| match find_row(&their_rows, row) {
                Some(index) => build_row((row, their_rows[index])),
                None => mark_unknown(row),
            };
            let their_unique_rows = their_rows.iter().filter(|row| find_row(&our_rows, row).is_none());
            our_rows.iter().map(build_our_row).chain(their_unique_rows.map(|row| mark_unknown(row))).collect()
        } else if our_rows.len() == their_rows.len() {
            let path = if our_rows.len() == 1 { path.clone() } else { format!("{path}[0]") };
            our_rows.iter().zip(&their_rows).map(|(ours, theirs)| build_element(kind, ours, theirs, &path)).collect()
        } else if let [row] = [our_rows, their_rows].concat()[..]
            && !row.get_text().trim().is_empty()
        {
            vec![build_element(kind, row, &Element::new(tag), &path)]
        } else {
            return mark_unknown(ours);
        };
        rows.into_iter().for_each(|row| base.insert(base.children().len(), row, &layout));
    }
    base
}
