//! Renames a field where it is created, and propagates the rename along the hops to every step that references it.
//!
//! After each step is edited the document is analysed again, so derived names, such as a join's `id_1`, are renamed
//! too. A rename that may change a result is reported in [`Rewrite::warnings`].

use std::collections::HashSet;

use super::Rewrite;
use super::field_settings::{StepNames, rename_created_field, rename_field_uses, rename_in_job_entry};
use super::name_map::NameMap;
use crate::check::Analysis;
use crate::diagnostic::Severity;
use crate::document::{Document, Kind};
use crate::names::is_same_name;
use crate::registry::get_step_type;
use crate::settings::SemanticType;
use crate::steps::{InputMode, KnownFields};

/// Which fields of the old name are renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RenameScope {
    /// The one that the step with this index creates.
    Step(usize),
    File,
    /// All in this file, while the files that it calls and that call it get the same rename.
    Project,
}

/// A field that the step with index `step` creates.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldRename {
    pub step: usize,
    pub old: String,
    pub new: String,
}

/// Edits `after`, in which the steps already create their fields under the new names, so that later steps use them.
/// `before` is the analysis of the same document with the old names.
pub fn propagate_field_renames(before: &Analysis, after: &Document, renames: &[FieldRename]) -> Rewrite {
    let mut renamer = Renamer::new(before, before.analyse_revision(after), None);
    for FieldRename { step, old, new } in renames {
        renamer.created_renames[*step].insert(old, new);
    }
    renamer.run()
}

pub fn rename_field(analysis: &Analysis, scope: RenameScope, old: &str, new: &str) -> Rewrite {
    let document = analysis.document();
    if document.kind() == Kind::Job {
        let mut rewrite = Rewrite::default();
        for index in (0..document.steps().len()).filter(|_| scope == RenameScope::Project) {
            rewrite.append(rename_in_job_entry(document, index, old, new));
        }
        return rewrite;
    }
    Renamer::new(analysis, analysis.clone(), Some(RenameRequest { scope, old, new })).run()
}

#[derive(Clone, Copy)]
pub(super) struct RenameRequest<'a> {
    pub scope: RenameScope,
    pub old: &'a str,
    pub new: &'a str,
}

impl RenameRequest<'_> {
    fn is_file_wide(self) -> bool {
        !matches!(self.scope, RenameScope::Step(_))
    }
}

struct Renamer<'a> {
    before: &'a Analysis,
    /// The analysis of the document with the edits made so far.
    current: Analysis,
    request: Option<RenameRequest<'a>>,
    /// By step index: the renamed fields that the step creates.
    created_renames: Vec<NameMap>,
    /// By step index: the renames of the step's input and created fields, which may appear in its output.
    outgoing_renames: Vec<NameMap>,
    rewrite: Rewrite,
}

impl<'a> Renamer<'a> {
    fn new(before: &'a Analysis, current: Analysis, request: Option<RenameRequest<'a>>) -> Self {
        let created_renames = vec![NameMap::default(); before.document().steps().len()];
        Self {
            before,
            current,
            request,
            outgoing_renames: created_renames.clone(),
            created_renames,
            rewrite: Rewrite::default(),
        }
    }

    fn run(mut self) -> Rewrite {
        let (sorted_indexes, cyclic_indexes) = self.before.graph().sort_topologically();
        for step in sorted_indexes.into_iter().chain(cyclic_indexes) {
            self.rename_in_step(step);
        }
        self.warn_of_new_errors();
        let mut seen = HashSet::new();
        self.rewrite.warnings.retain(|warning| seen.insert(warning.clone()));
        self.rewrite
    }

    fn add_warning(&mut self, step: usize, text: String) {
        self.rewrite.warnings.push(format!("\"{}\" {text}", self.before.document().steps()[step].name));
    }

    fn apply_rewrite(&mut self, rewrite: Rewrite) {
        if !rewrite.edits.is_empty()
            && let Ok(document) = self.current.document().apply(&rewrite.to_batch_edit())
        {
            self.current = self.current.analyse_revision(&document);
        }
        self.rewrite.append(rewrite);
    }

