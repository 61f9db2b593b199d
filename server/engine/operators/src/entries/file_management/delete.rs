use samovar_shared::entries::file_management::delete::{DeleteFile, DeleteFiles, DeleteFolders};

use crate::entries::file_action::{FileAction, FileActionContext, has_symlink_ancestor};
use crate::entries::prelude::*;

/// Deletes a file, a symbolic link or an empty directory.
pub fn delete_path(path: &FileUrl, cx: &ExecutionContext) -> StepResult {
    cx.logger().write(LogLevel::Detailed, &format!("Deleting {path}"));
    if path.is_dir() && !path.is_symlink() { cx.files().remove_empty_directory(path) } else { cx.files().remove(path) }
}

fn is_blank(setting: &str, cx: &ExecutionContext) -> bool {
    let is_blank = cx.substitute(setting).trim().is_empty();
    if is_blank {
        cx.logger().info("A row with no path is skipped");
    }
    is_blank
}

impl FileAction for DeleteFile {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let path = cx.resolve_removal_url(&self.file)?;
        if path.try_exists()? || path.is_symlink() {
            return delete_path(&path, cx).map(|()| true);
        }
        let level = if self.fail_if_missing { LogLevel::Error } else { LogLevel::Basic };
        cx.logger().write(level, &format!("{path} does not exist"));
        Ok(!self.fail_if_missing)
    }
}

impl FileAction for DeleteFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        for [name, wildcard] in
            cx.collect_argument_rows(self.from_rows, self.files.iter().map(|line| [&*line.name, &line.wildcard]))?
        {
            if is_blank(&name, cx) {
                continue;
            }
            cx.process_item(|cx| {
                let source = cx.resolve_removal_url(&name)?;
                if !source.try_exists()? {
                    return Ok(());
                }
                if source.is_dir() && !wildcard.is_empty() && cx.substitute(&wildcard).is_empty() {
                    fail!(
                        InvalidSetting,
                        "the wildcard {wildcard} has no value; write .* to delete all files in {source}"
                    );
                }
                let files = cx.list_files(&source, &wildcard, self.include_subdirectories)?;
                let mut removable_files = files.iter().filter(|file| !has_symlink_ancestor(file, &source));
                removable_files.try_for_each(|file| cx.process_item(|cx| delete_path(file, cx)))
            })?;
        }
        cx.evaluate_success()
    }
}

impl FileAction for DeleteFolders {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        cx.counters = ItemCounters::with_success_condition(self.success_condition, &self.limit, cx);
        for [name] in
            cx.collect_argument_rows(self.from_rows, self.directories.iter().map(|directory| [directory.as_str()]))?
        {
            if is_blank(&name, cx) {
                continue;
            }
            cx.process_item(|cx| {
                let directory = cx.resolve_removal_url(&name)?;
                if directory.try_exists()? {
                    cx.require_directory(&directory, false)?;
                    cx.files().remove_directory_recursively(&directory)?;
                }
                cx.counters.success_count += 1;
                Ok(())
            })?;
        }
        cx.evaluate_success()
    }
}
