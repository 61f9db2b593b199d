use crate::steps::prelude::*;

/// Makes a field null where it has a given value.
#[derive(Clone, Debug, Step)]
#[step(id = "NullIf", name = "Null if", name_zh = "设置值为NULL", family = Utility, icon = LuCircleOff)]
pub struct NullIf {
    /// A field may be listed several times.
    #[setting(xml = "fields/field", unordered)]
    pub fields: Vec<NullValue>,
}

#[derive(Clone, Debug, Settings)]
pub struct NullValue {
    /// The field to test.
    #[setting(label = "Field", required)]
    pub name: InputField,
    /// The value that becomes null, written in the field's format.
    pub value: String,
}

impl StepLogic for NullIf {}
