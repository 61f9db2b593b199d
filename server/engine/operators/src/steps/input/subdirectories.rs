use samovar_runtime::ExecutionContext;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::input::subdirectories::{ATTRIBUTE_FIELDS, GetSubdirectories};

use super::file_rows::{FileRows, get_field_text};
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::{FileList, FileSearch};
use crate::prelude::*;

impl Operator for GetSubdirectories {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut list = FileList::default();
        for directory in self.directories.iter().filter(|_| !self.names_from_rows) {
            add_subdirectories(&mut list, &directory.name, directory.required, cx)?;
        }
        if let Some(directory) = list.unmatched.first() {
            fail!(FileNotFound, "the required directory {directory} has no subdirectories");
        }
        let mut directories = list.into_checked_paths()?;
        let Some(mut rows) = FileRows::start(cx, self, (!self.names_from_rows).then(Vec::new)).await? else {
            return Ok(());
        };
        let result = async {
            let mut row_number = 0_i64;
            loop {
                // As in Kettle, an unreadable directory is skipped.
                for path in directories.iter().filter(|path| path.is_dir() && path.is_readable()) {
                    row_number += 1;
                    let child_count = cx.files().list_directory(path)?.len() as i64;
                    let attributes =
                        ATTRIBUTE_FIELDS.iter().map(|(_, attribute, _)| get_file_attribute(path, *attribute));
                    let values: Vec<_> = attributes.chain([child_count.into(), row_number.into()]).collect();
                    rows.push(cx, &values).await?;
                    if row_number == self.limit {
                        return Ok(());
                    }
                }
                if !self.names_from_rows || !rows.next_row(cx).await? {
                    return Ok(());
                }
                let name = get_field_text(cx, &rows.row, &cx.substitute(&self.name_field))?;
                let mut list = FileList::default();
                add_subdirectories(&mut list, &name, false, cx)?;
                directories = list.files;
            }
        };
        let result = result.await;
        rows.finish(cx, result).await
    }
}

fn add_subdirectories(list: &mut FileList, name: &str, is_required: bool, cx: &ExecutionContext) -> StepResult {
    let name = cx.substitute(name);
    list.add(
        cx,
        FileSearch {
            is_required,
            is_recursive: true,
            kinds: FileTypeFilter::Directories,
            ..FileSearch::from_name(&name)
        },
    )
}
