//! Kettle's partitioning within one process: a step has one copy per partition, and a field's value selects the copy.

use samovar_core::batch::{Batch, compute_java_hash};
use samovar_core::error::{StepResult, fail};
pub(crate) use samovar_shared::support::Partitions;
use samovar_shared::value::{FormatSettings, Value};

/// Returns the partition index of each row, as `ModPartitioner` computes it.
pub(crate) fn compute_partition_indexes(
    batch: &Batch,
    field: &str,
    partition_count: usize,
    format_settings: &FormatSettings,
) -> StepResult<Vec<usize>> {
    let Some(column_index) = batch.fields().find_index(field) else {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        fail!(MissingField, "the next step is partitioned by the field {field:?}, which these rows lack");
    };
    let get_key = |row: usize| match batch.column(column_index).get(row) {
        Value::Integer(number) => number,
        _ => compute_java_hash(batch, column_index, row, format_settings).into(),
    };
    Ok((0..batch.len()).map(|row| (get_key(row).unsigned_abs() % partition_count as u64) as usize).collect())
}
