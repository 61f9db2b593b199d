use super::system_info_kind::SystemInfoKind;
use crate::steps::prelude::*;

/// Adds the current time, relative dates, arguments or run metadata. Without input, it outputs one row.
#[derive(Clone, Debug, Step)]
#[step(id = "SystemInfo", name = "Get system info", name_zh = "获取系统信息", family = Input, icon = LuInfo, input = Optional)]
pub struct SystemInfo {
    /// The fields to add.
    #[setting(xml = "fields/field")]
    pub fields: Vec<SystemField>,
}

#[derive(Clone, Debug, Settings)]
pub struct SystemField {
    /// The name of the field.
    pub name: NewField,
    /// The kind of value to generate.
    #[setting(xml = "type", label = "Value", new = "system date (fixed)")]
    pub info_kind: SystemInfoKind,
}

impl StepLogic for SystemInfo {
    fn derive_fields(&self, row: &mut Fields, _: &mut FieldContext<'_>) {
        row.extend(self.fields.iter().map(|spec| match spec.info_kind.get_value_type() {
            ValueType::Integer => Field::new(&spec.name, ValueType::Integer).with_size(10, 0),
            kind => Field::new(&spec.name, kind),
        }));
    }
}
