use samovar_shared::entries::utility::truncate_tables::TruncateTables;

use crate::entries::arguments::collect_argument_rows;
use crate::entries::connect::{require_table, with_database};
use crate::entries::prelude::*;

impl Action for TruncateTables {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let configured_rows = self.tables.iter().map(|arguments| [&*arguments.table, &*arguments.schema]);
        let tables = collect_argument_rows(cx, self.from_rows.then_some(&cx.result), configured_rows)?;
        let context = &ExecutionContext::clone(cx);
        if self.from_rows && tables.is_empty() {
            return Ok(true);
        }
        let counters = with_database(&self.connection, context, |database| async move {
            let mut counters = ItemCounters::default();
            for arguments in tables {
                let [table, schema] =
                    arguments.map(|name| if self.from_rows { name } else { context.substitute(&name) });
                if table.is_empty() {
                    context.logger().notice("A row with no table name is skipped");
                    continue;
                }
                let truncation = async {
                    require_table(&database, &schema, &table).await?;
                    database.truncate_table(&schema, &table).await.with_context(|| format!("cannot truncate {table}"))
                };
                counters.record_result(truncation.await, context)?;
            }
            Ok(counters)
        });
        counters.await?.evaluate_success(&mut cx.result)
    }
}
