use samovar_shared::steps::utility::if_null::{IfNull, NullReplacement};

use crate::common::overwrite;
use crate::common::overwrite::{Overwrite, RowSelection};
use crate::prelude::*;

impl Operator for IfNull {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let build_overwrite = |column_index, text: &str, mask: &str, empty_text| {
            Overwrite::new(
                &input,
                column_index,
                &cx.substitute(text),
                &cx.substitute(mask),
                empty_text,
                cx.format_settings(),
            )
        };
        let build_from_rule = |column_index, default: &NullReplacement, empty_text| {
            build_overwrite(column_index, &default.value, &default.mask, empty_text)
        };
        let overwrites: Vec<_> = match (self.by_field, self.by_type) {
            (true, _) if self.fields.is_empty() => fail!(InvalidSetting, "add a field, or disable Select fields"),
            (true, _) => {
                let column_indexes = find_column_indexes(&input, self.fields.iter().map(|field| &field.name))?;
                column_indexes
                    .into_iter()
                    .zip(&self.fields)
                    .map(|(column_index, field)| build_from_rule(column_index, &field.default, field.set_empty_string))
                    .collect()
            }
            (_, true) if self.types.is_empty() => fail!(InvalidSetting, "add a type, or disable Select value type"),
            (_, true) => {
                let find_rule =
                    |column_index: usize| self.types.iter().rfind(|entry| entry.kind == input[column_index].kind);
                (0..input.len())
                    .filter_map(|column_index| {
                        find_rule(column_index)
                            .map(|rule| build_from_rule(column_index, &rule.default, rule.set_empty_string))
                    })
                    .collect()
            }
            _ => {
                let build_default = |column_index: usize| match input[column_index].kind.is_temporal() {
                    true => build_overwrite(column_index, &self.value, &self.mask, false),
                    false => build_overwrite(column_index, &self.value, "", self.set_empty_string),
                };
                (0..input.len()).map(build_default).collect()
            }
        };
        overwrite::apply_overwrites(cx, input, &overwrites, RowSelection::Null, "IFNULL001").await
    }
}
