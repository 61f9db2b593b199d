use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "variable-set-and-used",
    explanation: "A transformation sets a variable and also uses it. All its steps start together, so the step that \
        uses it may see the old value. Set it in an earlier transformation of a job.",
    check: Check::File(check_variable_races),
};

fn check_variable_races(cx: &mut FileContext<'_>) {
    for (setter_index, step) in cx.iter_steps_by_type(&["SetVariable"]) {
        for name in step.element.find_all("fields/field").map(|field| field.get_string("variable_name")) {
            let reads_variable = |reader_index: &usize| {
                *reader_index != setter_index
                    && cx.graph.is_active(*reader_index)
                    && cx.analysis.get_summary(*reader_index).variable_names.contains(&name)
            };
            for reader_index in (0..cx.document.steps().len()).filter(reads_variable) {
                let message = format!(
                    "\"{}\" sets ${{{name}}} while this step is already running, so it may see the old value",
                    step.name
                );
                cx.report(Severity::Warning, RULE.code, Some(reader_index), "", message);
            }
        }
    }
}
