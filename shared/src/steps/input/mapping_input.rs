use super::rows_from_result::ExpectedField;
use crate::steps::prelude::*;

/// Receives the rows of the Mapping step that runs this transformation.
#[derive(Clone, Debug, Step)]
#[step(id = "MappingInput", name = "Mapping input specification", name_zh = "映射输入规范", family = Input, icon = LuLogIn)]
#[step(input = None)]
pub struct MappingInput {
    /// The fields that this transformation uses. Other fields are passed through.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ExpectedField>,
    /// Put the listed fields first, followed by the others sorted by name. All listed fields must be in the input.
    #[setting(xml = "fields/select_unspecified", label = "Order the fields")]
    pub orders_fields: bool,
}

impl StepLogic for MappingInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.mark_incomplete();
        if row.is_empty() {
            row.extend(self.fields.iter().map(ExpectedField::build_field));
        }
    }
}
