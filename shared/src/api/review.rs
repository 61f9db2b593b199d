//! Git revisions of workspace files.

use serde::{Deserialize, Serialize};

use super::rows::{Column, DocumentContext, RowSample};
use crate::diff::Status;
use crate::error::Failure;

/// Selects the changes to list for review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ReviewTarget {
    /// A commit, `A..B`, `A...B` or `A B`. Empty for the work tree.
    Revisions(String),
    /// Each change to the file at this path, the latest first.
    History(String),
}

/// One version of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Revision {
    pub path: String,
    /// The commit's id; `None` for the work tree.
    pub commit: Option<String>,
}

/// Two versions of a file, of which at least one exists.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedFile {
    pub before: Option<Revision>,
    pub after: Option<Revision>,
    /// In a history, the commit that made the change.
    pub commit: Option<Commit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Commit {
    pub id: String,
    pub author: String,
    /// Unix time in milliseconds.
    pub time: i64,
    pub subject: String,
}

/// The context in which a revision of a file runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RevisionContext {
    #[serde(flatten)]
    pub context: DocumentContext,
    /// The files that it calls are read from this revision's commit, if it has one.
    pub revision: Option<Revision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RevisionRowsRequest {
    #[serde(flatten)]
    pub version: RevisionContext,
    pub step: String,
}

/// The preview of one step in one version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RevisionRows {
    pub streams: Vec<RevisionStream>,
    pub failures: Vec<Failure>,
    /// The step's input was not read completely.
    pub is_partial: bool,
}

/// In a cell of a [`RevisionStream`] that is not shown in full, separates the visible text from a digest of the value.
pub const DIGEST_SEPARATOR: char = '\0';

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RevisionStream {
    pub rows: RowSample,
    /// The same rows as an output step formats them, if it lists its columns. A column's `mask` describes its whole
    /// format.
    pub written_columns: Option<Vec<Column>>,
}

impl ChangedFile {
    /// Returns the new path, or the old path of a removed file.
    pub fn get_path(&self) -> &str {
        self.after.as_ref().or(self.before.as_ref()).map_or("", |revision| &revision.path)
    }

    pub fn get_status(&self) -> Status {
        match (&self.before, &self.after) {
            (None, _) => Status::Added,
            (_, None) => Status::Removed,
            (Some(before), Some(after)) if before.path != after.path => Status::Renamed,
            _ => Status::Changed,
        }
    }
}
