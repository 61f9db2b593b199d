use std::time::Duration;

use samovar_io::network::ftp::{FtpOptions, FtpSession};
use samovar_io::network::socket::{DEFAULT_TIMEOUT, Endpoint};
use samovar_shared::entries::common::TimestampSuffix;
use samovar_shared::entries::file_transfer::ftp::{
    FtpConnectionSettings, FtpDownloadSettings, FtpGateway, FtpGet, FtpPut, FtpUploadSettings, IfLocalFileExists,
    SocksProxy,
};
use samovar_shared::entries::file_transfer::ftps::{FtpsGet, FtpsPut};
use samovar_shared::password;
use samovar_shared::steps::common::ssh::ProxyType;
use samovar_shared::steps::utility::mail::TlsMode;
use samovar_shared::value::Charset;

use super::transfer::{Download, build_local_path, list_directory_files};
use crate::common::network::{build_proxy, join_remote_path};
use crate::entries::file_action::{Wildcards, resolve_directory, resolve_url};
use crate::entries::file_management::names::{UNIQUE_MASK, add_timestamp, find_unique_path, get_current_millis};
use crate::entries::prelude::*;

impl Action for FtpGet {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let target = FtpTarget::new([&self.server, &self.port, &self.remote_directory], &self.access, &self.gateway);
        let target = FtpTarget {
            socks: Some(&self.socks),
            encoding: &self.names.encoding,
            is_binary: self.download.binary,
            ..target
        };
        download_files(&self.download, target, cx).await
    }
}

impl Action for FtpsGet {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let target = FtpTarget::new([&self.server, &self.port, &self.remote_directory], &self.access, &self.gateway);
        let target =
            FtpTarget { tls_mode: self.connection_type.get_tls_mode(), is_binary: self.download.binary, ..target };
        download_files(&self.download, target, cx).await
    }
}

async fn download_files(
    settings: &FtpDownloadSettings,
    target: FtpTarget<'_>,
    cx: &mut EntryContext,
) -> StepResult<bool> {
    cx.result.fetched_file_count = 0;
    let directory = resolve_directory(cx, &settings.target_directory, false)?;
    let wildcards = Wildcards::new(cx, &settings.wildcard, "")?;
    let mut ftp = target.connect(cx).await?;
    let move_directory = (settings.moves && !settings.deletes).then(|| resolve_remote_directory(&settings.move_to, cx));
    if let Some(move_directory) = &move_directory
        && !ftp.has_directory(move_directory).await?
    {
        if !settings.create_directory {
            fail!(
                Request,
                "the remote directory {move_directory:?}, to which the files are to be moved, does not exist"
            );
        }
        ftp.create_directory(move_directory).await?;
    }
    let mut counters = ItemCounters::with_success_condition(settings.success_condition, &settings.limit, cx);
    for name in ftp.list_files().await?.iter().filter(|name| wildcards.is_match(name)) {
        if counters.should_abort() {
            break;
        }
        let result = download_file(settings, &mut ftp, name, &directory, move_directory.as_deref(), cx).await;
        counters.record_result(result, cx)?;
    }
    ftp.close().await;
    counters.success_count = cx.result.fetched_file_count;
    cx.logger().info(format!("Files fetched: {}", counters.success_count));
    counters.evaluate_success(&mut cx.result)
}

async fn download_file(
    entry: &FtpDownloadSettings,
    ftp: &mut FtpSession,
    name: &str,
    directory: &FileUrl,
    move_directory: Option<&str>,
    cx: &mut EntryContext,
) -> StepResult {
    let stamp =
        TimestampSuffix { before_extension: entry.before_extension, ..TimestampSuffix::from(&entry.timestamp_suffix) };
    let mut path = add_timestamp(&build_local_path(directory, name)?, &stamp, get_current_millis(), cx)?;
    if entry.keep_existing && path.try_exists()? {
        match entry.if_exists {
            IfLocalFileExists::Skip => return Ok(()),
            IfLocalFileExists::UseUniqueName => path = find_unique_path(&path, UNIQUE_MASK, true, cx)?,
            IfLocalFileExists::Fail => fail!(FileUnwritable, "{path} already exists"),
        }
    }
    let mut download = Download::begin(name, &path, cx)?;
    let transfer_result = ftp.download(name, &mut download.file).await;
    download.finish(transfer_result, entry.add_to_result, cx)?;
    match move_directory {
        Some(directory) => ftp.rename(name, &join_remote_path(directory, name)).await,
        None if entry.deletes => ftp.delete(name).await,
        None => Ok(()),
    }
}

impl Action for FtpPut {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let target =
            FtpTarget::new([&self.server, &self.port, &self.upload.remote_directory], &self.access, &self.gateway);
        let target = FtpTarget {
            socks: Some(&self.socks),
            encoding: &self.names.encoding,
            is_binary: self.upload.binary,
            ..target
        };
        upload_files(&self.upload, target, cx).await.map(|_| true)
    }
}

