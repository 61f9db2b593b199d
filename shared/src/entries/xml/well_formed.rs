use crate::entries::common::{FileSelection, SuccessCondition};
use crate::steps::prelude::*;

/// Succeeds if files are well-formed XML.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "XML_WELL_FORMED", name = "Check if XML file is well formed", name_zh = "检查 XML 文件格式", family = Xml, icon = LuCodeXml)]
pub struct XmlWellFormed {
    /// Each result row supplies a file or directory and a wildcard, in its first two fields.
    #[setting(xml = "arg_from_previous", label = "Copy results to arguments")]
    pub from_rows: bool,
    /// The files to check. A wildcard must match the whole `file://` URL, so start it with `.*`.
    #[setting(xml = "fields/field", when = "!from_rows")]
    pub files: Vec<FileSelection>,
    /// Search subdirectories recursively.
    #[setting(xml = "include_subfolders", label = "Include subfolders")]
    pub include_subdirectories: bool,
    /// Which files are added to the result files.
    #[setting(xml = "resultfilenames", label = "Add to result files")]
    pub add_to_result: ResultFileSelection,
    /// The condition under which the entry succeeds.
    #[setting(section = "Success", xml = "success_condition", label = "Success condition")]
    pub success_condition: SuccessCondition,
    /// The file count threshold of the success condition.
    #[setting(xml = "nr_errors_less_than", new = "10", when = "success_condition!=success_if_no_errors", integer)]
    pub limit: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ResultFileSelection {
    #[choice(code = "all_filenames")]
    All,
    #[choice(code = "only_well_formed_filenames")]
    WellFormed,
    #[choice(code = "only_bad_formed_filenames")]
    Malformed,
}

impl StepLogic for XmlWellFormed {}
