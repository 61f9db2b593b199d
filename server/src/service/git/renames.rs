//! Pairs removed files with added ones by their steps and settings.
//!
//! Git's own rename detection is never used: it compares lines, and any two small Kettle files share most of theirs.

use std::collections::HashMap;

use anyhow::Result;
use samovar_shared::api::review::{ChangedFile, Revision};
use samovar_shared::diff::FileIdentity;
use samovar_shared::document::Document;
use sha2::{Digest, Sha256};

use super::Repository;
use super::blobs::BlobReader;

/// With more pairs than this, a removed file is compared only with added files that share its name or its steps' names.
const MAX_EXHAUSTIVE_PAIRS: usize = 40_000;
/// The maximum number of files with the same name, or the same step names, that are compared with one removed file.
const MAX_CANDIDATES: usize = 200;

struct Candidate {
    /// The index in the list of changed files.
    index: usize,
    file_name: String,
    content_digest: Vec<u8>,
    /// `None` for a file that does not parse, which matches only its exact copy.
    identity: Option<FileIdentity>,
}

impl Candidate {
    fn read(reader: &mut BlobReader, index: usize, revision: &Revision) -> Option<Self> {
        let bytes = reader.read_revision(revision)?;
        Some(Self {
            index,
            file_name: revision.path.rsplit('/').next()?.to_owned(),
            content_digest: Sha256::digest(&bytes).to_vec(),
            identity: Document::parse(&bytes).ok().as_ref().map(FileIdentity::from_document),
        })
    }

    /// Returns a sort key for the matches of one file, highest for the best. `None` if `other` is a different file.
    fn rank_match(&self, other: &Self) -> Option<(bool, u32, bool)> {
        let is_copy = self.content_digest == other.content_digest;
        let similarity =
            if is_copy { 1.0 } else { self.identity.as_ref()?.get_similarity(other.identity.as_ref()?)? };
        Some((is_copy, (similarity * 1000.0) as u32, self.file_name == other.file_name))
    }

    fn list_lookup_keys(&self) -> [Vec<u8>; 2] {
        let structure = self.identity.as_ref().map(|identity| identity.structure_digest().to_be_bytes().to_vec());
        [self.file_name.clone().into_bytes(), structure.unwrap_or_else(|| self.content_digest.clone())]
    }
}

impl Repository {
    /// Replaces each removed and added file in `files` that are versions of one file with a single rename.
    pub(super) fn join_renames(&self, files: &mut Vec<ChangedFile>) -> Result<()> {
        if files.iter().all(|file| file.before.is_some()) || files.iter().all(|file| file.after.is_some()) {
            return Ok(());
        }
        let mut reader = self.open_blob_reader()?;
        let mut removed = Vec::new();
        let mut added = Vec::new();
        for (index, file) in files.iter().enumerate() {
            match (&file.before, &file.after) {
                (Some(before), None) => removed.extend(Candidate::read(&mut reader, index, before)),
                (None, Some(after)) => added.extend(Candidate::read(&mut reader, index, after)),
                _ => {}
            }
        }
        let mut added_by_key: HashMap<Vec<u8>, Vec<&Candidate>> = HashMap::new();
        for candidate in &added {
            candidate
                .list_lookup_keys()
                .into_iter()
                .for_each(|key| added_by_key.entry(key).or_default().push(candidate));
        }
        let mut matches = Vec::new();
        for old_file in &removed {
            let candidates: Vec<&Candidate> = if removed.len() * added.len() <= MAX_EXHAUSTIVE_PAIRS {
                added.iter().collect()
            } else {
                let groups = old_file.list_lookup_keys().into_iter().filter_map(|key| added_by_key.get(&key));
                groups.flat_map(|group| group.iter().copied().take(MAX_CANDIDATES)).collect()
            };
            matches.extend(
                candidates
                    .into_iter()
                    .filter_map(|new_file| Some((old_file.rank_match(new_file)?, old_file.index, new_file.index))),
            );
        }
        matches.sort_unstable();
        for (_, old_index, new_index) in matches.into_iter().rev() {
            if files[new_index].before.is_none() {
                files[new_index].before = files[old_index].before.take();
            }
        }
        files.retain(|file| file.before.is_some() || file.after.is_some());
        Ok(())
    }

    /// Whether `before` and `after` are versions of one file.
    pub(super) fn is_same_file(&self, before: &Revision, after: &Revision) -> Result<bool> {
        let mut reader = self.open_blob_reader()?;
        let [old_file, new_file] = [before, after].map(|revision| Candidate::read(&mut reader, 0, revision));
        Ok(old_file.zip(new_file).is_some_and(|(old_file, new_file)| old_file.rank_match(&new_file).is_some()))
    }
}
