use crate::steps::prelude::*;

/// Adds a sequence number that restarts whenever one of the listed fields differs from the previous row.
#[derive(Clone, Debug, Step)]
#[step(id = "FieldsChangeSequence", name = "Add value fields changing sequence", name_zh = "根据字段值来改变序列")]
#[step(family = Transform, icon = LuListRestart, error_hop)]
pub struct FieldsChangeSequence {
    /// The output field for the sequence number.
    #[setting(xml = "resultfieldName")]
    pub new_field: NewField,
    /// The fields to compare. If the list is empty, all fields are compared.
    #[setting(xml = "fields/field", item = "name", item_label = "Field", unordered)]
    pub fields: Vec<InputField>,
    /// The first number.
    #[setting(new = "1", integer)]
    pub start: Templated,
    /// The increment per row.
    #[setting(new = "1", integer)]
    pub increment: Templated,
}

impl StepLogic for FieldsChangeSequence {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        if !self.new_field.is_empty() {
            row.push(Field::new(&self.new_field, ValueType::Integer).with_size(10, 0));
        }
    }
}
