use samovar_shared::steps::input::get_variable::GetVariable;

use crate::prelude::*;

impl Operator for GetVariable {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields_or_empty_row().await? else { return Ok(()) };
        let fields = cx.build_output_fields(self, &input);
        let added_fields = Arc::new(Fields::from(fields[input.len()..].to_vec()));
        let mut values = Vec::new();
        for (spec, format) in self.fields.iter().zip(cx.build_text_formats(&added_fields)) {
            let text = cx.substitute(&spec.variable);
            values.push(if spec.variable.is_empty() { Value::Null } else { format.parse(&text)?.into_owned() });
        }
        cx.map(move |batch, _| {
            let constants = Batch::repeat(added_fields.clone(), &values, batch.len())?;
            Ok(batch.extend(&fields, constants.columns().iter().cloned()))
        })
        .await
    }
}
