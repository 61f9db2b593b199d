//! Compares the parts of two documents: steps, hops, the file's own settings, and notes.

use std::collections::{HashMap, VecDeque};

use super::align::{align_rows, compute_digest};
use super::compare::compare_nodes;
use super::data_grid::apply_column_renames;
use super::file_normalization::{
    DESCRIPTION_TAGS, normalize_connection, normalize_error_handling, normalize_parameter, normalize_properties,
};
use super::normalization::{Node, Normalizer};
use super::pairing::get_type_key;
use super::{Change, ChangeKind, Diff, LineKind, Pair, Status};
use crate::document::{Document, Hop, HopCondition, Kind, Note, Point};
use crate::editing::find_step_references;
use crate::graph::StepGraph;
use crate::names::{fold_name, is_same_name};
use crate::registry::get_step_type;
use crate::secrets::redact_text;

/// The type's name, or its id if it is not declared.
pub(super) fn get_type_name(document: &Document, step_index: usize) -> String {
    get_step_type(document, step_index)
        .map_or(&*document.steps()[step_index].type_id, |step_type| step_type.name)
        .to_owned()
}

fn build_change(kind: ChangeKind, setting: &str, before: impl Into<String>, after: impl Into<String>) -> Change {
    Change::new(kind, (!setting.is_empty()).then(|| setting.into()), Some(before.into()), Some(after.into()))
}

fn set_change_kind(kind: ChangeKind, changes: Vec<Change>) -> impl Iterator<Item = Change> {
    changes.into_iter().map(move |change| Change { kind, ..change })
}

fn compare_text_setting(
    kind: ChangeKind,
    setting: &str,
    before: &str,
    after: &str,
) -> impl Iterator<Item = Change> + use<> {
    set_change_kind(
        kind,
        compare_nodes(&Node::new_leaf("", "", "", before), &Node::new_leaf("", "", "", after), setting),
    )
}

fn format_point(point: Point) -> String {
    format!("{}, {}", point.x, point.y)
}

impl Diff {
    /// For each step of the earlier version, its index in `steps`.
    fn list_old_pair_indexes(&self, before: &Document) -> Vec<usize> {
        let mut pairs = vec![0; before.steps().len()];
        self.steps
            .iter()
            .enumerate()
            .filter_map(|(index, pair)| Some((index, pair.before?)))
            .for_each(|(index, old)| pairs[old] = index);
        pairs
    }

