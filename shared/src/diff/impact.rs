//! The downstream impact of a change: the fields and columns that it affects, and the problems that it introduces.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::file_normalization::normalize_connection;
use super::normalization::Normalizer;
use super::{ChangeKind, Diff, Pair};
use crate::check::Analysis;
use crate::diagnostic::Diagnostic;
use crate::document::Parameter;
use crate::names::{fold_name, is_same_name};
use crate::registry::get_step_type;
use crate::secrets::{redact_diagnostics, redact_text};
use crate::settings::{SemanticType, SettingKind, SettingRef};
use crate::steps;
use crate::value::Field;
use crate::variables::list_variable_names;
use crate::xml::{Element, normalize_path};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Impact {
    /// One for each step whose output a change may alter, in the order of [`Diff::steps`].
    pub step_impacts: Vec<StepImpact>,
    /// Problems of the later version that the earlier one does not have. They carry no fix.
    pub new_problems: Vec<Diagnostic>,
    /// The number of problems of the earlier version that are resolved.
    pub resolved_problem_count: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepImpact {
    /// The changed step's index in [`Diff::steps`], which is also its index in the later version.
    pub step_pair: usize,
    /// The indexes of the downstream steps, nearest first.
    pub downstream_steps: Vec<usize>,
    /// The fields whose values may differ: those that the change modifies, and those derived from them.
    pub fields: Vec<String>,
    /// The set of output rows may differ, or the change cannot be traced to fields. Every column is then affected.
    pub affects_all_fields: bool,
    pub outputs: Vec<OutputImpact>,
}

/// A table or file that a change affects.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputImpact {
    /// The step that writes it.
    pub step: String,
    /// The table or file, as the step names it.
    pub target: String,
    /// Empty if the step does not list its columns.
    pub columns: Vec<String>,
}

impl Impact {
    /// The analyses are those of the two versions that `diff` compares.
    pub fn from_diff(diff: &Diff, before: &Analysis, after: &Analysis) -> Self {
        let mut impact = Self::default();
        // A hop change is attributed to the step whose input changes.
        let mut input_changed_steps: HashSet<usize> = diff
            .changes
            .iter()
            .filter_map(|change| find_hop_target(diff, diff.hops[change.hop_pair?], before, after))
            .collect();
        input_changed_steps.extend(find_dependent_steps(before, after));
        let mut mapping_cache = vec![None; after.document().steps().len()];
        for (index, pair) in diff.steps.iter().enumerate().filter(|(_, pair)| pair.after.is_some()) {
            let changes =
                diff.changes.iter().filter(|change| change.step_pair == Some(index) && change.hop_pair.is_none());
            let paths: Vec<&str> = changes
                .filter(|change| change.kind != ChangeKind::StepRenamed)
                .map(|change| change.path.as_str())
                .collect();
            if !paths.is_empty() || input_changed_steps.contains(&index) {
                let changed_fields =
                    list_changed_fields(*pair, &paths, before, after).filter(|_| !input_changed_steps.contains(&index));
                impact.step_impacts.push(trace_impact(index, changed_fields, after, &mut mapping_cache));
            }
        }

        let map_step_index =
            |step: &Option<usize>| step.map(|old| diff.steps.iter().position(|pair| pair.before == Some(old)));
        let mut old_problems: Vec<_> = before
            .diagnostics()
            .iter()
            .map(|problem| (map_step_index(&problem.step_index).flatten(), problem))
            .collect();
        for problem in after.diagnostics() {
            // A message may name steps and fields that have changed since, so the setting path is compared too.
            let is_same = |(step, old_problem): &(Option<usize>, &Diagnostic)| {
                let is_same_subject = old_problem.message == problem.message
                    || step.is_some() && old_problem.path == problem.path && old_problem.code != "unknown-field";
                (*step, &old_problem.code, old_problem.severity)
                    == (problem.step_index, &problem.code, problem.severity)
                    && is_same_subject
                    || (*step, &old_problem.code) == (problem.step_index, &problem.code)
                        && find_first_quoted_text(&old_problem.message)
                            .is_some_and(|name| Some(name) == find_first_quoted_text(&problem.message))
            };
            match old_problems.iter().position(is_same) {
                Some(index) => drop(old_problems.swap_remove(index)),
                None => impact.new_problems.push(Diagnostic { fix: None, ..problem.clone() }),
            }
        }
        redact_diagnostics(&mut impact.new_problems, after.document(), after.variables());
        impact.resolved_problem_count = old_problems.len();
        impact
    }
}

