//! Shared logic of the FTP and SFTP entries.

use samovar_io::OutputFile;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::common::file_list::{FileList, FileSearch};
use crate::entries::arguments::collect_argument_rows;
use crate::entries::prelude::*;

/// Returns the non-empty first field of each result row.
pub fn collect_first_fields(cx: &EntryContext) -> StepResult<Vec<String>> {
    let rows = collect_argument_rows::<1>(cx, Some(&cx.result), std::iter::empty())?;
    Ok(rows.into_iter().flatten().filter(|text| !text.is_empty()).collect())
}

/// Returns the files directly in `directory`, sorted by name.
pub fn list_directory_files(directory: &FileUrl, cx: &ExecutionContext) -> StepResult<Vec<FileUrl>> {
    let mut list = FileList::default();
    list.add(cx, FileSearch::from_name(&directory.format_url())).map(|()| list.files)
}

/// `name` comes from the server, so anything but a plain file name is rejected.
pub fn build_local_path(directory: &FileUrl, name: &str) -> StepResult<FileUrl> {
    if !samovar_io::is_plain_file_name(name) {
        fail!(
            Request,
            "the server lists {name:?}, which is not a plain file name and could resolve outside {directory}"
        );
    }
    Ok(directory.join(name))
}

/// A download in progress.
pub struct Download<'a> {
    pub file: OutputFile,
    name: &'a str,
}

impl<'a> Download<'a> {
    pub fn begin(name: &'a str, path: &FileUrl, cx: &ExecutionContext) -> StepResult<Self> {
        Ok(Self { file: cx.files().write(path, false)?, name })
    }

    /// On failure, deletes the partial file. On success the file is synced to disk, so the remote copy can be deleted.
    pub fn finish(self, transfer_result: StepResult, add_to_result: bool, cx: &mut EntryContext) -> StepResult {
        let path = self.file.url().clone();
        self.file.close_if_ok(transfer_result).with_context(|| format!("cannot fetch {}", self.name))?;
        cx.logger().write(LogLevel::Detailed, &format!("Fetched {} to {path}", self.name));
        cx.result.fetched_file_count += 1;
        if add_to_result {
            cx.add_result_file(&path, FileKind::General);
        }
        Ok(())
    }
}
