use crate::steps::prelude::*;

/// Converts the text file that each row names to another character encoding.
#[derive(Clone, Debug, Step)]
#[step(id = "ChangeFileEncoding", name = "Change file encoding", family = Utility, icon = LuLanguages, error_hop)]
pub struct ChangeFileEncoding {
    /// The field that contains the name of the file to read.
    #[setting(xml = "filenamefield", label = "Source file name field", required)]
    pub name_field: InputField,
    /// The encoding of that file. A row whose file has invalid bytes is rejected.
    #[setting(xml = "sourceencoding", new = "UTF-8")]
    pub source_encoding: EncodingName,
    /// The field that contains the name of the file to write. It may be the source file.
    #[setting(xml = "targetfilenamefield", label = "Target file name field", required)]
    pub target_field: InputField,
    /// The encoding to write. A row whose file has an unmappable character is rejected.
    #[setting(xml = "targetencoding", required)]
    pub target_encoding: EncodingName,
    /// Create the target's directory if it does not exist.
    #[setting(xml = "createparentfolder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// Add each source file to the result files.
    #[setting(xml = "addsourceresultfilenames")]
    pub add_source_to_result: bool,
    /// Add each target file to the result files.
    #[setting(xml = "addtargetresultfilenames")]
    pub add_target_to_result: bool,
}

impl StepLogic for ChangeFileEncoding {}
