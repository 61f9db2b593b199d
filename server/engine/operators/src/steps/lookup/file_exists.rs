use samovar_shared::steps::lookup::file_exists::FileExists;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::prelude::*;

impl Operator for FileExists {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        if self.result_field.is_empty() {
            fail!(InvalidSetting, "Result field is empty");
        }
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let column_index = find_column_index(&input, &self.name_field)?;
        let fields = cx.build_output_fields(self, &input);
        let format = TextFormat::new(&input[column_index], cx.format_settings());
        while let Some(batch) = cx.next().await? {
            let mut rejects = Rejects::default();
            let mut kinds = Vec::with_capacity(batch.len());
            for (row, name) in batch.column(column_index).iter().enumerate() {
                let path =
                    format.to_text(&name).filter(|name| !name.is_empty()).map(|name| cx.files().resolve_url(&name));
                let file =
                    path.map(|path| path.and_then(|path| Ok(path.find_metadata()?.map(|metadata| (path, metadata)))));
                let file = file.unwrap_or(Ok(None)).unwrap_or_else(|cause| {
                    rejects.add(row, RowError::new("FileExistsO01", cause).with_fields(&self.result_field));
                    None
                });
                let is_directory = file.as_ref().map(|(_, metadata)| metadata.is_dir());
                if let Some((path, _)) = file.filter(|_| self.add_to_result && is_directory == Some(false)) {
                    cx.add_result_file(&path, FileKind::General, "File was checked by a file exists step");
                }
                kinds.push(is_directory.map(|is_directory| if is_directory { "folder" } else { "file" }));
            }
            let exists = Values::Boolean(kinds.iter().map(|kind| Some(kind.is_some())).collect());
            let added_columns = [exists, Values::String(kinds.into_iter().collect())].map(Column::from);
            let output = batch.extend(&fields, added_columns.into_iter().take(fields.len() - input.len()));
            cx.emit_processed(ProcessedBatch::new(batch, output, rejects)).await?;
        }
        Ok(())
    }
}
