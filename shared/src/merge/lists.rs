//! Merges the repeated children of an element: steps and hops by name, a grid's rows by content and index.

use std::collections::{HashMap, HashSet};

use super::conflict::Side;
use super::coupling::are_distinct;
use super::elements::{Merger, hash_content};
use crate::diff::{align_rows, compute_digest, find_moved_rows};
use crate::document::{ERROR_HANDLING_PATH, Kind, NOTE_PATH};
use crate::names::fold_name;
use crate::xml::Element;

/// Identifies a row across versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum RowId {
    /// By its index in the base.
    Old(usize),
    /// By its key, and the number of earlier new rows with that key.
    New(u64, usize),
}

/// The tags that identify a row, if the list at `path` has such rows.
pub(super) fn find_key_tags(kind: Kind, path: &str) -> Option<&'static [&'static str]> {
    match path {
        _ if path == kind.step_path() => Some(&["name", "nr"]),
        _ if path == kind.hop_path() => Some(&["from", "to", "from_nr", "to_nr"]),
        _ if path == kind.parameter_path() || path == "connection" => Some(&["name"]),
        _ if path.starts_with("connection[") && path.ends_with("/attributes/attribute") => Some(&["code"]),
        ERROR_HANDLING_PATH => Some(&["source_step"]),
        _ => None,
    }
}

pub(super) fn hash_row_key(row: &Element, key_tags: &[&str], path: &str) -> u64 {
    let read_part = |tag: &&str| {
        row.find_text(tag)
            .filter(|text| !(tag.ends_with("nr") && text == "0"))
            .map(|text| if path.ends_with("parameter") { text.into() } else { fold_name(&text) })
    };
    compute_digest(key_tags.iter().map(read_part).collect::<Vec<_>>())
}

/// A grid row has no key, but its first cell with a value usually names it.
fn hash_first_cell(row: &Element) -> u64 {
    let first_cell = row.children().iter().map(Element::get_text).find(|text| !text.trim().is_empty());
    first_cell.map_or_else(|| hash_content(row), compute_digest)
}

/// For each row of a grid, the index of the base row that it is a version of.
pub(super) fn match_rows(base: &[&Element], rows: &[&Element]) -> Vec<Option<usize>> {
    let hash_rows =
        |rows: &[&Element]| rows.iter().map(|row| (hash_content(row), hash_first_cell(row))).collect::<Vec<_>>();
    let by_content = align_rows(&hash_rows(base), &hash_rows(rows));
    if base.len() != rows.len() {
        return by_content;
    }
    // Among equal rows or keys, matching by content can mistake an in-place edit for a removal and an addition.
    let by_index: Vec<Option<usize>> = (0..rows.len()).map(Some).collect();
    let count_edits = |origins: &[Option<usize>]| {
        let count_row_edits = |(origin, row): (&Option<usize>, &&Element)| match origin {
            Some(origin) => count_changed_cells(base[*origin], row),
            None => 2,
        };
        find_moved_rows(origins).len() + origins.iter().zip(rows).map(count_row_edits).sum::<usize>()
    };
    if by_content != by_index && count_edits(&by_index) < count_edits(&by_content) { by_index } else { by_content }
}

fn count_changed_cells(before: &Element, after: &Element) -> usize {
    let pairs = before.children().iter().zip(after.children());
    let changed_count = pairs.filter(|(before, after)| hash_content(before) != hash_content(after)).count();
    changed_count
        + before.children().len().abs_diff(after.children().len())
        + usize::from(before.get_text() != after.get_text())
}

