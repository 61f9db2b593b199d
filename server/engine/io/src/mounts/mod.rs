//! The file systems other than the local one: archives and servers. Entry point: [`MountTable`].
//!
//! Invariant: no `FileUrl` contains a password. The table remembers it, so that the URL resolves again within the run.

mod address;
mod archive;
mod remote;
mod seekable;

use std::collections::HashMap;
use std::sync::Arc;

pub use archive::{convert_zip_time, open_zip_entry};
use parking_lot::Mutex;
use samovar_core::error::StepResult;
use samovar_core::log::Logger;
use samovar_shared::support::{ArchiveFormat, Protocol};
use samovar_shared::variables::Variables;
use tokio_util::sync::CancellationToken;

use self::address::ServerAddress;
use self::archive::{ArchiveCache, ArchiveFileSystem};
use self::remote::{MetadataCache, MountRequest};
use crate::access_mode::AccessMode;
use crate::file_system::{FileSystem, FileUrl};
use crate::network::Network;
use crate::network::http::Credentials;

/// The prefixes of the variables that configure a connection.
const SETTING_PREFIXES: [&str; 4] = ["vfs.", "s3.", "aws.", "AWS_"];

/// A root URL, its credentials and the sorted variables that configure it.
type MountKey = (String, Option<Credentials>, Vec<(String, String)>);

/// The connections and caches that a run shares with its called files.
#[derive(Default)]
pub struct MountTable {
    stop_token: CancellationToken,
    servers: Mutex<HashMap<MountKey, Arc<dyn FileSystem>>>,
    /// The latest credentials for each root URL.
    credentials: Mutex<HashMap<String, Credentials>>,
    metadata_cache: Arc<MetadataCache>,
    archive_cache: Arc<ArchiveCache>,
}

impl MountTable {
    /// `stop_token` cancels every request to a server.
    pub fn new(stop_token: CancellationToken) -> Self {
        Self { stop_token, ..Self::default() }
    }
}

/// A step's or an entry's view of a [`MountTable`].
#[derive(Clone)]
pub(crate) struct Mounts {
    table: Arc<MountTable>,
    variables: Variables,
}

impl Mounts {
    /// Clears the caches, since an earlier entry may have changed the files by other means.
    pub fn new(table: Arc<MountTable>, variables: Variables) -> Self {
        table.metadata_cache.clear();
        table.archive_cache.clear();
        Self { table, variables }
    }

    /// `text` follows the scheme's colon. `resolve_url` resolves the name of the archive itself.
    pub fn resolve_archive_url(
        &self,
        format: ArchiveFormat,
        text: &str,
        resolve_url: impl FnOnce(&str) -> StepResult<FileUrl>,
    ) -> StepResult<FileUrl> {
        let (archive_name, entry_path) = address::split_archive_url(text);
        let archive_url = resolve_url(archive_name)?.to_absolute();
        let cache = Arc::downgrade(&self.table.archive_cache);
        let file_system = ArchiveFileSystem::new(format, archive_url, self.variables.clone(), cache);
        Ok(FileUrl::new(Arc::new(file_system), entry_path))
    }

    /// Connects to nothing: a connection is opened by the first request.
    pub fn resolve_server_url(
        &self,
        protocol: Protocol,
        url: &str,
        access_mode: AccessMode,
        logger: &Logger,
    ) -> StepResult<FileUrl> {
        let mut address = ServerAddress::parse(protocol, url, &self.variables, logger)?;
        let mut known_credentials = self.table.credentials.lock();
        match &address.credentials {
            Some(credentials) => _ = known_credentials.insert(address.root_url.clone(), credentials.clone()),
            None => address.credentials = known_credentials.get(&address.root_url).cloned(),
        }
        drop(known_credentials);
        let key = (address.root_url.clone(), address.credentials.clone(), self.list_settings());
        let mount = || {
            remote::mount_server(&MountRequest {
                address: &address,
                variables: &self.variables,
                network: Network::for_file_system(access_mode, logger.clone()),
                logger,
                stop_token: &self.table.stop_token,
                metadata_cache: &self.table.metadata_cache,
            })
        };
        // A file system is specific to its query, and each row may have another.
        if !address.query.is_empty() {
            return Ok(FileUrl::new(mount()?, &address.path));
        }
        let mut servers = self.table.servers.lock();
        let file_system = match servers.get(&key) {
            Some(file_system) => file_system.clone(),
            None => servers.entry(key).or_insert(mount()?).clone(),
        };
        Ok(FileUrl::new(file_system, &address.path))
    }

    fn list_settings(&self) -> Vec<(String, String)> {
        let is_setting = |name: &str| SETTING_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let variables = self.variables.iter().filter(|(name, ..)| is_setting(name));
        let mut settings: Vec<_> = variables.map(|(name, value, _)| (name.to_owned(), value.to_owned())).collect();
        settings.sort();
        settings
    }
}
