use samovar_shared::steps::statistics::aggregate_rows::{AggregateRows, RowAggregation};
use samovar_shared::value::{SortOptions, compare_values};

use crate::prelude::*;

impl Operator for AggregateRows {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut accumulators = Vec::new();
        for aggregate in &self.aggregates {
            let column_index = find_column_index(&input, &aggregate.field)?;
            accumulators.push(Accumulator {
                column_index,
                function: aggregate.function,
                format: TextFormat::new(&input[column_index], cx.format_settings()),
                value_count: 0,
                sum: 0.0,
                selected: None,
            });
        }
        while let Some(batch) = cx.next().await? {
            let mut rejects = Rejects::default();
            accumulators.iter_mut().for_each(|accumulator| accumulator.add_batch(&batch, &mut rejects));
            crate::common::connect::report_processed_rows(cx, batch, rejects, &Arc::default()).await?;
        }
        let values: Vec<_> = accumulators.into_iter().map(Accumulator::into_result).collect();
        cx.emit(Batch::repeat(cx.build_output_fields(self, &input), &values, 1)?).await
    }
}

struct Accumulator {
    column_index: usize,
    function: RowAggregation,
    format: TextFormat,
    /// The number of non-null values.
    value_count: u64,
    sum: f64,
    selected: Option<Value<'static>>,
}

impl Accumulator {
    fn add_batch(&mut self, batch: &Batch, rejects: &mut Rejects) {
        use RowAggregation::*;
        let sort_options = SortOptions::from_field(self.format.field(), self.format.format_settings());
        for (row, value) in batch.column(self.column_index).iter().enumerate() {
            if self.format.format_settings().is_null(&value)
                && !matches!(self.function, FirstIncludingNull | LastIncludingNull)
            {
                continue;
            }
            self.value_count += 1;
            let is_selected = match (self.function, &self.selected) {
                (Sum | Average, _) => {
                    match self.format.convert(value.as_borrowed(), ValueType::Number) {
                        Ok(Value::Number(number)) => self.sum += number,
                        Ok(_) => self.value_count -= 1,
                        Err(cause) => {
                            return rejects.add(row, RowError::fatal(cause.in_field(&self.format.field().name)));
                        }
                    }
                    false
                }
                (Count, _) | (First | FirstIncludingNull, Some(_)) => false,
                (Minimum, Some(selected)) => compare_values(&value, selected, sort_options).is_lt(),
                (Maximum, Some(selected)) => compare_values(&value, selected, sort_options).is_gt(),
                _ => true,
            };
            if is_selected {
                self.selected = Some(value.into_owned());
            }
        }
    }

    fn into_result(self) -> Value<'static> {
        let count = self.value_count as f64;
        match self.function {
            RowAggregation::Count => count.into(),
            RowAggregation::Sum if self.value_count > 0 => self.sum.into(),
            RowAggregation::Average if self.value_count > 0 => (self.sum / count).into(),
            _ => self.selected.unwrap_or_default(),
        }
    }
}
