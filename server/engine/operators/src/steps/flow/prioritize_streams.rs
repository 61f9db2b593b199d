use samovar_shared::steps::flow::prioritize_streams::PrioritizeStreams;

use super::append::append_streams;
use crate::prelude::*;

impl Operator for PrioritizeStreams {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.steps.is_empty() {
            fail!(InvalidSetting, "name at least one step to read");
        }
        append_streams(cx, &self.steps).await
    }
}
