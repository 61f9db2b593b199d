//! Entries that download and upload files with FTP.

use crate::entries::common::{ArchiveTimestampSuffix, SuccessCondition};
use crate::steps::prelude::*;

/// Downloads files from an FTP server. Each local file is created atomically.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FTP", name = "Get a file with FTP", name_zh = "FTP 下载", family = FileTransfer, icon = LuDownload)]
pub struct FtpGet {
    /// The host name of the server.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 21.
    #[setting(new = "21", integer)]
    pub port: Templated,
    pub access: FtpConnectionSettings,
    pub names: FtpNameEncoding,

    /// The directory on the server. If empty, the user's initial directory.
    #[setting(section = "Remote files", xml = "ftpdirectory")]
    pub remote_directory: Templated,
    pub download: FtpDownloadSettings,

    #[setting(section = "Proxy")]
    pub gateway: FtpGateway,
    pub socks: SocksProxy,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum IfLocalFileExists {
    #[choice(code = "ifFileExistsSkip")]
    Skip,
    #[choice(code = "ifFileExistsCreateUniq")]
    UseUniqueName,
    #[choice(code = "ifFileExistsFail")]
    Fail,
}

/// Uploads the files of a directory to an FTP server, and stops at the first failure.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FTP_PUT", name = "Put a file with FTP", name_zh = "FTP 上传", family = FileTransfer, icon = LuUpload)]
pub struct FtpPut {
    /// The host name of the server.
    #[setting(xml = "servername", required)]
    pub server: Templated,
    /// The port. If empty, 21.
    #[setting(xml = "serverport", new = "21", integer)]
    pub port: Templated,
    pub access: FtpConnectionSettings,
    pub names: FtpNameEncoding,

    #[setting(section = "Files")]
    pub upload: FtpUploadSettings,

    #[setting(section = "Proxy")]
    pub gateway: FtpGateway,
    pub socks: SocksProxy,
}

#[derive(Clone, Debug, Settings)]
pub struct FtpConnectionSettings {
    /// The user name for authentication.
    #[setting(xml = "username")]
    pub user: Templated,
    /// The password. Plain FTP sends it unencrypted.
    pub password: Password,
    /// The server connects back to this machine for each transfer.
    #[setting(label = "Active mode")]
    pub active: bool,
    /// The timeout for server responses. If 0, ten minutes.
    #[setting(label = "Timeout (ms)", absent = 10000, new = 0)]
    pub timeout: i64,
}

#[derive(Clone, Debug, Settings)]
pub struct FtpNameEncoding {
    /// The character encoding of file names on the server.
    #[setting(
        xml = "control_encoding",
        label = "Control encoding",
        absent = "US-ASCII",
        new = "UTF-8",
        variables = false
    )]
    pub encoding: EncodingName,
}

#[derive(Clone, Debug, Settings)]
pub struct FtpDownloadSettings {
    /// A regular expression that must match the whole file name. If empty, all files.
    pub wildcard: Templated,
    /// Transfer in binary mode. Otherwise the line endings of text files are converted.
    #[setting(new = true)]
    pub binary: bool,
    /// Delete each file from the server after it has been downloaded successfully.
    #[setting(xml = "remove", label = "Remove files after transfer")]
    pub deletes: bool,
    /// Move each file to another directory on the server after it has been downloaded.
    #[setting(xml = "movefiles", label = "Move files after retrieval", when = "!deletes")]
    pub moves: bool,
    /// The directory to move the files to. A relative path is resolved against the remote directory.
    #[setting(xml = "movetodirectory", when = "!deletes & moves", required)]
    pub move_to: Templated,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createmovefolder", when = "!deletes & moves")]
    pub create_directory: bool,

    /// The local directory to download into. It must exist.
    #[setting(section = "Local files", xml = "targetdirectory", required)]
    pub target_directory: FilePath,
    pub timestamp_suffix: ArchiveTimestampSuffix,
    /// Insert the timestamp before the file extension instead of after it.
    #[setting(xml = "AddDateBeforeExtension")]
    pub before_extension: bool,
    /// Do not overwrite an existing local file.
    #[setting(xml = "only_new", label = "Don't overwrite files")]
    pub keep_existing: bool,
    /// The action if the local file already exists.
    #[setting(xml = "ifFileExists", label = "If file exists", when = "keep_existing")]
    pub if_exists: IfLocalFileExists,
    /// Add the downloaded files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,

    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The file count threshold of the success condition.
    #[setting(xml = "nr_limit", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct FtpUploadSettings {
    /// The directory that contains the files.
    #[setting(xml = "localDirectory", native_path, required)]
    pub local_directory: FilePath,
    /// A regular expression that must match the whole file name. If empty, all files.
    pub wildcard: Templated,
    /// The directory on the server. If empty, the user's initial directory.
    #[setting(xml = "remoteDirectory")]
    pub remote_directory: Templated,
    /// Skip a file if it already exists on the server.
    #[setting(xml = "only_new", label = "Don't overwrite files")]
    pub keep_existing: bool,
    /// Delete each local file after the server has confirmed the upload.
    #[setting(xml = "remove", label = "Remove files after transfer")]
    pub deletes: bool,
    /// Transfer in binary mode. Otherwise the line endings of text files are converted.
    #[setting(new = true)]
    pub binary: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct FtpGateway {
    /// The host of an FTP proxy, which receives the user name `user@server`. If empty, no FTP proxy is used.
    pub proxy_host: Templated,
    /// The port. If empty, 21.
    #[setting(when = "proxy_host", integer)]
    pub proxy_port: Templated,
    /// The proxy user name, if the proxy requires authentication.
    #[setting(xml = "proxy_username", when = "proxy_host")]
    pub proxy_user: Templated,
    /// The proxy password.
    #[setting(when = "proxy_host")]
    pub proxy_password: Password,
}

#[derive(Clone, Debug, Settings)]
pub struct SocksProxy {
    /// The host of a SOCKS 5 proxy. If empty, no SOCKS proxy is used.
    #[setting(xml = "socksproxy_host", label = "SOCKS host")]
    pub socks_host: Templated,
    /// The proxy port.
    #[setting(xml = "socksproxy_port", label = "SOCKS port", new = "1080", when = "socks_host", required, integer)]
    pub socks_port: Templated,
    /// The proxy user name, if the proxy requires authentication.
    #[setting(xml = "socksproxy_username", label = "SOCKS user", when = "socks_host")]
    pub socks_user: Templated,
    /// The proxy password.
    #[setting(xml = "socksproxy_password", label = "SOCKS password", when = "socks_host")]
    pub socks_password: Password,
}

impl StepLogic for FtpGet {}

impl StepLogic for FtpPut {}
