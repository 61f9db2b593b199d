use samovar_shared::entries::file_management::archives::{IfZipExists, SourceAction, ZipFile};

use super::SourceDisposition;
use crate::common::zip_archive::{format_entry_name, open_archive, write_zip};
use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, has_symlink_ancestor, resolve_url};
use crate::entries::file_management::names::{UNIQUE_MASK, add_timestamp, find_unique_path, get_current_millis};
use crate::entries::prelude::*;

impl FileAction for ZipFile {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        cx.io().require_writes("write zip files")?;
        let disposition = SourceDisposition::new(self.source_action, &self.move_to, self.create_move_directory, cx)?;
        let configured_row = [&*self.source, &self.wildcard, &self.exclude, &self.file];
        for [source, wildcard, exclude, file] in
            cx.collect_argument_rows(self.from_rows, [configured_row].into_iter())?
        {
            if self.from_rows && (source.is_empty() || file.is_empty()) {
                cx.logger().notice("A row with no source or no zip file is skipped");
                continue;
            }
            let removes_sources = self.source_action != SourceAction::Keep;
            let source = if removes_sources { cx.resolve_removal_url(&source) } else { resolve_url(cx, &source) }?;
            let mut target = resolve_url(cx, &file)?;
            if !self.from_rows {
                target = add_timestamp(&target, &(&self.timestamp_suffix).into(), get_current_millis(), cx)?;
            }
            let mut files = cx.list_files(&source, "", self.include_subdirectories)?;
            files.retain(|file| *file != target);
            if !(target.try_exists()? && self.if_exists == IfZipExists::Skip) {
                let files = filter_files(self, &source, files, &Wildcards::new(cx, &wildcard, &exclude)?)?;
                target = write_archive(self, &source, &files, target, cx)?;
                let mut removable_files = files.iter().filter(|file| !has_symlink_ancestor(file, &source));
                removable_files.try_for_each(|file| disposition.apply(file, cx))?;
            }
            if self.add_to_result {
                cx.add_to_result(&target);
            }
        }
        Ok(true)
    }
}

/// With subdirectories, `JobEntryZipFile` matches the name and then the path. Only the first match can fail the entry.
fn filter_files(
    entry: &ZipFile,
    source: &FileUrl,
    mut files: Vec<FileUrl>,
    wildcards: &Wildcards,
) -> StepResult<Vec<FileUrl>> {
    if !source.is_dir() {
        return Ok(files);
    }
    files.retain(|file| !entry.include_subdirectories || wildcards.is_match(&file.get_file_name()));
    if files.is_empty() {
        fail!(FileNotFound, "{source} holds no files to zip");
    }
    files.retain(|file| {
        wildcards.is_match(&if entry.include_subdirectories { file.to_string() } else { file.get_file_name() })
    });
    Ok(files)
}

/// Returns the path of the zip file that was written.
fn write_archive(
    entry: &ZipFile,
    source: &FileUrl,
    files: &[FileUrl],
    target: FileUrl,
    cx: &FileActionContext,
) -> StepResult<FileUrl> {
    cx.require_directory(&target.get_parent(), entry.create_parent_directory)?;
    let (target, existing_archive) = match entry.if_exists {
        _ if !target.try_exists()? => (target, None),
        IfZipExists::Fail => fail!(FileUnwritable, "{target} already exists"),
        IfZipExists::UseUniqueName => {
            let is_zip = target.path().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
            let zip_path = if is_zip { target } else { target.with_file_name(&(target.get_file_name() + ".zip")) };
            (find_unique_path(&zip_path, &format!("_{UNIQUE_MASK}"), true, cx)?, None)
        }
        IfZipExists::Append => (target.clone(), Some(open_archive(&target, cx)?)),
        IfZipExists::Overwrite | IfZipExists::Skip => (target, None),
    };
    if files.is_empty() {
        cx.logger().notice(format!("No file in {source} matches, so none is added to {target}"));
    }
    let depth = if entry.from_rows { parse_integer_setting(cx, &entry.path_depth, 1).max(0) as usize } else { 1 };
    let named_files = files.iter().map(|path| (path, build_entry_name(path, source, depth)));
    write_zip(&target, (existing_archive, &[]), named_files, entry.compression, cx).map(|()| target)
}

/// Returns the path of `file` relative to the directory `source`, or its last `depth` components if it is `source`.
fn build_entry_name(file: &FileUrl, source: &FileUrl, depth: usize) -> String {
    let (path, depth) =
        if file == source { (file.path(), depth) } else { (file.strip_prefix(source).unwrap_or(file.path()), 0) };
    format_entry_name(path, depth)
}
