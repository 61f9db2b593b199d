//! The Zip file step. Consecutive rows that do not depend on each other form a group, which takes one atomic rewrite of
//! each of its archives.
//!
//! Invariant: a row is output, and its source file is moved or deleted, only after its archive is complete.

use std::collections::{HashMap, HashSet};

use parking_lot::Mutex;
use samovar_core::error::StepError;
use samovar_runtime::ExecutionContext;
use samovar_shared::entries::file_management::archives::Compression;
use samovar_shared::steps::utility::zip_file::{ZipFile, ZippedFileAction};

use super::file_operation::{apply_to_row_groups, resolve_source_file, resolve_target_file};
use crate::common::zip_archive::{format_entry_name, open_archive, write_zip};
use crate::prelude::*;

/// For the canonical path of each archive, the source file of each entry.
type EntrySources = HashMap<FileUrl, HashMap<String, FileUrl>>;

/// The state that the copies of one step share.
#[derive(Default)]
struct ArchiveWriter {
    /// The entries that the step has written.
    added_entries: EntrySources,
    /// Reset to 1 by a failed write, to find the row that caused it, and doubled by each successful one.
    max_group_size: Option<usize>,
}

/// The validated values of one row.
struct NewEntry {
    name: String,
    source: FileUrl,
    target: FileUrl,
    canonical_target: FileUrl,
    move_directory: Option<FileUrl>,
}

impl Operator for ZipFile {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let field_names = [
            Some(&*self.name_field),
            Some(&*self.zip_name_field),
            Some(&*self.base_directory_field).filter(|name| self.keeps_path && !name.is_empty()),
            (self.source_action == ZippedFileAction::Move).then_some(&*self.move_to_field),
        ];
        let step = self.clone();
        // The lock also keeps the copies of this step from rewriting one archive concurrently.
        let writer = cx.get_or_create_shared(cx.name(), Mutex::<ArchiveWriter>::default);
        let create_error = |cause| RowError::new("ZipFile001", cause);
        let allows_rejects = cx.allows_unlimited_rejects();
        cx.enable_coalescing();
        apply_to_row_groups(cx, field_names, create_error, true, move |cx, rows| {
            writer.lock().add_group(&step, cx, rows, allows_rejects)
        })
        .await
    }
}

impl ArchiveWriter {
    /// Adds a prefix of `rows`, and returns the result of each. Only the last can be an error, unless `allows_rejects`.
    fn add_group(
        &mut self,
        step: &ZipFile,
        cx: &ExecutionContext,
        rows: &[[String; 4]],
        allows_rejects: bool,
    ) -> Vec<StepResult<Vec<FileUrl>>> {
        let mut group = self.collect_group(step, cx, rows, allows_rejects);
        if !cx.io().allows_writes() {
            return group.into_iter().map(|entry| entry.map(|_| Vec::new())).collect();
        }
        while let Err(error) = self.write_group(step, cx, &group) {
            self.max_group_size = Some(1);
            if group.len() == 1 || matches!(error, StepError::Stopped) {
                return vec![Err(error)];
            }
            group.truncate(1);
        }
        self.max_group_size = self.max_group_size.and_then(|size| size.checked_mul(2));
        let mut results = Vec::new();
        for entry in group {
            results.push(entry.and_then(|entry| {
                entry.apply_source_action(step, cx)?;
                Ok(Vec::from_iter(step.add_to_result.then_some(entry.target)))
            }));
            if !allows_rejects && results.last().is_some_and(Result::is_err) {
                break;
            }
        }
        results
    }

    /// The group ends before a row that depends on the effect of a preceding one, and at an invalid row unless
    /// `allows_rejects`.
    fn collect_group(
        &self,
        step: &ZipFile,
        cx: &ExecutionContext,
        rows: &[[String; 4]],
        allows_rejects: bool,
    ) -> Vec<StepResult<NewEntry>> {
        let mut group = Vec::new();
        let mut pending_entries = EntrySources::new();
        // The canonical paths of the files that the group zips, and of those that it moves or deletes.
        let (mut source_paths, mut changed_paths) = (HashSet::new(), HashSet::new());
        for row in rows.iter().take(self.max_group_size.unwrap_or(usize::MAX)) {
            if cx.stop_token().is_cancelled() {
                return vec![Err(StepError::Stopped)];
            }
            let source_path = cx.files().resolve_url(&row[0]).ok().map(|path| path.to_absolute().canonicalize());
            let is_changed = |path: &FileUrl| changed_paths.contains(path) || pending_entries.contains_key(path);
            if source_path.as_ref().is_some_and(is_changed) {
                break;
            }
            let result = self.resolve_entry(step, cx, row, &pending_entries);
            if let Ok(entry) = &result {
                if source_paths.contains(&entry.canonical_target) || changed_paths.contains(&entry.canonical_target) {
                    break;
                }
                let sources = pending_entries.entry(entry.canonical_target.clone()).or_default();
                sources.insert(entry.name.clone(), entry.source.clone());
                changed_paths.extend(source_path.clone().filter(|_| step.source_action != ZippedFileAction::Keep));
                let move_directory = entry.move_directory.as_ref().map(|path| path.to_absolute().canonicalize());
                changed_paths.extend(move_directory.map(|path| path.join(entry.source.get_file_name())));
                source_paths.extend(source_path);
            }
            let is_last = result.is_err() && !allows_rejects;
            group.push(result);
            if is_last {
                break;
            }
        }
        group
    }

