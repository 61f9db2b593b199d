//! The entries of a zip or tar archive, by path.
//!
//! Invariant: every path is absolute and has only plain components, so that no entry is outside the root.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use samovar_shared::value::FormatSettings;
use zip::ZipArchive;
use zip::read::ZipArchiveMetadata;

use super::zip_entry::{convert_zip_time, open_zip_entry};
use crate::file_system::{FileMetadata, FileReader, is_plain_file_name};
use crate::mounts::seekable::{BoxedReader, ByteStream, SeekableReader};

/// Limits the memory of an index, which has a path for each entry and each of its directories.
const MAX_TOTAL_PATH_BYTES: usize = 128 << 20;

/// A position in an archive that several readers share. Entries that are read in order use one stream.
#[derive(Clone)]
struct ArchiveCursor {
    file: Arc<Mutex<FileReader>>,
    position: u64,
}

impl Read for ArchiveCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(self.position))?;
        let byte_count = file.read(buffer)?;
        self.position += byte_count as u64;
        Ok(byte_count)
    }
}

impl Seek for ArchiveCursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.position = match target {
            SeekFrom::Start(position) => position,
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset).ok_or(ErrorKind::InvalidInput)?,
            SeekFrom::End(_) => self.file.lock().seek(target)?,
        };
        Ok(self.position)
    }
}

#[derive(Clone)]
enum Content {
    Directory,
    ZipEntry { directory: Arc<ZipArchiveMetadata>, index: usize },
    TarEntry { offset: u64 },
    SparseTarEntry,
}

pub struct ArchiveIndex {
    cursor: ArchiveCursor,
    entries: BTreeMap<PathBuf, (FileMetadata, Content)>,
    total_path_bytes: usize,
}

impl ArchiveIndex {
    fn new(file: FileReader) -> Self {
        Self {
            cursor: ArchiveCursor { file: Arc::new(Mutex::new(file)), position: 0 },
            entries: BTreeMap::from([("/".into(), (FileMetadata::new_directory(None), Content::Directory))]),
            total_path_bytes: 0,
        }
    }

