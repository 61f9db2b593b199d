//! Parquet input. Each row group is decoded on its own thread, a bounded number of batches ahead of the step.

use std::collections::VecDeque;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use samovar_core::batch::MAX_BATCH_BYTES;
use samovar_core::error::StepError;
use samovar_core::executor::get_core_count;
use samovar_core::log::Logger;
use samovar_formats::parquet::{ParquetColumn, ParquetFile};
use samovar_io::FileAccess;
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::{FileEntry, FileTypeFilter};
use samovar_shared::steps::input::parquet_input::ParquetInput;
use samovar_shared::variables::Variables;
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::common::columns::{convert_column, create_reject_handler};
use crate::common::file_list::FileList;
use crate::prelude::*;

/// The decoded bytes of one row group that may wait for the step.
const MAX_QUEUED_BYTES: usize = 32 << 20;
/// The number of row groups in flight, however many cores there are.
const MAX_THREAD_COUNT: usize = 8;

impl Operator for ParquetInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        cx.wait_for_start().await?;
        let mut queue = RowGroupQueue::default();
        let result = start_row_groups(self, cx, &mut queue).await;
        while !queue.has_failed && !queue.tasks.is_empty() {
            queue.emit_oldest(cx).await?;
        }
        result
    }
}

pub fn list_parquet_files(
    step: &ParquetInput,
    access: (&FileAccess, &Logger),
    variables: &Variables,
) -> StepResult<Vec<FileUrl>> {
    let mut paths = Vec::new();
    for entry in &step.files {
        let name = entry.name.resolve(variables);
        if name.is_empty() {
            continue;
        }
        let entries = [FileEntry { required: true, ..entry.clone() }];
        let mut list = FileList::from_entries_with_access(access, variables, &entries, FileTypeFilter::Files)?;
        list.unmatched.clear();
        let mut files = list.into_checked_paths()?;
        let directory = access.0.resolve_url(&name)?;
        if directory.is_dir() {
            // Spark and Hadoop write markers such as _SUCCESS, and checksums such as .part-0.crc.
            files.retain(|file| !file.get_file_name().starts_with(['_', '.']));
        }
        if files.is_empty() && !step.ignore_empty_directory {
            fail!(
                FileNotFound,
                "no file in {directory} matches; correct the wildcard, or enable \"Ignore empty directory\""
            );
        }
        paths.extend(files);
    }
    if step.files.iter().all(|entry| entry.name.resolve(variables).is_empty()) {
        fail!(InvalidSetting, "no file is listed");
    }
    Ok(paths)
}

pub fn open_parquet_file(files: &FileAccess, path: &FileUrl) -> StepResult<ParquetFile> {
    ParquetFile::open(files.open(path)?).in_file(path)
}

async fn start_row_groups(step: &ParquetInput, cx: &mut StepContext, queue: &mut RowGroupQueue) -> StepResult {
    let thread_count = get_core_count().min(MAX_THREAD_COUNT);
    let queued_bytes = MAX_QUEUED_BYTES.min(cx.memory_pool().limit() / 4 / thread_count);
    let mut fields = cx.build_output_fields(step, &Fields::new());
    for path in list_parquet_files(step, (cx.files(), cx.logger()), cx.variables())? {
        let (files, owned_path) = (cx.files().clone(), path.clone());
        let file = cx.run_blocking(move || open_parquet_file(&files, &owned_path)).await?;
        if fields.is_empty() {
            if let Some(name) = file.unsupported_names().first() {
                file.find_column(name).in_file(&path)?;
            }
            fields =
                Arc::new(file.columns().iter().map(|column| column.field.clone().with_origin(cx.name())).collect());
            cx.emit(Batch::new_null(fields.clone(), 0)).await?;
        }
        let decoder = Arc::new(FileDecoder::new(step, cx, file, &path, fields.clone()).in_file(&path)?);
        let mut first_row = 0;
        for (index, row_count) in decoder.file.iter_row_group_sizes().collect::<Vec<_>>().into_iter().enumerate() {
            while queue.tasks.len() >= thread_count {
                queue.emit_oldest(cx).await?;
            }
            let batch_bytes =
                decoder.file.estimate_row_bytes(index, &decoder.columns).saturating_mul(decoder.batch_rows);
            let (sender, receiver) = mpsc::channel((queued_bytes / batch_bytes.clamp(4096, MAX_BATCH_BYTES)).max(1));
            let decoder = decoder.clone();
            let task =
                cx.run_blocking(move || decoder.decode_row_group(index, first_row, &sender).in_file(&decoder.path));
            queue.tasks.push_back((receiver, task.boxed()));
            first_row += row_count;
        }
    }
    Ok(())
}

