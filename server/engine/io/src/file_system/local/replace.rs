//! Replaces a file atomically: it always has either its old or its new content.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use samovar_core::cleanup::{Resource, TrackedResource};
use samovar_core::platform;
use tempfile::NamedTempFile;

/// The same limit as Linux's.
const MAX_SYMLINK_DEPTH: usize = 40;
/// Leaves room for the temporary file's prefix and suffix within the usual name limit of 255 bytes.
const MAX_NAME_CHARACTERS: usize = 56;

/// Replaces the file at `path` with `bytes`, and syncs it to disk.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut replacement = Replacement::begin(path)?;
    replacement.get_file_mut().write_all(bytes)?;
    replacement.commit()
}

/// A temporary file in the directory of the file that it will replace. Dropping it deletes the temporary file.
pub(super) struct Replacement {
    temp_file: NamedTempFile,
    /// `None` once the temporary file must survive a crash.
    tracked_file: Option<TrackedResource>,
    target: PathBuf,
    old_metadata: Option<Metadata>,
    is_overwriting: bool,
}

impl Replacement {
    pub fn begin(path: &Path) -> io::Result<Self> {
        let target = follow_links(path);
        // Opening, unlike renaming, respects a file that was made read-only.
        let old_metadata = match File::options().write(true).open(&target) {
            Ok(old_file) => Some(old_file.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let prefix = OsString::from(format!(".{}.", name.chars().take(MAX_NAME_CHARACTERS).collect::<String>()));
        let directory = target.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create_file = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let temp_file = tempfile::Builder::new().prefix(&prefix).suffix(".partial").make_in(directory, create_file)?;
        let tracked_file = Some(Resource::TempFile(temp_file.path().to_owned()).track());
        if let Some(old_metadata) = &old_metadata {
            platform::inherit_owner(temp_file.as_file(), old_metadata);
            temp_file.as_file().set_permissions(old_metadata.permissions())?;
        }
        Ok(Self { temp_file, tracked_file, target, old_metadata, is_overwriting: false })
    }

    pub fn get_file_mut(&mut self) -> &mut File {
        self.temp_file.as_file_mut()
    }

    /// Keeps the temporary file on disk if this is dropped uncommitted, and returns its path.
    pub fn keep_temp_file(&mut self) -> &Path {
        self.tracked_file = None;
        self.temp_file.disable_cleanup(true);
        self.temp_file.path()
    }

    /// Whether the target still has its old content.
    pub fn is_target_unchanged(&self) -> bool {
        !self.is_overwriting
    }

    /// Syncs before the rename: otherwise a power failure can leave an empty file under the target's name.
    pub fn commit(&mut self) -> io::Result<()> {
        platform::sync_file(self.temp_file.as_file())?;
        platform::check_deferred_write_errors(self.temp_file.as_file())?;
        if self.old_metadata.as_ref().is_some_and(platform::has_hard_links) {
            return self.overwrite_target();
        }
        platform::rename_file(self.temp_file.path(), &self.target)?;
        self.temp_file.disable_cleanup(true);
        // The file is replaced, so this must not fail. Not every system can open or sync a directory.
        _ = self.temp_file.path().parent().map(|directory| File::open(directory)?.sync_all());
        Ok(())
    }

    /// Overwrites the target in place, since a rename would break its hard links. The temporary file is kept until that
    /// succeeds.
    fn overwrite_target(&mut self) -> io::Result<()> {
        self.tracked_file = None;
        let mut temp_file = self.temp_file.as_file().try_clone()?;
        let mut target = File::options().write(true).open(&self.target)?;
        let old_length = target.seek(SeekFrom::End(0))?;
        let new_length = temp_file.metadata()?.len();
        let mut overwrite = |is_overwriting: &mut bool| {
            // The bytes past `old_length` are written first, so that a full disk leaves the old content intact.
            temp_file.seek(SeekFrom::Start(old_length))?;
            if let Err(error) = io::copy(&mut temp_file, &mut target) {
                *is_overwriting = target.set_len(old_length).is_err();
                return Err(error);
            }
            *is_overwriting = true;
            temp_file.rewind().and(target.rewind())?;
            io::copy(&mut (&temp_file).take(old_length), &mut target)?;
            target.set_len(new_length)?;
            platform::sync_file(&target)?;
            platform::check_deferred_write_errors(&target)
        };
        overwrite(&mut self.is_overwriting).map_err(|error| {
            if self.is_target_unchanged() {
                return error;
            }
            let temp_path = self.keep_temp_file().display();
            io::Error::new(
                error.kind(),
                format!("{error}; it is partly overwritten, and the whole new file is {temp_path}"),
            )
        })
    }
}

/// Resolves the symbolic links at `path`, even if the final target does not exist.
pub(super) fn follow_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINK_DEPTH {
        let Ok(link) = fs::read_link(&path) else { break };
        path.pop();
        path.push(link);
    }
    path
}
