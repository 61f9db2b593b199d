//! Queries of the project index, and renames across the project. Paths are relative to the project's directory.

use serde::{Deserialize, Serialize};

use super::files::ContentVersion;
use crate::diagnostic::Diagnostic;
use crate::diff::Change;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum MatchKind {
    Table,
    Column,
    Field,
    Variable,
    Connection,
    File,
    /// The name or type of a step or job entry.
    Step,
    Sql,
    /// The text of any other setting.
    Setting,
}

impl MatchKind {
    pub const ALL: [Self; 9] = [
        Self::Table,
        Self::Column,
        Self::Field,
        Self::Variable,
        Self::Connection,
        Self::File,
        Self::Step,
        Self::Sql,
        Self::Setting,
    ];

    pub fn name(self) -> &'static str {
        ["table", "column", "field", "variable", "connection", "file", "step", "sql", "setting"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    Read,
    Write,
    Call,
    Define,
    /// The settings do not show whether it is read or written.
    Use,
}

impl Access {
    pub fn name(self) -> &'static str {
        ["read", "write", "call", "define", "use"][self as usize]
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SearchQuery {
    pub text: String,
    /// Empty for all kinds.
    #[serde(default)]
    pub kinds: Vec<MatchKind>,
    /// Match whole names only, and no SQL or setting text.
    #[serde(default)]
    pub is_exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SearchResults {
    /// Whole-name matches first, then by kind and path.
    pub matches: Vec<SearchMatch>,
    /// The number of matches of each kind, regardless of `kinds` and of the limit on `matches`.
    pub counts: Vec<(MatchKind, usize)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SearchMatch {
    pub kind: MatchKind,
    pub access: Option<Access>,
    /// The name, or for text, the part of the line around the match.
    pub name: String,
    /// The connection of a table or column, or empty.
    pub connection: String,
    pub path: String,
    /// The line on which the step starts.
    pub line: usize,
    /// Empty for a setting of the file itself.
    pub step: String,
    /// The form label of the setting.
    pub setting: String,
    /// The XML path of the setting in the step.
    pub setting_path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum ResourceType {
    Job,
    Transformation,
    Table,
    File,
}

/// A Kettle file, a table or a data file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Resource {
    pub kind: ResourceType,
    /// A path, or a table with its schema if it is named with one.
    pub name: String,
    /// The connection of a table, or empty.
    #[serde(default)]
    pub connection: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectGraph {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GraphNode {
    pub resource: Resource,
    /// It is called, but it is not a file of the project.
    pub is_missing: bool,
}

/// A step of the Kettle file `file` accesses `target`. Both are indexes of nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GraphEdge {
    pub file: usize,
    pub target: usize,
    pub access: Access,
    pub step: String,
    /// The called path starts with an undefined variable, and only the rest of it matches `target`.
    pub is_uncertain: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineageRequest {
    pub resource: Resource,
    /// `None` for the first column.
    pub column: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lineage {
    /// The known columns of the resource. `*` stands for columns whose names are unknown.
    pub columns: Vec<String>,
    /// The first is the requested column. Empty if the resource has no such column.
    pub nodes: Vec<LineageNode>,
    /// A limit was reached, so some sources are missing.
    pub is_truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineageNode {
    pub operation: Operation,
    /// The column or field.
    pub name: String,
    /// The table or data file of a column, or else the Kettle file of the step.
    pub resource: Resource,
    /// Empty for a column.
    pub step: String,
    pub inputs: Vec<LineageInput>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LineageInput {
    /// An index into [`Lineage::nodes`].
    pub node: usize,
    /// The steps in between that forward the value unchanged, nearest first.
    pub through: Vec<String>,
}

/// One line of a [`Lineage`] that is shown as a tree.
pub struct LineageRow<'l> {
    pub node: usize,
    pub depth: usize,
    pub through: &'l [String],
    /// An earlier row has this node with its inputs.
    pub is_repeated: bool,
}

impl Lineage {
    /// Returns the nodes in depth-first order. The inputs of each are listed once.
    pub fn list_rows(&self) -> Vec<LineageRow<'_>> {
        let mut is_listed = vec![false; self.nodes.len()];
        let mut stack = Vec::from_iter(self.nodes.first().map(|_| (0, 0, &[][..])));
        let mut rows = Vec::new();
        while let Some((node, depth, through)) = stack.pop() {
            let inputs = &self.nodes[node].inputs;
            let is_repeated = std::mem::replace(&mut is_listed[node], true) && !inputs.is_empty();
            rows.push(LineageRow { node, depth, through, is_repeated });
            stack.extend(
                inputs.iter().rev().filter(|_| !is_repeated).map(|input| (input.node, depth + 1, &input.through[..])),
            );
        }
        rows
    }
}

/// How a column or field gets its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Operation {
    /// A column of a table or a data file.
    Column,
    Read,
    Write,
    Forward,
    Rename,
    Compute,
    /// A constant, a sequence or another value without a source column.
    Generate,
    /// The sources cannot be determined from the files.
    Unknown(UnknownReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum UnknownReason {
    Script,
    SelectStar,
    AmbiguousColumn,
    Sql,
    StepType,
    Call,
    Caller,
    DynamicName,
    FileLayout,
    MissingField,
}

impl Operation {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Column => tr_key!("Column"),
            Self::Read => tr_key!("Read"),
            Self::Write => tr_key!("Written"),
            Self::Forward => tr_key!("Forwarded"),
            Self::Rename => tr_key!("Renamed"),
            Self::Compute => tr_key!("Computed"),
            Self::Generate => tr_key!("Generated"),
            Self::Unknown(_) => tr_key!("Unknown"),
        }
    }
}

impl UnknownReason {
    pub fn get_explanation(self) -> &'static str {
        match self {
            Self::Script => "A script sets this value, so its sources are unknown.",
            Self::SelectStar => "The query uses select *, so its columns are unknown. List them to trace further.",
            Self::AmbiguousColumn => {
                "The query does not say which of its tables has this column. Qualify it to trace further."
            }
            Self::Sql => "The sources of this SQL statement cannot be traced.",
            Self::StepType => "What this step does with its fields is unknown before it runs.",
            Self::Call => "The called file is not in the project, depends on a variable, or returns no rows here.",
            Self::Caller => "The rows come from a caller that is not known.",
            Self::DynamicName => "The name of the table or file is known only at run time.",
            Self::FileLayout => "The reader's columns cannot be matched with those that this step writes.",
            Self::MissingField => "No field with this name reaches the step.",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ImpactRequest {
    pub path: String,
    /// The length in bytes of the earlier version.
    pub before_length: usize,
}

/// A file that a change to another file reaches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileImpact {
    pub path: String,
    /// It runs the changed file, directly or through other files.
    pub is_caller: bool,
    pub outputs: Vec<OutputColumns>,
}

impl FileImpact {
    pub fn describe_reason(&self) -> &'static str {
        if self.is_caller { "Runs the changed file" } else { "Uses data that the change affects" }
    }
}

/// The affected columns of a table or data file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct OutputColumns {
    pub name: String,
    /// Their values derive from a changed field.
    pub columns: Vec<String>,
    /// They depend on a changed field through a filter, a key, a script or `select *`.
    pub possible_columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileDiagnostics {
    pub path: String,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serde_json::Value>"))]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum RenameKind {
    File,
    Variable,
    Connection,
    Table,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProjectRename {
    pub kind: RenameKind,
    pub from: String,
    pub to: String,
    /// Limits the rename of a table to the steps that use this connection.
    pub connection: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RenamePlan {
    /// The files that change, and those with warnings.
    pub files: Vec<PlannedFile>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PlannedFile {
    pub path: String,
    pub version: ContentVersion,
    #[cfg_attr(feature = "schema", schemars(with = "Vec<serde_json::Value>"))]
    pub changes: Vec<Change>,
    /// References that the rename cannot update.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ApplyRename {
    pub rename: ProjectRename,
    /// The path and version of each file in the plan.
    pub versions: Vec<(String, ContentVersion)>,
}
