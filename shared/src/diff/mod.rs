//! Semantic diff of two versions of a file.
//!
//! Entry point: [`Diff::from_versions`]. Both versions are reduced to normalized trees, which hold the effective
//! settings without their formatting, and the trees are compared. Undeclared tags are retained, so an unknown
//! difference is reported as a change.
//!
//! Invariant: no text in a [`Diff`] holds a password.

mod absent;
mod align;
mod compare;
mod data_grid;
mod file_normalization;
mod graph_changes;
mod identity;
mod impact;
mod lines;
mod normalization;
mod pairing;
mod report;

pub(crate) use align::{align_rows, compute_digest, find_moved_rows};
pub(crate) use file_normalization::AUDIT_TAGS;
pub use identity::FileIdentity;
pub(crate) use impact::affects_row_set;
pub use impact::{Impact, OutputImpact, StepImpact};
pub(crate) use lines::diff_tokens;
use normalization::Normalizer;
pub(crate) use normalization::{has_same_step_logic, is_blank};
use pairing::pair_steps;
pub use report::{escape_control_characters, escape_markdown, render_canonical_text};
use serde::{Deserialize, Serialize};

use crate::document::Document;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// The changes of logic.
    pub changes: Vec<Change>,
    /// Moves, notes and descriptions, which no run depends on.
    pub layout: Vec<Change>,
    /// Every step of either version: those of the later one in its order, then the removed ones.
    pub steps: Vec<Pair>,
    /// Every hop of either version, in the same order as `steps`.
    pub hops: Vec<Pair>,
}

/// One step or hop, by its index in each version that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pair {
    pub before: Option<usize>,
    pub after: Option<usize>,
    pub status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Same,
    Added,
    Removed,
    /// Renamed, and nothing else.
    Renamed,
    Changed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// The step's name in the later version, if it exists there. For a hop, its source step.
    pub step: Option<String>,
    /// The form label, such as "Sort by, row 2, Ascending".
    pub setting: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
    /// The step's index in [`Diff::steps`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step_pair: Option<usize>,
    /// The hop's index in [`Diff::hops`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hop_pair: Option<usize>,
    /// The path of the setting in the step; in the earlier version if it was removed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// Code line by line, or all the settings of what was added or removed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Line>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    StepAdded,
    StepRemoved,
    StepRenamed,
    SettingChanged,
    RowAdded,
    RowRemoved,
    RowMoved,
    HopAdded,
    HopRemoved,
    HopChanged,
    HopsReordered,
    ErrorHandlingChanged,
    ParameterAdded,
    ParameterRemoved,
    ParameterChanged,
    ConnectionAdded,
    ConnectionRemoved,
    ConnectionChanged,
    PropertyChanged,
    StepMoved,
    NoteAdded,
    NoteRemoved,
    NoteChanged,
    NoteMoved,
    DescriptionChanged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub kind: LineKind,
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Same,
    Removed,
    Added,
    /// A placeholder for omitted unchanged lines.
    Gap,
}

/// A segment of a line. `is_changed` marks the words that differ from the other version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub text: String,
    #[serde(rename = "changed")]
    pub is_changed: bool,
}

impl Diff {
    pub fn from_versions(before: &Document, after: &Document) -> Self {
        let normalizer = Normalizer::new(&[before, after]);
        let mut diff = Self { steps: pair_steps(before, after, &normalizer), ..Self::default() };
        diff.compare_steps(before, after, &normalizer);
        diff.compare_hops(before, after);
        diff.compare_file(before, after, &normalizer);
        diff.compare_notes(before, after);
        // Group the changes by step, with file-level changes last.
        diff.changes.sort_by_key(|change| {
            (change.hop_pair.is_some() || change.step_pair.is_none(), change.step_pair.unwrap_or(usize::MAX))
        });
        diff
    }

    /// Whether both versions have the same behaviour.
    pub fn is_logic_unchanged(&self) -> bool {
        self.changes.is_empty()
    }
}

impl Change {
    fn new(kind: ChangeKind, setting: Option<String>, before: Option<String>, after: Option<String>) -> Self {
        Self {
            kind,
            step: None,
            setting,
            before,
            after,
            step_pair: None,
            hop_pair: None,
            path: String::new(),
            lines: Vec::new(),
        }
    }
}

impl Pair {
    fn new(before: Option<usize>, after: Option<usize>) -> Self {
        let status = match (before, after) {
            (None, _) => Status::Added,
            (_, None) => Status::Removed,
            _ => Status::Same,
        };
        Self { before, after, status }
    }

    /// The indexes in both versions, if it is in both.
    pub fn get_both_indexes(&self) -> Option<(usize, usize)> {
        self.before.zip(self.after)
    }
}
