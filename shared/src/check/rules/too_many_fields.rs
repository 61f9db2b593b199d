use super::prelude::*;
use crate::steps::MAX_FIELDS;

pub(super) const RULE: Rule = Rule {
    code: "too-many-fields",
    explanation: "The steps of a file have more fields in total than the analysis tracks. Each repeated \
        self-join doubles the field count.",
    check: Check::File(check_field_count),
};

fn check_field_count(cx: &mut FileContext<'_>) {
    if let Some(step_index) = cx.analysis.overflow_step_index {
        let message = format!(
            "the steps up to here have more than the limit of {MAX_FIELDS} fields together, so later ones are not \
             checked; drop unused fields, or split the file"
        );
        cx.report(Severity::Warning, RULE.code, Some(step_index), "", message);
    }
}
