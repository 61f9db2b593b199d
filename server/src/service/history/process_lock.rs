//! Detects which of the processes that record runs in a data directory are alive. Each locks a file, and the lock is
//! released when the process exits.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

const DIRECTORY_NAME: &str = "processes";

pub struct ProcessLock {
    directory: PathBuf,
    name: String,
    lock_file: OnceLock<File>,
}

impl ProcessLock {
    /// Chooses this process's name, without accessing the disk.
    pub fn new(data_directory: &Path) -> Self {
        let name = format!("{}-{:x}", std::process::id(), getrandom::u64().unwrap_or_default());
        Self { directory: data_directory.join(DIRECTORY_NAME), name, lock_file: OnceLock::new() }
    }

    /// Creates and locks this process's file, and any missing directories.
    pub fn acquire(&self) -> io::Result<()> {
        if self.lock_file.get().is_none() {
            samovar_core::platform::create_private_directory(&self.directory)?;
            let lock_file = File::create(self.directory.join(&self.name))?;
            // On a file system without locks, another process's runs are reported as interrupted until they end.
            _ = lock_file.lock();
            _ = self.lock_file.set(lock_file);
        }
        Ok(())
    }

    /// Marks this process as exited.
    pub fn release(&self) {
        if self.lock_file.get().is_some() {
            self.remove_lock_file(&self.name);
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_process_alive(&self, name: &str) -> bool {
        let is_locked = |file: File| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        name == self.name || File::open(self.directory.join(name)).is_ok_and(is_locked)
    }

    pub fn remove_lock_file(&self, name: &str) {
        _ = fs::remove_file(self.directory.join(name));
    }
}

impl Drop for ProcessLock {
    fn drop(&mut self) {
        self.release();
    }
}