    pub(super) fn compare_steps(&mut self, before: &Document, after: &Document, normalizer: &Normalizer) {
        let names = self
            .steps
            .iter()
            .filter_map(Pair::get_both_indexes)
            .map(|(old, new)| (&before.steps()[old].name, &after.steps()[new].name));
        let renames: HashMap<String, &String> =
            names.filter(|(old, new)| old != new).map(|(old, new)| (fold_name(old), new)).collect();
        let apply_rename = |name: &str| renames.get(&fold_name(name)).map_or(name, |name| name).to_owned();
        let graphs = [before, after].map(StepGraph::from_document);

        for (index, pair) in self.steps.iter_mut().enumerate() {
            let (document, step_index) =
                pair.after.map_or_else(|| (before, pair.before.unwrap_or_default()), |new| (after, new));
            let step = &document.steps()[step_index];
            let mut logic_changes = Vec::new();
            let mut layout_changes = Vec::new();
            let normalize_step_error_handling =
                |document: &Document, step: Option<usize>, should_apply_renames: bool| {
                    let error_handling =
                        step.and_then(|step| document.find_error_handling(&document.steps()[step].name));
                    let target = error_handling.map_or("", |error_handling| {
                        document.find_step(&error_handling.target).map_or(&error_handling.target, |target| &target.name)
                    });
                    normalize_error_handling(
                        error_handling,
                        &if should_apply_renames { apply_rename(target) } else { target.to_owned() },
                    )
                };
            if let Some((old_index, new_index)) = pair.get_both_indexes() {
                let old = &before.steps()[old_index];
                if get_type_key(old, before.kind()) != get_type_key(step, after.kind()) {
                    logic_changes.push(build_change(
                        ChangeKind::SettingChanged,
                        "Type",
                        get_type_name(before, old_index),
                        get_type_name(after, new_index),
                    ));
                }
                let mut element = old.element.clone();
                if !renames.is_empty() && before.kind() == Kind::Transformation {
                    for path in find_step_references(&old.element, &|name| renames.contains_key(&fold_name(name))) {
                        element.set(&path, &apply_rename(&old.element.get_string(&path)), before.tree().layout());
                    }
                }
                if element != step.element {
                    let mut old_tree = normalizer.normalize_step(&element, before.kind());
                    apply_column_renames(&mut old_tree, &element, &step.element);
                    logic_changes.extend(compare_nodes(
                        &old_tree,
                        &normalizer.normalize_step(&step.element, after.kind()),
                        "",
                    ));
                }
                if old.is_drawn != step.is_drawn {
                    let [old_value, new_value] =
                        [old.is_drawn, step.is_drawn].map(|drawn| if drawn { "yes" } else { "no" });
                    let affects_execution = graphs[0].is_active(old_index) != graphs[1].is_active(new_index);
                    if affects_execution { &mut logic_changes } else { &mut layout_changes }.push(build_change(
                        ChangeKind::SettingChanged,
                        "On the canvas",
                        old_value,
                        new_value,
                    ));
                }
                if old.position != step.position {
                    layout_changes.push(build_change(
                        ChangeKind::StepMoved,
                        "",
                        format_point(old.position),
                        format_point(step.position),
                    ));
                }
                let [old_value, new_value] = [old, step].map(|step| step.element.get_string("description"));
                layout_changes.extend(compare_text_setting(
                    ChangeKind::DescriptionChanged,
                    "Description",
                    &old_value,
                    &new_value,
                ));
            } else {
                let (kind, lines) = if pair.after.is_some() {
                    (ChangeKind::StepAdded, LineKind::Added)
                } else {
                    (ChangeKind::StepRemoved, LineKind::Removed)
                };
                let get_side_type_name = |side: Option<usize>| side.map(|_| get_type_name(document, step_index));
                let lines = normalizer.normalize_step(&step.element, document.kind()).to_lines(lines);
                logic_changes.push(Change {
                    lines,
                    ..Change::new(kind, None, get_side_type_name(pair.before), get_side_type_name(pair.after))
                });
            }
            if pair.after.is_some() {
                let changes = compare_nodes(
                    &normalize_step_error_handling(before, pair.before, true),
                    &normalize_step_error_handling(after, pair.after, false),
                    "Error handling",
                );
                logic_changes.extend(set_change_kind(ChangeKind::ErrorHandlingChanged, changes));
            }
            if let Some((old, _)) = pair.get_both_indexes() {
                let old_name = &before.steps()[old].name;
                pair.status = if !logic_changes.is_empty() {
                    Status::Changed
                } else if *old_name != step.name {
                    Status::Renamed
                } else {
                    Status::Same
                };
                if *old_name != step.name {
                    logic_changes.insert(0, build_change(ChangeKind::StepRenamed, "", old_name, &step.name));
                }
            }
            let attach_step = |change| Change { step: Some(step.name.clone()), step_pair: Some(index), ..change };
            self.changes.extend(logic_changes.into_iter().map(attach_step));
            self.layout.extend(layout_changes.into_iter().map(attach_step));
        }
    }

    pub(super) fn compare_hops(&mut self, before: &Document, after: &Document) {
        let old_pairs = self.list_old_pair_indexes(before);
        let build_endpoint_key = |step: Option<usize>, name: &str| step.ok_or_else(|| fold_name(name));
        let build_old_key = |hop: &Hop| {
            [
                build_endpoint_key(hop.from_step.map(|step| old_pairs[step]), &hop.from),
                build_endpoint_key(hop.to_step.map(|step| old_pairs[step]), &hop.to),
            ]
        };
        let build_new_key =
            |hop: &Hop| [build_endpoint_key(hop.from_step, &hop.from), build_endpoint_key(hop.to_step, &hop.to)];
        let mut unmatched: HashMap<_, VecDeque<usize>> = HashMap::new();
        before
            .hops()
            .iter()
            .enumerate()
            .for_each(|(index, hop)| unmatched.entry(build_old_key(hop)).or_default().push_back(index));
        for (index, hop) in after.hops().iter().enumerate() {
            self.hops
                .push(Pair::new(unmatched.get_mut(&build_new_key(hop)).and_then(VecDeque::pop_front), Some(index)));
        }
        let mut removed_indexes: Vec<usize> = unmatched.into_values().flatten().collect();
        removed_indexes.sort_unstable();
        self.hops.extend(removed_indexes.into_iter().map(|index| Pair::new(Some(index), None)));

        for (index, pair) in self.hops.iter_mut().enumerate() {
            let old = pair.before.map(|old| &before.hops()[old]);
            let new = pair.after.map(|new| &after.hops()[new]);
            let [old_value, new_value] = [(old, before), (new, after)]
                .map(|(hop, document)| hop.map(|hop| format_hop_state(hop, document.kind())));
            let (kind, hop, from) = match (old, new) {
                (Some(_), Some(_)) if old_value == new_value => continue,
                (Some(_), Some(new)) => (ChangeKind::HopChanged, new, new.from_step),
                (None, Some(new)) => (ChangeKind::HopAdded, new, new.from_step),
                (Some(old), None) => (ChangeKind::HopRemoved, old, old.from_step.map(|step| old_pairs[step])),
                (None, None) => continue,
            };
            if kind == ChangeKind::HopChanged {
                pair.status = Status::Changed;
            }
            let step = from.and_then(|from| after.steps().get(from)).map_or(&hop.from, |step| &step.name);
            let change = Change::new(kind, Some(format!("Hop to \"{}\"", hop.to)), old_value, new_value);
            self.changes.push(Change { step: Some(step.clone()), step_pair: from, hop_pair: Some(index), ..change });
        }
        self.compare_hop_order(before, after);
    }

