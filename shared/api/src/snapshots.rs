//! Operations on a snapshot: the rows of one step that the server retains after a preview, or sampled from a run.

use serde::{Deserialize, Serialize};

use samovar_shared::api::rows::{DocumentContext, SnapshotId, StreamRole};

/// Selects and orders the rows of one stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowQuery {
    pub snapshot_id: SnapshotId,
    pub role: StreamRole,
    pub criteria: RowCriteria,
    /// Restricts the result to these zero-based rows.
    pub row_indexes: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowCriteria {
    pub order: Option<RowOrder>,
    /// A row must satisfy all of them.
    pub filters: Vec<ColumnFilter>,
    /// Text that one of a row's formatted values must contain, ignoring case.
    pub search_text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RowOrder {
    pub column: String,
    pub is_descending: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ColumnFilter {
    pub column: String,
    /// The code of a Filter rows comparison, such as `>=` or `IS NULL`.
    pub function: String,
    pub value: String,
}

/// The first rows that match a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct QueriedRows {
    /// The index in the stream of each returned row.
    pub row_indexes: Vec<usize>,
    /// For each column, the formatted values of the returned rows.
    pub cells: Vec<Vec<Option<String>>>,
    pub match_count: usize,
    /// The number of rows that the snapshot retains of the stream.
    pub searched_row_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum ExportFormat {
    Csv,
    Xlsx,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ExportRequest {
    pub query: RowQuery,
    pub format: ExportFormat,
}

/// Identifies one output row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TraceRequest {
    pub context: DocumentContext,
    pub snapshot_id: SnapshotId,
    pub role: StreamRole,
    pub row_index: usize,
}

/// The input rows that produced an output row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum RowSources {
    /// The row indexes in each input stream.
    Known(Vec<(StreamRole, Vec<usize>)>),
    /// The reason why they cannot be determined exactly.
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PinRequest {
    pub path: String,
    pub change: PinChange,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum PinChange {
    /// Pins the output rows of the snapshot's step.
    Add(SnapshotId),
    /// Unpins the named step.
    Remove(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PinSummary {
    pub step: String,
    pub row_count: usize,
    /// Unix time in milliseconds.
    pub pin_time: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SaveTestRequest {
    pub context: DocumentContext,
    pub step: String,
    /// The new directory of the case, relative to the workspace.
    pub directory: String,
    /// How many rows to pin of each source that is not pinned yet; `None` for all.
    pub source_row_limit: Option<u64>,
    pub allows_java: bool,
}

/// Prefixes `text` with an apostrophe if a spreadsheet would read it as a formula.
pub fn escape_formula(text: &str) -> String {
    let is_signed_number = || {
        let digits = text.strip_prefix(['+', '-']);
        digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.'))
    };
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !is_signed_number() { format!("'{text}") } else { text.to_owned() }
}

/// Quotes `text` as RFC 4180 does.
pub fn quote_cell(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}
