//! Workspace file requests. Paths are relative to the workspace directory and use `/` as the separator.

use serde::{Deserialize, Serialize};

/// A digest of a file's bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ContentVersion(pub String);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WorkspaceListing {
    /// The absolute path of the workspace directory.
    pub root: String,
    /// Every Kettle file, sorted.
    pub files: Vec<String>,
    /// The directory scan reached its limit, so `files` is incomplete.
    pub is_truncated: bool,
    /// The autosaves of disconnected browser sessions, newest first.
    pub autosaves: Vec<OrphanedAutosave>,
    /// The file passed on the command line.
    pub initial_file: Option<String>,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Example {
    /// Relative to the examples directory, not to the workspace.
    pub path: String,
    pub title: String,
    pub description: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FilePath {
    pub path: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DirectoryEntry {
    pub name: String,
    pub is_directory: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileVersion {
    pub version: ContentVersion,
}

/// A file and the version of it that the web UI last read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FilePrecondition {
    pub path: String,
    /// `None` requires that the file does not exist.
    pub base_version: Option<ContentVersion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RenameRequest {
    pub from: String,
    pub to: String,
}

/// A file that references another file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileReference {
    pub path: String,
    /// It runs the referenced file through a path that a rename updates.
    pub is_caller: bool,
    /// References that a rename cannot update.
    pub warnings: Vec<String>,
}

/// A version of a conflicted file, by its stage number in git's index.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum MergeStage {
    Base = 1,
    Ours = 2,
    Theirs = 3,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StageRequest {
    pub path: String,
    pub stage: MergeStage,
}

/// The unsaved changes of one browser session to a file. It is stored on disk, so its JSON keys are fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Autosave {
    /// Empty in an autosave that Samovar 0.1.0 stored.
    #[serde(default)]
    pub session: String,
    pub path: String,
    /// The version on which the edits are based; `None` for a file that was never saved.
    #[serde(rename = "base")]
    pub base_version: Option<ContentVersion>,
    /// The file was dropped onto the web UI, and the user has not yet approved its external resources.
    #[serde(rename = "foreign")]
    pub is_untrusted: bool,
    /// A random number that changes each time the autosave is stored.
    #[serde(default, rename = "stamp")]
    pub revision_token: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AutosaveKey {
    #[serde(default)]
    pub session: String,
    pub path: String,
    /// If set, the autosave is deleted only if it has this [`Autosave::revision_token`].
    pub revision_token: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OrphanedAutosave {
    pub key: AutosaveKey,
    /// Unix time in milliseconds.
    pub modified_time: i64,
    /// The file on disk differs from the version on which the edits are based.
    pub is_outdated: bool,
}
