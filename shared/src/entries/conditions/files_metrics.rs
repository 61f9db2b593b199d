use super::simple_eval::Comparison;
use crate::entries::common::FileSelection;
use crate::steps::prelude::*;

/// Succeeds if the number or the total size of some files meets a condition.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "EVAL_FILES_METRICS", name = "Evaluate files metrics", name_zh = "计算文件大小或个数", family = Conditions, icon = LuFileDigit)]
pub struct FilesMetrics {
    /// The source of the file names.
    #[setting(xml = "source_files")]
    pub source: Source,
    /// The files to measure.
    #[setting(xml = "fields/field", when = "source=files")]
    pub files: Vec<MetricsSource>,
    /// A regular expression that must match the whole file name.
    #[setting(xml = "result_filenames_wildcard", when = "source=filenamesresult")]
    pub wildcard: Templated,
    /// The field that contains a file or directory.
    #[setting(xml = "result_field_file", when = "source=previousresult", required)]
    pub file_field: Templated,
    /// The field that contains a wildcard.
    #[setting(xml = "result_field_wildcard", when = "source=previousresult")]
    pub wildcard_field: Templated,
    /// The field that contains Y to search subdirectories.
    #[setting(
        xml = "result_field_includesubfolders",
        label = "Include subfolders field",
        when = "source=previousresult"
    )]
    pub subdirectories_field: Templated,
    /// The metric to evaluate.
    #[setting(section = "Success when", xml = "evaluation_type")]
    pub metric: Metric,
    /// The unit of the size values. Each unit is 1,024 times the previous one.
    #[setting(when = "metric=size")]
    pub scale: SizeUnit,
    /// The comparison operator. "Is between" includes both bounds.
    #[setting(xml = "successnumbercondition", new = "greater")]
    pub comparison: Comparison,
    /// The value to compare the metric with.
    #[setting(xml = "comparevalue", when = "comparison!=between")]
    pub value: Templated,
    /// The lower bound.
    #[setting(xml = "minvalue", when = "comparison=between")]
    pub minimum: Templated,
    /// The upper bound.
    #[setting(xml = "maxvalue", when = "comparison=between")]
    pub maximum: Templated,
}

#[derive(Clone, Debug, Settings)]
pub struct MetricsSource {
    /// The files to measure.
    pub files: FileSelection,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subFolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Source {
    #[choice(code = "files")]
    List,
    #[choice(code = "filenamesresult")]
    ResultFiles,
    #[choice(code = "previousresult")]
    ResultRows,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Metric {
    #[choice(code = "size")]
    Size,
    #[choice(code = "count")]
    Count,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum SizeUnit {
    #[choice(code = "bytes")]
    Bytes,
    #[choice(code = "kbytes")]
    Kilobytes,
    #[choice(code = "mbytes")]
    Megabytes,
    #[choice(code = "gbytes")]
    Gigabytes,
}

impl StepLogic for FilesMetrics {}
