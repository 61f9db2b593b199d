use crate::steps::prelude::*;

/// Succeeds if two directories contain the same relative paths, or two files contain the same bytes.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "FOLDERS_COMPARE", name = "Compare folders", name_zh = "比较目录", family = FileManagement)]
#[step(icon = LuFolders)]
pub struct DirectoryCompare {
    /// A directory or a file, which must exist.
    #[setting(xml = "filename1", required)]
    pub first_path: FilePath,
    /// The directory or file to compare it with, which must exist.
    #[setting(xml = "filename2", required)]
    pub second_path: FilePath,
    /// Compare subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// The members of the directories to compare.
    #[setting(xml = "compareonly", label = "Compare")]
    pub selection: ComparedMembers,
    /// A regular expression that must match the whole short name of a file or subdirectory.
    #[setting(when = "selection=specify")]
    pub wildcard: Templated,
    /// Files with the same path must have the same size.
    #[setting(xml = "compare_filesize", label = "Compare file size")]
    pub compares_size: bool,
    /// Files with the same path must have the same content.
    #[setting(xml = "compare_filecontent", label = "Compare file content")]
    pub compares_content: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ComparedMembers {
    #[choice(code = "all")]
    All,
    #[choice(code = "only_files")]
    Files,
    #[choice(code = "only_folders")]
    Directories,
    #[choice(code = "specify")]
    MatchingNames,
}

impl StepLogic for DirectoryCompare {}
