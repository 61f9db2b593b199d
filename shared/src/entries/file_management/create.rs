//! Entries that create a file or a directory.

use crate::steps::prelude::*;

/// Creates a directory and any missing parent directories.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "CREATE_FOLDER", name = "Create a folder", name_zh = "创建一个目录", family = FileManagement, icon = LuFolderPlus)]
pub struct CreateFolder {
    /// The directory to create.
    #[setting(xml = "foldername", required)]
    pub directory: FilePath,
    /// Follow the failure hops if the path already exists.
    #[setting(xml = "fail_of_folder_exists", label = "Fail if folder exists", new = true)]
    pub fail_if_it_exists: bool,
}

/// Creates an empty file and any missing parent directories. An existing file is not modified.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "CREATE_FILE", name = "Create file", name_zh = "创建文件", family = FileManagement, icon = LuFilePlus)]
pub struct CreateFile {
    /// The file to create.
    #[setting(xml = "filename", required)]
    pub file: FilePath,
    /// Follow the failure hops if the path already exists.
    #[setting(xml = "fail_if_file_exists", label = "Fail if file exists", new = true)]
    pub fail_if_it_exists: bool,
    /// Add the file to the result files.
    #[setting(xml = "add_filename_result", label = "Add to result files")]
    pub add_to_result: bool,
}

/// Writes text to a file.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "WRITE_TO_FILE", name = "Write to file", name_zh = "写入文件", family = FileManagement, icon = LuFilePen)]
pub struct WriteToFile {
    /// The file to write.
    #[setting(xml = "filename", required)]
    pub file: FilePath,
    /// Create the parent directory if it does not exist.
    #[setting(xml = "createParentFolder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// Append to the file instead of overwriting it.
    #[setting(xml = "appendFile")]
    pub append: bool,
    /// The character encoding. If empty, UTF-8.
    pub encoding: EncodingName,
    /// The text. No line ending is added.
    #[setting(language = "text", variables)]
    pub content: Code,
}

impl StepLogic for CreateFolder {}

impl StepLogic for CreateFile {}

impl StepLogic for WriteToFile {}
