use samovar_shared::entries::utility::abort_job::AbortJob;

use crate::entries::prelude::*;

impl Action for AbortJob {
    const INHERITS_ERROR_COUNT: bool = true;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        cx.stop_job();
        let message = cx.substitute(&self.message);
        fail!(Abort, "{}", if message.is_empty() { "the job was aborted" } else { &message })
    }
}
