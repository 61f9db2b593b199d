use crate::steps::prelude::*;

/// Adds the files that a field names to the result, for subsequent entries to mail, move or delete.
#[derive(Clone, Debug, Step)]
#[step(id = "FilesToResult", name = "Set files in result", name_zh = "复制文件到结果", family = Output, icon = LuFileOutput)]
pub struct FilesToResult {
    /// The field that contains each file's path.
    #[setting(xml = "filename_field", label = "File name field", required)]
    pub field: InputField,
    /// The file type, by which the Mail entry selects attachments.
    #[setting(xml = "file_type", label = "File type")]
    pub kind: FileKind,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Choice)]
pub enum FileKind {
    #[default]
    #[choice(code = "GENERAL")]
    General,
    #[choice(code = "LOG")]
    Log,
    #[choice(code = "ERRORLINE")]
    ErrorLine,
    #[choice(code = "ERROR")]
    Error,
    #[choice(code = "WARNING")]
    Warning,
}

impl StepLogic for FilesToResult {}
