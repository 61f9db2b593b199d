use std::io::Read;
use std::path::{Component, Path};
use std::time::{Duration, SystemTime};

use samovar_formats::text::decode_slice;
use samovar_shared::entries::file_management::archives::{IfExtractedFileExists, SourceAction, Unzip};

use super::SourceDisposition;
use crate::common::zip_archive::{copy_stream, open_archive};
use crate::entries::file_action::{FileAction, FileActionContext, Wildcards, has_symlink_ancestor, resolve_url};
use crate::entries::file_management::names::{UNIQUE_MASK, add_timestamp, find_unique_path, get_current_millis};
use crate::entries::prelude::*;

/// Any zip file may extract to this many bytes.
const MIN_EXTRACTION_LIMIT_BYTES: u64 = 1 << 30;
/// Above that, the limit is this multiple of its size. Data exports compress about 20:1, and a repeated byte 1,000:1.
const MAX_EXPANSION_RATIO: u64 = 200;

impl FileAction for Unzip {
    fn run_blocking(&self, cx: &mut FileActionContext) -> StepResult<bool> {
        cx.counters = ItemCounters::with_success_condition(self.success_condition, &self.limit, cx);
        let argument_rows =
            cx.collect_argument_rows(self.from_rows, [[&*self.source, &self.source_wildcard]].into_iter())?;
        if argument_rows.is_empty() {
            fail!("there are no result rows with zip file names");
        }
        let directory = cx.resolve_directory(&self.target_directory, self.create_directory)?;
        let wildcards = Wildcards::new(cx, &self.wildcard, &self.exclude)?;
        let disposition = SourceDisposition::new(self.source_action, &self.move_to, self.create_move_directory, cx)?;
        for [source, wildcard] in argument_rows {
            cx.process_item(|cx| {
                let source = if self.source_action == SourceAction::Keep {
                    resolve_url(cx, &source)
                } else {
                    cx.resolve_removal_url(&source)
                }?;
                let files = cx.list_files(&source, "", false)?;
                let source_wildcards = Wildcards::new(cx, &wildcard, "")?;
                for file in files.iter().filter(|file| **file == source || source_wildcards.is_match(&file.to_string()))
                {
                    cx.process_item(|cx| {
                        let previous_error_count = cx.counters.error_count;
                        extract_archive(self, file, &directory, &wildcards, cx)?;
                        if cx.counters.error_count == previous_error_count {
                            disposition.apply(file, cx)?;
                            cx.counters.success_count += 1;
                        }
                        Ok(())
                    })?;
                }
                Ok(())
            })?;
        }
        cx.result.counters.written = cx.counters.success_count;
        cx.evaluate_success()
    }
}

struct ArchiveEntry {
    index: usize,
    target: FileUrl,
    is_directory: bool,
    size: u64,
    modified: i64,
}

