use samovar_shared::entries::conditions::existence::{FileExists, FilesExist, FolderIsEmpty};

use crate::entries::arguments::apply_error_compatibility;
use crate::entries::file_action::{FileAction, FileActionContext, resolve_url};
use crate::entries::prelude::*;

fn is_readable(cx: &ExecutionContext, setting: &str) -> StepResult<bool> {
    let path = resolve_url(cx, setting)?;
    let is_readable = path.try_exists()? && path.is_readable();
    if !is_readable {
        cx.logger().write(LogLevel::Detailed, &format!("{path} does not exist, or cannot be read"));
    }
    Ok(is_readable)
}

impl FileAction for FileExists {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        is_readable(cx, &self.file)
    }
}

impl FileAction for FilesExist {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let all_exist = self.files.iter().try_fold(true, |all_readable, file| {
            is_readable(cx, file).map(|is_file_readable| all_readable && is_file_readable)
        })?;
        apply_error_compatibility(all_exist, cx)
    }
}

impl FileAction for FolderIsEmpty {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let wildcard = if self.uses_wildcard { self.wildcard.as_str() } else { "" };
        apply_error_compatibility(
            cx.list_files(&cx.resolve_directory(&self.directory, false)?, wildcard, self.include_subdirectories)?
                .is_empty(),
            cx,
        )
    }
}
