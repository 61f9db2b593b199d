use crate::entries::common::FilePattern;
use crate::steps::prelude::*;

/// Succeeds if no file is locked. A local file is locked if it cannot be renamed, as on Windows while a program has it
/// open. A missing or remote file is not locked.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "CHECK_FILES_LOCKED", name = "Check files locked", name_zh = "检查文件是否被锁", family = Conditions)]
#[step(icon = LuFileLock)]
pub struct CheckFilesLocked {
    /// Each result row supplies a file or directory and a wildcard, in its first two fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The files to test.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<FilePattern>,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
}

impl StepLogic for CheckFilesLocked {}
