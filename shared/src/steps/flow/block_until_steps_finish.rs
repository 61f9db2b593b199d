use crate::steps::prelude::*;

/// Blocks its rows until other steps have finished.
#[derive(Clone, Debug, Step)]
#[step(id = "BlockUntilStepsFinish", name = "Block this step until steps finish", name_zh = "阻塞数据直到步骤都完成")]
#[step(family = Flow, icon = LuHourglass)]
pub struct BlockUntilStepsFinish {
    /// The steps to wait for.
    #[setting(xml = "steps/step", label = "Wait for", unordered)]
    pub steps: Vec<AwaitedStep>,
}

#[derive(Clone, Debug, Settings)]
pub struct AwaitedStep {
    /// The step to wait for. It must not be downstream of this step.
    #[setting(label = "Step", required)]
    pub name: StepName,
    /// The copy that Kettle waits for. Samovar waits for all copies.
    #[setting(xml = "CopyNr", new = "0", tuning)]
    pub copy: String,
}

impl StepLogic for BlockUntilStepsFinish {}
