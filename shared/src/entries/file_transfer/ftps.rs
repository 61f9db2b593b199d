//! Entries that download and upload files with FTP over TLS.

use super::ftp::{FtpConnectionSettings, FtpDownloadSettings, FtpGateway, FtpUploadSettings};
use crate::steps::prelude::*;
use crate::steps::utility::mail::TlsMode;

/// Downloads files from an FTPS server. Each local file is created atomically.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FTPS_GET", name = "Get a file with FTPS", name_zh = "FTPS 下载", family = FileTransfer, icon = LuDownload)]
pub struct FtpsGet {
    /// The host name of the server, which its certificate must match.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 990 for implicit TLS, and otherwise 21.
    #[setting(new = "21", integer)]
    pub port: Templated,
    /// How TLS is started. With TLS, both commands and files are encrypted.
    #[setting(new = "AUTH_TLS_FTP_CONNECTION")]
    pub connection_type: FtpsConnectionType,
    pub access: FtpConnectionSettings,

    /// The directory on the server. If empty, the user's initial directory.
    #[setting(section = "Remote files", xml = "FTPSdirectory")]
    pub remote_directory: Templated,
    pub download: FtpDownloadSettings,

    #[setting(section = "Proxy")]
    pub gateway: FtpGateway,
}

/// Uploads the files of a directory to an FTPS server, and stops at the first failure.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FTPS_PUT", name = "Upload files to FTPS", name_zh = "FTPS 上传", family = FileTransfer, icon = LuUpload)]
pub struct FtpsPut {
    /// The host name of the server, which its certificate must match.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 990 for implicit TLS, and otherwise 21.
    #[setting(xml = "serverport", new = "21", integer)]
    pub port: Templated,
    /// How TLS is started. With TLS, both commands and files are encrypted.
    #[setting(new = "AUTH_TLS_FTP_CONNECTION")]
    pub connection_type: FtpsConnectionType,
    pub access: FtpConnectionSettings,

    #[setting(section = "Files")]
    pub upload: FtpUploadSettings,

    #[setting(section = "Proxy")]
    pub gateway: FtpGateway,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum FtpsConnectionType {
    #[choice(code = "FTP_CONNECTION", label = "FTP (unencrypted)")]
    Unencrypted,
    #[choice(code = "AUTH_TLS_FTP_CONNECTION", alias = "AUTH_SSL_FTP_CONNECTION", label = "Explicit TLS (AUTH TLS)")]
    Explicit,
    #[choice(
        code = "IMPLICIT_TLS_WITH_CRYPTED_DATA_FTP_CONNECTION",
        alias = "IMPLICIT_TLS_FTP_CONNECTION",
        alias = "IMPLICIT_SSL_WITH_CRYPTED_DATA_FTP_CONNECTION",
        alias = "IMPLICIT_SSL_FTP_CONNECTION",
        label = "Implicit TLS"
    )]
    Implicit,
}

impl FtpsConnectionType {
    pub fn get_tls_mode(self) -> Option<TlsMode> {
        match self {
            Self::Unencrypted => None,
            Self::Explicit => Some(TlsMode::StartTls),
            Self::Implicit => Some(TlsMode::Implicit),
        }
    }

    /// `path` is the tag of this setting.
    pub(super) fn check_encryption(self, path: &str, cx: &mut CheckContext<'_>) {
        if self == Self::Unencrypted {
            let message = "the password is sent unencrypted; select a \"Connection type\" with TLS";
            cx.report_warning("unencrypted-login", path, message);
        }
    }
}

impl StepLogic for FtpsGet {
    fn check(&self, cx: &mut CheckContext<'_>) {
        self.connection_type.check_encryption("connection_type", cx);
    }
}

impl StepLogic for FtpsPut {
    fn check(&self, cx: &mut CheckContext<'_>) {
        self.connection_type.check_encryption("connection_type", cx);
    }
}
