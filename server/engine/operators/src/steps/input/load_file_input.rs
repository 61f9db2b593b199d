use samovar_formats::text::decode_slice;
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::input::load_file_input::{FilePart, LoadFileInput};
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::Charset;

use super::file_rows::{FileRows, build_attribute_values, build_name_and_number_values};
use crate::common::file_list::FileList;
use crate::prelude::*;

impl Operator for LoadFileInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let charset = cx.resolve_charset(&self.encoding)?;
        let configured_paths = (!self.names_from_rows)
            .then(|| FileList::from_entries(cx, &self.files, FileTypeFilter::Files)?.into_checked_paths());
        let Some(mut rows) = FileRows::start(cx, self, configured_paths.transpose()?).await? else { return Ok(()) };
        let result = async {
            let mut row_number = 0;
            while (self.limit <= 0 || row_number < self.limit)
                && let Some(path) = rows.next_file(cx, &self.name_field).await?
            {
                if self.skip_missing_files && !path.try_exists()? {
                    cx.logger().info(format!("{path} does not exist, and is skipped"));
                    continue;
                }
                let file_access = cx.files().clone();
                let owned_path = path.clone();
                let content = cx.run_blocking(move || file_access.read(&owned_path)).await?;
                if self.skip_empty_files && content.is_empty() {
                    continue;
                }
                if self.add_to_result {
                    cx.add_result_file(&path, FileKind::General, "File was read by a LoadFileInput step");
                }
                row_number += 1;
                let mut values =
                    convert_values(self, cx, rows.get_added_fields(self.fields.len()), (&path, &content), charset)?;
                let extra_values = build_name_and_number_values(&self.source_fields, &path, row_number)
                    .chain(build_attribute_values(&self.file_attributes, &path));
                for value in extra_values {
                    values.push(value);
                }
                cx.add_to_counter(Counter::Input, 1);
                rows.push(cx, &values).await?;
            }
            Ok(())
        };
        let result = result.await;
        rows.finish(cx, result).await
    }
}

fn convert_values<'a>(
    step: &LoadFileInput,
    cx: &StepContext,
    fields: &[Field],
    (path, content): (&FileUrl, &'a [u8]),
    charset: Charset,
) -> StepResult<Vec<Value<'a>>> {
    let convert_value = |part: FilePart, field: &Field| -> StepResult<Value<'a>> {
        let format = TextFormat::new(field, cx.format_settings());
        Ok(match part {
            FilePart::Size => format.parse(&content.len().to_string())?.into_owned(),
            FilePart::Content if field.kind == ValueType::Binary && field.trim == Trim::None => content.into(),
            FilePart::Content => match decode_slice(content, charset)? {
                std::borrow::Cow::Borrowed(text) => format.parse(field.trim.apply(text))?,
                text => format.parse(field.trim.apply(&text))?.into_owned(),
            },
        })
    };
    let field_specs = step.fields.iter().zip(fields);
    field_specs
        .map(|(spec, field)| {
            convert_value(spec.file_part, field).with_context(|| format!("{path}, field {:?}", field.name))
        })
        .collect()
}
