use crate::steps::prelude::*;

/// Loads a delimited file into a SQL Server table, with one field for each column. Samovar reads the file and sends
/// batches of inserts, so the server needs no access to it.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MSSQL_BULK_LOAD", name = "Bulk load into MSSQL", name_zh = "SQLServer 批量加载")]
#[step(family = BulkLoading, icon = LuDatabaseZap)]
pub struct SqlServerBulkLoad {
    /// The database to write to.
    #[setting(required)]
    pub connection: ConnectionName,
    /// The table's schema.
    #[setting(xml = "schemaname")]
    pub schema: SchemaName,
    /// The target table.
    #[setting(xml = "tablename", required)]
    pub table: TableName,
    /// Truncate the table before the load.
    #[setting(label = "Truncate table")]
    pub truncate: bool,

    /// The file to load.
    #[setting(section = "File", xml = "filename", required)]
    pub file: FilePath,
    /// The format of the file.
    #[setting(xml = "datafiletype", label = "Data file type")]
    pub file_type: DataFileType,
    /// The text between fields. It may contain `\t`, `\n`, `\r`, `\0` and `\\`, or be hexadecimal, as in `0x09`.
    #[setting(xml = "fieldterminator", required)]
    pub field_terminator: Templated,
    /// The text after each row, in the same notation. If empty, a line break.
    #[setting(xml = "lineterminated")]
    pub row_terminator: Templated,
    /// The encoding of the file.
    #[setting(xml = "codepage", when = "file_type=Char")]
    pub code_page: CodePage,
    /// The number of a Windows code page, such as 65001 for UTF-8.
    #[setting(xml = "specificcodepage", when = "code_page=Specific")]
    pub specific_code_page: Templated,
    /// The number of the first row to load, counted from 1.
    #[setting(xml = "startfile", label = "First row")]
    pub first_row: i32,
    /// The number of the last row to load, or 0 for the end of the file.
    #[setting(xml = "endfile", label = "Last row")]
    pub last_row: i32,
    /// Add the file to the job's result files.
    #[setting(xml = "addfiletoresult", label = "Add file to result")]
    pub adds_to_result: bool,

    /// An empty field is stored as null, even if its column has a default.
    #[setting(section = "Load", xml = "keepnulls", label = "Keep nulls")]
    pub keeps_nulls: bool,
    /// Store the file's values in the identity column. Otherwise the server generates them.
    #[setting(xml = "keepidentity", label = "Keep identity")]
    pub keeps_identity: bool,
    /// Run the table's insert triggers. A table that has one can be loaded only with this setting.
    #[setting(xml = "firetriggers", label = "Fire triggers")]
    pub fires_triggers: bool,
    /// The number of rejected rows after which the load is rolled back, or 0 for 10. Any rejected row fails the entry.
    #[setting(xml = "maxerrors")]
    pub max_errors: i32,
    /// The number of rows per commit, or 0 for one commit at the end.
    #[setting(xml = "batchsize")]
    pub batch_size: i32,
    /// A file that maps fields to columns.
    #[setting(xml = "formatfilename", unsupported)]
    pub format_file: Templated,
    /// A file to which the server copies rejected rows.
    #[setting(xml = "errorfilename", unsupported)]
    pub error_file: Templated,

    /// Has no effect: constraints are always checked.
    #[setting(section = "Kettle's tuning", xml = "checkconstraints", label = "Check constraints", tuning)]
    pub checks_constraints: bool,
    /// Append the date and time to the name of the error file.
    #[setting(xml = "adddatetime", label = "Add date and time", tuning)]
    pub adds_date_time: bool,
    /// Lock the whole table during the load.
    #[setting(xml = "tablock", label = "Table lock", tuning)]
    pub locks_table: bool,
    /// The columns by which the file is sorted.
    #[setting(xml = "orderby", tuning)]
    pub order_by: String,
    /// The direction of that order.
    #[setting(xml = "orderdirection", new = "Asc", tuning)]
    pub order_direction: String,
    /// An estimate of the file's row count.
    #[setting(xml = "rowsperbatch", tuning)]
    pub rows_per_batch: i32,
}

impl StepLogic for SqlServerBulkLoad {}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum DataFileType {
    #[choice(code = "char", label = "Text")]
    Char,
    #[choice(code = "widechar", label = "UTF-16 text")]
    WideChar,
    #[choice(code = "native", unsupported)]
    Native,
    #[choice(code = "widenative", unsupported)]
    WideNative,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum CodePage {
    #[choice(code = "OEM", label = "OEM (437)")]
    Oem,
    #[choice(code = "ACP", label = "ACP (1252)")]
    Ansi,
    #[choice(code = "RAW", label = "RAW (1252)")]
    Raw,
    #[choice(code = "Specific")]
    Specific,
}
