use samovar_shared::steps::utility::step_metastructure::StepMetastructure;

use crate::prelude::*;

impl Operator for StepMetastructure {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validated_fields(Vec::new());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let mut row_count = 0;
        while let Some(batch) = cx.next().await? {
            row_count += batch.len() as i64;
        }
        let mut rows = BatchBuilder::new(cx.build_output_fields(self, &input));
        for (field, position) in input.iter().zip(1..) {
            let to_text_value = |text: &str| Value::from((!text.is_empty()).then(|| text.to_owned()));
            let to_integer_value = |number: i32| Value::Integer(number.into());
            rows.push([
                to_integer_value(position),
                to_text_value(&field.name),
                to_text_value(&field.comments),
                to_text_value(field.kind.name()),
                to_integer_value(field.length),
                to_integer_value(field.get_effective_precision()),
                to_text_value(&field.origin),
                row_count.into(),
            ])?;
        }
        cx.emit(rows.finish()).await
    }
}
