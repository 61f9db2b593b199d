use arrow_buffer::BooleanBuffer;
use samovar_shared::steps::utility::clone_row::CloneRow;

use crate::prelude::*;

impl Operator for CloneRow {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(false);
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let fixed_count = cx.substitute(&self.count).parse().unwrap_or(0);
        let column_index = self.count_in_field.then(|| find_column_index(&input, &self.count_field)).transpose()?;
        let count_field = column_index
            .map(|column_index| (column_index, TextFormat::new(&input[column_index], cx.format_settings())));
        let mut row_number = 0;
        while let Some(batch) = cx.next().await? {
            let mut clones = PendingClones::default();
            for row in 0..batch.len() {
                row_number += 1;
                let count = match &count_field {
                    Some((column_index, format)) => parse_clone_count(batch.column(*column_index).get(row), format),
                    None => Ok(fixed_count),
                };
                for number in 0..=count.as_ref().map_or(0, |count| 0.max(*count)) {
                    clones.rows.push(row as u32);
                    clones.numbers.push(number);
                    if clones.rows.len() == cx.batch_rows() {
                        cx.emit(clones.take_batch(self, &batch, &fields)).await?;
                    }
                }
                if count.is_err() {
                    cx.emit(clones.take_batch(self, &batch, &fields)).await?;
                    count.with_context(|| format!("row {row_number}"))?;
                }
            }
            cx.emit(clones.take_batch(self, &batch, &fields)).await?;
        }
        Ok(())
    }
}

fn parse_clone_count(value: Value, format: &TextFormat) -> StepResult<i64> {
    match format.convert(value, ValueType::Integer)? {
        Value::Integer(count) => Ok(count),
        _ => fail!(InvalidValue, "the number of copies in {:?} is null", format.field().name),
    }
}

/// Output rows that are not yet emitted: the input row index and the clone number of each.
#[derive(Default)]
struct PendingClones {
    rows: Vec<u32>,
    numbers: Vec<i64>,
}

impl PendingClones {
    fn take_batch(&mut self, step: &CloneRow, input: &Batch, fields: &Arc<Fields>) -> Batch {
        let Self { rows, numbers } = std::mem::take(self);
        let flags = step.add_flag.then(|| BooleanBuffer::collect_bool(rows.len(), |row| numbers[row] > 0));
        let added_values = [
            flags.map(|flags| Values::Boolean(flags.into())),
            step.add_number.then(|| Values::Integer(numbers.into())),
        ];
        input.take(&rows.into()).extend(fields, added_values.into_iter().flatten().map(Column::from))
    }
}
