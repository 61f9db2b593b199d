use super::prelude::*;

pub(super) const RULE: Rule = Rule {
    code: "unknown-step",
    explanation: "A setting names a target or source step that does not exist, or that no enabled hop joins to this \
        one.",
    check: Check::File(check_step_references),
};

/// Kettle treats an unknown step name as unset, and these step types run without one.
const IGNORE_UNKNOWN_STEPS: &[&str] = &["FilterRows", "JavaFilter", "TableInput", "JoinRows"];

fn check_step_references(cx: &mut FileContext<'_>) {
    for (index, step) in cx.document.steps().iter().enumerate().filter(|(index, _)| cx.graph.is_active(*index)) {
        for (setting_ref, name) in &cx.analysis.get_summary(index).references {
            let semantic_type = setting_ref.setting.get_semantic_type();
            if semantic_type == Some(SemanticType::Connection) || has_variable(name) {
                continue;
            }
            let Some(referenced_index) = cx.document.find_step_index(name) else {
                let is_fatal = !setting_ref.setting.lenient && !has_type_id(step, IGNORE_UNKNOWN_STEPS);
                let suggestion = find_nearest_step_name(cx.document, name);
                let diagnostic = cx.report(
                    get_severity(is_fatal),
                    RULE.code,
                    Some(index),
                    &setting_ref.get_path(),
                    format!("there is no step named \"{name}\""),
                );
                if let Some(suggestion) = suggestion {
                    diagnostic.suggest_fix(format!("use \"{suggestion}\""), setting_ref.set(index, suggestion));
                }
                continue;
            };
            let (from, to) = match semantic_type {
                Some(SemanticType::TargetStep) => (index, referenced_index),
                Some(SemanticType::SourceStep) => (referenced_index, index),
                _ => continue,
            };
            if !cx.graph.get_outgoing_edges(from).iter().any(|edge| edge.to == to) {
                let disabled_hop_index =
                    cx.document.hops().iter().position(|hop| hop.get_endpoints() == Some((from, to)));
                let message = if semantic_type == Some(SemanticType::TargetStep) {
                    format!("no enabled hop leads to \"{name}\"")
                } else {
                    format!("no enabled hop leads from \"{name}\"")
                };
                let diagnostic = cx.report(
                    get_severity(!setting_ref.setting.lenient),
                    RULE.code,
                    Some(index),
                    &setting_ref.get_path(),
                    message,
                );
                match disabled_hop_index {
                    Some(hop) => diagnostic.suggest_fix("enable the hop", Edit::EnableHop { hop, enabled: true }),
                    None => diagnostic.suggest_fix("add the hop", Edit::AddHop { from, to }),
                }
            }
        }
    }
}
