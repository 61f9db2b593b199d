use samovar_shared::steps::input::get_file_names::{GetFileNames, OUTPUT_FIELDS};
use samovar_shared::steps::output::files_to_result::FileKind;

use super::file_rows::{FileRows, get_field_text};
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::{FileList, FileSearch};
use crate::prelude::*;

impl Operator for GetFileNames {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut files = Vec::new();
        if !self.names_from_rows {
            let list = FileList::from_entries(cx, &self.files, self.kinds)?;
            files = if self.allow_no_files && list.files.is_empty() { Vec::new() } else { list.into_checked_paths()? };
        }
        let Some(mut rows) = FileRows::start(cx, self, (!self.names_from_rows).then(Vec::new)).await? else {
            return Ok(());
        };
        let mut row_number = 0;
        let result = async {
            loop {
                for path in std::mem::take(&mut files) {
                    if self.add_to_result {
                        cx.add_result_file(&path, FileKind::General, "File was read by a get file names step");
                    }
                    row_number += 1;
                    let attributes =
                        OUTPUT_FIELDS.iter().map(|(_, attribute, _)| get_file_attribute(&path, *attribute));
                    let values: Vec<_> = attributes.chain(self.add_row_number.then_some(row_number.into())).collect();
                    rows.push(cx, &values).await?;
                    if row_number == self.limit {
                        return Ok(());
                    }
                }
                if !self.names_from_rows || !rows.next_row(cx).await? {
                    return Ok(());
                }
                files = search_files(self, cx, &rows.row)?.files;
            }
        };
        let result = result.await;
        rows.finish(cx, result).await
    }
}

fn search_files(step: &GetFileNames, cx: &StepContext, row: &Batch) -> StepResult<FileList> {
    let get_optional_text =
        |field: &str| if field.is_empty() { Ok(String::new()) } else { get_field_text(cx, row, field) };
    let texts = [
        get_field_text(cx, row, &step.name_field)?,
        get_optional_text(&step.wildcard_field)?,
        get_optional_text(&step.exclude_field)?,
    ];
    let [name, wildcard, exclude] = &texts.map(|text| cx.substitute(&text));
    let mut list = FileList::default();
    list.add(
        cx,
        FileSearch {
            wildcard,
            exclude,
            is_recursive: step.include_subdirectories,
            kinds: step.kinds,
            ..FileSearch::from_name(name)
        },
    )?;
    Ok(list)
}
