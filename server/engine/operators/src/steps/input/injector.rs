use samovar_shared::steps::input::injector::Injector;

use crate::prelude::*;

impl Operator for Injector {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.forward_input().await
    }
}
