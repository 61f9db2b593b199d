//! Computes the changes between two normalized trees.

use std::collections::HashMap;

use samovar_translation::{translate, translate_location};

use super::align::{align_rows, compute_digest, find_moved_rows};
use super::lines::compare_text;
use super::normalization::Node;
use super::{Change, ChangeKind, Line, LineKind};

fn join_labels(location: &str, label: &str) -> String {
    if location.is_empty() || label.is_empty() { [location, label].concat() } else { format!("{location}, {label}") }
}

/// Returns the changes from `before` to `after`. `location` is the prefix of each change's setting label.
pub(super) fn compare_nodes(before: &Node, after: &Node, location: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    collect_changes(before, after, location, &mut changes);
    changes
}

fn collect_changes(before: &Node, after: &Node, location: &str, changes: &mut Vec<Change>) {
    if before.digest == after.digest {
        return;
    }
    let is_leaf = before.children.is_empty() && after.children.is_empty();
    if is_leaf || before.value != after.value || before.display_text != after.display_text {
        let mut change = Change::new(
            ChangeKind::SettingChanged,
            Some(location.into()),
            Some(before.display_text.clone()),
            Some(after.display_text.clone()),
        );
        change.path.clone_from(if after.path.is_empty() { &before.path } else { &after.path });
        let has_lines = |node: &Node| node.is_code || node.display_text.trim().contains('\n');
        if before.display_text != after.display_text && (has_lines(before) || has_lines(after)) {
            change.lines = compare_text(&before.display_text, &after.display_text);
        }
        changes.push(change);
        // A condition's one-line text covers all of its children.
        if before.value == after.value {
            return;
        }
    }
    let old_groups = before.group_children();
    let new_groups = after.group_children();
    let mut old_by_key: HashMap<&str, &[&Node]> =
        old_groups.iter().map(|group| (group[0].key.as_str(), &group[..])).collect();
    let pairs: Vec<(&[&Node], &[&Node])> =
        new_groups.iter().map(|new| (old_by_key.remove(new[0].key.as_str()).unwrap_or_default(), &new[..])).collect();
    let removed =
        old_groups.iter().filter(|old| old_by_key.contains_key(old[0].key.as_str())).map(|old| (&old[..], &[][..]));
    let empty_node = Node::default();
    for (old, new) in pairs.into_iter().chain(removed) {
        let Some(first_node) = new.first().or(old.first()) else { continue };
        // `<fields><field>` is one list, and needs one name.
        let repeats_name = location.strip_suffix('s').is_some_and(|singular| singular.ends_with(&first_node.label));
        let location = join_labels(location, if repeats_name { "" } else { &first_node.label });
        match (old, new) {
            _ if first_node.is_row || old.len().max(new.len()) > 1 => compare_rows(old, new, &location, changes),
            ([node], []) | ([], [node]) if node.is_default && node.value.is_empty() => {}
            _ => collect_changes(
                old.first().unwrap_or(&&empty_node),
                new.first().unwrap_or(&&empty_node),
                &location,
                changes,
            ),
        }
    }
}

fn compare_rows(before: &[&Node], after: &[&Node], location: &str, changes: &mut Vec<Change>) {
    let list_row_keys = |rows: &[&Node]| {
        rows.iter()
            .map(|row| (row.digest, row.find_name_cell().map_or(row.digest, |cell| compute_digest(&cell.value))))
            .collect::<Vec<_>>()
    };
    let origins = align_rows(&list_row_keys(before), &list_row_keys(after));
    let format_row_location = |index: usize, row: &Node| match row
        .find_name_cell()
        .filter(|cell| row.children.len() > 1 && cell.display_text.len() <= 60 && !cell.display_text.contains('\n'))
    {
        Some(cell) => format!("{location}, row {} ({})", index + 1, cell.display_text),
        None => format!("{location}, row {}", index + 1),
    };
    let with_row_path = |row: &Node, change: Change| Change { path: row.path.clone(), ..change };
    let mut matched_flags = vec![false; before.len()];
    origins.iter().flatten().for_each(|&old| matched_flags[old] = true);
    for (index, row) in before.iter().enumerate().filter(|(old, _)| !matched_flags[*old]) {
        changes.push(with_row_path(
            row,
            Change::new(
                ChangeKind::RowRemoved,
                Some(format!("{location}, row {}", index + 1)),
                Some(row.format_summary()),
                None,
            ),
        ));
    }
    let moved_indexes = find_moved_rows(&origins);
    for (index, (row, origin)) in after.iter().zip(&origins).enumerate() {
        let Some(old) = *origin else {
            changes.push(with_row_path(
                row,
                Change::new(
                    ChangeKind::RowAdded,
                    Some(format!("{location}, row {}", index + 1)),
                    None,
                    Some(row.format_summary()),
                ),
            ));
            continue;
        };
        if !row.is_unordered && moved_indexes.binary_search(&index).is_ok() {
            let [from, to] = [old, index].map(|index| Some(format!("row {}", index + 1)));
            changes.push(with_row_path(
                row,
                Change::new(ChangeKind::RowMoved, Some(format_row_location(index, row)), from, to),
            ));
        }
        collect_changes(before[old], row, &format_row_location(index, row), changes);
    }
}

impl Node {
    /// Returns the cell that identifies a row: the first with a non-default value.
    fn find_name_cell(&self) -> Option<&Node> {
        self.children.iter().find(|cell| !cell.is_default && cell.children.is_empty())
    }

    /// Formats a row on one line, without the cells that have their default value.
    fn format_summary(&self) -> String {
        if self.children.is_empty() || !self.display_text.is_empty() {
            return self.display_text.clone();
        }
        let format_cell = |cell: &Node| match (cell.translate_label(), cell.children.is_empty() || cell.is_row) {
            (label, _) if label.is_empty() || cell.is_row => cell.format_summary(),
            (label, true) => format!("{label}: {}", cell.format_summary()),
            (label, false) => format!("{label}: ({})", cell.format_summary()),
        };
        self.children
            .iter()
            .filter(|cell| !cell.is_default || cell.is_row)
            .map(format_cell)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The label of a Data grid's cell is the name of a user's column.
    fn translate_label(&self) -> &str {
        if self.key.starts_with(":cell:") { &self.label } else { translate(&self.label) }
    }

    /// Lists every non-default setting, one per line, with code indented below its label.
    pub(super) fn list_settings(&self, location: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for group in self.group_children() {
            let location = join_labels(location, &group[0].label);
            let mut texts: Vec<String> = match group[..] {
                [node] if !node.is_row && node.is_default => continue,
                [node] if !node.is_row && node.display_text.is_empty() => {
                    lines.extend(node.list_settings(&location));
                    continue;
                }
                _ => group.iter().map(|node| node.format_summary()).collect(),
            };
            if group[0].is_unordered {
                texts.sort();
            }
            let location = translate_location(&location);
            for text in texts {
                if text.contains('\n') {
                    lines.push(format!("{location}:"));
                    lines.extend(text.split('\n').map(|line| format!("    {line}")));
                } else {
                    lines.push(format!("{location}: {text}"));
                }
            }
        }
        lines
    }

    pub(super) fn to_lines(&self, kind: LineKind) -> Vec<Line> {
        self.list_settings("").iter().map(|line| Line::from_text(kind, line)).collect()
    }
}
