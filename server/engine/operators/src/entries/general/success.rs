use samovar_shared::entries::general::success::Success;

use crate::entries::prelude::*;

impl Action for Success {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.result.error_count = 0;
        Ok(true)
    }
}
