//! The location of a file.

use std::cmp::Ordering;
use std::fmt::{self, Debug, Display};
use std::hash::{Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use samovar_core::error::{ErrorContext, StepResult, fail};
use samovar_shared::error::ErrorCode;

use super::local::{LOCAL_ROOT_URL, LocalFileSystem};
use super::{FileMetadata, FileSystem};
use crate::blocking::run_blocking_in_place;

const STANDARD_OUTPUT_PATH: &str = "/dev/stdout";

/// A path on a [`FileSystem`]. It is displayed as Kettle spells it in messages: a local file as its path, and any other
/// as its URL. Comparisons are lexical. The methods that query the file system do not stall a worker thread.
#[derive(Clone)]
pub struct FileUrl {
    file_system: Arc<dyn FileSystem>,
    path: PathBuf,
}

impl FileUrl {
    pub fn new(file_system: Arc<dyn FileSystem>, path: impl Into<PathBuf>) -> Self {
        Self { file_system, path: path.into() }
    }

    pub fn from_local_path(path: impl Into<PathBuf>) -> Self {
        static LOCAL: LazyLock<Arc<dyn FileSystem>> = LazyLock::new(|| Arc::new(LocalFileSystem));
        Self::new(LOCAL.clone(), path)
    }

    pub fn new_standard_output() -> Self {
        Self::from_local_path(STANDARD_OUTPUT_PATH)
    }

    pub fn is_standard_output(&self) -> bool {
        self.is_local() && self.path == Path::new(STANDARD_OUTPUT_PATH)
    }

    pub fn is_local(&self) -> bool {
        self.file_system.get_root_url() == LOCAL_ROOT_URL
    }

    /// Returns the path for a library or a child process to open. Fails unless the file is local.
    pub fn into_local_path(self) -> StepResult<PathBuf> {
        if !self.is_local() {
            fail!(Unsupported, "{self} must be a local path");
        }
        Ok(self.path)
    }

    /// Returns the URL as Kettle spells it in variables and fields.
    pub fn format_url(&self) -> String {
        self.file_system.format_url(&self.path)
    }

    /// The path within the file system, for lexical operations.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the last component, which is empty for the root.
    pub fn get_file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn with_path(&self, path: impl Into<PathBuf>) -> Self {
        Self::new(self.file_system.clone(), path)
    }

    pub fn join(&self, relative_path: impl AsRef<Path>) -> Self {
        self.with_path(self.path.join(relative_path))
    }

    pub fn with_file_name(&self, name: &str) -> Self {
        self.with_path(self.path.with_file_name(name))
    }

    /// Returns the containing directory. The root is its own parent.
    pub fn get_parent(&self) -> Self {
        self.with_path(self.path.parent().unwrap_or(&self.path))
    }

    /// Yields this URL, and then each containing directory up to the root.
    pub fn iter_ancestors(&self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map(|path| self.with_path(path))
    }

    /// Removes `.` and `..` components, without following links.
    pub fn normalize(&self) -> Self {
        self.with_path(path_clean::clean(&self.path))
    }

    /// As [`Self::normalize`], after resolving a relative local path against the working directory.
    pub fn to_absolute(&self) -> Self {
        let absolute_path = self.is_local().then(|| std::path::absolute(&self.path).ok()).flatten();
        self.with_path(path_clean::clean(absolute_path.as_ref().unwrap_or(&self.path)))
    }

    /// Returns the path relative to `directory`, or `None` if this is neither `directory` nor below it.
    pub fn strip_prefix(&self, directory: &Self) -> Option<&Path> {
        self.path.strip_prefix(&directory.path).ok().filter(|_| self.has_same_file_system(directory))
    }

    pub fn starts_with(&self, directory: &Self) -> bool {
        self.strip_prefix(directory).is_some()
    }

    pub(crate) fn has_same_file_system(&self, other: &Self) -> bool {
        self.file_system.get_root_url() == other.file_system.get_root_url()
    }

    /// Calls `operation` with the file system and the path, without stalling a worker thread.
    pub(crate) fn call_file_system<T>(&self, operation: impl FnOnce(&dyn FileSystem, &Path) -> T) -> T {
        run_blocking_in_place(|| operation(&*self.file_system, &self.path))
    }

    /// Follows symbolic links, as do [`Self::exists`], [`Self::is_file`] and [`Self::is_dir`].
    pub fn get_metadata(&self) -> io::Result<FileMetadata> {
        self.call_file_system(|file_system, path| file_system.get_metadata(path))
    }

    /// Returns `None` if the file is missing, or is local and inaccessible. Fails if a server or an archive cannot tell.
    pub fn find_metadata(&self) -> StepResult<Option<FileMetadata>> {
        match self.get_metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound || self.is_local() => Ok(None),
            result => result.map(Some).map_failure(|failure| {
                failure
                    .with_default_code(ErrorCode::FileUnreadable)
                    .with_path(self)
                    .with_context(format_args!("cannot access {self}"))
            }),
        }
    }

    /// See [`Self::find_metadata`]. Use it wherever an unreachable server must not be mistaken for a missing file.
    pub fn try_exists(&self) -> StepResult<bool> {
        Ok(self.find_metadata()?.is_some())
    }

    /// As [`Self::try_exists`], for a regular file.
    pub fn try_is_file(&self) -> StepResult<bool> {
        Ok(self.find_metadata()?.is_some_and(|metadata| metadata.is_file()))
    }

    pub fn exists(&self) -> bool {
        self.get_metadata().is_ok()
    }

    pub fn is_file(&self) -> bool {
        self.get_metadata().is_ok_and(|metadata| metadata.is_file())
    }

    pub fn is_dir(&self) -> bool {
        self.get_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    pub fn is_symlink(&self) -> bool {
        self.call_file_system(|file_system, path| file_system.is_symlink(path))
    }

    /// See [`FileSystem::is_stream`].
    pub fn is_stream(&self) -> bool {
        self.call_file_system(|file_system, path| file_system.is_stream(path))
    }

    pub fn is_readable(&self) -> bool {
        self.call_file_system(|file_system, path| file_system.can_access(path, false))
    }

    pub fn is_writable(&self) -> bool {
        self.call_file_system(|file_system, path| file_system.can_access(path, true))
    }

    /// See [`FileSystem::canonicalize`].
    pub fn canonicalize(&self) -> Self {
        self.with_path(self.call_file_system(|file_system, path| file_system.canonicalize(path)))
    }

    fn get_comparison_key(&self) -> (&str, &Path) {
        (self.file_system.get_root_url(), &self.path)
    }
}

impl Display for FileUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_local() { Display::fmt(&self.path.display(), formatter) } else { formatter.pad(&self.format_url()) }
    }
}

impl Debug for FileUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.to_string(), formatter)
    }
}

impl PartialEq for FileUrl {
    fn eq(&self, other: &Self) -> bool {
        self.get_comparison_key() == other.get_comparison_key()
    }
}

impl Eq for FileUrl {}

impl PartialOrd for FileUrl {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for FileUrl {
    fn cmp(&self, other: &Self) -> Ordering {
        self.get_comparison_key().cmp(&other.get_comparison_key())
    }
}

impl Hash for FileUrl {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.get_comparison_key().hash(state);
    }
}
