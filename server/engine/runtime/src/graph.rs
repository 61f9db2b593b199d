//! Reachability in the graph of a plan or a job.

use samovar_shared::document::{Document, HopCondition};
use samovar_shared::support::find_start_entry;

/// Returns, for each of `step_count` steps, whether it is reachable from `start` by one or more hops.
pub(super) fn find_reachable(
    step_count: usize,
    start: usize,
    get_neighbors: &dyn Fn(usize) -> Vec<usize>,
) -> Vec<bool> {
    let mut is_reached = vec![false; step_count];
    let mut stack = get_neighbors(start);
    while let Some(step) = stack.pop() {
        if !std::mem::replace(&mut is_reached[step], true) {
            stack.extend(get_neighbors(step));
        }
    }
    is_reached
}

/// Returns the target and the condition of each enabled hop from the entry `from`.
pub(super) fn iter_next_entries(document: &Document, from: usize) -> impl Iterator<Item = (usize, HopCondition)> {
    let hops = document.hops().iter().filter(move |hop| hop.enabled && hop.from_step == Some(from));
    hops.filter_map(|hop| Some((hop.to_step?, hop.condition)))
}

/// Returns the hops from the entry `from` that its result enables. Unless it `evaluates`, those are the unconditional ones.
pub(super) fn iter_followed_hops(
    document: &Document,
    from: usize,
    evaluates: bool,
    success: bool,
) -> impl Iterator<Item = (usize, HopCondition)> {
    let met_condition = if success { HopCondition::Success } else { HopCondition::Failure };
    iter_next_entries(document, from)
        .filter(move |(_, condition)| *condition == HopCondition::Always || (evaluates && *condition == met_condition))
}

/// Formats [`iter_followed_hops`] as a list such as `"Load" on success, "Log" always`.
pub(super) fn format_followed_hops(document: &Document, from: usize, evaluates: bool, success: bool) -> String {
    let format_hop = |(to, condition): (usize, HopCondition)| {
        let condition = match condition {
            HopCondition::Always => "always",
            HopCondition::Success => "on success",
            HopCondition::Failure => "on failure",
        };
        let entry = &document.steps()[to];
        let copy = if entry.nr == 0 { String::new() } else { format!(" (copy {})", entry.nr) };
        format!("{:?}{copy} {condition}", entry.name)
    };
    iter_followed_hops(document, from, evaluates, success).map(format_hop).collect::<Vec<_>>().join(", ")
}

/// Returns `start_entry`, or else the Start entry, and the entries reachable from it by enabled hops.
pub(super) fn find_reachable_entries(document: &Document, start_entry: Option<usize>) -> Vec<usize> {
    let Some(start) = start_entry.or_else(|| find_start_entry(document)) else { return Vec::new() };
    let get_successors = |entry: usize| iter_next_entries(document, entry).map(|(successor, _)| successor).collect();
    let is_reached = find_reachable(document.steps().len(), start, &get_successors);
    (0..is_reached.len()).filter(|entry| is_reached[*entry] || *entry == start).collect()
}
