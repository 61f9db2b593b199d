use samovar_shared::steps::common::fields::find_first_duplicate;
use samovar_shared::steps::transform::set_value::{SetValueConstant, SetValueField};

use crate::common::overwrite;
use crate::common::overwrite::{Overwrite, RowSelection};
use crate::prelude::*;

fn reject_duplicate_names<'a>(names: impl IntoIterator<Item = &'a str>) -> StepResult {
    match find_first_duplicate(names) {
        Some(name) => fail!(InvalidSetting, "the field {name:?} is listed twice"),
        None => Ok(()),
    }
}

impl Operator for SetValueField {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validated_fields(self.fields.iter().map(|line| cx.substitute(&line.source)).collect());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        reject_duplicate_names(self.fields.iter().map(|line| line.name.as_str()))?;
        let fields = cx.build_output_fields(self, &input);
        let mut copies = Vec::new();
        for line in &self.fields {
            let target_index = find_column_index(&input, &cx.substitute(&line.name))?;
            let source_index = find_column_index(&input, &cx.substitute(&line.source))?;
            let target = &input[target_index];
            let source = &input[source_index];
            if target.kind != source.kind {
                fail!(
                    IncompatibleFields,
                    "{:?} is of type {}, but {:?} is of type {}",
                    target.name,
                    target.kind,
                    source.name,
                    source.kind
                );
            }
            copies.push((target_index, source_index));
        }
        cx.map(move |batch, _| {
            let mut columns = batch.columns().to_vec();
            for &(target_index, source_index) in &copies {
                columns[target_index] = columns[source_index].without_source();
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}

impl Operator for SetValueConstant {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validated_fields(Vec::new());
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        if self.fields.is_empty() {
            fail!(InvalidSetting, "list a field to overwrite");
        }
        let column_indexes = find_column_indexes(&input, self.fields.iter().map(|line| &line.name))?;
        reject_duplicate_names(column_indexes.iter().map(|&column_index| input[column_index].name.as_str()))?;
        let mut overwrites = Vec::new();
        for (line, column_index) in self.fields.iter().zip(column_indexes) {
            let text = if self.use_variables { cx.substitute(&line.value) } else { line.value.clone() };
            overwrites.push(Overwrite::new(
                &input,
                column_index,
                &text,
                &line.mask,
                line.set_empty_string,
                cx.format_settings(),
            ));
        }
        overwrite::apply_overwrites(cx, cx.build_output_fields(self, &input), &overwrites, RowSelection::All, "SVC001")
            .await
    }
}
