use crate::steps::prelude::*;

/// Replaces nulls: in every field, in listed fields, or in fields of listed types.
#[derive(Clone, Debug, Step)]
#[step(id = "IfNull", name = "If field value is null", name_zh = "替换NULL值", family = Utility, icon = LuCircleDashed, error_hop)]
pub struct IfNull {
    /// Replace nulls only in the listed fields.
    #[setting(xml = "selectFields", label = "Select fields")]
    pub by_field: bool,
    /// The replacement for each field.
    #[setting(xml = "fields/field", when = "by_field")]
    pub fields: Vec<FieldDefault>,
    /// Replace nulls only in fields of the listed types.
    #[setting(xml = "selectValuesType", label = "Select value type", when = "!by_field")]
    pub by_type: bool,
    /// The replacement for each type.
    #[setting(xml = "valuetypes/valuetype", when = "by_type & !by_field")]
    pub types: Vec<TypeDefault>,
    /// The replacement in every field.
    #[setting(xml = "replaceAllByValue", label = "Replace with", when = "!by_type & !by_field")]
    pub value: Templated,
    /// The mask that parses the replacement for Date and Timestamp fields.
    #[setting(xml = "replaceAllMask", label = "Date format", variables, when = "!by_type & !by_field")]
    pub mask: Mask,
    /// Replace nulls in String fields with an empty string.
    #[setting(xml = "setEmptyStringAll", when = "!by_type & !by_field")]
    pub set_empty_string: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct FieldDefault {
    /// The field to test.
    #[setting(label = "Field", required)]
    pub name: InputField,
    pub default: NullReplacement,
    /// Output an empty string instead of the replacement.
    #[setting(xml = "set_empty_string")]
    pub set_empty_string: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct TypeDefault {
    /// The type of the fields to test.
    #[setting(xml = "name", label = "Type", new = "String")]
    pub kind: ValueType,
    pub default: NullReplacement,
    /// Output an empty string instead of the replacement.
    #[setting(xml = "set_type_empty_string")]
    pub set_empty_string: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct NullReplacement {
    /// The value that replaces null.
    #[setting(label = "Replace with")]
    pub value: Templated,
    /// The mask that parses the replacement. If blank, the field's mask is used.
    #[setting(label = "Format", variables)]
    pub mask: Mask,
}

impl StepLogic for IfNull {}
