//! Merges three versions of an element, changing ours as little as possible.

use std::collections::{HashMap, HashSet};

use super::conflict::{ConflictRecorder, Side, format_hop_label};
use super::coupling::{DATA_GRID_GROUP, do_condition_edits_interact, find_conflicting_groups, has_parallel_lists};
use super::data_grid::align_columns;
use super::lists::find_key_tags;
use super::structure::Versions;
use super::text::merge_lines;
use super::unknown_base::UNKNOWN_CONTENT_TAG;
use crate::diff::{AUDIT_TAGS, ChangeKind, Diff, Status, compute_digest, is_blank};
use crate::document::{Document, ERROR_HANDLING_PATH, Kind, NOTE_PATH, OpenError};
use crate::names::fold_name;
use crate::registry::find_type_by_kind;
use crate::settings::SettingKind;
use crate::steps::input::data_grid::{is_data_grid, list_column_names};
use crate::xml::{Element, Layout, join_path, normalize_path};

/// Tags for which either side's value is acceptable.
const POSITION_TAGS: [&str; 4] = ["xloc", "yloc", "width", "heigth"];
const BOTH_CHANGED_REASON: &str = "both sides change it";

pub(super) struct Merger<'a, 'r> {
    pub kind: Kind,
    pub layout: &'a Layout,
    recorder: &'a mut ConflictRecorder<'r>,
    /// For each side, the folded names of the steps whose logic it did not change.
    unchanged_steps: [HashSet<String>; 2],
    /// For each side, whether it changed the order of hops where that has an effect.
    pub reorders_hops: [bool; 2],
    scope: Option<RowScope>,
}

/// The step, hop, connection or other top-level row being merged. It supplies the labels of the conflicts inside it.
#[derive(Default)]
struct RowScope {
    /// The path from the root.
    path: String,
    step: Option<String>,
    is_step: bool,
    /// Precedes the label of each setting. Empty for a step.
    label: String,
    /// The form label of each path in a step.
    setting_labels: HashMap<String, String>,
    /// The paths of a step's grids, from the root.
    grid_paths: HashSet<String>,
    /// The column names of a Data grid.
    data_columns: Option<Vec<String>>,
}

pub(super) fn merge_documents(versions: &Versions, recorder: &mut ConflictRecorder<'_>) -> Result<Document, OpenError> {
    let [ours, theirs] = &versions.sides;
    let diffs = [ours, theirs].map(|side| Diff::from_versions(&versions.base, side));
    let unchanged_steps = [0, 1].map(|side| {
        let unchanged_indexes =
            diffs[side].steps.iter().filter(|pair| pair.status == Status::Same).filter_map(|pair| pair.after);
        unchanged_indexes.map(|step| fold_name(&versions.sides[side].steps()[step].name)).collect()
    });
    let reorders_hops =
        diffs.each_ref().map(|diff| diff.changes.iter().any(|change| change.kind == ChangeKind::HopsReordered));
    let layout = ours.tree().layout();
    let mut merger = Merger { kind: ours.kind(), layout, recorder, unchanged_steps, reorders_hops, scope: None };
    let mut tree = ours.tree().clone();
    tree.root = merger.merge_element(versions.base.root(), ours.root(), theirs.root(), "");
    Document::from_tree(tree)
}

/// Returns a hash that is equal for elements with the same content, regardless of formatting.
pub(super) fn hash_content(element: &Element) -> u64 {
    let children: Vec<_> =
        element.children().iter().map(|child| (child.name().to_ascii_lowercase(), hash_content(child))).collect();
    compute_digest((
        if is_blank(element) { "".into() } else { element.get_text() },
        element.list_attributes(),
        children,
    ))
}

