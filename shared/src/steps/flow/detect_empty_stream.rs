use crate::steps::prelude::*;

/// Outputs one row of nulls if the input is empty, and no rows otherwise.
#[derive(Clone, Debug, Step)]
#[step(id = "DetectEmptyStream", name = "Detect empty stream", name_zh = "检测空流", family = Flow, icon = LuCircleOff)]
#[step(input = Optional)]
pub struct DetectEmptyStream {}

impl StepLogic for DetectEmptyStream {}
