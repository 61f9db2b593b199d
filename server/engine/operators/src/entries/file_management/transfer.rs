use samovar_shared::entries::common::TimestampSuffix;
use samovar_shared::entries::file_management::transfer::{
    CopyFiles, IfExists, IfMovedFileExists, MoveFiles, Transfers,
};

use super::delete::delete_path;
use super::names::{add_timestamp, find_unique_path, get_current_millis};
use crate::entries::file_action::{FileAction, FileActionContext, has_symlink_ancestor, resolve_url};
use crate::entries::prelude::*;

/// The options that differ between Copy files and Move files.
struct TransferOptions {
    removes_sources: bool,
    includes_directories: bool,
    flattens: bool,
}

/// Calls `transfer` with each file and its target, and then transfers each included directory, innermost first.
fn transfer_all(
    transfers: &Transfers,
    options: &TransferOptions,
    cx: &mut FileActionContext,
    transfer: impl Fn(&FileUrl, &FileUrl, &mut FileActionContext) -> StepResult,
) -> StepResult {
    let configured_rows =
        transfers.files.iter().map(|line| [&*line.files.source, &line.destination, &line.files.wildcard]);
    for (index, [source, destination, wildcard]) in
        cx.collect_argument_rows(transfers.from_rows, configured_rows)?.into_iter().enumerate()
    {
        // Spoon's dialog for Copy files adds these prefixes to the names.
        let source = source.replace(&format!("EMPTY_SOURCE_URL-{index}-"), "");
        let destination = destination.replace(&format!("EMPTY_DEST_URL-{index}-"), "");
        if source.is_empty() || destination.is_empty() {
            continue;
        }
        cx.process_item(|cx| {
            let pairs = list_transfer_pairs(transfers, options, [&source, &destination, &wildcard], cx)?;
            // An S3 directory may cease to exist once its files have been moved.
            let (directories, files): (Vec<_>, Vec<_>) = pairs.iter().partition(|(source, _)| source.is_dir());
            files.into_iter().try_for_each(|(source, target)| cx.process_item(|cx| transfer(source, target, cx)))?;
            directories.into_iter().try_for_each(|(source, target)| {
                cx.process_item(|cx| transfer_directory(source, target, options.removes_sources, cx))
            })
        })?;
    }
    Ok(())
}

fn list_transfer_pairs(
    transfers: &Transfers,
    options: &TransferOptions,
    [source, destination, wildcard]: [&str; 3],
    cx: &FileActionContext,
) -> StepResult<Vec<(FileUrl, FileUrl)>> {
    let source = if options.removes_sources { cx.resolve_removal_url(source) } else { resolve_url(cx, source) }?;
    let mut source_paths = cx.list_files(&source, wildcard, transfers.include_subdirectories)?;
    let destination = resolve_url(cx, destination)?;
    if transfers.destination_is_a_file && source.is_dir() {
        fail!("the directory {source} cannot be transferred to a file; turn Destination is a file off");
    }
    if transfers.destination_is_a_file && !destination.is_dir() {
        cx.require_directory(&destination.get_parent(), transfers.create_destination_directory)?;
        return Ok(vec![(source, destination)]);
    }
    if source.is_dir()
        && options.includes_directories
        && transfers.include_subdirectories
        && cx.substitute(wildcard).is_empty()
    {
        source_paths.extend(cx.list_subdirectories(&source)?);
    }
    cx.require_directory(&destination, transfers.create_destination_directory)?;
    // A destination inside the source, such as `in/done`, would otherwise be nested into itself on every run.
    let is_nested = destination != source && destination.starts_with(&source);
    source_paths.retain(|path| !(is_nested && path.starts_with(&destination)));
    if options.removes_sources {
        source_paths.retain(|path| {
            !(has_symlink_ancestor(path, &source) || (*path != source && path.is_symlink() && path.is_dir()))
        });
    }
    let build_target_path = |path: &FileUrl| match path.strip_prefix(&source) {
        Some(relative_path) if *path != source && !options.flattens => destination.join(relative_path),
        _ => destination.join(path.path().file_name().unwrap_or_default()),
    };
    Ok(source_paths.into_iter().map(|path| (path.clone(), build_target_path(&path))).collect())
}

/// Fails if `source` and `target` are the same file, since deleting the source would delete the only copy.
fn require_distinct(source: &FileUrl, target: &FileUrl) -> StepResult {
    if target.exists() && source.canonicalize() == target.canonicalize() {
        fail!(InvalidSetting, "{source} is both the source and the destination");
    }
    Ok(())
}

pub fn copy_file(source: &FileUrl, target: &FileUrl, cx: &ExecutionContext) -> StepResult {
    require_distinct(source, target)?;
    cx.logger().write(LogLevel::Detailed, &format!("Copying {source} to {target}"));
    cx.files().create_parent_directory(target)?;
    cx.files().copy(source, target)
}

