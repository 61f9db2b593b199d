//! Shared code of the steps that process one file at a time and build their output row by row.

use std::collections::VecDeque;

use samovar_formats::text::TextColumn;
use samovar_shared::steps::StepLogic;
use samovar_shared::steps::common::files::{FileAttribute, FileAttributeFields, FileNameAndRowNumberFields};

use crate::common::file_attributes::get_file_attribute;
use crate::prelude::*;

/// The size at which a batch of rows that contain whole files is emitted.
const MAX_BATCH_BYTES: usize = 4 << 20;

/// Returns the text of `field` in the single-row batch `row`.
pub fn get_field_text(cx: &StepContext, row: &Batch, field: &str) -> StepResult<String> {
    let column_index = find_column_index(row.fields(), field)?;
    Ok(TextFormat::new(&row.fields()[column_index], cx.format_settings())
        .format(&row.column(column_index).get(0))
        .unwrap_or_default())
}

/// Reads the file names in `field` of all rows from the step `step_name`.
pub async fn read_input_paths(cx: &mut StepContext, step_name: &str, field: &str) -> StepResult<Vec<FileUrl>> {
    let input = cx.find_input(step_name)?;
    let mut files = Vec::new();
    while let Some(batch) = cx.next_from(input).await? {
        let names = TextColumn::from_name(batch.fields(), field, cx.format_settings())?;
        for row in 0..batch.len() {
            files.push(cx.files().resolve_url(&names.get_text(&batch, row).unwrap_or_default())?);
        }
    }
    Ok(files)
}

/// The values for [`FileNameAndRowNumberFields::append_fields`].
pub fn build_name_and_number_values(
    settings: &FileNameAndRowNumberFields,
    path: &FileUrl,
    row_number: i64,
) -> impl Iterator<Item = Value<'static>> + use<> {
    let name = settings.has_filename().then(|| get_file_attribute(path, FileAttribute::Path));
    name.into_iter().chain(settings.has_row_number().then_some(row_number.into()))
}

/// The values for [`FileAttributeFields::append_fields`].
pub fn build_attribute_values(fields: &FileAttributeFields, path: &FileUrl) -> Vec<Value<'static>> {
    fields.iter_selected_attributes().map(|(attribute, _)| get_file_attribute(path, attribute)).collect()
}

/// Iterates over the input rows, and collects output rows that start with the current input row's values.
pub struct FileRows {
    pub fields: Arc<Fields>,
    /// The current input row, or a row with no fields.
    pub row: Batch,
    pending_rows: VecDeque<Batch>,
    /// The files to process, or `None` if input rows supply the file names.
    configured_paths: Option<std::vec::IntoIter<FileUrl>>,
    output: BatchBuilder,
    buffered_bytes: usize,
}

impl FileRows {
    /// Returns `None` if input rows supply the file names and no rows arrive.
    pub async fn start(
        cx: &mut StepContext,
        step: &dyn StepLogic,
        configured_paths: Option<Vec<FileUrl>>,
    ) -> StepResult<Option<Self>> {
        cx.wait_for_start().await?;
        let input = if configured_paths.is_some() { Some(Arc::default()) } else { cx.peek_input_fields().await? };
        Ok(input.map(|input| cx.build_output_fields(step, &input)).map(|fields| Self {
            output: BatchBuilder::new(fields.clone()),
            fields,
            row: Batch::without_fields(1),
            pending_rows: VecDeque::new(),
            configured_paths: configured_paths.map(Vec::into_iter),
            buffered_bytes: 0,
        }))
    }

    /// Returns the first `field_count` fields that the step adds.
    pub fn get_added_fields(&self, field_count: usize) -> &[Field] {
        &self.fields[self.row.fields().len()..][..field_count]
    }

    pub async fn next_row(&mut self, cx: &mut StepContext) -> StepResult<bool> {
        if self.pending_rows.is_empty() {
            self.flush(cx).await?;
            self.pending_rows.extend(cx.next().await?.iter().flat_map(|batch| batch.chunks(1)));
        }
        Ok(self.pending_rows.pop_front().map(|row| self.row = row).is_some())
    }

    /// Returns the next configured file, or the path in `field` of the next input row.
    pub async fn next_file(&mut self, cx: &mut StepContext, field: &str) -> StepResult<Option<FileUrl>> {
        cx.wait_for_start().await?;
        if let Some(configured_paths) = &mut self.configured_paths {
            return Ok(configured_paths.next());
        }
        if !self.next_row(cx).await? {
            return Ok(None);
        }
        cx.files()
            .resolve_url(&get_field_text(cx, &self.row, field)?)
            .with_context(|| format!("field {field:?}"))
            .map(Some)
    }

    /// Adds a row that consists of the current input row's values followed by `values`.
    pub async fn push(&mut self, cx: &mut StepContext, values: &[Value<'_>]) -> StepResult {
        let get_size = |value: &Value| {
            if let Value::Binary(bytes) = value { bytes.len() } else { value.as_str().map_or(0, str::len) }
        };
        self.buffered_bytes += values.iter().map(get_size).sum::<usize>();
        self.output.push(self.row.iter_row(0).chain(values.iter().map(Value::as_borrowed)))?;
        if self.output.len() >= cx.batch_rows() || self.buffered_bytes >= MAX_BATCH_BYTES {
            self.flush(cx).await?;
        }
        Ok(())
    }

    /// Sends the current input row to the error hop, or fails the step.
    pub async fn reject_row(&mut self, cx: &mut StepContext, error: RowError) -> StepResult {
        self.flush(cx).await?;
        let mut rejects = Rejects::default();
        rejects.add(0, error);
        let output = BatchOutput::with_routes(self.row.clone(), Vec::new());
        cx.emit_processed(ProcessedBatch::new(self.row.clone(), output, rejects)).await
    }

    /// Emits the buffered rows, and then returns `result`.
    pub async fn finish(mut self, cx: &mut StepContext, result: StepResult) -> StepResult {
        self.flush(cx).await.and(result)
    }

    pub async fn flush(&mut self, cx: &mut StepContext) -> StepResult {
        self.buffered_bytes = 0;
        if self.output.is_empty() { Ok(()) } else { cx.emit(self.output.finish()).await }
    }
}
