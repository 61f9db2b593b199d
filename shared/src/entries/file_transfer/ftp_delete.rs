use super::ftp::{FtpConnectionSettings, FtpGateway, SocksProxy};
use super::ftps::FtpsConnectionType;
use crate::steps::prelude::*;

/// Deletes files in one directory of an FTP, FTPS or SFTP server.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FTP_DELETE", name = "FTP delete", name_zh = "FTP 删除", family = FileTransfer, icon = LuTrash2)]
pub struct FtpDelete {
    /// SSH is SFTP with a private key, an HTTP proxy and a login timeout in seconds. SFTP uses none of these.
    pub protocol: DeleteProtocol,
    /// The host name of the server.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, the protocol's default.
    #[setting(new = "21", integer)]
    pub port: Templated,
    /// How TLS is started.
    #[setting(xml = "ftps_connection_type", new = "AUTH_TLS_FTP_CONNECTION", when = "protocol=FTPS")]
    pub connection_type: FtpsConnectionType,
    pub access: FtpConnectionSettings,
    /// Try a private key before the password.
    #[setting(xml = "publicpublickey", when = "protocol=SSH")]
    pub use_key: bool,
    /// An RSA, ECDSA or Ed25519 key, in OpenSSH's, PEM or PuTTY's format.
    #[setting(xml = "keyfilename", when = "protocol=SSH & use_key", required)]
    pub key_file: FilePath,
    /// The passphrase of the key, if it is encrypted.
    #[setting(xml = "keyfilepass", when = "protocol=SSH & use_key")]
    pub passphrase: Password,

    /// The directory on the server. If empty, the user's initial directory.
    #[setting(section = "Files", xml = "ftpdirectory")]
    pub remote_directory: Templated,
    /// Delete the files whose names are in the first field of the result rows.
    #[setting(xml = "copyprevious", label = "Names from result rows")]
    pub from_rows: bool,
    /// A regular expression that must match the whole file name. If empty, no file is deleted.
    #[setting(when = "!from_rows")]
    pub wildcard: Templated,

    /// The condition under which the entry succeeds although a file cannot be deleted.
    #[setting(section = "Success")]
    pub success_condition: DeleteSuccessCondition,
    /// The file count threshold of the success condition.
    #[setting(
        xml = "nr_limit_success",
        new = "10",
        when = "success_condition!=success_is_all_files_downloaded",
        integer
    )]
    pub limit: Templated,

    /// Connect through the proxy host, which for SSH is an HTTP proxy.
    #[setting(section = "Proxy", xml = "useproxy", label = "Use proxy", when = "protocol=SSH")]
    pub uses_proxy: bool,
    #[setting(when = "protocol!=SFTP")]
    pub gateway: FtpGateway,
    #[setting(when = "protocol=FTP")]
    pub socks: SocksProxy,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum DeleteProtocol {
    #[choice(code = "FTP", label = "FTP")]
    Ftp,
    #[choice(code = "FTPS", label = "FTPS")]
    Ftps,
    #[choice(code = "SFTP", label = "SFTP")]
    Sftp,
    #[choice(code = "SSH", label = "SSH")]
    Ssh,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum DeleteSuccessCondition {
    #[choice(code = "success_is_all_files_downloaded", label = "No errors")]
    NoErrors,
    #[choice(code = "success_when_at_least", label = "Success count at least the limit")]
    MinSuccessCount,
    #[choice(code = "success_if_errors_less", label = "Error count less than the limit")]
    ErrorCountBelowLimit,
}

impl StepLogic for FtpDelete {
    fn check(&self, cx: &mut CheckContext<'_>) {
        if self.protocol == DeleteProtocol::Ftps {
            self.connection_type.check_encryption("ftps_connection_type", cx);
        }
    }
}
