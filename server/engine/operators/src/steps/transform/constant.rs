use samovar_shared::steps::transform::constant::{Constant, ConstantField};

use crate::prelude::*;

impl Operator for Constant {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let build_value = |line: &ConstantField| {
            Ok((line.build_field().kind, parse_constant(line, cx.format_settings()).in_field(&line.name)?))
        };
        let values: Vec<_> = self.iter_named_fields().map(build_value).collect::<StepResult<_>>()?;
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        cx.map(move |batch, _| {
            let added_columns = values.iter().map(|(kind, value)| Column::repeat(*kind, value, batch.len()));
            Ok(batch.extend(&fields, added_columns.collect::<StepResult<Vec<_>>>()?))
        })
        .await
    }
}

fn parse_constant(line: &ConstantField, format_settings: &FormatSettings) -> StepResult<Value<'static>> {
    Ok(match line.format.kind {
        _ if line.set_empty_string => (line.build_field().kind == ValueType::String).then_some("").into(),
        ValueType::None => fail!(InvalidSetting, "a type is required"),
        _ if line.value.is_empty() => Value::Null,
        _ => line.parse_value(&line.value, format_settings)?,
    })
}
