use crate::expression::java;
use crate::steps::prelude::*;

/// Forwards the rows for which a Java expression is true, or routes true and false rows to different steps.
#[derive(Clone, Debug, Step)]
#[step(id = "JavaFilter", name = "Java filter", name_zh = "根据Java代码过滤记录", family = Flow, icon = LuFunnel)]
pub struct JavaFilter {
    /// A Boolean expression.
    #[setting(language = "java", new = "true", variables, required)]
    pub condition: Code,
    /// The step that receives the rows for which the condition is true. Set both target steps or neither.
    #[setting(xml = "send_true_to", label = "Send true rows to", hop = "true")]
    pub true_step: TargetStep,
    /// The step that receives the other rows.
    #[setting(xml = "send_false_to", label = "Send false rows to", hop = "false")]
    pub false_step: TargetStep,
}

impl StepLogic for JavaFilter {
    fn list_java_classes(&self) -> Vec<String> {
        crate::steps::common::expressions::list_expression_classes(&[self.condition.as_str()])
    }

    fn check(&self, cx: &mut CheckContext<'_>) {
        // A variable may contain any part of the expression, and may be set only at run time.
        if !self.condition.is_empty() && !self.condition.contains("${") && !self.condition.contains("%%") {
            crate::steps::common::expressions::check_expression(
                java::parse(&self.condition),
                "condition",
                &Default::default(),
                cx,
            );
        }
    }
}
