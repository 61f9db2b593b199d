use crate::steps::prelude::*;

/// Returns rows to the Mapping step that runs this transformation.
#[derive(Clone, Debug, Step)]
#[step(id = "MappingOutput", name = "Mapping output specification", name_zh = "映射输出规范", family = Output, icon = LuLogOut)]
pub struct MappingOutput {}

impl StepLogic for MappingOutput {}
