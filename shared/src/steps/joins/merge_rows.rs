use crate::steps::prelude::*;

/// Compares old rows with new ones by key, and flags each as `identical`, `changed`, `new` or `deleted`. An input
/// that is not in key order is sorted first.
#[derive(Clone, Debug, Step)]
#[step(id = "MergeRows", name = "Merge rows (diff)", name_zh = "合并记录", family = Joins, icon = LuDiff, input = Separate)]
pub struct MergeRows {
    /// The step with the old rows. Their values are output only for deleted rows.
    #[setting(label = "Reference rows", hop = "reference", required)]
    pub reference: SourceStep,
    /// The step with the new rows, which must have the same fields.
    #[setting(label = "Compare rows", hop = "compare", required)]
    pub compare: SourceStep,
    /// The output field for the flag.
    #[setting(new = "flagfield", required)]
    pub flag_field: NewField,
    /// The key fields by which rows are matched.
    #[setting(xml = "keys/key", item_label = "Field", source = "reference")]
    pub keys: Vec<InputField>,
    /// The fields in which a difference makes a row `changed`.
    #[setting(xml = "values/value", item_label = "Field", source = "compare", label = "Values to compare", unordered)]
    pub values: Vec<InputField>,
}

impl StepLogic for MergeRows {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        let step = if cx.find_source_fields(&self.reference).is_some() { &self.reference } else { &self.compare };
        cx.append_source_fields(row, step);
        row.push(Field::new(&self.flag_field, ValueType::String));
    }
}
