use super::prelude::*;
use crate::document::Kind;

pub(super) const RULE: Rule = Rule {
    code: "hop-loop",
    explanation: "The hops of a transformation lead back to a step. Its rows would never end. A job may loop.",
    check: Check::File(check_cycles),
};

fn check_cycles(cx: &mut FileContext<'_>) {
    if cx.document.kind() == Kind::Job {
        return;
    }
    let (_, blocked_indexes) = cx.graph.sort_topologically();
    let mut visited = vec![false; cx.document.steps().len()];
    for &start_index in &blocked_indexes {
        // Each blocked step has a blocked predecessor, so following incoming hops must reach a cycle.
        let mut path = Vec::new();
        let mut step = start_index;
        while !std::mem::replace(&mut visited[step], true) {
            path.push(step);
            step = cx
                .graph
                .get_incoming_edges(step)
                .iter()
                .map(|edge| edge.from)
                .find(|from| blocked_indexes.binary_search(from).is_ok())
                .unwrap_or(step);
        }
        let Some(cycle_start) = path.iter().position(|&path_step| path_step == step) else { continue };
        let cycle = std::iter::once(&step).chain(path[cycle_start..].iter().rev());
        let names: Vec<String> = cycle.map(|&step| format!("\"{}\"", cx.document.steps()[step].name)).collect();
        cx.report(Severity::Error, RULE.code, Some(step), "", format!("the hops form a loop: {}", names.join(" to ")));
    }
}
