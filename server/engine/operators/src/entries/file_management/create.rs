use std::io::Write;

use samovar_formats::text::WarningLog;
use samovar_shared::entries::file_management::create::{CreateFile, CreateFolder, WriteToFile};

use crate::entries::file_action::{FileAction, FileActionContext, resolve_url};
use crate::entries::prelude::*;

/// Logs that `path` exists, and returns whether the entry succeeds. Kettle counts no error here: jobs use it as a lock.
fn report_existing_path(path: &FileUrl, should_fail: bool, cx: &ExecutionContext) -> bool {
    cx.logger()
        .write(if should_fail { LogLevel::Error } else { LogLevel::Detailed }, &format!("{path} already exists"));
    !should_fail
}

impl FileAction for CreateFolder {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let directory = resolve_url(cx, &self.directory)?;
        if directory.try_exists()? {
            return Ok(report_existing_path(&directory, self.fail_if_it_exists, cx));
        }
        cx.files().create_directory(&directory).map(|()| true)
    }
}

impl FileAction for CreateFile {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let file = resolve_url(cx, &self.file)?;
        cx.files().create_parent_directory(&file)?;
        let is_new = cx.files().create_empty_file(&file)?;
        if self.add_to_result {
            cx.add_to_result(&file);
        }
        Ok(is_new || report_existing_path(&file, self.fail_if_it_exists, cx))
    }
}

impl FileAction for WriteToFile {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let path = resolve_url(cx, &self.file)?;
        let charset = cx.resolve_charset(&self.encoding)?;
        cx.require_directory(&path.get_parent(), self.create_parent_directory)?;
        let mut file = cx.files().write(&path, self.append)?;
        let subject = path.to_string();
        file.write_all(&WarningLog::new(cx.logger()).encode(&subject, &cx.substitute(&self.content), charset))?;
        file.close().map(|()| true)
    }
}
