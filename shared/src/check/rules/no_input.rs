use super::prelude::*;
use crate::steps::InputMode;

pub(super) const RULE: Rule = Rule {
    code: "no-input",
    explanation: "The step needs input rows, and has no enabled incoming hop. For example, Add constants adds fields \
        to rows; Generate rows creates them.",
    check: Check::Step(check_has_input),
};

fn check_has_input(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    let requires_input = summary
        .step_type()
        .is_some_and(|step_type| matches!(step_type.input, InputMode::Required | InputMode::Separate));
    if requires_input && cx.input_schemas.is_empty() {
        let advice = if cx.has_type(&["Constant"]) { "; to make a row of constants, use Generate rows" } else { "" };
        cx.report_warning(
            RULE.code,
            "",
            format!("this step has no enabled incoming hop, so it outputs no rows{advice}"),
        );
    }
}
