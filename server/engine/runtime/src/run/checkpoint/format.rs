//! The JSON of a checkpoint's records. Increment [`VERSION`] after any incompatible change.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_shared::api::run::Counters;
use samovar_shared::error::Failure;
use serde::{Deserialize, Serialize};

use super::progress::{CompletedEntry, EntryId};
use crate::run::request::RunRequest;

pub(super) const VERSION: u32 = 1;

/// A record refers only to records with a lower ID.
pub(super) type RecordId = u64;

/// The first line of a file, in every version.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    /// The file name of the checkpoint of the run that has resumed this one. Such a file has no records.
    pub resumed_by: Option<String>,
}

/// The first record.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RunSettings {
    pub path: PathBuf,
    pub environment: Option<String>,
    /// The value of a secret is `None`.
    pub parameters: Vec<(String, Option<String>)>,
    pub arguments: Vec<String>,
    pub base_directory: Option<PathBuf>,
    pub repository: Option<PathBuf>,
    pub start_entry: Option<String>,
}

impl RunSettings {
    pub fn from_request(request: &RunRequest) -> Self {
        let to_absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        Self {
            path: request.path.as_ref().map(to_absolute).unwrap_or_default(),
            environment: request.variables.project().environment.clone(),
            parameters: request.parameters.iter().map(|(name, value)| (name.clone(), Some(value.clone()))).collect(),
            arguments: request.arguments.clone(),
            base_directory: request.base_directory.as_ref().map(to_absolute),
            repository: request.repository.as_ref().map(to_absolute),
            start_entry: request.start_entry.map(|index| request.document.steps()[index].name.clone()),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredJob {
    pub path: PathBuf,
    /// A [`ParameterSnapshot`](super::parameters::ParameterSnapshot).
    pub parameters: Option<RecordId>,
    /// A linked list of [`CompletedEntry`], the latest first.
    pub completed: Option<RecordId>,
    pub position: StoredPosition,
}

/// A node of a linked list.
#[derive(Serialize, Deserialize)]
pub(super) struct ListNode<T> {
    pub item: T,
    pub next: Option<RecordId>,
}

pub(super) type CompletedNode = ListNode<CompletedEntry>;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredPosition {
    pub activity: StoredActivity,
    pub input: StoredInput,
    /// A linked list of [`StoredPendingEntry`].
    pub pending: Option<RecordId>,
    /// A `Vec<Assignment>`.
    pub assignments: Option<RecordId>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum StoredActivity {
    /// With the [`StoredCalls`] of the entry.
    Entry(EntryId, Option<RecordId>),
    /// With the [`StoredPosition`] of each branch.
    Fork(Vec<RecordId>),
    Finished,
}

pub(super) type StoredPendingEntry = (EntryId, StoredInput);

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCalls {
    pub completed_count: usize,
    pub result: Option<StoredResult>,
    pub assignments: Option<RecordId>,
    /// A [`StoredJob`].
    pub job: Option<RecordId>,
    pub settings_digest: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredInput {
    pub result: StoredResult,
    pub failure: Option<Failure>,
    pub entry_number: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredResult {
    pub success: bool,
    pub error_count: u64,
    pub counters: Counters,
    pub entry_number: u64,
    pub fetched_file_count: u64,
    pub exit_status: i32,
    pub replaces_rows: bool,
    /// A `Vec<RecordId>` of batches.
    pub rows: Option<RecordId>,
    /// A linked list of `Vec<StoredFile>`, in which an earlier node overrides a later one.
    pub files: Option<RecordId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredFile {
    /// The path of a local file, to which no path mapping applies, or else a URL.
    pub location: String,
    pub is_local: bool,
    pub kind: String,
    pub document: String,
    pub step: String,
    pub comment: String,
    pub added_at: i64,
}
