use std::collections::HashSet;

use super::prelude::*;
use crate::document::Kind;
use crate::support::is_start_entry;

pub(super) const RULE: Rule = Rule {
    code: "unreachable-entry",
    explanation: "No enabled hops lead from Start to a job entry, so the job can succeed without running it.",
    check: Check::File(check_reachability),
};

fn check_reachability(cx: &mut FileContext<'_>) {
    if cx.document.kind() != Kind::Job {
        return;
    }
    let entries = cx.document.steps();
    // An entry that is drawn more than once runs if any of its copies is reachable.
    let reachable_names: HashSet<&str> =
        cx.list_reachable_steps().into_iter().map(|index| entries[index].name.as_str()).collect();
    // `start-entry` reports a job that has no Start entry.
    if reachable_names.is_empty() {
        return;
    }
    for (index, entry) in entries.iter().enumerate() {
        if entry.is_drawn && !is_start_entry(entry) && !reachable_names.contains(entry.name.as_str()) {
            let message = "this entry never runs: no enabled hops lead to it from Start; connect it or delete it";
            cx.report(Severity::Warning, RULE.code, Some(index), "", message.to_owned());
        }
    }
}
