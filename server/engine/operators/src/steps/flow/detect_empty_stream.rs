use samovar_shared::steps::flow::detect_empty_stream::DetectEmptyStream;

use crate::prelude::*;

impl Operator for DetectEmptyStream {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.set_validates_all_fields(false);
        if cx.peek_input_fields().await?.is_none() {
            let fields = cx.resolve_input_fields(samovar_runtime::Input::MAIN).await?;
            return cx.emit(Batch::new_null(fields, 1)).await;
        }
        while cx.next().await?.is_some() {}
        Ok(())
    }
}
