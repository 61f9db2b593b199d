//! The file system of this machine.

mod replace;
mod writer;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use replace::follow_links;
pub use replace::replace_file;
use samovar_core::platform;
use writer::LocalWriter;

use super::{FileMetadata, FileReader, FileSystem, FileType, OpenMode, ReadableFile, WritableFile};

pub(super) const LOCAL_ROOT_URL: &str = "file://";

pub(super) struct LocalFileSystem;

impl FileSystem for LocalFileSystem {
    fn get_root_url(&self) -> &str {
        LOCAL_ROOT_URL
    }

    fn get_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let metadata = path.metadata()?;
        let file_type = match metadata.file_type() {
            file_type if file_type.is_file() => FileType::File,
            file_type if file_type.is_dir() => FileType::Directory,
            _ => FileType::Special,
        };
        Ok(FileMetadata { file_type, ..FileMetadata::new_file(metadata.len(), metadata.modified().ok()) })
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect()
    }

    fn open_reader(&self, path: &Path) -> io::Result<FileReader> {
        Ok(Box::new(File::open(path)?))
    }

    fn open_writer(&self, path: &Path, mode: OpenMode) -> io::Result<Box<dyn WritableFile>> {
        Ok(Box::new(LocalWriter::open(path, mode, self.is_stream(path))?))
    }

    fn create_empty_file(&self, path: &Path) -> io::Result<()> {
        File::create_new(path).map(drop)
    }

    fn create_directory(&self, directory: &Path) -> io::Result<()> {
        fs::create_dir_all(directory)
    }

    fn rename(&self, source: &Path, target: &Path) -> io::Result<()> {
        platform::rename_file(source, target)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn remove_empty_directory(&self, directory: &Path) -> io::Result<()> {
        fs::remove_dir(directory)
    }

    fn remove_directory_recursively(&self, directory: &Path) -> io::Result<()> {
        fs::remove_dir_all(directory)
    }

    fn set_modified(&self, path: &Path, time: SystemTime) -> io::Result<()> {
        File::options().write(true).open(path)?.set_modified(time)
    }

    fn canonicalize(&self, path: &Path) -> PathBuf {
        platform::canonicalize_path(path).unwrap_or_else(|_| {
            let path = follow_links(&Path::new(".").join(path));
            let directory = path.parent().and_then(|directory| platform::canonicalize_path(directory).ok());
            directory.zip(path.file_name()).map_or_else(|| path.clone(), |(directory, name)| directory.join(name))
        })
    }

    fn is_symlink(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn is_stream(&self, path: &Path) -> bool {
        // `/dev/stdout` resolves to a regular file when the shell redirects to one, and that file must not be replaced.
        ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|prefix| path.starts_with(prefix))
            || path.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn can_access(&self, path: &Path, for_writing: bool) -> bool {
        platform::can_access(path, for_writing)
    }
}

impl ReadableFile for File {
    fn get_size(&self) -> io::Result<Option<u64>> {
        let metadata = self.metadata()?;
        Ok(metadata.is_file().then_some(metadata.len()))
    }
}
