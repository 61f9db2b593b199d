use samovar_shared::steps::input::rows_from_result::RowsFromResult;

use crate::prelude::*;

impl Operator for RowsFromResult {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        for batch in cx.previous_result().rows.clone().iter() {
            cx.add_to_counter(samovar_runtime::Counter::Read, batch.len());
            cx.emit(batch.clone()).await?;
        }
        Ok(())
    }
}
