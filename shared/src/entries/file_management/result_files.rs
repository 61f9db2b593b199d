//! Entries that work on the result files.

use crate::entries::common::{FilePattern, SuccessCondition, TimestampSuffix};
use crate::steps::prelude::*;

/// Adds files to the result, for subsequent entries to mail, move or delete.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "ADD_RESULT_FILENAMES", name = "Add filenames to result", name_zh = "添加文件到结果文件中", family = FileManagement, icon = LuListPlus)]
pub struct AddResultFiles {
    /// Each result row supplies a file or directory and a wildcard, in its first two fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The files to add. A missing file is an error.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<FilePattern>,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// Clear the result files first.
    #[setting(xml = "delete_all_before", label = "Clear result files")]
    pub clear_first: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct NameFilter {
    /// Filter the result files by name.
    #[setting(xml = "specify_wildcard", label = "Limit by wildcard")]
    pub is_enabled: bool,
    /// A regular expression that must match the whole name of a file to include.
    #[setting(when = "is_enabled")]
    pub wildcard: Templated,
    /// A regular expression that must match the whole name of a file to exclude.
    #[setting(xml = "wildcardexclude", when = "is_enabled")]
    pub exclude: Templated,
}

/// Removes files from the result files. The files on disk are not deleted.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "DELETE_RESULT_FILENAMES", name = "Delete filenames from result", name_zh = "从结果文件中删除文件", family = FileManagement, icon = LuListMinus)]
#[settings(inert = "foldername")]
pub struct DeleteResultFiles {
    /// Selects the result files by name.
    pub filter: NameFilter,
}

/// Copies, moves or deletes the result files.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "COPY_MOVE_RESULT_FILENAMES", name = "Process result filenames", name_zh = "复制/移动结果文件", family = FileManagement, icon = LuFileStack)]
#[settings(inert = "foldername")]
pub struct ProcessResultFiles {
    /// The operation to apply to each file.
    #[setting(xml = "action", new = "copy")]
    pub operation: Operation,
    /// Selects the result files by name.
    pub filter: NameFilter,
    /// The destination directory.
    #[setting(section = "Destination", xml = "destination_folder", when = "operation!=delete", required)]
    pub destination_directory: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "CreateDestinationFolder", when = "operation!=delete")]
    pub create_directory: bool,
    /// Overwrite existing files. Otherwise they are skipped.
    #[setting(xml = "OverwriteFile", when = "operation!=delete")]
    pub overwrite: bool,
    /// Remove the source paths from the result files.
    #[setting(
        xml = "RemovedSourceFilename",
        label = "Remove source filenames from result",
        new = true,
        when = "operation!=delete"
    )]
    pub remove_old_names: bool,
    /// Add the destination paths to the result files.
    #[setting(
        xml = "AddDestinationFilename",
        label = "Add destination filename to result",
        new = true,
        when = "operation!=delete"
    )]
    pub add_new_names: bool,
    /// The timestamp suffix of each file name.
    pub timestamp_suffix: TimestampSuffix,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The file count threshold of the success condition.
    #[setting(xml = "nr_errors_less_than", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Operation {
    #[choice(code = "copy")]
    Copy,
    #[choice(code = "move")]
    Move,
    #[choice(code = "delete")]
    Delete,
}

impl StepLogic for AddResultFiles {}

impl StepLogic for DeleteResultFiles {}

impl StepLogic for ProcessResultFiles {}
