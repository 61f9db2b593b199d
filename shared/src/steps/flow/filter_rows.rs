use crate::steps::prelude::*;

/// Forwards the rows that satisfy a condition, or routes true and false rows to different steps.
#[derive(Clone, Debug, Step)]
#[step(id = "FilterRows", name = "Filter rows", name_zh = "过滤记录", family = Flow, icon = LuFunnel)]
pub struct FilterRows {
    /// Parts are combined from left to right: AND does not bind tighter than OR.
    #[setting(xml = "compare/condition")]
    pub condition: Condition,
    /// The step that receives the rows that satisfy the condition. If neither target step is set, they go to every next
    /// step.
    #[setting(xml = "send_true_to", label = "Send true rows to", hop = "true")]
    pub true_step: TargetStep,
    /// The step that receives the other rows.
    #[setting(xml = "send_false_to", label = "Send false rows to", hop = "false")]
    pub false_step: TargetStep,
    /// The list of comparisons that Kettle 2 wrote instead of a condition.
    #[setting(xml = "compare/key", item = "name", label = "A condition saved by Kettle 2", hidden, unsupported)]
    pub old_keys: Vec<String>,
}

impl StepLogic for FilterRows {}
