use samovar_shared::entries::file_management::result_files::{
    AddResultFiles, DeleteResultFiles, NameFilter, Operation, ProcessResultFiles,
};

use super::delete::delete_path;
use super::names::{add_timestamp, get_current_millis};
use super::transfer::{copy_file, move_file};
use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, resolve_url};
use crate::entries::prelude::*;

impl FileAction for AddResultFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        if self.clear_first {
            cx.result.files = Arc::default();
        }
        for [name, wildcard] in
            cx.collect_argument_rows(self.from_rows, self.files.iter().map(|line| [&*line.name, &line.wildcard]))?
        {
            cx.process_item(|cx| {
                let files = cx.list_files(&resolve_url(cx, &name)?, &wildcard, self.include_subdirectories)?;
                files.iter().for_each(|file| cx.add_to_result(file));
                Ok(())
            })?;
        }
        cx.evaluate_success()
    }
}

fn filter_result_files(filter: &NameFilter, cx: &FileActionContext) -> StepResult<Vec<FileUrl>> {
    let wildcards = filter.is_enabled.then(|| Wildcards::new(cx, &filter.wildcard, &filter.exclude)).transpose()?;
    let is_selected =
        |file: &&FileUrl| wildcards.as_ref().is_none_or(|wildcards| wildcards.is_match(&file.get_file_name()));
    Ok(cx.result.files.keys().filter(is_selected).cloned().collect())
}

impl FileAction for DeleteResultFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        // With a wildcard, Kettle keeps the entries of files that do not exist.
        for file in
            filter_result_files(&self.filter, cx)?.iter().filter(|file| !self.filter.is_enabled || file.exists())
        {
            cx.remove_from_result(file);
        }
        Ok(true)
    }
}

impl FileAction for ProcessResultFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        cx.counters = ItemCounters::with_success_condition(self.success_condition, &self.limit, cx);
        let directory = (self.operation != Operation::Delete)
            .then(|| cx.resolve_directory(&self.destination_directory, self.create_directory))
            .transpose()?;
        for source in filter_result_files(&self.filter, cx)? {
            cx.process_item(|cx| {
                if !source.try_exists()? {
                    fail!(FileNotFound, "{source} does not exist");
                }
                if let Some(directory) = &directory {
                    let target = add_timestamp(
                        &directory.join(source.get_file_name()),
                        &self.timestamp_suffix,
                        get_current_millis(),
                        cx,
                    )?;
                    if !self.overwrite && target.try_exists()? {
                        return Ok(());
                    }
                    (if self.operation == Operation::Copy { copy_file } else { move_file })(&source, &target, cx)?;
                    if self.add_new_names {
                        cx.add_to_result(&target);
                    }
                } else {
                    delete_path(&source, cx)?;
                }
                if directory.is_none() || self.remove_old_names {
                    cx.remove_from_result(&source);
                }
                cx.counters.success_count += 1;
                Ok(())
            })?;
        }
        cx.result.counters.written = cx.counters.success_count;
        cx.evaluate_success()
    }
}
