use std::cell::LazyCell;
use std::collections::HashSet;

use super::prelude::*;
use crate::check::context::get_fields_for_setting;
use crate::names::fold_name;

pub(super) const RULE: Rule = Rule {
    code: "unknown-field",
    explanation: "A setting names a field that does not reach the step. Where the fields cannot be known without a \
        database or a run, nothing is reported. At most 100 are reported for each step.",
    check: Check::Step(check_field_names),
};

fn check_field_names(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    let values = &summary.active_settings;
    let filter_by_semantic_type = |semantic_type| {
        values.iter().filter(move |setting_ref| setting_ref.setting.get_semantic_type() == Some(semantic_type))
    };
    let new_names = LazyCell::new(|| {
        filter_by_semantic_type(SemanticType::NewField)
            .map(|setting_ref| fold_name(&setting_ref.get_text()))
            .collect::<HashSet<_>>()
    });
    for setting_ref in filter_by_semantic_type(SemanticType::InputField).filter(|setting_ref| {
        !setting_ref.setting.source.is_empty() || cx.input_schemas.iter().any(|input_schema| !input_schema.is_source)
    }) {
        let Some(schema) =
            get_fields_for_setting(setting_ref, cx.input, cx.input_schemas).filter(|schema| schema.is_complete)
        else {
            continue;
        };
        let name = setting_ref.get_text();
        let is_created_by_step = || setting_ref.setting.allow_new_field && new_names.contains(&fold_name(&name));
        if name.is_empty()
            || schema.fields.find(&name).is_some()
            || setting_ref.expands_variables() && has_variable(&name)
            || is_created_by_step()
        {
            continue;
        }
        if cx.diagnostics.len() >= MAX_SUGGESTIONS {
            return;
        }
        let source_setting =
            setting_ref.resolve_name(setting_ref.setting.source).filter(|_| !setting_ref.setting.source.is_empty());
        let source_hint = source_setting.map_or_else(String::new, |source| format!(" from \"{}\"", source.get_text()));
        let suggestion = find_nearest_name(&name, schema.fields.iter_names());
        let hint = match suggestion {
            Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
            None if schema.fields.is_empty() => "the rows have no fields".into(),
            None => format!("the fields are {}", format_name_list(schema.fields.iter_names())),
        };
        let message = format!("no field named \"{name}\" reaches this step{source_hint}; {hint}");
        let edit =
            suggestion.map(|suggestion| (format!("use \"{suggestion}\""), setting_ref.set(cx.step_index, suggestion)));
        let diagnostic = cx.report_setting(get_severity(!setting_ref.setting.lenient), RULE.code, setting_ref, message);
        if let Some((title, edit)) = edit {
            diagnostic.suggest_fix(title, edit);
        }
    }
}
