//! The output of steps that perform one external operation for each row.

use samovar_core::error::StepError;

use crate::prelude::*;

/// Emits the single-row batch `row` followed by the values in `result`, or rejects it with Kettle's `error_code`.
/// Values beyond `fields`, which is the output of the step, are dropped.
pub async fn emit_row_result(
    cx: &mut StepContext,
    row: Batch,
    fields: &Arc<Fields>,
    result: StepResult<Vec<Value<'static>>>,
    error_code: &'static str,
) -> StepResult {
    let mut rejects = Rejects::default();
    let added_values = match result {
        Err(StepError::Failed(cause)) => {
            rejects.add(0, RowError::new(error_code, *cause));
            Vec::new()
        }
        result => result?,
    };
    let mut output = BatchBuilder::new(fields.clone());
    output.push(row.iter_row(0).chain(added_values.iter().map(Value::as_borrowed)).take(fields.len()))?;
    cx.emit_processed(ProcessedBatch::new(row, output.finish(), rejects)).await
}