impl Merger<'_, '_> {
    /// Records a conflict at `path` and returns the chosen side. If one side only re-saved the step, the other is
    /// chosen with no conflict.
    pub fn choose_side(&mut self, path: &str, reason: &str) -> Side {
        let Some(scope) = &self.scope else { return self.recorder.choose_side(None, path, reason) };
        let path = normalize_path(path.strip_prefix(&scope.path).unwrap_or(path).trim_start_matches('/'));
        let can_auto_resolve = self.recorder.is_base_known && scope.is_step && path != "description";
        if let Some(step) = scope.step.as_ref().filter(|_| can_auto_resolve) {
            let is_unchanged = |side: &Side| self.unchanged_steps[*side as usize].contains(&fold_name(step));
            if let Some(side) = [Side::Theirs, Side::Ours].into_iter().find(is_unchanged) {
                return side.opposite();
            }
        }
        let setting = scope.setting_labels.get(&path).unwrap_or(&path);
        let labels: Vec<&str> = [scope.label.as_str(), setting].into_iter().filter(|label| !label.is_empty()).collect();
        self.recorder.choose_side(scope.step.as_deref(), &labels.join(", "), reason)
    }

    /// The element of `side`, indented for the position of ours.
    fn select_side(&self, side: Side, ours: &Element, theirs: &Element) -> Element {
        let mut element = ours.clone();
        if side == Side::Theirs {
            element.replace(theirs.clone(), self.layout);
        }
        element
    }

    /// Runs `operation` with conflicts labelled after `row`, if that is a row of the top-level list at `list_path`.
    pub fn with_row_scope<T>(
        &mut self,
        row: &Element,
        list_path: &str,
        path: &str,
        operation: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let scope = self.scope.is_none().then(|| self.build_scope(row, list_path, path)).flatten();
        if scope.is_none() {
            return operation(self);
        }
        self.scope = scope;
        let result = operation(self);
        self.scope = None;
        result
    }

    fn build_scope(&self, row: &Element, list_path: &str, path: &str) -> Option<RowScope> {
        let (step, label) = match list_path {
            _ if list_path == self.kind.step_path() => return Some(self.build_step_scope(row, path)),
            _ if list_path == self.kind.hop_path() => {
                (Some(row.get_string("from")), format_hop_label(&row.get_string("to")))
            }
            _ if list_path == self.kind.parameter_path() => (None, format!("Parameter \"{}\"", row.get_string("name"))),
            "connection" => (None, format!("Connection \"{}\"", row.get_string("name"))),
            ERROR_HANDLING_PATH => (Some(row.get_string("source_step")), "Error handling".into()),
            NOTE_PATH => (None, tr_key!("Note").into()),
            _ => return None,
        };
        let attributes = row.find_all("attributes/attribute").enumerate();
        let setting_labels = attributes
            .map(|(index, attribute)| {
                (format!("attributes/attribute[{index}]/attribute"), attribute.get_string("code"))
            })
            .map(|(path, code)| (normalize_path(&path), code))
            .collect();
        Some(RowScope { path: path.into(), step, label, setting_labels, ..RowScope::default() })
    }

    fn build_step_scope(&self, step: &Element, path: &str) -> RowScope {
        let mut scope = RowScope {
            path: path.into(),
            step: Some(step.get_string("name")),
            is_step: true,
            data_columns: is_data_grid(step).then(|| list_column_names(step)),
            ..RowScope::default()
        };
        if let Some(step_type) = find_type_by_kind(self.kind, &step.get_string("type")) {
            step_type.create_scope(step).walk(&mut |setting_ref| {
                let setting_path = normalize_path(&setting_ref.get_path());
                if matches!(setting_ref.setting.kind, SettingKind::Grid(..)) {
                    scope.grid_paths.insert(normalize_path(&join_path(path, &setting_path)).to_ascii_lowercase());
                    // A conflict of the rows' parent tag is a conflict of the grid.
                    if let Some((parent_path, _)) = setting_path.rsplit_once('/') {
                        scope
                            .setting_labels
                            .entry(parent_path.into())
                            .or_insert_with(|| setting_ref.describe_location());
                    }
                }
                scope.setting_labels.entry(setting_path).or_insert_with(|| setting_ref.describe_location());
            });
        }
        scope
    }

