use super::rows_from_result::ExpectedField;
use crate::steps::prelude::*;

/// Outputs the rows that a Single threader step sends to this transformation.
#[derive(Clone, Debug, Step)]
#[step(id = "Injector", name = "Injector", name_zh = "记录注射", family = Input, icon = LuSyringe, input = Optional)]
pub struct Injector {
    /// The expected fields, used at design time. At run time, the rows keep their actual fields.
    #[setting(xml = "fields/field")]
    pub fields: Vec<ExpectedField>,
}

impl StepLogic for Injector {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if row.is_empty() {
            cx.mark_incomplete();
            row.extend(self.fields.iter().map(ExpectedField::build_field));
        }
    }
}