/// The row groups in flight, in row order.
#[derive(Default)]
struct RowGroupQueue {
    tasks: VecDeque<(Receiver<Batch>, BoxFuture<'static, StepResult>)>,
    has_failed: bool,
}

impl RowGroupQueue {
    async fn emit_oldest(&mut self, cx: &mut StepContext) -> StepResult {
        let Some((mut receiver, task)) = self.tasks.pop_front() else { return Ok(()) };
        self.has_failed = true;
        while let Some(batch) = cx.stop_token().run_until_cancelled(receiver.recv()).await.flatten() {
            cx.add_to_counter(Counter::Input, batch.len());
            cx.emit(batch).await?;
        }
        task.await?;
        self.has_failed = false;
        Ok(())
    }
}

struct FileDecoder {
    file: ParquetFile,
    path: FileUrl,
    fields: Arc<Fields>,
    /// The column of each field, and the conversion from it.
    columns: Vec<ParquetColumn>,
    converters: Vec<Converter>,
    format_settings: FormatSettings,
    batch_rows: usize,
}

impl FileDecoder {
    fn new(
        step: &ParquetInput,
        cx: &StepContext,
        file: ParquetFile,
        path: &FileUrl,
        fields: Arc<Fields>,
    ) -> StepResult<Self> {
        let format_settings = cx.format_settings().clone();
        let mut columns = Vec::new();
        let mut converters = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let settings = step.fields.get(index);
            let name = settings.map(|settings| &settings.column).filter(|name| !name.is_empty()).unwrap_or(&field.name);
            let mut column = file.find_column(name)?;
            if (column.field.kind, field.kind) == (ValueType::Timestamp, ValueType::Date) {
                column.field.kind = ValueType::Date;
            }
            let apply_mask = |field: Field| match settings.filter(|settings| !settings.mask.is_empty()) {
                Some(settings) => field.with_mask(&settings.mask),
                None => field,
            };
            let source = apply_mask(Field::new(name, column.field.kind));
            converters.push(Converter::new(&source, &apply_mask(field.clone()), &format_settings));
            columns.push(column);
        }
        Ok(Self { file, path: path.clone(), fields, columns, converters, format_settings, batch_rows: cx.batch_rows() })
    }

    /// `first_row` is the index in the file of the row group's first row. The rows before an invalid one are sent.
    fn decode_row_group(&self, index: usize, mut first_row: usize, sender: &Sender<Batch>) -> StepResult {
        let mut reader = self.file.read_row_group(index, &self.columns, self.batch_rows)?;
        while let Some((columns, row_count)) =
            reader.read_columns(&self.format_settings).with_context(|| format!("row group {}", index + 1))?
        {
            let mut rejects = Rejects::default();
            let converted_columns = columns.iter().zip(&self.converters).map(|(column, converter)| {
                convert_column(
                    column,
                    converter,
                    &mut create_reject_handler(&mut rejects, "", &converter.target().name),
                )
            });
            let batch = Batch::new(self.fields.clone(), converted_columns.collect::<StepResult<_>>()?, row_count);
            let valid_rows = match rejects.first() {
                Some((row, _)) => batch.slice(0, *row),
                None => batch,
            };
            sender.blocking_send(valid_rows).map_err(|_| StepError::Stopped)?;
            if let Some((row, error)) = rejects.first() {
                return Err(error.failure.clone()).with_context(|| format!("row {}", first_row + row + 1));
            }
            first_row += row_count;
        }
        Ok(())
    }
}
