use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "variable-not-expanded",
    explanation: "A setting names a variable, but Kettle expands none there, so the text is used literally. Get \
        variables puts a variable's value in a field.",
    check: Check::Settings(check_variable_expansion),
};

fn check_variable_expansion(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    for setting_ref in summary.active_settings.iter().filter(|setting_ref| !setting_ref.setting.tuning) {
        if !matches!(
            setting_ref.setting.get_semantic_type(),
            Some(SemanticType::Code | SemanticType::Connection | SemanticType::Password)
        ) && let Some(name) = find_unix_variable(&setting_ref.get_text())
            && !setting_ref.expands_variables()
        {
            let message = format!("Kettle expands no variable here, so ${{{name}}} is used literally");
            cx.report_setting(Severity::Warning, RULE.code, setting_ref, message);
        }
    }
}
