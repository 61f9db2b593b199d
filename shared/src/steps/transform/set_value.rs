use crate::steps::prelude::*;

/// Overwrites fields with the values of other fields of the same type.
#[derive(Clone, Debug, Step)]
#[step(id = "SetValueField", name = "Set field value", name_zh = "设置字段值", family = Transform, icon = LuCopy, error_hop)]
pub struct SetValueField {
    /// The assignments, in order. Each sees the values written by the preceding ones.
    #[setting(xml = "fields/field")]
    pub fields: Vec<FieldCopy>,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldCopy {
    /// The field to overwrite.
    #[setting(label = "Field", variables, required)]
    pub name: InputField,
    /// The field whose value is copied.
    #[setting(xml = "replaceby", label = "Replace by value from field", variables, required)]
    pub source: InputField,
}

impl StepLogic for SetValueField {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for spec in &self.fields {
            let name = spec.name.resolve(cx.variables);
            crate::steps::common::fields::disable_lazy_conversion(row, &name);
            let sql_timestamp = row.find(&spec.source.resolve(cx.variables)).is_some_and(|field| field.sql_timestamp);
            set_sql_timestamp(row, &name, sql_timestamp);
        }
    }
}

/// Overwrites fields with constants.
#[derive(Clone, Debug, Step)]
#[step(id = "SetValueConstant", name = "Set field value to a constant", name_zh = "将字段值设置为常量")]
#[step(family = Transform, icon = LuPenLine, error_hop)]
pub struct SetValueConstant {
    /// The fields to overwrite. They keep their types.
    #[setting(xml = "fields/field", required)]
    pub fields: Vec<FieldValue>,
    /// Expand variables in the values.
    #[setting(xml = "usevar")]
    pub use_variables: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldValue {
    /// The field to overwrite.
    #[setting(label = "Field", required)]
    pub name: InputField,
    /// The new value. Blank is null.
    #[setting(variables_if = "use_variables")]
    pub value: String,
    /// The mask that parses the value. If blank, the field's mask is used.
    #[setting(label = "Format")]
    pub mask: Mask,
    /// Output an empty string instead of the value.
    #[setting(xml = "set_empty_string")]
    pub set_empty_string: bool,
}

impl StepLogic for SetValueConstant {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        for spec in &self.fields {
            crate::steps::common::fields::disable_lazy_conversion(row, &spec.name);
            set_sql_timestamp(row, &spec.name, false);
        }
    }
}

fn set_sql_timestamp(row: &mut Fields, name: &str, sql_timestamp: bool) {
    if let Some(index) = row.find_index(name) {
        row.set(index, row[index].clone().with_sql_timestamp(sql_timestamp));
    }
}
