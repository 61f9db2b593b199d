//! The row loop of the steps that modify the files that each row names.

use std::time::Instant;

use samovar_core::error::StepError;
use samovar_runtime::ExecutionContext;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::prelude::*;
use crate::steps::input::file_rows::get_field_text;

/// The size at which a step stops collecting batches for one operation.
const MAX_COLLECTED_BYTES: usize = 32 << 20;

/// Runs `operation` on a blocking thread for each row, and forwards or rejects the row. It receives the text of each of
/// `field_names`, which is empty for `None`, and returns the paths to add to the result files.
pub async fn apply_to_each_row<const N: usize>(
    cx: &mut StepContext,
    field_names: [Option<&str>; N],
    create_error: impl Fn(Box<Failure>) -> RowError,
    operation: impl Fn(&ExecutionContext, [String; N]) -> StepResult<Vec<FileUrl>> + Send + Sync + 'static,
) -> StepResult {
    apply_to_row_groups(cx, field_names, create_error, false, move |cx, rows| vec![operation(cx, rows[0].clone())])
        .await
}

/// As [`apply_to_each_row`], but `operation` receives the unprocessed rows of a batch. It returns a result for each row
/// of a non-empty prefix, and must apply no row after one whose error may fail the step.
///
/// With `collects_batches`, the step receives rows for as long as it took to process the previous ones, and treats them as
/// one batch. That amortizes an operation whose fixed cost grows with each call.
pub async fn apply_to_row_groups<const N: usize>(
    cx: &mut StepContext,
    field_names: [Option<&str>; N],
    create_error: impl Fn(Box<Failure>) -> RowError,
    collects_batches: bool,
    operation: impl Fn(&ExecutionContext, &[[String; N]]) -> Vec<StepResult<Vec<FileUrl>>> + Send + Sync + 'static,
) -> StepResult {
    let operation = Arc::new(operation);
    let context = Arc::new(ExecutionContext::clone(cx));
    let mut deadline = Instant::now();
    let mut input_result = None;
    while input_result.is_none() {
        let mut batches = Vec::new();
        input_result = receive_until(cx, deadline, &mut batches).await;
        if batches.is_empty() {
            break;
        }
        let start_time = Instant::now();
        let batch = if batches.len() == 1 { batches.remove(0) } else { Batch::concat(&batches) };
        drop(batches);
        let mut rows = vec![[const { String::new() }; N]; batch.len()];
        for (texts, row) in rows.iter_mut().zip(batch.chunks(1)) {
            for (text, name) in texts.iter_mut().zip(field_names) {
                if let Some(name) = name {
                    *text = get_field_text(cx, &row, name)?;
                }
            }
        }
        let rows = Arc::new(rows);
        let mut start_index = 0;
        while start_index < batch.len() {
            let (operation, context, rows) = (operation.clone(), context.clone(), rows.clone());
            let results = cx.run_blocking(move || Ok(operation(&context, &rows[start_index..]))).await?;
            let group = batch.slice(start_index, results.len());
            start_index += results.len();
            let mut rejects = Rejects::default();
            for (index, result) in results.into_iter().enumerate() {
                match result {
                    Ok(paths) => paths.iter().for_each(|path| {
                        cx.add_result_file(path, FileKind::General, "File was processed by a transformation")
                    }),
                    Err(StepError::Failed(cause)) => rejects.add(index, create_error(cause)),
                    Err(error) => return Err(error),
                }
            }
            cx.emit_processed(ProcessedBatch::new(group.clone(), group, rejects)).await?;
        }
        if collects_batches {
            deadline = Instant::now() + start_time.elapsed();
        }
    }
    input_result.unwrap_or(Ok(()))
}

/// Appends to `batches` until one arrives after `deadline`. Returns the result of the input if it has ended.
async fn receive_until(cx: &mut StepContext, deadline: Instant, batches: &mut Vec<Batch>) -> Option<StepResult> {
    let mut byte_count = 0;
    while batches.is_empty() || Instant::now() < deadline && byte_count < MAX_COLLECTED_BYTES {
        match cx.next().await {
            Ok(Some(batch)) => {
                byte_count += batch.count_value_bytes();
                batches.push(batch);
            }
            other => return Some(other.map(drop)),
        }
    }
    None
}

/// Resolves `name`, the value of `field`, to a file that exists.
pub fn resolve_source_file(cx: &ExecutionContext, name: &str, field: &str) -> StepResult<FileUrl> {
    let source = cx.files().resolve_url(name).in_field(field)?;
    if source.try_is_file()? {
        Ok(source)
    } else if source.exists() {
        fail!(FileUnreadable, "{source} is not a file")
    } else {
        fail!(FileNotFound, "{source} does not exist")
    }
}

/// Resolves `name`, the value of `field`, to a file to write. Its directory must exist unless `creates_parent` is set.
pub fn resolve_target_file(
    cx: &ExecutionContext,
    name: &str,
    field: &str,
    creates_parent: bool,
) -> StepResult<FileUrl> {
    let target = cx.files().resolve_url(name).in_field(field)?;
    if target.exists() && !target.is_file() {
        fail!(FileUnwritable, "the target {target} is not a file");
    }
    if !creates_parent && !target.get_parent().exists() {
        fail!(
            FileNotFound,
            "the parent directory of {target} does not exist; create it, or turn Create parent folder on"
        );
    }
    Ok(target)
}