/// Validates all entries of the zip file before writing any.
fn extract_archive(
    entry: &Unzip,
    file: &FileUrl,
    root: &FileUrl,
    wildcards: &Wildcards,
    cx: &mut FileActionContext,
) -> StepResult {
    let subdirectory_name = file.path().file_stem().filter(|stem| entry.uses_subdirectory && *stem != "..");
    let directory = subdirectory_name.map_or_else(|| root.clone(), |stem| root.join(stem));
    let mut zip = open_archive(file, cx)?;
    let mut selected_entries = Vec::new();
    for index in 0..zip.len() {
        let archive_entry = zip.by_index_raw(index).map_err(StepError::new)?;
        let name = decode_name(archive_entry.name_raw(), file, cx)?.replace('\\', "/");
        let relative_path = path_clean::clean(Path::new(name.trim_start_matches('/')));
        let is_directory = name.ends_with('/');
        if !relative_path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            fail!(MalformedInput, "{file} is not unpacked: {name:?} would be extracted outside the target directory");
        }
        if !wildcards.is_match(&format!("zip:{}!/{}", file.format_url(), name.trim_matches('/'))) {
            continue;
        }
        let modified = archive_entry
            .last_modified()
            .and_then(|time| samovar_io::convert_zip_time(time, cx.format_settings()))
            .unwrap_or_else(get_current_millis);
        let mut target = directory.join(relative_path).normalize();
        if !is_directory {
            target = add_timestamp(
                &target,
                &(&entry.timestamp_suffix).into(),
                if entry.use_original_time { modified } else { get_current_millis() },
                cx,
            )?;
        }
        if target != *root && (target.is_symlink() || has_symlink_ancestor(&target, root)) {
            fail!(MalformedInput, "{file} is not unpacked: {name:?} would be written through a symbolic link");
        }
        if is_directory || target != directory {
            selected_entries.push(ArchiveEntry { index, target, is_directory, size: archive_entry.size(), modified });
        }
    }
    let total_bytes = selected_entries
        .iter()
        .fold(0_u64, |total_bytes, archive_entry| total_bytes.saturating_add(archive_entry.size));
    if total_bytes > MIN_EXTRACTION_LIMIT_BYTES.max(file.get_metadata()?.size.saturating_mul(MAX_EXPANSION_RATIO)) {
        fail!(
            ResourceLimit,
            "{file} would unpack to {total_bytes} bytes: over 1 GB, and over {MAX_EXPANSION_RATIO} times its own size"
        );
    }
    for archive_entry in selected_entries {
        cx.process_item(|cx| {
            if archive_entry.is_directory {
                return cx.files().create_directory(&archive_entry.target);
            }
            let Some(target) = resolve_target_path(entry.if_exists, &archive_entry, cx)? else { return Ok(()) };
            cx.files().create_parent_directory(&target)?;
            let write_result = cx.files().write_atomically(&target, |output| {
                // The size limit was checked against the declared sizes, so those are enforced.
                if copy_stream(
                    &mut zip.by_index(archive_entry.index).map_err(StepError::new)?.take(archive_entry.size + 1),
                    output,
                    cx,
                )? != archive_entry.size
                {
                    fail!(MalformedInput, "its size differs from the size declared in the zip file");
                }
                Ok(())
            });
            write_result.with_context(|| format!("cannot unpack {target} from {file}"))?;
            if entry.keep_modification_time {
                cx.files().set_modified(
                    &target,
                    SystemTime::UNIX_EPOCH + Duration::from_millis(archive_entry.modified.max(0) as u64),
                )?;
            }
            if entry.add_to_result {
                cx.add_to_result(&target);
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// A zip file does not state the encoding of a name that is not UTF-8, so it is taken from `file.encoding`.
fn decode_name(name: &[u8], file: &FileUrl, cx: &ExecutionContext) -> StepResult<String> {
    let encoding = if str::from_utf8(name).is_ok() { "UTF-8" } else { "" };
    let charset = cx.resolve_charset(encoding)?;
    let Ok(name) = decode_slice(name, charset) else {
        fail!(
            MalformedInput,
            "{file} is not unpacked: the entry name {:?} is not {} text; set the variable file.encoding to the encoding \
             of its names, such as GBK or IBM437",
            String::from_utf8_lossy(name),
            charset.name()
        );
    };
    Ok(name.into_owned())
}

/// Returns the path to which `archive_entry` is extracted, or None if it is skipped.
fn resolve_target_path(
    if_exists: IfExtractedFileExists,
    archive_entry: &ArchiveEntry,
    cx: &ExecutionContext,
) -> StepResult<Option<FileUrl>> {
    let Ok(existing) = archive_entry.target.get_metadata() else { return Ok(Some(archive_entry.target.clone())) };
    let size_ordering = archive_entry.size.cmp(&existing.size);
    let should_overwrite = match if_exists {
        IfExtractedFileExists::Skip => false,
        IfExtractedFileExists::Overwrite => true,
        IfExtractedFileExists::UseUniqueName => {
            return find_unique_path(&archive_entry.target, UNIQUE_MASK, true, cx).map(Some);
        }
        IfExtractedFileExists::Fail => fail!(FileUnwritable, "{} already exists", archive_entry.target),
        IfExtractedFileExists::OverwriteIfSizeDiffers => size_ordering.is_ne(),
        IfExtractedFileExists::OverwriteIfSizeIsEqual => size_ordering.is_eq(),
        IfExtractedFileExists::OverwriteIfEntryIsLarger => size_ordering.is_gt(),
        IfExtractedFileExists::OverwriteUnlessEntryIsSmaller => size_ordering.is_ge(),
        IfExtractedFileExists::OverwriteIfEntryIsSmaller => size_ordering.is_lt(),
        IfExtractedFileExists::OverwriteUnlessEntryIsLarger => size_ordering.is_le(),
    };
    Ok(should_overwrite.then(|| archive_entry.target.clone()))
}
