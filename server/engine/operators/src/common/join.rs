//! Joins any number of sorted inputs on their keys.

use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::builder::UInt32Builder;
use samovar_compute::relational::{CartesianProduct, ProductOrder, RewindableRowBuffer, take_and_concat_columns};
use samovar_core::batch::Batch;
use samovar_core::error::StepResult;
use samovar_runtime::StepContext;
use samovar_shared::steps::StepLogic;
use samovar_shared::value::Fields;

use super::cursor::{Cursor, SortedInput, open_sorted_cursors};

pub struct Join {
    cursors: Vec<Cursor>,
    /// For each input, whether a key that it lacks produces no row. Otherwise its fields are null for that key.
    is_required: Vec<bool>,
    product_order: ProductOrder,
    output_fields: Arc<Fields>,
}

impl Join {
    pub async fn open(
        step: &dyn StepLogic,
        inputs: Vec<SortedInput>,
        is_required: Vec<bool>,
        product_order: ProductOrder,
        cx: &mut StepContext,
    ) -> StepResult<Self> {
        let output_fields =
            build_joined_fields(step, inputs.iter().map(|input| (input.step.as_str(), &*input.fields)), cx);
        let order = SortedInput::get_common_order(&inputs);
        Ok(Self { cursors: open_sorted_cursors(inputs, &order, cx).await?, is_required, product_order, output_fields })
    }

    pub async fn run(mut self, cx: &mut StepContext) -> StepResult {
        loop {
            for cursor in &mut self.cursors {
                cursor.load_next_batch(cx).await?;
            }
            // All rows with a key below `bound` are loaded; rows equal to it may continue in later batches.
            let Some(bound) = self.cursors.iter().filter_map(Cursor::get_last_key).min() else { return Ok(()) };
            let bound = bound.to_vec();
            self.join_keys_below(&bound, cx).await?;
            self.join_key_group(&bound, cx).await?;
        }
    }

    fn has_output_rows(&self, has_key: impl Iterator<Item = bool>) -> bool {
        has_key.zip(&self.is_required).all(|(has_key, is_required)| has_key || !is_required)
    }

    async fn join_keys_below(&mut self, bound: &[u8], cx: &mut StepContext) -> StepResult {
        let input_count = self.cursors.len();
        let mut index_builders: Vec<UInt32Builder> = (0..input_count).map(|_| UInt32Builder::new()).collect();
        let mut groups: Vec<Range<usize>> = Vec::with_capacity(input_count);
        let mut rows = Vec::with_capacity(input_count);
        let mut row_count = 0;
        while let Some(key) = self.cursors.iter().filter_map(Cursor::get_key).min().filter(|key| *key < bound) {
            groups.clear();
            groups.extend(self.cursors.iter().map(|cursor| cursor.find_rows_with_key(key)));
            rows.clear();
            rows.extend(groups.iter().map(|group| group.start));
            let mut has_more = self.has_output_rows(groups.iter().map(|group| !group.is_empty()));
            while has_more {
                for ((index_builder, row), group) in index_builders.iter_mut().zip(&rows).zip(&groups) {
                    index_builder.append_option((!group.is_empty()).then_some(*row as u32));
                }
                row_count += 1;
                if row_count == cx.batch_rows() {
                    cx.emit(self.build_joined_batch(&mut index_builders)).await?;
                    row_count = 0;
                }
                has_more = self.product_order.iter_fastest_first(input_count).any(|input_index| {
                    let has_next = rows[input_index] + 1 < groups[input_index].end;
                    rows[input_index] = if has_next { rows[input_index] + 1 } else { groups[input_index].start };
                    has_next
                });
            }
            self.cursors.iter_mut().zip(&groups).for_each(|(cursor, group)| cursor.row = group.end);
        }
        if row_count > 0 {
            cx.emit(self.build_joined_batch(&mut index_builders)).await?;
        }
        Ok(())
    }

    fn build_joined_batch(&self, index_builders: &mut [UInt32Builder]) -> Batch {
        let parts = self
            .cursors
            .iter()
            .zip(index_builders)
            .map(|(cursor, index_builder)| (cursor.batch.clone(), take(index_builder).finish()));
        take_and_concat_columns(&self.output_fields, &parts.collect::<Vec<_>>())
    }

    /// Joins the rows with `key`. Their number is unbounded, so they are buffered with spilling.
    async fn join_key_group(&mut self, key: &[u8], cx: &mut StepContext) -> StepResult {
        let has_output = self.has_output_rows(self.cursors.iter().map(|cursor| cursor.get_key() == Some(key)));
        let mut buffers = Vec::new();
        for cursor in &mut self.cursors {
            let mut buffer = RewindableRowBuffer::new(&cx.create_task_context());
            if has_output && cursor.get_key() != Some(key) {
                buffer.push(Batch::new_null(cursor.batch.fields().clone(), 1))?;
            }
            while cursor.load_next_batch(cx).await? && cursor.get_key() == Some(key) {
                let rows = cursor.find_rows_with_key(key);
                if has_output {
                    buffer.push(cursor.batch.slice(rows.start, rows.len()))?;
                }
                cursor.row = rows.end;
            }
            buffers.push(buffer);
        }
        let mut product = CartesianProduct::new(&buffers, self.product_order)?;
        while let Some(parts) = product.next(cx.batch_rows())? {
            cx.emit(take_and_concat_columns(&self.output_fields, &parts)).await?;
        }
        Ok(())
    }
}

/// Returns the output fields of a step whose inputs are all named source steps.
pub fn build_joined_fields<'a>(
    step: &dyn StepLogic,
    inputs: impl Iterator<Item = (&'a str, &'a Fields)>,
    cx: &StepContext,
) -> Arc<Fields> {
    Arc::new(step.build_output_fields(cx.name(), &Fields::new(), &inputs.collect::<Vec<_>>(), cx.variables()))
}
