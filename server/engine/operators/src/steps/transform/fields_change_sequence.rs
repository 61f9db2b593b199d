use samovar_shared::steps::transform::fields_change_sequence::FieldsChangeSequence;
use samovar_shared::value::{SortOptions, compare_values};

use crate::common::columns::find_column_indexes_or_all;
use crate::prelude::*;

impl Operator for FieldsChangeSequence {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let with_sort_options =
            |column_index: usize| (column_index, SortOptions::from_field(&input[column_index], cx.format_settings()));
        let key_columns: Vec<_> =
            find_column_indexes_or_all(&input, &self.fields)?.into_iter().map(with_sort_options).collect();
        let [start, increment] =
            [&self.start, &self.increment].map(|text| i64::from(cx.substitute(text).parse().unwrap_or(1i32)));
        let mut next_number = start;
        let mut last_row = None::<Batch>;
        while let Some(batch) = cx.next().await? {
            let mut numbers = Vec::with_capacity(batch.len());
            for row in 0..batch.len() {
                let (previous_batch, previous_row) =
                    if row > 0 { (&batch, row - 1) } else { (last_row.as_ref().unwrap_or(&batch), 0) };
                let has_changed = |&(column_index, sort_options): &(usize, SortOptions)| {
                    compare_values(
                        &previous_batch.column(column_index).get(previous_row),
                        &batch.column(column_index).get(row),
                        sort_options,
                    )
                    .is_ne()
                };
                let number = if key_columns.iter().any(has_changed) { start } else { next_number };
                numbers.push(number);
                next_number = number.saturating_add(increment);
            }
            last_row = Some(batch.slice(batch.len() - 1, 1));
            let numbers = (fields.len() > input.len()).then(|| Values::Integer(numbers.into()).into());
            cx.emit(batch.extend(&fields, numbers)).await?;
        }
        Ok(())
    }
}
