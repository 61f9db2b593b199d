//! Entries that delete files and directories.

use crate::entries::common::{FilePattern, SuccessCondition};
use crate::steps::prelude::*;

/// Deletes one file.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DELETE_FILE", name = "Delete file", name_zh = "删除一个文件", family = FileManagement, icon = LuFileX)]
pub struct DeleteFile {
    /// A file, or an empty directory.
    #[setting(xml = "filename", required)]
    pub file: FilePath,
    /// Follow the failure hops if the file does not exist.
    #[setting(xml = "fail_if_file_not_exists")]
    pub fail_if_missing: bool,
}

/// Deletes files, but not directories. A missing file is not an error.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DELETE_FILES", name = "Delete files", name_zh = "删除多个文件", family = FileManagement, icon = LuTrash)]
pub struct DeleteFiles {
    /// Each result row supplies a file or directory and a wildcard, in its first two fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The files to delete.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<FilePattern>,
    /// Also delete files in subdirectories. Symbolic links to directories are not followed.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
}

/// Deletes directories recursively. A missing directory is not an error.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DELETE_FOLDERS", name = "Delete folders", name_zh = "删除目录", family = FileManagement, icon = LuFolderX)]
pub struct DeleteFolders {
    /// Each result row supplies a directory, in its first field.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The directories to delete. For a symbolic link, the link is deleted and its target is not.
    #[setting(xml = "fields/field", item = "name", item_label = "Directory", when = "!from_rows")]
    pub directories: Vec<FilePath>,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The directory count threshold of the success condition.
    #[setting(xml = "limit_folders", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

impl StepLogic for DeleteFile {}

impl StepLogic for DeleteFiles {}

impl StepLogic for DeleteFolders {}
