//! Completions for a text input, by the semantic type of its setting.

use leptos::prelude::*;
use samovar_shared::names::is_same_name;
use samovar_shared::settings::SemanticType;
use samovar_shared::value::Field;

use super::form::Form;
use super::value::Value;
use crate::editor::Editor;
use crate::ui::Completion;

const ENCODINGS: [&str; 12] = [
    "UTF-8",
    "GBK",
    "GB18030",
    "Big5",
    "ISO-8859-1",
    "windows-1252",
    "windows-1251",
    "Shift_JIS",
    "EUC-KR",
    "UTF-16",
    "UTF-16LE",
    "US-ASCII",
];

const MASKS: [(&str, &str); 12] = [
    ("yyyy-MM-dd", "2026-01-31"),
    ("yyyy-MM-dd HH:mm:ss", "2026-01-31 14:05:00"),
    ("yyyy/MM/dd HH:mm:ss.SSS", "2026/01/31 14:05:00.000"),
    ("dd/MM/yyyy", "31/01/2026"),
    ("MM/dd/yyyy", "01/31/2026"),
    ("yyyyMMdd", "20260131"),
    ("HH:mm:ss", "14:05:00"),
    ("#", "1235"),
    ("#.##", "1234.5"),
    ("0.00", "1234.50"),
    ("#,##0.00", "1,234.50"),
    ("000000", "001235"),
];

fn create_completion(label: impl Into<String>, detail: impl Into<String>) -> Completion {
    Completion { label: label.into(), detail: detail.into() }
}

/// Returns the input fields of the step of `form`: from the step named `source`, or else from the main input.
pub fn list_input_fields(form: Form, source: Option<&str>) -> Vec<Field> {
    let analysis = form.editor.analysis.read();
    let Some(step) = form.get_step_index().filter(|&step| step < analysis.document().steps().len()) else {
        return Vec::new();
    };
    let find_source_schema = |source| {
        analysis
            .get_input_schemas(step)
            .iter()
            .find(|input| is_same_name(&input.step, source))
            .map(|input| &input.fields)
    };
    source
        .map_or(Some(analysis.get_input_fields(step)), find_source_schema)
        .map(|schema| schema.fields.to_vec())
        .unwrap_or_default()
}

pub fn list_field_completions(form: Form, source: Option<&str>) -> Vec<Completion> {
    list_input_fields(form, source).iter().map(|field| create_completion(&field.name, field.kind.name())).collect()
}

pub fn list_variable_completions(editor: Editor) -> Vec<Completion> {
    let analysis = editor.analysis.read();
    let mut completions: Vec<Completion> = analysis
        .variables()
        .iter()
        .map(|(name, ..)| create_completion(format!("${{{name}}}"), tr!("variable")))
        .collect();
    completions.sort_by(|a, b| a.label.cmp(&b.label));
    completions
}

/// Whether `semantic_type` has completions, so that its input is styled as a combo box.
pub fn has_completions(semantic_type: SemanticType) -> bool {
    use SemanticType::*;
    matches!(semantic_type, InputField | SourceStep | TargetStep | StepName | Connection | Column | Encoding | Mask)
}

pub fn list_completions(form: Form, value: &Value) -> Vec<Completion> {
    let document = form.editor.get_document();
    let hops = document.hops().iter();
    let step = form.get_step_index();
    match value.setting.get_semantic_type() {
        Some(SemanticType::InputField) => {
            let mut completions = list_field_completions(form, value.source.as_deref());
            if let Some(scope) = form.get_scope_in(&document).filter(|_| value.setting.allow_new_field) {
                completions.extend(
                    scope
                        .find_by_semantic_type(SemanticType::NewField)
                        .iter()
                        .map(|new_field| create_completion(new_field.get_text(), tr!("created by this step"))),
                );
            }
            completions
        }
        Some(SemanticType::SourceStep) => {
            hops.filter(|hop| hop.to_step == step).map(|hop| create_completion(&hop.from, "")).collect()
        }
        Some(SemanticType::TargetStep) => {
            hops.filter(|hop| hop.from_step == step).map(|hop| create_completion(&hop.to, "")).collect()
        }
        Some(SemanticType::StepName) => document.steps().iter().map(|step| create_completion(&step.name, "")).collect(),
        Some(SemanticType::Connection) => {
            let shared = form.editor.shared_connections.get_untracked();
            let local_connections = document
                .connections()
                .filter(|connection| !shared.iter().any(|name| is_same_name(name, &connection.get_string("name"))));
            let local_connections = local_connections
                .map(|connection| create_completion(connection.get_string("name"), connection.get_string("type")));
            local_connections.chain(shared.iter().map(|name| create_completion(name, "shared.xml"))).collect()
        }
        Some(SemanticType::Column) => super::database::get_cached_columns(form)
            .iter()
            .map(|column| create_completion(&column.name, column.kind.name()))
            .collect(),
        Some(SemanticType::Encoding) => ENCODINGS.iter().map(|name| create_completion(*name, "")).collect(),
        Some(SemanticType::Mask) => MASKS.iter().map(|(mask, sample)| create_completion(*mask, *sample)).collect(),
        _ => Vec::new(),
    }
}
