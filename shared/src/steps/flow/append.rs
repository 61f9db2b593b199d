use crate::steps::prelude::*;

/// Outputs all rows of one step, then all rows of another. Both must have the same fields.
#[derive(Clone, Debug, Step)]
#[step(id = "Append", name = "Append streams", name_zh = "追加流", family = Flow, icon = LuListEnd, input = Separate)]
pub struct Append {
    /// The step whose rows come first.
    #[setting(xml = "head_name", label = "First step", hop = "first", required)]
    pub head: SourceStep,
    /// The step whose rows follow.
    #[setting(xml = "tail_name", label = "Second step", hop = "second", required)]
    pub tail: SourceStep,
}

impl StepLogic for Append {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.append_source_fields(row, &self.head);
    }
}
