use crate::entries::common::FileSelection;
use crate::steps::prelude::*;

/// Converts the line endings of files in place, between CRLF and LF.
#[derive(Clone, Debug, Step)]
#[step(
    entry,
    id = "DOS_UNIX_CONVERTER",
    name = "Convert file between Windows and Unix",
    name_zh = "DOS和UNIX之间的文本转换"
)]
#[step(family = FileManagement, icon = LuCornerDownLeft)]
pub struct ConvertLineEndings {
    /// Each result row supplies a file or directory, a wildcard and a conversion, in its first three fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The files to convert. A wildcard must match a file's whole URL, so start it with `.*`.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<ConvertedFiles>,
    /// Also convert the files in subdirectories.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// Which files are added to the result files.
    #[setting(xml = "resultfilenames", label = "Add to result files", new = "all_filenames")]
    pub add_to_result: ConvertedFileSelection,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success")]
    pub success_condition: ConversionSuccess,
    /// The file count threshold of the success condition.
    #[setting(xml = "nr_errors_less_than", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct ConvertedFiles {
    pub selection: FileSelection,
    /// The direction. Guess converts a file in which every line ends with CRLF to LF, and any other file to CRLF.
    #[setting(xml = "ConversionType")]
    pub conversion: LineEndingConversion,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum LineEndingConversion {
    #[choice(code = "guess")]
    Guess,
    #[choice(code = "dostounix", label = "Windows to Unix")]
    ToUnix,
    #[choice(code = "unixtodos", label = "Unix to Windows")]
    ToWindows,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ConvertedFileSelection {
    #[choice(code = "nothing")]
    None,
    #[choice(code = "all_filenames")]
    All,
    #[choice(code = "only_processed_filenames")]
    Converted,
    #[choice(code = "only_error_filenames")]
    Failed,
}

/// Kettle spells the last code differently from that of [`SuccessCondition`](crate::entries::common::SuccessCondition).
#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ConversionSuccess {
    #[choice(code = "success_if_no_errors")]
    NoErrors,
    #[choice(code = "success_when_at_least", label = "Converted files at least the limit")]
    MinConvertedCount,
    #[choice(code = "success_if_error_files_less", label = "Failed files less than the limit")]
    FailedCountBelowLimit,
}

impl StepLogic for ConvertLineEndings {}
