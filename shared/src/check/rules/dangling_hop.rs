use super::prelude::*;
use crate::document::ERROR_HANDLING_PATH;

pub(super) const RULE: Rule = Rule {
    code: "dangling-hop",
    explanation: "A hop, or a step's error handling, names a step that the file does not have.",
    check: Check::File(check_hop_endpoints),
};

fn check_hop_endpoints(cx: &mut FileContext<'_>) {
    for (index, hop) in cx.document.hops().iter().enumerate() {
        let (tag, name) = match (hop.from_step, hop.to_step) {
            (None, _) => ("from", &hop.from),
            (_, None) => ("to", &hop.to),
            _ => continue,
        };
        let message = format!("the hop from \"{}\" to \"{}\" names no step: there is no \"{name}\"", hop.from, hop.to);
        let path = format!("{}/{tag}", cx.document.get_path(Target::Hop(index)));
        let suggestion =
            (cx.diagnostics.len() < MAX_SUGGESTIONS).then(|| find_nearest_step_name(cx.document, name)).flatten();
        let diagnostic = cx.report(get_severity(hop.enabled), RULE.code, None, &path, message);
        match suggestion {
            Some(suggestion) => diagnostic.suggest_fix(
                format!("use \"{suggestion}\""),
                Edit::Set { target: Target::Root, path, value: suggestion.into() },
            ),
            None => diagnostic.set_safe_fix("remove the hop", Edit::RemoveHop(index)),
        }
    }
    for (index, error_handling) in
        cx.document.error_handling().iter().enumerate().filter(|(_, error_handling)| error_handling.enabled)
    {
        for (tag, name) in [("source_step", &error_handling.source), ("target_step", &error_handling.target)] {
            if !name.is_empty() && cx.document.find_step_index(name).is_none() {
                let message = format!("error handling names no step: there is no \"{name}\"");
                cx.report(
                    Severity::Warning,
                    RULE.code,
                    None,
                    &format!("{ERROR_HANDLING_PATH}[{index}]/{tag}"),
                    message,
                );
            }
        }
    }
}
