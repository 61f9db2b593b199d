use super::prelude::*;
use crate::sql::tokenize;

pub(super) const RULE: Rule = Rule {
    code: "sql-variables-off",
    explanation: "SQL names a variable, but the step's variable substitution is off. The database gets the text \
        ${NAME}.",
    check: Check::Settings(check_sql_substitution),
};

/// The type id, the tag that enables its variable substitution, and that tag's enabled value.
const SUBSTITUTION_FLAGS: [(&str, &str, &str); 5] = [
    ("TableInput", "variables_active", "Y"),
    ("ExecSQL", "replace_variables", "Y"),
    ("DBJoin", "replace_vars", "Y"),
    ("DynamicSQLRow", "replace_vars", "Y"),
    ("SQL", "useVariableSubstitution", "T"),
];

fn check_sql_substitution(cx: &mut CheckContext<'_>, _summary: &StepSummary) {
    let Some((_, flag_tag, enabled_value)) = SUBSTITUTION_FLAGS.iter().find(|(type_id, ..)| cx.has_type(&[type_id]))
    else {
        return;
    };
    if cx.step.element.get_string(flag_tag).eq_ignore_ascii_case(enabled_value) {
        return;
    }
    let sql = cx.step.element.get_string("sql");
    if let Some(name) = tokenize(&sql).iter().find_map(|token| find_unix_variable(token.text)) {
        let edit = Edit::set(cx.step_index, *flag_tag, *enabled_value);
        let message = format!("the SQL names ${{{name}}}, but variable substitution is off");
        cx.report_warning(RULE.code, "sql", message).suggest_fix("turn substitution on", edit);
    }
}
