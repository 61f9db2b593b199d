//! Finds and reads the files that a run calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_io::{FileUrl, IoContext, match_letter_case, run_blocking_in_place};
use samovar_shared::document::Document;
use samovar_shared::error::ErrorCode;
use samovar_shared::steps::Callee;
use samovar_shared::support::split_file_scheme;
use samovar_shared::variables::Variables;
use samovar_shared::xml::read_bounded;

#[derive(Clone)]
pub struct LoadedDocument {
    pub document: Document,
    /// The URL, without a password, if the file is not local.
    pub path: PathBuf,
}

/// Reads the called file at an absolute path. Returns `None` for a path that is to be read from the disk.
pub type DocumentSource = Arc<dyn Fn(&Path) -> Option<StepResult<Vec<u8>>> + Send + Sync>;

pub(crate) struct DocumentLoader {
    source: Option<DocumentSource>,
    repository: Option<PathBuf>,
    /// A file is read on every call, because an earlier entry may have written it, but parsed only if it has changed.
    parse_cache: Mutex<HashMap<PathBuf, (Vec<u8>, Document)>>,
}

impl DocumentLoader {
    pub fn new(repository: Option<PathBuf>) -> Self {
        Self { source: None, repository, parse_cache: Mutex::default() }
    }

    pub fn with_source(self, source: Option<DocumentSource>) -> Self {
        Self { source, ..self }
    }

    fn read_from_source(&self, path: &Path) -> Option<StepResult<Vec<u8>>> {
        self.source.as_ref()?(&path_clean::clean(path))
    }

    /// Returns the repository of the command line, or else that of the project file.
    pub fn get_repository<'a>(&'a self, variables: &'a Variables) -> Option<&'a Path> {
        self.repository.as_deref().or(variables.project().repository.as_deref())
    }

    pub fn load(&self, callee: &Callee, variables: &Variables, io: &IoContext) -> StepResult<LoadedDocument> {
        let path = self.find_path(callee, variables, io)?;
        let bytes = match self.read_from_source(&path) {
            Some(bytes) => bytes?,
            None => {
                let url = path.to_str().filter(|url| split_file_scheme(url).is_some());
                let url = url.map_or_else(|| Ok(FileUrl::from_local_path(&path)), |url| io.files().resolve_url(url))?;
                let file = io.files().open(&url)?;
                run_blocking_in_place(|| read_bounded(file))
                    .with_context(|| format!("cannot read {}", path.display()))?
            }
        };
        let cached = self
            .parse_cache
            .lock()
            .get(&path)
            .filter(|(cached_bytes, _)| *cached_bytes == bytes)
            .map(|(_, document)| document.clone());
        let document = match cached {
            Some(document) => document,
            None => {
                let parsed = Document::parse(&bytes)
                    .map_err(|cause| StepError::from_code(ErrorCode::MalformedInput, cause))
                    .in_file(path.display())?;
                self.parse_cache.lock().insert(path.clone(), (bytes, parsed.clone()));
                parsed
            }
        };
        if document.kind() != callee.kind {
            fail!(InvalidSetting, "{} is not a {} file", path.display(), callee.get_extension());
        }
        Ok(LoadedDocument { document, path })
    }

    /// Returns the path that [`Self::load`] reads: the first candidate that exists, if one does. An absolute name is
    /// tried in the repository first, and a relative one in the repository last. Each is tried without and then with the
    /// extension.
    pub fn find_path(&self, callee: &Callee, variables: &Variables, io: &IoContext) -> StepResult<PathBuf> {
        let name = &variables.substitute(&callee.path);
        let extension = callee.get_extension();
        let url = io.files().resolve_url(name)?;
        if !url.is_local() {
            return Ok(url.normalize().format_url().into());
        }
        let local_path = url.into_local_path()?;
        let repository_path = self.get_repository(variables).map(|root| root.join(name.trim_start_matches('/')));
        let with_extension = |path: &PathBuf| PathBuf::from(format!("{}{extension}", path.display()));
        let paths = if name.starts_with('/') {
            [repository_path.as_ref(), Some(&local_path)]
        } else {
            [Some(&local_path), repository_path.as_ref()]
        };
        let candidates = paths.into_iter().flatten().flat_map(|path| [path.clone(), with_extension(path)]);
        let project = variables.project();
        let ignores_case = project.ignores_case || project.path_mappings.map_path(name).is_some();
        let match_case = |path: PathBuf| match ignores_case {
            true => match_letter_case(FileUrl::from_local_path(path)).path().to_owned(),
            false => path,
        };
        let exists = |path: &PathBuf| {
            self.read_from_source(path).map_or_else(|| FileUrl::from_local_path(path).is_file(), |bytes| bytes.is_ok())
        };
        Ok(path_clean::clean(candidates.map(match_case).find(exists).as_ref().unwrap_or(&local_path)))
    }
}
