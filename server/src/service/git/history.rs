//! The commits that changed one file, following its renames.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;
use samovar_shared::api::review::{ChangedFile, Commit};

use super::changes::read_change;
use super::{NAME_STATUS_OPTIONS, Repository};

const MAX_COMMITS: usize = 500;
/// Prefixes the first token of a commit, to distinguish it from a status letter.
const COMMIT_PREFIX: char = '\x01';

/// One commit's change to the path that a log is limited to.
struct LogEntry {
    file: ChangedFile,
    commit_id: String,
    parent_ids: Vec<String>,
    /// When it was committed, in seconds since 1970.
    commit_time: i64,
}

impl Repository {
    /// Returns the changes to `path`, newest first, starting with any uncommitted change.
    pub fn list_history(&self, path: &str) -> Result<Vec<ChangedFile>> {
        let mut files = self.list_uncommitted()?;
        files.retain(|file| file.get_path() == path);
        let Ok(head) = self.resolve_commit("HEAD") else { return Ok(files) };
        let committed_path = match files.first().map(|file| &file.before) {
            None => path.to_owned(),
            Some(Some(before)) => before.path.clone(),
            // A new file has no commits, even if another file once had its path.
            Some(None) => return Ok(files),
        };
        let mut entries = Vec::new();
        let mut visited_commits = HashSet::new();
        let mut pending = VecDeque::from([(head, committed_path)]);
        while let Some((start, path)) = pending.pop_front().filter(|_| entries.len() < MAX_COMMITS) {
            let mut log = self.read_log(&start, &path)?.into_iter().peekable();
            while let Some(mut entry) = log.next() {
                if !visited_commits.insert(entry.commit_id.clone()) {
                    continue;
                }
                let is_last = self.follow_addition(&mut entry, log.peek(), &mut pending)?;
                entries.push(entry);
                if is_last {
                    break;
                }
            }
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.commit_time));
        files.extend(entries.into_iter().take(MAX_COMMITS).map(|entry| entry.file));
        Ok(files)
    }

    /// If `entry` adds its path by a rename, records that in it and adds the old path's history to `pending`.
    ///
    /// Returns whether the log's older entries, of which `older` is the first, are those of a different file.
    fn follow_addition(
        &self,
        entry: &mut LogEntry,
        older: Option<&LogEntry>,
        pending: &mut VecDeque<(String, String)>,
    ) -> Result<bool> {
        let (None, Some(added), Some(parent)) = (&entry.file.before, &entry.file.after, entry.parent_ids.first())
        else {
            return Ok(false);
        };
        let changes = self.compare_commits(Some(parent), &entry.commit_id)?;
        entry.file.before = changes.into_iter().find(|file| file.get_path() == added.path).and_then(|file| file.before);
        pending.extend(entry.file.before.as_ref().map(|before| (parent.clone(), before.path.clone())));
        let deleted = older.filter(|older| older.file.after.is_none()).and_then(|older| older.file.before.as_ref());
        let is_restored = match deleted {
            Some(deleted) if entry.file.before.is_none() => self.is_same_file(deleted, added)?,
            _ => false,
        };
        // A merge adds what its other parent already has, and that parent's commits follow.
        Ok(entry.parent_ids.len() == 1 && !is_restored)
    }

    /// The commits up to `start` that changed `path`, each before its parents.
    fn read_log(&self, start: &str, path: &str) -> Result<Vec<LogEntry>> {
        let pathspec = format!(":(literal){path}");
        let max_count = format!("--max-count={MAX_COMMITS}");
        let log = ["log", "--no-follow", "--date-order", "--root", "--diff-merges=first-parent", &max_count];
        let format = "--format=%x01%H%x00%P%x00%an%x00%at%x00%ct%x00%s";
        let output = ["--no-show-signature", "--no-color", "--encoding=UTF-8", format];
        let listing = self.run_git(&[&log[..], &NAME_STATUS_OPTIONS, &output, &[start, "--", &pathspec]].concat())?;
        let listing = String::from_utf8_lossy(&listing);
        let mut tokens = listing.split_terminator('\0').peekable();
        let mut entries = Vec::new();
        while let [Some(id), Some(parents), Some(author), Some(author_time), Some(commit_time), Some(subject)] =
            [(); 6].map(|()| tokens.next())
        {
            let id = id.trim_start_matches(COMMIT_PREFIX);
            let commit = Commit {
                id: id.into(),
                author: author.into(),
                time: author_time.parse().unwrap_or(0) * 1000,
                subject: subject.into(),
            };
            while tokens.peek().is_some_and(|token| !token.starts_with(COMMIT_PREFIX)) {
                let change = read_change(&mut tokens, parents.split_whitespace().next(), id);
                entries.extend(change.map(|change| LogEntry {
                    file: ChangedFile { commit: Some(commit.clone()), ..change },
                    commit_id: id.into(),
                    parent_ids: parents.split_whitespace().map(str::to_owned).collect(),
                    commit_time: commit_time.parse().unwrap_or(0),
                }));
            }
        }
        Ok(entries)
    }
}
