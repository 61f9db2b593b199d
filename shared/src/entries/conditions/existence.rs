//! Entries that test whether files exist.

use crate::steps::prelude::*;

/// Succeeds if a file or directory exists and can be read.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FILE_EXISTS", name = "File exists", name_zh = "检查一个文件是否存在", family = Conditions, icon = LuFileSearch)]
pub struct FileExists {
    /// The file or directory.
    #[setting(xml = "filename", required)]
    pub file: FilePath,
}

/// Succeeds if all the listed files and directories exist and can be read.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FILES_EXIST", name = "Checks if files exist", name_zh = "检查多个文件是否存在", family = Conditions, icon = LuFiles)]
#[settings(inert = "filename")]
pub struct FilesExist {
    /// The files or directories.
    #[setting(xml = "fields/field", item = "name", item_label = "File or directory")]
    pub files: Vec<FilePath>,
}

/// Succeeds if a directory contains no files. Subdirectories do not count as files.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FOLDER_IS_EMPTY", name = "Check if a folder is empty", name_zh = "检查目录是否为空", family = Conditions, icon = LuFolderSearch)]
pub struct FolderIsEmpty {
    /// The entry fails with an error if this path does not exist.
    #[setting(xml = "foldername", required)]
    pub directory: FilePath,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// Count only the files that match a wildcard.
    #[setting(xml = "specify_wildcard", label = "Limit search")]
    pub uses_wildcard: bool,
    /// A regular expression that must match the whole file name.
    #[setting(when = "uses_wildcard")]
    pub wildcard: Templated,
}

impl StepLogic for FileExists {}

impl StepLogic for FilesExist {}

impl StepLogic for FolderIsEmpty {}
