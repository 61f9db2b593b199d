use std::time::Duration;

use samovar_shared::steps::input::row_generator::{GeneratedField, RowGenerator};

use crate::prelude::*;

impl Operator for RowGenerator {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let limit: usize = cx.parse_integer_setting("Limit", &self.limit)?;
        let fields = cx.build_output_fields(self, &Fields::new());
        let mut values = vec![Value::Null; fields.len() - self.iter_named_fields().count()];
        for (spec, field) in self.iter_named_fields().zip(&fields[values.len()..]) {
            values.push(parse_fixed_value(spec, field, cx.format_settings()).in_field(&field.name)?);
        }
        cx.wait_for_start().await?;
        if self.never_ending {
            return generate_forever(self, fields, values, cx).await;
        }
        let rows = Batch::repeat(fields, &values, limit.min(cx.batch_rows()))?;
        for sent_count in (0..limit).step_by(cx.batch_rows()) {
            cx.emit(rows.slice(0, rows.len().min(limit - sent_count))).await?;
        }
        Ok(())
    }
}

fn parse_fixed_value<'a>(
    spec: &'a GeneratedField,
    field: &Field,
    format_settings: &FormatSettings,
) -> StepResult<Value<'a>> {
    match field.kind {
        ValueType::None => fail!(InvalidSetting, "no type is set; choose one"),
        ValueType::String if spec.set_empty_string => Ok("".into()),
        _ if spec.set_empty_string || spec.value.is_empty() => Ok(Value::Null),
        _ => Ok(TextFormat::new(field, format_settings).parse(&spec.value)?),
    }
}

/// The leading elements of `values` are overwritten with the time fields.
async fn generate_forever(
    step: &RowGenerator,
    fields: Arc<Fields>,
    mut values: Vec<Value<'_>>,
    cx: &mut StepContext,
) -> StepResult {
    let interval = Duration::from_millis(cx.substitute(&step.interval_in_ms).parse().unwrap_or(0));
    let mut last_time = Value::Null;
    loop {
        let time = Value::Date(jiff::Timestamp::now().as_millisecond());
        let times =
            [time.clone(), last_time].into_iter().zip(step.get_time_field_names()).filter(|(_, name)| !name.is_empty());
        values.iter_mut().zip(times).for_each(|(value, (time, _))| *value = time);
        cx.emit(Batch::repeat(fields.clone(), &values, 1)?).await?;
        cx.sleep(interval).await?;
        last_time = time;
    }
}
