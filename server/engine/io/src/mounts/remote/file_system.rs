//! Implements [`FileSystem`] on the requests of any [`Session`].

use std::io::{self, ErrorKind};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::download::open_download;
use super::server::Server;
use super::session::{Session, create_refusal, is_server_response};
use super::upload::UploadWriter;
use crate::file_system::{
    FileMetadata, FileReader, FileSystem, OpenMode, WritableFile, encode_path, is_plain_file_name,
};

pub struct ServerFileSystem<S: Session> {
    server: Arc<Server<S>>,
    /// The root URL and the query, which selects other files at the same paths.
    identity: String,
}

impl<S: Session> ServerFileSystem<S> {
    pub fn new(server: Server<S>, query: &str) -> Self {
        Self { identity: format!("{}{query}", server.root_url), server: Arc::new(server) }
    }

    /// Fails for a control character, which could end an FTP command.
    fn to_remote_path(path: &Path) -> io::Result<String> {
        let path = if S::HAS_LITERAL_PATHS { path.to_owned() } else { path_clean::clean(path) };
        let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        if path.contains(char::is_control) {
            return Err(io::Error::new(ErrorKind::InvalidFilename, "the path contains a control character"));
        }
        Ok(path)
    }

    fn require_writable() -> io::Result<()> {
        if S::IS_WRITABLE { Ok(()) } else { Err(io::Error::new(ErrorKind::Unsupported, "the protocol is read-only")) }
    }

    /// Not every protocol distinguishes a missing file from a refused request.
    fn explain_refusal<T>(&self, path: &Path, result: io::Result<T>) -> io::Result<T> {
        result.map_err(|error| match error.kind() {
            ErrorKind::PermissionDenied => {
                self.get_metadata(path).err().filter(|cause| cause.kind() == ErrorKind::NotFound).unwrap_or(error)
            }
            _ => error,
        })
    }

    fn modify_path(&self, path: &Path, request: impl AsyncFnOnce(&mut S, &str) -> io::Result<()>) -> io::Result<()> {
        let remote_path = Self::to_remote_path(path)?;
        self.server.modify(async |session| request(session, &remote_path).await)
    }

    /// Returns `None` if the server reports that `path` is missing or inaccessible.
    fn find_metadata(&self, path: &Path) -> io::Result<Option<FileMetadata>> {
        match self.get_metadata(path) {
            Err(error) if is_server_response(&error) => Ok(None),
            result => result.map(Some),
        }
    }
}

impl<S: Session> FileSystem for ServerFileSystem<S> {
    fn get_root_url(&self) -> &str {
        &self.identity
    }

    fn format_url(&self, path: &Path) -> String {
        let (root_url, query) = self.identity.split_at(self.server.root_url.len());
        let path =
            if S::HAS_LITERAL_PATHS { path.to_string_lossy().replace(MAIN_SEPARATOR, "/") } else { encode_path(path) };
        format!("{root_url}{path}{query}")
    }

