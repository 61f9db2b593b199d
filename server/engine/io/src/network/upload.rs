//! Uploads a file under a temporary name and renames it, so that a failure leaves no partial file at the target path.

use std::io::{self, Cursor, Seek};
use std::time::Duration;

use samovar_core::error::StepResult;
use samovar_core::log::Logger;

use crate::file_system::{FileReader, ReadableFile};

/// For each request that removes a partial file. A stop does not cancel those requests.
pub(super) const CLEANUP_TIMEOUT: Duration = Duration::from_secs(5);

impl ReadableFile for Cursor<Vec<u8>> {
    fn get_size(&self) -> io::Result<Option<u64>> {
        Ok(Some(self.get_ref().len() as u64))
    }
}

/// A session with an FTP or SFTP server. `Ok(false)` means that the server refused the request.
pub(crate) trait RemoteFileSystem {
    /// Completes once the server has confirmed all of `file`. An inner error means that `path` was not opened.
    /// `path` gets the permissions of `replaced_path`, if the protocol has permissions.
    async fn try_store(&mut self, path: &str, file: &mut FileReader, replaced_path: &str) -> StepResult<StepResult>;
    async fn try_rename(&mut self, source: &str, target: &str) -> StepResult<bool>;
    async fn try_delete(&mut self, path: &str) -> StepResult<bool>;
    async fn is_regular_file(&mut self, path: &str) -> StepResult<bool>;
    /// A flag for the session, set once the server has refused to rename a temporary file.
    fn get_in_place_flag_mut(&mut self) -> &mut bool;
    /// Makes later requests ignore the stop signal and use [`CLEANUP_TIMEOUT`].
    fn start_cleanup(&mut self);
    async fn reconnect(&mut self) -> StepResult;
}

/// Writes `path` in place if the server refuses the temporary name or the rename.
pub(super) async fn upload_file(
    server: &mut impl RemoteFileSystem,
    path: &str,
    mut file: FileReader,
    logger: &Logger,
) -> StepResult {
    let temp_path = build_temp_path(path);
    let mut partial_path = temp_path.as_str();
    let attempt = async {
        if !*server.get_in_place_flag_mut() && server.try_store(&temp_path, &mut file, path).await?.is_ok() {
            if replace_file(server, &temp_path, path).await? {
                return Ok(Ok(()));
            }
            *server.get_in_place_flag_mut() = true;
            if !server.try_delete(&temp_path).await? {
                // An empty file cannot be mistaken for a second delivery.
                let mut empty_file: FileReader = Box::new(Cursor::new(Vec::new()));
                _ = server.try_store(&temp_path, &mut empty_file, path).await?;
                logger.notice(format!("The server refuses to rename or delete the temporary file {temp_path}"));
            }
        }
        file.rewind()?;
        partial_path = path;
        server.try_store(path, &mut file, path).await
    };
    match attempt.await {
        Ok(result) => result,
        Err(error) => {
            if !remove_partial_file(server, partial_path).await {
                logger.notice(format!("Cannot delete the partial file {partial_path} from the server"));
            }
            Err(error)
        }
    }
}

/// The failure may have broken the connection, so a second attempt uses a new one.
async fn remove_partial_file(server: &mut impl RemoteFileSystem, path: &str) -> bool {
    server.start_cleanup();
    matches!(server.try_delete(path).await, Ok(true))
        || server.reconnect().await.is_ok()
            && (matches!(server.try_delete(path).await, Ok(true))
                || matches!(server.is_regular_file(path).await, Ok(false)))
}

/// A hidden name that patterns such as `*.csv` and `name*` do not match.
fn build_temp_path(path: &str) -> String {
    let (directory, name) = path.split_at(path.rfind('/').map_or(0, |index| index + 1));
    format!("{directory}.{name}.{:08x}.part", rand::random::<u32>())
}

/// Some servers do not rename onto an existing file. That file is then renamed to a backup, and restored on failure.
pub(crate) async fn replace_file(server: &mut impl RemoteFileSystem, source: &str, target: &str) -> StepResult<bool> {
    if server.try_rename(source, target).await? {
        return Ok(true);
    }
    let backup_path = format!("{source}.old");
    if !server.is_regular_file(target).await? || !server.try_rename(target, &backup_path).await? {
        return Ok(false);
    }
    let is_replaced = server.try_rename(source, target).await?;
    if is_replaced {
        server.try_delete(&backup_path).await?
    } else {
        server.try_rename(&backup_path, target).await?
    };
    Ok(is_replaced)
}