    fn rename_in_step(&mut self, step: usize) {
        let document = self.before.document();
        let step_type = get_step_type(document, step);
        let input_schemas = self.before.get_input_schemas(step);
        let mut names = StepNames::default();
        let mut main_maps = Vec::new();
        for (index, input_schema) in input_schemas.iter().enumerate() {
            let map = self.map_input_schema(step, index);
            if !input_schema.is_source {
                names.input.extend(&map);
                main_maps.push((&input_schema.fields, map.clone()));
            }
            names.sources.push((input_schema.step.clone(), map));
        }
        let is_join = step_type.is_some_and(|step_type| step_type.input == InputMode::Separate);
        for (old, _) in names.input.clone().iter().filter(|_| !is_join) {
            if main_maps.iter().any(|(layout, map)| layout.fields.find(old).is_some() && map.get(old).is_none()) {
                self.add_warning(step, format!("also gets \"{old}\" from a step in which it keeps that name"));
            }
        }
        // A disconnected step is updated too, so that it works when it is reconnected.
        let is_disconnected =
            input_schemas.is_empty() && step_type.is_none_or(|step_type| step_type.input == InputMode::Required);
        if let Some(request) = self.request.filter(|request| request.is_file_wide() && is_disconnected) {
            names.input.insert(request.old, request.new);
        }
        if step_type.is_some_and(|step_type| step_type.id() == "JoinRows") {
            // Its condition names the fields of the joined row.
            add_duplicate_names(&mut names.input, &names.sources);
            names.input = self.map_layout(
                self.before.get_output_fields(step),
                self.current.get_output_fields(step),
                &names.input,
            );
        }

        if let Some(request) =
            self.request.filter(|request| request.is_file_wide() || request.scope == RenameScope::Step(step))
        {
            let rewrite = rename_created_field(self.current.document(), step, request, &names.input);
            if !rewrite.edits.is_empty() {
                self.created_renames[step].insert(request.old, request.new);
            }
            self.apply_rewrite(rewrite);
        }
        names.created_renames = self.created_renames[step].clone();
        for (input_schema, (_, map)) in input_schemas.iter().zip(&names.sources) {
            let is_traced =
                |old: &str| input_schema.fields.fields.find(old).is_some() || self.is_created_upstream(step, old);
            map.iter().filter(|(old, _)| is_traced(old)).for_each(|(old, new)| names.traced_renames.insert(old, new));
        }
        names.is_project_wide = self.request.is_some_and(|request| request.scope == RenameScope::Project);

        let mut outgoing_renames = names.created_renames.clone();
        if !step_type.is_some_and(|step_type| step_type.input == InputMode::None || step_type.id() == "TableInput") {
            outgoing_renames.extend(&names.input);
            names.sources.iter().for_each(|(_, map)| outgoing_renames.extend(map));
        }
        if is_join {
            add_duplicate_names(&mut outgoing_renames, &names.sources);
        }
        self.outgoing_renames[step] = outgoing_renames;
        self.apply_rewrite(rename_field_uses(self.current.document(), step, &names));
        self.warn_of_changed_results(step, &names);
    }

    fn is_created_upstream(&self, step: usize, old: &str) -> bool {
        self.before
            .graph()
            .list_upstream_steps(step)
            .iter()
            .any(|source| self.created_renames[*source].get(old).is_some())
    }

    /// Returns the renames among the fields on the incoming hop `index` of `step`.
    fn map_input_schema(&self, step: usize, index: usize) -> NameMap {
        let source = self.before.graph().get_incoming_edges(step)[index].from;
        let before = &self.before.get_input_schemas(step)[index].fields;
        let after = self.current.get_input_schemas(step).get(index).map_or(before, |input_schema| &input_schema.fields);
        // A field that was known to reach the source step, and is not known to leave it, was dropped there.
        let mut expected = NameMap::default();
        for (old, new) in self.outgoing_renames[source].iter() {
            let is_dropped = self.before.get_input_fields(source).fields.find(old).is_some()
                && before.fields.find(old).is_none()
                && self.created_renames[source].get(old).is_none();
            if !is_dropped {
                expected.insert(old, new);
            }
        }
        self.map_layout(before, after, &expected)
    }

