//! Every change that can be made to a document, as data.

use serde::{Deserialize, Serialize};

use super::{ErrorHandling, HopCondition, OpenError, Parameter, Point};

/// The element that the path of an edit starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Target {
    Root,
    /// The file's own properties: `name`, `description` and so on.
    Info,
    Step(usize),
    Hop(usize),
    /// Its text is at `note`.
    Note(usize),
    Connection(usize),
}

/// Steps, hops, notes and connections are identified by index. New items are appended, so existing indexes stay valid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum Edit {
    /// Applies several edits atomically, each to the result of the previous one. If one fails, none is applied.
    Batch(Vec<Edit>),
    Move {
        step: usize,
        to: Point,
    },
    /// Adds a `<step>` or `<entry>`, under a unique name if its name is in use.
    AddStep {
        xml: String,
        position: Point,
    },
    /// Removes steps with their hops and error handling, and empties the settings that name them.
    RemoveSteps(Vec<usize>),
    /// Renames a step, and every reference to it.
    Rename {
        step: usize,
        name: String,
    },
    /// Replaces a step's XML verbatim. If the name changes, references to it are updated.
    ReplaceStep {
        step: usize,
        xml: String,
    },
    SetCopies {
        step: usize,
        copies: String,
    },
    SetDistributes {
        step: usize,
        distributes: bool,
    },
    /// Sets or removes a step's error handling, and adds the hop to its target if that is missing.
    SetErrorHandling {
        step: usize,
        error_handling: Option<ErrorHandling>,
    },
    /// In a job, the hop is followed on success, or always if it leaves the start.
    AddHop {
        from: usize,
        to: usize,
    },
    /// Removes a hop, and the error handling, target or source setting that relied on it.
    RemoveHop(usize),
    EnableHop {
        hop: usize,
        enabled: bool,
    },
    SetHopCondition {
        hop: usize,
        condition: HopCondition,
    },
    AddNote {
        text: String,
        position: Point,
    },
    MoveNote {
        note: usize,
        to: Point,
    },
    RemoveNote(usize),
    SetParameters(Vec<Parameter>),
    /// Adds a `<connection>`.
    AddConnection {
        xml: String,
    },
    /// Sets the text at a path such as `fields/field[2]/name`, adding the tags that are missing.
    Set {
        target: Target,
        path: String,
        value: String,
    },
    /// Replaces or adds the element at a path.
    SetXml {
        target: Target,
        path: String,
        xml: String,
    },
    /// Removes the element at a path, such as the row `fields/field[2]`; the target itself for an empty path.
    Remove {
        target: Target,
        path: String,
    },
    /// Adds a row to a grid such as `fields/field`, before the one at `index` or after the last.
    InsertRow {
        target: Target,
        path: String,
        index: usize,
        xml: String,
    },
    MoveRow {
        target: Target,
        path: String,
        from: usize,
        to: usize,
    },
    /// Adds what [`Document::copy_selection`](super::Document::copy_selection) or Spoon put on the clipboard, with its
    /// top left corner at `position`.
    Paste {
        xml: String,
        position: Option<Point>,
    },
    /// Replaces the whole text of the file.
    ReplaceSource(String),
}

impl Edit {
    /// Sets one setting of a step.
    pub fn set(step: usize, path: impl Into<String>, value: impl Into<String>) -> Self {
        Self::Set { target: Target::Step(step), path: path.into(), value: value.into() }
    }

    /// Whether this edit and `previous` are keystrokes in the same input.
    pub(crate) fn can_coalesce_with(&self, previous: &Self) -> bool {
        match (self, previous) {
            (Self::Set { target, path, .. }, Self::Set { target: other, path: other_path, .. })
            | (Self::SetXml { target, path, .. }, Self::SetXml { target: other, path: other_path, .. }) => {
                (target, path) == (other, other_path)
            }
            (Self::Rename { step, .. }, Self::Rename { step: other, .. })
            | (Self::ReplaceStep { step, .. }, Self::ReplaceStep { step: other, .. })
            | (Self::SetCopies { step, .. }, Self::SetCopies { step: other, .. })
            | (Self::SetErrorHandling { step, .. }, Self::SetErrorHandling { step: other, .. }) => step == other,
            (Self::SetParameters(new), Self::SetParameters(old)) => new.len() == old.len(),
            (Self::ReplaceSource(_), Self::ReplaceSource(_)) => true,
            _ => false,
        }
    }
}

/// Why an edit was rejected. The document is then unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the file has no element at {0}")]
    PathNotFound(String),
    #[error("another step is already named \"{0}\"")]
    DuplicateName(String),
    #[error("a step needs a name")]
    EmptyName,
    #[error("the start entry must be named START, because Kettle finds it by that name")]
    StartRenamed,
    #[error("these steps already have a hop")]
    HopExists,
    #[error("a hop needs two different steps")]
    SelfLoop,
    #[error("expected <{expected}>, not <{actual}>")]
    WrongElement { expected: String, actual: String },
    #[error("a Kettle file cannot hold the character U+{0:04X}; in a setting that takes variables, write $[{0:02X}]")]
    UnwritableCharacter(u32),
    #[error(transparent)]
    Xml(#[from] OpenError),
}
