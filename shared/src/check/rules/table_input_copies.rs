use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "table-input-copies",
    explanation: "Each copy of a Table input runs the whole query, so several copies repeat every row.",
    check: Check::Step(check_query_copies),
};

fn check_query_copies(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    if !cx.has_type(&["TableInput"]) || !cx.input_schemas.is_empty() {
        return;
    }
    let copy_count = cx.variables.substitute(&cx.step.copies()).trim().parse().unwrap_or(1);
    let is_query_partitioned = summary.variable_names.iter().any(|name| name.starts_with("Internal.Step."));
    if copy_count > 1 && !is_query_partitioned {
        let edit = Edit::SetCopies { step: cx.step_index, copies: "1".into() };
        let message =
            format!("each of the {copy_count} copies runs the whole query, so every row comes {copy_count} times");
        cx.report_warning(RULE.code, "copies", message).suggest_fix("run one copy", edit);
    }
}
