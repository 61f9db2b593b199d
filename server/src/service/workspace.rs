//! The directory being served. Every path from the web UI is resolved here.
//!
//! Invariant: the web UI reads and modifies only `.ktr` and `.kjb` files, and only inside the directory, after
//! resolving symbolic links.

use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use samovar_api::MAX_REQUEST_BYTES;
use samovar_core::platform::{canonicalize_path, is_valid_file_name};
use samovar_io::replace_file;
use samovar_shared::api::files::{ContentVersion, DirectoryEntry};
use samovar_shared::document::is_kettle_file;
use walkdir::{DirEntry, WalkDir};

use super::bulk_edit::{FileMove, create_parent_directory};
use super::{ErrorKind, ServiceError, ServiceResult, compute_digest, documents};

/// The limit on directory entries for a listing, so that serving a home directory by mistake stays fast.
const MAX_ENTRIES_SEARCHED: usize = 200_000;
const MAX_DIRECTORY_ENTRIES: usize = 20_000;

pub struct Workspace {
    root: PathBuf,
    /// The environment of a request that names none.
    pub environment: Option<String>,
    /// Locked from the version check until the change is written, so that only one of two concurrent saves succeeds.
    write_lock: Mutex<()>,
}

pub fn compute_version(bytes: &[u8]) -> ContentVersion {
    ContentVersion(compute_digest(bytes))
}

