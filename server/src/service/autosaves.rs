//! Autosaves of unsaved changes, stored in the user's data directory so that they outlive the browser tab and the
//! server.
//!
//! There is one autosave for each user, browser session and file. An autosave whose session is not connected is an orphan.
//!
//! An autosave can contain passwords, as its file does. Browser storage is unsafe for it: the next program to listen on
//! the same port could read it there.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use samovar_api::accounts::Identity;
use samovar_api::{decode_with_document, encode_with_document};
use samovar_core::platform::create_private_directory;
use samovar_io::replace_file;
use samovar_shared::api::files::{Autosave, AutosaveKey, OrphanedAutosave};
use tempfile::NamedTempFile;

use super::workspace::{Workspace, compute_version};
use super::{ServiceError, ServiceResult, compute_digest};

pub struct AutosaveStore {
    data_directory: PathBuf,
    workspace_digest: String,
    /// Locked while an autosave is modified, so that none is replaced between checking its revision token and removing it.
    write_lock: Mutex<()>,
}

/// The autosaves of one user in one workspace.
pub struct UserAutosaves<'a> {
    directory: PathBuf,
    write_lock: &'a Mutex<()>,
}

/// `user` is `None` on a server without accounts.
fn get_user_directory(data_directory: &Path, user: Option<&str>) -> PathBuf {
    let mut directory = data_directory.join("drafts");
    directory.extend(user.map(|user| format!("user-{}", compute_digest(user.as_bytes()))));
    directory
}

/// Deletes the autosaves of `user` in every workspace.
pub fn remove_user_autosaves(data_directory: &Path, user: &str) -> ServiceResult<()> {
    match fs::remove_dir_all(get_user_directory(data_directory, Some(user))) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(ServiceError::from_io_error("delete the autosaves of", user, error))
        }
        _ => Ok(()),
    }
}

impl AutosaveStore {
    pub fn new(data_directory: &Path, workspace: &Path) -> Self {
        let workspace_digest = compute_digest(workspace.as_os_str().as_encoded_bytes());
        Self { data_directory: data_directory.to_owned(), workspace_digest, write_lock: Mutex::default() }
    }

    pub fn select_user(&self, identity: &Identity) -> UserAutosaves<'_> {
        let directory = get_user_directory(&self.data_directory, identity.user.as_deref()).join(&self.workspace_digest);
        UserAutosaves { directory, write_lock: &self.write_lock }
    }
}

impl UserAutosaves<'_> {
    fn get_autosave_path(&self, session: &str, path: &str) -> PathBuf {
        self.directory.join(compute_digest(format!("{session}{path}").as_bytes())).with_extension("draft")
    }

    fn list_files(&self, extension: &'static str) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(&self.directory).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(move |file| file.extension().is_some_and(|actual| actual == extension))
    }

    /// Marks `session` as connected until the result is dropped. Other servers of the workspace see the lock too.
    pub fn lock_session(&self, session: &str) -> ServiceResult<NamedTempFile> {
        let _guard = self.write_lock.lock();
        let prefix = format!("{}.", compute_digest(session.as_bytes()));
        let lock = create_private_directory(&self.directory)
            .and_then(|()| tempfile::Builder::new().prefix(&prefix).suffix(".lock").tempfile_in(&self.directory))
            .map_err(|error| {
                ServiceError::from_io_error("create a lock file in", &self.directory.to_string_lossy(), error)
            })?;
        // On a file system without locks, the file's existence marks the session.
        _ = lock.as_file().lock();
        Ok(lock)
    }

    /// Returns the digests of the connected sessions, and removes the lock files that a crashed server left.
    fn list_connected_sessions(&self) -> HashSet<String> {
        let is_connected = |path: &PathBuf| match File::open(path).map(|file| file.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock | TryLockError::Error(_))) => true,
            _ => {
                _ = fs::remove_file(path);
                false
            }
        };
        let locks = self.list_files("lock").filter(is_connected);
        locks.filter_map(|path| Some(path.file_prefix()?.to_str()?.to_owned())).collect()
    }

    /// Returns the orphans, the newest first, and removes those that equal their saved file.
    pub fn list_orphans(&self, workspace: &Workspace) -> Vec<OrphanedAutosave> {
        let _guard = self.write_lock.lock();
        let connected_sessions = self.list_connected_sessions();
        let read_orphan = |file: PathBuf| {
            let autosave = read_header(&file)
                .filter(|autosave| !connected_sessions.contains(&compute_digest(autosave.session.as_bytes())))?;
            let saved_version = workspace.get_version(&autosave.path).ok().flatten();
            if saved_version == Some(compute_version(decode_with_document::<Autosave>(&fs::read(&file).ok()?).ok()?.1))
            {
                _ = fs::remove_file(file);
                return None;
            }
            let modified_time = jiff::Timestamp::try_from(file.metadata().ok()?.modified().ok()?).ok()?;
            Some(OrphanedAutosave {
                is_outdated: saved_version != autosave.base_version,
                modified_time: modified_time.as_millisecond(),
                key: AutosaveKey {
                    session: autosave.session,
                    path: autosave.path,
                    revision_token: Some(autosave.revision_token),
                },
            })
        };
        let mut orphans: Vec<OrphanedAutosave> = self.list_files("draft").filter_map(read_orphan).collect();
        orphans.sort_by_key(|orphan| std::cmp::Reverse(orphan.modified_time));
        orphans
    }

    /// Returns the autosave's JSON header followed by its document, as encoded by [`encode_with_document`].
    pub fn read(&self, key: &AutosaveKey) -> ServiceResult<Vec<u8>> {
        fs::read(self.get_autosave_path(&key.session, &key.path))
            .map_err(|error| ServiceError::from_io_error("read the autosave of", &key.path, error))
    }

    pub fn write(&self, autosave: &Autosave, document: &[u8]) -> ServiceResult<()> {
        let _guard = self.write_lock.lock();
        create_private_directory(&self.directory)
            .and_then(|()| {
                replace_file(
                    &self.get_autosave_path(&autosave.session, &autosave.path),
                    &encode_with_document(autosave, document),
                )
            })
            .map_err(|error| ServiceError::from_io_error("write the autosave of", &autosave.path, error))
    }

    pub fn discard(&self, key: &AutosaveKey) -> ServiceResult<()> {
        let _guard = self.write_lock.lock();
        let file = self.get_autosave_path(&key.session, &key.path);
        if read_header(&file)
            .is_none_or(|autosave| key.revision_token.is_some_and(|token| token != autosave.revision_token))
        {
            return Ok(());
        }
        fs::remove_file(file).map_err(|error| ServiceError::from_io_error("discard the autosave of", &key.path, error))
    }
}

fn read_header(file: &Path) -> Option<Autosave> {
    let mut header = Vec::new();
    BufReader::new(File::open(file).ok()?).read_until(b'\n', &mut header).ok()?;
    decode_with_document(&header).ok().map(|(autosave, _)| autosave)
}
