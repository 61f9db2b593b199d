use std::io::{BufRead, BufReader};

use samovar_shared::entries::file_management::file_compare::FileCompare;

use crate::entries::file_action::{FileAction, FileActionContext, resolve_url};
use crate::entries::prelude::*;

impl FileAction for FileCompare {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let paths = [resolve_url(cx, &self.first_file)?, resolve_url(cx, &self.second_file)?];
        let is_same = have_same_content([&paths[0], &paths[1]], cx)?;
        if self.add_to_result {
            paths.iter().for_each(|path| cx.add_to_result(path));
        }
        Ok(is_same)
    }
}

pub(super) fn have_same_content(paths: [&FileUrl; 2], cx: &FileActionContext) -> StepResult<bool> {
    let open_reader = |path| cx.files().open(path).map(|file| BufReader::with_capacity(1 << 18, file));
    let mut first = open_reader(paths[0])?;
    let mut second = open_reader(paths[1])?;
    loop {
        cx.check_not_stopped()?;
        let left = first.fill_buf()?;
        let right = second.fill_buf()?;
        let common_length = left.len().min(right.len());
        if common_length == 0 || left[..common_length] != right[..common_length] {
            return Ok(left.is_empty() && right.is_empty());
        }
        first.consume(common_length);
        second.consume(common_length);
    }
}
