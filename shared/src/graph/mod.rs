//! The data-flow graph of a document, shared by the runner, the checks, diffs and merges.
//!
//! Entry point: [`StepGraph::from_document`]. Its edges are the enabled hops, plus error handling that has no hop. A hop
//! that is listed twice is one edge, and a hop that names a missing step is none.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use crate::document::{Document, Kind};
use crate::steps::find_step_type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// Whether the edge carries rejected rows.
    pub is_error: bool,
}

/// Steps are identified by their index in the document.
#[derive(Clone, Debug, Default)]
pub struct StepGraph {
    incoming: Vec<Vec<Edge>>,
    outgoing: Vec<Vec<Edge>>,
    active_flags: Vec<bool>,
}

impl StepGraph {
    pub fn from_document(document: &Document) -> Self {
        let steps = document.steps();
        let is_transformation = document.kind() == Kind::Transformation;
        let runs_without_hops = |index: usize| {
            is_transformation && steps[index].is_drawn && document.find_step_index(&steps[index].name) == Some(index)
        };
        let mut graph = Self {
            incoming: vec![Vec::new(); steps.len()],
            outgoing: vec![Vec::new(); steps.len()],
            active_flags: (0..steps.len()).map(runs_without_hops).collect(),
        };
        for step_index in document.hops().iter().flat_map(|hop| [hop.from_step, hop.to_step]).flatten() {
            graph.active_flags[step_index] = false;
        }

        let error_targets = list_error_targets(document);
        let mut listed_hops = HashSet::new();
        for (from, to) in document.hops().iter().filter(|hop| hop.enabled).filter_map(|hop| hop.get_endpoints()) {
            if listed_hops.insert((from, to)) {
                graph.add_edge(Edge { from, to, is_error: error_targets[from] == Some(to) });
            }
        }
        // Hand-written files often name the error target and omit the hop. A disabled hop is not an omitted one.
        listed_hops.extend(document.hops().iter().filter_map(|hop| hop.get_endpoints()));
        for (from, target) in error_targets.into_iter().enumerate() {
            if let Some(to) = target.filter(|&to| graph.is_active(from) && !listed_hops.contains(&(from, to))) {
                graph.add_edge(Edge { from, to, is_error: true });
            }
        }
        graph
    }

    fn add_edge(&mut self, edge: Edge) {
        self.outgoing[edge.from].push(edge);
        self.incoming[edge.to].push(edge);
        self.active_flags[edge.from] = true;
        self.active_flags[edge.to] = true;
    }

    /// In hop order.
    pub fn get_incoming_edges(&self, step_index: usize) -> &[Edge] {
        &self.incoming[step_index]
    }

    /// In hop order.
    pub fn get_outgoing_edges(&self, step_index: usize) -> &[Edge] {
        &self.outgoing[step_index]
    }

    /// A step runs if it is on an edge, or if it is drawn and has no hops at all. Of two steps with the same name, only
    /// the later one can run.
    pub fn is_active(&self, step_index: usize) -> bool {
        self.active_flags[step_index]
    }

    /// The steps that run, in file order.
    pub fn list_active_steps(&self) -> Vec<usize> {
        (0..self.active_flags.len()).filter(|&step_index| self.is_active(step_index)).collect()
    }

    /// Returns the length of the longest path to each step, or `None` for a step on or downstream of a cycle.
    pub fn compute_depths(&self) -> Vec<Option<usize>> {
        let mut depths = vec![None; self.incoming.len()];
        for step_index in self.sort_topologically().0 {
            let max_input_depth = self.incoming[step_index].iter().filter_map(|edge| depths[edge.from]).max();
            depths[step_index] = Some(max_input_depth.map_or(0, |depth: usize| depth + 1));
        }
        depths
    }

    /// Whether a path of one or more edges leads from `step_index` back to it.
    pub fn is_on_cycle(&self, step_index: usize) -> bool {
        let mut reachable_steps = self.list_downstream_steps(step_index).into_iter().chain([step_index]);
        reachable_steps.any(|from| self.outgoing[from].iter().any(|edge| edge.to == step_index))
    }

    /// Returns the steps in topological order, and separately those that are on or downstream of a cycle.
    pub fn sort_topologically(&self) -> (Vec<usize>, Vec<usize>) {
        let mut in_degrees: Vec<usize> = self.incoming.iter().map(Vec::len).collect();
        let mut sorted_indexes: Vec<usize> =
            (0..in_degrees.len()).filter(|&step_index| in_degrees[step_index] == 0).collect();
        let mut visited_count = 0;
        while let Some(&step_index) = sorted_indexes.get(visited_count) {
            for edge in &self.outgoing[step_index] {
                in_degrees[edge.to] -= 1;
                sorted_indexes.extend((in_degrees[edge.to] == 0).then_some(edge.to));
            }
            visited_count += 1;
        }
        (sorted_indexes, (0..in_degrees.len()).filter(|&step_index| in_degrees[step_index] > 0).collect())
    }

    /// Lists the steps downstream of `step_index`, nearest first.
    pub fn list_downstream_steps(&self, step_index: usize) -> Vec<usize> {
        self.search_breadth_first(step_index, &self.outgoing, |edge| edge.to)
    }

    /// Lists the steps upstream of `step_index`, nearest first.
    pub fn list_upstream_steps(&self, step_index: usize) -> Vec<usize> {
        self.search_breadth_first(step_index, &self.incoming, |edge| edge.from)
    }

    fn search_breadth_first(
        &self,
        start_index: usize,
        edges: &[Vec<Edge>],
        get_neighbour: fn(&Edge) -> usize,
    ) -> Vec<usize> {
        let mut seen = vec![false; edges.len()];
        seen[start_index] = true;
        let mut queue = vec![start_index];
        let mut visited_count = 0;
        while let Some(&step_index) = queue.get(visited_count) {
            queue.extend(
                edges[step_index].iter().map(get_neighbour).filter(|&next| !std::mem::replace(&mut seen[next], true)),
            );
            visited_count += 1;
        }
        queue.split_off(1)
    }
}

/// Returns, for each step, the target of its enabled error handling. Kettle ignores the error handling of a step type
/// that cannot reject rows; a type without a declaration is assumed to be able to.
fn list_error_targets(document: &Document) -> Vec<Option<usize>> {
    let mut error_targets = vec![None; document.steps().len()];
    for error_handling in document.error_handling() {
        let Some(source) = document.find_step_index(&error_handling.source) else { continue };
        let is_effective = error_handling.enabled
            && find_step_type(&document.steps()[source].type_id).is_none_or(|step_type| step_type.has_error_hop);
        error_targets[source] = document.find_step_index(&error_handling.target).filter(|_| is_effective);
    }
    error_targets
}
