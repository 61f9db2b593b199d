//! Renames fields in the settings of one step or job entry.

use super::code::{
    find_variable_uses, is_identifier, is_variable_available, rename_in_formula, rename_in_script, rename_result_column,
};
use super::field::{RenameRequest, RenameScope};
use super::name_map::NameMap;
use super::{Rewrite, find_word_ranges};
use crate::document::{Document, Edit, ErrorHandling};
use crate::names::is_same_name;
use crate::registry::get_step_type;
use crate::settings::{SemanticType, SettingRef};
use crate::steps::joins::multiway_merge_join::MultiwayMergeJoin;
use crate::steps::scripting::java_class::CLASS_LANGUAGE;
use crate::steps::{DeclaredStep, StepType};

/// The renames that apply to one step's settings.
#[derive(Default)]
pub(super) struct StepNames {
    /// The renames of the main input.
    pub input: NameMap,
    /// The renames of each upstream step, by step name.
    pub sources: Vec<(String, NameMap)>,
    /// The renames of the fields that the step creates. The settings that create them are already updated.
    pub created_renames: NameMap,
    /// The renames that are certain to be in the input, without those that an incomplete schema may also contain.
    pub traced_renames: NameMap,
    pub is_project_wide: bool,
}

impl StepNames {
    fn get_from_source(&self, source: &str, name: &str) -> Option<&str> {
        self.sources.iter().find(|(step, _)| is_same_name(step, source))?.1.get(name)
    }
}

/// The role of a setting that names fields.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Created,
    /// A field inside the called transformation.
    CalleeField,
    /// A field of the step that the row's `source` setting names.
    SourceField,
    /// Comma-separated fields of the source step with the row's index.
    KeyList,
    /// A script variable that becomes a field.
    Variable,
}

type RoleResolver = fn(&SettingRef) -> Role;

/// The plain-text settings that name fields, by type ids and setting name. Their role depends on other settings, or has
/// no semantic type.
const PLAIN_TEXT_ROLES: [(&[&str], &str, RoleResolver); 6] = [
    (&["DBProc"], "name", |setting_ref| {
        let is_output =
            setting_ref.resolve_name("direction").is_some_and(|direction| direction.get_canonical_text() == "OUT");
        if is_output { Role::Created } else { Role::Input }
    }),
    (&["DimensionLookup"], "field", |setting_ref| {
        if setting_ref.resolve_name("update").is_some_and(|update| update.is_on()) {
            Role::Input
        } else {
            Role::Created
        }
    }),
    (&["Mapping", "SimpleMapping"], "from", |setting_ref| {
        if is_mapping_input(setting_ref) { Role::Input } else { Role::CalleeField }
    }),
    (&["Mapping", "SimpleMapping"], "to", |setting_ref| {
        if is_mapping_input(setting_ref) { Role::CalleeField } else { Role::Created }
    }),
    (&["MetaInject"], "field", |_| Role::SourceField),
    (&["ScriptValueMod"], "variable", |_| Role::Variable),
];

fn is_mapping_input(setting_ref: &SettingRef) -> bool {
    setting_ref.get_path().starts_with("mappings/input")
}

fn find_role(step_type: &StepType, setting_ref: &SettingRef) -> Option<Role> {
    match setting_ref.setting.get_semantic_type()? {
        SemanticType::InputField => Some(Role::Input),
        SemanticType::NewField => Some(Role::Created),
        SemanticType::Plain if step_type == MultiwayMergeJoin::TYPE => {
            setting_ref.get_path().starts_with("keys/").then_some(Role::KeyList)
        }
        SemanticType::Plain => PLAIN_TEXT_ROLES
            .iter()
            .find(|(type_ids, name, _)| type_ids.contains(&step_type.id()) && *name == setting_ref.setting.name)
            .map(|(.., resolve_role)| resolve_role(setting_ref)),
        _ => None,
    }
}

/// Returns the name of the field that a [`SemanticType::NewField`] setting creates if its value is `text`. With an
/// empty "Rename to", the field keeps the name of its source.
pub fn get_created_field_name(setting_ref: &SettingRef, text: &str) -> String {
    match setting_ref.get_scope_element() {
        Some(row) if text.is_empty() && setting_ref.setting.xml == "rename" => row.get_string("name"),
        _ => text.to_owned(),
    }
}

fn list_setting_refs(step_type: &StepType, document: &Document, step: usize) -> Vec<SettingRef> {
    let mut setting_refs = Vec::new();
    step_type.create_scope(&document.steps()[step].element).walk(&mut |setting_ref| {
        setting_refs.extend(setting_ref.setting.get_semantic_type().map(|_| setting_ref.clone()));
    });
    setting_refs
}

fn is_script(setting_ref: &SettingRef) -> bool {
    setting_ref.setting.get_semantic_type() == Some(SemanticType::Code) && setting_ref.setting.is_script()
}

