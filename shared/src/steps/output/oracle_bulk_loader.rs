use super::bulk_loaders::{ColumnMapping, TargetTable};
use crate::steps::prelude::*;

/// Loads rows into an Oracle table. Samovar sends batches of inserts, so SQL*Loader is not needed.
#[derive(Clone, Debug, Step)]
#[step(id = "OraBulkLoader", name = "Oracle bulk loader", name_zh = "Oracle 批量加载", family = Output)]
#[step(icon = LuDatabaseZap)]
pub struct OracleBulkLoader {
    /// The target table.
    pub target: TargetTable,
    /// What happens to the table's existing rows. Without input rows, they remain.
    pub load_action: LoadAction,
    /// The mapping from input fields to table columns.
    #[setting(xml = "mapping")]
    pub columns: Vec<OracleColumn>,
    /// When Kettle starts SQL*Loader. Both automatic methods load the rows as they arrive.
    pub load_method: LoadMethod,
    /// The number of rows per commit, or 0 for one commit at the end.
    #[setting(xml = "commit", absent = "100000", integer)]
    pub commit_size: Templated,
    /// A database to use instead of the connection's database.
    #[setting(xml = "dbname_override", label = "DB name override")]
    pub database: Templated,

    /// The number of rejected rows that are logged and skipped. One more fails the step.
    #[setting(section = "Rejected rows", xml = "errors", label = "Maximum errors", absent = "50", integer)]
    pub max_errors: Templated,
    /// Fail the step, after the load, if any row was rejected.
    pub fail_on_warning: bool,
    /// A file that receives the rejected rows of a completed load, as quoted, comma-separated text.
    pub bad_file: FilePath,

    /// Has no effect: a load that cannot continue always fails the step.
    #[setting(section = "Kettle's tuning", tuning)]
    pub fail_on_error: bool,
    /// The path of SQL*Loader.
    #[setting(xml = "sqlldr", label = "Sqlldr path", new = "sqlldr", tuning)]
    pub program: Templated,
    /// The control file that Kettle writes.
    #[setting(new = "control${Internal.Step.CopyNr}.cfg", tuning)]
    pub control_file: Templated,
    /// The data file that Kettle writes.
    #[setting(new = "load${Internal.Step.CopyNr}.dat", tuning)]
    pub data_file: Templated,
    /// SQL*Loader's log file.
    #[setting(tuning)]
    pub log_file: Templated,
    /// SQL*Loader's file of discarded rows.
    #[setting(tuning)]
    pub discard_file: Templated,
    /// Delete the control file and the data file after the load.
    #[setting(new = true, tuning)]
    pub erase_files: bool,
    /// The size of SQL*Loader's bind array, in bytes.
    #[setting(absent = "0", tuning)]
    pub bind_size: Templated,
    /// The size of SQL*Loader's read buffer, in bytes.
    #[setting(absent = "0", tuning)]
    pub read_size: Templated,
    /// Has no effect: rows are always inserted, so the table's triggers run and its constraints are checked.
    #[setting(tuning)]
    pub direct_path: bool,
    /// Allow several direct-path loads at once.
    #[setting(tuning)]
    pub parallel: bool,
    /// The encoding of the data file.
    #[setting(tuning)]
    pub encoding: String,
    /// Oracle's name for that encoding.
    #[setting(tuning)]
    pub character_set: String,
    /// The text after each record of the data file.
    #[setting(xml = "alt_rec_term", tuning)]
    pub record_terminator: String,
}

impl StepLogic for OracleBulkLoader {}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LoadAction {
    #[choice(code = "APPEND")]
    Append,
    #[choice(code = "INSERT", label = "Insert into an empty table")]
    Insert,
    #[choice(code = "REPLACE", label = "Delete existing rows")]
    Replace,
    #[choice(code = "TRUNCATE")]
    Truncate,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LoadMethod {
    #[choice(code = "AUTO_END", label = "Automatic load (at the end)")]
    AtEnd,
    #[choice(code = "AUTO_CONCURRENT", label = "Automatic load (on the fly)")]
    Concurrent,
    #[choice(code = "MANUAL", label = "Manual load (only writes files)", unsupported)]
    Manual,
}

#[derive(Clone, Debug, Settings)]
pub struct OracleColumn {
    /// The table column and its input field.
    pub value: ColumnMapping,
    /// Whether a Date keeps its time of day. A Timestamp always does.
    pub date_mask: DatePrecision,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum DatePrecision {
    #[choice(code = "DATE")]
    Date,
    #[choice(code = "DATETIME", label = "Date and time")]
    DateTime,
}
