//! Detects that a file is already running, using locks that are released when the process exits.
//!
//! One lock is on the file, and so applies to its hard links and to other hosts that mount it. A save replaces the
//! file, so its path is locked too, with a one-byte range lock on an ancestor directory at an offset hashed from the
//! path. No lock file is created, except on Windows.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result, bail};
use samovar_core::platform::{HAS_MANDATORY_LOCKS, canonicalize_path, lock_byte_shared};
use sha2::{Digest, Sha256};

/// Marks the file as running until the returned handles are dropped.
pub fn acquire_run_lock(path: &Path, is_exclusive: bool, log_notice: &dyn Fn(&str)) -> Result<Vec<File>> {
    let file = open_lock_target(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut is_running =
        lock_file(&file, is_exclusive).context("cannot determine whether the file is already running")?;
    let mut handles = vec![file];
    // When two exclusive runs start concurrently, the rejected one must not lock the path.
    if !(is_running && is_exclusive) {
        for (directory, is_shared) in lock_path(path) {
            is_running |= is_shared;
            handles.push(directory);
        }
    }
    if is_running && is_exclusive {
        bail!("{} is already running", path.display());
    } else if is_running {
        log_notice(&format!(
            "{} is already running, and this run starts too. Use --exclusive to prevent concurrent runs",
            path.display()
        ));
    }
    Ok(handles)
}

/// Opens the file that is locked for `path`. Where a lock would keep Spoon and other runs from reading `path` itself,
/// that is an empty file in the temporary directory.
fn open_lock_target(path: &Path) -> std::io::Result<File> {
    if !HAS_MANDATORY_LOCKS {
        return File::open(path);
    }
    let digest = Sha256::digest(canonicalize_path(path)?.as_os_str().as_encoded_bytes());
    let lock_path = std::env::temp_dir().join(format!("samovar-{}.lock", hex::encode(&digest[..16])));
    File::options().read(true).write(true).create(true).truncate(false).open(lock_path)
}

/// Returns whether another process has locked `file`.
fn lock_file(file: &File, is_exclusive: bool) -> std::io::Result<bool> {
    let is_locked = match file.try_lock() {
        // An exclusive run retains this lock, so only one of two concurrent runs can acquire it.
        Ok(()) if is_exclusive => return Ok(false),
        Ok(()) => {
            // Wine reports an error although it has released the lock.
            _ = file.unlock();
            false
        }
        Err(TryLockError::WouldBlock) if is_exclusive => return Ok(true),
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(error)) if is_exclusive => return Err(error),
        // Some network file systems have no locks.
        Err(TryLockError::Error(_)) => return Ok(false),
    };
    // This fails only while an exclusive run holds the lock, which already marks the file as running.
    _ = file.try_lock_shared();
    Ok(is_locked)
}

/// Returns each directory that could be locked for `path`, and whether another process holds the same lock.
///
/// The parent directory is the same in every container that mounts it. The root directory outlasts a deployment that
/// replaces the parent, or that redirects a symbolic link to it.
fn lock_path(path: &Path) -> impl Iterator<Item = (File, bool)> {
    let lock_name = |directory: &Path, name: &std::ffi::OsStr| {
        let directory = File::open(directory).ok()?;
        let offset = u64::from_le_bytes(*Sha256::digest(name.as_encoded_bytes()).first_chunk()?);
        let is_shared = lock_byte_shared(&directory, offset).ok()?;
        Some((directory, is_shared))
    };
    let parent_lock = path.canonicalize().ok().and_then(|path| lock_name(path.parent()?, path.file_name()?));
    let absolute_path = std::path::absolute(path).ok().map(path_clean::clean);
    let root_lock = absolute_path.and_then(|path| lock_name(path.ancestors().last()?, path.as_os_str()));
    parent_lock.into_iter().chain(root_lock)
}
