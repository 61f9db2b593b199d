use super::prelude::*;
use crate::support::parse_copy_count;

pub(super) const RULE: Rule = Rule {
    code: "invalid-copies",
    explanation: "A step's number of copies is not a whole number from 1 to 256, so the run does not start.",
    check: Check::Step(check_copy_count),
};

fn check_copy_count(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    let text = cx.step.copies();
    if !has_variable(&text)
        && cx.step.partitioning().is_none()
        && let Err(message) = parse_copy_count(&text)
    {
        let edit = Edit::SetCopies { step: cx.step_index, copies: "1".into() };
        cx.report_error(RULE.code, "copies", message).suggest_fix("run one copy", edit);
    }
}
