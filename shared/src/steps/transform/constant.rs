use crate::steps::prelude::*;

/// Adds fields that have the same value in every row.
#[derive(Clone, Debug, Step)]
#[step(id = "Constant", name = "Add constants", name_zh = "增加常量", family = Transform, icon = LuPin)]
pub struct Constant {
    /// The fields to add.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ConstantField>,
}

#[derive(Clone, Debug, Settings)]
pub struct ConstantField {
    /// The name of the field.
    pub name: NewField,
    /// The value, in which variables are not expanded. Blank is null.
    #[setting(xml = "nullif")]
    pub value: String,
    pub format: FieldFormat,
    /// Output an empty string instead of the value.
    #[setting(xml = "set_empty_string", label = "Set empty string")]
    pub set_empty_string: bool,
}

impl Constant {
    pub fn iter_named_fields(&self) -> impl Iterator<Item = &ConstantField> {
        self.fields.iter().filter(|spec| !spec.name.is_empty())
    }
}

impl ConstantField {
    pub fn build_field(&self) -> Field {
        Field { kind: self.format.kind.or(ValueType::String), ..self.format.build_field(&self.name) }
    }
}

impl StepLogic for Constant {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.extend(self.iter_named_fields().map(ConstantField::build_field));
    }
}
