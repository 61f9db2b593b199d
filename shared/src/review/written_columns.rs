//! The columns that an output step writes. Its preview passes on the incoming rows, which do not show them.

use crate::document::Document;
use crate::registry::get_step_type;
use crate::settings::{SemanticType, SettingKind, SettingRef, Settings};
use crate::steps::Family;
use crate::steps::common::text::OutputField;
use crate::value::{Field, Fields};

/// The grid columns, by their Rust names, that give a written column a name other than its field's.
pub(crate) const NAME_SETTINGS: [&str; 3] = ["title", "element", "key"];

pub struct WrittenColumn {
    /// The index of the incoming field that it is written from.
    pub field_index: usize,
    /// That field, with the column's name and format.
    pub field: Field,
    /// The text that is written for null, unless it is empty.
    pub null_text: String,
    /// The column's settings that are not at their defaults, such as "Format: 0.00".
    pub format_description: String,
}

/// `None` unless the step at `step_index` is a writer that lists its columns. `input` is the fields of its rows.
pub fn list_written_columns(document: &Document, step_index: usize, input: &Fields) -> Option<Vec<WrittenColumn>> {
    let step_type = get_step_type(document, step_index).filter(|step_type| step_type.family == Family::Output)?;
    let scope = step_type.create_scope(&document.steps()[step_index].element);
    let is_text_output = ["TextFileOutput", "TextFileOutputLegacy"].contains(&step_type.id());
    let applies_formats =
        (is_text_output || step_type.id() == "XMLOutput") && !scope.find("fast_dump").is_some_and(|flag| flag.is_on());
    let grids = scope
        .list_settings()
        .into_iter()
        .filter(|setting_ref| matches!(setting_ref.setting.kind, SettingKind::Grid(..)) && setting_ref.is_active());
    let mut columns: Vec<WrittenColumn> = Vec::new();
    for row in grids.flat_map(|grid| grid.list_rows()) {
        let cells = row.list_cells();
        let find_cell = |semantic_type| {
            cells.iter().find(|cell| cell.setting.get_semantic_type() == Some(semantic_type) && cell.is_on())
        };
        let Some(source) = find_cell(SemanticType::InputField) else { continue };
        let Some(field_index) =
            input.iter().position(|field| crate::names::is_same_name(&field.name, &source.get_text()))
        else {
            continue;
        };
        let is_title = |cell: &&SettingRef| NAME_SETTINGS.contains(&cell.setting.name) && cell.is_on();
        let name = find_cell(SemanticType::Column).or(cells.iter().find(is_title)).unwrap_or(source);
        let format = row.get_scope_element().filter(|_| applies_formats).map(OutputField::from_element);
        let field = match &format {
            Some(format) => Field { padded: is_text_output, ..format.apply_to_field(&input[field_index]) },
            None => input[field_index].clone(),
        };
        // A writer ignores the type that its grid lists.
        let is_format = |cell: &&SettingRef| {
            ![source, name].iter().any(|other| other.setting.name == cell.setting.name)
                && cell.setting.name != "kind"
                && !cell.is_default()
        };
        let settings =
            cells.iter().filter(is_format).map(|cell| format!("{}: {}", cell.setting.label, cell.format_value()));
        columns.push(WrittenColumn {
            field_index,
            field: Field { name: name.get_text().into(), ..field },
            null_text: format.map(|format| format.null_text).unwrap_or_default(),
            format_description: settings.collect::<Vec<_>>().join(", "),
        });
    }
    (!columns.is_empty()).then_some(columns)
}
