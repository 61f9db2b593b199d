//! The read-only file system inside an archive or a compressed file. Entry point: [`ArchiveFileSystem`].

mod index;
mod zip_entry;

use std::collections::VecDeque;
use std::io::{self, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use parking_lot::Mutex;
use samovar_shared::support::ArchiveFormat;
use samovar_shared::value::FormatSettings;
use samovar_shared::variables::Variables;
pub use zip_entry::{convert_zip_time, open_zip_entry};

use self::index::ArchiveIndex;
use super::seekable::{BoxedReader, ByteStream, SeekableReader};
use crate::file_system::{FileMetadata, FileReader, FileSystem, FileUrl, OpenMode, WritableFile};

/// Each index keeps its archive open.
const MAX_CACHED_INDEXES: usize = 8;
const COMPRESSED_BUFFER_BYTES: usize = 64 << 10;

/// The root URL of an archive, its size and its modification time.
type ArchiveVersion = (String, u64, Option<SystemTime>);

/// The most recently built indexes, newest first.
#[derive(Default)]
pub struct ArchiveCache(Mutex<VecDeque<(ArchiveVersion, Arc<ArchiveIndex>)>>);

impl ArchiveCache {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    fn find_index(&self, version: &ArchiveVersion) -> Option<Arc<ArchiveIndex>> {
        self.0.lock().iter().find(|(cached_version, _)| cached_version == version).map(|(_, index)| index.clone())
    }

    fn insert_index(&self, version: ArchiveVersion, index: Arc<ArchiveIndex>) {
        let mut indexes = self.0.lock();
        indexes.push_front((version, index));
        indexes.truncate(MAX_CACHED_INDEXES);
    }
}

pub struct ArchiveFileSystem {
    format: ArchiveFormat,
    archive_url: FileUrl,
    root_url: String,
    /// They select the time zone of a zip archive.
    variables: Variables,
    /// Weak, because the index of a nested archive refers to the file system that contains it.
    cache: Weak<ArchiveCache>,
}

impl ArchiveFileSystem {
    pub fn new(format: ArchiveFormat, archive_url: FileUrl, variables: Variables, cache: Weak<ArchiveCache>) -> Self {
        let root_url = format!("{}:{}!", format.get_scheme(), archive_url.format_url());
        Self { format, archive_url, root_url, variables, cache }
    }

    /// Whether the archive is a single compressed stream, which any entry name selects.
    fn is_single_stream(&self) -> bool {
        matches!(self.format, ArchiveFormat::Gz | ArchiveFormat::Bz2)
    }

    /// Opens the archive, and decompresses it if it is compressed as a whole.
    fn open_archive(&self) -> io::Result<FileReader> {
        let archive_url = self.archive_url.clone();
        let open_file = move || archive_url.call_file_system(|file_system, path| file_system.open_reader(path));
        let create_decoder: fn(BufReader<FileReader>) -> BoxedReader = match self.format {
            ArchiveFormat::Gz | ArchiveFormat::Tgz => |file| Box::new(MultiGzDecoder::new(file)),
            ArchiveFormat::Bz2 | ArchiveFormat::Tbz2 => |file| Box::new(MultiBzDecoder::new(file)),
            ArchiveFormat::Zip | ArchiveFormat::Jar | ArchiveFormat::Tar => return open_file(),
        };
        SeekableReader::open(move |_| {
            let reader = create_decoder(BufReader::with_capacity(COMPRESSED_BUFFER_BYTES, open_file()?));
            Ok(ByteStream { reader, size: None, supports_offsets: false })
        })
    }

    fn load_index(&self) -> io::Result<Arc<ArchiveIndex>> {
        let metadata = self.archive_url.get_metadata()?;
        let version = (self.root_url.clone(), metadata.size, metadata.modified);
        let cache = self.cache.upgrade().unwrap_or_default();
        if let Some(index) = cache.find_index(&version) {
            return Ok(index);
        }
        let index = Arc::new(if matches!(self.format, ArchiveFormat::Zip | ArchiveFormat::Jar) {
            let format_settings = FormatSettings::new(&|name| self.variables.get(name).map(str::to_owned));
            ArchiveIndex::from_zip(self.open_archive()?, &format_settings)?
        } else {
            ArchiveIndex::from_tar(self.open_archive()?)?
        });
        cache.insert_index(version, index.clone());
        Ok(index)
    }
}

fn reject_modification<T>() -> io::Result<T> {
    Err(io::Error::new(ErrorKind::Unsupported, "the content of an archive is read-only"))
}

impl FileSystem for ArchiveFileSystem {
    fn get_root_url(&self) -> &str {
        &self.root_url
    }

    fn get_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let path = path_clean::clean(path);
        if !self.is_single_stream() {
            return self.load_index()?.get_metadata(&path);
        }
        let FileMetadata { size, modified, .. } = self.archive_url.get_metadata()?;
        Ok(match path.parent() {
            None => FileMetadata::new_directory(modified),
            Some(_) => FileMetadata { is_size_exact: false, ..FileMetadata::new_file(size, modified) },
        })
    }

    fn list_directory(&self, directory: &Path) -> io::Result<Vec<PathBuf>> {
        if !self.get_metadata(directory)?.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        let names = if self.is_single_stream() {
            let name = self.archive_url.get_file_name();
            let stem = [".gz", ".bz2"].into_iter().find_map(|extension| name.strip_suffix(extension));
            vec![stem.filter(|stem| !stem.trim_matches('.').is_empty()).unwrap_or(&name).into()]
        } else {
            self.load_index()?.list_names(&path_clean::clean(directory))
        };
        Ok(names.into_iter().map(|name| directory.join(name)).collect())
    }

    fn open_reader(&self, path: &Path) -> io::Result<FileReader> {
        if self.is_single_stream() {
            self.open_archive()
        } else {
            self.load_index()?.open_entry(&path_clean::clean(path))
        }
    }

    fn open_writer(&self, _path: &Path, _mode: OpenMode) -> io::Result<Box<dyn WritableFile>> {
        reject_modification()
    }

    fn create_empty_file(&self, _path: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn create_directory(&self, _directory: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn rename(&self, _source: &Path, _target: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn remove_file(&self, _path: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn remove_empty_directory(&self, _directory: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn remove_directory_recursively(&self, _directory: &Path) -> io::Result<()> {
        reject_modification()
    }

    fn set_modified(&self, _path: &Path, _time: SystemTime) -> io::Result<()> {
        reject_modification()
    }

    fn can_access(&self, path: &Path, for_writing: bool) -> bool {
        !for_writing && self.get_metadata(path).is_ok()
    }
}
