use samovar_shared::names::is_same_name;
use samovar_shared::settings::SourceStep;
use samovar_shared::steps::flow::append::Append;

use crate::prelude::*;

impl Operator for Append {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        append_streams(cx, &[self.head.clone(), self.tail.clone()]).await
    }
}

/// Outputs all rows of each of `steps` in turn, with the fields of the first that has rows.
pub(super) async fn append_streams(cx: &mut StepContext, steps: &[SourceStep]) -> StepResult {
    let inputs = steps.iter().map(|step| cx.find_input(step)).collect::<StepResult<Vec<_>>>()?;
    let mut first_stream = None;
    cx.set_validates_all_fields(false);
    for (step, input) in steps.iter().zip(inputs) {
        let Some(input_fields) = cx.peek_fields(input).await? else { continue };
        let (first_step, fields) = first_stream.get_or_insert_with(|| (step, input_fields.clone()));
        let is_same_field = |(a, b): (&Field, &Field)| is_same_name(&a.name, &b.name) && a.kind == b.kind;
        if input_fields.len() != fields.len() || !input_fields.iter().zip(fields.iter()).all(is_same_field) {
            fail!(
                IncompatibleFields,
                "{first_step:?} outputs {}, but {step:?} outputs {}; the fields must be the same",
                describe_fields(fields),
                describe_fields(&input_fields)
            );
        }
        while let Some(batch) = cx.next_from(input).await? {
            cx.emit(batch.extend(fields, [])).await?;
        }
    }
    Ok(())
}

fn describe_fields(fields: &Fields) -> String {
    fields.iter().map(|field| format!("{} ({})", field.name, field.kind)).collect::<Vec<_>>().join(", ")
}
