//! The graph of every field at every step, and of every column of the tables and data files.

use std::collections::HashMap;
use std::sync::Arc;

use crate::api::index::{Operation, Resource, UnknownReason};
use crate::names::{fold_name, is_same_name};
use crate::sql::STAR;

/// Bounds the graph's memory to about 200 MB. Files beyond it are not traced.
pub(super) const MAX_NODES: usize = 2_000_000;

pub(super) type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct StepId {
    pub file: usize,
    pub step: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Owner {
    Step(StepId),
    /// An index into [`ColumnGraph::stores`].
    Store(usize),
}

pub(super) struct Node {
    pub owner: Owner,
    pub name: Arc<str>,
    pub operation: Operation,
    /// The nodes from which its values come.
    pub inputs: Vec<NodeId>,
}

/// A table or a data file.
pub(super) struct Store {
    pub resource: Resource,
    /// In the order of their first use.
    pub columns: Vec<NodeId>,
    columns_by_name: HashMap<String, NodeId>,
    /// For each step that writes it, the nodes of the written columns in order.
    pub writers: Vec<Vec<NodeId>>,
}

/// How a reader identifies a column of a data file.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnMatching {
    NameOrPosition,
    Position,
    NameAndPosition,
}

pub(super) struct FileRead {
    pub node: NodeId,
    pub store: usize,
    pub position: usize,
    pub matching: ColumnMatching,
}

#[derive(Default)]
pub(super) struct ColumnGraph {
    pub nodes: Vec<Node>,
    /// Pairs of an input and a node that may depend on it, as on a key, or inside a script. Lineage omits them.
    pub possible_edges: Vec<(NodeId, NodeId)>,
    pub stores: Vec<Store>,
    store_indexes: HashMap<Resource, usize>,
    /// Nodes that may read any column of a store.
    pub wildcard_reads: Vec<(usize, NodeId)>,
    pub file_reads: Vec<FileRead>,
    pub is_truncated: bool,
}

impl ColumnGraph {
    pub fn add_node(&mut self, step: StepId, name: &str, operation: Operation, inputs: Vec<NodeId>) -> NodeId {
        let input_name =
            inputs.first().map(|input| &self.nodes[*input].name).filter(|input_name| ***input_name == *name);
        let name = input_name.cloned().unwrap_or_else(|| name.into());
        self.nodes.push(Node { owner: Owner::Step(step), name, operation, inputs });
        self.nodes.len() - 1
    }

    /// Adds a node whose sources are unknown, but may be any of `candidates`.
    pub fn add_unknown(&mut self, step: StepId, name: &str, reason: UnknownReason, candidates: &[NodeId]) -> NodeId {
        let node = self.add_node(step, name, Operation::Unknown(reason), Vec::new());
        self.possible_edges.extend(candidates.iter().map(|candidate| (*candidate, node)));
        node
    }

    pub fn find_store(&self, resource: &Resource) -> Option<&Store> {
        self.store_indexes.get(&resource.to_key()).map(|index| &self.stores[*index])
    }

    pub fn get_or_add_store(&mut self, resource: &Resource) -> usize {
        *self.store_indexes.entry(resource.to_key()).or_insert_with(|| {
            let (columns, columns_by_name, writers) = Default::default();
            self.stores.push(Store { resource: resource.clone(), columns, columns_by_name, writers });
            self.stores.len() - 1
        })
    }

    pub fn get_or_add_column(&mut self, store_index: usize, name: &str) -> NodeId {
        let store = &mut self.stores[store_index];
        *store.columns_by_name.entry(fold_name(name)).or_insert_with(|| {
            let owner = Owner::Store(store_index);
            store.columns.push(self.nodes.len());
            self.nodes.push(Node { owner, name: name.into(), operation: Operation::Column, inputs: Vec::new() });
            self.nodes.len() - 1
        })
    }

    /// Records that one step writes `nodes` to the columns of `resource` with their names.
    pub fn add_writer(&mut self, resource: &Resource, nodes: Vec<NodeId>) {
        let store = self.get_or_add_store(resource);
        for &node in &nodes {
            let column = self.get_or_add_column(store, &self.nodes[node].name.clone());
            self.nodes[column].inputs.push(node);
        }
        self.stores[store].writers.push(nodes);
    }

    /// Connects the readers of each store to its writers, once all are known.
    pub fn link_stores(&mut self) {
        for read in std::mem::take(&mut self.file_reads) {
            self.link_file_read(&read);
        }
        for store in &self.stores {
            // A writer whose column names are unknown may write any column.
            let Some(&wildcard) = store.columns_by_name.get(STAR) else { continue };
            let writers = self.nodes[wildcard].inputs.clone();
            for &column in store.columns.iter().filter(|column| **column != wildcard) {
                self.nodes[column].inputs.extend(&writers);
            }
        }
        for (store, node) in std::mem::take(&mut self.wildcard_reads) {
            self.possible_edges.extend(self.stores[store].columns.iter().map(|column| (*column, node)));
        }
    }

    fn link_file_read(&mut self, read: &FileRead) {
        let name = self.nodes[read.node].name.clone();
        let writers = self.stores[read.store].writers.clone();
        let mut inputs = Vec::new();
        if writers.is_empty() {
            inputs.push(self.get_or_add_column(read.store, &name));
        }
        for written_nodes in writers {
            let has_name = |node: &NodeId| is_same_name(&self.nodes[*node].name, &name);
            let is_complete = written_nodes.iter().all(|node| *self.nodes[*node].name != *STAR);
            let at_position = written_nodes.get(read.position).copied().filter(|_| is_complete);
            let matching_node = match read.matching {
                ColumnMatching::NameOrPosition => written_nodes.iter().copied().find(has_name).or(at_position),
                ColumnMatching::Position => at_position,
                ColumnMatching::NameAndPosition => at_position.filter(has_name),
            };
            let input = match (matching_node, written_nodes.first().map(|node| self.nodes[*node].owner)) {
                (Some(node), _) => self.get_or_add_column(read.store, &self.nodes[node].name.clone()),
                (None, Some(Owner::Step(writer))) => {
                    self.add_unknown(writer, &name, UnknownReason::FileLayout, &written_nodes)
                }
                (None, _) => continue,
            };
            inputs.extend((!inputs.contains(&input)).then_some(input));
        }
        self.nodes[read.node].inputs.extend(inputs);
    }
}
