//! Settings that hold a number as text, because they take variables.

use super::{ConstantChecker, Literal, OnError};
use crate::check::rules::prelude::*;
use crate::steps::constant_parsing::{parse_java_double, parse_java_long};
use crate::value::Value;

/// The step types that fail on a bad number. The others use a default.
const STRICT_STEPS: [&str; 4] = ["RowGenerator", "Sequence", "ReservoirSampling", "Validator"];

pub(super) fn check_step(checker: &mut ConstantChecker<'_, '_>, summary: &StepSummary) {
    let is_templated_text = |setting_ref: &&SettingRef| {
        setting_ref.setting.get_semantic_type() == Some(SemanticType::Plain)
            && setting_ref.setting.variables
            && !setting_ref.setting.tuning
    };
    for setting_ref in summary.active_settings.iter().filter(is_templated_text) {
        let Some(kind) = find_number_type(checker.cx, setting_ref) else { continue };
        let is_strict = checker.cx.has_type(&STRICT_STEPS) && setting_ref.setting.name != "interval_in_ms";
        let on_error = if is_strict { OnError::Fail } else { OnError::Unspecified };
        let parse = |text: &str| match kind {
            ValueType::Integer => parse_java_long(text.trim()).map(Value::Integer),
            _ => parse_java_double(text).map(Value::Number),
        };
        let format = checker.build_format(&Field::new("", kind));
        checker.check_literal(
            Literal::with_variables(&setting_ref.get_path(), &setting_ref.get_text()),
            &format,
            on_error,
            &parse,
        );
    }
}

fn find_number_type(cx: &CheckContext<'_>, setting_ref: &SettingRef) -> Option<ValueType> {
    let sibling_contains = |name: &str, part: &str| {
        setting_ref
            .resolve_name(name)
            .is_some_and(|sibling| sibling.get_canonical_text().to_ascii_lowercase().contains(part))
    };
    match setting_ref.setting.name {
        _ if setting_ref.setting.integer => Some(ValueType::Integer),
        "min_measure" | "max_measure" if cx.has_type(&["FuzzyMatch"]) => {
            let is_distance = ["levenshtein", "needleman"].iter().any(|part| sibling_contains("algorithm", part));
            Some(if is_distance { ValueType::Integer } else { ValueType::Number })
        }
        "value" if cx.has_type(&["GroupBy", "MemoryGroupBy"]) && sibling_contains("kind", "percentile") => {
            Some(ValueType::Number)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::registry::assert_declared;

    #[test]
    fn type_specific_rules_name_declared_settings() {
        assert_declared(&STRICT_STEPS, &[]);
        assert_declared(&["RowGenerator"], &["interval_in_ms"]);
        assert_declared(&["FuzzyMatch"], &["min_measure", "max_measure", "algorithm"]);
        assert_declared(&["GroupBy", "MemoryGroupBy"], &["value", "kind"]);
    }
}
