//! How the settings of a step relate its input fields, its output fields and the columns of its table or file.
//!
//! The fields in one grid row belong together, and so do those outside all grids. [`StepFlow::new`] lists the types
//! for which that rule is not enough.

use super::resources::{get_table_access, is_dimension};
use super::step::{ActiveSetting, is_key_setting};
use crate::api::index::Access;
use crate::refactor::find_formula_fields;
use crate::review::NAME_SETTINGS;
use crate::settings::{SemanticType, SettingScope};
use crate::steps::{Family, StepLogic, StepType};
use crate::xml::Element;

/// Types that modify a listed field unless they are given a name for the result.
const IN_PLACE_TYPES: [&str; 6] = ["StringOperations", "ReplaceString", "StringCut", "ValueMapper", "IfNull", "NullIf"];
/// Types whose output fields outside grids are counters or labels.
const COUNTING_TYPES: [&str; 4] = ["GroupBy", "Unique", "Normaliser", "CloneRow"];

pub(super) struct StepFlow {
    pub step_type: &'static StepType,
    pub logic: Box<dyn StepLogic>,
    pub source_steps: Vec<String>,
    /// Every input field that a setting names.
    pub inputs: Vec<FieldInput>,
    /// In the order of evaluation.
    pub rules: Vec<FieldRule>,
    /// Each column that it writes, with the input field. `None` if it writes all fields under their own names.
    pub written_columns: Option<Vec<(String, String)>>,
    /// The JavaScript, or empty.
    pub script: String,
    /// It takes the content to parse from a field, and not from a file.
    pub parses_field: bool,
    /// It matches the columns of its file by the names in the header line.
    pub matches_header: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct FieldInput {
    pub name: String,
    /// The step that provides it, or empty for the main input.
    pub source_step: String,
}

/// How a step computes one field.
pub(super) struct FieldRule {
    pub name: String,
    /// It overwrites the input field `name`.
    pub is_replacement: bool,
    /// It is declared in a grid, as the columns of a file are.
    pub is_in_grid: bool,
    pub source: RuleSource,
}

pub(super) enum RuleSource {
    Fields(Vec<FieldInput>),
    /// A column of the step's table.
    Column(String),
    JavaExpression(String),
    Script,
}

fn find_text<'s>(settings: &[&'s ActiveSetting], predicate: impl Fn(&ActiveSetting) -> bool) -> Option<&'s str> {
    settings.iter().find(|setting| predicate(setting)).map(|setting| setting.text.as_str())
}

fn find_named<'s>(settings: &[&'s ActiveSetting], name: &str) -> Option<&'s str> {
    find_text(settings, |setting| setting.setting_ref.setting.name == name)
}

fn find_typed<'s>(settings: &[&'s ActiveSetting], semantic_type: SemanticType) -> Option<&'s str> {
    find_text(settings, |setting| setting.semantic_type == semantic_type)
}

fn list_inputs(settings: &[&ActiveSetting]) -> Vec<FieldInput> {
    let mut inputs = Vec::new();
    for ActiveSetting { setting_ref, semantic_type, text, .. } in settings {
        if *semantic_type == SemanticType::InputField {
            let source = setting_ref.setting.source;
            let source_step =
                Some(source).filter(|source| !source.is_empty()).and_then(|source| setting_ref.resolve_name(source));
            let source_step = source_step.map(|source_step| source_step.get_text().into_owned()).unwrap_or_default();
            inputs.push(FieldInput { name: text.clone(), source_step });
        } else if setting_ref.setting.language == "formula" {
            inputs.extend(find_formula_fields(text).map(|range| FieldInput::new(&text[range])));
        }
    }
    inputs
}

/// Returns the path of the grid row that contains `setting`, or an empty string outside grids.
fn get_row_path(setting: &ActiveSetting) -> &str {
    setting.path.find(']').map_or("", |end| &setting.path[..=end])
}

impl FieldInput {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), source_step: String::new() }
    }
}

impl StepFlow {
    pub fn new(
        step_type: &'static StepType,
        logic: Box<dyn StepLogic>,
        element: &Element,
        settings: &[ActiveSetting],
    ) -> Self {
        let scope = step_type.create_scope(element);
        let all_settings: Vec<&ActiveSetting> = settings.iter().filter(|setting| !setting.text.is_empty()).collect();
        let (scalars, cells): (Vec<&ActiveSetting>, Vec<&ActiveSetting>) =
            all_settings.iter().copied().partition(|setting| get_row_path(setting).is_empty());
        let list_texts = |predicate: fn(&ActiveSetting) -> bool| {
            settings.iter().filter(move |setting| predicate(setting)).map(|setting| setting.text.clone())
        };
        let is_on = |name: &str| scope.find(name).is_some_and(|flag| flag.is_on());
        let mut flow = Self {
            step_type,
            logic,
            source_steps: list_texts(|setting| setting.semantic_type == SemanticType::SourceStep).collect(),
            inputs: list_inputs(&all_settings),
            rules: Vec::new(),
            written_columns: None,
            script: list_texts(|setting| setting.setting_ref.setting.language == "javascript")
                .collect::<Vec<_>>()
                .join("\n"),
            parses_field: is_on("field_is_file") == is_on("field_is_url")
                && scope.find("field_is_file").is_some()
                && is_on("from_field"),
            matches_header: step_type.id() == "CsvInput" && is_on("header"),
        };
        // The output fields of Select values are copies of its input fields, which `derive_fields` renames.
        if step_type.id() != "SelectValues" {
            flow.add_scalar_rules(&scalars, &scope);
            for row in cells.chunk_by(|left, right| get_row_path(left) == get_row_path(right)) {
                flow.add_row_rules(row, &scalars, &scope);
            }
        }
        flow
    }

