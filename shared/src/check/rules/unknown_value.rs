use super::prelude::*;
use crate::settings::SettingKind;

pub(super) const RULE: Rule = Rule {
    code: "unknown-value",
    explanation: "A setting holds a value that Kettle does not know. Kettle silently uses a default \
        instead.",
    check: Check::Settings(check_setting_values),
};

fn check_setting_values(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    for setting_ref in summary.active_settings.iter().filter(|setting_ref| !setting_ref.setting.tuning) {
        let Some(text) = setting_ref.get_stored_text().filter(|text| !has_variable(text)) else { continue };
        let suggestion = match setting_ref.setting.kind {
            SettingKind::Choice(choices) if choices.find(&text).is_none() && text != "-" => {
                let option_with_label = choices.options.iter().find(|option| is_same_name(option.label, text.trim()));
                option_with_label
                    .map(|option| option.code)
                    .or_else(|| find_nearest_name(&text, choices.options.iter().map(|option| option.code)))
            }
            SettingKind::Flag { yes, no, .. } if !text.eq_ignore_ascii_case(yes) && !text.eq_ignore_ascii_case(no) => {
                let matches_any = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
                match (matches_any(["y", "yes", "t", "true", "1"]), matches_any(["n", "no", "f", "false", "0"])) {
                    (true, _) if !setting_ref.is_on() => Some(yes),
                    (_, true) if setting_ref.is_on() => Some(no),
                    (false, false) => None,
                    _ => continue,
                }
            }
            SettingKind::Integer | SettingKind::Decimal if !setting_ref.has_valid_value() => None,
            _ => continue,
        };
        let default_hint = if setting_ref.setting.optional {
            String::new()
        } else {
            format!(", and treats it as \"{}\"", setting_ref.format_value())
        };
        let edit =
            suggestion.map(|suggestion| (format!("use \"{suggestion}\""), setting_ref.set(cx.step_index, suggestion)));
        let diagnostic = cx.report_setting(
            Severity::Warning,
            RULE.code,
            setting_ref,
            format!("Kettle does not know the value \"{text}\"{default_hint}"),
        );
        if let Some((title, edit)) = edit {
            diagnostic.suggest_fix(title, edit);
        }
    }
}
