use crate::steps::prelude::*;

/// Generates a fixed number of identical rows, or an unbounded stream of rows.
#[derive(Clone, Debug, Step)]
#[step(id = "RowGenerator", name = "Generate rows", name_zh = "生成记录", family = Input, icon = LuRepeat, input = None)]
pub struct RowGenerator {
    /// The number of rows to generate.
    #[setting(label = "Limit", new = "10", when = "!never_ending", required, integer)]
    pub limit: Templated,
    /// Generate rows until the run is stopped.
    #[setting(label = "Never stop generating rows")]
    pub never_ending: bool,
    /// The delay between rows.
    #[setting(label = "Interval in milliseconds", new = "5000", when = "never_ending", integer)]
    pub interval_in_ms: Templated,
    /// The output field for the time at which each row was generated.
    #[setting(new = "now", when = "never_ending")]
    pub row_time_field: NewField,
    /// The output field for the time of the previous row.
    #[setting(label = "Previous row time field", new = "FiveSecondsAgo", when = "never_ending")]
    pub last_time_field: NewField,
    /// The values of every row.
    #[setting(xml = "fields/field")]
    pub fields: Vec<GeneratedField>,
}

/// A field with one value for all rows.
#[derive(Clone, Debug, Settings)]
pub struct GeneratedField {
    /// The name of the field.
    pub name: NewField,
    /// The value, as text in the field's format. Variables are not expanded.
    #[setting(xml = "nullif")]
    pub value: String,
    pub format: FieldFormat,
    /// The value is an empty string rather than null.
    #[setting(xml = "set_empty_string", label = "Set empty string")]
    pub set_empty_string: bool,
}

impl RowGenerator {
    /// Returns the field names for the current and previous row time; an empty name means no field.
    pub fn get_time_field_names(&self) -> [&str; 2] {
        if self.never_ending { [&self.row_time_field, &self.last_time_field] } else { ["", ""] }
    }

    pub fn iter_named_fields(&self) -> impl Iterator<Item = &GeneratedField> {
        self.fields.iter().filter(|spec| !spec.name.is_empty())
    }
}

impl StepLogic for RowGenerator {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let time_field_names = self.get_time_field_names().into_iter().filter(|name| !name.is_empty());
        row.extend(time_field_names.map(|name| Field::new(name, ValueType::Date)));
        row.extend(self.iter_named_fields().map(|spec| spec.format.build_field(&spec.name)));
    }
}
