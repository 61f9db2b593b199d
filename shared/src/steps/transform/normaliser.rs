use crate::steps::common::fields::copy_source_field;
use crate::steps::prelude::*;
use crate::value::count_utf16_units;

/// Unpivots each row into one row per type, moving the values of the listed fields into shared new fields.
#[derive(Clone, Debug, Step)]
#[step(id = "Normaliser", name = "Row normaliser", name_zh = "行转列", family = Transform, icon = LuRows3)]
pub struct Normaliser {
    /// The output field for each row's type.
    #[setting(xml = "typefield", new = "typefield", required)]
    pub type_field: NewField,
    /// List the fields of every type in the same order: they fill the new fields by position.
    #[setting(xml = "fields/field")]
    pub fields: Vec<NormalisedField>,
}

#[derive(Clone, Debug, Settings)]
pub struct NormalisedField {
    /// The field to unpivot. It is removed from the row.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The type of the row that receives the value.
    #[setting(xml = "value", label = "Type", required)]
    pub kind: String,
    /// The output field for the value.
    #[setting(xml = "norm", required)]
    pub new_field: NewField,
}

impl StepLogic for Normaliser {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let max_length = self.fields.iter().map(|field| count_utf16_units(&field.kind)).max().unwrap_or(0);
        row.push(Field::new(&self.type_field, ValueType::String).with_size(max_length as i32, -1));
        let mut seen_names = std::collections::HashSet::new();
        for field in self.fields.iter().filter(|field| seen_names.insert(&field.new_field)) {
            row.push(copy_source_field(Some(row), &field.field, &field.new_field, ValueType::String));
        }
        crate::steps::common::fields::remove_fields(row, self.fields.iter().map(|field| &field.field));
    }
}
