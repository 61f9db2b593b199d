//! The project graph: the calls between files, and their reads and writes of tables and data files.

use std::collections::HashMap;

use super::ProjectIndex;
use super::file::get_resource_type;
use crate::api::index::{Access, GraphEdge, GraphNode, ProjectGraph, Resource};

impl ProjectIndex {
    /// The Kettle files are the first nodes, in the order of the index.
    pub fn build_graph(&self) -> ProjectGraph {
        let mut nodes: Vec<GraphNode> =
            self.files.iter().map(|file| GraphNode { resource: file.to_resource(), is_missing: false }).collect();
        let mut node_indexes = HashMap::new();
        let mut get_or_add_node = |resource: Resource, is_missing: bool| {
            *node_indexes.entry(resource.to_key()).or_insert_with(|| {
                nodes.push(GraphNode { resource, is_missing });
                nodes.len() - 1
            })
        };
        let mut edges = Vec::new();
        for (file, file_index) in self.files.iter().enumerate() {
            for (step_index, step) in file_index.steps.iter().enumerate() {
                let mut add_edge = |target, access, is_uncertain| {
                    edges.push(GraphEdge { file, target, access, step: step.name.clone(), is_uncertain });
                };
                let mut terms = step.settings.iter().rev().flat_map(|setting| &setting.terms);
                if let Some(called_file) = self.callees.get(&(file, step_index)) {
                    add_edge(called_file.file_index, Access::Call, called_file.is_uncertain);
                } else if let Some(callee) = &step.callee
                    && let Some(term) = terms.find(|term| term.access == Some(Access::Call))
                {
                    let resource = Resource {
                        kind: get_resource_type(callee.kind),
                        name: term.text.clone(),
                        connection: String::new(),
                    };
                    add_edge(get_or_add_node(resource, true), Access::Call, false);
                }
                for (resource, access) in &step.resources {
                    add_edge(get_or_add_node(resource.clone(), false), *access, false);
                }
            }
        }
        ProjectGraph { nodes, edges }
    }
}
