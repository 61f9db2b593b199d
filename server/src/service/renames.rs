//! Plans and applies a rename across the workspace.
//!
//! Invariant: a rename is applied only if planning it again yields the files and versions that the user previewed.

use std::sync::Arc;

use samovar_shared::api::index::{ApplyRename, PlannedFile, ProjectRename, RenameKind, RenamePlan};
use samovar_shared::diff::{Change, ChangeKind, Diff};
use samovar_shared::document::Document;
use samovar_shared::refactor::ProjectFile;
use samovar_shared::secrets::redact_text;

use super::bulk_edit::{FileChange, FileMove, PlannedChange, build_conflict_error, commit_changes};
use super::inputs::map_parallel;
use super::settings_renames::SettingsRenamer;
use super::workspace::{Workspace, compute_version};
use super::{ServiceError, ServiceResult, Services, run_blocking};

pub fn plan_rename(workspace: &Workspace, rename: &ProjectRename) -> ServiceResult<RenamePlan> {
    find_file_move(workspace, rename)?.as_ref().map_or(Ok(()), FileMove::validate)?;
    Ok(RenamePlan { files: plan_files(workspace, rename)?.into_iter().map(|(file, _)| file).collect() })
}

impl Services {
    /// A renamed file keeps its run history.
    pub async fn apply_rename(self: Arc<Self>, request: ApplyRename) -> ServiceResult<()> {
        let services = self.clone();
        let moved_paths = run_blocking(move || {
            let workspace = &services.workspace;
            let file_move = find_file_move(workspace, &request.rename)?;
            let _guard = workspace.lock_writes();
            let plans = plan_files(workspace, &request.rename)?;
            let versions: Vec<_> = plans.iter().map(|(file, _)| (file.path.clone(), file.version.clone())).collect();
            let mut all_versions = versions.iter().chain(&request.versions);
            if let Some((path, _)) =
                all_versions.find(|entry| !versions.contains(entry) || !request.versions.contains(entry))
            {
                return Err(build_conflict_error(path));
            }
            commit_changes(
                &plans.iter().filter_map(|(_, change)| change.as_ref()).collect::<Vec<_>>(),
                file_move.as_ref(),
            )?;
            Ok(file_move.map(|file_move| (file_move.source_path, file_move.target_path)))
        });
        if let Some((source_path, target_path)) = moved_paths.await? {
            self.runs.history.follow_rename(&source_path, &target_path).await?;
        }
        Ok(())
    }
}

/// Returns `None` unless `rename` is that of a file.
fn find_file_move<'r>(workspace: &Workspace, rename: &'r ProjectRename) -> ServiceResult<Option<FileMove<'r>>> {
    if rename.kind != RenameKind::File {
        return Ok(None);
    }
    let ProjectRename { from, to, .. } = rename;
    Ok(Some(FileMove { source_path: workspace.resolve(from)?, target_path: workspace.resolve(to)?, from, to }))
}

fn plan_files(workspace: &Workspace, rename: &ProjectRename) -> ServiceResult<Vec<(PlannedFile, Option<FileChange>)>> {
    rename.validate().map_err(ServiceError::invalid_input)?;
    let (paths, is_truncated) = workspace.list_files();
    if is_truncated {
        return Err(ServiceError::invalid_input("The directory is too large to list completely. Serve a smaller one."));
    }
    let root = workspace.root().to_string_lossy();
    let old_name = rename.from.rsplit('/').next().unwrap_or_default().to_lowercase();
    let renamer = SettingsRenamer::new(rename, &[workspace.root().to_owned()]);
    let plan_file = |path: &str| -> ServiceResult<Option<(PlannedFile, Option<FileChange>)>> {
        let bytes = workspace.read(path)?;
        let version = compute_version(&bytes);
        let PlannedChange { change, warnings } = match Document::parse(&bytes) {
            Ok(document) => {
                let disk_path = workspace.resolve(path)?;
                let file = ProjectFile { document: &document, root: &root, path };
                let mut rewrite = rename.build_rewrite(file);
                let settings_rewrite =
                    renamer.plan_file(file, &disk_path, &mut rewrite).map_err(ServiceError::invalid_input)?;
                rewrite.warnings.extend(settings_rewrite.warnings);
                // The web UI repeats the edits in its open files, and cannot derive these.
                if !settings_rewrite.edits.is_empty() {
                    rewrite.warnings.push("a call that resolves through samovar.toml is not updated".to_owned());
                }
                PlannedChange::new(&disk_path, bytes, &document, rewrite).map_err(ServiceError::invalid_input)?
            }
            Err(_) => {
                let is_mentioned = String::from_utf8_lossy(&bytes).to_lowercase().contains(&old_name);
                let warning = is_mentioned.then(|| "the file mentions the old name, but cannot be opened".to_owned());
                PlannedChange { change: None, warnings: Vec::from_iter(warning) }
            }
        };
        let is_listed =
            change.is_some() || !warnings.is_empty() || rename.kind == RenameKind::File && path == rename.from;
        let changes = change.as_ref().map(|change| list_changes(&change.diff, rename)).unwrap_or_default();
        let warnings = warnings.iter().map(|warning| redact_text(warning)).collect();
        Ok(is_listed.then(|| (PlannedFile { path: path.to_owned(), version, changes, warnings }, change)))
    };
    let plans = map_parallel(&paths, plan_file).into_iter().filter_map(Result::transpose);
    let mut plans = plans.collect::<ServiceResult<Vec<_>>>()?;
    let canonical_root = workspace.root().canonicalize().unwrap_or_default();
    for change in renamer.take_changes() {
        let path =
            change.path.strip_prefix(&canonical_root).unwrap_or(&change.path).to_string_lossy().replace('\\', "/");
        let version = compute_version(change.get_old_content());
        let changes = change.diff.changes.clone();
        plans.push((PlannedFile { path, version, changes, warnings: Vec::new() }, Some(change)));
    }
    Ok(plans)
}

/// A diff pairs connections by name, so it has a renamed one as removed and added. This lists it as one change.
fn list_changes(diff: &Diff, rename: &ProjectRename) -> Vec<Change> {
    let mut changes = [diff.changes.as_slice(), diff.layout.as_slice()].concat();
    changes.retain(|change| change.kind != ChangeKind::ConnectionRemoved);
    for change in changes.iter_mut().filter(|change| change.kind == ChangeKind::ConnectionAdded) {
        change.kind = ChangeKind::ConnectionChanged;
        change.setting = Some("Connection name".to_owned());
        change.before = Some(rename.from.clone());
        change.after = Some(rename.to.clone());
        change.lines.clear();
    }
    changes
}
