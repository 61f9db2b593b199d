//! Entries that create and extract zip files.

use crate::entries::common::{ArchiveTimestampSuffix, SuccessCondition};
use crate::steps::prelude::*;

/// Compresses a file, or the files of a directory, into a zip file.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "ZIP_FILE", name = "Zip file", name_zh = "Zip 压缩文件", family = FileManagement, icon = LuFileArchive)]
pub struct ZipFile {
    /// Each result row supplies a source, a wildcard, an exclusion and a zip file, in its first four fields.
    #[setting(xml = "isfromprevious", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The number of path components that are stored for a single file. 0 means all.
    #[setting(xml = "stored_source_path_depth", new = "1", when = "from_rows", integer)]
    pub path_depth: Templated,
    /// A file or a directory.
    #[setting(xml = "sourcedirectory", when = "!from_rows", required)]
    pub source: FilePath,
    /// A regular expression that must match the whole file name. With subdirectories it must match the whole path too,
    /// so start it with `.*`.
    #[setting(when = "!from_rows")]
    pub wildcard: Templated,
    /// A regular expression for the files to exclude.
    #[setting(xml = "wildcardexclude", when = "!from_rows")]
    pub exclude: Templated,
    /// Include the files in subdirectories.
    #[setting(xml = "include_subfolders", label = "Include subfolders", new = true)]
    pub include_subdirectories: bool,
    /// The file to write.
    #[setting(section = "Zip file", xml = "zipfilename", when = "!from_rows", required)]
    pub file: FilePath,
    /// The timestamp suffix of the zip file's name.
    pub timestamp_suffix: ArchiveTimestampSuffix,
    /// Create the zip file's directory if it does not exist.
    #[setting(xml = "createparentfolder", label = "Create parent folder")]
    pub create_parent_directory: bool,
    /// The compression level.
    #[setting(xml = "compressionrate", new = "1")]
    pub compression: Compression,
    /// The action if the zip file already exists.
    #[setting(xml = "ifzipfileexists", label = "If file exists", absent = "-1", new = "2")]
    pub if_exists: IfZipExists,
    /// Add the zip file to the result files.
    #[setting(xml = "addfiletoresult", label = "Add to result files")]
    pub add_to_result: bool,
    /// The action on the source files after the zip file is complete.
    #[setting(section = "Post-processing", xml = "afterzip", label = "After zipping")]
    pub source_action: SourceAction,
    /// The directory to move the source files to.
    #[setting(xml = "movetodirectory", when = "source_action=2", required)]
    pub move_to: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createMoveToDirectory", label = "Create move-to directory", when = "source_action=2")]
    pub create_move_directory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Compression {
    #[choice(code = "0", label = "No compression")]
    Stored,
    #[choice(code = "1", label = "Default compression", unknown)]
    Normal,
    #[choice(code = "2")]
    BestCompression,
    #[choice(code = "3")]
    BestSpeed,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum IfZipExists {
    #[choice(code = "0")]
    UseUniqueName,
    #[choice(code = "1")]
    Append,
    #[choice(code = "2")]
    Skip,
    #[choice(code = "3")]
    Fail,
    #[choice(code = "-1", unknown)]
    Overwrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SourceAction {
    #[choice(code = "0")]
    Keep,
    #[choice(code = "1")]
    Delete,
    #[choice(code = "2")]
    Move,
}

/// Extracts zip files into a directory. No entry is written outside that directory.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "UNZIP", name = "Unzip file", name_zh = "解压缩文件", family = FileManagement, icon = LuPackageOpen)]
pub struct Unzip {
    /// Each result row supplies a zip file or directory and a wildcard, in its first two fields.
    #[setting(xml = "isfromprevious", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// A zip file, or a directory of zip files.
    #[setting(xml = "zipfilename", when = "!from_rows", required)]
    pub source: FilePath,
    /// For a directory: a regular expression that must match the whole path of a zip file, so start it with `.*`.
    #[setting(xml = "wildcardSource", when = "!from_rows")]
    pub source_wildcard: Templated,
    /// The directory to extract into.
    #[setting(section = "Unzipped files", xml = "targetdirectory", required)]
    pub target_directory: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "createfolder")]
    pub create_directory: bool,
    /// Extract each zip file into a subdirectory with the zip file's name.
    #[setting(xml = "rootzip", label = "Use zipfile name as root directory")]
    pub uses_subdirectory: bool,
    /// A regular expression that must match the whole URL of a zip entry, so start it with `.*`.
    pub wildcard: Templated,
    /// A regular expression for the zip entries to exclude, matched against the whole URL.
    #[setting(xml = "wildcardexclude")]
    pub exclude: Templated,
    /// The timestamp suffix of each file name.
    pub timestamp_suffix: ArchiveTimestampSuffix,
    /// Use the zip entry's modification time in the file name instead of the current time.
    #[setting(xml = "addOriginalTimestamp", label = "Add original timestamp")]
    pub use_original_time: bool,
    /// Set the modification time of each file to that of its zip entry.
    #[setting(xml = "setOriginalModificationDate")]
    pub keep_modification_time: bool,
    /// The action if the target file already exists.
    #[setting(xml = "iffileexists", label = "If file exists")]
    pub if_exists: IfExtractedFileExists,
    /// Add the extracted files to the result files.
    #[setting(xml = "addfiletoresult", label = "Add to result files")]
    pub add_to_result: bool,
    /// The action on a zip file after it was extracted without errors.
    #[setting(section = "Post-processing", xml = "afterunzip", label = "After extraction")]
    pub source_action: SourceAction,
    /// The directory to move the zip file to.
    #[setting(xml = "movetodirectory", when = "source_action=2", required)]
    pub move_to: FilePath,
    /// Create the destination directory if it does not exist.
    #[setting(xml = "create_move_to_directory", label = "Create move-to directory", when = "source_action=2")]
    pub create_move_directory: bool,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The zip file count threshold of the success condition.
    #[setting(xml = "nr_limit", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum IfExtractedFileExists {
    #[choice(code = "SKIP")]
    Skip,
    #[choice(code = "OVERWRITE")]
    Overwrite,
    #[choice(code = "UNIQ")]
    UseUniqueName,
    #[choice(code = "FAIL")]
    Fail,
    #[choice(code = "OVERWRITE_DIFF_SIZE")]
    OverwriteIfSizeDiffers,
    #[choice(code = "OVERWRITE_EQUAL_SIZE")]
    OverwriteIfSizeIsEqual,
    #[choice(code = "OVERWRITE_ZIP_BIG", label = "Overwrite if zipped file is bigger")]
    OverwriteIfEntryIsLarger,
    #[choice(code = "OVERWRITE_ZIP_BIG_EQUAL", label = "Overwrite if zipped file is bigger or equal")]
    OverwriteUnlessEntryIsSmaller,
    #[choice(code = "OVERWRITE_ZIP_BIG_SMALL", label = "Overwrite if zipped file is smaller")]
    OverwriteIfEntryIsSmaller,
    #[choice(code = "OVERWRITE_ZIP_BIG_SMALL_EQUAL", label = "Overwrite if zipped file is smaller or equal")]
    OverwriteUnlessEntryIsLarger,
}

impl StepLogic for ZipFile {}

impl StepLogic for Unzip {}
