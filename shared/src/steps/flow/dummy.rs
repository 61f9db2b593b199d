use crate::steps::prelude::*;

/// Forwards rows unchanged. It can merge streams of the same layout, or end a stream.
#[derive(Clone, Debug, Step)]
#[step(id = "Dummy", name = "Dummy (do nothing)", name_zh = "空操作 (什么也不做)", family = Flow, icon = LuCircleDashed)]
pub struct Dummy {}

impl StepLogic for Dummy {}
