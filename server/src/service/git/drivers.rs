//! Samovar as git's diff and merge driver for Kettle files.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::Repository;

const ATTRIBUTES: [&str; 2] = ["*.ktr diff=samovar merge=samovar", "*.kjb diff=samovar merge=samovar"];

impl Repository {
    /// Configures `program` as this clone's drivers. Returns whether `.gitattributes` was changed.
    pub fn install_drivers(&self, program: &Path) -> Result<bool> {
        let root = self.find_root()?;
        // Git runs these through a shell, with whatever PATH the editor or the hook that started it has.
        let program = program.to_string_lossy().replace('\'', r"'\''");
        let settings = [
            ("diff.samovar.textconv", format!("'{program}' show --")),
            ("diff.samovar.xfuncname", "^(Step|Connection|Parameter) .*$".to_owned()),
            ("merge.samovar.name", "Samovar's merge of Kettle files".to_owned()),
            (
                "merge.samovar.driver",
                format!("'{}' merge --or-by-lines --name=%P -- %O %A %B", program.replace('%', "%%")),
            ),
        ];
        for (name, value) in &settings {
            self.run_git(&["config", "--local", name, value])?;
        }

        let path = root.join(".gitattributes");
        let mut bytes = if path.exists() {
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?
        } else {
            Vec::new()
        };
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let missing_attributes: Vec<&str> =
            ATTRIBUTES.into_iter().filter(|attribute| !text.lines().any(|line| line.trim() == *attribute)).collect();
        if missing_attributes.is_empty() {
            return Ok(false);
        }
        let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let prefix = if text.is_empty() || text.ends_with('\n') { "" } else { line_ending };
        bytes.extend([prefix, &missing_attributes.join(line_ending), line_ending].concat().bytes());
        samovar_io::replace_file(&path, &bytes).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(true)
    }
}

/// Runs git's line-based merge, which replaces `ours`. Returns whether the result has no conflicts.
pub fn merge_lines(base: &Path, ours: &Path, theirs: &Path) -> Result<bool> {
    let mut git = Command::new("git");
    git.args(["merge-file", "-L", "ours", "-L", "base", "-L", "theirs", "--"]).args([ours, base, theirs]);
    Ok(git.status().context("cannot run git")?.success())
}
