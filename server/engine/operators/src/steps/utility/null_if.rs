use samovar_shared::steps::utility::null_if::NullIf;
use samovar_shared::value::{SortOptions, compare_values};

use crate::common::columns::replace_rows;
use crate::prelude::*;

impl Operator for NullIf {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut rules = Vec::new();
        for line in &self.fields {
            let column_index = find_column_index(&input, &line.name)?;
            // The value is parsed with the field's mask, but not with its symbols.
            let text_field = Field::new("", ValueType::String).with_mask(&input[column_index].mask);
            // A blank value is the empty string where that differs from null (NullIfMeta.Field.setFieldValue).
            let text = Some(line.value.clone())
                .filter(|text| !text.is_empty() || input[column_index].kind == ValueType::String);
            let value = Converter::new(&text_field, &input[column_index], cx.format_settings()).convert(text.into());
            rules.push((
                column_index,
                value.in_field(&line.name)?,
                SortOptions::from_field(&input[column_index], cx.format_settings()),
            ));
        }
        cx.map(move |batch, _| {
            let mut columns = batch.columns().to_vec();
            for (column_index, null_marker, sort_options) in &rules {
                let column = &columns[*column_index];
                let null = Column::new_null(input[*column_index].kind, 1);
                columns[*column_index] = replace_rows(column, &null, |row| {
                    compare_values(&column.get(row), null_marker, *sort_options).is_eq().then_some(0)
                });
            }
            Ok(Batch::new(input.clone(), columns, batch.len()))
        })
        .await
    }
}
