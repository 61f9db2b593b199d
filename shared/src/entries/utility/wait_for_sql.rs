use crate::entries::conditions::database::{CountComparison, CountedRows};
use crate::steps::prelude::*;

/// Waits until the number of rows in a table, or from a query, meets a condition. A query that fails is retried.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "WAIT_FOR_SQL", name = "Wait for SQL", name_zh = "等待SQL", family = Utility, icon = LuTimer)]
pub struct WaitForSql {
    pub source: CountedRows,
    /// The operator that compares the row count with the value.
    #[setting(
        section = "Wait until",
        xml = "success_condition",
        label = "Success when row count",
        new = "rows_count_greater"
    )]
    pub comparison: CountComparison,
    /// The row count to compare with.
    #[setting(xml = "rows_count_value", label = "Rows", new = "0", integer)]
    pub limit: Templated,
    /// The timeout in seconds. 0 means no limit.
    #[setting(xml = "maximum_timeout", label = "Maximum timeout", new = "0", integer)]
    pub timeout: Templated,
    /// The interval between queries in seconds. If less than 1, 60.
    #[setting(xml = "check_cycle_time", label = "Check cycle time", new = "60")]
    pub poll_interval: Templated,
    /// Succeed when the timeout expires. If off, the timeout is an error.
    #[setting(xml = "success_on_timeout", label = "Success on timeout")]
    pub succeeds_on_timeout: bool,
}

impl StepLogic for WaitForSql {}
