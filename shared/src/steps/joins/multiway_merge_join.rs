use crate::steps::prelude::*;

/// Joins the rows of any number of steps that have equal keys. An input that is not in key order is sorted first.
#[derive(Clone, Debug, Step)]
#[step(id = "MultiwayMergeJoin", name = "Multiway merge join", family = Joins, icon = LuCombine, input = Separate)]
pub struct MultiwayMergeJoin {
    /// The input steps, in the order of their fields in the output. A step whose hop is disabled is ignored.
    #[setting(xml = "step", numbered = "number_input", item_label = "Step")]
    pub steps: Vec<SourceStep>,
    /// The comma-separated key fields of each input step, in the same order.
    #[setting(xml = "keys/key", item_label = "Fields")]
    pub keys: Vec<String>,
    /// Whether a key must be in every input, or in any.
    #[setting(new = "INNER", required)]
    pub join_type: Option<MultiwayJoinType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum MultiwayJoinType {
    #[choice(code = "INNER")]
    Inner,
    #[choice(code = "FULL OUTER")]
    FullOuter,
}

impl StepLogic for MultiwayMergeJoin {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        for step in &self.steps {
            if cx.find_source_fields(step).is_some() {
                cx.append_source_fields(row, step);
            }
        }
    }
}
