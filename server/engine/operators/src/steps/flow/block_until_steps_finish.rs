use samovar_shared::steps::flow::block_until_steps_finish::BlockUntilStepsFinish;

use crate::prelude::*;

impl Operator for BlockUntilStepsFinish {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.steps.is_empty() {
            fail!(InvalidSetting, "name at least one step to wait for");
        }
        for step in &self.steps {
            cx.wait_for_step(&step.name).await?;
        }
        cx.forward_input().await
    }
}
