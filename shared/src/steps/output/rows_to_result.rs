use crate::steps::prelude::*;

/// Copies its rows to the result, for the next job entry or the calling step, and forwards them.
#[derive(Clone, Debug, Step)]
#[step(id = "RowsToResult", name = "Copy rows to result", name_zh = "复制记录到结果", family = Output, icon = LuLogOut)]
pub struct RowsToResult {}

impl StepLogic for RowsToResult {}
