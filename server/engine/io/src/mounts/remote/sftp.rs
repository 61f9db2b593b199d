//! Files at `sftp://` URLs.

use std::io::{self, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use russh_sftp::client::error::Error as SftpError;
use russh_sftp::client::fs::File;
use russh_sftp::protocol::{FileAttributes, OpenFlags, StatusCode};
use samovar_core::error::{ErrorContext, StepError, StepResult, fail};
use samovar_shared::steps::common::ssh::ProxyType;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::session::{
    DirectoryEntry, Download, DownloadInfo, MountRequest, Session, Upload, create_not_found_error, create_refusal,
};
use crate::file_system::{FileMetadata, OpenMode};
use crate::network::Network;
use crate::network::host_keys::HostKeyVerifier;
use crate::network::sftp::{KeyFile, SftpClient, SftpOptions};
use crate::network::socket::{Endpoint, Proxy};
use crate::network::upload::replace_file;

pub struct SftpConfig {
    network: Network,
    options: SftpOptions,
    is_home_the_root: bool,
}

pub struct SftpFiles {
    client: SftpClient,
    /// The prefix of every path, without a final slash.
    root_directory: String,
}

fn convert_error(error: SftpError) -> io::Error {
    match &error {
        SftpError::Status(status) => match status.status_code {
            StatusCode::NoSuchFile => create_not_found_error(),
            StatusCode::NoConnection | StatusCode::ConnectionLost => error.into(),
            _ => create_refusal(error),
        },
        _ => error.into(),
    }
}

fn convert_metadata(attributes: &FileAttributes) -> FileMetadata {
    let modified = attributes.modified().ok();
    if attributes.file_type().is_dir() {
        return FileMetadata::new_directory(modified);
    }
    FileMetadata::new_file(attributes.len(), modified)
}

/// Without a password or the option `identity`, tries the user's default keys.
fn read_key_file(request: &MountRequest) -> StepResult<Option<KeyFile>> {
    let find_default_key = || {
        let directory = std::env::home_dir().filter(|_| request.address.credentials.is_none())?.join(".ssh");
        ["id_rsa", "id_ecdsa", "id_ed25519"].into_iter().map(|name| directory.join(name)).find(|path| path.is_file())
    };
    let Some(path) = request.get_option("identity").map(PathBuf::from).or_else(find_default_key) else {
        return Ok(None);
    };
    let name = path.display().to_string();
    let content = std::fs::read(path).with_context(|| format!("cannot read the SSH key {name}"))?;
    Ok(Some(KeyFile { name, content, passphrase: request.get_option("authKeyPassphrase").unwrap_or_default() }))
}

fn read_proxy(request: &MountRequest) -> StepResult<Option<Proxy>> {
    let Some(host) = request.get_option("proxyHost") else { return Ok(None) };
    let (protocol, default_port) = match request.get_option("proxyType").map(|name| name.to_lowercase()).as_deref() {
        None | Some("http" | "proxy_http") => (ProxyType::Http, 80),
        Some("socks" | "socks5" | "proxy_socks5") => (ProxyType::Socks, 1080),
        Some(name) => fail!(InvalidSetting, "vfs.sftp.proxyType is {name:?}; use http or socks"),
    };
    let endpoint = Endpoint::new(&host, &request.get_option("proxyPort").unwrap_or_default(), default_port)?;
    let password = request.get_option("proxyPassword").unwrap_or_default();
    Ok(Some(Proxy { protocol, endpoint, credentials: request.get_option("proxyUser").map(|user| (user, password)) }))
}

impl SftpFiles {
    fn to_server_path(&self, path: &str) -> String {
        format!("{}{path}", self.root_directory)
    }
}

impl Session for SftpFiles {
    type Config = SftpConfig;
    type Download = File;
    type Upload = File;
    const OPTION_NAMES: &[&str] = &[
        "identity",
        "authKeyPassphrase",
        "userDirIsRoot",
        "strictHostKeyChecking",
        "compression",
        "proxyType",
        "proxyHost",
        "proxyPort",
        "proxyUser",
        "proxyPassword",
    ];

    fn read_config(request: &MountRequest) -> StepResult<SftpConfig> {
        let server = request.address.endpoint.clone();
        if request.address.user.is_empty() {
            fail!(InvalidSetting, "the URL of {server} has no user name; write sftp://USER@HOST/PATH");
        }
        if request.get_option("strictHostKeyChecking").is_some_and(|mode| !mode.eq_ignore_ascii_case("no"))
            && !HostKeyVerifier::load(&server, &request.network)?.is_server_known()
        {
            fail!(Connection, "{server} is in no known_hosts file, and vfs.sftp.StrictHostKeyChecking requires that");
        }
        let options = SftpOptions {
            server,
            proxy: read_proxy(request)?,
            credentials: request.address.get_login(),
            key: read_key_file(request)?,
            uses_compression: request.get_option("compression").is_some_and(|methods| methods.contains("zlib")),
        };
        let is_home_the_root = request.get_flag("userDirIsRoot", false);
        Ok(SftpConfig { network: request.network.clone(), options, is_home_the_root })
    }

    async fn connect(config: &SftpConfig) -> StepResult<Self> {
        let client = SftpClient::connect(&config.network, config.options.clone(), &CancellationToken::new()).await?;
        let mut root_directory = String::new();
        if config.is_home_the_root {
            let home_directory = client.session.canonicalize(".").await.map_err(StepError::new)?;
            root_directory.push_str(home_directory.to_string().trim_end_matches('/'));
        }
        Ok(Self { client, root_directory })
    }

    async fn get_metadata(&mut self, path: &str) -> io::Result<FileMetadata> {
        Ok(convert_metadata(&self.client.session.metadata(self.to_server_path(path)).await.map_err(convert_error)?))
    }

    async fn start_download(&mut self, path: &str, offset: u64) -> io::Result<(File, DownloadInfo)> {
        let path = self.to_server_path(path);
        let attributes = self.client.session.metadata(&path).await.map_err(convert_error)?;
        let mut file = self.client.session.open(path).await.map_err(convert_error)?;
        file.seek(SeekFrom::Start(offset)).await?;
        let version = attributes.mtime.map(|seconds| seconds.to_string());
        Ok((file, DownloadInfo { size: attributes.size, supports_offsets: attributes.size.is_some(), version }))
    }

    async fn list_directory(&mut self, directory: &str) -> io::Result<Vec<DirectoryEntry>> {
        let entries = self.client.session.read_dir(self.to_server_path(directory)).await.map_err(convert_error)?;
        // The listing describes a link, not its target.
        let convert_entry = |entry: russh_sftp::client::fs::DirEntry| {
            let metadata = (!entry.file_type().is_symlink()).then(|| convert_metadata(&entry.metadata()));
            (entry.file_name().to_string(), metadata)
        };
        Ok(entries.map(convert_entry).collect())
    }

    async fn start_upload(&mut self, path: &str, mode: OpenMode, replaced_path: &str) -> io::Result<File> {
        let [path, replaced_path] = [path, replaced_path].map(|path| self.to_server_path(path));
        if mode == OpenMode::Replace {
            return self.client.create_file(&path, &replaced_path).await.map_err(convert_error);
        }
        let flags = OpenFlags::CREATE | OpenFlags::WRITE | OpenFlags::APPEND;
        let mut file = self.client.session.open_with_flags(path, flags).await.map_err(convert_error)?;
        // Some servers ignore the flag, and write at the offset of each request.
        file.seek(SeekFrom::End(0)).await?;
        Ok(file)
    }

    async fn create_empty_file(&mut self, path: &str) -> io::Result<()> {
        let flags = OpenFlags::CREATE | OpenFlags::WRITE | OpenFlags::EXCLUDE;
        self.client
            .session
            .open_with_flags(self.to_server_path(path), flags)
            .await
            .map_err(convert_error)?
            .complete()
            .await
    }

    async fn create_directory(&mut self, directory: &str) -> io::Result<()> {
        self.client.session.create_dir(self.to_server_path(directory)).await.map_err(convert_error)
    }

    async fn rename(&mut self, source: &str, target: &str) -> io::Result<()> {
        let [source, target] = [source, target].map(|path| self.to_server_path(path));
        let is_renamed = replace_file(&mut self.client, &source, &target).await.map_err(io::Error::other)?;
        if is_renamed { Ok(()) } else { Err(create_refusal("the server refuses the rename")) }
    }

    async fn remove_file(&mut self, path: &str) -> io::Result<()> {
        self.client.session.remove_file(self.to_server_path(path)).await.map_err(convert_error)
    }

    async fn remove_empty_directory(&mut self, directory: &str) -> io::Result<()> {
        self.client.session.remove_dir(self.to_server_path(directory)).await.map_err(convert_error)
    }

    async fn set_modified(&mut self, path: &str, time: SystemTime) -> io::Result<()> {
        let seconds = time.duration_since(SystemTime::UNIX_EPOCH).map_err(io::Error::other)?.as_secs();
        let seconds = Some(u32::try_from(seconds).map_err(io::Error::other)?);
        let attributes = FileAttributes { atime: seconds, mtime: seconds, ..FileAttributes::empty() };
        self.client.session.set_metadata(self.to_server_path(path), attributes).await.map_err(convert_error)
    }

    async fn is_symlink(&mut self, path: &str) -> io::Result<bool> {
        let attributes =
            self.client.session.symlink_metadata(self.to_server_path(path)).await.map_err(convert_error)?;
        Ok(attributes.file_type().is_symlink())
    }

    /// A target outside the root directory has no path, so its link is left unresolved.
    async fn canonicalize(&mut self, path: &str) -> io::Result<String> {
        let target =
            self.client.session.canonicalize(self.to_server_path(path)).await.map_err(convert_error)?.to_string();
        let relative_path = target.strip_prefix(&self.root_directory).filter(|path| Path::new(path).has_root());
        Ok(relative_path.unwrap_or(path).to_owned())
    }
}

impl Download for File {
    async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        self.read_buf(buffer).await
    }
}

impl Upload for File {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_all(bytes).await
    }

    async fn complete(mut self) -> io::Result<()> {
        self.shutdown().await
    }
}
