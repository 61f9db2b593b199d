mod settings;

use std::collections::HashSet;

use self::settings::{DIFFERENCES, StepFacts};
use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::document::Kind;

pub(super) const RULE: Rule = Rule {
    code: "differs-from-kettle",
    explanation: "Kettle silently loses, repeats or misreads data here, and Samovar does not, so the two may give \
        different results. docs/reference/differences.md lists every such difference.",
    check: Check::File(check_differences),
};

/// Returns what `diagnostic` has in common with others of its kind, if it names a difference from Kettle.
pub fn find_difference_subject<'a>(diagnostic: &'a Diagnostic, document: &Document) -> Option<&'a str> {
    let is_merge = |index: usize| has_type_id(&document.steps()[index], &super::unsorted_input::MERGE_TYPES);
    Some(match diagnostic.code.as_str() {
        "differs-from-kettle" | "checksum-differs" => &diagnostic.message,
        "unsorted-input" if diagnostic.step_index.is_some_and(is_merge) => {
            "the input of a merge or a join may not be sorted on its keys: Kettle misses matches, and Samovar sorts it"
        }
        "duplicate-output-file" => "two steps write one file: Kettle keeps one output or mixes them, and Samovar fails",
        "unlike-layouts" if diagnostic.severity == Severity::Error => {
            "the inputs of a step have different numbers of fields: Kettle outputs both layouts, and Samovar fails"
        }
        _ => return None,
    })
}

fn check_differences(cx: &mut FileContext<'_>) {
    check_settings(cx);
    if cx.document.kind() == Kind::Transformation {
        check_error_hops(cx);
        check_repeated_hops(cx);
    }
}

fn check_settings(cx: &mut FileContext<'_>) {
    let document = cx.document;
    for index in cx.list_reachable_steps() {
        let step = &document.steps()[index];
        // The entry HTTP and the step HTTP client have the same type id.
        let is_applicable = document.kind() == Kind::Transformation || step.type_id != "HTTP";
        for difference in
            DIFFERENCES.iter().filter(|difference| is_applicable && has_type_id(step, difference.type_ids))
        {
            if (difference.applies)(&StepFacts { cx, index, step }) {
                cx.report(Severity::Warning, RULE.code, Some(index), "", difference.message.to_owned());
            }
        }
    }
}

fn check_error_hops(cx: &mut FileContext<'_>) {
    let document = cx.document;
    for error_handling in document.error_handling().iter().filter(|error_handling| error_handling.enabled) {
        let endpoints =
            document.find_step_index(&error_handling.source).zip(document.find_step_index(&error_handling.target));
        let Some((from, to)) = endpoints.filter(|(from, _)| cx.graph.is_active(*from)) else { continue };
        let target = &error_handling.target;
        let hop_index = document.hops().iter().position(|hop| hop.get_endpoints() == Some((from, to)));
        let is_connected = cx.graph.get_outgoing_edges(from).iter().any(|edge| edge.to == to);
        match hop_index {
            None => {
                let message =
                    format!("no hop leads to \"{target}\": Kettle drops the rejected rows, and Samovar delivers them");
                cx.report(Severity::Warning, RULE.code, Some(from), "", message)
                    .set_safe_fix("add the hop", Edit::AddHop { from, to });
            }
            Some(hop) if !is_connected => {
                let message = format!(
                    "the error hop to \"{target}\" is disabled: Kettle drops a rejected row, and Samovar fails the run"
                );
                cx.report(Severity::Warning, RULE.code, Some(from), "", message)
                    .suggest_fix("enable the hop", Edit::EnableHop { hop, enabled: true });
            }
            Some(_) => {}
        }
    }
}

fn check_repeated_hops(cx: &mut FileContext<'_>) {
    let mut seen = HashSet::new();
    for (index, hop) in cx.document.hops().iter().enumerate().filter(|(_, hop)| hop.enabled) {
        if let Some((from, to)) = hop.get_endpoints()
            && !seen.insert((from, to))
            && !cx.document.steps()[from].distributes()
        {
            let message =
                format!("the hop to \"{}\" is listed twice: Kettle sends each row twice, and Samovar once", hop.to);
            cx.report(Severity::Warning, RULE.code, Some(from), "", message)
                .set_safe_fix("remove the second hop", Edit::RemoveHop(index));
        }
    }
}
