//! Files at `ftp://` and `ftps://` URLs. Transfers are binary.

use std::io;
use std::time::SystemTime;

use samovar_core::error::{StepError, StepResult, fail};
use samovar_shared::steps::utility::mail::TlsMode;
use samovar_shared::support::Protocol;
use samovar_shared::value::Charset;
use suppaftp::list::ListParser;
use suppaftp::tokio::{AsyncRustlsStream, TransferStream};
use suppaftp::{FtpError, Status};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::session::{
    DirectoryEntry, Download, DownloadInfo, MountRequest, Session, Upload, create_not_found_error, create_refusal,
};
use crate::file_system::{FileMetadata, OpenMode};
use crate::network::Network;
use crate::network::ftp::{FtpOptions, FtpSession, accept_empty_listing, is_accepted_by_server};
use crate::network::socket::ClientError;
use crate::network::upload::replace_file;

const IMPLICIT_TLS_PORT: u16 = 990;
/// The reply code for a file that is missing or inaccessible.
const FILE_UNAVAILABLE: u32 = 550;

type DataStream = TransferStream<AsyncRustlsStream>;

pub struct FtpConfig {
    network: Network,
    options: FtpOptions,
    is_home_the_root: bool,
}

pub struct FtpFiles {
    client: FtpSession,
    /// The working directory between requests.
    home_directory: String,
    /// The prefix of every path, without a final slash.
    root_directory: String,
}

/// A permanent negative reply is a refusal. Any other error leaves the session in an unknown state.
fn convert_error(error: FtpError) -> io::Error {
    match &error {
        FtpError::UnexpectedResponse(reply) if reply.body.starts_with(b"5") => create_refusal(error.into_step_error()),
        _ => io::Error::other(error.into_step_error()),
    }
}

/// Parses a line of MLSD. Returns `None` for the directory itself and its parent.
fn parse_listing_line(line: &str) -> Option<DirectoryEntry> {
    let (facts, name) = line.split_once("; ").or_else(|| line.split_once(' '))?;
    let facts = facts.to_ascii_lowercase();
    if facts.contains("type=cdir") || facts.contains("type=pdir") {
        return None;
    }
    let metadata = ListParser::parse_mlsd(line).ok().and_then(|entry| {
        let modified = facts.contains("modify=").then(|| entry.modified());
        let is_complete_file = entry.is_file() && facts.contains("size=");
        let file_metadata = is_complete_file.then(|| FileMetadata::new_file(entry.size() as u64, modified));
        if entry.is_directory() { Some(FileMetadata::new_directory(modified)) } else { file_metadata }
    });
    Some((name.to_owned(), metadata))
}

impl FtpFiles {
    fn to_server_path(&self, path: &str) -> String {
        format!("{}{path}", self.root_directory)
    }

    async fn is_directory(&mut self, server_path: &str) -> Result<bool, FtpError> {
        let is_directory = is_accepted_by_server(self.client.stream.cwd(server_path)).await?;
        if is_directory {
            self.client.stream.cwd(&self.home_directory).await?;
        }
        Ok(is_directory)
    }

    /// Lists the working directory, with NLST if the server lacks MLSD.
    async fn list_entries(&mut self) -> Result<Vec<DirectoryEntry>, FtpError> {
        let stream = &mut self.client.stream;
        match stream.mlsd(None).await {
            Err(FtpError::UnexpectedResponse(reply)) if reply.body.starts_with(b"5") => {
                let names = accept_empty_listing(stream.nlst(None)).await?;
                Ok(names.iter().map(|name| (name.trim_start_matches("./").to_owned(), None)).collect())
            }
            lines => Ok(lines?.iter().filter_map(|line| parse_listing_line(line)).collect()),
        }
    }
}

impl Session for FtpFiles {
    type Config = FtpConfig;
    type Download = DataStream;
    type Upload = DataStream;
    const OPTION_NAMES: &[&str] = &["userDirIsRoot", "passiveMode", "controlEncoding", "ftpsMode"];

    fn read_config(request: &MountRequest) -> StepResult<FtpConfig> {
        let address = request.address;
        let tls_mode = match request.get_option("ftpsMode").map(|mode| mode.to_lowercase()).as_deref() {
            _ if address.protocol == Protocol::Ftp => None,
            None if address.endpoint.port == IMPLICIT_TLS_PORT => Some(TlsMode::Implicit),
            Some("implicit") => Some(TlsMode::Implicit),
            None | Some("explicit") => Some(TlsMode::StartTls),
            Some(mode) => fail!(InvalidSetting, "vfs.ftps.ftpsMode is {mode:?}; use explicit or implicit"),
        };
        let anonymous_login = || ("anonymous".to_owned(), "guest@".to_owned());
        let options = FtpOptions {
            server: address.endpoint.clone(),
            proxy: None,
            credentials: if address.user.is_empty() { anonymous_login() } else { address.get_login() },
            tls_mode,
            name_charset: Charset::from_name(request.get_option("controlEncoding").as_deref().unwrap_or("UTF-8"))?,
            timeout: request.get_timeout()?,
            is_active_mode: !request.get_flag("passiveMode", true),
            is_binary: true,
        };
        let is_home_the_root = request.get_flag("userDirIsRoot", true);
        Ok(FtpConfig { network: request.network.clone(), options, is_home_the_root })
    }

