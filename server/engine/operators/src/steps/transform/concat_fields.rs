use samovar_formats::text::{LineFormat, LineStyle};
use samovar_shared::steps::transform::concat_fields::ConcatFields;
use samovar_shared::value::Charset;

use crate::common::columns::{compute_column, find_column_indexes_or_all};
use crate::common::output::bind_line_columns;
use crate::prelude::*;

impl Operator for ConcatFields {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        if self.new_field.is_empty() {
            fail!(InvalidSetting, "specify a field name for the joined text");
        }
        let fields = cx.build_output_fields(self, &input);
        // If an input field has the target's name, Kettle writes to that field and leaves the added one null.
        let target_index = find_column_index(&fields, &self.new_field)?;
        let Field { name, kind, .. } = &fields[target_index];
        if *kind != ValueType::String {
            fail!(
                IncompatibleFields,
                "the target field {name:?} is an input field of type {kind}; choose another name for the joined text"
            );
        }
        // The result is a String, so the encoding only has to decode Binary values. Otherwise it would lose characters.
        let declared_charset = cx.resolve_charset(&self.encoding)?.split_bom().1;
        let has_binary = input.iter().any(|field| field.kind == ValueType::Binary);
        let style = LineStyle {
            separator: cx.substitute(&self.separator),
            enclosure: cx.substitute(&self.enclosure),
            line_end: String::new(),
            charset: if has_binary { declared_charset } else { Charset::UTF_8 },
            force_enclosure: self.force_enclosure,
            enclose_on_demand: !self.disable_enclosure_fix,
            padded: self.padded,
            fast_dump: false,
        };
        let format =
            LineFormat::new(style.clone(), &input, bind_line_columns(&input, &self.fields)?, cx.format_settings())?;
        let header_text = style.charset.decode(&format.encode_header()).into_owned();
        if self.header {
            cx.emit(build_single_field_row(&fields, target_index, &header_text)?).await?;
        }
        let joined_indexes =
            find_column_indexes_or_all(&input, &self.fields.iter().map(|line| &line.name).collect::<Vec<_>>())?;
        let is_removed = self.build_removal_predicate();
        let retained_indexes: Vec<_> =
            (0..input.len()).filter(|&column_index| !is_removed(&input[column_index])).collect();
        cx.set_validated_fields(format.list_converted_fields());
        let step = self.clone();
        let output = fields.clone();
        let format_settings = cx.format_settings().clone();
        cx.map(move |batch, _| {
            let lines = (!step.fast_dump).then(|| format.format_lines(batch)).transpose()?;
            let text = compute_column(ValueType::String, batch.len(), &mut |_, _| {}, |row| {
                Ok(match &lines {
                    Some(lines) => style.charset.decode(lines.get(row..row + 1)).into(),
                    None => {
                        let get_value = |&index: &usize| input[index].to_java_value(batch.column(index).get(row));
                        format_fast_dump(&step, &style, joined_indexes.iter().map(get_value), &format_settings).into()
                    }
                })
            })?;
            let added_column = Column::new_null(ValueType::String, batch.len());
            let mut columns: Vec<_> = retained_indexes
                .iter()
                .map(|&column_index| batch.column(column_index).clone())
                .chain([added_column])
                .collect();
            columns[target_index] = text;
            Ok(Batch::new(output.clone(), columns, batch.len()))
        })
        .await?;
        let ending_line = Some(cx.substitute(&self.ending_line)).filter(|text| !text.trim().is_empty());
        for text in self.footer.then_some(header_text).into_iter().chain(ending_line) {
            cx.emit(build_single_field_row(&fields, target_index, &text)?).await?;
        }
        Ok(())
    }
}

/// Builds a one-row batch in which every field but `target_index` is null.
fn build_single_field_row(fields: &Arc<Fields>, target_index: usize, text: &str) -> StepResult<Batch> {
    let mut values = vec![Value::Null; fields.len()];
    values[target_index] = text.into();
    Batch::repeat(fields.clone(), &values, 1)
}

/// Unlike a text file's fast dump, this encloses every value or none, and doubles no enclosure.
fn format_fast_dump<'a>(
    step: &ConcatFields,
    style: &LineStyle,
    values: impl Iterator<Item = Value<'a>>,
    format_settings: &FormatSettings,
) -> String {
    let enclosure = if style.force_enclosure { style.enclosure.as_str() } else { "" };
    let mut line = String::new();
    for (index, value) in values.enumerate() {
        let null_text = step.fields.get(index).map_or("", |field| &field.null_text);
        let separator = if index == 0 { "" } else { &style.separator };
        line.extend([
            separator,
            enclosure,
            format_settings.to_java_string(&value).as_deref().unwrap_or(null_text),
            enclosure,
        ]);
    }
    line
}
