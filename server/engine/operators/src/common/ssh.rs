//! Resolves the connection settings of the steps and entries that use SSH or SFTP.

use samovar_io::network::sftp::{KeyFile, SftpClient, SftpOptions};
use samovar_io::network::socket::{Endpoint, Proxy};
use samovar_runtime::ExecutionContext;
use samovar_shared::password;
use samovar_shared::steps::common::ssh::{SftpConnectionSettings, SftpProxy, SshCompression};

use super::network::build_proxy;
use crate::prelude::*;

/// `key_settings` is the path of a private key and its passphrase.
pub fn build_ssh_options(
    [host, port, user, password]: [&str; 4],
    key_settings: Option<[&str; 2]>,
    proxy: Option<Proxy>,
    cx: &ExecutionContext,
) -> StepResult<SftpOptions> {
    let resolve_password = |setting: &str| password::resolve(setting, cx.variables());
    let read_key_file = |[path, passphrase]: [&str; 2]| {
        let file = cx.files().resolve_url(&cx.substitute(path)).with_context(|| "Key file")?.to_absolute();
        let passphrase = resolve_password(passphrase);
        cx.files().read(&file).map(|content| KeyFile { name: file.to_string(), content, passphrase })
    };
    Ok(SftpOptions {
        server: Endpoint::new(&cx.substitute(host), &cx.substitute(port), 22)?,
        proxy,
        credentials: (cx.substitute(user), resolve_password(password)),
        key: key_settings.map(read_key_file).transpose()?,
        uses_compression: false,
    })
}

pub async fn connect_sftp(
    access: &SftpConnectionSettings,
    proxy: &SftpProxy,
    cx: &ExecutionContext,
) -> StepResult<SftpClient> {
    let mut options = build_ssh_options(
        [&access.server, &access.port, &access.user, &access.password],
        access.use_key.then_some([&*access.key_file, &*access.passphrase]),
        build_proxy(
            proxy.proxy_type,
            [&proxy.proxy_host, &proxy.proxy_port, &proxy.proxy_user, &proxy.proxy_password],
            cx,
        )?,
        cx,
    )?;
    options.uses_compression = access.compression == SshCompression::Zlib;
    SftpClient::connect(cx.io().network(), options, cx.stop_token()).await
}

/// An empty `directory` means the user's initial directory.
pub fn normalize_remote_directory(directory: String) -> String {
    if directory.is_empty() { ".".to_owned() } else { directory }
}