/// Renames the field in the settings that create it. Those that share a name with a renamed `input` field are left to
/// [`rename_field_uses`].
pub(super) fn rename_created_field(
    document: &Document,
    step: usize,
    request: RenameRequest<'_>,
    input: &NameMap,
) -> Rewrite {
    let RenameRequest { old, new, scope } = request;
    let mut edits = Vec::new();
    if let Some(error_handling) = document.find_error_handling(&document.steps()[step].name) {
        let mut renamed: ErrorHandling = error_handling.clone();
        let ErrorHandling { count_field, description_field, fields_field, codes_field, .. } = &mut renamed;
        let names = [count_field, description_field, fields_field, codes_field];
        names.into_iter().filter(|name| is_same_name(name, old)).for_each(|name| new.clone_into(name));
        edits.extend(
            (renamed != *error_handling).then_some(Edit::SetErrorHandling { step, error_handling: Some(renamed) }),
        );
    }
    let Some(step_type) = get_step_type(document, step) else {
        return Rewrite { edits, warnings: Vec::new() };
    };
    let setting_refs = list_setting_refs(step_type, document, step);
    // If the script variable cannot be renamed, set "Rename to" on the field instead.
    let is_variable_renamed = setting_refs.iter().filter(|setting_ref| is_script(setting_ref)).all(|setting_ref| {
        is_variable_available(&setting_ref.get_text(), new)
            && !find_variable_uses(&setting_ref.get_text(), old).is_quoted
    });
    let mut variables = NameMap::default();
    for setting_ref in &setting_refs {
        let text = setting_ref.get_text();
        let is_replacing = setting_ref.resolve_name("replace").is_some_and(|replace| replace.is_on());
        match find_role(step_type, setting_ref) {
            Some(Role::Created) if is_same_name(&text, old) => edits.push(setting_ref.set(step, new)),
            Some(Role::Created) if text.is_empty() && is_same_name(&get_created_field_name(setting_ref, ""), old) => {
                let is_set = match step_type.id() {
                    "ScriptValueMod" => !is_variable_renamed && !is_replacing,
                    "SelectValues" | "StreamLookup" | "FuzzyMatch" => matches!(scope, RenameScope::Step(_)),
                    _ => true,
                };
                edits.extend(is_set.then(|| setting_ref.set(step, new)));
            }
            Some(Role::Variable) if is_variable_renamed && !is_replacing && is_same_name(&text, old) => {
                let rename =
                    setting_ref.resolve_name("rename").map(|rename| rename.get_text().into_owned()).unwrap_or_default();
                if (rename.is_empty() || is_same_name(&rename, old)) && input.get(old).is_none() {
                    variables.insert(&text, new);
                    edits.push(setting_ref.set(step, new));
                }
            }
            None if setting_ref.setting.language == "sql" && ["TableInput", "DBJoin"].contains(&step_type.id()) => {
                let renamed = rename_result_column(&text, old, new);
                edits.extend((renamed != text).then(|| setting_ref.set(step, &renamed)));
            }
            _ => {}
        }
    }
    for setting_ref in setting_refs.iter().filter(|setting_ref| is_script(setting_ref) && !variables.is_empty()) {
        edits.push(setting_ref.set(step, &rename_in_script(&setting_ref.get_text(), &variables).0));
    }
    Rewrite { edits, warnings: Vec::new() }
}