/// The steps that use a connection or a parameter that has changed.
fn find_dependent_steps(before: &Analysis, after: &Analysis) -> Vec<usize> {
    let old = before.document();
    let new = after.document();
    let normalizer = Normalizer::new(&[]);
    let old_parameters = old.parameters();
    let is_unchanged = |parameter: &Parameter| {
        old_parameters.iter().any(|old| (&old.name, &old.default) == (&parameter.name, &parameter.default))
    };
    let changed_parameters: Vec<String> = new
        .parameters()
        .into_iter()
        .filter(|parameter| !is_unchanged(parameter))
        .map(|parameter| parameter.name)
        .collect();
    let uses_parameter = |element: &Element| {
        let mut is_used = false;
        element.visit_leaves(
            &|leaf| list_variable_names(&leaf.get_text()).iter().any(|name| changed_parameters.contains(name)),
            &mut |_, _| is_used = true,
        );
        is_used
    };
    let build_key = |connection: &Element| {
        (fold_name(&connection.get_string("name")), normalize_connection(connection, &normalizer).digest)
    };
    let old_connections: HashSet<_> = old.connections().map(build_key).collect();
    let changed_connections = new
        .connections()
        .filter(|connection| !old_connections.contains(&build_key(connection)) || uses_parameter(connection));
    let changed_connection_names: HashSet<String> =
        changed_connections.map(|connection| build_key(connection).0).collect();
    let is_dependent = |step: &Element| {
        changed_connection_names.contains(&fold_name(&step.get_string("connection")))
            || !changed_parameters.is_empty() && uses_parameter(step)
    };
    (0..new.steps().len()).filter(|&step| is_dependent(&new.steps()[step].element)).collect()
}

fn find_first_quoted_text(message: &str) -> Option<&str> {
    message.split('"').nth(1)
}

/// The step of the later version that a hop leads or led to.
fn find_hop_target(diff: &Diff, hop: Pair, before: &Analysis, after: &Analysis) -> Option<usize> {
    match hop.after {
        Some(new) => after.document().hops()[new].to_step,
        None => {
            let old = before.document().hops()[hop.before?].to_step?;
            diff.steps.iter().find(|pair| pair.before == Some(old))?.after
        }
    }
}

/// The field and column names in one grid row, or in a step's settings outside its grids.
#[derive(Clone, Default)]
struct FieldMapping {
    path: String,
    input_fields: Vec<String>,
    output_fields: Vec<String>,
    columns: Vec<String>,
}

/// Returns `None` for a step type that is not declared.
fn list_field_mappings(analysis: &Analysis, step: usize) -> Option<Vec<FieldMapping>> {
    let document = analysis.document();
    let scope = get_step_type(document, step)?.create_scope(&document.steps()[step].element);
    let build_mapping = |path: String, cells: &[SettingRef]| {
        let mut mapping = FieldMapping { path: normalize_path(&path), ..FieldMapping::default() };
        for cell in cells {
            cell.walk(
                &mut |setting_ref| match setting_ref.setting.get_semantic_type().filter(|_| setting_ref.is_on()) {
                    Some(SemanticType::InputField) => mapping.input_fields.push(setting_ref.get_text().into()),
                    Some(SemanticType::NewField) => mapping.output_fields.push(setting_ref.get_text().into()),
                    Some(SemanticType::Column) => mapping.columns.push(setting_ref.get_text().into()),
                    _ => {}
                },
            );
        }
        mapping
    };
    let (grids, scalar_settings): (Vec<SettingRef>, Vec<SettingRef>) = scope
        .list_settings()
        .into_iter()
        .filter(SettingRef::is_active)
        .partition(|setting_ref| matches!(setting_ref.setting.kind, SettingKind::Grid(..)));
    let rows = grids.iter().flat_map(SettingRef::list_rows).map(|row| build_mapping(row.get_scope_path(), &[row]));
    Some(std::iter::once(build_mapping(String::new(), &scalar_settings)).chain(rows).collect())
}

