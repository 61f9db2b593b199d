//! Reads the checked-out commit from git's files, which is much faster than starting git.

use std::fs;
use std::path::Path;

use super::{Repository, is_commit_id};

/// Returns the commit of `HEAD` in the repository that contains the absolute `path`.
pub fn read_head_commit(path: &Path) -> Option<String> {
    let work_tree = path.ancestors().skip(1).find(|directory| directory.join(".git").exists())?;
    let git_directory = match read_text(&work_tree.join(".git")) {
        // A linked work tree or a submodule.
        Some(link) => work_tree.join(link.strip_prefix("gitdir: ")?),
        None => work_tree.join(".git"),
    };
    let head = read_text(&git_directory.join("HEAD"))?;
    let Some(reference) = head.strip_prefix("ref: ") else { return Some(head).filter(|id| is_commit_id(id)) };
    let common_directory = git_directory.join(read_text(&git_directory.join("commondir")).unwrap_or_default());
    // The reftable format is binary.
    if common_directory.join("reftable").is_dir() {
        return Repository::new(work_tree).resolve_commit("HEAD").ok();
    }
    let find_packed_reference = || {
        let packed_references = read_text(&common_directory.join("packed-refs"))?;
        let mut entries = packed_references.lines().filter_map(|line| line.split_once(' '));
        entries.find(|(_, name)| *name == reference).map(|(id, _)| id.to_owned())
    };
    read_text(&common_directory.join(reference)).or_else(find_packed_reference).filter(|id| is_commit_id(id))
}

/// Returns `None` unless `path` is a regular file, since reading a named pipe would block.
fn read_text(path: &Path) -> Option<String> {
    Some(path.is_file().then(|| fs::read_to_string(path))?.ok()?.trim_end().to_owned())
}
