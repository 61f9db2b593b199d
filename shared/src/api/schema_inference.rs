//! The format and schema that Get fields infers from a file or a collection.

use serde::{Deserialize, Serialize};

use crate::document::Edit;
use crate::steps::common::text::Compression;
use crate::value::Fields;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct InferredSchema {
    pub compression: Compression,
    pub encoding: String,
    pub separator: String,
    pub enclosure: String,
    /// The number of non-empty lines before the table.
    pub title_line_count: usize,
    pub has_header: bool,
    pub fields: Fields,
    /// The number of data rows from which the types were inferred.
    pub row_count: usize,
    pub is_whole_file: bool,
    /// The source declares the types, so no row was read.
    #[serde(default)]
    pub is_declared: bool,
    /// Ambiguities that the user must resolve.
    pub notes: Vec<String>,
}

impl InferredSchema {
    /// Returns a message that states how much of the file was sampled.
    pub fn describe_sample(&self) -> String {
        match (self.is_whole_file, self.row_count) {
            _ if self.is_declared => "The file declares these types.".to_owned(),
            (true, 1) => "Read the whole file: 1 row.".to_owned(),
            (true, count) => format!("Read the whole file: {count} rows."),
            (false, count) => format!("Read only the first {count} rows: later ones may not fit these types."),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SchemaProposal {
    pub inferred_schema: InferredSchema,
    /// Replaces the step's settings with the inferred ones.
    pub edit: Edit,
}
