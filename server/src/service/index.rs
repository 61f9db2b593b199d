//! Keeps the project index of a workspace current, and checks all of its files.
//!
//! Entry point: [`IndexCache::refresh`]. Each query compares the files' sizes and modification times, so the index
//! follows saves and external changes alike, also on network drives, and only changed files are indexed again.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use samovar_api::accounts::Role;
use samovar_runtime::CallTreeAnalyzer;
use samovar_shared::api::files::ContentVersion;
use samovar_shared::api::index::{FileDiagnostics, FileImpact, ImpactRequest};
use samovar_shared::document::Document;
use samovar_shared::index::{FileIndex, ProjectIndex};
use samovar_shared::refactor::ProjectFile;

use super::check::check_file;
use super::inputs::map_parallel;
use super::project_file::load_variables;
use super::redaction::{Mask, redact_file};
use super::workspace::{Workspace, compute_version};
use super::{ServiceError, ServiceResult};

/// The coarsest resolution of modification times. A more recent file may change again with the same time.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct IndexCache {
    state: Mutex<CacheState>,
    /// It indexes the files as a viewer receives them, so that a search cannot find what they hide.
    is_redacted: bool,
}

#[derive(Default)]
struct CacheState {
    files: HashMap<String, CachedFile>,
    project: Option<Arc<ProjectIndex>>,
    revision: u64,
}

#[derive(Clone)]
struct CachedFile {
    /// The modification time and size, if they are old enough to identify the content.
    stamp: Option<(SystemTime, u64)>,
    version: Option<ContentVersion>,
    /// `None` if the file cannot be opened.
    index: Option<Arc<FileIndex>>,
}

impl IndexCache {
    pub fn new_redacted() -> Self {
        Self { is_redacted: true, ..Self::default() }
    }

    /// Returns the index of the files as they are on disk, and a number that changes when they do.
    pub fn refresh(&self, workspace: &Workspace) -> (Arc<ProjectIndex>, u64) {
        let mut state = self.state.lock();
        let paths = workspace.list_files().0;
        let root = workspace.root().to_string_lossy();
        let role = if self.is_redacted { Role::Viewer } else { Role::Editor };
        let files = map_parallel(&paths, |path| refresh_file(workspace, &root, path, state.files.get(path), role));
        let is_unchanged = paths.len() == state.files.len()
            && paths
                .iter()
                .zip(&files)
                .all(|(path, file)| state.files.get(path).is_some_and(|old| old.version == file.version));
        let project = match state.project.clone().filter(|_| is_unchanged) {
            Some(project) => project,
            None => {
                state.revision += 1;
                Arc::new(ProjectIndex::new(&root, files.iter().filter_map(|file| file.index.clone()).collect()))
            }
        };
        state.files = paths.into_iter().zip(files).collect();
        state.project = Some(project.clone());
        (project, state.revision)
    }
}

fn refresh_file(
    workspace: &Workspace,
    root: &str,
    path: &str,
    cached_file: Option<&CachedFile>,
    role: Role,
) -> CachedFile {
    let metadata = workspace.root().join(path).metadata().ok();
    let stamp = metadata.and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())));
    let stamp = stamp.filter(|(time, _)| time.elapsed().is_ok_and(|age| age > TIMESTAMP_RESOLUTION));
    if let Some(cached_file) = cached_file.filter(|cached_file| stamp.is_some() && cached_file.stamp == stamp) {
        return cached_file.clone();
    }
    let bytes = workspace.read(path).ok();
    let version = bytes.as_deref().map(compute_version);
    let index = match cached_file.filter(|cached_file| cached_file.version == version) {
        Some(cached_file) => cached_file.index.clone(),
        None => bytes
            .and_then(|bytes| Document::parse(&redact_file(bytes, role, Mask::Constant).ok()?).ok())
            .map(|document| Arc::new(FileIndex::new(ProjectFile { document: &document, root, path }))),
    };
    CachedFile { stamp, version, index }
}

/// Returns `path` as a path of the project at `root`, or `None` if it is outside. Both are absolute.
pub fn format_relative_path(path: &Path, root: &Path) -> Option<String> {
    Some(path.strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// `versions` is the earlier version followed by the later one.
pub fn find_impact(
    cache: &IndexCache,
    workspace: &Workspace,
    request: &ImpactRequest,
    versions: &[u8],
) -> ServiceResult<Vec<FileImpact>> {
    workspace.resolve(&request.path)?;
    let (before, after) = versions.split_at_checked(request.before_length).ok_or_else(|| {
        ServiceError::invalid_input(format!(
            "before_length is {}, but the body has {} bytes.",
            request.before_length,
            versions.len()
        ))
    })?;
    let parse = |bytes| Document::parse(bytes).map_err(ServiceError::invalid_input);
    Ok(cache.refresh(workspace).0.find_impact(&request.path, &parse(before)?, &parse(after)?))
}

/// Returns the files that have diagnostics in the workspace's environment.
pub fn list_problems(workspace: &Workspace) -> ServiceResult<Vec<FileDiagnostics>> {
    let analyzer = CallTreeAnalyzer::new(None);
    let files = map_parallel(&workspace.list_files().0, |path| {
        let full_path = workspace.resolve(path)?;
        let variables =
            load_variables(&full_path, workspace.select_environment(None)).map_err(ServiceError::invalid_input)?;
        Ok(FileDiagnostics { path: path.to_owned(), diagnostics: check_file(&full_path, &analyzer, &variables, &[]) })
    });
    let mut files = files.into_iter().collect::<ServiceResult<Vec<_>>>()?;
    files.retain(|file| !file.diagnostics.is_empty());
    Ok(files)
}
