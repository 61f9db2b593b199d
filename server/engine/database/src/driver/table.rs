//! A table's metadata, and the binding of its columns to fields.

use super::{ColumnMetadata, Parameter, SqlType};
use crate::error::DbResult;

/// The table metadata that determines which write strategies are allowed.
pub struct Table {
    /// Qualified and quoted for use in SQL.
    pub name: String,
    /// An error if the table cannot be read. The user may still have the privilege to write it.
    pub columns: DbResult<Vec<ColumnMetadata>>,
    /// A multi-row statement is equivalent to one statement per row: no trigger, rule or self-referencing foreign key
    /// can observe the difference, and the statement can be rolled back.
    pub(crate) is_bulk_safe: bool,
    /// A batch of keys can be joined to the table.
    pub(crate) is_joinable: bool,
    /// The table would be bulk-safe, but the user lacks the privilege to list its triggers.
    pub(crate) may_hide_triggers: bool,
    /// A write cannot be rolled back, as in MyISAM.
    pub(crate) is_non_transactional: bool,
    pub(crate) unique_columns: Vec<String>,
    /// The newline-separated columns of each unique index, for the dialects whose lookups need them.
    pub(crate) unique_indexes: Vec<String>,
    /// An INSERT may not set these.
    pub(crate) generated_columns: Vec<String>,
    /// These default to the current time, with fractional seconds.
    pub(crate) current_time_columns: Vec<String>,
}

/// A column and the parameter that supplies its value.
#[derive(Clone)]
pub struct Assignment {
    /// Quoted for use in SQL.
    pub(crate) column: String,
    pub metadata: Option<ColumnMetadata>,
    pub parameter: Parameter,
}

impl Assignment {
    pub(crate) fn has_same_column(&self, other: &Self) -> bool {
        self.metadata.as_ref().zip(other.metadata.as_ref()).is_some_and(|(metadata, other)| metadata.name == other.name)
    }

    pub(crate) fn is_text(&self) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata.sql_type == SqlType::Text)
    }
}
