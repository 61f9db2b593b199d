use crate::steps::prelude::*;

/// Reads the fields and rows of a file that Serialize to file wrote.
#[derive(Clone, Debug, Step)]
#[step(id = "CubeInput", name = "De-serialize from file", name_zh = "Cube 文件输入", family = Input, icon = LuBox)]
#[step(input = None)]
pub struct CubeInput {
    /// The file to read.
    #[setting(xml = "file/name", new = "file", required)]
    pub file: FilePath,
    /// The maximum number of rows to read. 0 means no limit.
    #[setting(new = "0", integer)]
    pub limit: Templated,
    /// Add the file to the result files.
    #[setting(xml = "addfilenameresult", label = "Add to result files")]
    pub add_to_result: bool,
}

impl StepLogic for CubeInput {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        cx.clear_fields(row);
        cx.mark_incomplete();
    }
}
