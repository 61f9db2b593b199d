use super::text_file_output::TextFileOutput;
use crate::steps::prelude::*;

/// Writes rows to a text file at `s3://BUCKET/KEY`, and forwards them. It has the settings of Text file output.
#[derive(Clone, Debug, Step)]
#[step(id = "S3FileOutputPlugin", name = "S3 file output", family = Output, icon = LuCloudUpload)]
#[settings(inert = "file/is_command")]
pub struct S3FileOutput {
    /// The file and its format.
    pub output: TextFileOutput,

    /// The access key ID. If it is empty, the credentials of `s3://` URLs apply.
    #[setting(section = "Credentials")]
    pub access_key: Password,
    /// The secret access key.
    pub secret_key: Password,
}

impl StepLogic for S3FileOutput {}
