//! Runs one query to its end.

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_shared::sql::script;
use samovar_shared::value::{Field, Value, ValueType};

use crate::connection::Database;
use crate::decode::Decoder;
use crate::driver::{ColumnMetadata, Statement};

impl Database {
    /// Returns the row count of `sql`, and its columns and rows if `should_collect_rows` is set.
    pub async fn query_with_columns(
        &self,
        sql: &str,
        should_collect_rows: bool,
        batch_rows: usize,
    ) -> StepResult<(u64, Vec<ColumnMetadata>, Vec<Batch>)> {
        let query = Statement::from(script::trim_statement_end(sql, self.get_syntax()));
        self.validate_read_only_query(&query)?;
        let mut connection = self.acquire_connection().await?;
        let columns = if should_collect_rows { connection.describe_before_execution(&query).await? } else { None };
        let mut decoder = Decoder::new(&self.config, columns.unwrap_or_default());
        let mut results = connection.send(query).await?;
        let mut row_count = 0;
        let mut batches = Vec::new();
        while let Some(row) = results.next_row().await? {
            row_count += 1;
            if should_collect_rows {
                decoder.push(row)?;
                if decoder.is_full(batch_rows) {
                    batches.push(decoder.finish()?);
                }
            }
        }
        if should_collect_rows {
            batches.extend(Some(decoder.finish()?).filter(|batch| !batch.is_empty()));
        }
        Ok((row_count, decoder.into_column_metadata(), batches))
    }

    /// Returns the first value of `query` as type `kind`, or null if there are no rows.
    pub async fn query_first_value(
        &self,
        query: impl Into<Statement<'_>>,
        kind: ValueType,
    ) -> StepResult<Value<'static>> {
        let mut decoder = Decoder::for_fields(&self.config, vec![Field::new("value", kind)].into());
        for row in self.acquire_connection().await?.execute_single(query.into().with_max_rows(1), 1).await?.rows {
            decoder.push(row)?;
        }
        Ok(decoder.finish()?.column(0).iter().next().unwrap_or_default().into_owned())
    }
}
