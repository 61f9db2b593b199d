use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "misplaced-constant",
    explanation: "Add constants and Generate rows keep a field's value in <nullif>. Kettle ignores <value>, and the \
        field is null.",
    check: Check::Settings(check_constant_tags),
};

fn check_constant_tags(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    if !cx.has_type(&["Constant", "RowGenerator"]) {
        return;
    }
    for (row_index, field) in
        cx.step.element.find_all("fields/field").enumerate().filter(|(_, field)| field.find_text("nullif").is_none())
    {
        let Some(value) = field.find_text("value") else { continue };
        let path = format!("fields/field[{row_index}]/value");
        let edits = vec![
            Edit::set(cx.step_index, format!("fields/field[{row_index}]/nullif"), value),
            Edit::Remove { target: Target::Step(cx.step_index), path: path.clone() },
        ];
        let message =
            format!("\"{}\" will be null: Kettle reads its value from <nullif>, not <value>", field.get_string("name"));
        cx.report_warning(RULE.code, &path, message).suggest_fix("move the value to <nullif>", Edit::Batch(edits));
    }
}
