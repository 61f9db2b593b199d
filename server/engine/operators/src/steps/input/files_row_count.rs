use std::io::Read;

use samovar_core::error::StepError;
use samovar_runtime::{Counter, ExecutionContext};
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::input::files_row_count::{FilesRowCount, RowSeparator};
use samovar_shared::steps::output::files_to_result::FileKind;

use super::file_rows::FileRows;
use crate::common::file_list::FileList;
use crate::prelude::*;

const READ_BYTES: u64 = 256 << 10;

impl Operator for FilesRowCount {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let separator = resolve_separator(self, cx)?;
        let configured_paths = (!self.names_from_rows).then(|| list_files(self, cx)).transpose()?;
        let Some(mut rows) = FileRows::start(cx, self, configured_paths).await? else { return Ok(()) };
        let result = async {
            let (mut total_row_count, mut file_count) = (0, 0_i64);
            while let Some(path) = rows.next_file(cx, &self.name_field).await? {
                if self.add_to_result {
                    cx.add_result_file(&path, FileKind::General, "File was read by a Get files rows count step");
                }
                let (context, separator, counts_last_row) =
                    (ExecutionContext::clone(cx), separator.clone(), self.counts_last_row);
                let row_count =
                    cx.run_blocking(move || count_rows(&path, separator.as_bytes(), counts_last_row, &context)).await?;
                total_row_count += row_count;
                file_count += 1;
                cx.add_to_counter(Counter::Input, 1);
                if self.names_from_rows {
                    rows.push(cx, &[row_count.into(), file_count.into()]).await?;
                }
            }
            if self.names_from_rows {
                Ok(())
            } else {
                rows.push(cx, &[Value::Integer(total_row_count), file_count.into()]).await
            }
        };
        let result = result.await;
        rows.finish(cx, result).await
    }
}

fn resolve_separator(step: &FilesRowCount, cx: &StepContext) -> StepResult<String> {
    Ok(match step.row_separator {
        RowSeparator::LineFeed => "\n".into(),
        RowSeparator::CarriageReturn => "\r".into(),
        RowSeparator::CrLf => "\r\n".into(),
        RowSeparator::Tab => "\t".into(),
        RowSeparator::Custom => match cx.substitute(&step.custom_separator).chars().next() {
            Some(character) => character.into(),
            None => fail!(InvalidSetting, "Custom separator is empty"),
        },
    })
}

/// As in Kettle, a missing required file is an error only if no file is found at all.
fn list_files(step: &FilesRowCount, cx: &StepContext) -> StepResult<Vec<FileUrl>> {
    let list = FileList::from_entries(cx, &step.files, FileTypeFilter::Files)?;
    if list.files.is_empty() {
        list.into_checked_paths()?;
        fail!(FileNotFound, "no file matches the file list; correct the path or wildcard");
    }
    for path in list.missing.iter().chain(&list.unmatched) {
        cx.logger().notice(format!("no file is counted for {path}, although one is required"));
    }
    Ok(list.files)
}

/// No proper suffix of `separator` may be one of its prefixes, so that matches cannot overlap.
fn count_rows(path: &FileUrl, separator: &[u8], counts_last_row: bool, cx: &ExecutionContext) -> StepResult<i64> {
    if !path.try_exists()? || path.is_dir() {
        cx.logger().notice(format!("{path} is not a file, so it has 0 rows"));
        return Ok(0);
    }
    let mut file = cx.files().open_snapshot(path)?;
    let mut buffer = Vec::new();
    let mut separator_count = 0;
    let mut has_unterminated_row = false;
    while file.by_ref().take(READ_BYTES).read_to_end(&mut buffer).in_file(path)? > 0 {
        if cx.stop_token().is_cancelled() {
            return Err(StepError::Stopped);
        }
        separator_count += match separator {
            [byte] => memchr::memchr_iter(*byte, &buffer).count(),
            _ => memchr::memmem::find_iter(&buffer, separator).count(),
        };
        has_unterminated_row = !buffer.ends_with(separator);
        // The retained bytes may start a separator that the next read completes.
        buffer.drain(..buffer.len().saturating_sub(separator.len() - 1));
    }
    Ok(separator_count as i64 + i64::from(counts_last_row && has_unterminated_row))
}