    /// Merges one row of the list at `list_path`. Both sides added it if it has no `base`.
    pub fn merge_row(
        &mut self,
        base: Option<&Element>,
        [ours, theirs]: [&Element; 2],
        list_path: &str,
        path: &str,
    ) -> Element {
        let their_hash = hash_content(theirs);
        if hash_content(ours) == their_hash || base.is_some_and(|base| hash_content(base) == their_hash) {
            return ours.clone();
        }
        let is_step = self.scope.is_none() && list_path == self.kind.step_path();
        let has_same_type = ours.get_string("type").eq_ignore_ascii_case(&theirs.get_string("type"));
        self.with_row_scope(ours, list_path, path, |merger| match base {
            Some(base) if is_step && has_same_type && is_data_grid(ours) => {
                merger.merge_data_grid([base, ours, theirs], path)
            }
            Some(base) if !is_step || has_same_type => merger.merge_element(base, ours, theirs, path),
            None if is_step && has_same_type && crate::diff::has_same_step_logic(ours, theirs, merger.kind) => {
                ours.clone()
            }
            _ => {
                let reason = if base.is_some() { BOTH_CHANGED_REASON } else { "both sides add it, differently" };
                let side = merger.choose_side(path, reason);
                merger.select_side(side, ours, theirs)
            }
        })
    }

    fn merge_data_grid(&mut self, versions: [&Element; 3], path: &str) -> Element {
        let [base, ours, theirs] = align_columns(versions, self.layout).unwrap_or_else(|| {
            let reason = "one side changes its columns in a way that the other side's changes cannot follow";
            let side = self.choose_side(&join_path(path, DATA_GRID_GROUP.first_tag()), reason);
            let source = versions[side as usize + 1];
            versions.map(|version| {
                let mut version = version.clone();
                DATA_GRID_GROUP.copy_members(source, &mut version, self.layout);
                version
            })
        });
        self.merge_element(&base, &ours, &theirs, path)
    }

    fn merge_element(&mut self, base: &Element, ours: &Element, theirs: &Element, path: &str) -> Element {
        let versions = [base, ours, theirs];
        let [base_hash, our_hash, their_hash] = versions.map(hash_content);
        if their_hash == base_hash || their_hash == our_hash {
            return ours.clone();
        }
        let is_leaf = |element: &Element| element.children().is_empty();
        if versions.into_iter().all(is_leaf) {
            return self.merge_leaf(base, ours, theirs, path);
        }
        let is_atomic = versions.iter().any(|element| is_leaf(element) && !element.get_text().trim().is_empty())
            || base.list_attributes() != theirs.list_attributes() && ours.list_attributes() != theirs.list_attributes()
            || versions.into_iter().any(has_parallel_lists)
            || base.find(UNKNOWN_CONTENT_TAG).is_some()
            || do_condition_edits_interact(versions);
        if is_atomic {
            let side = if our_hash == base_hash { Side::Theirs } else { self.choose_side(path, BOTH_CHANGED_REASON) };
            return self.select_side(side, ours, theirs);
        }

        let mut sides = [ours.clone(), theirs.clone()];
        for group in find_conflicting_groups(versions) {
            let reason = "both sides change settings that only have a meaning together";
            let side = self.choose_side(&join_path(path, group.first_tag()), reason);
            group.copy_members(side.select(ours, theirs), &mut sides[side.opposite() as usize], self.layout);
        }
        self.merge_children(base, &sides[0], &sides[1], path)
    }

    fn merge_children(&mut self, base: &Element, ours: &Element, theirs: &Element, path: &str) -> Element {
        let mut merged = ours.clone();
        let mut seen_tags = HashSet::new();
        let children = ours.children().iter().chain(theirs.children());
        for tag in children.map(Element::name).filter(|tag| seen_tags.insert(tag.to_ascii_lowercase())) {
            let lists = [base, ours, theirs].map(|parent| parent.find_all(tag).collect::<Vec<_>>());
            let path = join_path(path, tag);
            let is_data_grid = self.scope.as_ref().is_some_and(|scope| scope.data_columns.is_some());
            if is_data_grid && ours.has_name("line") && tag.eq_ignore_ascii_case("item") {
                self.merge_cells(&mut merged, &lists, &path);
                continue;
            }
            if self.is_list(&path, ours.name(), tag, &lists) {
                self.merge_list(&mut merged, tag, &lists, &path);
                continue;
            }
            let empty = Element::new(tag);
            let [base, our_child, their_child] = lists.each_ref().map(|list| list.first().copied().unwrap_or(&empty));
            let child = self.merge_element(base, our_child, their_child, &path);
            let is_empty = child.children().is_empty() && is_blank(&child);
            if lists[1].is_empty() {
                if !is_empty || lists[0].is_empty() {
                    let preceding_siblings = theirs.children().iter().take_while(|child| !child.has_name(tag));
                    let index = preceding_siblings
                        .filter_map(|sibling| {
                            merged.children().iter().rposition(|child| child.has_name(sibling.name()))
                        })
                        .last();
                    merged.insert(index.map_or(0, |index| index + 1), child, self.layout);
                }
            } else if is_empty && lists[2].is_empty() && !lists[0].is_empty() {
                merged.remove(tag);
            } else if !child.ptr_eq(our_child) {
                merged.edit(tag, self.layout, &mut |old| old.replace_verbatim(child.clone()));
            }
        }
        merged
    }