    /// Hop order determines round-robin distribution, the execution order of job entries, and the field order of a
    /// cartesian join.
    fn compare_hop_order(&mut self, before: &Document, after: &Document) {
        let mut hop_lists = vec![[Vec::new(), Vec::new()]; after.steps().len()];
        for (old, new) in self
            .hops
            .iter()
            .filter_map(Pair::get_both_indexes)
            .filter(|(old, new)| before.hops()[*old].enabled && after.hops()[*new].enabled)
        {
            if let Some((from, to)) = after.hops()[new].get_endpoints() {
                hop_lists[from][0].push((old, to));
                hop_lists[to][1].push((old, from));
            }
        }
        let get_step_name = |step: usize| &after.steps()[step].name;
        for (index, [mut outgoing, mut incoming]) in
            hop_lists.into_iter().enumerate().filter(|(_, hop_lists)| hop_lists.iter().any(|list| !list.is_sorted()))
        {
            let step = &after.steps()[index];
            if after.kind() == Kind::Transformation {
                let error_target = after
                    .find_error_handling(&step.name)
                    .filter(|error_handling| error_handling.enabled)
                    .map(|error_handling| &error_handling.target);
                let is_referenced = |other: usize| {
                    !find_step_references(&step.element, &|referenced_name| {
                        is_same_name(referenced_name, get_step_name(other))
                    })
                    .is_empty()
                };
                outgoing.retain(|(_, to)| {
                    step.distributes()
                        && !is_referenced(*to)
                        && !error_target.is_some_and(|target| is_same_name(target, get_step_name(*to)))
                });
                incoming.retain(|(_, from)| !is_referenced(*from));
            }
            if !step.type_id.eq_ignore_ascii_case("JoinRows") {
                incoming.clear();
            }
            for (mut hops, setting) in [(outgoing, "Order of outgoing hops"), (incoming, "Order of incoming hops")] {
                let join_step_names = |hops: &[(usize, usize)]| {
                    hops.iter().map(|(_, other)| get_step_name(*other).as_str()).collect::<Vec<_>>().join(", ")
                };
                let new_value = join_step_names(&hops);
                hops.sort_unstable();
                if join_step_names(&hops) != new_value {
                    self.steps[index].status = Status::Changed;
                    let change = build_change(ChangeKind::HopsReordered, setting, join_step_names(&hops), new_value);
                    self.changes.push(Change { step: Some(step.name.clone()), step_pair: Some(index), ..change });
                }
            }
        }
    }

