//! MySQL's `LOAD DATA` and `SELECT ... INTO OUTFILE`.

use crate::entries::conditions::database::Table;
use crate::steps::prelude::*;

/// Loads a delimited file into a MySQL or MariaDB table, by the rules of `LOAD DATA`.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MYSQL_BULK_LOAD", name = "Bulk load into MySQL", name_zh = "MySQL 批量加载")]
#[step(family = BulkLoading, icon = LuDatabaseZap)]
pub struct MySqlBulkLoad {
    /// The target table.
    pub table: Table,
    /// The columns that receive the fields, separated by commas. If empty, all columns.
    #[setting(xml = "listattribut")]
    pub columns: Templated,
    /// A row replaces one with the same unique key. If off, it is skipped.
    #[setting(xml = "replacedata", label = "Replace data", new = true)]
    pub replaces_rows: bool,
    /// The priority of the load relative to readers of a table that has table-level locks.
    #[setting(xml = "prorityvalue", new = "0")]
    pub priority: LoadPriority,
    /// The file to load, in the database's default character set.
    #[setting(section = "File", xml = "filename", required)]
    pub file: FilePath,
    /// Samovar reads the file and sends its rows. If off, the server reads the file from its own disk.
    #[setting(xml = "localinfile", label = "Local", new = true)]
    pub is_local: bool,
    pub format: DelimitedFormat,
    /// The escape character. Default: a backslash.
    #[setting(xml = "escaped", label = "Fields escaped by")]
    pub escape: Templated,
    /// The text before each row. Anything that precedes it is skipped.
    #[setting(xml = "linestarted", label = "Lines started by")]
    pub line_prefix: Templated,
    /// The number of lines to skip at the start of the file.
    #[setting(xml = "ignorelines", label = "Ignore the first lines", new = "0", integer)]
    pub skipped_line_count: Templated,
    /// Add the file to the job's result files.
    #[setting(xml = "addfiletoresult", label = "Add file to result")]
    pub adds_to_result: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct DelimitedFormat {
    /// The text between fields. It may contain `\t`, `\n`, `\r`, `\0` and `\\`. Default: a tab.
    #[setting(label = "Fields terminated by")]
    pub separator: Templated,
    /// The quote character around fields.
    #[setting(xml = "enclosed", label = "Fields enclosed by")]
    pub enclosure: Templated,
    /// The text after each row, in the same notation as the separator. Default: a line feed.
    #[setting(xml = "lineterminated", label = "Lines terminated by")]
    pub line_terminator: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LoadPriority {
    #[choice(code = "0")]
    Normal,
    #[choice(code = "1")]
    Low,
    #[choice(code = "2")]
    Concurrent,
}

/// Makes a MySQL or MariaDB server export a table to a file on its own disk. This needs the FILE privilege.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MYSQL_BULK_FILE", name = "Bulk load from MySQL into file", name_zh = "从 MySQL 批量导出到文件")]
#[step(family = BulkLoading, icon = LuDatabaseZap)]
pub struct MySqlBulkFile {
    /// The table to export.
    pub table: Table,
    /// The columns to export, separated by commas. If empty, all columns.
    #[setting(xml = "listcolumn")]
    pub columns: Templated,
    /// The maximum number of rows. 0 means no limit.
    #[setting(xml = "limitlines", new = "0", integer)]
    pub limit: Templated,
    /// Read the table before waiting writers, if it has table-level locks.
    #[setting(xml = "highpriority", new = true)]
    pub high_priority: bool,
    /// The path of the new file on the server.
    #[setting(section = "File", xml = "filename", required, native_path)]
    pub file: FilePath,
    /// The action if that path exists on this machine.
    #[setting(xml = "iffileexists", label = "If the file exists", new = "2")]
    pub if_exists: IfExportExists,
    /// Delimited text, or the raw bytes of one row.
    #[setting(xml = "outdumpvalue", new = "0")]
    pub file_type: ExportType,
    #[setting(when = "file_type=0")]
    pub format: DelimitedFormat,
    /// Enclose only the values of string columns.
    #[setting(xml = "optionenclosed", label = "Optionally enclosed", when = "file_type=0")]
    pub encloses_only_strings: bool,
    /// Add the file to the job's result files.
    #[setting(xml = "addfiletoresult", label = "Add file to result")]
    pub adds_to_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum IfExportExists {
    #[choice(code = "0")]
    UseUniqueName,
    #[choice(code = "1")]
    Skip,
    #[choice(code = "2", unknown)]
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ExportType {
    #[choice(code = "0", label = "OUTFILE")]
    Delimited,
    #[choice(code = "1", label = "DUMPFILE", unknown)]
    Dump,
}

impl StepLogic for MySqlBulkLoad {}
impl StepLogic for MySqlBulkFile {}
