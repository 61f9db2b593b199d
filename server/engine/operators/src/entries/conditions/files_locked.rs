use samovar_shared::entries::conditions::files_locked::CheckFilesLocked;

use crate::entries::file_action::{FileAction, FileActionContext, resolve_url};
use crate::entries::prelude::*;

impl FileAction for CheckFilesLocked {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let configured_rows = self.files.iter().map(|pattern| [&*pattern.name, &pattern.wildcard]);
        for [name, wildcard] in cx.collect_argument_rows(self.from_rows, configured_rows)? {
            if cx.substitute(&name).is_empty() {
                continue;
            }
            let source = resolve_url(cx, &name)?;
            if !source.try_exists()? {
                cx.logger().info(format!("{source} does not exist"));
                continue;
            }
            for file in cx.list_files(&source, &wildcard, self.include_subdirectories)? {
                cx.check_not_stopped()?;
                if cx.files().is_locked(&file) {
                    fail!(FileUnwritable, "{file} is locked");
                }
            }
        }
        Ok(true)
    }
}