    fn map_layout(&self, before: &KnownFields, after: &KnownFields, expected: &NameMap) -> NameMap {
        let mut names = NameMap::from_layouts(&before.fields, &after.fields, expected);
        let is_unlisted = |old: &str| before.fields.find(old).is_none();
        for (old, new) in expected.iter().filter(|(old, _)| !before.is_complete && is_unlisted(old)) {
            names.insert(old, new);
        }
        if let Some(request) = self.request.filter(|request| request.is_file_wide())
            && !before.is_complete
            && is_unlisted(request.old)
        {
            names.insert(request.old, request.new);
        }
        names
    }

    fn warn_of_changed_results(&mut self, step: usize, names: &StepNames) {
        let document = self.before.document();
        let before = self.before.get_output_fields(step).clone();
        let after = self.current.get_output_fields(step).clone();
        let step_name = &document.steps()[step].name;
        for (old, new) in self.outgoing_renames[step].clone().iter().filter(|(old, new)| !is_same_name(old, new)) {
            let is_renamed_away = self.outgoing_renames[step].get(new).is_some();
            if let (Some(old_field), Some(new_field)) = (before.fields.find(old), before.fields.find(new))
                && !is_renamed_away
                && [old_field, new_field].iter().any(|field| field.origin == *step_name)
            {
                self.add_warning(step, format!("outputs both \"{old}\" and \"{new}\""));
            }
        }
        let output_names = NameMap::from_layouts(&before.fields, &after.fields, &self.outgoing_renames[step]);
        let is_same_field = |(old, new): (&str, &str)| is_same_name(output_names.get(old).unwrap_or(old), new);
        if before.fields.len() == after.fields.len()
            && !before.fields.iter_names().zip(after.fields.iter_names()).all(is_same_field)
        {
            self.add_warning(step, "orders its fields by name, so their order changes".into());
        }

        let Some(request) = self.request else { return };
        let RenameRequest { old, .. } = request;
        let keeps_name =
            before.fields.find(old).is_some_and(|field| field.origin == *step_name) && after.fields.find(old).is_some();
        if request.is_file_wide() && keeps_name && !is_same_name(old, request.new) {
            self.add_warning(step, format!("creates \"{old}\" under a name that no setting of it changes"));
        }
        let Some(step_type) = get_step_type(document, step) else { return };
        let input = self.before.get_input_fields(step).clone();
        for setting_ref in
            step_type.create_scope(&document.steps()[step].element).find_by_semantic_type(SemanticType::InputField)
        {
            let name = setting_ref.get_text();
            let layout = self.before.get_fields_for_setting(step, &setting_ref).unwrap_or(&input);
            if layout.is_complete || layout.fields.find(&name).is_some() {
                continue;
            }
            let is_renamed_upstream = self.is_created_upstream(step, old);
            let is_duplicate = name.rsplit_once('_').is_some_and(|(stem, suffix)| {
                is_same_name(stem, old) && suffix.parse::<u32>().is_ok() && names.input.get(&name).is_none()
            });
            if is_same_name(&name, old)
                && request.is_file_wide()
                && layout.schema_request.is_some()
                && !is_renamed_upstream
            {
                self.add_warning(step, format!("gets \"{old}\" from a query or file in which it keeps that name"));
            } else if is_duplicate && is_renamed_upstream {
                self.add_warning(step, format!("uses \"{name}\", which may be a join's duplicate of \"{old}\""));
            }
        }
    }

    fn warn_of_new_errors(&mut self) {
        let list_errors = |analysis: &Analysis| {
            let errors = analysis.list_redacted_diagnostics().into_iter();
            errors.filter(|diagnostic| diagnostic.severity == Severity::Error).collect::<Vec<_>>()
        };
        let existing_errors: HashSet<_> =
            list_errors(self.before).into_iter().map(|error| (error.step_index, error.path)).collect();
        for error in list_errors(&self.current) {
            if !existing_errors.contains(&(error.step_index, error.path)) {
                self.rewrite.warnings.push(format!("in \"{}\", {}", error.step.unwrap_or_default(), error.message));
            }
        }
    }
}

/// A field that is renamed in several inputs of a join has numbered duplicates in its output.
fn add_duplicate_names(outgoing_renames: &mut NameMap, sources: &[(String, NameMap)]) {
    for (old, new) in outgoing_renames.clone().iter() {
        let input_count = sources.iter().filter(|(_, map)| map.get(old) == Some(new)).count();
        (1..input_count)
            .for_each(|suffix| outgoing_renames.insert(&format!("{old}_{suffix}"), &format!("{new}_{suffix}")));
    }
}
