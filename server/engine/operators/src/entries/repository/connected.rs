use samovar_shared::entries::repository::connected::ConnectedToRepository;

use crate::entries::prelude::*;

impl Action for ConnectedToRepository {
    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        if cx.get_repository().is_none() {
            fail!(EntryFailed, "the run has no repository");
        }
        Ok(true)
    }
}
