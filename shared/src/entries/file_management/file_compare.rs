use crate::steps::prelude::*;

/// Succeeds if two files contain the same bytes.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FILE_COMPARE", name = "File compare", name_zh = "比较文件", family = FileManagement, icon = LuFileDiff)]
pub struct FileCompare {
    /// The entry fails with an error if this path does not exist.
    #[setting(xml = "filename1", required)]
    pub first_file: FilePath,
    /// The entry fails with an error if this path does not exist.
    #[setting(xml = "filename2", required)]
    pub second_file: FilePath,
    /// Add both files to the result files.
    #[setting(xml = "add_filename_result", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for FileCompare {}
