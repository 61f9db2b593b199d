//! The other files and columns that a change to one file reaches.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::column_graph::{ColumnGraph, Node, NodeId, Owner};
use super::{FileIndex, ProjectIndex};
use crate::api::index::{FileImpact, Operation, OutputColumns};
use crate::check::Analysis;
use crate::diff::{Change, Diff, Impact, StepImpact};
use crate::document::Document;
use crate::names::is_same_name;
use crate::refactor::ProjectFile;
use crate::sql::{STAR, list_changed_columns};

/// By path: whether the file is a caller, and for each resource and column, whether it certainly changes.
type ReachedFiles = BTreeMap<String, (bool, BTreeMap<String, BTreeMap<String, bool>>)>;

impl ProjectIndex {
    /// Lists the other files that are affected if the file at `path` changes from `before` to `after`.
    pub fn find_impact(&self, path: &str, before: &Document, after: &Document) -> Vec<FileImpact> {
        let mut reached_files = ReachedFiles::new();
        let analyses = [before, after].map(Analysis::from_document);
        // The reverse change finds the readers of what only the earlier version writes.
        for (old, new) in [(&analyses[0], &analyses[1]), (&analyses[1], &analyses[0])] {
            let diff = Diff::from_versions(old.document(), new.document());
            if diff.is_logic_unchanged() {
                return Vec::new();
            }
            let mut files: Vec<_> = self.files.iter().filter(|file| file.path != path).cloned().collect();
            files.push(Arc::new(FileIndex::new(ProjectFile { document: new.document(), root: &self.root, path })));
            let project = ProjectIndex::new(&self.root, files);
            let mut changes = Impact::from_diff(&diff, old, new).step_impacts;
            for change in &mut changes {
                if let Some(fields) = list_changed_query_fields(&diff, change.step_pair, old.document(), new.document())
                {
                    change.fields = fields;
                    change.affects_all_fields = false;
                }
            }
            project.collect_impact(&changes, &mut reached_files);
        }
        reached_files.remove(path);
        let build_output = |(name, columns): (String, BTreeMap<String, bool>)| {
            let list_columns = |expected| {
                columns
                    .iter()
                    .filter(|(_, is_certain)| **is_certain == expected)
                    .map(|(name, _)| name.clone())
                    .collect()
            };
            OutputColumns { name, columns: list_columns(true), possible_columns: list_columns(false) }
        };
        let files = reached_files.into_iter();
        files
            .map(|(path, (is_caller, outputs))| FileImpact {
                path,
                is_caller,
                outputs: outputs.into_iter().map(build_output).collect(),
            })
            .collect()
    }

    /// `changes` are those of the last file of the index.
    fn collect_impact(&self, changes: &[StepImpact], reached_files: &mut ReachedFiles) {
        let changed_file = self.files.len() - 1;
        let mut called_files = vec![changed_file];
        let mut visited_count = 0;
        while let Some(&file) = called_files.get(visited_count) {
            for (&(caller, _), _) in self.callees.iter().filter(|(_, callee)| callee.file_index == file) {
                reached_files.entry(self.files[caller].path.clone()).or_default().0 = true;
                called_files.extend((!called_files.contains(&caller)).then_some(caller));
            }
            visited_count += 1;
        }

        let graph = self.get_column_graph();
        // Returns whether the change to `node` is certain, or `None` if it is unchanged.
        let find_change = |node: &Node| {
            let Owner::Step(id) = node.owner else { return None };
            let written_fields =
                node.inputs.iter().filter(|_| node.operation == Operation::Write).map(|input| &graph.nodes[*input]);
            let has_name =
                |field: &String| written_fields.clone().chain([node]).any(|node| is_same_name(field, &node.name));
            let mut step_changes =
                changes.iter().filter(|change| id.file == changed_file && change.step_pair == id.step);
            let change = step_changes.next()?;
            let is_certain = change.fields.iter().any(has_name);
            (is_certain || change.affects_all_fields).then_some(is_certain)
        };
        let changed_nodes =
            graph.nodes.iter().enumerate().filter_map(|(id, node)| Some((id, find_change(node)?))).collect();
        let reached_nodes = find_reached_nodes(graph, changed_nodes);
        let get_path = |node: NodeId| match graph.nodes[node].owner {
            Owner::Step(id) => Some(self.files[id.file].path.clone()),
            Owner::Store(_) => None,
        };
        for path in reached_nodes.keys().filter_map(|node| get_path(*node)) {
            reached_files.entry(path).or_default();
        }
        for store in &graph.stores {
            for &node in store.writers.iter().flatten() {
                if let Some((is_certain, path)) = reached_nodes.get(&node).zip(get_path(node)) {
                    let columns =
                        reached_files.entry(path).or_default().1.entry(store.resource.name.clone()).or_default();
                    *columns.entry(graph.nodes[node].name.to_string()).or_default() |= *is_certain;
                }
            }
        }
    }
}

/// Returns the changed fields of the step at `step_pair`, if it is a query of which only the select list changes.
fn list_changed_query_fields(
    diff: &Diff,
    step_pair: usize,
    before: &Document,
    after: &Document,
) -> Option<Vec<String>> {
    let (old_index, new_index) = diff.steps[step_pair].get_both_indexes()?;
    let [old_step, new_step] = [&before.steps()[old_index], &after.steps()[new_index]];
    let is_query_change = |change: &Change| {
        change.step_pair.is_some()
            && change.hop_pair.is_none()
            && (change.step_pair != Some(step_pair) || change.path == "sql")
    };
    if new_step.type_id != "TableInput" || !diff.changes.iter().all(is_query_change) {
        return None;
    }
    list_changed_columns(&old_step.element.get_string("sql"), &new_step.element.get_string("sql"))
}

/// Returns the nodes that depend on `changed_nodes`, each with whether the dependency is certain.
fn find_reached_nodes(graph: &ColumnGraph, changed_nodes: Vec<(NodeId, bool)>) -> HashMap<NodeId, bool> {
    let mut edges: Vec<(NodeId, NodeId, bool)> =
        graph.possible_edges.iter().map(|&(input, node)| (input, node, false)).collect();
    for (id, node) in graph.nodes.iter().enumerate() {
        let is_certain = |input: NodeId| *graph.nodes[input].name != *STAR || *node.name == *STAR;
        edges.extend(node.inputs.iter().map(|&input| (input, id, is_certain(input))));
    }
    edges.sort_unstable();
    let mut reached_nodes = HashMap::new();
    let mut stack = changed_nodes;
    while let Some((node, is_certain)) = stack.pop() {
        if reached_nodes.get(&node).is_none_or(|was_certain: &bool| is_certain && !was_certain) {
            reached_nodes.insert(node, is_certain);
            let outgoing_edges =
                edges[edges.partition_point(|edge| edge.0 < node)..].iter().take_while(|edge| edge.0 == node);
            stack.extend(outgoing_edges.map(|&(_, next, is_edge_certain)| (next, is_certain && is_edge_certain)));
        }
    }
    reached_nodes
}
