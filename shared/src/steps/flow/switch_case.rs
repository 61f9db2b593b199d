use crate::steps::prelude::*;

/// Sends each row to the steps whose case its field matches.
#[derive(Clone, Debug, Step)]
#[step(id = "SwitchCase", name = "Switch / case", family = Flow, icon = LuSplit)]
pub struct SwitchCase {
    /// The field to switch on.
    #[setting(xml = "fieldname", required)]
    pub field: InputField,
    /// A row is sent to every case with its value. A case without a value matches nulls.
    #[setting(xml = "cases/case")]
    pub cases: Vec<Case>,
    /// The step that receives rows that match no case. Without one they are dropped.
    #[setting(xml = "default_target_step", label = "Default target step", hop = "default", lenient)]
    pub default_step: TargetStep,
    /// Select the first case whose value is a substring of the field's text.
    #[setting(xml = "use_contains", label = "Use string contains comparison")]
    pub contains: bool,

    /// The type in which the field and the case values are compared.
    #[setting(section = "Case values", xml = "case_value_type", label = "Type", new = "String")]
    pub kind: ValueType,
    /// The number or date mask of the case values.
    #[setting(xml = "case_value_format", label = "Format")]
    pub mask: Mask,
    /// The decimal separator.
    #[setting(xml = "case_value_decimal")]
    pub decimal: String,
    /// The thousands separator.
    #[setting(xml = "case_value_group")]
    pub group: String,
}

#[derive(Clone, Debug, Settings)]
pub struct Case {
    /// The value to match. Variables are not expanded.
    pub value: String,
    /// The step that receives the matching rows.
    #[setting(label = "Step", hop = "case", required)]
    pub target_step: TargetStep,
}

impl StepLogic for SwitchCase {}
