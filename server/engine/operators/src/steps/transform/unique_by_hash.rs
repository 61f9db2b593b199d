//! Deduplicates with a hash table. Once it exceeds the memory limit, the remaining rows are sorted instead.

use arrow_buffer::BooleanBuffer;
use samovar_compute::relational::{
    GroupSplitter, HashTableReservation, KeyEncoder, KeyIndex, MISSING, RowNumbers, Sorter, append_column,
};
use samovar_runtime::Counter;
use samovar_shared::steps::transform::unique_by_hash::UniqueByHash;

use super::unique::{build_duplicate_error, find_key_columns};
use crate::prelude::*;

impl Operator for UniqueByHash {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::from_field_list(!self.keys.is_empty())
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(self.keys.is_empty());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let names: Vec<&str> = self.keys.iter().map(|name| name.as_str()).collect();
        let encoder = KeyEncoder::new_exact(
            find_key_columns(&input, &names)?,
            self.store_values || cx.format_settings().empty_differs_from_null,
        );
        let error = build_duplicate_error(&self.duplicates, "UNRH001", &names, cx);

        let mut index = KeyIndex::new(encoder.clone());
        let mut reservation = HashTableReservation::new(cx.memory_pool());
        while reservation.try_resize(index.estimate_bytes()) {
            let Some(batch) = cx.next().await? else { return Ok(()) };
            let mut new_rows = index.insert(&batch)?.1.into_iter().peekable();
            let is_first = BooleanBuffer::collect_bool(batch.len(), |row| new_rows.next_if_eq(&(row as u32)).is_some());
            emit_first_occurrences(batch, is_first, error.as_ref(), cx).await?;
        }

        let mut row_numbers = RowNumbers::default();
        let mut by_key = Sorter::new(encoder.clone(), &cx.create_task_context());
        while let Some(batch) = cx.next().await? {
            by_key.add(&row_numbers.append_to(&batch)).await?;
        }
        let mut by_key = by_key.finish().await?;
        let mut splitter = GroupSplitter::new(encoder);
        let mut by_number = RowNumbers::create_sorter(input.len(), &cx.create_task_context());
        while let Some(batch) = by_key.next().await? {
            let split = splitter.split(&batch)?;
            let key_ids = index.find(&batch)?;
            let is_first =
                BooleanBuffer::collect_bool(batch.len(), |row| split.is_group_start(row) && key_ids[row] == MISSING);
            by_number.add(&append_column(&batch, ValueType::Boolean, Values::Boolean(is_first.into()).into())).await?;
        }
        drop((index, reservation, by_key));
        let mut by_number = by_number.finish().await?;
        while let Some(batch) = by_number.next().await? {
            let input_columns = &batch.columns()[..input.len()];
            let is_first = batch.column(input.len() + 1);
            let is_first = is_first.iter().map(|flag| flag == Value::Boolean(true)).collect();
            emit_first_occurrences(
                Batch::new(input.clone(), input_columns.to_vec(), batch.len()),
                is_first,
                error.as_ref(),
                cx,
            )
            .await?;
        }
        Ok(())
    }
}

async fn emit_first_occurrences(
    batch: Batch,
    is_first: BooleanBuffer,
    error: Option<&RowError>,
    cx: &mut StepContext,
) -> StepResult {
    // UniqueRowsByHashSet counts each duplicate as rejected, and its error hop counts it again.
    cx.add_to_counter(Counter::Rejected, batch.len() - is_first.count_set_bits());
    let mut rejects = Rejects::default();
    if let Some(error) = error {
        (!&is_first).set_indices().for_each(|row| rejects.add(row, error.clone()));
    }
    cx.emit_processed(ProcessedBatch::new(
        batch.clone(),
        BatchOutput::with_routes(batch, vec![(Target::All, is_first)]),
        rejects,
    ))
    .await
}
