use crate::steps::common::fields::copy_source_field;
use crate::steps::prelude::*;

/// Adds fields from the row of a lookup step that has the same key. If several rows match, the last one applies.
#[derive(Clone, Debug, Step)]
#[step(id = "StreamLookup", name = "Stream lookup", name_zh = "流查询", family = Lookup, icon = LuTextSearch)]
pub struct StreamLookup {
    /// The step whose rows are looked up. All of them are read first.
    #[setting(xml = "from", label = "Lookup step", hop = "lookup", required)]
    pub source: SourceStep,
    /// The lookup keys. They are compared case-sensitively, and null matches null.
    #[setting(xml = "lookup/key")]
    pub keys: Vec<LookupKey>,
    /// The fields to add.
    #[setting(xml = "lookup/value", label = "Fields to add")]
    pub values: Vec<LookupValue>,

    /// Kettle serializes the lookup rows to save memory. An empty string then does not match null.
    #[setting(section = "Kettle's storage", xml = "preserve_memory", new = true)]
    pub preserve_memory: bool,
    /// Kettle stores the lookup rows in a sorted list. A key that was sorted case-insensitively upstream then matches
    /// case-insensitively.
    #[setting(when = "preserve_memory")]
    pub sorted_list: bool,
    /// There is exactly one key and one field to add, both Integers.
    #[setting(when = "preserve_memory & !sorted_list")]
    pub integer_pair: bool,
    /// Kettle does not use this.
    #[setting(tuning, hidden)]
    pub input_sorted: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct LookupKey {
    /// A field of the main input. It is converted to the type of the lookup field.
    #[setting(xml = "name", required)]
    pub field: InputField,
    /// The field of the lookup step that it must equal.
    #[setting(xml = "field", source = "source", required)]
    pub lookup_field: InputField,
}

#[derive(Clone, Debug, Settings)]
pub struct LookupValue {
    /// A field of the lookup step.
    #[setting(xml = "name", source = "source", required)]
    pub field: InputField,
    /// The name of the output field. If empty, the name is unchanged.
    #[setting(xml = "rename")]
    pub new_name: NewField,
    /// The value for a row with no match.
    pub default: String,
    /// The type of the default value, and of the field if the lookup step outputs no rows.
    #[setting(xml = "type", label = "Type", new = "String")]
    pub kind: ValueType,
}

impl StepLogic for StreamLookup {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let source = cx.find_source_fields(&self.source);
        let is_serialized = self.preserve_memory && !self.sorted_list;
        let new_fields =
            self.values.iter().map(|value| copy_source_field(source, &value.field, &value.new_name, value.kind));
        row.extend(new_fields.map(|field| Field { sql_timestamp: field.sql_timestamp && !is_serialized, ..field }));
    }
}