    fn add_rule(&mut self, name: &str, is_replacement: bool, is_in_grid: bool, source: RuleSource) {
        self.rules.push(FieldRule { name: name.to_owned(), is_replacement, is_in_grid, source });
    }

    fn add_scalar_rules(&mut self, scalars: &[&ActiveSetting], scope: &SettingScope) {
        let type_id = self.step_type.id();
        if is_dimension(self.step_type) {
            let key_column = find_named(scalars, "key_column").unwrap_or_default();
            let name = find_named(scalars, "key_field").unwrap_or(key_column);
            return self.add_rule(name, false, false, RuleSource::Column(key_column.to_owned()));
        }
        let is_counter = COUNTING_TYPES.contains(&type_id)
            || self.step_type.family == Family::Input
            || self.step_type.family == Family::Output && scope.find("table").is_some();
        for setting in scalars.iter().filter(|setting| setting.semantic_type == SemanticType::NewField) {
            let inputs = if is_counter { Vec::new() } else { self.inputs.clone() };
            self.add_rule(&setting.text, false, false, RuleSource::Fields(inputs));
        }
        self.add_in_place_rule(scalars);
    }

    fn add_in_place_rule(&mut self, settings: &[&ActiveSetting]) {
        let inputs = list_inputs(settings);
        if IN_PLACE_TYPES.contains(&self.step_type.id())
            && find_typed(settings, SemanticType::NewField).is_none()
            && let Some(name) = inputs.first().map(|input| input.name.clone())
        {
            self.add_rule(&name, true, true, RuleSource::Fields(inputs));
        }
    }

    fn add_row_rules(&mut self, row: &[&ActiveSetting], scalars: &[&ActiveSetting], scope: &SettingScope) {
        let step_type = self.step_type;
        let mut inputs = list_inputs(row);
        let new_field = find_typed(row, SemanticType::NewField);
        let column = find_typed(row, SemanticType::Column);
        let is_writer = get_table_access(step_type, &row[0].setting_ref) == Access::Write;
        let is_row_flag_on = |name: &str| row[0].setting_ref.resolve_name(name).is_some_and(|flag| flag.is_on());
        match step_type.id() {
            _ if is_key_setting(step_type, row[0]) => {}
            _ if is_writer => {
                let field = inputs.first().map(|input| &*input.name).or(find_named(row, "field")).unwrap_or_default();
                let title = find_text(row, |setting| NAME_SETTINGS.contains(&setting.setting_ref.setting.name));
                let entry = (column.or(title).unwrap_or(field).to_owned(), field.to_owned());
                self.written_columns.get_or_insert_default().extend((!field.is_empty()).then_some(entry));
            }
            _ if let Some(column) = column => {
                let name = new_field.or(find_named(row, "field")).unwrap_or(column);
                if inputs.is_empty() {
                    self.add_rule(name, false, true, RuleSource::Column(column.to_owned()));
                }
            }
            "ScriptValueMod" => {
                // A replaced field may have either name.
                let is_replacement = is_row_flag_on("replace");
                let names = [new_field, find_named(row, "variable")].into_iter().flatten();
                for name in names.take(1 + usize::from(is_replacement)) {
                    self.add_rule(name, is_replacement, true, RuleSource::Script);
                }
            }
            "SetValueField" | "SetValueConstant" if !inputs.is_empty() => {
                let name = inputs.remove(0).name;
                self.add_rule(&name, true, true, RuleSource::Fields(inputs));
            }
            "Formula" | "Janino" => {
                let replaced_field = find_named(row, "replace");
                inputs.truncate(inputs.len() - usize::from(replaced_field.is_some()));
                let expression =
                    find_named(row, "expression").map(|expression| RuleSource::JavaExpression(expression.into()));
                let name = replaced_field.or(new_field).unwrap_or_default();
                self.add_rule(name, replaced_field.is_some(), true, expression.unwrap_or(RuleSource::Fields(inputs)));
            }
            _ if let Some(name) = new_field => {
                let has_input_column = row[0].setting_ref.resolve_name("subject").is_some();
                let inputs = if inputs.is_empty() && !has_input_column { list_inputs(scalars) } else { inputs };
                let is_replacement = scope.find("replace_fields").is_some_and(|flag| flag.is_on());
                self.add_rule(name, is_replacement, true, RuleSource::Fields(inputs));
            }
            _ => self.add_in_place_rule(row),
        }
    }
}
