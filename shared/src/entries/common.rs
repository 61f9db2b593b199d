//! Settings shared by several file entries.

use crate::steps::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SuccessCondition {
    #[choice(code = "success_if_no_errors", label = "No errors")]
    NoErrors,
    #[choice(code = "success_when_at_least", label = "Success count at least the limit")]
    MinSuccessCount,
    #[choice(
        code = "success_if_errors_less",
        alias = "success_if_bad_formed_files_less",
        label = "Error count less than the limit"
    )]
    ErrorCountBelowLimit,
}

#[derive(Clone, Debug, Settings)]
pub struct FilePattern {
    /// A file, or a directory to search.
    #[setting(label = "File or directory")]
    pub name: FilePath,
    /// In a directory: a regular expression for the whole name of a file. If empty, all files.
    #[setting(xml = "filemask")]
    pub wildcard: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct FileSelection {
    /// A file, or a directory to search.
    #[setting(xml = "source_filefolder", label = "File or directory")]
    pub source: FilePath,
    /// In a directory: a regular expression for the whole name of a file. If empty, all files.
    pub wildcard: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct TimestampSuffix {
    /// Append a timestamp in a custom format to each file name.
    #[setting(xml = "SpecifyFormat", label = "Specify date time format")]
    pub uses_format: bool,
    /// The date mask, such as `_yyyy-MM-dd`.
    #[setting(xml = "date_time_format", when = "uses_format")]
    pub date_format: Mask,
    /// Add `_yyyyMMdd` to each name.
    #[setting(when = "!uses_format")]
    pub add_date: bool,
    /// Add `_HHmmssSSS` to each name.
    #[setting(when = "!uses_format")]
    pub add_time: bool,
    /// Insert the timestamp before the file extension instead of after it.
    #[setting(xml = "AddDateBeforeExtension")]
    pub before_extension: bool,
}

/// A [`TimestampSuffix`] with the tags of Zip file and Unzip file, which always insert it before the extension.
#[derive(Clone, Debug, Settings)]
pub struct ArchiveTimestampSuffix {
    /// Append a timestamp in a custom format to the file name.
    #[setting(xml = "SpecifyFormat", label = "Specify date time format")]
    pub uses_format: bool,
    /// The date mask, such as `_yyyy-MM-dd`.
    #[setting(xml = "date_time_format", when = "uses_format")]
    pub date_format: Mask,
    /// Add `_yyyyMMdd` to the name.
    #[setting(xml = "adddate", when = "!uses_format")]
    pub add_date: bool,
    /// Add `_HHmmssSSS` to the name.
    #[setting(xml = "addtime", when = "!uses_format")]
    pub add_time: bool,
}

impl From<&ArchiveTimestampSuffix> for TimestampSuffix {
    fn from(suffix: &ArchiveTimestampSuffix) -> Self {
        let ArchiveTimestampSuffix { uses_format, date_format, add_date, add_time } = suffix.clone();
        Self { uses_format, date_format, add_date, add_time, before_extension: true }
    }
}
