//! Entries that download and upload files with SFTP.

use crate::steps::common::ssh::{PostUploadAction, SftpConnectionSettings, SftpProxy};
use crate::steps::prelude::*;

/// Downloads files from an SFTP server, and stops at the first failure. Each local file is created atomically.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SFTP", name = "Get a file with SFTP", name_zh = "SFTP 下载", family = FileTransfer, icon = LuDownload)]
pub struct SftpGet {
    pub access: SftpConnectionSettings,

    /// The directory on the server. If empty, the user's initial directory.
    #[setting(section = "Files", xml = "sftpdirectory")]
    pub remote_directory: Templated,
    /// Download the files whose names are in the first field of the result rows.
    #[setting(xml = "copyprevious", label = "Names from result rows")]
    pub from_rows: bool,
    /// A regular expression that must match the whole file name. If empty, all files.
    #[setting(when = "!from_rows")]
    pub wildcard: Templated,
    /// Delete each file from the server after it has been downloaded successfully.
    #[setting(xml = "remove", label = "Remove files after transfer")]
    pub deletes: bool,
    /// The local directory to download into. Existing files are overwritten.
    #[setting(xml = "targetdirectory", required)]
    pub target_directory: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createtargetfolder")]
    pub create_target_directory: bool,
    /// Add the downloaded files to the result files.
    #[setting(xml = "isaddresult", label = "Add to result files", absent = true)]
    pub add_to_result: bool,

    #[setting(section = "Proxy")]
    pub proxy: SftpProxy,
}

/// Uploads files to an SFTP server, and stops at the first failure.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SFTPPUT", name = "Put a file with SFTP", name_zh = "SFTP 上传", family = FileTransfer, icon = LuUpload)]
pub struct SftpPut {
    pub access: SftpConnectionSettings,

    /// Upload the files whose paths are in the first field of the result rows.
    #[setting(section = "Files", xml = "copyprevious", label = "Paths from result rows")]
    pub from_rows: bool,
    /// Upload the result files.
    #[setting(xml = "copypreviousfiles", label = "Upload result files")]
    pub from_result: bool,
    /// The directory that contains the files.
    #[setting(xml = "localdirectory", when = "!from_rows & !from_result", required)]
    pub local_directory: FilePath,
    /// A regular expression that must match the whole file name. If empty, all files.
    #[setting(when = "!from_rows & !from_result")]
    pub wildcard: Templated,
    /// Succeed even if there are no source files at all, regardless of the wildcard.
    #[setting(xml = "successWhenNoFile", label = "Success when no file")]
    pub allows_no_files: bool,
    /// The directory on the server. If empty, the user's initial directory.
    #[setting(xml = "sftpdirectory")]
    pub remote_directory: Templated,
    /// Create the remote directory and any missing parent directories.
    #[setting(xml = "createRemoteFolder")]
    pub create_remote_directory: bool,
    /// The action on a local file after the server has confirmed the upload.
    #[setting(xml = "aftersftpput", label = "After SFTP put")]
    pub post_upload_action: PostUploadAction,
    /// The legacy flag for deleting a local file after the upload.
    #[setting(xml = "remove", label = "Remove files after transfer", when = "deletes & post_upload_action=nothing")]
    pub deletes: bool,
    /// The directory to move the local file to.
    #[setting(xml = "destinationfolder", when = "post_upload_action=move", required)]
    pub move_to: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createdestinationfolder", when = "post_upload_action=move")]
    pub create_directory: bool,
    /// Add the uploaded files to the result files.
    #[setting(xml = "addFilenameResut", label = "Add to result files", when = "post_upload_action=nothing")]
    pub add_to_result: bool,

    #[setting(section = "Proxy")]
    pub proxy: SftpProxy,
}

impl StepLogic for SftpGet {}

impl StepLogic for SftpPut {
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        self.post_upload_action.apply_legacy_flag(self.deletes).list_normalized_settings()
    }
}
