//! The index of a project: which files call which, and what each step reads and writes.
//!
//! Entry point: [`ProjectIndex::new`], which links the [`FileIndex`] of each file. A host keeps those of unchanged
//! files. Search, the project graph, column lineage and the impact of a change are queries on it.
//!
//! Invariants: the index derives from the semantic types of the step declarations, no query returns a secret, and
//! lineage reports an [`UnknownReason`](crate::api::index::UnknownReason) where the files do not determine a source.

mod calls;
mod column_graph;
mod file;
mod flow;
mod graph;
mod impact;
mod lineage;
mod resources;
mod search;
mod step;
mod stores;
mod tracer;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub use file::FileIndex;

use self::column_graph::ColumnGraph;
use crate::steps::split_path_segments;

pub struct ProjectIndex {
    /// The absolute path of the project's directory.
    root: String,
    files: Vec<Arc<FileIndex>>,
    /// By the indexes of the calling file and step.
    callees: HashMap<(usize, usize), CalledFile>,
    /// Built by the first lineage query.
    column_graph: OnceLock<ColumnGraph>,
}

#[derive(Clone, Copy)]
struct CalledFile {
    file_index: usize,
    /// The path has an undefined variable, and this is the only file that matches the rest of it.
    is_uncertain: bool,
}

impl ProjectIndex {
    pub fn new(root: &str, files: Vec<Arc<FileIndex>>) -> Self {
        let mut indexes_by_name = HashMap::<&str, Vec<usize>>::new();
        for (index, file) in files.iter().enumerate() {
            indexes_by_name.entry(file.path.rsplit('/').next().unwrap_or_default()).or_default().push(index);
        }
        let mut callees = HashMap::new();
        for (file_index, file) in files.iter().enumerate() {
            for (step_index, step) in file.steps.iter().enumerate() {
                let Some(callee) = &step.callee else { continue };
                let path = file.variables.substitute(&callee.get_file_name());
                let name = split_path_segments(&path).pop().unwrap_or_default();
                let candidates = indexes_by_name.get(name).map_or(&[][..], Vec::as_slice);
                let is_called = |index: &&usize| {
                    let paths = std::slice::from_ref(&files[**index].path);
                    callee.find_in_files(paths, root, &file.path, &file.variables).is_some()
                };
                let called_file = match candidates.iter().find(is_called) {
                    Some(&file_index) => Some(CalledFile { file_index, is_uncertain: false }),
                    None => find_by_suffix(&path, candidates, &files),
                };
                callees.extend(called_file.map(|called_file| ((file_index, step_index), called_file)));
            }
        }
        Self { root: root.to_owned(), files, callees, column_graph: OnceLock::new() }
    }

    fn get_column_graph(&self) -> &ColumnGraph {
        self.column_graph.get_or_init(|| tracer::build_column_graph(self))
    }
}

/// Returns the only one of `candidates` whose path ends with the part of `path` after its last variable.
fn find_by_suffix(path: &str, candidates: &[usize], files: &[Arc<FileIndex>]) -> Option<CalledFile> {
    let suffix = split_path_segments(&path[path.rfind(['}', '%'])? + 1..]);
    let suffix = &suffix[suffix.iter().take_while(|segment| **segment == "..").count()..];
    let mut matches = candidates.iter().filter(|index| {
        let segments = split_path_segments(&files[**index].path);
        segments.ends_with(suffix) || suffix.ends_with(&segments)
    });
    let file_index = *matches.next()?;
    matches.next().is_none().then_some(CalledFile { file_index, is_uncertain: true })
}
