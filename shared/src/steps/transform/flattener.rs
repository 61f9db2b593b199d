use crate::steps::common::fields::copy_source_field;
use crate::steps::prelude::*;

/// Flattens the values of one field from consecutive rows into one row. Other fields are taken from the last of those
/// rows.
#[derive(Clone, Debug, Step)]
#[step(id = "Flattener", id = "Flatterner", name = "Row flattener", name_zh = "行扁平化", family = Transform, icon = LuFoldVertical)]
pub struct Flattener {
    /// The field to flatten. It is removed from the row.
    #[setting(xml = "field_name", required)]
    pub field: InputField,
    /// The target fields. Their number is the number of input rows per output row.
    #[setting(xml = "fields/field", item = "name", item_label = "Name", label = "Target fields")]
    pub targets: Vec<NewField>,
}

impl StepLogic for Flattener {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let new_fields: Vec<Field> = self
            .targets
            .iter()
            .map(|name| copy_source_field(Some(row), &self.field, name, ValueType::String))
            .collect();
        crate::steps::common::fields::remove_fields(row, [&self.field]);
        row.extend(new_fields);
    }
}
