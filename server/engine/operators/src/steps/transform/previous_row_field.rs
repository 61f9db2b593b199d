use samovar_shared::steps::transform::previous_row_field::GetPreviousRowField;

use crate::prelude::*;

impl Operator for GetPreviousRowField {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if let Some(field) = self.fields.iter().find(|field| field.result.is_empty()) {
            fail!(InvalidSetting, "the result field for {:?} has no name", field.field);
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_indexes = find_column_indexes(&input, self.fields.iter().map(|field| &field.field))?;
        let fields = cx.build_output_fields(self, &input);
        let mut previous_row = Batch::new_null(input, 1);
        while let Some(batch) = cx.next().await? {
            let last_row = batch.len() - 1;
            let shift_column = |index: &usize| {
                Column::concat(&[previous_row.column(*index), &batch.column(*index).slice(0, last_row)])
                    .without_source()
            };
            let output = batch.extend(&fields, column_indexes.iter().map(shift_column));
            previous_row = batch.slice(last_row, 1);
            cx.emit(output).await?;
        }
        Ok(())
    }
}
