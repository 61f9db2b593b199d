//! Kettle's bulk loaders, which write text. Samovar loads their rows as Table output does.

use crate::steps::prelude::*;

/// Loads rows into a PostgreSQL table in one transaction. The database reads each value from its text.
#[derive(Clone, Debug, Step)]
#[step(id = "PGBulkLoader", name = "PostgreSQL bulk loader", name_zh = "PostgreSQL 批量加载", family = Output)]
#[step(icon = LuDatabaseZap)]
pub struct PostgresBulkLoader {
    /// The target table.
    pub target: TargetTable,
    /// `insert` appends to the table, and `truncate` truncates it first.
    #[setting(new = "insert")]
    pub load_action: Templated,
    /// The mapping from input fields to table columns.
    #[setting(xml = "mapping")]
    pub columns: Vec<PostgresColumn>,
    /// A database on the same server to use instead of the connection's database.
    #[setting(xml = "dbname_override", label = "DB name override")]
    pub database: Templated,

    /// The quote character in the text that Kettle sends.
    #[setting(section = "Kettle's tuning", new = "\"", tuning)]
    pub enclosure: Templated,
    /// The field separator in the text that Kettle sends.
    #[setting(new = ";", tuning)]
    pub delimiter: Templated,
    /// Has no effect: an invalid row always stops the load.
    #[setting(tuning)]
    pub stop_on_error: bool,
}

impl StepLogic for PostgresBulkLoader {}

/// Loads rows into a MySQL table.
#[derive(Clone, Debug, Step)]
#[step(id = "MySQLBulkLoader", name = "MySQL bulk loader", name_zh = "MySQL 批量加载", family = Output)]
#[step(icon = LuDatabaseZap)]
pub struct MySqlBulkLoader {
    /// The target table.
    pub target: TargetTable,
    /// The mapping from input fields to table columns.
    #[setting(xml = "mapping")]
    pub columns: Vec<MySqlColumn>,
    /// Replace an existing row that has the same unique key.
    #[setting(label = "Replace rows")]
    pub replace: bool,
    /// Skip a row whose unique key already exists.
    #[setting(label = "Ignore duplicates", when = "!replace")]
    pub ignore: bool,
    /// Use a local load, in which MySQL also skips duplicates.
    #[setting(label = "Local data", new = true)]
    pub local: bool,
    /// The number of rows per commit. If empty, there is one commit at the end.
    #[setting(integer)]
    pub bulk_size: Templated,

    /// The named pipe through which Kettle sends the data.
    #[setting(section = "Kettle's tuning", xml = "fifo_file_name", label = "FIFO file", new = "/tmp/fifo", tuning)]
    pub pipe: Templated,
    /// The encoding of the text that Kettle sends.
    #[setting(tuning)]
    pub encoding: String,
    /// The field separator in the text that Kettle sends.
    #[setting(new = "\t", tuning)]
    pub delimiter: String,
    /// The quote character in the text that Kettle sends.
    #[setting(new = "\"", tuning)]
    pub enclosure: String,
    /// The escape character in the text that Kettle sends.
    #[setting(xml = "escape_char", new = "\\", tuning)]
    pub escape: String,
}

impl StepLogic for MySqlBulkLoader {}

/// Loads rows into a MonetDB table. Samovar sends batches of inserts through the JDBC driver.
#[derive(Clone, Debug, Step)]
#[step(id = "MonetDBBulkLoader", name = "MonetDB bulk loader", name_zh = "MonetDB 批量加载", family = Output)]
#[step(icon = LuDatabaseZap)]
pub struct MonetDbBulkLoader {
    /// The target table.
    pub target: TargetTable,
    /// Remove the table's rows first. Without input rows, they remain.
    #[setting(label = "Truncate table")]
    pub truncate: bool,
    /// The mapping from input fields to table columns.
    #[setting(xml = "mapping")]
    pub columns: Vec<MonetDbColumn>,
    /// The number of rows per commit.
    #[setting(new = "100000", integer)]
    pub buffer_size: Templated,
    /// A String with this value is loaded as null.
    #[setting(absent = "null")]
    pub null_representation: Templated,

    /// The file in which Kettle logs the protocol.
    #[setting(section = "Kettle's tuning", tuning)]
    pub log_file: Templated,
    /// Has no effect: identifiers are quoted as the connection specifies.
    #[setting(label = "Fully quote SQL", new = true, tuning)]
    pub fully_quote_sql: bool,
    /// The field separator in the text that Kettle sends.
    #[setting(absent = "|", tuning)]
    pub field_separator: Templated,
    /// The quote character in the text that Kettle sends.
    #[setting(absent = "\"", tuning)]
    pub field_enclosure: Templated,
    /// The encoding of the text that Kettle sends.
    #[setting(absent = "UTF-8", tuning)]
    pub encoding: String,
}

impl StepLogic for MonetDbBulkLoader {}

#[derive(Clone, Debug, Settings)]
pub struct MonetDbColumn {
    /// The table column and its input field.
    pub value: ColumnMapping,
    /// Kettle sends a lazily converted field without parsing it.
    #[setting(xml = "field_format_ok", tuning)]
    pub is_preformatted: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct TargetTable {
    /// The database to write to.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    pub schema: SchemaName,
    /// The target table.
    #[setting(required)]
    pub table: TableName,
}

#[derive(Clone, Debug, Settings)]
pub struct ColumnMapping {
    /// The table column. Kettle swaps the names of the column tag and the field tag.
    #[setting(xml = "stream_name", required)]
    pub column: ColumnName,
    /// The input field that is written to the column.
    #[setting(xml = "field_name", legacy = "stream_name")]
    pub field: InputField,
}

#[derive(Clone, Debug, Settings)]
pub struct PostgresColumn {
    /// The table column and its input field.
    pub value: ColumnMapping,
    /// The format of date values.
    pub date_mask: DateFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum DateFormat {
    #[choice(code = "PASS THROUGH", label = "Pass through")]
    PassThrough,
    #[choice(code = "DATE")]
    Date,
    #[choice(code = "DATETIME", label = "Date and time")]
    DateTime,
}

#[derive(Clone, Debug, Settings)]
pub struct MySqlColumn {
    /// The table column and its input field.
    pub value: ColumnMapping,
    /// The format of date values. Other values are written unchanged.
    #[setting(xml = "field_format_ok")]
    pub format: LoadFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LoadFormat {
    #[choice(code = "OK", label = "Unchanged")]
    Unchanged,
    #[choice(code = "DATE")]
    Date,
    #[choice(code = "TIMESTAMP", label = "Date and time")]
    Timestamp,
    #[choice(code = "NUMBER")]
    Number,
    #[choice(code = "STRING_ESC", label = "Text")]
    Text,
}
