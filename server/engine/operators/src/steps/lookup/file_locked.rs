use samovar_formats::text::TextColumn;
use samovar_io::run_blocking_in_place;
use samovar_shared::steps::lookup::file_locked::FileLocked;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::prelude::*;

impl Operator for FileLocked {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.result_field.is_empty() {
            fail!(InvalidSetting, "Result field is empty");
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let names = TextColumn::from_name(&input, &self.name_field, cx.format_settings())?;
        let fields = cx.build_output_fields(self, &input);
        while let Some(batch) = cx.next().await? {
            let mut rejects = Rejects::default();
            let test_row = |row| {
                let name = names.get_text(&batch, row).filter(|name| !name.is_empty())?;
                let reject =
                    |cause| rejects.add(row, RowError::new("FileLocked001", cause).with_fields(&self.result_field));
                let path = cx.files().resolve_url(&name).map_err(reject).ok()?;
                if self.add_to_result {
                    cx.add_result_file(&path, FileKind::General, "File was checked by a Check if file is locked step");
                }
                Some(cx.files().is_locked(&path))
            };
            let results = run_blocking_in_place(|| {
                (0..batch.len()).map(test_row).map(|is_locked| Some(is_locked == Some(true))).collect()
            });
            let output = batch.extend(&fields, [Values::Boolean(results).into()]);
            cx.emit_processed(ProcessedBatch::new(batch, output, rejects)).await?;
        }
        Ok(())
    }
}
