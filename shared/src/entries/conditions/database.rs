//! Entries that test the state of a database.

use crate::steps::prelude::*;

#[derive(Clone, Debug, Settings)]
pub struct Table {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The schema. If empty, the connection's default schema.
    #[setting(xml = "schemaname")]
    pub schema: SchemaName,
    /// The table name.
    #[setting(xml = "tablename", required)]
    pub table: TableName,
}

/// Succeeds if a table exists.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "TABLE_EXISTS", name = "Table exists", name_zh = "检查表是否存在", family = Conditions, icon = LuTable)]
pub struct TableExists {
    /// The table to check.
    pub table: Table,
}

/// Succeeds if a table has all the listed columns. A missing column is an error.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "COLUMNS_EXIST", name = "Columns exist in a table", name_zh = "检查列是否存在", family = Conditions, icon = LuTableProperties)]
pub struct ColumnsExist {
    /// The table to check.
    pub table: Table,
    /// The columns to look for.
    #[setting(xml = "fields/field", item = "name", item_label = "Column")]
    pub columns: Vec<Templated>,
}

/// Succeeds if the number of rows in a table, or from a query, meets a condition.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "EVAL_TABLE_CONTENT", name = "Evaluate rows number in a table", name_zh = "计算表中的记录数", family = Conditions, icon = LuTableRowsSplit)]
pub struct CountRows {
    pub source: CountedRows,
    /// The operator that compares the row count with the limit.
    #[setting(
        section = "Success when",
        xml = "success_condition",
        label = "Success when row count",
        new = "rows_count_greater"
    )]
    pub comparison: CountComparison,
    /// The row count to compare with, as an integer. Any other text is read as 0.
    #[setting(label = "Rows", new = "0", integer)]
    pub limit: Templated,
}

/// The table or query whose rows an entry counts.
#[derive(Clone, Debug, Settings)]
pub struct CountedRows {
    /// The database connection.
    #[setting(required)]
    pub connection: ConnectionName,
    /// Count the rows that a query returns. `SELECT count(*)` returns one row.
    #[setting(xml = "is_custom_sql", label = "Custom SQL")]
    pub uses_query: bool,
    /// The schema. If empty, the connection's default schema.
    #[setting(xml = "schemaname", when = "!uses_query")]
    pub schema: SchemaName,
    /// The table name.
    #[setting(xml = "tablename", when = "!uses_query", required)]
    pub table: TableName,
    /// The query.
    #[setting(
        xml = "custom_sql",
        label = "SQL",
        language = "sql",
        variables_if = "substitute",
        when = "uses_query",
        required
    )]
    pub sql: Code,
    /// Expand variables in the SQL.
    #[setting(xml = "is_usevars", label = "Substitute variables", when = "uses_query")]
    pub substitute: bool,
    /// Clear the result rows of previous entries.
    #[setting(new = true, when = "uses_query")]
    pub clear_result_rows: bool,
    /// Add the query's rows to the result rows.
    #[setting(xml = "add_rows_result", when = "uses_query")]
    pub add_rows_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum CountComparison {
    #[choice(code = "rows_count_equal")]
    Equals,
    #[choice(code = "rows_count_different")]
    Differs,
    #[choice(code = "rows_count_smaller")]
    IsLess,
    #[choice(code = "rows_count_smaller_equal")]
    IsAtMost,
    #[choice(code = "rows_count_greater")]
    IsGreater,
    #[choice(code = "rows_count_greater_equal")]
    IsAtLeast,
}

/// Succeeds if all the listed connections can be opened.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "CHECK_DB_CONNECTIONS", name = "Check DB connections", name_zh = "检查数据库连接", family = Conditions, icon = LuPlugZap)]
pub struct CheckConnections {
    /// The connections to test. All are tested, even after a failure.
    #[setting(xml = "connections/connection")]
    pub connections: Vec<ConnectionCheck>,
}

#[derive(Clone, Debug, Settings)]
pub struct ConnectionCheck {
    /// The connection to open.
    #[setting(xml = "name", required)]
    pub connection: ConnectionName,
    /// How long to keep the connection open.
    #[setting(xml = "waitfor", integer)]
    pub wait: Templated,
    /// The unit of the wait time.
    #[setting(xml = "waittime")]
    pub unit: WaitUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum WaitUnit {
    #[choice(code = "millisecond")]
    Milliseconds,
    #[choice(code = "second")]
    Seconds,
    #[choice(code = "minute")]
    Minutes,
    #[choice(code = "hour")]
    Hours,
}

impl StepLogic for TableExists {}

impl StepLogic for ColumnsExist {}

impl StepLogic for CountRows {}

impl StepLogic for CheckConnections {}
