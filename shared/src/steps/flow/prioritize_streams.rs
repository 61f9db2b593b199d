use crate::steps::prelude::*;

/// Outputs all rows of each listed step in turn. All must have the same fields.
#[derive(Clone, Debug, Step)]
#[step(id = "PrioritizeStreams", name = "Prioritize streams", name_zh = "数据流优先级排序", family = Flow)]
#[step(icon = LuListOrdered, input = Separate)]
pub struct PrioritizeStreams {
    /// The steps to read, in order.
    #[setting(xml = "steps/step", item = "name", item_label = "Step")]
    pub steps: Vec<SourceStep>,
}

impl StepLogic for PrioritizeStreams {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if let Some(first_step) = self.steps.first() {
            cx.clear_fields(row);
            cx.append_source_fields(row, first_step);
        }
    }
}