/// Lists the fields that the settings at `paths` affect. Returns `None` if one of them affects the whole row.
fn list_changed_fields(pair: Pair, paths: &[&str], before: &Analysis, after: &Analysis) -> Option<Vec<String>> {
    let (old, new) = pair.get_both_indexes()?;
    let is_row_set_affected = get_step_type(after.document(), new).is_some_and(affects_row_set);
    let mappings: Vec<FieldMapping> =
        list_field_mappings(before, old)?.into_iter().chain(list_field_mappings(after, new)?).collect();
    let mut fields = Vec::new();
    for path in paths.iter().map(|path| normalize_path(path)) {
        let contains_path = |mapping: &&FieldMapping| {
            !mapping.path.is_empty()
                && path.strip_prefix(&mapping.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let previous_field_count = fields.len();
        for mapping in mappings.iter().filter(contains_path) {
            fields.extend(
                if mapping.output_fields.is_empty() && !is_row_set_affected {
                    &mapping.input_fields
                } else {
                    &mapping.output_fields
                }
                .iter()
                .cloned(),
            );
        }
        if fields.len() == previous_field_count {
            return None;
        }
    }
    let old_fields = &before.get_output_fields(old).fields;
    let new_fields = &after.get_output_fields(new).fields;
    let is_equivalent = |a: &Field, b: &Field| *a == Field { origin: a.origin.clone(), ..b.clone() };
    let differing_fields = old_fields.iter().filter(|field| new_fields.find(&field.name).is_none()).chain(
        new_fields.iter().filter(|field| !old_fields.find(&field.name).is_some_and(|old| is_equivalent(old, field))),
    );
    fields.extend(differing_fields.map(|field| field.name.clone()));
    Some(fields)
}

/// Whether a field that such a step reads without deriving a field from it determines the output rows or their order.
pub(crate) fn affects_row_set(step_type: &steps::StepType) -> bool {
    use steps::Family::{Output, Transform};
    !matches!(step_type.family, Transform | Output)
        || ["SortRows", "Unique", "UniqueRowsByHashSet", "Denormaliser"].contains(&step_type.id())
}

fn trace_impact(
    step: usize,
    changed_fields: Option<Vec<String>>,
    after: &Analysis,
    mapping_cache: &mut [Option<Option<Vec<FieldMapping>>>],
) -> StepImpact {
    let document = after.document();
    let mut step_impact = StepImpact {
        step_pair: step,
        downstream_steps: after.graph().list_downstream_steps(step),
        affects_all_fields: changed_fields.is_none(),
        ..StepImpact::default()
    };
    let mut affected_names = HashSet::new();
    step_impact.fields =
        changed_fields.into_iter().flatten().filter(|name| affected_names.insert(fold_name(name))).collect();
    let affected_indexes: HashSet<usize> = step_impact.downstream_steps.iter().copied().chain([step]).collect();
    let (sorted_indexes, cyclic_indexes) = after.graph().sort_topologically();
    for index in sorted_indexes.into_iter().chain(cyclic_indexes).filter(|index| affected_indexes.contains(index)) {
        let (Some(step_type), Some(mappings)) = (
            get_step_type(document, index),
            &*mapping_cache[index].get_or_insert_with(|| list_field_mappings(after, index)),
        ) else {
            step_impact.affects_all_fields = true;
            continue;
        };
        let mut columns = Vec::new();
        for mapping in mappings.iter().filter(|mapping| !mapping.input_fields.is_empty()) {
            let is_affected = mapping.input_fields.iter().any(|name| affected_names.contains(&fold_name(name)));
            if is_affected && index != step {
                step_impact.fields.extend(
                    mapping.output_fields.iter().filter(|name| affected_names.insert(fold_name(name))).cloned(),
                );
                step_impact.affects_all_fields |= mapping.output_fields.is_empty() && affects_row_set(step_type);
            }
            if is_affected || step_impact.affects_all_fields {
                columns.extend(
                    if mapping.columns.is_empty() { &mapping.input_fields } else { &mapping.columns }.iter().cloned(),
                );
            }
        }
        // A script may read any field.
        step_impact.affects_all_fields |= step_type.family == steps::Family::Scripting;
        if step_type.family == steps::Family::Output {
            let has_column_list = mappings.iter().any(|mapping| !mapping.path.is_empty());
            if !has_column_list {
                let input_names = after.get_input_fields(index).fields.iter_names();
                columns = input_names
                    .filter(|name| {
                        step_impact.affects_all_fields
                            || step_impact.fields.iter().any(|field| is_same_name(field, name))
                    })
                    .map(Into::into)
                    .collect();
            }
            let mut listed_names = HashSet::new();
            columns.retain(|name| listed_names.insert(fold_name(name)));
            if !columns.is_empty() || !has_column_list && !after.get_input_fields(index).is_complete {
                let scope = step_type.create_scope(&document.steps()[index].element);
                let target = [SemanticType::Table, SemanticType::FilePath].into_iter().find_map(|semantic_type| {
                    scope
                        .find_by_semantic_type(semantic_type)
                        .first()
                        .map(|setting_ref| redact_text(&setting_ref.get_text()))
                });
                step_impact.outputs.push(OutputImpact {
                    step: document.steps()[index].name.clone(),
                    target: target.unwrap_or_default(),
                    columns,
                });
            }
        }
    }
    step_impact
}
