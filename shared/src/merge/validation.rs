//! Finds changes that merge element by element but break the file together, such as a renamed field on one side and
//! a new use of it on the other. Each such error is a conflict, resolved by taking the steps involved from one side.

use std::collections::{HashMap, HashSet};

use super::conflict::{Conflict, ConflictRecorder};
use super::elements::hash_content;
use super::lists::{find_key_tags, hash_row_key};
use crate::check::Analysis;
use crate::diagnostic::Severity;
use crate::document::{Document, ERROR_HANDLING_PATH, EditError};
use crate::graph::StepGraph;
use crate::names::fold_name;
use crate::registry::get_step_type;
use crate::settings::SemanticType;
use crate::xml::Element;

/// Above this number of errors, the chosen side's whole file is used.
const MAX_RESOLVED_ERRORS: usize = 50;
/// The maximum number of upstream steps of an error that are tried individually.
const MAX_SINGLE_STEP_CANDIDATES: usize = 12;

/// Identifies an error across versions, in which row indexes differ.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ErrorKey {
    step: Option<String>,
    code: String,
    /// The text of the invalid setting.
    value: String,
}

struct MergeError {
    key: ErrorKey,
    conflict: Conflict,
}

struct Validator {
    /// The folded names of the fields that a step of either side creates.
    created_fields: HashSet<String>,
    /// The errors that either side already has.
    existing_errors: HashSet<ErrorKey>,
}

pub(super) fn resolve_new_errors(
    mut merged: Document,
    sides: &[Document; 2],
    recorder: &mut ConflictRecorder<'_>,
) -> Result<Document, EditError> {
    let created_fields = sides.iter().flat_map(list_created_fields).collect();
    let mut validator = Validator { created_fields, existing_errors: HashSet::new() };
    validator.existing_errors =
        sides.iter().flat_map(|side| validator.find_new_errors(side)).map(|error| error.key).collect();
    let mut errors = validator.find_new_errors(&merged);
    let mut resolved_count = 0;
    while let Some(error) = errors.first() {
        let chosen_document = &sides[recorder.record_conflict(error.conflict.clone()) as usize];
        let mut repair = None;
        for candidate in list_candidates(&merged, chosen_document, error.key.step.as_deref()) {
            let document = candidate.apply(&merged, chosen_document)?;
            let remaining = validator.find_new_errors(&document);
            let is_other_error = |remaining: &MergeError| errors[1..].iter().any(|other| other.key == remaining.key);
            if remaining.iter().all(|remaining| remaining.key != error.key && is_other_error(remaining)) {
                repair = Some((document, remaining));
                break;
            }
        }
        resolved_count += 1;
        let Some(repair) = repair.filter(|_| resolved_count <= MAX_RESOLVED_ERRORS) else {
            return Ok(chosen_document.clone());
        };
        (merged, errors) = repair;
    }
    Ok(merged)
}

fn list_created_fields(document: &Document) -> HashSet<String> {
    let scopes = (0..document.steps().len())
        .filter_map(|index| Some(get_step_type(document, index)?.create_scope(&document.steps()[index].element)));
    scopes
        .flat_map(|scope| scope.find_by_semantic_type(SemanticType::NewField))
        .map(|setting_ref| fold_name(&setting_ref.get_text()))
        .collect()
}

impl Validator {
    fn find_new_errors(&self, document: &Document) -> Vec<MergeError> {
        let analysis = Analysis::from_document(document);
        let mut errors = Vec::new();
        let mut add_error = |step: Option<usize>, code: &str, path: &str, setting: &str, message: &str| {
            let step = step.map(|index| &document.steps()[index]);
            let value = step.map_or(document.root(), |step| &step.element).get_string(path);
            let key =
                ErrorKey { step: step.map(|step| fold_name(&step.name)), code: code.into(), value: fold_name(&value) };
            if !self.existing_errors.contains(&key) {
                let reason = format!("the changes of the two sides together cause an error: {message}");
                let step = step.map(|step| step.name.clone());
                errors.push(MergeError { key, conflict: Conflict { step, setting: setting.into(), reason } });
            }
        };
        for error in
            analysis.list_redacted_diagnostics().iter().filter(|diagnostic| diagnostic.severity == Severity::Error)
        {
            add_error(error.step_index, &error.code, &error.path, &error.setting, &error.message);
        }
        // Downstream of a query, `check` cannot detect a missing field, so report a field that a side creates and the
        // merge does not.
        let created_fields = list_created_fields(document);
        for (index, step) in document.steps().iter().enumerate().filter(|(index, _)| analysis.graph().is_active(*index))
        {
            let scope = get_step_type(document, index).map(|step_type| step_type.create_scope(&step.element));
            for setting_ref in scope.iter().flat_map(|scope| scope.find_by_semantic_type(SemanticType::InputField)) {
                let name = fold_name(&setting_ref.get_text());
                let is_unverified =
                    analysis.get_fields_for_setting(index, &setting_ref).is_some_and(|input| !input.is_complete);
                if is_unverified && self.created_fields.contains(&name) && !created_fields.contains(&name) {
                    let message = format!("no step creates the field \"{}\"", setting_ref.get_text());
                    add_error(
                        Some(index),
                        "removed-field",
                        &setting_ref.get_path(),
                        &setting_ref.describe_location(),
                        &message,
                    );
                }
            }
        }
        errors
    }
}

