use samovar_formats::text::decode_leniently;
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::{FileEntry, FileTypeFilter};
use samovar_shared::steps::input::property_input::{EntryPart, PropertyInput, Syntax};
use samovar_shared::steps::output::files_to_result::FileKind;

use super::entries::{Entries, Entry};
use super::file_rows::{FileRows, build_attribute_values, build_name_and_number_values};
use crate::common::file_list::FileList;
use crate::prelude::*;

impl Operator for PropertyInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.wait_for_start().await?;
        let make_required =
            |entry: &FileEntry| FileEntry { required: true, include_subdirectories: false, ..entry.clone() };
        let entries: Vec<_> = self.files.iter().map(make_required).collect();
        let configured_paths = (!self.names_from_rows)
            .then(|| FileList::from_entries(cx, &entries, FileTypeFilter::Files)?.into_checked_paths())
            .transpose()?;
        if configured_paths.as_ref().is_some_and(Vec::is_empty) {
            fail!(InvalidSetting, "no file is listed");
        }
        let Some(mut rows) = FileRows::start(cx, self, configured_paths).await? else { return Ok(()) };
        let result = read_files(self, cx, &mut rows).await;
        rows.finish(cx, result).await
    }
}

async fn read_files(step: &PropertyInput, cx: &mut StepContext, rows: &mut FileRows) -> StepResult {
    let mut row_number = 1;
    let mut previous_values = Vec::new();
    while let Some(path) = rows.next_file(cx, &step.name_field).await? {
        if step.add_to_result {
            cx.add_result_file(&path, FileKind::General, "File was read by a property input step");
        }
        row_number = if step.number_by_file { 0 } else { row_number };
        let added_fields = rows.get_added_fields(step.fields.len());
        let formats: Vec<_> = added_fields.iter().map(|field| TextFormat::new(field, cx.format_settings())).collect();
        let attribute_values = build_attribute_values(&step.file_attributes, &path);
        for entry in read_entries(step, cx, &path)? {
            match convert_values(step, cx, &formats, &entry, &previous_values)
                .with_context(|| format!("{path}, key {:?}", entry.key))
            {
                Ok(values) => previous_values = values,
                Err(cause) => {
                    rows.reject_row(cx, RowError::new("PropertyInput001", cause)).await?;
                    continue;
                }
            }
            let section = step.has_section_field().then(|| cx.substitute(&entry.section).into());
            let extra_values = build_name_and_number_values(&step.source_fields, &path, row_number)
                .chain(section)
                .chain(attribute_values.iter().cloned());
            let values: Vec<_> = previous_values.iter().cloned().chain(extra_values).collect();
            cx.add_to_counter(Counter::Input, 1);
            rows.push(cx, &values).await?;
            row_number += 1;
            if step.limit > 0 && row_number > step.limit {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn read_entries(step: &PropertyInput, cx: &StepContext, path: &FileUrl) -> StepResult<Vec<Entry>> {
    let bytes = cx.files().read(path)?;
    if step.syntax == Syntax::Properties {
        return Ok(Entries::from_properties(&bytes).in_file(path)?.list);
    }
    let (text, malformed) = decode_leniently(bytes, cx.resolve_charset(&step.encoding)?);
    let Entries { mut list, sections, .. } = Entries::from_ini(&text, cx.variables()).in_file(path)?;
    let section_name = cx.substitute(&step.section);
    list.retain(|entry| section_name.is_empty() || entry.section == section_name);
    if list.is_empty() && !section_name.is_empty() && !sections.contains(&section_name) {
        fail!(MalformedInput, "{path} has no section {section_name:?}");
    }
    for Entry { section, key, value } in &list {
        let mut texts = [section, key].into_iter().chain(value);
        if let Some(malformed) = malformed
            && let Some(error) = texts.find_map(|text| malformed.find_error(text))
        {
            fail!(MalformedInput, "{path}, key {:?}: {error}", malformed.to_lossy(key));
        }
    }
    Ok(list)
}

fn convert_values(
    step: &PropertyInput,
    cx: &StepContext,
    formats: &[TextFormat],
    entry: &Entry,
    previous_values: &[Value<'static>],
) -> StepResult<Vec<Value<'static>>> {
    let value =
        entry.value.as_ref().map(|value| if step.resolve_variables { cx.substitute(value) } else { value.clone() });
    let field_specs = step.fields.iter().zip(formats).enumerate();
    let values = field_specs.map(|(index, (spec, format))| {
        let text = if spec.entry_part == EntryPart::Key { Some(&entry.key) } else { value.as_ref() };
        match (text.map(|text| spec.spec.trim.apply(text)), previous_values.get(index)) {
            (None | Some(""), Some(previous_value)) if spec.repeat => Ok(previous_value.clone()),
            (None, _) => Ok(Value::Null),
            (Some(text), _) => format.parse(text).map(Value::into_owned).in_field(&format.field().name),
        }
    });
    values.collect()
}
