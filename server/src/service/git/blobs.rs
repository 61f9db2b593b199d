//! Reads many versions of files through one `git cat-file` process.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use anyhow::{Context, Result, ensure};
use samovar_api::MAX_REQUEST_BYTES;
use samovar_shared::api::files::MergeStage;
use samovar_shared::api::review::Revision;

use super::{Repository, is_commit_id};

pub struct BlobReader {
    directory: PathBuf,
    process: Child,
    requests: ChildStdin,
    responses: BufReader<ChildStdout>,
}

impl Repository {
    pub fn open_blob_reader(&self) -> Result<BlobReader> {
        let mut git = self.build_command();
        git.args(["cat-file", "--batch", "--follow-symlinks"]);
        let mut process =
            git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().context("cannot run git")?;
        let requests = process.stdin.take().context("git has no standard input")?;
        let responses = BufReader::new(process.stdout.take().context("git has no standard output")?);
        Ok(BlobReader { directory: self.directory.clone(), process, requests, responses })
    }
}

impl BlobReader {
    /// The content of the file `path` in `commit`, or `None` if that commit has no such file.
    pub fn read_committed(&mut self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        ensure!(is_commit_id(commit), "\"{commit}\" is not the id of a commit");
        self.read_blob(commit, path)
    }

    /// The version of the conflicted file `path` that git's index has in `stage`, or `None` if it has none.
    pub(super) fn read_stage(&mut self, stage: MergeStage, path: &str) -> Result<Option<Vec<u8>>> {
        self.read_blob(&format!(":{}", stage as u8), path)
    }

    /// `source` is a commit id, or a colon and a stage number.
    fn read_blob(&mut self, source: &str, path: &str) -> Result<Option<Vec<u8>>> {
        ensure!(!path.contains('\n'), "the path {path:?} contains a line end");
        self.requests.write_all(format!("{source}:./{path}\n").as_bytes()).context("cannot write to git")?;
        let mut header = String::new();
        ensure!(self.responses.read_line(&mut header)? > 0, "git exited before returning {path}");
        // "ID blob SIZE", "NAME missing", or for a broken symbolic link "dangling SIZE".
        let mut tokens = header.split_whitespace().rev();
        let Some(size) = tokens.next().and_then(|size| size.parse::<u64>().ok()) else { return Ok(None) };
        let mut content = (&mut self.responses).take(size + 1);
        let mut bytes = Vec::new();
        (&mut content).take(size.min(MAX_REQUEST_BYTES as u64)).read_to_end(&mut bytes)?;
        std::io::copy(&mut content, &mut std::io::sink())?;
        ensure!(
            size <= MAX_REQUEST_BYTES as u64,
            "{path} is larger than {} MB, the maximum size that Samovar opens",
            MAX_REQUEST_BYTES >> 20
        );
        Ok((tokens.next() == Some("blob")).then_some(bytes))
    }

    /// `None` if `revision` cannot be read. A symbolic link in the work tree is not followed.
    pub(super) fn read_revision(&mut self, revision: &Revision) -> Option<Vec<u8>> {
        if let Some(commit) = &revision.commit {
            return self.read_committed(commit, &revision.path).ok()?;
        }
        let path = self.directory.join(&revision.path);
        let metadata = path.symlink_metadata().ok()?;
        (metadata.is_file() && metadata.len() <= MAX_REQUEST_BYTES as u64).then(|| std::fs::read(path).ok())?
    }
}

impl Drop for BlobReader {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