impl Workspace {
    pub fn open(directory: &Path) -> io::Result<Self> {
        Ok(Self { root: canonicalize_path(directory)?, environment: None, write_lock: Mutex::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the environment that a request names, or else that of the server.
    pub fn select_environment<'a>(&'a self, requested: Option<&'a str>) -> Option<&'a str> {
        requested.or(self.environment.as_deref())
    }

    /// Returns the absolute path of a Kettle file, which need not exist. A symbolic link to the file is not resolved.
    pub fn resolve(&self, path: &str) -> ServiceResult<PathBuf> {
        if !is_kettle_file(path) {
            return Err(ServiceError::invalid_input(format!("{path} does not end in .ktr or .kjb.")));
        }
        self.resolve_within_root(path)
    }

    pub(super) fn resolve_within_root(&self, path: &str) -> ServiceResult<PathBuf> {
        let build_outside_error =
            || ServiceError::new(ErrorKind::Forbidden, format!("{path} is outside the workspace directory."));
        if !Path::new(path).components().all(|component| matches!(component, Component::Normal(_))) {
            return Err(build_outside_error());
        }
        if !Path::new(path).iter().all(|name| is_valid_file_name(&name.to_string_lossy())) {
            return Err(ServiceError::invalid_input(format!("{path} is not a valid file name on this system.")));
        }
        let full_path = self.root.join(path);
        // A nonexistent component cannot be a link, so only the longest existing prefix is checked.
        let is_inside_root = |candidate: &Path| {
            let existing_ancestor = candidate.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok());
            existing_ancestor
                .and_then(|ancestor| canonicalize_path(ancestor).ok())
                .is_some_and(|canonical_path| canonical_path.starts_with(&self.root))
        };
        if is_inside_root(&full_path) && full_path.parent().is_some_and(is_inside_root) {
            Ok(full_path)
        } else {
            Err(build_outside_error())
        }
    }

    /// Returns the Kettle files outside hidden directories, and whether the listing was truncated.
    pub fn list_files(&self) -> (Vec<String>, bool) {
        let should_search = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
        };
        let mut entries = WalkDir::new(&self.root).into_iter().filter_entry(should_search).flatten();
        let mut files: Vec<String> =
            entries.by_ref().take(MAX_ENTRIES_SEARCHED).filter_map(|entry| self.get_listed_path(&entry)).collect();
        files.sort_by_cached_key(|path| path.to_lowercase());
        (files, entries.next().is_some())
    }

    /// Returns the visible entries of the directory `path`, of any file type, with the directories first.
    pub fn list_directory(&self, path: &str) -> ServiceResult<Vec<DirectoryEntry>> {
        let full_path = if path.is_empty() { self.root.clone() } else { self.resolve_within_root(path)? };
        let children = fs::read_dir(full_path).map_err(|error| ServiceError::from_io_error("list", path, error))?;
        let read_entry = |child: fs::DirEntry| {
            let name = child.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?;
            Some(DirectoryEntry { name, is_directory: child.path().is_dir() })
        };
        let mut entries: Vec<_> = children.flatten().filter_map(read_entry).take(MAX_DIRECTORY_ENTRIES + 1).collect();
        if entries.len() > MAX_DIRECTORY_ENTRIES {
            let message = format!("./{path} has more than {MAX_DIRECTORY_ENTRIES} entries. Type the path instead.");
            return Err(ServiceError::new(ErrorKind::TooLarge, message));
        }
        entries.sort_by_cached_key(|entry| (!entry.is_directory, entry.name.to_lowercase()));
        Ok(entries)
    }

    fn get_listed_path(&self, entry: &DirEntry) -> Option<String> {
        let path = entry.path().strip_prefix(&self.root).ok()?.to_str().filter(|path| is_kettle_file(path))?;
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        (entry.file_type().is_file() || self.resolve(&path).is_ok_and(|link| link.is_file())).then_some(path)
    }

    pub fn read(&self, path: &str) -> ServiceResult<Vec<u8>> {
        let full_path = self.resolve(path)?;
        let to_open_error = |error| ServiceError::from_io_error("open", path, error);
        // Opening a named pipe would block indefinitely.
        if !full_path.metadata().map_err(to_open_error)?.is_file() {
            return Err(ServiceError::invalid_input(format!("{path} is not a regular file.")));
        }
        let bytes = documents::read_file(&full_path).map_err(to_open_error)?;
        if bytes.len() > MAX_REQUEST_BYTES {
            let message = format!("{path} is larger than {} MB, the maximum file size.", MAX_REQUEST_BYTES >> 20);
            return Err(ServiceError::new(ErrorKind::TooLarge, message));
        }
        Ok(bytes)
    }

    /// `None` if there is no such file.
    pub fn get_version(&self, path: &str) -> ServiceResult<Option<ContentVersion>> {
        match self.read(path) {
            Ok(bytes) => Ok(Some(compute_version(&bytes))),
            Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Replaces the file atomically, unless it has changed since version `base`.
    pub fn save(&self, path: &str, base: Option<&ContentVersion>, bytes: &[u8]) -> ServiceResult<ContentVersion> {
        let full_path = self.resolve(path)?;
        let _guard = self.lock_if_unchanged(path, base)?;
        create_parent_directory(&full_path)
            .and_then(|()| replace_file(&full_path, bytes))
            .map_err(|error| ServiceError::from_io_error("save", path, error))?;
        Ok(compute_version(bytes))
    }

    /// Writes a bundled file of any type, unless `path` already exists.
    pub fn add_if_absent(&self, path: &str, bytes: &[u8]) -> ServiceResult<()> {
        let full_path = self.resolve_within_root(path)?;
        if full_path.exists() {
            return Ok(());
        }
        create_parent_directory(&full_path)
            .and_then(|()| replace_file(&full_path, bytes))
            .map_err(|error| ServiceError::from_io_error("write", path, error))
    }

    pub fn delete(&self, path: &str, base: Option<&ContentVersion>) -> ServiceResult<()> {
        let full_path = self.resolve(path)?;
        let _guard = self.lock_if_unchanged(path, base)?;
        fs::remove_file(full_path).map_err(|error| ServiceError::from_io_error("delete", path, error))
    }

    pub fn rename(&self, from: &str, to: &str) -> ServiceResult<()> {
        let source_path = self.resolve(from)?;
        let target_path = self.resolve(to)?;
        let _guard = self.lock_writes();
        FileMove { source_path, target_path, from, to }.execute()
    }

    /// Blocks every other change to the workspace's files.
    pub fn lock_writes(&self) -> MutexGuard<'_, ()> {
        self.write_lock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_if_unchanged(&self, path: &str, base: Option<&ContentVersion>) -> ServiceResult<MutexGuard<'_, ()>> {
        let guard = self.lock_writes();
        match (base, self.get_version(path)?.as_ref()) {
            (base, current_version) if base == current_version => Ok(guard),
            (None, _) => Err(ServiceError::conflict(format!("{path} already exists."))),
            (_, None) => Err(ServiceError::conflict(format!("{path} was deleted on disk."))),
            _ => Err(ServiceError::conflict(format!("{path} was changed on disk."))),
        }
    }
}
