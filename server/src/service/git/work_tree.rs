//! The files that differ between the last commit and the disk, whether or not they are staged.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use samovar_shared::api::review::ChangedFile;
use samovar_shared::document::is_kettle_file;

use super::{KETTLE_PATHSPECS, Repository, build_config_override, capture_stdout, create_revision};

impl Repository {
    pub fn list_uncommitted(&self) -> Result<Vec<ChangedFile>> {
        let prefix = self.run_git_line(&["rev-parse", "--show-prefix"])?;
        let head = self.resolve_commit("HEAD").ok();
        let status_arguments =
            ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all"];
        let listing = capture_stdout(
            self.build_command().args(self.build_filter_overrides()?).args(status_arguments).args(KETTLE_PATHSPECS),
        )?;
        let listing = String::from_utf8_lossy(&listing);
        // Whether the last commit has each path. A path that was removed from the index is listed twice.
        let mut paths: BTreeMap<&str, bool> = BTreeMap::new();
        for (status_code, path) in listing.split_terminator('\0').filter_map(|entry| entry.split_at_checked(3)) {
            if let Some(path) = path.strip_prefix(&prefix).filter(|path| is_kettle_file(path)) {
                *paths.entry(path).or_default() |=
                    !matches!(status_code.trim(), "??" | "A" | "AM" | "AD" | "AT" | "UA" | "DU" | "DD");
            }
        }
        let files = paths.into_iter().map(|(path, is_committed)| ChangedFile {
            before: head.as_deref().filter(|_| is_committed).map(|head| create_revision(path, Some(head))),
            after: self.directory.join(path).is_file().then(|| create_revision(path, None)),
            commit: None,
        });
        let mut files = files.filter(|file| file.before.is_some() || file.after.is_some()).collect();
        self.join_renames(&mut files)?;
        Ok(files)
    }

    /// Returns options that disable every configured filter, which git would run on a file to check whether it changed.
    fn build_filter_overrides(&self) -> Result<Vec<String>> {
        let names = self.run_git(&["config", "-z", "--name-only", "--list"])?;
        let names = String::from_utf8(names).context("git's configuration has a name that is not UTF-8")?;
        Ok(names.split('\0').filter(|name| name.starts_with("filter.")).map(build_config_override).collect())
    }
}
