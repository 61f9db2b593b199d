use crate::steps::prelude::*;

/// Writes rows with their field metadata to a compressed binary file, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "CubeOutput", name = "Serialize to file", name_zh = "Cube输出", family = Output, icon = LuBox)]
pub struct CubeOutput {
    /// The file to create or replace. Its directory must exist.
    #[setting(xml = "file/name", new = "file.cube", required)]
    pub file: FilePath,
    /// Add the file to the result files.
    #[setting(xml = "file/add_to_result_filenames", label = "Add to result files")]
    pub add_to_result: bool,
    /// Do not create or replace the file until the first row arrives.
    #[setting(xml = "file/do_not_open_newfile_init", label = "Do not create file at start")]
    pub defer_creation: bool,
}

impl StepLogic for CubeOutput {}
