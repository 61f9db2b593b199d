//! The effect of pinned rows on which steps a preview executes.

use std::collections::BTreeSet;

use crate::document::Document;
use crate::graph::StepGraph;

/// Returns the steps that a preview of `step` executes, and the pinned steps that supply them, each in file order.
pub fn partition_previewed_steps(
    document: &Document,
    step: usize,
    is_pinned: impl Fn(usize) -> bool,
) -> (Vec<usize>, Vec<usize>) {
    let graph = StepGraph::from_document(document);
    let mut reached_steps = BTreeSet::new();
    let mut pending_steps = vec![step];
    while let Some(step) = pending_steps.pop() {
        if reached_steps.insert(step) && !is_pinned(step) {
            pending_steps.extend(graph.get_incoming_edges(step).iter().map(|edge| edge.from));
        }
    }
    reached_steps.into_iter().partition(|step| !is_pinned(*step))
}
