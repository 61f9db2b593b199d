use samovar_shared::steps::output::files_to_result::FilesToResult;

use crate::prelude::*;

impl Operator for FilesToResult {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        while let Some(batch) = cx.next().await? {
            let column = find_column_index(batch.fields(), &self.field)?;
            let format = TextFormat::new(&batch.fields()[column], cx.format_settings());
            for name in batch.column(column).iter() {
                let path = cx.files().resolve_url(&format.to_text(&name).unwrap_or_default())?;
                cx.add_result_file(&path, self.kind, "");
            }
            cx.emit(batch).await?;
        }
        Ok(())
    }
}
