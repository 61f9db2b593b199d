use samovar_shared::steps::StepLogic;
use samovar_shared::steps::joins::merge_rows::MergeRows;
use samovar_shared::value::{SortOptions, compare_values, equals_ignore_case};

use crate::common::cursor::{RowPairs, SortedInput, open_sorted_cursors};
use crate::prelude::*;

const IDENTICAL_FROM_REFERENCE: &str = "KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL";

#[derive(Clone, Copy)]
enum Flag {
    Identical,
    Changed,
    New,
    Deleted,
}

const FLAGS: [&str; 4] = ["identical", "changed", "new", "deleted"];

impl Operator for MergeRows {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut inputs = SortedInput::resolve_all(
            [(self.reference.as_str(), self.keys.as_slice()), (&self.compare, &self.keys)],
            cx,
        )
        .await?;
        cx.set_validated_fields(self.keys.iter().chain(&self.values).map(String::from).collect());
        let Some(fields) = inputs.iter().find(|input| input.has_rows).map(|input| input.fields.clone()) else {
            return Ok(());
        };
        for input in inputs.iter_mut().filter(|input| !input.has_rows) {
            input.fields = fields.clone();
        }
        check_layouts(&inputs[0], &inputs[1])?;
        let values = if inputs[1].has_rows { find_column_indexes(&fields, &self.values)? } else { Vec::new() };
        let values: Vec<_> = values
            .into_iter()
            .map(|column| (column, SortOptions::from_field(&fields[column], cx.format_settings())))
            .collect();
        let mut output =
            self.build_output_fields(cx.name(), &Fields::new(), &[(&self.reference, &fields)], cx.variables());
        // All rows but the deleted ones come from the compare stream.
        for (field, compared) in output.iter_mut().zip(inputs[1].fields.iter()) {
            field.sql_timestamp = compared.sql_timestamp;
        }
        let output = Arc::new(output);
        let flags = Column::from(Values::String(FLAGS.to_vec().into()));
        let uses_reference_row = cx
            .variables()
            .get(IDENTICAL_FROM_REFERENCE)
            .is_some_and(|value| !value.is_empty() && !value.eq_ignore_ascii_case("N"));

        let order = SortedInput::get_common_order(&inputs);
        let [reference, compared_input] = &mut open_sorted_cursors(inputs, &order, cx).await?[..] else {
            return Ok(());
        };
        while let Some(RowPairs(pairs)) = RowPairs::next(reference, compared_input, cx).await? {
            let is_same = |a, b| {
                values.iter().all(|&(column, sort_options)| {
                    compare_values(
                        &reference.batch.column(column).get(a),
                        &compared_input.batch.column(column).get(b),
                        sort_options,
                    )
                    .is_eq()
                })
            };
            let flagged_rows = pairs.into_iter().filter_map(|pair| match pair {
                (Some(a), Some(b)) if is_same(a, b) => {
                    Some((if uses_reference_row { (0, a) } else { (1, b) }, Flag::Identical as u32))
                }
                (Some(_), Some(b)) => Some(((1, b), Flag::Changed as u32)),
                (Some(a), None) => Some(((0, a), Flag::Deleted as u32)),
                (None, b) => b.map(|b| ((1, b), Flag::New as u32)),
            });
            let (indices, flag_rows): (Vec<_>, Vec<_>) = flagged_rows.unzip();
            let rows = Batch::interleave(&[reference.batch.clone(), compared_input.batch.clone()], &indices);
            cx.emit(rows.extend(&output, [flags.take(&flag_rows.into())])).await?;
        }
        Ok(())
    }
}

fn check_layouts(reference: &SortedInput, compared_input: &SortedInput) -> StepResult {
    let describe_field = |field: Option<&Field>| {
        field.map_or("missing".to_owned(), |field| format!("{:?} ({})", field.name, field.kind))
    };
    for index in 0..reference.fields.len().max(compared_input.fields.len()) {
        let a = reference.fields.get(index);
        let b = compared_input.fields.get(index);
        if !a.zip(b).is_some_and(|(a, b)| a.kind == b.kind && equals_ignore_case(&a.name, &b.name)) {
            let field_number = index + 1;
            let a = describe_field(a);
            let b = describe_field(b);
            fail!(
                IncompatibleFields,
                "field {field_number} is {a} from {:?}, but {b} from {:?}; give both the same fields in the same order, as with Select values",
                reference.step,
                compared_input.step
            );
        }
    }
    Ok(())
}