    async fn connect(config: &FtpConfig) -> StepResult<Self> {
        let mut client =
            FtpSession::connect(&config.network, config.options.clone(), &CancellationToken::new()).await?;
        client.set_transfer_type(true).await?;
        let home_directory = client.stream.pwd().await.map_err(|error| StepError::from(convert_error(error)))?;
        let root_directory = if config.is_home_the_root { home_directory.trim_end_matches('/') } else { "" }.to_owned();
        Ok(Self { client, home_directory, root_directory })
    }

    async fn get_metadata(&mut self, path: &str) -> io::Result<FileMetadata> {
        let path = self.to_server_path(path);
        // Some servers answer SIZE for a directory too.
        if self.is_directory(&path).await.map_err(convert_error)? {
            return Ok(FileMetadata::new_directory(None));
        }
        let size = match self.client.stream.size(&path).await {
            Err(FtpError::UnexpectedResponse(reply)) if reply.status.code() == FILE_UNAVAILABLE => {
                return Err(create_not_found_error());
            }
            size => size.map_err(convert_error)?,
        };
        let time = match self.client.stream.mdtm(&path).await {
            Err(FtpError::UnexpectedResponse(_) | FtpError::Protocol(_)) => None,
            time => jiff::tz::Offset::UTC.to_timestamp(time.map_err(convert_error)?).ok(),
        };
        Ok(FileMetadata::new_file(size as u64, time.and_then(|time| SystemTime::try_from(time).ok())))
    }

    /// Offsets are not used, since abandoning a transfer costs a new login.
    async fn start_download(&mut self, path: &str, _offset: u64) -> io::Result<(DataStream, DownloadInfo)> {
        let path = self.to_server_path(path);
        let size = match self.client.stream.size(&path).await {
            Err(FtpError::UnexpectedResponse(_)) => None,
            size => Some(size.map_err(convert_error)? as u64),
        };
        let data_stream = self.client.stream.retr_as_stream(&path).await.map_err(convert_error)?;
        Ok((data_stream, DownloadInfo { size, supports_offsets: false, version: None }))
    }

    async fn list_directory(&mut self, directory: &str) -> io::Result<Vec<DirectoryEntry>> {
        let directory = self.to_server_path(directory);
        self.client.stream.cwd(&directory).await.map_err(convert_error)?;
        let entries = self.list_entries().await;
        self.client.stream.cwd(&self.home_directory).await.and(entries).map_err(convert_error)
    }

    async fn start_upload(&mut self, path: &str, mode: OpenMode, _replaced_path: &str) -> io::Result<DataStream> {
        let path = self.to_server_path(path);
        let data_stream = match mode {
            OpenMode::Replace => self.client.stream.put_with_stream(&path).await,
            OpenMode::Append => self.client.stream.append_with_stream(&path).await,
        };
        data_stream.map_err(convert_error)
    }

    async fn create_directory(&mut self, directory: &str) -> io::Result<()> {
        let directory = self.to_server_path(directory);
        self.client.stream.mkdir(directory).await.map_err(convert_error)
    }

    async fn rename(&mut self, source: &str, target: &str) -> io::Result<()> {
        let [source, target] = [source, target].map(|path| self.to_server_path(path));
        let is_renamed = replace_file(&mut self.client, &source, &target).await.map_err(io::Error::other)?;
        if is_renamed { Ok(()) } else { Err(create_refusal("the server refuses the rename")) }
    }

    async fn remove_file(&mut self, path: &str) -> io::Result<()> {
        let path = self.to_server_path(path);
        self.client.stream.rm(path).await.map_err(convert_error)
    }

    async fn remove_empty_directory(&mut self, directory: &str) -> io::Result<()> {
        let directory = self.to_server_path(directory);
        self.client.stream.rmdir(directory).await.map_err(convert_error)
    }

    async fn set_modified(&mut self, path: &str, time: SystemTime) -> io::Result<()> {
        let time = jiff::Timestamp::try_from(time).map_err(io::Error::other)?;
        let command = format!("MFMT {} {}", time.strftime("%Y%m%d%H%M%S"), self.to_server_path(path));
        self.client.stream.custom_command(command, &[Status::File]).await.map(drop).map_err(convert_error)
    }
}

impl Download for DataStream {
    async fn read_into(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        self.read_buf(buffer).await
    }

    async fn confirm_end(self) -> io::Result<()> {
        self.finish().await.map_err(convert_error)
    }
}

impl Upload for DataStream {
    async fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.write_all(bytes).await
    }

    async fn complete(self) -> io::Result<()> {
        self.finish().await.map_err(convert_error)
    }
}
