//! Previews, and the rows that previews and runs show.

use serde::{Deserialize, Serialize};

use crate::error::Failure;
use crate::value::ValueType;

/// The path of an unsaved document, and the parameter values that the user entered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DocumentContext {
    pub path: String,
    #[serde(default)]
    pub parameters: Vec<(String, String)>,
    /// An environment of the project file. The default is the server's `--env`, or else the project's default.
    #[serde(default)]
    pub environment: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepRequest {
    pub context: DocumentContext,
    /// The index of the step in the document.
    pub step_index: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PreviewRequest {
    #[serde(flatten)]
    pub context: DocumentContext,
    pub step: String,
    /// The maximum number of rows to read from each source; `None` for no limit.
    pub source_row_limit: Option<u64>,
    /// Bypass the cache and read the sources again, even if no upstream step was edited.
    pub should_refresh: bool,
    /// The user has confirmed that Java code may run, although it can write.
    #[serde(default)]
    pub allows_java: bool,
    /// Reads the sources without a limit, until a row meets the condition.
    #[serde(default)]
    pub breakpoint: Option<BreakpointRequest>,
}

/// A condition on the output rows of a step, at which a preview or a run pauses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BreakpointRequest {
    pub step: String,
    /// A `<condition>` element, as Filter rows stores it.
    pub condition_xml: String,
    /// How many matching rows to pass before the first pause.
    #[serde(default)]
    pub skip_count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BreakpointHit {
    pub step: String,
    /// The one-based position of the row in the step's output.
    pub row_number: u64,
    /// Set if the condition could not be evaluated for the row.
    pub error: Option<String>,
}

/// Identifies the rows that the server retains for sorting, filtering and export.
pub type SnapshotId = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Preview {
    pub rows: StepRows,
    pub failures: Vec<Failure>,
    pub notices: Vec<Notice>,
    /// A source was not read completely, so aggregates, sorts and lookups cover only the rows that were read.
    pub is_truncated: bool,
    /// The step reached the preview's row limit or wait limit, and may have more rows.
    pub is_output_truncated: bool,
    /// When the oldest cached rows from a previous preview were read, as Unix time in milliseconds.
    pub cache_time: Option<i64>,
    /// The preview failed because a step runs Java code, and the request did not allow that.
    pub needs_java_consent: bool,
}

/// A warning about a preview's rows that is not a failure, such as that a step's SQL was skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Notice {
    pub step: Option<String>,
    pub message: String,
}

/// Samples of a step's input and output streams.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StepRows {
    pub inputs: Vec<RowSample>,
    pub outputs: Vec<RowSample>,
    #[serde(default)]
    pub snapshot_id: SnapshotId,
    /// If it is set, the only stream holds the last rows up to the one that met the condition.
    #[serde(default)]
    pub breakpoint_hit: Option<BreakpointHit>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum StreamRole {
    From(String),
    Output,
    /// The rows sent to one target of a step that routes rows.
    To(String),
    Rejected,
}

/// The first rows of one stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowSample {
    pub role: StreamRole,
    /// The total number of rows in the stream.
    pub row_count: u64,
    /// The number of cells in each of `columns`.
    pub sample_row_count: usize,
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Column {
    pub name: String,
    pub kind: ValueType,
    pub mask: String,
    /// The step that created the field.
    pub origin: String,
    pub change: Option<ColumnChange>,
    /// The values as Kettle formats them; `None` is null.
    pub cells: Vec<Option<String>>,
    pub profile: ColumnProfile,
}

/// How an output column differs from the step's input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ColumnChange {
    New,
    Changed,
}

/// Statistics of the sampled cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ColumnProfile {
    pub null_count: usize,
    pub distinct_count: usize,
    /// The minimum and maximum values.
    pub range: Option<(String, String)>,
    /// For numbers and dates, the value count in each equal-width bucket of `range`.
    pub histogram: Vec<usize>,
    /// The most frequent values with their counts, in descending order of count.
    pub top_values: Vec<(String, usize)>,
}
