use super::prelude::*;
use crate::check::step_summary::collect_variables;

pub(super) const RULE: Rule = Rule {
    code: "parameter-without-value",
    explanation: "A parameter has no default. Unless the caller supplies a value it is empty, even if \
        a variable of that name is set.",
    check: Check::File(check_parameter_defaults),
};

fn check_parameter_defaults(cx: &mut FileContext<'_>) {
    for (index, parameter) in cx.document.parameters().iter().enumerate() {
        if cx.environment.variables.get(&parameter.name).is_some_and(|value| !value.is_empty()) {
            continue;
        }
        let step_index = (0..cx.document.steps().len())
            .find(|&step_index| cx.analysis.get_summary(step_index).variable_names.contains(&parameter.name));
        let connection = cx.document.connections().find(|connection| {
            let mut names = Vec::new();
            collect_variables(connection, &mut names);
            names.contains(&parameter.name)
        });
        let dependent_name = step_index
            .map(|step_index| cx.document.steps()[step_index].name.clone())
            .or(connection.map(|connection| connection.get_string("name")));
        let usage_hint =
            dependent_name.map_or_else(String::new, |dependent_name| format!(", and \"{dependent_name}\" uses it"));
        let message = format!("the parameter \"{}\" has no default{usage_hint}", parameter.name);
        cx.report(
            Severity::Warning,
            RULE.code,
            None,
            &format!("{}[{index}]", cx.document.kind().parameter_path()),
            message,
        );
    }
}
