//! Extracts the sources of one column from the column graph.

use std::collections::HashMap;

use super::ProjectIndex;
use super::column_graph::{ColumnGraph, NodeId, Owner};
use crate::api::index::{Lineage, LineageInput, LineageNode, LineageRequest, Operation};
use crate::names::is_same_name;

const MAX_LINEAGE_NODES: usize = 2_000;

impl ProjectIndex {
    pub fn trace_lineage(&self, request: &LineageRequest) -> Lineage {
        let graph = self.get_column_graph();
        let columns = graph.find_store(&request.resource).map_or(&[][..], |store| &store.columns);
        let get_name = |node: &NodeId| graph.nodes[*node].name.to_string();
        let is_requested =
            |node: &&NodeId| request.column.as_ref().is_none_or(|name| is_same_name(name, &get_name(node)));
        let mut queue: Vec<NodeId> = columns.iter().find(is_requested).into_iter().copied().collect();
        let mut indexes: HashMap<NodeId, usize> = queue.iter().map(|node| (*node, 0)).collect();
        let mut lineage = Lineage {
            columns: columns.iter().map(get_name).collect(),
            nodes: Vec::new(),
            is_truncated: graph.is_truncated,
        };
        while let Some(&id) = queue.get(lineage.nodes.len()) {
            let node = &graph.nodes[id];
            let mut inputs = Vec::new();
            for (source, through) in self.skip_forwarding_steps(graph, id) {
                if queue.len() >= MAX_LINEAGE_NODES && !indexes.contains_key(&source) {
                    lineage.is_truncated = true;
                    continue;
                }
                let node = *indexes.entry(source).or_insert_with(|| {
                    queue.push(source);
                    queue.len() - 1
                });
                inputs.push(LineageInput { node, through });
            }
            let (resource, step) = match node.owner {
                Owner::Store(store) => (graph.stores[store].resource.clone(), String::new()),
                Owner::Step(id) => (self.files[id.file].to_resource(), self.files[id.file].steps[id.step].name.clone()),
            };
            lineage.nodes.push(LineageNode {
                operation: node.operation,
                name: node.name.to_string(),
                resource,
                step,
                inputs,
            });
        }
        lineage
    }

    /// Returns the nearest sources of `start` that do more than forward a value, each with the steps in between.
    fn skip_forwarding_steps(&self, graph: &ColumnGraph, start: NodeId) -> Vec<(NodeId, Vec<String>)> {
        let mut successors = HashMap::new();
        let mut stack: Vec<(NodeId, NodeId)> =
            graph.nodes[start].inputs.iter().rev().map(|input| (*input, start)).collect();
        let mut sources = Vec::new();
        while let Some((id, successor)) = stack.pop() {
            if successors.contains_key(&id) {
                continue;
            }
            successors.insert(id, successor);
            if graph.nodes[id].operation == Operation::Forward {
                stack.extend(graph.nodes[id].inputs.iter().rev().map(|input| (*input, id)));
                continue;
            }
            let path = std::iter::successors(Some(successor), |node| successors.get(node).copied());
            let mut owners: Vec<Owner> =
                path.take_while(|node| *node != start).map(|node| graph.nodes[node].owner).collect();
            owners.dedup();
            owners.retain(|owner| ![start, id].iter().any(|end| graph.nodes[*end].owner == *owner));
            let get_step_name = |owner: Owner| match owner {
                Owner::Step(step) => Some(self.files[step.file].steps[step.step].name.clone()),
                Owner::Store(_) => None,
            };
            sources.push((id, owners.into_iter().rev().filter_map(get_step_name).collect()));
        }
        sources
    }
}