/// Renames the fields that a step reads.
pub(super) fn rename_field_uses(document: &Document, step: usize, names: &StepNames) -> Rewrite {
    let mut rewrite = Rewrite::default();
    let element = &document.steps()[step].element;
    let mut add_warning = |text: String| rewrite.warnings.push(format!("\"{}\" {text}", document.steps()[step].name));
    let mut created_and_input_renames = names.created_renames.clone();
    created_and_input_renames.extend(&names.input);
    let Some(step_type) = get_step_type(document, step) else {
        for (old, _) in created_and_input_renames.iter() {
            let mut is_mentioned = false;
            element.visit_leaves(&|leaf| !find_word_ranges(&leaf.get_text(), old).is_empty(), &mut |path, _| {
                is_mentioned |= !["name", "type", "description"].contains(&path)
            });
            if is_mentioned {
                let type_id = &document.steps()[step].type_id;
                add_warning(format!(
                    "mentions \"{old}\", but Samovar does not know which settings of a {type_id} step are fields"
                ));
            }
        }
        return rewrite;
    };

    let mut edits = Vec::new();
    let mut key_list_count = 0;
    for setting_ref in list_setting_refs(step_type, document, step) {
        let text = setting_ref.get_text();
        let get_sibling_text =
            |name: &str| setting_ref.resolve_name(name).map(|other| other.get_text().into_owned()).unwrap_or_default();
        let renamed: Option<String> = match find_role(step_type, &setting_ref) {
            Some(Role::Input) if !setting_ref.setting.source.is_empty() => {
                names.get_from_source(&get_sibling_text(setting_ref.setting.source), &text).map(Into::into)
            }
            Some(Role::Input) if setting_ref.setting.name == "from" && !get_sibling_text("source").is_empty() => {
                names.get_from_source(&get_sibling_text("source"), &text).map(Into::into)
            }
            Some(Role::Input) if setting_ref.setting.allow_new_field => {
                created_and_input_renames.get(&text).map(Into::into)
            }
            Some(Role::Input) => names.input.get(&text).map(Into::into),
            // A step may replace an input field by creating one of the same name.
            Some(Role::Created) if names.created_renames.iter().all(|(_, new)| new != text) => {
                names.input.get(&text).map(Into::into)
            }
            Some(Role::CalleeField) if names.is_project_wide => created_and_input_renames.get(&text).map(Into::into),
            Some(Role::SourceField) => names.get_from_source(&get_sibling_text("source"), &text).map(Into::into),
            Some(Role::KeyList) => {
                let source = element.get_string(&format!("step{key_list_count}"));
                key_list_count += 1;
                let rename_key = |key: &str| {
                    names
                        .get_from_source(&source, key.trim())
                        .map_or_else(|| key.into(), |new| key.replace(key.trim(), new))
                };
                Some(text.split(',').map(rename_key).collect::<Vec<String>>().join(","))
            }
            Some(Role::Variable) => {
                names.input.iter().find(|(old, new)| *old == text && is_identifier(new)).map(|(_, new)| new.into())
            }
            None if setting_ref.setting.language == "formula" => {
                Some(rename_in_formula(&text, &created_and_input_renames))
            }
            // A class names fields in strings, which may have other meanings.
            None if setting_ref.setting.language == CLASS_LANGUAGE => {
                for (old, _) in
                    created_and_input_renames.iter().filter(|(old, _)| find_variable_uses(&text, old).is_quoted)
                {
                    add_warning(format!("has a Java class in which \"{old}\" is not renamed"));
                }
                None
            }
            None if is_script(&setting_ref) => {
                // An expression sees the results of earlier ones as fields; a script's own variables are not fields.
                let variables =
                    if setting_ref.setting.language == "java" { &created_and_input_renames } else { &names.input };
                let (renamed, unsafe_names) = rename_in_script(&text, variables);
                let quoted_names =
                    names.created_renames.iter().filter(|(old, _)| find_variable_uses(&text, old).is_quoted);
                for name in unsafe_names.iter().map(String::as_str).chain(quoted_names.map(|(old, _)| old)) {
                    add_warning(format!("has a script in which \"{name}\" cannot safely be renamed everywhere"));
                }
                Some(renamed)
            }
            // An XML element or a JSON key without a name of its own takes the field's, and must keep it.
            None if text.is_empty() && setting_ref.setting.xml == "element" => {
                let field = setting_ref.get_scope_element().map(|row| row.get_string("name")).unwrap_or_default();
                names.input.get(&field).map(|_| field)
            }
            _ => None,
        };
        edits.extend(renamed.filter(|renamed| *renamed != text).map(|renamed| setting_ref.set(step, &renamed)));
    }

    for (old, new) in names.traced_renames.iter() {
        let is_connected = element
            .find_all("mappings/input/mapping")
            .flat_map(|input| input.find_all("connector"))
            .any(|connector| is_same_name(&connector.get_string("parent"), old));
        match step_type.id() {
            "TableOutput" if !element.get_flag("specify_fields", false) => {
                add_warning(format!(
                    "writes each field to the column of its name, so the table needs a column \"{new}\""
                ));
            }
            "Mapping" | "SimpleMapping" | "SingleThreader" | "TransExecutor" | "JobExecutor" | "MappingOutput"
            | "RowsToResult"
                if !names.is_project_wide && !is_connected =>
            {
                add_warning(format!("passes \"{old}\" to another file, which may use that name"));
            }
            _ => {}
        }
    }
    if ["MappingInput", "RowsFromResult"].contains(&step_type.id()) && !names.is_project_wide {
        names
            .created_renames
            .iter()
            .for_each(|(old, _)| add_warning(format!("gets \"{old}\" from another file, under that name")));
    }
    rewrite.edits = edits;
    rewrite
}

/// A job entry reads the fields of the result rows that a transformation copied.
pub(super) fn rename_in_job_entry(document: &Document, entry: usize, old: &str, new: &str) -> Rewrite {
    let mut rewrite = Rewrite::default();
    let Some(entry_type) = get_step_type(document, entry) else { return rewrite };
    for setting_ref in list_setting_refs(entry_type, document, entry) {
        if ["stream_name", "fieldname"].contains(&setting_ref.setting.xml) && is_same_name(&setting_ref.get_text(), old)
        {
            rewrite.edits.push(setting_ref.set(entry, new));
        } else if is_script(&setting_ref) && find_variable_uses(&setting_ref.get_text(), old).is_quoted {
            let name = &document.steps()[entry].name;
            rewrite.warnings.push(format!("\"{name}\" has a script that names \"{old}\" in a string"));
        }
    }
    rewrite
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::assert_declared;

    #[test]
    fn role_table_names_declared_settings() {
        PLAIN_TEXT_ROLES.iter().for_each(|(type_ids, name, _)| assert_declared(type_ids, &[name]));
    }
}
