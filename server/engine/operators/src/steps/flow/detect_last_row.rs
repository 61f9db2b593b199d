use arrow_buffer::BooleanBuffer;
use samovar_shared::steps::flow::detect_last_row::DetectLastRow;

use crate::prelude::*;

impl Operator for DetectLastRow {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(false);
        let mut next_batch = cx.next().await?;
        let Some(fields) = next_batch.as_ref().map(|first| cx.build_output_fields(self, first.fields())) else {
            return Ok(());
        };
        while let Some(batch) = next_batch {
            next_batch = cx.next().await?;
            let last_row = next_batch.is_none().then(|| batch.len() - 1);
            let flags = BooleanBuffer::collect_bool(batch.len(), |row| Some(row) == last_row);
            let flags = (!self.field.is_empty()).then(|| Values::Boolean(flags.into()).into());
            cx.emit(batch.extend(&fields, flags)).await?;
        }
        Ok(())
    }
}
