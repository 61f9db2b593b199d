//! The files that a commit or a range changes.

use anyhow::{Context, Result};
use samovar_shared::api::review::ChangedFile;
use samovar_shared::document::is_kettle_file;

use super::{KETTLE_PATHSPECS, NAME_STATUS_OPTIONS, Repository, create_revision};

impl Repository {
    /// `revisions` is a commit; `A..B` or `A...B`, for the changes in B since its merge base with A; or two commits, `A
    /// B`.
    pub fn list_changes(&self, revisions: &str) -> Result<Vec<ChangedFile>> {
        let (before, after) = self.resolve_range(revisions)?;
        self.compare_commits(before.as_deref(), &after)
    }

    /// `before` and `after` are commit ids. `before` is `None` if `after` has no parent.
    pub(super) fn compare_commits(&self, before: Option<&str>, after: &str) -> Result<Vec<ChangedFile>> {
        let mut arguments = [&["diff-tree", "-r", "--root", "--no-commit-id"], &NAME_STATUS_OPTIONS[..]].concat();
        arguments.extend(before.into_iter().chain([after]).chain(KETTLE_PATHSPECS));
        let listing = self.run_git(&arguments)?;
        let listing = String::from_utf8_lossy(&listing);
        let mut tokens = listing.split_terminator('\0');
        let mut files: Vec<_> = std::iter::from_fn(|| read_change(&mut tokens, before, after)).collect();
        files.retain(|file| is_kettle_file(file.get_path()));
        self.join_renames(&mut files)?;
        Ok(files)
    }

    /// Returns the ids of the two commits to compare. The first is `None` for a root commit.
    fn resolve_range(&self, revisions: &str) -> Result<(Option<String>, String)> {
        // Checked explicitly, because git's other commands do not report a directory outside any repository.
        self.find_root()?;
        let resolve_commit = |name: &str| self.resolve_commit(if name.is_empty() { "HEAD" } else { name });
        if let Some((target, branch)) = revisions.split_once("...").or_else(|| revisions.split_once("..")) {
            let target = resolve_commit(target)?;
            let branch = resolve_commit(branch)?;
            let base = self.run_git_line(&["merge-base", &target, &branch]).ok().with_context(|| {
                format!(
                    "the two ends of {revisions} have no commit in common; to compare them, put a space between them"
                )
            })?;
            return Ok((Some(base), branch));
        }
        // A single revision may also contain a space, as `@{2 days ago}` does.
        let commit = match (resolve_commit(revisions), revisions.split_once(' ')) {
            (Err(_), Some((before, after))) => {
                return Ok((Some(resolve_commit(before)?), resolve_commit(after.trim())?));
            }
            (commit, _) => commit?,
        };
        Ok((self.resolve_commit(&format!("{commit}^")).ok(), commit))
    }
}

/// Reads one entry of `--name-status -z`: a status letter, and then a path.
pub(super) fn read_change<'a>(
    tokens: &mut impl Iterator<Item = &'a str>,
    before: Option<&str>,
    after: &str,
) -> Option<ChangedFile> {
    let status = tokens.next()?.trim_start();
    let path = tokens.next()?;
    Some(ChangedFile {
        before: before.filter(|_| status != "A").map(|commit| create_revision(path, Some(commit))),
        after: (status != "D").then(|| create_revision(path, Some(after))),
        commit: None,
    })
}
