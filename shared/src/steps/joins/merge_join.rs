use crate::steps::prelude::*;

/// Joins the rows of two steps that have equal keys. An input that is not in key order is sorted first.
#[derive(Clone, Debug, Step)]
#[step(id = "MergeJoin", name = "Merge join", name_zh = "记录集连接", family = Joins, icon = LuMerge, input = Separate)]
pub struct MergeJoin {
    /// The step whose fields come first.
    #[setting(xml = "step1", label = "First step", hop = "first", required)]
    pub first: SourceStep,
    /// The step whose fields follow. A duplicate field name gets the suffix `_1`.
    #[setting(xml = "step2", label = "Second step", hop = "second", required)]
    pub second: SourceStep,
    /// The join type. An outer join keeps unmatched rows and fills the other side with nulls.
    #[setting(new = "INNER", required)]
    pub join_type: Option<JoinType>,
    /// The key fields of the first step. Null matches null.
    #[setting(xml = "keys_1/key", item_label = "Field", source = "first", label = "Keys of the first step")]
    pub first_keys: Vec<InputField>,
    /// The key fields of the second step, in the same order.
    #[setting(xml = "keys_2/key", item_label = "Field", source = "second", label = "Keys of the second step")]
    pub second_keys: Vec<InputField>,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum JoinType {
    #[choice(code = "INNER")]
    Inner,
    #[choice(code = "LEFT OUTER")]
    LeftOuter,
    #[choice(code = "RIGHT OUTER")]
    RightOuter,
    #[choice(code = "FULL OUTER")]
    FullOuter,
}

impl StepLogic for MergeJoin {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.append_source_fields(row, &self.first);
        cx.append_source_fields(row, &self.second);
    }
}