    pub fn from_zip(file: FileReader, format_settings: &FormatSettings) -> io::Result<Self> {
        let mut archive_index = Self::new(file);
        let directory = match ZipArchive::new(BufReader::new(archive_index.cursor.clone())) {
            Ok(archive) => archive.metadata(),
            Err(zip::result::ZipError::Io(error)) => return Err(error),
            Err(error) => {
                return Err(create_format_error(format!("the file is not a zip archive, or is damaged: {error}")));
            }
        };
        for index in 0..directory.len() {
            let entry = directory.entry(index)?;
            let millis = entry.last_modified().and_then(|time| convert_zip_time(time, format_settings));
            let modified = millis.map(|millis| SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs()));
            let value = if entry.is_dir() {
                (FileMetadata::new_directory(modified), Content::Directory)
            } else {
                let content = Content::ZipEntry { directory: directory.clone(), index };
                (FileMetadata::new_file(entry.size(), modified), content)
            };
            archive_index.insert_entry(&entry.name()?, value)?;
        }
        Ok(archive_index)
    }

    /// Symbolic links and devices are omitted.
    pub fn from_tar(file: FileReader) -> io::Result<Self> {
        let archive_size = file.get_size()?;
        let mut archive_index = Self::new(file);
        let mut archive = tar::Archive::new(archive_index.cursor.clone());
        for entry in archive.entries_with_seek()? {
            let entry = entry.map_err(explain_tar_error)?;
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let (offset, entry_type) = (entry.raw_file_position(), entry.header().entry_type());
            let seconds = entry.header().mtime().ok();
            let modified = seconds.and_then(|seconds| SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(seconds)));
            let metadata = FileMetadata::new_file(entry.size(), modified);
            let value = if entry_type.is_dir() || name.ends_with('/') {
                (FileMetadata::new_directory(modified), Content::Directory)
            } else if entry_type.is_gnu_sparse() {
                (metadata, Content::SparseTarEntry)
            } else if entry_type.is_hard_link() {
                let target = parse_entry_path(&String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()))?;
                let value = archive_index.entries.get(&target).cloned();
                value.ok_or_else(|| create_format_error(format!("the target of the hard link {name:?} is missing")))?
            } else if !entry_type.is_file() && !entry_type.is_contiguous() {
                continue;
            } else if archive_size.is_some_and(|size| offset.saturating_add(entry.size()) > size) {
                return Err(create_format_error(format!("the tar archive is truncated in the entry {name:?}")));
            } else {
                (metadata, Content::TarEntry { offset })
            };
            archive_index.insert_entry(&name, value)?;
        }
        // The checksum of a compressed archive is verified at the end of its stream.
        io::copy(&mut archive.into_inner(), &mut io::sink())?;
        Ok(archive_index)
    }

    /// Also inserts the directories of `name` that have no entry of their own.
    fn insert_entry(&mut self, name: &str, value: (FileMetadata, Content)) -> io::Result<()> {
        let path = parse_entry_path(name)?;
        for ancestor in path.ancestors() {
            if self.entries.contains_key(ancestor) {
                break;
            }
            self.total_path_bytes += ancestor.as_os_str().len();
            if self.total_path_bytes > MAX_TOTAL_PATH_BYTES {
                let message = format!("the entry names exceed the limit of {} MB", MAX_TOTAL_PATH_BYTES >> 20);
                return Err(io::Error::new(ErrorKind::OutOfMemory, message));
            }
            self.entries.insert(ancestor.to_owned(), (FileMetadata::new_directory(None), Content::Directory));
        }
        if path.parent().is_some() {
            self.entries.insert(path, value);
        }
        Ok(())
    }

    fn find_entry(&self, path: &Path) -> io::Result<&(FileMetadata, Content)> {
        self.entries.get(path).ok_or_else(|| io::Error::new(ErrorKind::NotFound, "the archive has no such entry"))
    }

    pub fn get_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.find_entry(path).map(|(metadata, _)| *metadata)
    }

    pub fn list_names(&self, directory: &Path) -> Vec<OsString> {
        let paths = self.entries.range(directory.to_owned()..).map(|(path, _)| path);
        let children =
            paths.take_while(|path| path.starts_with(directory)).filter(|path| path.parent() == Some(directory));
        children.filter_map(|path| path.file_name().map(OsString::from)).collect()
    }

    pub fn open_entry(&self, path: &Path) -> io::Result<FileReader> {
        let (FileMetadata { size, .. }, content) = self.find_entry(path)?.clone();
        let cursor = self.cursor.clone();
        SeekableReader::open(move |start| {
            let mut cursor = cursor.clone();
            let reader: BoxedReader = match &content {
                Content::ZipEntry { directory, index } => open_zip_entry(directory.entry(*index)?, cursor)?,
                Content::TarEntry { offset } => {
                    cursor.position = offset + start;
                    Box::new(cursor.take(size - start))
                }
                Content::Directory => return Err(ErrorKind::IsADirectory.into()),
                Content::SparseTarEntry => {
                    return Err(io::Error::new(ErrorKind::Unsupported, "a sparse tar entry is not supported"));
                }
            };
            Ok(ByteStream { reader, size: Some(size), supports_offsets: matches!(content, Content::TarEntry { .. }) })
        })
    }
}

fn parse_entry_path(name: &str) -> io::Result<PathBuf> {
    let mut path = PathBuf::from("/");
    for component in name.split(['/', '\\']).filter(|component| !matches!(*component, "" | ".")) {
        if !is_plain_file_name(component) {
            return Err(create_format_error(format!("the entry {name:?} is outside the root of the archive")));
        }
        path.push(component);
    }
    Ok(path)
}

fn create_format_error(message: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, message)
}

/// The library's own errors have the kind `Other`, and may quote binary data.
fn explain_tar_error(error: io::Error) -> io::Error {
    let is_transfer_error = error.get_ref().is_some_and(|cause| cause.is::<samovar_core::error::StepError>());
    if error.kind() != ErrorKind::Other || is_transfer_error {
        return error;
    }
    create_format_error("the file is not a tar archive, or is damaged".to_owned())
}