pub fn move_file(source: &FileUrl, target: &FileUrl, cx: &ExecutionContext) -> StepResult {
    require_distinct(source, target)?;
    cx.logger().write(LogLevel::Detailed, &format!("Moving {source} to {target}"));
    cx.files().create_parent_directory(target)?;
    cx.files().rename(source, target)
}

/// Creates `target`. With `removes_source`, deletes `source` if it is empty.
fn transfer_directory(source: &FileUrl, target: &FileUrl, removes_source: bool, cx: &ExecutionContext) -> StepResult {
    cx.files().create_directory(target)?;
    if removes_source && source != target && source.try_exists()? && cx.files().list_directory(source)?.is_empty() {
        delete_path(source, cx)
    } else {
        Ok(())
    }
}

impl FileAction for CopyFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        let options = TransferOptions {
            removes_sources: self.remove_sources,
            includes_directories: self.copy_empty_directories,
            flattens: false,
        };
        transfer_all(&self.transfers, &options, cx, |source, target, cx| {
            if !self.overwrite && target.try_exists()? {
                return Ok(());
            }
            copy_file(source, target, cx)?;
            if self.add_to_result {
                cx.add_to_result(target);
            }
            if self.remove_sources { delete_path(source, cx) } else { Ok(()) }
        })?;
        cx.evaluate_success()
    }
}

impl FileAction for MoveFiles {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        cx.counters = ItemCounters::with_success_condition(self.success_condition, &self.limit, cx);
        if self.if_exists == IfExists::MoveToDirectory {
            cx.resolve_directory(&self.move_to_directory, self.create_move_to_directory)?;
        }
        let options = TransferOptions {
            removes_sources: true,
            includes_directories: self.move_empty_directories && !self.simulate,
            flattens: self.flatten,
        };
        transfer_all(&self.transfers, &options, cx, |source, target, cx| {
            let target = add_timestamp(target, &self.timestamp_suffix, get_current_millis(), cx)?;
            match choose_source_action(self, target, cx)? {
                SourceAction::Skip => return Ok(()),
                SourceAction::Delete(_) if self.simulate => cx.logger().info(format!("Would delete {source}")),
                SourceAction::Delete(existing_target) => {
                    require_distinct(source, &existing_target).and_then(|()| delete_path(source, cx))?
                }
                SourceAction::Move(target) => {
                    if self.simulate {
                        cx.logger().info(format!("Would move {source} to {target}"));
                    } else {
                        move_file(source, &target, cx)?;
                    }
                    if self.add_to_result && !matches!(self.if_exists, IfExists::Skip | IfExists::Fail) {
                        cx.add_to_result(&target);
                    }
                }
            }
            cx.counters.success_count += 1;
            Ok(())
        })?;
        cx.result.counters.written = cx.counters.success_count;
        cx.evaluate_success()
    }
}

enum SourceAction {
    Skip,
    /// Deletes the source because this target already exists.
    Delete(FileUrl),
    Move(FileUrl),
}

fn choose_source_action(entry: &MoveFiles, target: FileUrl, cx: &ExecutionContext) -> StepResult<SourceAction> {
    let before_extension = entry.moved_date_before_extension;
    Ok(match entry.if_exists {
        _ if !target.try_exists()? => SourceAction::Move(target),
        IfExists::Skip => SourceAction::Skip,
        IfExists::Overwrite => SourceAction::Move(target),
        IfExists::UseUniqueName => {
            SourceAction::Move(find_unique_path(&target, "ddMMyyyy_HHmmssSSS", before_extension, cx)?)
        }
        IfExists::DeleteSource => SourceAction::Delete(target),
        IfExists::Fail => fail!(FileUnwritable, "{target} already exists"),
        IfExists::MoveToDirectory => {
            let uses_format = entry.specify_moved_format;
            let date_format = entry.moved_date_format.clone();
            let add_date = entry.add_moved_date;
            let add_time = entry.add_moved_time;
            let stamp = TimestampSuffix { uses_format, date_format, add_date, add_time, before_extension };
            let alternate_path = add_timestamp(
                &resolve_url(cx, &entry.move_to_directory)?.join(target.get_file_name()),
                &stamp,
                get_current_millis(),
                cx,
            )?;
            match entry.if_moved_file_exists {
                _ if !alternate_path.try_exists()? => SourceAction::Move(alternate_path),
                IfMovedFileExists::Skip => SourceAction::Skip,
                IfMovedFileExists::Overwrite => SourceAction::Move(alternate_path),
                IfMovedFileExists::UseUniqueName => {
                    SourceAction::Move(find_unique_path(&alternate_path, "_ddMMyyyy_HHmmssSSS", false, cx)?)
                }
                IfMovedFileExists::Fail => fail!(FileUnwritable, "{alternate_path} already exists"),
            }
        }
    })
}
