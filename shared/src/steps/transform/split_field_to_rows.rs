use crate::steps::prelude::*;

/// Splits a string at a delimiter and outputs one row per substring, including empty ones.
#[derive(Clone, Debug, Step)]
#[step(id = "SplitFieldToRows3", name = "Split field to rows", name_zh = "列拆分为多行", family = Transform, icon = LuUnfoldVertical)]
pub struct SplitFieldToRows {
    /// A String field.
    #[setting(xml = "splitfield", label = "Field to split", variables, required)]
    pub field: InputField,
    /// The delimiter between substrings.
    #[setting(new = ";")]
    pub delimiter: Templated,
    /// The delimiter is a regular expression, in Java's syntax.
    #[setting(xml = "delimiter_is_regex", label = "Regular expression")]
    pub is_regex: bool,
    /// The output field for each substring.
    #[setting(xml = "newfield", required)]
    pub new_field: NewField,
    /// Number the substrings from 1.
    #[setting(xml = "rownum", label = "Add row number")]
    pub numbers_rows: bool,
    /// The output field for the row number.
    #[setting(xml = "rownum_field", label = "Row number field", when = "numbers_rows", variables, required)]
    pub number_field: NewField,
    /// Start at 1 again for each input row.
    #[setting(xml = "resetrownumber", label = "Reset row number", when = "numbers_rows", new = true)]
    pub resets_number: bool,
}

impl StepLogic for SplitFieldToRows {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        row.push(Field::new(&self.new_field, ValueType::String));
        if self.numbers_rows {
            row.push(Field::new(self.number_field.resolve(cx.variables), ValueType::Integer).with_size(10, 0));
        }
    }
}
