use super::called::CalledTransformation;
use super::execution::Execution;
use crate::names::is_same_name;
use crate::steps::Callee;
use crate::steps::prelude::*;

/// Runs another transformation for each row, or for each group of rows.
#[derive(Clone, Debug, Step)]
#[step(id = "TransExecutor", name = "Transformation executor", family = Flow, icon = LuCirclePlay)]
#[step(new_xml = "<specification_method>filename</specification_method>")]
pub struct TransExecutor {
    pub called: CalledTransformation,
    /// The step that receives a copy of this step's input rows.
    #[setting(xml = "executors_output_step", label = "Send input rows to", hop = "input rows", lenient)]
    pub input_target: TargetStep,
    pub execution: Execution,
}

impl TransExecutor {
    pub fn build_file_field(&self) -> Field {
        Field::new(&self.execution.file_field, ValueType::String)
    }
}

impl StepLogic for TransExecutor {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        let target = cx.get_target();
        if let Some(fields) = self.execution.build_target_fields(target, self.build_file_field()) {
            cx.clear_fields(row);
            row.extend(fields);
        }
        // Result rows keep their actual fields, regardless of the listed ones.
        if is_same_name(target, &self.execution.rows_target) {
            cx.mark_incomplete();
        }
    }

    fn get_callee(&self) -> Option<Callee> {
        Some(self.called.to_callee())
    }
}
