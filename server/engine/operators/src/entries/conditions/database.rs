use std::time::Duration;

use samovar_shared::entries::conditions::database::{
    CheckConnections, ColumnsExist, CountComparison, CountRows, CountedRows, TableExists, WaitUnit,
};

use crate::entries::arguments::apply_error_compatibility;
use crate::entries::connect::{require_table, with_database};
use crate::entries::prelude::*;

impl Action for TableExists {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let schema = cx.substitute(&self.table.schema);
        let table = cx.substitute(&self.table.table);
        with_database(&self.table.connection, cx, |database| async move {
            Ok(database.table_exists(&schema, &table).await?)
        })
        .await
    }
}

impl Action for ColumnsExist {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let schema = cx.substitute(&self.table.schema);
        let table = cx.substitute(&self.table.table);
        let columns: Vec<String> = self.columns.iter().map(|column| cx.substitute(column)).collect();
        let missing_columns = with_database(&self.table.connection, cx, |database| async move {
            require_table(&database, &schema, &table).await?;
            let mut missing_columns = Vec::new();
            for column in columns {
                if !database.column_exists(&schema, &table, &column).await? {
                    missing_columns.push(column);
                }
            }
            Ok(missing_columns)
        })
        .await?;
        cx.result.counters.written = (self.columns.len() - missing_columns.len()) as u64;
        if !missing_columns.is_empty() {
            fail!(Sql, "the table lacks these columns: {}", missing_columns.join(", "));
        }
        Ok(true)
    }
}

impl Action for CountRows {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        if self.source.uses_query && self.source.clear_result_rows {
            cx.result.rows = Arc::default();
        }
        let (row_count, rows) = count_rows(&self.source, &ExecutionContext::clone(cx)).await?;
        Arc::make_mut(&mut cx.result.rows).extend(rows);
        cx.result.counters.read = row_count;
        apply_error_compatibility(is_count_satisfied(self.comparison, row_count, &self.limit, cx), cx)
    }
}

/// Returns the row count of `source`, and the rows if it adds them to the result.
pub async fn count_rows(source: &CountedRows, cx: &ExecutionContext) -> StepResult<(u64, Vec<Batch>)> {
    with_database(&source.connection, cx, |database| async move {
        if source.uses_query {
            let sql = if source.substitute { cx.substitute(&source.sql) } else { source.sql.to_string() };
            let (row_count, _, batches) =
                database.query_with_columns(&sql, source.add_rows_to_result, cx.batch_rows()).await?;
            return Ok((row_count, batches));
        }
        let table = database.qualify_name(&cx.substitute(&source.schema), &cx.substitute(&source.table));
        let rows =
            database.acquire_connection().await?.query_text_rows(format!("SELECT count(*) FROM {table}")).await?;
        Ok((rows.concat().concat().parse().map_err(StepError::new)?, Vec::new()))
    })
    .await
}

pub fn is_count_satisfied(comparison: CountComparison, row_count: u64, limit: &str, cx: &ExecutionContext) -> bool {
    let ordering = (row_count as i64).cmp(&parse_integer_setting(cx, limit, 0));
    match comparison {
        CountComparison::Equals => ordering.is_eq(),
        CountComparison::Differs => ordering.is_ne(),
        CountComparison::IsLess => ordering.is_lt(),
        CountComparison::IsAtMost => ordering.is_le(),
        CountComparison::IsGreater => ordering.is_gt(),
        CountComparison::IsAtLeast => ordering.is_ge(),
    }
}

impl Action for CheckConnections {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let mut counters = ItemCounters::default();
        let context = &ExecutionContext::clone(cx);
        for check in &self.connections {
            let millis_per_unit: u64 = match check.unit {
                WaitUnit::Milliseconds => 1,
                WaitUnit::Seconds => 1000,
                WaitUnit::Minutes => 60_000,
                WaitUnit::Hours => 3_600_000,
            };
            let hold_duration = Duration::from_millis(
                millis_per_unit.saturating_mul(parse_integer_setting(cx, &check.wait, 0).max(0) as u64),
            );
            let hold_connection = with_database(&check.connection, context, |database| async move {
                context.sleep(hold_duration).await.map(|()| drop(database))
            });
            counters.record_result(hold_connection.await, context)?;
        }
        counters.evaluate_success(&mut cx.result)
    }
}
