use super::prelude::*;
use crate::steps::InputMode;

pub(super) const RULE: Rule = Rule {
    code: "unlike-layouts",
    explanation: "The incoming hops of a step have different row layouts. Fields are matched by position, not by name, so \
        values are written to the wrong field.",
    check: Check::Step(check_input_layouts),
};

fn check_input_layouts(cx: &mut CheckContext<'_>, summary: &StepSummary) {
    if !summary
        .step_type()
        .is_some_and(|step_type| matches!(step_type.input, InputMode::Required | InputMode::Optional))
    {
        return;
    }
    let mut complete_schemas =
        cx.input_schemas.iter().filter(|input_schema| !input_schema.is_source && input_schema.fields.is_complete);
    let Some(first) = complete_schemas.next() else { return };
    for other in complete_schemas {
        let a = &first.fields.fields;
        let b = &other.fields.fields;
        let differs = |(a, b): &(&Field, &Field)| {
            !is_same_name(&a.name, &b.name)
                || a.kind != b.kind && a.kind != ValueType::None && b.kind != ValueType::None
        };
        if a.len() != b.len() {
            let message = format!(
                "rows from \"{}\" have {} fields, but those from \"{}\" have {}",
                first.step,
                a.len(),
                other.step,
                b.len()
            );
            cx.report_error(RULE.code, "", message);
        } else if let Some((a, b)) = a.iter().zip(b).find(differs) {
            let message = format!(
                "\"{}\" sends {} ({}) where \"{}\" sends {} ({})",
                first.step, a.name, a.kind, other.step, b.name, b.kind
            );
            cx.report_warning(RULE.code, "", message);
        }
    }
}
