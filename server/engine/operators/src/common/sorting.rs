//! Emits the result of a sort.

use samovar_compute::relational::Sorter;

use crate::prelude::*;

/// Finishes `sorter` and emits its rows, without the columns beyond `output_fields`.
pub async fn emit_sorted(sorter: Sorter, output_fields: &Arc<Fields>, cx: &mut StepContext) -> StepResult {
    let mut merger = sorter.finish().await?;
    while let Some(batch) = merger.next().await? {
        let columns = batch.columns()[..output_fields.len()].to_vec();
        cx.emit(Batch::new(output_fields.clone(), columns, batch.len())).await?;
    }
    Ok(())
}
