use crate::steps::prelude::*;

/// Ends this job with a failure. A parent job continues along its failure hop.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "ABORT", name = "Abort job", name_zh = "中止作业", family = Utility, icon = LuOctagonX)]
pub struct AbortJob {
    /// The message to log.
    pub message: Templated,
}

impl StepLogic for AbortJob {}
