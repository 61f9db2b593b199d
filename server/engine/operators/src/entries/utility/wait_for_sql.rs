use samovar_shared::entries::utility::wait_for_sql::WaitForSql;

use crate::entries::conditions::database::{count_rows, is_count_satisfied};
use crate::entries::connect::with_database;
use crate::entries::polling::PollSchedule;
use crate::entries::prelude::*;

impl Action for WaitForSql {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let source = &self.source;
        if source.uses_query && source.clear_result_rows {
            cx.result.rows = Arc::default();
        }
        let (label, setting): (_, &str) =
            if source.uses_query { ("SQL", &source.sql) } else { ("Table", &source.table) };
        if cx.substitute(setting).trim().is_empty() {
            fail!(InvalidSetting, "{label} is empty");
        }
        let context = &ExecutionContext::clone(cx);
        // Only the first connection must succeed. Later failures are retried, as those of the query are.
        with_database(&source.connection, context, |database| async move {
            drop(database);
            Ok(())
        })
        .await?;
        let schedule = PollSchedule::start(&self.timeout, &self.poll_interval, context);
        loop {
            match count_rows(source, context).await {
                Ok((row_count, rows)) if is_count_satisfied(self.comparison, row_count, &self.limit, context) => {
                    Arc::make_mut(&mut cx.result.rows).extend(rows);
                    return Ok(true);
                }
                Ok((row_count, _)) => {
                    context.logger().write(LogLevel::Detailed, &format!("The row count is {row_count}"))
                }
                Err(StepError::Failed(cause)) => {
                    context.logger().notice(format!("The query will be retried: {}", cause.message))
                }
                Err(error) => return Err(error),
            }
            if !schedule.wait_for_next_poll(context).await? {
                if self.succeeds_on_timeout {
                    return Ok(true);
                }
                fail!(
                    Timeout,
                    "the row count did not meet the condition within {} seconds",
                    cx.substitute(&self.timeout)
                );
            }
        }
    }
}
