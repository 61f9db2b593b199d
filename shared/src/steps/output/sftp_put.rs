use crate::steps::common::ssh::{PostUploadAction, SftpConnectionSettings, SftpProxy};
use crate::steps::prelude::*;

/// Uploads a file, or the content of a field, to an SFTP server for each row, and forwards the row.
#[derive(Clone, Debug, Step)]
#[step(id = "SFTPPut", name = "SFTP put", family = Output, icon = LuUpload, error_hop)]
pub struct SftpPut {
    pub access: SftpConnectionSettings,

    /// The field that contains the path of the local file, or the content.
    #[setting(section = "Files", xml = "sourceFileFieldName", variables, required)]
    pub source_field: InputField,
    /// The source field contains the content to upload instead of a path.
    #[setting(xml = "inputIsStream", label = "Input is a stream")]
    pub source_is_content: bool,
    /// The field that contains the directory on the server. An empty value means the user's initial directory.
    #[setting(xml = "remoteDirectoryFieldName", variables, required)]
    pub remote_directory_field: InputField,
    /// Create the remote directory and any missing parent directories.
    #[setting(xml = "createRemoteFolder")]
    pub create_remote_directory: bool,
    /// The field that contains the name of the remote file. An uploaded file keeps its own name.
    #[setting(xml = "remoteFilenameFieldName", when = "source_is_content", variables, required)]
    pub remote_name_field: InputField,
    /// The action on a local file after the server has confirmed the upload.
    #[setting(xml = "aftersftpput", label = "After SFTP put", when = "!source_is_content")]
    pub post_upload_action: PostUploadAction,
    /// The legacy flag for deleting a local file after the upload.
    #[setting(xml = "remove", label = "Remove files after transfer", when = "deletes & post_upload_action=nothing")]
    pub deletes: bool,
    /// The field that contains the directory to move the local file to.
    #[setting(
        xml = "destinationfolderFieldName",
        when = "!source_is_content & post_upload_action=move",
        variables,
        required
    )]
    pub destination_field: InputField,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createdestinationfolder", when = "!source_is_content & post_upload_action=move")]
    pub create_directory: bool,
    /// Add the uploaded files to the result files.
    #[setting(
        xml = "addFilenameResut",
        label = "Add to result files",
        when = "!source_is_content & post_upload_action=nothing"
    )]
    pub add_to_result: bool,

    #[setting(section = "Proxy")]
    pub proxy: SftpProxy,
}

impl StepLogic for SftpPut {
    fn list_normalized_settings(&self) -> Vec<(&'static str, String)> {
        self.post_upload_action.apply_legacy_flag(self.deletes).list_normalized_settings()
    }
}