/// A part of the merged file to take from the chosen side.
enum Candidate {
    /// By folded name, with their hops and error handling.
    Steps(HashSet<String>),
    ConnectionsAndParameters,
}

/// Smallest first, so that as many of the other side's changes as possible stay merged.
fn list_candidates(merged: &Document, chosen_document: &Document, step: Option<&str>) -> Vec<Candidate> {
    let graph = StepGraph::from_document(merged);
    let get_name = |index: usize| fold_name(&merged.steps()[index].name);
    let mut candidates = Vec::new();
    if let Some(index) = step.and_then(|step| merged.find_step_index(step)) {
        let upstream: Vec<usize> = std::iter::once(index).chain(graph.list_upstream_steps(index)).collect();
        let is_changed = |index: &&usize| {
            let step = &merged.steps()[**index];
            chosen_document
                .find_step(&step.name)
                .is_none_or(|chosen_step| hash_content(&chosen_step.element) != hash_content(&step.element))
        };
        let changed_indexes = upstream.iter().filter(is_changed).take(MAX_SINGLE_STEP_CANDIDATES);
        candidates
            .extend(changed_indexes.chain([&index]).map(|index| Candidate::Steps(HashSet::from([get_name(*index)]))));
        candidates.push(Candidate::ConnectionsAndParameters);
        candidates.push(Candidate::Steps(upstream.iter().copied().map(get_name).collect()));
        let connected_indexes =
            upstream.iter().flat_map(|index| graph.list_downstream_steps(*index)).chain(upstream.iter().copied());
        candidates.push(Candidate::Steps(connected_indexes.map(get_name).collect()));
    }
    let all_steps = merged.steps().iter().chain(chosen_document.steps());
    candidates.push(Candidate::Steps(all_steps.map(|step| fold_name(&step.name)).collect()));
    candidates
}

impl Candidate {
    fn apply(self, merged: &Document, chosen_document: &Document) -> Result<Document, EditError> {
        let kind = merged.kind();
        let mut tree = merged.tree().clone();
        let mut copy_rows = |path: &str, is_selected: &dyn Fn(&Element) -> bool| {
            let hash_key = |row: &Element| hash_row_key(row, find_key_tags(kind, path).unwrap_or_default(), path);
            let layout = merged.tree().layout();
            let rows: Vec<&Element> = chosen_document.root().find_all(path).filter(|row| is_selected(row)).collect();
            let mut missing_rows: HashMap<u64, &Element> = rows.iter().map(|row| (hash_key(row), *row)).collect();
            let merged_rows: Vec<&Element> = merged.root().find_all(path).collect();
            for (index, row) in merged_rows.into_iter().enumerate().rev().filter(|(_, row)| is_selected(row)) {
                let row_path = format!("{path}[{index}]");
                match missing_rows.remove(&hash_key(row)) {
                    Some(replacement) => {
                        tree.root.edit(&row_path, layout, &mut |old| old.replace(replacement.clone(), layout))
                    }
                    None => tree.root.remove(&row_path),
                };
            }
            for row in rows.into_iter().filter(|row| missing_rows.contains_key(&hash_key(row))) {
                tree.root.insert_row(path, usize::MAX, row, layout);
            }
        };
        match self {
            Self::ConnectionsAndParameters => {
                copy_rows("connection", &|_| true);
                copy_rows(kind.parameter_path(), &|_| true);
            }
            Self::Steps(mut names) => {
                // A step that one document lacks replaces hops there, so its neighbours' hops are taken with it.
                let is_one_sided =
                    |name: &str| merged.find_step(name).is_none() || chosen_document.find_step(name).is_none();
                let endpoints: Vec<[String; 2]> = merged
                    .hops()
                    .iter()
                    .chain(chosen_document.hops())
                    .map(|hop| [fold_name(&hop.from), fold_name(&hop.to)])
                    .collect();
                let mut neighbours = HashSet::new();
                let mut pending: Vec<String> = names.iter().cloned().collect();
                while let Some(name) = pending.pop() {
                    for other in endpoints.iter().filter(|endpoints| endpoints.contains(&name)).flatten() {
                        if is_one_sided(other) && names.insert(other.clone()) {
                            pending.push(other.clone());
                        } else if is_one_sided(&name) {
                            neighbours.insert(other.clone());
                        }
                    }
                }
                let references_step = |row: &Element, tag: &str| names.contains(&fold_name(&row.get_string(tag)));
                let joins_neighbours = |hop: &Element| {
                    ["from", "to"]
                        .iter()
                        .all(|endpoint_tag| neighbours.contains(&fold_name(&hop.get_string(endpoint_tag))))
                };
                copy_rows(kind.step_path(), &|step| references_step(step, "name"));
                copy_rows(kind.hop_path(), &|hop| {
                    references_step(hop, "from") || references_step(hop, "to") || joins_neighbours(hop)
                });
                copy_rows(ERROR_HANDLING_PATH, &|row| {
                    references_step(row, "source_step") || references_step(row, "target_step")
                });
            }
        }
        Ok(Document::from_tree(tree)?)
    }
}
