//! Runs `git` to list changed Kettle files and read their earlier versions. Entry point: [`Repository`].
//!
//! Invariants: git runs no program that a repository's configuration names, makes no network access and, outside
//! `drivers`, writes nothing. User input is never passed where git would parse it as an option.

mod blobs;
mod called_files;
mod changes;
mod drivers;
mod head;
mod history;
mod renames;
mod work_tree;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
pub use drivers::merge_lines;
pub use head::read_head_commit;
use samovar_shared::api::files::MergeStage;
use samovar_shared::api::review::Revision;

/// An empty environment variable for `--config-env`, which unlike `-c` accepts a name that contains `=`.
const EMPTY_VARIABLE: &str = "SAMOVAR_EMPTY";
const KETTLE_PATHSPECS: [&str; 3] = ["--", ":(icase)*.ktr", ":(icase)*.kjb"];
/// Options for the diff commands: names only, relative to the directory, and without external diff or textconv
/// programs.
const NAME_STATUS_OPTIONS: [&str; 6] =
    ["-z", "--name-status", "--no-renames", "--relative", "--no-ext-diff", "--no-textconv"];

/// The part of a repository under one directory. Paths are relative to that directory.
pub struct Repository {
    directory: PathBuf,
}

impl Repository {
    pub fn new(directory: &Path) -> Self {
        Self { directory: directory.to_owned() }
    }

    fn build_command(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.directory).stdin(Stdio::null());
        // With no optional locks the index is not refreshed, which would run a hook.
        git.args(["--no-pager", "--no-optional-locks"])
            .arg(build_config_override("core.fsmonitor"))
            .env(EMPTY_VARIABLE, "");
        // A partial clone would fetch missing objects, with whatever program its remote names.
        git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        git
    }

    fn run_git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        capture_stdout(self.build_command().args(arguments))
    }

    fn run_git_line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8(self.run_git(arguments)?)?.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Returns the top-level directory of the work tree.
    pub fn find_root(&self) -> Result<PathBuf> {
        Ok(self.run_git_line(&["rev-parse", "--show-toplevel"])?.into())
    }

    /// Returns the id of the commit that the revision `name` refers to.
    fn resolve_commit(&self, name: &str) -> Result<String> {
        let resolve = |name: &str| self.run_git_line(&["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
        // In two steps, since a suffix would become part of a search such as `:/fix`.
        let id = resolve(name).and_then(|id| resolve(&format!("{id}^{{commit}}"))).ok().filter(|id| is_commit_id(id));
        id.with_context(|| format!("git has no commit named \"{name}\""))
    }

    pub fn read_file(&self, commit: &str, path: &str) -> Result<Vec<u8>> {
        let bytes = self.open_blob_reader()?.read_committed(commit, path)?;
        bytes.with_context(|| format!("commit {commit:.7} has no file {path}"))
    }

    pub fn read_stage(&self, path: &str, stage: MergeStage) -> Result<Vec<u8>> {
        let bytes = self.open_blob_reader()?.read_stage(stage, path)?;
        bytes.with_context(|| format!("git's index has no stage {} of {path}", stage as u8))
    }
}

fn build_config_override(setting: &str) -> String {
    format!("--config-env={setting}={EMPTY_VARIABLE}")
}

fn capture_stdout(git: &mut Command) -> Result<Vec<u8>> {
    let output = git.output().context("cannot run git")?;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}

fn is_commit_id(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn create_revision(path: &str, commit: Option<&str>) -> Revision {
    Revision { path: path.to_owned(), commit: commit.map(str::to_owned) }
}
