use samovar_shared::steps::output::mapping_output::MappingOutput;

use crate::prelude::*;

impl Operator for MappingOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.forward_input().await
    }
}
