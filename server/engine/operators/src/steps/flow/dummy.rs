use samovar_shared::steps::flow::dummy::Dummy;

use crate::prelude::*;

impl Operator for Dummy {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::FORWARDING
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.forward_input().await
    }
}
