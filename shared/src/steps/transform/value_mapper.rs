use crate::steps::prelude::*;
use crate::value::count_utf16_units;

/// Maps each listed value of a field to another value.
#[derive(Clone, Debug, Step)]
#[step(id = "ValueMapper", name = "Value mapper", name_zh = "值映射", family = Transform, icon = LuArrowRightLeft)]
pub struct ValueMapper {
    /// The field to map. Non-String values are matched as 1, 1.0 or Y, regardless of their format.
    #[setting(xml = "field_to_use", required)]
    pub field: InputField,
    /// A new field for the result. If blank, the result replaces the value.
    #[setting(xml = "target_field")]
    pub new_field: NewField,
    /// The result for a value that is not listed and not null.
    #[setting(xml = "non_match_default")]
    pub default: String,
    /// The mappings. If two have the same source value, the later one applies.
    #[setting(xml = "fields/field")]
    pub values: Vec<Mapping>,
}

#[derive(Clone, Debug, Settings)]
pub struct Mapping {
    /// The exact value to match. Blank matches null.
    #[setting(xml = "source_value")]
    pub source: String,
    /// The target value. Blank is null.
    #[setting(xml = "target_value")]
    pub target: String,
}

impl StepLogic for ValueMapper {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        if self.new_field.is_empty() {
            return crate::steps::common::fields::disable_lazy_conversion(row, &self.field);
        }
        let targets = self.values.iter().map(|mapping| &mapping.target).chain([&self.default]);
        let max_length = targets.filter(|text| !text.is_empty()).map(|text| count_utf16_units(text) as i32).max();
        row.push(Field::new(&self.new_field, ValueType::String).with_size(max_length.unwrap_or(-1), -1));
    }
}
