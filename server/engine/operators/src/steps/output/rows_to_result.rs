use samovar_shared::steps::output::rows_to_result::RowsToResult;

use crate::prelude::*;

impl Operator for RowsToResult {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut rows = Vec::new();
        while let Some(batch) = cx.next().await? {
            rows.push(batch.compact());
            cx.emit(batch).await?;
        }
        cx.add_result_rows(rows);
        Ok(())
    }
}
