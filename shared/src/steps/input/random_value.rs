use crate::steps::prelude::*;

/// Adds random numbers, strings or UUIDs. Without input, it outputs one row.
#[derive(Clone, Debug, Step)]
#[step(id = "RandomValue", name = "Generate random value", name_zh = "生成随机数", family = Input, icon = LuDices, input = Optional)]
pub struct RandomValue {
    /// The fields to add.
    #[setting(xml = "fields/field")]
    pub fields: Vec<RandomField>,
}

#[derive(Clone, Debug, Settings)]
pub struct RandomField {
    /// The name of the field.
    pub name: NewField,
    /// The kind of value to generate.
    #[setting(xml = "type", new = "random uuid4")]
    pub value: RandomValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum RandomValueKind {
    #[choice(code = "-")]
    None,
    #[choice(code = "random number", label = "A Number from 0 up to 1")]
    Number,
    #[choice(code = "random integer", label = "A 32-bit Integer")]
    Integer,
    #[choice(code = "random string", label = "Up to 13 letters and digits")]
    Text,
    #[choice(code = "random uuid", label = "A time-based UUID")]
    TimeUuid,
    #[choice(code = "random uuid4", label = "A random UUID")]
    Uuid,
    #[choice(code = "random machmacmd5", label = "32 hex digits")]
    HmacMd5,
    #[choice(code = "random machmacsha1", label = "40 hex digits")]
    HmacSha1,
}

impl StepLogic for RandomValue {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.extend(self.fields.iter().map(|spec| {
            let (kind, length, precision) = match spec.value {
                RandomValueKind::None => (ValueType::None, -1, -1),
                RandomValueKind::Number => (ValueType::Number, 10, 5),
                RandomValueKind::Integer => (ValueType::Integer, 10, 0),
                RandomValueKind::Text => (ValueType::String, 13, 0),
                RandomValueKind::TimeUuid | RandomValueKind::Uuid => (ValueType::String, 36, 0),
                RandomValueKind::HmacMd5 | RandomValueKind::HmacSha1 => (ValueType::String, 100, 0),
            };
            Field::new(&spec.name, kind).with_size(length, precision)
        }));
    }
}