    pub(super) fn compare_file(&mut self, before: &Document, after: &Document, normalizer: &Normalizer) {
        use ChangeKind::*;
        if before.kind() != after.kind() {
            self.changes.push(build_change(PropertyChanged, "Kind of file", before.root().name(), after.root().name()));
        }
        let old = before.parameters();
        let new = after.parameters();
        let [old_value, new_value] = [&old, &new].map(|list| {
            list.iter().map(|parameter| (parameter.name.clone(), normalize_parameter(parameter, normalizer))).collect()
        });
        self.compare_named_items(
            "Parameter",
            old_value,
            new_value,
            [ParameterAdded, ParameterRemoved, ParameterChanged],
            &|a, b| a == b,
        );
        for (old, new) in new.iter().filter_map(|new| Some((old.iter().find(|old| old.name == new.name)?, new))) {
            self.layout.extend(compare_text_setting(
                DescriptionChanged,
                &format!("Parameter \"{}\", description", new.name),
                &old.description,
                &new.description,
            ));
        }
        let normalize_connections = |document: &Document| {
            document
                .connections()
                .map(|element| (element.get_string("name"), normalize_connection(element, normalizer)))
                .collect()
        };
        self.compare_named_items(
            "Connection",
            normalize_connections(before),
            normalize_connections(after),
            [ConnectionAdded, ConnectionRemoved, ConnectionChanged],
            &is_same_name,
        );
        self.changes.extend(set_change_kind(
            PropertyChanged,
            compare_nodes(&normalize_properties(before, normalizer), &normalize_properties(after, normalizer), "File"),
        ));
        for tag in DESCRIPTION_TAGS {
            self.layout.extend(compare_text_setting(
                DescriptionChanged,
                &format!("File, {tag}"),
                &before.get_info(tag),
                &after.get_info(tag),
            ));
        }
    }

    fn compare_named_items(
        &mut self,
        item_label: &str,
        mut before: Vec<(String, Node)>,
        after: Vec<(String, Node)>,
        kinds: [ChangeKind; 3],
        is_same: &dyn Fn(&str, &str) -> bool,
    ) {
        let [added_kind, removed_kind, changed_kind] = kinds;
        let format_label = |name: &str| format!("{item_label} \"{name}\"");
        for (name, new) in after {
            match before.iter().position(|(old, _)| is_same(old, &name)) {
                Some(old) => self.changes.extend(set_change_kind(
                    changed_kind,
                    compare_nodes(&before.remove(old).1, &new, &format_label(&name)),
                )),
                None => self.changes.push(Change {
                    lines: new.to_lines(LineKind::Added),
                    ..Change::new(added_kind, Some(format_label(&name)), None, Some(name))
                }),
            }
        }
        for (name, old) in before {
            self.changes.push(Change {
                lines: old.to_lines(LineKind::Removed),
                ..Change::new(removed_kind, Some(format_label(&name)), Some(name), None)
            });
        }
    }

    pub(super) fn compare_notes(&mut self, before: &Document, after: &Document) {
        let get_redacted_text = |note: &Note| redact_text(&note.text.replace("\r\n", "\n"));
        let list_note_keys = |notes: &[Note]| {
            notes
                .iter()
                .map(|note| {
                    (compute_digest(get_redacted_text(note)), compute_digest((note.position.x, note.position.y)))
                })
                .collect::<Vec<_>>()
        };
        let origins = align_rows(&list_note_keys(before.notes()), &list_note_keys(after.notes()));
        for (new, origin) in after.notes().iter().zip(&origins) {
            let Some(old) = origin.map(|old| &before.notes()[old]) else {
                self.layout.push(Change::new(
                    ChangeKind::NoteAdded,
                    Some("Note".into()),
                    None,
                    Some(get_redacted_text(new)),
                ));
                continue;
            };
            self.layout.extend(compare_text_setting(ChangeKind::NoteChanged, "Note", &old.text, &new.text));
            if old.position != new.position {
                self.layout.push(build_change(
                    ChangeKind::NoteMoved,
                    "Note",
                    format_point(old.position),
                    format_point(new.position),
                ));
            }
        }
        for (_, old) in before.notes().iter().enumerate().filter(|(index, _)| !origins.contains(&Some(*index))) {
            self.layout.push(Change::new(
                ChangeKind::NoteRemoved,
                Some("Note".into()),
                Some(get_redacted_text(old)),
                None,
            ));
        }
    }
}

pub(super) fn format_hop_state(hop: &Hop, kind: Kind) -> String {
    let condition = match hop.condition {
        HopCondition::Always => tr_key!("always"),
        HopCondition::Success => "on success",
        HopCondition::Failure => "on failure",
    };
    match (kind, hop.enabled) {
        (Kind::Transformation, true) => tr_key!("enabled").into(),
        (Kind::Transformation, false) => tr_key!("disabled").into(),
        (Kind::Job, true) => condition.into(),
        (Kind::Job, false) => format!("{condition}, disabled"),
    }
}
