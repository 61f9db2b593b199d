use crate::steps::prelude::*;

/// Adds values of the previous row, which are null in the first row. Kettle has deprecated it in favour of Analytic
/// query.
#[derive(Clone, Debug, Step)]
#[step(
    id = "GetPreviousRowField",
    name = "Get previous row fields (deprecated)",
    name_zh = "获取上一次的记录 (deprecated)"
)]
#[step(family = Transform, icon = LuArrowUpFromLine, error_hop)]
pub struct GetPreviousRowField {
    /// The fields to add.
    #[setting(xml = "fields/field")]
    pub fields: Vec<PreviousField>,
}

#[derive(Clone, Debug, Settings)]
pub struct PreviousField {
    /// The field to read from the previous row.
    #[setting(xml = "in_stream_name", required)]
    pub field: InputField,
    /// The output field for the value.
    #[setting(xml = "out_stream_name", variables, required)]
    pub result: NewField,
}

impl StepLogic for GetPreviousRowField {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        for PreviousField { field, result } in &self.fields {
            let source = row.find(field).cloned().unwrap_or_else(|| Field::new("", ValueType::String));
            let field =
                Field::new(result.resolve(cx.variables), source.kind).with_size(source.length, source.precision);
            row.push(field.with_mask(source.mask));
        }
    }
}
