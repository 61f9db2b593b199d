//! Lists the workspace files that git revisions change, and reads their versions.

use samovar_shared::api::files::StageRequest;
use samovar_shared::api::review::{ChangedFile, ReviewTarget, Revision};

use super::git::Repository;
use super::workspace::Workspace;
use super::{ServiceError, ServiceResult};

/// Returns the uncommitted changes, or `None` if `workspace` is not in a git repository.
pub fn get_git_status(workspace: &Workspace) -> Option<Vec<ChangedFile>> {
    Repository::new(workspace.root()).list_uncommitted().ok()
}

pub fn list_changed_files(workspace: &Workspace, target: &ReviewTarget) -> ServiceResult<Vec<ChangedFile>> {
    let repository = Repository::new(workspace.root());
    let files = match target {
        ReviewTarget::Revisions(revisions) if revisions.is_empty() => repository.list_uncommitted(),
        ReviewTarget::Revisions(revisions) => repository.list_changes(revisions),
        ReviewTarget::History(path) => {
            workspace.resolve(path)?;
            repository.list_history(path)
        }
    };
    files.map_err(ServiceError::invalid_input)
}

pub fn read_revision(workspace: &Workspace, revision: &Revision) -> ServiceResult<Vec<u8>> {
    let Some(commit) = &revision.commit else { return workspace.read(&revision.path) };
    workspace.resolve(&revision.path)?;
    Repository::new(workspace.root()).read_file(commit, &revision.path).map_err(ServiceError::invalid_input)
}

/// Reads one version of a conflicted file.
pub fn read_merge_stage(workspace: &Workspace, request: &StageRequest) -> ServiceResult<Vec<u8>> {
    workspace.resolve(&request.path)?;
    let bytes = Repository::new(workspace.root()).read_stage(&request.path, request.stage);
    bytes.map_err(|error| ServiceError::not_found(format!("{error:#}")))
}
