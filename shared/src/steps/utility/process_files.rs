use crate::steps::prelude::*;

/// Copies, moves or deletes the file that each row names.
#[derive(Clone, Debug, Step)]
#[step(id = "ProcessFiles", name = "Process files", name_zh = "处理文件", family = Utility, icon = LuFiles, error_hop)]
pub struct ProcessFiles {
    /// The operation to apply to each file.
    #[setting(xml = "operation_type")]
    pub operation: FileOperation,
    /// The field that contains the file's name.
    #[setting(xml = "sourcefilenamefield", required)]
    pub source_field: InputField,
    /// The field that contains the target file name.
    #[setting(xml = "targetfilenamefield", when = "operation!=delete", required)]
    pub target_field: InputField,
    /// Overwrite an existing target file. If off, neither file is changed.
    #[setting(xml = "overwritetargetfile", when = "operation!=delete")]
    pub overwrite: bool,
    /// Create the new file's directory if it does not exist.
    #[setting(xml = "createparentfolder", label = "Create parent folder", when = "operation!=delete")]
    pub create_parent_directory: bool,
    /// Add each copy to the result files.
    #[setting(xml = "addresultfilenames", label = "Add to result files", when = "operation!=delete")]
    pub add_to_result: bool,
    /// Dry run: validate each row without changing any file.
    #[setting(new = true)]
    pub simulate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Choice)]
pub enum FileOperation {
    #[choice(code = "copy")]
    Copy,
    #[choice(code = "move")]
    Move,
    #[choice(code = "delete")]
    Delete,
}

impl StepLogic for ProcessFiles {}
