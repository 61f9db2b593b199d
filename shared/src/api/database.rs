//! Database requests from the web UI. Only [`DatabaseOperation::Execute`] modifies the database.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::rows::DocumentContext;
use crate::steps::SchemaRequest;
use crate::value::Fields;

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DatabaseRequest {
    pub context: DocumentContext,
    pub connection: String,
    pub operation: DatabaseOperation,
}

/// Variables in names are already expanded.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub enum DatabaseOperation {
    /// Returns a list of messages: the endpoint that it connected to, then any warnings.
    Test,
    /// Returns a list of [`TableEntry`].
    ListTables,
    /// Returns the `Fields` of a query or a table.
    Describe(SchemaRequest),
    /// Returns the DDL statements that add a column for each of `fields`. A new table also gets an index on `key`.
    GenerateDdl { schema: String, table: String, fields: Fields, key: Vec<String> },
    /// Executes a script that the user has reviewed.
    Execute(String),
}

/// The result of a [`DatabaseOperation`]. It has no tag, because the client knows its operation.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum DatabaseResponse {
    /// The messages of `Test`.
    Messages(Vec<String>),
    Tables(Vec<TableEntry>),
    Fields(Arc<Fields>),
    /// The statements of `GenerateDdl`.
    Statements(Vec<String>),
    /// The script of `Execute` has succeeded.
    Executed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TableEntry {
    pub schema: String,
    pub name: String,
    /// The unqualified name resolves to this table.
    pub is_in_default_schema: bool,
    /// The name as written in SQL: qualified with the schema and quoted where necessary.
    pub quoted_name: String,
    /// The same, as the values of a step's schema and table settings.
    pub schema_and_table: (String, String),
}