impl Action for FtpsPut {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let target =
            FtpTarget::new([&self.server, &self.port, &self.upload.remote_directory], &self.access, &self.gateway);
        let target =
            FtpTarget { tls_mode: self.connection_type.get_tls_mode(), is_binary: self.upload.binary, ..target };
        // Unlike in the FTP entry, a missing directory is an error.
        resolve_directory(cx, &self.upload.local_directory, false)?;
        cx.result.counters.output = upload_files(&self.upload, target, cx).await?;
        Ok(true)
    }
}

/// Returns the number of files sent.
async fn upload_files(settings: &FtpUploadSettings, target: FtpTarget<'_>, cx: &ExecutionContext) -> StepResult<u64> {
    let directory = resolve_url(cx, &settings.local_directory)?;
    let wildcards = Wildcards::new(cx, &settings.wildcard, "")?;
    let mut ftp = target.connect(cx).await?;
    let files = if directory.is_dir() { list_directory_files(&directory, cx)? } else { Vec::new() };
    let mut sent_count = 0;
    for path in &files {
        let name = path.get_file_name();
        if !wildcards.is_match(&name) || settings.keep_existing && ftp.has_file(&name).await? {
            continue;
        }
        ftp.upload(&name, cx.files().open(path)?).await.with_context(|| format!("cannot send {path}"))?;
        sent_count += 1;
        if settings.deletes {
            cx.files().remove(path)?;
        }
    }
    ftp.close().await;
    if !directory.is_dir() {
        cx.logger().notice(format!("Nothing is sent: {directory} is not a directory"));
    }
    cx.logger().info(format!("Files sent: {sent_count}"));
    Ok(sent_count)
}

fn resolve_remote_directory(setting: &str, cx: &ExecutionContext) -> String {
    cx.substitute(setting).replace('\\', "/")
}

/// The unresolved connection settings of an FTP or FTPS entry.
pub struct FtpTarget<'a> {
    /// The host, the port and the directory.
    location: [&'a str; 3],
    access: &'a FtpConnectionSettings,
    gateway: &'a FtpGateway,
    pub socks: Option<&'a SocksProxy>,
    pub tls_mode: Option<TlsMode>,
    encoding: &'a str,
    is_binary: bool,
}

impl<'a> FtpTarget<'a> {
    pub fn new(location: [&'a str; 3], access: &'a FtpConnectionSettings, gateway: &'a FtpGateway) -> Self {
        Self { location, access, gateway, socks: None, tls_mode: None, encoding: "UTF-8", is_binary: true }
    }

    pub async fn connect(&self, cx: &ExecutionContext) -> StepResult<FtpSession> {
        let [host, port, directory] = self.location;
        let access = self.access;
        let default_port = if self.tls_mode == Some(TlsMode::Implicit) { 990 } else { 21 };
        let resolve_password = |setting: &str| {
            let plaintext = password::resolve(setting, cx.variables());
            cx.logger().register_secret(&plaintext);
            plaintext
        };
        let mut server = Endpoint::new(&cx.substitute(host), &cx.substitute(port), default_port)?;
        let mut credentials = (cx.substitute(&access.user), resolve_password(&access.password));
        let gateway = cx.substitute(&self.gateway.proxy_host);
        if !gateway.is_empty() {
            let append_word =
                |base: String, suffix: String| if suffix.is_empty() { base } else { format!("{base} {suffix}") };
            let user = format!("{}@{}", credentials.0, server.host);
            credentials = (
                append_word(user, cx.substitute(&self.gateway.proxy_user)),
                append_word(credentials.1, resolve_password(&self.gateway.proxy_password)),
            );
            server =
                Endpoint::new(&gateway, &cx.substitute(&self.gateway.proxy_port), 21).with_context(|| "the proxy")?;
        }
        let build_socks_proxy = |socks: &SocksProxy| {
            build_proxy(
                ProxyType::Socks,
                [&socks.socks_host, &socks.socks_port, &socks.socks_user, &socks.socks_password],
                cx,
            )
        };
        let options = FtpOptions {
            server,
            credentials,
            tls_mode: self.tls_mode,
            proxy: self.socks.map(build_socks_proxy).transpose()?.flatten(),
            name_charset: Charset::from_name(self.encoding)?,
            timeout: if access.timeout > 0 { Duration::from_millis(access.timeout as u64) } else { DEFAULT_TIMEOUT },
            is_active_mode: access.active,
            is_binary: self.is_binary,
        };
        let mut ftp = FtpSession::connect(cx.io().network(), options, cx.stop_token()).await?;
        let directory = resolve_remote_directory(directory, cx);
        if !directory.is_empty() {
            ftp.change_directory(&directory).await?;
        }
        Ok(ftp)
    }
}
