use samovar_runtime::MaterializedFields;
use samovar_shared::steps::flow::blocking_step::BlockingStep;

use crate::prelude::*;

impl Operator for BlockingStep {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut buffer = samovar_core::spill::SpillQueue::new(cx.memory_pool());
        let mut last_row = None;
        cx.set_validates_all_fields(false);
        cx.set_materialized_fields(MaterializedFields::Nothing);
        while let Some(batch) = cx.next().await? {
            if self.pass_all_rows {
                buffer.push(&batch)?;
            } else {
                last_row = Some(batch.slice(batch.len() - 1, 1));
            }
        }
        while let Some(batch) = buffer.pop()?.or(last_row.take()) {
            cx.emit(batch).await?;
        }
        Ok(())
    }
}
