use crate::steps::prelude::*;

/// Adds the values of variables as fields. Without input, it outputs one row.
#[derive(Clone, Debug, Step)]
#[step(id = "GetVariable", name = "Get variables", name_zh = "获取变量", family = Input, icon = LuVariable, input = Optional)]
pub struct GetVariable {
    /// The fields to add.
    #[setting(xml = "fields/field")]
    pub fields: Vec<VariableField>,
}

#[derive(Clone, Debug, Settings)]
pub struct VariableField {
    /// Text with variables, such as `${CITY}`. An undefined variable is not expanded.
    pub variable: Templated,
    pub field: FieldSpec,
}

impl StepLogic for GetVariable {
    /// A field with no length gets that of the step's longest value (GetVariableMeta).
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let named_specs = self.fields.iter().filter(|spec| !spec.variable.is_empty());
        let max_length =
            named_specs.map(|spec| crate::value::count_utf16_units(&spec.variable.resolve(cx.variables)) as i32).max();
        for spec in &self.fields {
            let field = spec.field.build_field();
            let length = if field.length < 0 { max_length.unwrap_or(-1) } else { field.length };
            row.push(Field { kind: field.kind.or(ValueType::String), length, ..field });
        }
    }
}
