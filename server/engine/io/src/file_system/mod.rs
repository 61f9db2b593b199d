//! The storage interface: a [`FileSystem`] is one store of files, and a [`FileUrl`] names a file in it.
//!
//! Invariant: outside this crate a `FileUrl` gives only metadata. Content and modifications go through `FileAccess`,
//! which applies the access mode and the registry of output paths.

mod local;
mod url;

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use local::replace_file;
pub use url::FileUrl;

/// One store of files, such as the local disk, a server or an archive. A `path` is a location within that store.
///
/// Every method may block. A missing file is [`io::ErrorKind::NotFound`], and an operation that the store lacks is
/// [`io::ErrorKind::Unsupported`]. The provided methods suit a store without links, permissions or devices.
/// `server/tests/runs/file_systems/contract.rs` specifies the behaviour.
pub trait FileSystem: Send + Sync {
    /// The URL of the root without its final slash, such as `file://`. It identifies the store and appears in messages,
    /// so it must contain no password.
    fn get_root_url(&self) -> &str;

    /// Returns the URL of `path` as Kettle spells it in variables and fields. It resolves to the same file.
    fn format_url(&self, path: &Path) -> String {
        format!("{}{}", self.get_root_url(), encode_path(path))
    }

    /// Follows symbolic links.
    fn get_metadata(&self, path: &Path) -> io::Result<FileMetadata>;

    /// Returns the paths of the direct children of `directory`, in unspecified order.
    fn list_directory(&self, directory: &Path) -> io::Result<Vec<PathBuf>>;

    fn open_reader(&self, path: &Path) -> io::Result<FileReader>;

    /// Creates the file if it is missing. A stream is written in place in either `mode`.
    fn open_writer(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn WritableFile>>;

    /// Fails with [`io::ErrorKind::AlreadyExists`] if `path` exists. Of two concurrent calls, only one succeeds.
    fn create_empty_file(&self, path: &Path) -> io::Result<()>;

    /// Also creates missing ancestors, and succeeds if `directory` exists.
    fn create_directory(&self, directory: &Path) -> io::Result<()>;

    /// Replaces an existing `target`. After [`io::ErrorKind::CrossesDevices`] the caller copies and deletes instead.
    fn rename(&self, source: &Path, target: &Path) -> io::Result<()>;

    fn remove_file(&self, path: &Path) -> io::Result<()>;

    fn remove_empty_directory(&self, directory: &Path) -> io::Result<()>;

    /// Symbolic links are deleted, never followed.
    fn remove_directory_recursively(&self, directory: &Path) -> io::Result<()>;

    fn set_modified(&self, path: &Path, time: SystemTime) -> io::Result<()>;

    /// Returns the same path for every spelling of `path`, with links resolved, whether or not the file exists.
    fn canonicalize(&self, path: &Path) -> PathBuf {
        path_clean::clean(path)
    }

    fn is_symlink(&self, _path: &Path) -> bool {
        false
    }

    /// Whether `path` cannot be replaced atomically: a pipe, a device or a standard stream.
    fn is_stream(&self, _path: &Path) -> bool {
        false
    }

    /// Whether `path` exists and this user may read it, or write it if `for_writing` is set.
    fn can_access(&self, path: &Path, _for_writing: bool) -> bool {
        self.get_metadata(path).is_ok()
    }
}

/// Returns `path` as the absolute path of a URL.
pub(crate) fn encode_path(path: &Path) -> String {
    let path = path.to_string_lossy().replace('%', "%25").replace(std::path::MAIN_SEPARATOR, "/");
    let is_unc_path = cfg!(windows) && path.starts_with("//");
    format!("/{}", if is_unc_path { &path } else { path.trim_start_matches('/') })
}

/// Whether joining `name`, which comes from a server or an archive, to a directory yields a child of that directory.
pub fn is_plain_file_name(name: &str) -> bool {
    Path::new(name).file_name().is_some_and(|file_name| file_name == name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    File,
    Directory,
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Clone, Copy, Debug)]
pub struct FileMetadata {
    pub file_type: FileType,
    /// In bytes.
    pub size: u64,
    /// If false, `size` is only an estimate, as for the content of a compressed file.
    pub is_size_exact: bool,
    /// `None` if the store does not record it.
    pub modified: Option<SystemTime>,
}

impl FileMetadata {
    pub fn new_file(size: u64, modified: Option<SystemTime>) -> Self {
        Self { file_type: FileType::File, size, is_size_exact: true, modified }
    }

    pub fn new_directory(modified: Option<SystemTime>) -> Self {
        Self { file_type: FileType::Directory, ..Self::new_file(0, modified) }
    }

    pub fn is_file(&self) -> bool {
        self.file_type == FileType::File
    }

    pub fn is_dir(&self) -> bool {
        self.file_type == FileType::Directory
    }
}

/// An unbuffered input stream. Its calls block, so an operator makes them off the worker threads.
pub type FileReader = Box<dyn ReadableFile>;

/// A source without random access fails `seek` with [`io::ErrorKind::NotSeekable`].
pub trait ReadableFile: Read + Seek + Send + Sync {
    /// Returns the size in bytes, or `None` if it is not known in advance, as for a pipe.
    fn get_size(&self) -> io::Result<Option<u64>>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenMode {
    /// The old content stays until [`WritableFile::commit`], and for good if the writer is dropped before that.
    Replace,
    Append,
}

/// An unbuffered output stream. A target without random access fails `seek` with [`io::ErrorKind::NotSeekable`].
pub trait WritableFile: Write + Seek + Send + Sync {
    /// Completes the file, and reports deferred write errors. A replacement becomes visible and durable.
    fn commit(&mut self) -> io::Result<()>;

    /// Waits until appended bytes are durable.
    fn sync_appended_bytes(&mut self) -> io::Result<()>;

    /// Keeps the bytes of an uncommitted replacement under another name, and returns that path. `None` if nothing is
    /// kept.
    fn keep_partial_output(&mut self) -> Option<PathBuf>;
}
