use crate::steps::prelude::*;

/// Adds the name of the range that a number falls in.
#[derive(Clone, Debug, Step)]
#[step(id = "NumberRange", name = "Number range", name_zh = "数值范围", family = Transform, icon = LuRuler, error_hop)]
pub struct NumberRange {
    /// The field that contains the number.
    #[setting(xml = "inputField", required)]
    pub field: InputField,
    /// The output field for the range's name.
    #[setting(xml = "outputField", new = "range")]
    pub new_field: NewField,
    /// The result for null, and for a number in no range.
    #[setting(xml = "fallBackValue", new = "unknown")]
    pub default: String,
    /// A number in several ranges gets all their names, joined with commas.
    #[setting(xml = "rules/rule")]
    pub ranges: Vec<NamedRange>,
}

#[derive(Clone, Debug, Settings)]
pub struct NamedRange {
    /// The lower bound, inclusive.
    #[setting(xml = "lower_bound", absent = "-1.7976931348623157E308", new = "0.0")]
    pub lower_bound: f64,
    /// The upper bound, exclusive.
    #[setting(xml = "upper_bound", absent = "1.7976931348623157E308", new = "10.0")]
    pub upper_bound: f64,
    /// The range's name.
    pub value: String,
}

impl StepLogic for NumberRange {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.push(Field::new(&self.new_field, ValueType::String).with_size(255, -1));
    }
}
