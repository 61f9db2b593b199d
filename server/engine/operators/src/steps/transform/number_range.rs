use arrow_array::builder::StringViewBuilder;
use samovar_shared::steps::transform::number_range::NumberRange;

use crate::common::columns::{convert_column, create_reject_handler};
use crate::prelude::*;

impl Operator for NumberRange {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.field)?;
        let fields = cx.build_output_fields(self, &input);
        let converter = Converter::new(&input[column_index], &Field::new("", ValueType::Number), cx.format_settings());
        let step = self.clone();
        cx.map(move |batch, rejects| {
            let numbers = convert_column(
                batch.column(column_index),
                &converter,
                &mut create_reject_handler(rejects, "NumberRange001", &step.field),
            )?;
            let mut names = StringViewBuilder::with_capacity(batch.len());
            let mut joined = String::new();
            for value in numbers.iter() {
                let number = if let Value::Number(number) = value { number } else { f64::NAN };
                joined.clear();
                for range in step.ranges.iter().filter(|range| (range.lower_bound..range.upper_bound).contains(&number))
                {
                    joined.extend([if joined.is_empty() || range.value.is_empty() { "" } else { "," }, &range.value]);
                }
                names.append_option([&joined, &step.default].into_iter().find(|name| !name.is_empty()));
            }
            Ok(batch.extend(&fields, [Values::String(names.finish()).into()]))
        })
        .await
    }
}
