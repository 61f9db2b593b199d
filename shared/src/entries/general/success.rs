use crate::steps::prelude::*;

/// Sets the current result to success. It does not end the job's other branches.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "SUCCESS", name = "Success", name_zh = "成功", family = General, icon = LuCircleCheck)]
pub struct Success {}

impl StepLogic for Success {}
