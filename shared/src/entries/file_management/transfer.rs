//! Entries that copy and move files.

use crate::entries::common::{FileSelection, SuccessCondition, TimestampSuffix};
use crate::steps::prelude::*;

/// The settings shared by Copy files and Move files.
#[derive(Clone, Debug, Settings)]
pub struct Transfers {
    /// Each result row supplies a source, a destination and a wildcard, in its first three fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The sources and their destinations. A missing source is an error.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<Transfer>,
    /// Include the files in subdirectories.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// The destination is the file's new name, not a directory.
    pub destination_is_a_file: bool,
    /// Create the destination's directory if it does not exist.
    #[setting(xml = "create_destination_folder", label = "Create destination folder")]
    pub create_destination_directory: bool,
}

#[derive(Clone, Debug, Settings)]
pub struct Transfer {
    /// The source files.
    pub files: FileSelection,
    /// The destination file or directory.
    #[setting(xml = "destination_filefolder")]
    pub destination: FilePath,
}

/// Copies files. Each destination file is created atomically.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "COPY_FILES", name = "Copy files", name_zh = "复制文件", family = FileManagement, icon = LuCopy)]
pub struct CopyFiles {
    /// The sources and their destinations.
    pub transfers: Transfers,
    /// With subdirectories and no wildcard, also copy empty directories.
    #[setting(xml = "copy_empty_folders", label = "Copy empty folders", new = true)]
    pub copy_empty_directories: bool,
    /// Overwrite existing files. Otherwise they are skipped.
    #[setting(xml = "overwrite_files")]
    pub overwrite: bool,
    /// Delete each file once it is copied.
    #[setting(xml = "remove_source_files")]
    pub remove_sources: bool,
    /// Add the copies to the result files.
    #[setting(xml = "add_result_filesname", label = "Add to result files")]
    pub add_to_result: bool,
}

/// Moves or renames files.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "MOVE_FILES", name = "Move files", name_zh = "移动文件", family = FileManagement, icon = LuFolderInput)]
pub struct MoveFiles {
    /// The sources and their destinations.
    pub transfers: Transfers,
    /// With subdirectories and no wildcard, also move the directories themselves.
    #[setting(xml = "move_empty_folders", label = "Move empty folders", new = true)]
    pub move_empty_directories: bool,
    /// Move the files of subdirectories directly into the destination directory.
    #[setting(xml = "DoNotKeepFolderStructure", label = "Do not keep folder structure")]
    pub flatten: bool,
    /// Dry run: log the moves without performing them.
    pub simulate: bool,
    /// Add the moved files to the result files. As in Kettle, none are added if existing files are skipped or fail.
    #[setting(xml = "add_result_filesname", label = "Add to result files")]
    pub add_to_result: bool,
    /// The timestamp suffix of each file name.
    pub timestamp_suffix: TimestampSuffix,
    /// The action if the destination file already exists.
    #[setting(section = "Existing files", xml = "iffileexists", label = "If destination file exists")]
    pub if_exists: IfExists,
    /// The directory to move the source file to if the destination file exists.
    #[setting(xml = "destinationFolder", when = "if_exists=move_file", required)]
    pub move_to_directory: FilePath,
    /// Create the move-to directory if it does not exist.
    #[setting(xml = "create_move_to_folder", label = "Create move-to directory", when = "if_exists=move_file")]
    pub create_move_to_directory: bool,
    /// In the move-to directory, append a timestamp in a custom format to the file name.
    #[setting(xml = "SpecifyMoveFormat", label = "Specify moved file date format", when = "if_exists=move_file")]
    pub specify_moved_format: bool,
    /// The date mask, such as `_yyyy-MM-dd`.
    #[setting(xml = "moved_date_time_format", when = "if_exists=move_file & specify_moved_format")]
    pub moved_date_format: Mask,
    /// In the move-to directory, append `_yyyyMMdd` to the file name.
    #[setting(xml = "add_moved_date", label = "Add date to moved file", when = "if_exists=move_file")]
    pub add_moved_date: bool,
    /// In the move-to directory, append `_HHmmssSSS` to the file name.
    #[setting(xml = "add_moved_time", label = "Add time to moved file", when = "if_exists=move_file")]
    pub add_moved_time: bool,
    /// Insert the timestamp, or the suffix that makes the name unique, before the extension.
    #[setting(
        xml = "AddMovedDateBeforeExtension",
        label = "Add date before extension",
        when = "if_exists=move_file|unique_name"
    )]
    pub moved_date_before_extension: bool,
    /// The action if the file also exists in the move-to directory.
    #[setting(xml = "ifmovedfileexists", label = "If file exists in move-to directory", when = "if_exists=move_file")]
    pub if_moved_file_exists: IfMovedFileExists,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The file count threshold of the success condition.
    #[setting(xml = "nr_errors_less_than", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum IfExists {
    #[choice(code = "do_nothing")]
    Skip,
    #[choice(code = "overwrite_file")]
    Overwrite,
    #[choice(code = "unique_name")]
    UseUniqueName,
    #[choice(code = "delete_file")]
    DeleteSource,
    #[choice(code = "move_file")]
    MoveToDirectory,
    #[choice(code = "fail")]
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum IfMovedFileExists {
    #[choice(code = "do_nothing")]
    Skip,
    #[choice(code = "overwrite_file")]
    Overwrite,
    #[choice(code = "unique_name")]
    UseUniqueName,
    #[choice(code = "fail")]
    Fail,
}

impl StepLogic for CopyFiles {}

impl StepLogic for MoveFiles {}
