use crate::steps::prelude::*;

/// Turns each run of adjacent rows with equal group fields into one row, with a field for each value of a key.
#[derive(Clone, Debug, Step)]
#[step(id = "Denormaliser", name = "Row denormaliser", name_zh = "列转行", family = Transform, icon = LuColumns3)]
pub struct Denormaliser {
    /// The field whose value selects the target field.
    #[setting(required)]
    pub key_field: InputField,
    /// Sort by these first. All other fields keep the values of the group's last row.
    #[setting(xml = "group/field", item = "name", item_label = "Field", label = "Group fields")]
    pub group: Vec<InputField>,
    /// The new fields.
    #[setting(xml = "fields/field", label = "Target fields")]
    pub targets: Vec<TargetField>,
}

#[derive(Clone, Debug, Settings)]
pub struct TargetField {
    /// The name of the new field.
    #[setting(xml = "target_name", required)]
    pub name: NewField,
    /// The field that supplies the value. It is removed from the row.
    #[setting(xml = "field_name", required)]
    pub value_field: InputField,
    /// The key value that selects this target field.
    pub key_value: Templated,
    /// The type that values are converted to.
    #[setting(xml = "target_type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// How to aggregate several rows with the same key.
    #[setting(xml = "target_aggregation_type")]
    pub aggregation: PivotAggregation,
    /// The new field's mask. For a date, it also reads the value's text.
    #[setting(xml = "target_format")]
    pub format: Mask,
    /// The length in characters or digits, or -1 for unspecified.
    #[setting(xml = "target_length", absent = -1)]
    pub length: i32,
    /// The number of fractional digits, or -1 for unspecified.
    #[setting(xml = "target_precision", absent = -1)]
    pub precision: i32,
    /// The decimal separator.
    #[setting(xml = "target_decimal_symbol")]
    pub decimal: String,
    /// The thousands separator.
    #[setting(xml = "target_grouping_symbol")]
    pub grouping: String,
    /// The currency symbol, which replaces ¤ in the mask.
    #[setting(xml = "target_currency_symbol")]
    pub currency: String,
    /// Kettle does not use this.
    #[setting(xml = "target_null_string", tuning, hidden)]
    pub null_if: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum PivotAggregation {
    #[choice(code = "-")]
    Last,
    #[choice(code = "SUM")]
    Sum,
    #[choice(code = "AVERAGE")]
    Average,
    #[choice(code = "MIN")]
    Minimum,
    #[choice(code = "MAX")]
    Maximum,
    #[choice(code = "COUNT_ALL", label = "Number of rows")]
    Count,
    #[choice(code = "CONCAT_COMMA", label = "Concatenate with commas")]
    ConcatWithCommas,
}

impl TargetField {
    pub fn build_field(&self) -> Field {
        let build_field =
            Field::new(&self.name, self.kind).with_size(self.length, self.precision).with_mask(&self.format);
        build_field.with_symbols(&self.decimal, &self.grouping, &self.currency)
    }
}

impl StepLogic for Denormaliser {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        let build_target_field = |target: &TargetField| {
            target
                .build_field()
                .with_sql_timestamp(row.find(&target.value_field).is_some_and(Field::holds_sql_timestamps))
        };
        let new_fields: Vec<_> = self.targets.iter().map(build_target_field).collect();
        crate::steps::common::fields::remove_fields(
            row,
            self.targets.iter().map(|target| &target.value_field).chain([&self.key_field]),
        );
        row.extend(new_fields);
    }
}
