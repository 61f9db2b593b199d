//! The interface between a protocol and the code that all remote file systems share.
//!
//! Paths are absolute, normalized and separated by `/`. An error that the server reported, after which the session is
//! still usable, has the kind `NotFound`, `AlreadyExists` or `PermissionDenied`.

use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use samovar_core::error::{StepResult, fail};
use samovar_core::log::Logger;
use samovar_shared::password;
use samovar_shared::value::parse_boolean;
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

use super::metadata_cache::MetadataCache;
use crate::file_system::{FileMetadata, OpenMode};
use crate::mounts::address::ServerAddress;
use crate::network::Network;
use crate::network::socket::DEFAULT_TIMEOUT;

pub struct MountRequest<'a> {
    pub address: &'a ServerAddress,
    pub variables: &'a Variables,
    pub network: Network,
    pub logger: &'a Logger,
    pub stop_token: &'a CancellationToken,
    pub metadata_cache: &'a Arc<MetadataCache>,
}

impl MountRequest<'_> {
    fn get_variable_prefix(&self) -> String {
        format!("vfs.{}.", self.address.root_url.split(':').next().unwrap_or_default())
    }

    /// Returns the variable `vfs.SCHEME.NAME.HOST`, or else `vfs.SCHEME.NAME`, in any letter case. `None` if it is empty.
    pub fn get_option(&self, name: &str) -> Option<String> {
        let general_name = self.get_variable_prefix() + name;
        let find_value = |expected_name: &str| {
            let variable = self.variables.iter().find(|(name, ..)| name.eq_ignore_ascii_case(expected_name))?;
            Some(password::resolve(variable.1, self.variables)).filter(|value| !value.is_empty())
        };
        find_value(&format!("{general_name}.{}", self.address.endpoint.host)).or_else(|| find_value(&general_name))
    }

    pub fn get_flag(&self, name: &str, default: bool) -> bool {
        self.get_option(name).and_then(|text| parse_boolean(text.trim())).unwrap_or(default)
    }

    /// Returns the option `timeout`, which is in milliseconds.
    pub fn get_timeout(&self) -> StepResult<Duration> {
        match self.get_option("timeout").map(|text| text.trim().parse().map_err(|_| text)) {
            None | Some(Ok(0)) => Ok(DEFAULT_TIMEOUT),
            Some(Ok(millis)) => Ok(Duration::from_millis(millis)),
            Some(Err(text)) => {
                fail!(InvalidSetting, "{}timeout is {text:?}; use a number of milliseconds", self.get_variable_prefix())
            }
        }
    }

    /// Logs each variable of this scheme that is neither `timeout` nor one of `option_names`.
    pub fn report_unknown_options(&self, option_names: &[&str]) {
        let prefix = self.get_variable_prefix();
        for (name, value, _) in self.variables.iter() {
            let option_name = name.strip_prefix(&prefix).and_then(|suffix| suffix.split('.').next());
            let is_known =
                |name: &str| option_names.iter().chain(&["timeout"]).any(|known| known.eq_ignore_ascii_case(name));
            if !value.is_empty() && option_name.is_some_and(|name| !is_known(name)) {
                self.logger.notice(format!("The variable {name} is not supported, and has no effect"));
            }
        }
    }
}

/// A file name, with its metadata if the listing has it.
pub type DirectoryEntry = (String, Option<FileMetadata>);

pub struct DownloadInfo {
    /// The size of the whole file.
    pub size: Option<u64>,
    pub supports_offsets: bool,
    /// Changes when the content does.
    pub version: Option<String>,
}

/// One connection, which serves one request or transfer at a time. The provided methods suit a read-only server.
pub trait Session: Sized + Send + 'static {
    type Config: Send + Sync;
    type Download: Download;
    type Upload: Upload;
    /// An object store replaces a file atomically, needs no parent directory, and cannot append.
    const IS_OBJECT_STORE: bool = false;
    const IS_WRITABLE: bool = true;
    /// Whether paths are percent-encoded, and sent exactly as they were written.
    const HAS_LITERAL_PATHS: bool = false;

    /// The variables that [`Self::read_config`] reads, without their prefix `vfs.SCHEME.`.
    const OPTION_NAMES: &[&str];

    fn read_config(request: &MountRequest) -> StepResult<Self::Config>;

    async fn connect(config: &Self::Config) -> StepResult<Self>;

    async fn get_metadata(&mut self, path: &str) -> io::Result<FileMetadata>;

    async fn start_download(&mut self, path: &str, offset: u64) -> io::Result<(Self::Download, DownloadInfo)>;

    async fn list_directory(&mut self, _directory: &str) -> io::Result<Vec<DirectoryEntry>> {
        reject_operation()
    }

    /// The new file gets the permissions of `replaced_path`, if the protocol has permissions.
    async fn start_upload(&mut self, _path: &str, _mode: OpenMode, _replaced_path: &str) -> io::Result<Self::Upload> {
        reject_operation()
    }

    /// Fails if `path` exists, provided that the protocol can create a file exclusively.
    async fn create_empty_file(&mut self, path: &str) -> io::Result<()> {
        self.start_upload(path, OpenMode::Replace, path).await?.complete().await
    }

    /// The parent of `directory` exists.
    async fn create_directory(&mut self, _directory: &str) -> io::Result<()> {
        reject_operation()
    }

    /// Replaces an existing `target`.
    async fn rename(&mut self, _source: &str, _target: &str) -> io::Result<()> {
        reject_operation()
    }

    async fn remove_file(&mut self, _path: &str) -> io::Result<()> {
        reject_operation()
    }

    async fn remove_empty_directory(&mut self, _directory: &str) -> io::Result<()> {
        reject_operation()
    }

    async fn set_modified(&mut self, _path: &str, _time: SystemTime) -> io::Result<()> {
        reject_operation()
    }

    async fn is_symlink(&mut self, _path: &str) -> io::Result<bool> {
        Ok(false)
    }

    /// Returns `path` with symbolic links resolved.
    async fn canonicalize(&mut self, path: &str) -> io::Result<String> {
        Ok(path.to_owned())
    }
}

pub trait Download: Sized + Send {
    /// Appends the next bytes to `buffer`, and returns their count, which is 0 only at the end.
    async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize>;

    /// Fails unless the server confirms that it has sent the whole file.
    async fn confirm_end(self) -> io::Result<()> {
        Ok(())
    }
}

pub trait Upload: Sized + Send {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Returns once the server has confirmed the whole file.
    async fn complete(self) -> io::Result<()>;

    /// Releases what the server holds for an incomplete upload.
    async fn abort(self) {}
}

impl Upload for Infallible {
    async fn send(&mut self, _bytes: &[u8]) -> io::Result<()> {
        match *self {}
    }

    async fn complete(self) -> io::Result<()> {
        match self {}
    }
}

fn reject_operation<T>() -> io::Result<T> {
    Err(io::Error::new(ErrorKind::Unsupported, "the protocol does not support this operation"))
}

pub fn create_refusal(message: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, message.to_string())
}

pub fn create_not_found_error() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "the server has no such file or directory")
}

/// Whether the server has answered the request that failed with `error`.
pub fn is_server_response(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists | ErrorKind::PermissionDenied)
}
