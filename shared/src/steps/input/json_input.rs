use crate::steps::common::formats::{DocumentOptions, DocumentSource, build_input_field};
use crate::steps::prelude::*;

/// Reads rows from JSON. Each field has a path, and the first matches of all paths make the first row, and so on.
#[derive(Clone, Debug, Step)]
#[step(id = "JsonInput", name = "JSON input", name_zh = "JSON 输入", family = Input, icon = LuFileJson)]
#[step(input = Optional, error_hop)]
pub struct JsonInput {
    pub source: DocumentSource,
    /// The field that contains the document, or its file name or URL.
    #[setting(xml = "valueField", when = "from_field", required)]
    pub source_field: InputField,
    /// Remove the source field from the output.
    #[setting(xml = "removeSourceField", label = "Remove the source field", when = "from_field")]
    pub remove_source_field: bool,
    /// The values to read. All paths that match must have the same number of matches.
    #[setting(xml = "fields/field")]
    pub fields: Vec<JsonField>,

    /// Return null instead of failing for a path that matches nothing, or only nulls.
    #[setting(section = "Content", xml = "ignoreMissingPath", label = "Ignore missing paths", new = true)]
    pub ignore_missing_paths: bool,
    /// Treat an object without a path's last key as a match with the value null, so that the rows stay aligned.
    #[setting(xml = "defaultPathLeafToNull", label = "Default path leaf to null", absent = true)]
    pub missing_key_is_null: bool,
    pub options: DocumentOptions,
}

#[derive(Clone, Debug, Settings)]
pub struct JsonField {
    /// The name of the field.
    #[setting(variables, required)]
    pub name: NewField,
    /// A JSONPath, such as `$.orders[*].id`.
    #[setting(required)]
    pub path: Templated,
    pub format: FieldFormat,
    /// The side from which white space is trimmed.
    #[setting(xml = "trim_type")]
    pub trim: Trim,
    /// If the value is null, repeat the value of the previous row.
    #[setting(absent = true, unknown = true, new = false)]
    pub repeat: bool,
}

impl StepLogic for JsonInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if !self.source.from_field {
            cx.clear_fields(row);
        } else if let Some(source_index) = row.find_index(&self.source_field).filter(|_| self.remove_source_field) {
            row.remove(source_index);
        }
        let build_field = |spec: &JsonField| Field {
            trim: spec.trim,
            ..build_input_field(&spec.format, &spec.name.resolve(cx.variables))
        };
        row.extend(self.fields.iter().map(build_field));
        self.options.append_fields(row, cx.variables);
    }
}
