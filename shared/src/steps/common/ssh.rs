//! The settings that the SFTP steps and entries share.

use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum PostUploadAction {
    #[choice(code = "nothing")]
    Keep,
    #[choice(code = "delete")]
    Delete,
    #[choice(code = "move")]
    Move,
}

#[derive(Clone, Debug, Settings)]
pub struct SftpConnectionSettings {
    /// The host name of the server. Its host key is recorded on the first connection and must match on later ones.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 22.
    #[setting(xml = "serverport", new = "22", integer)]
    pub port: Templated,
    /// The user name for authentication.
    #[setting(xml = "username", required)]
    pub user: Templated,
    /// The password for authentication.
    pub password: Password,
    /// Try a private key before the password.
    #[setting(xml = "usekeyfilename")]
    pub use_key: bool,
    /// An RSA, ECDSA or Ed25519 key, in OpenSSH's, PEM or PuTTY's format.
    #[setting(xml = "keyfilename", when = "use_key", required)]
    pub key_file: FilePath,
    /// The passphrase of the key, if it is encrypted.
    #[setting(xml = "keyfilepass", when = "use_key")]
    pub passphrase: Password,
    /// The compression for transfers, if the server supports it.
    pub compression: SshCompression,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SshCompression {
    #[choice(code = "none")]
    None,
    #[choice(code = "zlib", label = "zlib")]
    Zlib,
}

#[derive(Clone, Debug, Settings)]
pub struct SftpProxy {
    /// The proxy host. If empty, no proxy is used.
    #[setting(xml = "proxyHost")]
    pub proxy_host: Templated,
    /// The proxy's protocol.
    #[setting(xml = "proxyType", when = "proxy_host")]
    pub proxy_type: ProxyType,
    /// The proxy port.
    #[setting(xml = "proxyPort", when = "proxy_host", required, integer)]
    pub proxy_port: Templated,
    /// The proxy user name, if the proxy requires authentication.
    #[setting(xml = "proxyUsername", when = "proxy_host")]
    pub proxy_user: Templated,
    /// The proxy password.
    #[setting(xml = "proxyPassword", when = "proxy_host")]
    pub proxy_password: Password,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ProxyType {
    #[choice(code = "HTTP", label = "HTTP")]
    Http,
    #[choice(code = "SOCKS5", label = "SOCKS 5")]
    Socks,
}

impl PostUploadAction {
    /// Older files have the flag `deletes` instead of an action.
    pub fn apply_legacy_flag(self, deletes: bool) -> Self {
        if deletes && self == Self::Keep { Self::Delete } else { self }
    }

    pub fn list_normalized_settings(self) -> Vec<(&'static str, String)> {
        vec![("aftersftpput", self.code().to_owned()), ("remove", "N".to_owned())]
    }
}
