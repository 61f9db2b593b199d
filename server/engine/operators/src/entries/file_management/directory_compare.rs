use std::collections::BTreeMap;
use std::path::PathBuf;

use samovar_shared::entries::file_management::directory_compare::{ComparedMembers, DirectoryCompare};
use samovar_shared::steps::common::files::FileTypeFilter;

use super::file_compare::have_same_content;
use crate::common::file_list::FileSearch;
use crate::entries::file_action::{FileAction, FileActionContext, resolve_url};
use crate::entries::prelude::*;

impl FileAction for DirectoryCompare {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let paths = [resolve_url(cx, &self.first_path)?, resolve_url(cx, &self.second_path)?];
        for path in &paths {
            if !path.try_exists()? {
                fail!(FileNotFound, "{path} does not exist");
            }
        }
        let difference = if paths.iter().all(FileUrl::is_dir) {
            compare_directories(self, &paths, cx)?
        } else {
            compare_members(self, [&paths[0], &paths[1]], true, cx)?
        };
        difference.iter().for_each(|difference| cx.logger().info(difference));
        Ok(difference.is_none())
    }
}

/// Returns a description of the first difference.
fn compare_directories(
    entry: &DirectoryCompare,
    [first, second]: &[FileUrl; 2],
    cx: &FileActionContext,
) -> StepResult<Option<String>> {
    let mut second_members = list_members(entry, second, cx)?;
    for (relative_path, member) in list_members(entry, first, cx)? {
        cx.check_not_stopped()?;
        let Some(counterpart) = second_members.remove(&relative_path) else {
            return Ok(Some(format!("{member} has no counterpart in {second}")));
        };
        if let Some(difference) = compare_members(entry, [&member, &counterpart], entry.compares_content, cx)? {
            return Ok(Some(difference));
        }
    }
    Ok(second_members.values().next().map(|member| format!("{member} has no counterpart in {first}")))
}

/// Returns the selected members of `directory` by their relative path.
fn list_members(
    entry: &DirectoryCompare,
    directory: &FileUrl,
    cx: &FileActionContext,
) -> StepResult<BTreeMap<PathBuf, FileUrl>> {
    let (kinds, wildcard) = match entry.selection {
        ComparedMembers::All => (FileTypeFilter::Both, String::new()),
        ComparedMembers::Files => (FileTypeFilter::Files, String::new()),
        ComparedMembers::Directories => (FileTypeFilter::Directories, String::new()),
        ComparedMembers::MatchingNames => (FileTypeFilter::Both, cx.substitute(&entry.wildcard)),
    };
    let search = FileSearch {
        wildcard: &wildcard,
        kinds,
        is_recursive: entry.include_subdirectories,
        ..FileSearch::from_name("")
    };
    let to_entry = |member: FileUrl| (member.strip_prefix(directory).unwrap_or(member.path()).to_owned(), member);
    Ok(cx.search_files(directory, search)?.into_iter().map(to_entry).collect())
}

/// Returns a description of how two paths differ. The members of directories are not compared.
fn compare_members(
    entry: &DirectoryCompare,
    [first, second]: [&FileUrl; 2],
    compares_content: bool,
    cx: &FileActionContext,
) -> StepResult<Option<String>> {
    let (first_metadata, second_metadata) =
        (first.get_metadata().in_file(first)?, second.get_metadata().in_file(second)?);
    let property = if first_metadata.is_dir() != second_metadata.is_dir() {
        "type"
    } else if first_metadata.is_dir() {
        return Ok(None);
    } else if entry.compares_size && first_metadata.size != second_metadata.size {
        "size"
    } else if compares_content && !have_same_content([first, second], cx)? {
        "content"
    } else {
        return Ok(None);
    };
    Ok(Some(format!("{first} and {second} differ in {property}")))
}
