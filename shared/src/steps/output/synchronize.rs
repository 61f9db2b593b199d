use super::keyed::{KeyedTable, WrittenColumn};
use crate::steps::prelude::*;

/// Inserts, updates or deletes each row according to an operation field, such as the flag of Merge rows.
#[derive(Clone, Debug, Step)]
#[step(id = "SynchronizeAfterMerge", name = "Synchronize after merge", name_zh = "数据同步", family = Output)]
#[step(icon = LuRefreshCw, error_hop)]
pub struct SynchronizeAfterMerge {
    /// The target table.
    pub target: KeyedTable,
    /// The columns to write.
    #[setting(xml = "lookup/value")]
    pub columns: Vec<WrittenColumn>,

    /// The field that selects the operation for each row.
    #[setting(section = "Operation", xml = "operation_order_field", required)]
    pub operation_field: InputField,
    /// The value that selects an insert.
    #[setting(xml = "order_insert", label = "Insert when", new = "new")]
    pub insert_code: Templated,
    /// The value that selects an update.
    #[setting(xml = "order_update", label = "Update when", new = "changed")]
    pub update_code: Templated,
    /// The value that selects a delete.
    #[setting(xml = "order_delete", label = "Delete when", new = "deleted")]
    pub delete_code: Templated,
    /// Look up each row that is not inserted. A missing key is then an error, and equal values are not written.
    #[setting(xml = "perform_lookup", label = "Perform lookup")]
    pub performs_lookup: bool,
    /// Forward changed rows only after they are committed.
    #[setting(label = "Batch updates")]
    pub use_batch: bool,

    /// Read the table name of each row from a field.
    #[setting(section = "Dynamic table name", xml = "tablename_in_field", label = "Table name in a field")]
    pub table_in_field: bool,
    /// The field that contains the table name.
    #[setting(xml = "tablename_field", when = "table_in_field", required)]
    pub table_field: InputField,
}

impl StepLogic for SynchronizeAfterMerge {}
