use crate::steps::prelude::*;

/// Truncates tables. A missing table is an error, but the other tables are still truncated.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "TRUNCATE_TABLES", name = "Truncate tables", name_zh = "清空表", family = Utility, icon = LuEraser)]
pub struct TruncateTables {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// Each result row supplies a table and its schema, in its first two fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The tables to truncate, in order.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub tables: Vec<TruncateTarget>,
}

#[derive(Clone, Debug, Settings)]
pub struct TruncateTarget {
    /// The table name.
    #[setting(xml = "name")]
    pub table: TableName,
    /// The schema. If empty, the connection's default schema.
    #[setting(xml = "schemaname")]
    pub schema: SchemaName,
}

impl StepLogic for TruncateTables {}
