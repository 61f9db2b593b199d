//! A snapshot of one setting's value as plain data, so that a control rerenders only when its value changes.

use samovar_shared::refactor::make_path_portable;
use samovar_shared::settings::{Setting, SettingKind, SettingRef};

use crate::translation::translate;

#[derive(Clone)]
pub struct Value {
    pub setting: &'static Setting,
    pub path: String,
    /// The stored text of a text or number setting, or the canonical code of a flag or choice.
    pub text: String,
    pub is_visible: bool,
    pub takes_variables: bool,
    /// The step that supplies the field completions. `None` means the main input.
    pub source: Option<String>,
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        (&self.path, &self.text, self.is_visible, self.takes_variables, &self.source)
            == (&other.path, &other.text, other.is_visible, other.takes_variables, &other.source)
    }
}

impl Value {
    pub fn from_setting(setting_ref: &SettingRef) -> Value {
        let setting = setting_ref.setting;
        let is_coded = matches!(setting.kind, SettingKind::Flag { .. } | SettingKind::Choice(_));
        Value {
            setting,
            path: setting_ref.get_path(),
            text: if is_coded {
                setting_ref.get_canonical_text()
            } else {
                setting_ref.get_stored_text().unwrap_or_default()
            }
            .into_owned(),
            is_visible: setting_ref.is_active(),
            takes_variables: setting_ref.expands_variables(),
            source: (!setting.source.is_empty())
                .then(|| setting_ref.resolve_name(setting.source).map(|source| source.get_text().into()))
                .flatten(),
        }
    }

    /// Creates the value of a setting whose tag is absent from the file.
    pub fn new_absent(setting: &'static Setting, path: String) -> Value {
        Value { setting, path, text: String::new(), is_visible: true, takes_variables: setting.variables, source: None }
    }
}

/// Converts the pasted `text` to the stored form for `setting`, or returns `None` if it is invalid.
pub fn parse_stored_value(setting: &Setting, text: &str) -> Option<String> {
    let trimmed = text.trim();
    let is_one_of = |candidates: &[&str]| candidates.iter().any(|candidate| candidate.eq_ignore_ascii_case(trimmed));
    let code = match setting.kind {
        SettingKind::Text(_) => return Some(make_path_portable(setting, text)),
        _ if trimmed.is_empty() => setting.get_initial_text(),
        SettingKind::Flag { yes, .. } if is_one_of(&[yes, "y", "yes", "true", "1", "是"]) => yes,
        SettingKind::Flag { no, .. } if is_one_of(&[no, "n", "no", "false", "0", "否"]) => no,
        SettingKind::Integer if trimmed.parse::<i64>().is_ok() => trimmed,
        SettingKind::Decimal if trimmed.parse::<f64>().is_ok() => trimmed,
        SettingKind::Choice(choices) => {
            let find_by_name = || {
                choices
                    .options
                    .iter()
                    .position(|option| is_one_of(&[translate(option.label), option.label, option.code]))
            };
            choices.options[choices.find(trimmed).or_else(find_by_name)?].code
        }
        _ => return None,
    };
    Some(code.to_owned())
}
