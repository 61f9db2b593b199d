//! The clients for HTTP, FTP, SFTP, SSH and mail. Each is created from a [`Network`], which applies the access mode.

pub mod ftp;
#[cfg(feature = "sftp")]
pub(crate) mod host_keys;
pub mod http;
mod inflate;
pub mod mail;
pub mod mailbox;
#[cfg(feature = "sftp")]
mod private_key;
mod probe;
#[cfg(feature = "sftp")]
pub mod recipient;
pub mod sftp;
mod smtp;
pub mod socket;
#[cfg(feature = "sftp")]
pub mod ssh;
pub mod trust_store;
pub(crate) mod upload;

use reqwest::Method;
use samovar_core::error::StepResult;
use samovar_core::log::Logger;

use crate::access_mode::AccessMode;

/// A run's handle for the network. In read-only mode it permits only HTTP GET requests.
#[derive(Clone)]
pub struct Network {
    access_mode: AccessMode,
    logger: Logger,
    /// Permits connections to file servers in read-only mode, since `FileAccess` then sends them no modification.
    is_for_file_system: bool,
}

impl Network {
    pub(crate) fn new(access_mode: AccessMode, logger: Logger) -> Self {
        Self { access_mode, logger, is_for_file_system: false }
    }

    pub(crate) fn for_file_system(access_mode: AccessMode, logger: Logger) -> Self {
        Self { access_mode, logger, is_for_file_system: true }
    }

    /// In a preview, rejects every `method` but GET.
    pub fn require_allowed_method(&self, method: &Method) -> StepResult {
        if method == Method::GET || self.is_for_file_system {
            Ok(())
        } else {
            self.access_mode.require_writes(&format!("send {method} requests"))
        }
    }
}