/// The base rows whose identity in `rows` is uncertain: a value that only one base row has in its column has moved to
/// another row, as when the rows are renumbered.
fn find_uncertain_rows(base: &[&Element], rows: &[&Element], ids: &[RowId]) -> HashSet<usize> {
    let list_cells = |row: &Element| row.children().iter().map(hash_content).enumerate().collect::<Vec<_>>();
    let mut source_rows: HashMap<(usize, u64), Option<usize>> = HashMap::new();
    for (index, row) in base.iter().enumerate() {
        for cell in list_cells(row) {
            source_rows.entry(cell).and_modify(|source_row| *source_row = None).or_insert(Some(index));
        }
    }
    let rows_by_id: HashMap<RowId, &Element> = ids.iter().copied().zip(rows.iter().copied()).collect();
    let mut uncertain_rows = HashSet::new();
    for (id, row) in ids.iter().zip(rows) {
        for (column, hash) in list_cells(row) {
            let Some(source_row) = source_rows.get(&(column, hash)).copied().flatten() else { continue };
            let source_cell = rows_by_id.get(&RowId::Old(source_row)).and_then(|row| row.children().get(column));
            if source_cell.is_none_or(|cell| hash_content(cell) != hash) {
                uncertain_rows.insert(source_row);
                uncertain_rows.extend(if let RowId::Old(index) = id { Some(*index) } else { None });
            }
        }
    }
    uncertain_rows
}

/// Whether both sides edit a row whose identity is uncertain, as defined by `find_uncertain_rows`.
fn is_uncertain_row_edited(base: &[&Element], sides: [&[&Element]; 2], ids: &[Vec<RowId>; 2]) -> bool {
    let hashes: [HashMap<RowId, u64>; 2] =
        [0, 1].map(|side| ids[side].iter().copied().zip(sides[side].iter().map(|row| hash_content(row))).collect());
    let mut uncertain_rows = [0, 1].into_iter().flat_map(|side| find_uncertain_rows(base, sides[side], &ids[side]));
    uncertain_rows.any(|index| match hashes.each_ref().map(|hashes| hashes.get(&RowId::Old(index))) {
        [Some(ours), Some(theirs)] => are_distinct([hash_content(base[index]), *ours, *theirs]),
        _ => false,
    })
}

impl Merger<'_, '_> {
    /// The id of each of one side's rows.
    fn identify_rows(&self, base: &[&Element], rows: &[&Element], path: &str) -> Vec<RowId> {
        let key_tags = find_key_tags(self.kind, path);
        let hash_key =
            |row: &&Element| key_tags.map_or_else(|| hash_first_cell(row), |tags| hash_row_key(row, tags, path));
        let keys: Vec<u64> = rows.iter().map(hash_key).collect();
        let origins = if key_tags.is_some() {
            let base_keys: Vec<(u64, u64)> = base.iter().map(hash_key).map(|key| (key, key)).collect();
            let origins = align_rows(&base_keys, &keys.iter().map(|key| (*key, *key)).collect::<Vec<_>>());
            origins.into_iter().zip(&keys).map(|(origin, key)| origin.filter(|old| base_keys[*old].0 == *key)).collect()
        } else {
            match_rows(base, rows)
        };
        let mut counts = HashMap::new();
        let build_id = |(origin, key): (Option<usize>, u64)| match origin {
            Some(old) => RowId::Old(old),
            None => RowId::New(key, *counts.entry(key).and_modify(|count| *count += 1).or_insert(0)),
        };
        origins.into_iter().zip(keys).map(build_id).collect()
    }

