use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "swapped-key",
    explanation: "In a key of Insert / update, Update or Delete, <name> is the input field and <field> is the \
        table's column. In an updated value, <name> is the column and <rename> the field.",
    check: Check::Step(check_key_order),
};

fn check_key_order(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    if !cx.has_type(&["InsertUpdate", "Update", "Delete", "SynchronizeAfterMerge"]) {
        return;
    }
    for (row_path, field_tag, column_tag) in [("lookup/key", "name", "field"), ("lookup/value", "rename", "name")] {
        for (index, row) in cx.step.element.find_all(row_path).enumerate() {
            let field = row.get_string(field_tag);
            let column = row.get_string(column_tag);
            if field.is_empty() || cx.input.fields.find(&field).is_some() || cx.input.fields.find(&column).is_none() {
                continue;
            }
            let build_path = |tag| format!("{row_path}[{index}]/{tag}");
            let message =
                format!("the field and the column look swapped: \"{column}\" arrives, and \"{field}\" does not");
            let swap_edit = Edit::Batch(vec![
                Edit::set(cx.step_index, build_path(field_tag), column),
                Edit::set(cx.step_index, build_path(column_tag), field),
            ]);
            cx.report(get_severity(cx.input.is_complete), RULE.code, &build_path(field_tag), message)
                .suggest_fix("swap them", swap_edit);
        }
    }
}
