use crate::steps::prelude::*;

/// Outputs the result rows of the previous entry, or the rows that an executor step passed in.
#[derive(Clone, Debug, Step)]
#[step(id = "RowsFromResult", name = "Get rows from result", name_zh = "从结果获取记录", family = Input, icon = LuLogIn)]
#[step(input = None)]
pub struct RowsFromResult {
    /// The expected fields, used at design time. At run time, the rows keep their actual fields.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ExpectedField>,
}

#[derive(Clone, Debug, Settings)]
pub struct ExpectedField {
    /// The name of the field.
    pub name: NewField,
    /// The type of its values.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The length in characters or digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub length: i32,
    /// The number of fractional digits, or -1 for unspecified.
    #[setting(absent = -1)]
    pub precision: i32,
}

impl ExpectedField {
    pub fn build_field(&self) -> Field {
        Field::new(&self.name, self.kind).with_size(self.length, self.precision)
    }
}

impl StepLogic for RowsFromResult {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.mark_incomplete();
        row.extend(self.fields.iter().map(ExpectedField::build_field));
    }
}
