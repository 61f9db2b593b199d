use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "missing-setting",
    explanation: "A setting that the step cannot run without is empty.",
    check: Check::Settings(check_required_settings),
};

fn check_required_settings(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    for setting_ref in summary
        .active_settings
        .iter()
        .filter(|setting_ref| setting_ref.setting.required && setting_ref.get_text().is_empty())
    {
        cx.report_setting(
            Severity::Error,
            RULE.code,
            setting_ref,
            format!("\"{}\" is empty", setting_ref.describe_location()),
        );
    }
}
