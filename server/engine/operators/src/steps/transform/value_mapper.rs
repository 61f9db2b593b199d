use hashbrown::HashMap;
use samovar_shared::steps::transform::value_mapper::ValueMapper;

use crate::common::columns::{compute_column, create_reject_handler, replace_rows};
use crate::prelude::*;

impl Operator for ValueMapper {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.field)?;
        if self.values.iter().filter(|line| line.source.is_empty()).count() > 1 {
            fail!(InvalidSetting, "only one line of Values may have a blank source");
        }
        let fields = cx.build_output_fields(self, &input);
        let is_in_place = self.new_field.is_empty();
        let target = if is_in_place { &fields[column_index] } else { &fields[input.len()] };

        // The default follows the listed targets. A target that cannot be converted is an error only in rows that use
        // it.
        let texts: Vec<_> =
            self.values.iter().map(|line| line.target.as_str()).chain([self.default.as_str()]).collect();
        let converter = Converter::new(&Field::new("", ValueType::String), target, cx.format_settings());
        let mut conversion_errors = vec![None; texts.len()];
        let targets = compute_column(
            target.kind,
            texts.len(),
            &mut |mapping_index, cause| conversion_errors[mapping_index] = Some(cause),
            |mapping_index| converter.convert(Some(texts[mapping_index]).filter(|text| !text.is_empty()).into()),
        )?;
        let mapping_indexes: HashMap<String, usize> =
            self.values.iter().map(|line| line.source.clone()).zip(0..).collect();
        let default_index = (!self.default.is_empty()).then_some(self.values.len());
        let format = TextFormat::new(&input[column_index], cx.format_settings());
        cx.map(move |batch, rejects| {
            let mut find_mapping = |row| {
                let value = batch.column(column_index).get(row);
                let text = format.to_compatible_string(&value).unwrap_or_default();
                let mapping_index =
                    mapping_indexes.get(&*text).copied().or(default_index.filter(|_| !text.is_empty()))?;
                if let Some(cause) = &conversion_errors[mapping_index] {
                    create_reject_handler(rejects, "", &format.field().name)(row, cause.clone());
                }
                Some(mapping_index)
            };
            let mut columns = batch.columns().to_vec();
            if is_in_place {
                columns[column_index] = replace_rows(&columns[column_index].without_source(), &targets, find_mapping);
            } else {
                columns.push(targets.take(
                    &(0..batch.len()).map(|row| find_mapping(row).map(|mapping_index| mapping_index as u32)).collect(),
                ));
            }
            Ok(Batch::new(fields.clone(), columns, batch.len()))
        })
        .await
    }
}