    /// Replaces the children of `parent` that have this `tag`, which are our rows, by the merge of the three lists.
    pub fn merge_list(
        &mut self,
        parent: &mut Element,
        tag: &str,
        [base, ours, theirs]: &[Vec<&Element>; 3],
        path: &str,
    ) {
        let ids = [ours, theirs].map(|rows| self.identify_rows(base, rows, path));
        if find_key_tags(self.kind, path).is_none() && is_uncertain_row_edited(base, [ours, theirs], &ids) {
            let reason = "one side moves values between rows, and the other edits one of those rows";
            if self.choose_side(path, reason) == Side::Theirs {
                self.merge_list(parent, tag, &[ours.clone(), ours.clone(), theirs.clone()], path);
            }
            return;
        }
        let indexes: [HashMap<RowId, usize>; 2] = ids.each_ref().map(|ids| ids.iter().copied().zip(0..).collect());
        let mut order = self.merge_order(&ids, &indexes, path);

        let mut rows = HashMap::new();
        order.retain(|id| {
            let old = if let RowId::Old(old) = id { Some(base[*old]) } else { None };
            let our_index = indexes[0].get(id).copied();
            let their_index = indexes[1].get(id).copied();
            let row_path = format!("{path}[{}]", our_index.or(their_index).unwrap_or_default());
            let (side, row) = match (our_index, their_index) {
                (Some(our_index), Some(their_index)) => {
                    let row = self.merge_row(old, [ours[our_index], theirs[their_index]], path, &row_path);
                    return rows.insert(*id, row).is_none();
                }
                (Some(index), None) => (Side::Ours, ours[index]),
                (None, Some(index)) => (Side::Theirs, theirs[index]),
                (None, None) => return false,
            };
            let is_edited = |old: &Element| match path {
                NOTE_PATH => old.get_string("note") != row.get_string("note"),
                _ => hash_content(old) != hash_content(row),
            };
            let choose_side = |merger: &mut Self| merger.choose_side(&row_path, &side.describe_removal("changes it"));
            let is_retained =
                old.is_none_or(|old| is_edited(old) && self.with_row_scope(row, path, &row_path, choose_side) == side);
            is_retained && rows.insert(*id, row.clone()).is_none()
        });

        let mut current_ids = ids[0].clone();
        for index in (0..current_ids.len()).rev().filter(|index| !rows.contains_key(&ids[0][*index])) {
            parent.remove(&format!("{tag}[{index}]"));
            current_ids.remove(index);
        }
        for (index, id) in order.iter().enumerate() {
            let Some(offset) = current_ids[index..].iter().position(|other| other == id) else {
                parent.insert_row(tag, index, &rows[id], self.layout);
                current_ids.insert(index, *id);
                continue;
            };
            if offset != 0 {
                parent.move_row(tag, index + offset, index);
                current_ids[index..=index + offset].rotate_right(1);
            }
            if !rows[id].ptr_eq(ours[indexes[0][id]]) {
                parent.edit(&format!("{tag}[{index}]"), self.layout, &mut |old| old.replace_verbatim(rows[id].clone()));
            }
        }
    }

    /// Every row of either side, in the order of the side that moved rows. A row that only one side has follows its
    /// predecessor there.
    fn merge_order(&mut self, ids: &[Vec<RowId>; 2], indexes: &[HashMap<RowId, usize>; 2], path: &str) -> Vec<RowId> {
        let is_ordered = find_key_tags(self.kind, path).is_none() && path != NOTE_PATH;
        let is_in_both = |id: &&RowId| indexes.iter().all(|indexes| indexes.contains_key(id));
        let base_indexes = ids.each_ref().map(|ids| {
            ids.iter()
                .filter(is_in_both)
                .filter_map(|id| if let RowId::Old(old) = id { Some(*old) } else { None })
                .collect::<Vec<_>>()
        });
        let is_reordered = match () {
            () if path == self.kind.hop_path() => self.reorders_hops,
            () => base_indexes.each_ref().map(|indexes| is_ordered && !indexes.is_sorted()),
        };
        let ordering_side = match is_reordered {
            [true, true] if base_indexes[0] != base_indexes[1] => self.choose_side(path, "both sides change the order"),
            [false, true] => Side::Theirs,
            _ => Side::Ours,
        };

        // The rows that only one side has, by the last row before them that both have.
        let groups = ids.each_ref().map(|ids| {
            let mut groups = HashMap::<Option<RowId>, Vec<RowId>>::new();
            let mut anchor = None;
            for id in ids {
                if is_in_both(&id) { anchor = Some(*id) } else { groups.entry(anchor).or_default().push(*id) }
            }
            groups
        });
        let mut order = Vec::new();
        let anchors = ids[ordering_side as usize].iter().filter(is_in_both).copied().map(Some);
        for anchor in std::iter::once(None).chain(anchors) {
            order.extend(anchor);
            let [ours, theirs] = groups.each_ref().map(|groups| groups.get(&anchor).map_or(&[][..], Vec::as_slice));
            let is_new = |id: &RowId| matches!(id, RowId::New(..));
            let mut discarded_ids = HashSet::new();
            if is_ordered && ours.iter().any(is_new) && theirs.iter().any(is_new) {
                let side = self.choose_side(path, "both sides add rows at the same position");
                discarded_ids.extend(side.select(theirs, ours).iter().copied().filter(is_new));
            }
            order.extend(ours.iter().chain(theirs).filter(|id| !discarded_ids.contains(id)));
        }
        order
    }
}
