use samovar_database::Database;

use crate::entries::prelude::*;

/// Opens the connection `name`, runs `operation`, and closes the connection regardless of the result.
pub async fn with_database<T, F>(
    name: &str,
    cx: &ExecutionContext,
    operation: impl FnOnce(Database) -> F,
) -> StepResult<T>
where
    F: Future<Output = StepResult<T>>,
{
    let open_future = cx.open_database(name);
    let database = cx.stop_token().run_until_cancelled(open_future).await.ok_or(StepError::Stopped)??;
    let closed = database.wait_until_closed();
    let result = operation(database.with_stop_token(cx.stop_token())).await;
    closed.await;
    result
}

pub async fn require_table(database: &Database, schema: &str, table: &str) -> StepResult {
    if !database.table_exists(schema, table).await? {
        fail!(Sql, "the table {} does not exist", database.qualify_name(schema, table));
    }
    Ok(())
}