    fn resolve_entry(
        &self,
        step: &ZipFile,
        cx: &ExecutionContext,
        [source, target, base_directory, move_directory]: &[String; 4],
        pending_entries: &EntrySources,
    ) -> StepResult<NewEntry> {
        let files = cx.files();
        let source = resolve_source_file(cx, source, &step.name_field)?.to_absolute();
        let target = resolve_target_file(cx, target, &step.zip_name_field, step.create_parent_directory)?.to_absolute();
        let canonical_target = target.canonicalize();
        if source.canonicalize() == canonical_target {
            fail!(InvalidValue, "{source} cannot be added to itself");
        }
        let move_directory = (step.source_action == ZippedFileAction::Move).then(|| files.resolve_url(move_directory));
        let move_directory = move_directory.transpose().in_field(&step.move_to_field)?;
        let base_directory = (!base_directory.is_empty()).then(|| files.resolve_url(base_directory));
        let base_directory = base_directory.transpose().in_field(&step.base_directory_field)?;
        let relative_path = base_directory.and_then(|directory| source.strip_prefix(&directory.to_absolute()));
        let relative_path = relative_path.filter(|path| !path.as_os_str().is_empty()).unwrap_or(source.path());
        let name = format_entry_name(relative_path, usize::from(!step.keeps_path));
        let other_source = [pending_entries, &self.added_entries]
            .into_iter()
            .find_map(|sources| sources.get(&canonical_target)?.get(&name));
        if let Some(other_source) = other_source.filter(|other_source| **other_source != source) {
            fail!(
                InvalidValue,
                "{source} and {other_source} would both be the entry {name:?} of {target}; enable \"Keep source folder\""
            );
        }
        Ok(NewEntry { name, source, target, canonical_target, move_directory })
    }

    fn write_group(&mut self, step: &ZipFile, cx: &ExecutionContext, group: &[StepResult<NewEntry>]) -> StepResult {
        let mut archive_indexes = HashMap::new();
        let mut archives: Vec<Vec<&NewEntry>> = Vec::new();
        for entry in group.iter().flatten() {
            let index = *archive_indexes.entry(&entry.canonical_target).or_insert(archives.len());
            archives.resize_with(archive_indexes.len(), Vec::new);
            archives[index].push(entry);
        }
        archives.into_iter().try_for_each(|entries| self.write_archive(step, cx, entries))
    }

    /// `group` is not empty, and has one target. A file that it repeats is added once.
    fn write_archive(&mut self, step: &ZipFile, cx: &ExecutionContext, mut group: Vec<&NewEntry>) -> StepResult {
        // The last occurrence determines the position, as it does across groups.
        let mut seen_names = HashSet::new();
        group.reverse();
        group.retain(|&entry| seen_names.insert(entry.name.as_str()));
        group.reverse();
        let target = &group[0].target;
        let added_entries = self.added_entries.entry(group[0].canonical_target.clone()).or_default();
        let keeps_entries = (step.updates_archive || !added_entries.is_empty()) && target.try_exists()?;
        let existing_archive = keeps_entries.then(|| open_archive(target, cx)).transpose()?;
        cx.files().create_parent_directory(target)?;
        let names: Vec<_> = group.iter().map(|entry| entry.name.as_str()).collect();
        let files = group.iter().map(|entry| (&entry.source, entry.name.clone()));
        write_zip(target, (existing_archive, &names[..]), files, Compression::BestCompression, cx)?;
        added_entries.extend(group.iter().map(|entry| (entry.name.clone(), entry.source.clone())));
        Ok(())
    }
}

impl NewEntry {
    /// Moves or deletes the source file. The archive must be complete.
    fn apply_source_action(&self, step: &ZipFile, cx: &ExecutionContext) -> StepResult {
        if cx.stop_token().is_cancelled() {
            return Err(StepError::Stopped);
        }
        let (files, source) = (cx.files(), &self.source);
        let move_directory = self.move_directory.as_ref();
        if let Some(directory) =
            move_directory.filter(|directory| directory.canonicalize() != source.get_parent().canonicalize())
        {
            files.create_directory(directory)?;
            files.rename(source, &directory.join(source.get_file_name()))?;
        } else if step.source_action == ZippedFileAction::Delete {
            files.remove(source)?;
        }
        Ok(())
    }
}