    fn get_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let url = self.format_url(path);
        if let Some(metadata) = self.server.metadata_cache.find_metadata(&url) {
            return Ok(metadata);
        }
        let remote_path = Self::to_remote_path(path)?;
        let metadata = self.server.query(async |session| session.get_metadata(&remote_path).await)?;
        self.server.metadata_cache.insert_metadata(url, metadata);
        Ok(metadata)
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        let remote_path = Self::to_remote_path(directory)?;
        let entries = self.server.query(async |session| session.list_directory(&remote_path).await);
        let mut paths = Vec::new();
        for (name, metadata) in self.explain_refusal(directory, entries)? {
            if name == "." || name == ".." {
                continue;
            }
            if !is_plain_file_name(&name) {
                let message = format!("the server lists {name:?}, which is not a file name");
                return Err(io::Error::new(ErrorKind::InvalidData, message));
            }
            let path = directory.join(name);
            if let Some(metadata) = metadata {
                self.server.metadata_cache.insert_metadata(self.format_url(&path), metadata);
            }
            paths.push(path);
        }
        Ok(paths)
    }

    fn open_reader(&self, path: &Path) -> io::Result<FileReader> {
        self.explain_refusal(path, open_download(self.server.clone(), Self::to_remote_path(path)?))
    }

    fn open_writer(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn WritableFile>> {
        Self::require_writable()?;
        // The upload starts later, but a wrong password or a missing directory must fail the step before it reads rows.
        match self.find_metadata(path)? {
            Some(metadata) if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            None if !S::IS_OBJECT_STORE => _ = self.get_metadata(path.parent().unwrap_or(path))?,
            _ => {}
        }
        // A rename would replace a symbolic link instead of its target.
        let path = if self.is_symlink(path) { self.canonicalize(path) } else { path.to_owned() };
        Ok(Box::new(UploadWriter::new(self.server.clone(), Self::to_remote_path(&path)?, mode)))
    }

    fn create_empty_file(&self, path: &Path) -> io::Result<()> {
        self.server.metadata_cache.clear();
        if self.find_metadata(path)?.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        match self.modify_path(path, async |session, path| session.create_empty_file(path).await) {
            Err(error) if is_server_response(&error) && self.find_metadata(path)?.is_some() => {
                Err(ErrorKind::AlreadyExists.into())
            }
            result => result,
        }
    }

    fn create_directory(&self, directory: &Path) -> io::Result<()> {
        Self::require_writable()?;
        let is_directory =
            || self.find_metadata(directory).map(|metadata| metadata.is_some_and(|metadata| metadata.is_dir()));
        let Some(parent) = directory.parent() else { return Ok(()) };
        if is_directory()? {
            return Ok(());
        }
        self.create_directory(parent)?;
        match self.modify_path(directory, async |session, path| session.create_directory(path).await) {
            // Another step may have created it meanwhile.
            Err(error) if is_server_response(&error) && is_directory()? => Ok(()),
            result => result,
        }
    }

    fn rename(&self, source: &Path, target: &Path) -> io::Result<()> {
        self.get_metadata(source)?;
        let target = Self::to_remote_path(target)?;
        self.modify_path(source, async |session, source| session.rename(source, &target).await)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.explain_refusal(path, self.modify_path(path, async |session, path| session.remove_file(path).await))
    }

    fn remove_empty_directory(&self, directory: &Path) -> io::Result<()> {
        self.modify_path(directory, async |session, path| session.remove_empty_directory(path).await)
    }

    /// Deleting each path as a file first removes a symbolic link without following it.
    fn remove_directory_recursively(&self, directory: &Path) -> io::Result<()> {
        match self.remove_file(directory) {
            Err(error) if is_server_response(&error) && self.get_metadata(directory)?.is_dir() => {
                if self.is_symlink(directory) {
                    return Err(create_refusal(format!("cannot delete the link {}", self.format_url(directory))));
                }
                self.list_directory(directory)?.iter().try_for_each(|path| self.remove_directory_recursively(path))?;
                self.remove_empty_directory(directory)
            }
            result => result,
        }
    }

    fn set_modified(&self, path: &Path, time: SystemTime) -> io::Result<()> {
        self.modify_path(path, async |session, path| session.set_modified(path, time).await)
    }

    fn canonicalize(&self, path: &Path) -> PathBuf {
        let resolve_links = |path: String| self.server.query(async |session| session.canonicalize(&path).await);
        Self::to_remote_path(path).and_then(resolve_links).map_or_else(|_| path_clean::clean(path), PathBuf::from)
    }

    fn is_symlink(&self, path: &Path) -> bool {
        let query_link = |path: String| self.server.query(async |session| session.is_symlink(&path).await);
        Self::to_remote_path(path).and_then(query_link).unwrap_or(false)
    }

    fn can_access(&self, path: &Path, for_writing: bool) -> bool {
        (S::IS_WRITABLE || !for_writing) && self.get_metadata(path).is_ok()
    }
}
