use super::prelude::*;
use crate::names::is_same_connection;

pub(super) const RULE: Rule = Rule {
    code: "undefined-connection",
    explanation: "A step uses a database connection that neither the file nor shared.xml defines.",
    check: Check::File(check_connection_names),
};

fn check_connection_names(cx: &mut FileContext<'_>) {
    let local_names = cx.document.connections().map(|connection| connection.get_string("name"));
    let defined_names: Vec<String> = local_names.chain(cx.environment.shared_connections.iter().cloned()).collect();
    for (index, step) in cx.document.steps().iter().enumerate() {
        let summary = cx.analysis.get_summary(index);
        let references = summary
            .references
            .iter()
            .filter(|(setting_ref, _)| setting_ref.setting.get_semantic_type() == Some(SemanticType::Connection));
        // A step of an undeclared type may not use its `connection` tag, so it only gets a warning.
        let undeclared_reference =
            summary.declaration.is_none().then(|| step.element.find_text("connection")).flatten();
        let used_connections = references
            .map(|(setting_ref, name)| (setting_ref.get_path(), name.clone()))
            .chain(undeclared_reference.map(|name| ("connection".into(), name.into())));
        for (path, name) in used_connections {
            let resolved_name = cx.environment.variables.substitute(&name);
            if has_variable(&resolved_name)
                || defined_names.iter().any(|defined_name| {
                    is_same_connection(defined_name, &name) || is_same_connection(defined_name, &resolved_name)
                })
            {
                continue;
            }
            let message = format!("neither this file nor shared.xml defines the connection \"{name}\"");
            let diagnostic =
                cx.report(get_severity(summary.declaration.is_some()), RULE.code, Some(index), &path, message);
            if let Some(suggestion) = find_nearest_name(&name, defined_names.iter().map(String::as_str)) {
                diagnostic.suggest_fix(format!("use \"{suggestion}\""), Edit::set(index, path, suggestion));
            }
        }
    }
}