    /// Merges the cells of one Data grid row by column index. A missing cell is an empty one.
    fn merge_cells(&mut self, row: &mut Element, lists: &[Vec<&Element>; 3], path: &str) {
        let [base_count, our_count, their_count] = lists.each_ref().map(Vec::len);
        let cell_count = if our_count == base_count { their_count } else { our_count };
        let empty = Element::new("item");
        for index in 0..our_count.max(their_count) {
            let [base, ours, theirs] = lists.each_ref().map(|cells| cells.get(index).copied().unwrap_or(&empty));
            let cell_path = format!("{path}[{index}]");
            self.label_cell(&cell_path, index);
            let cell = self.merge_element(base, ours, theirs, &cell_path);
            if !cell.ptr_eq(ours) || (our_count..cell_count).contains(&index) {
                row.edit(&format!("item[{index}]"), self.layout, &mut |old| old.replace_verbatim(cell.clone()));
            }
        }
        while row.find_all("item").skip(cell_count).last().is_some_and(is_blank) {
            row.remove(&format!("item[{}]", row.find_all("item").count() - 1));
        }
    }

    /// Labels the Data grid cell at `path` by its row and its column's name.
    fn label_cell(&mut self, path: &str, column_index: usize) {
        let Some(scope) = &mut self.scope else { return };
        let path = normalize_path(path.strip_prefix(&scope.path).unwrap_or(path).trim_start_matches('/'));
        let row_index = path.rsplit_once('/').and_then(|(row_path, _)| {
            let index = row_path.strip_suffix(']').and_then(|path| path.rsplit_once('['));
            index.map_or(Some(0), |(_, index)| index.parse::<usize>().ok())
        });
        let column = scope.data_columns.as_ref().and_then(|columns| columns.get(column_index));
        if let Some((row_index, column)) = row_index.zip(column) {
            scope.setting_labels.insert(path, format!("Data, row {}, {column}", row_index + 1));
        }
    }

    fn is_list(&self, path: &str, parent: &str, tag: &str, lists: &[Vec<&Element>; 3]) -> bool {
        let is_grid = self
            .scope
            .as_ref()
            .is_some_and(|scope| scope.grid_paths.contains(&normalize_path(path).to_ascii_lowercase()));
        let is_plural = parent.strip_suffix('s').is_some_and(|singular| singular.eq_ignore_ascii_case(tag));
        is_grid || is_plural || lists.iter().any(|list| list.len() > 1) || find_key_tags(self.kind, path).is_some()
    }

    fn merge_leaf(&mut self, base: &Element, ours: &Element, theirs: &Element, path: &str) -> Element {
        if hash_content(base) == hash_content(ours) {
            return self.select_side(Side::Theirs, ours, theirs);
        }
        let is_in_step = self.scope.as_ref().is_some_and(|scope| scope.is_step);
        let has_no_effect = POSITION_TAGS.iter().chain(&AUDIT_TAGS).any(|tag| ours.has_name(tag));
        if has_no_effect && (!is_in_step || ours.has_name("xloc") || ours.has_name("yloc")) {
            return ours.clone();
        }
        let mut chosen_side = None;
        let text = merge_lines(&base.get_text(), &ours.get_text(), &theirs.get_text(), &mut || {
            *chosen_side.get_or_insert_with(|| self.choose_side(path, BOTH_CHANGED_REASON))
        });
        let mut merged = ours.clone();
        merged.set_text(&text, self.layout);
        merged
    }
}
