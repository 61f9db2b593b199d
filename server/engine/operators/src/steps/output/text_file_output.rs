use std::collections::VecDeque;

use samovar_formats::text::{LineFormat, LineStyle, Lines, WarningLog};
use samovar_runtime::{Counter, MaterializedFields};
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::steps::output::text_file_output::TextFileOutput;

use super::output_files::OutputFiles;
use crate::common::output::bind_line_columns;
use crate::prelude::*;

impl Operator for TextFileOutput {
    fn get_field_access(&self) -> FieldAccess {
        FieldAccess::from_field_list(!self.fields.is_empty())
    }

    async fn run(&self, cx: &mut StepContext) -> StepResult {
        // A byte-order mark is written once, at the start of the file, whereas Kettle writes one before every value.
        let (bom, charset) = cx.resolve_charset(&self.encoding)?.split_bom();
        let warning_log = WarningLog::new(cx.logger());
        let ending_line = Some(cx.substitute(&self.ending_line)).filter(|line| !line.trim().is_empty());
        let ending_line = ending_line.map(|line| warning_log.encode("the ending line", &line, charset));
        let mut files = OutputFiles::new(self, cx, bom)?;
        if !self.defer_creation && !self.name_in_field {
            files = run_file_task(cx, files, OutputFiles::open_early).await?;
        }
        if self.fields.is_empty() {
            cx.set_materialized_fields(MaterializedFields::All);
        }
        if let Some(input) = cx.peek_input_fields().await? {
            let style = LineStyle {
                separator: cx.substitute(&self.separator),
                enclosure: cx.substitute(&self.enclosure),
                line_end: self.line_ending.as_str().to_owned(),
                charset,
                force_enclosure: self.force_enclosure,
                enclose_on_demand: !self.disable_enclosure_fix,
                padded: self.padded,
                fast_dump: self.fast_dump,
            };
            warning_log.encode("the separator", &style.separator, charset);
            let format =
                LineFormat::new(style, &input, bind_line_columns(&input, &self.fields)?, cx.format_settings())?;
            let mut converted_fields = format.list_converted_fields();
            if self.name_in_field && !self.to_standard_output {
                let column_index = find_column_index(&input, &self.name_field)?;
                files.set_name_field(column_index, TextFormat::new(&input[column_index], cx.format_settings()));
                converted_fields.push(self.name_field.to_string());
            }
            cx.set_validated_fields(converted_fields);
            if self.header || self.footer {
                files.header = warning_log.encode("the header", &format.format_header(), charset);
            }
            files = write_rows(cx, files, Arc::new(format), &warning_log).await?;
        }
        run_file_task(cx, files, move |files| tokio::task::block_in_place(|| files.close(ending_line))).await.map(drop)
    }
}

async fn write_rows(
    cx: &mut StepContext,
    mut files: OutputFiles,
    format: Arc<LineFormat>,
    warning_log: &WarningLog,
) -> StepResult<OutputFiles> {
    let mut tasks = cx.create_task_set::<StepResult<(Lines, Batch)>>();
    let mut input_result = None;
    let mut pending_batches = VecDeque::<Batch>::new();
    let max_batch_rows = format.get_max_batch_rows();
    while input_result.is_none() || !tasks.is_empty() {
        while tasks.has_capacity()
            && let Some(batch) = pending_batches.pop_front()
        {
            let format = format.clone();
            tasks.push(move || Ok((format.format_lines(&batch)?, batch)));
        }
        let should_read_input = input_result.is_none() && tasks.has_capacity();
        tokio::select! {
            biased;
            task_result = tasks.pop(), if !tasks.is_empty() => {
                if let Some((mut lines, batch)) = task_result?.transpose()? {
                    warning_log.write(std::mem::take(&mut lines.warnings));
                    let rows = batch.clone();
                    files = run_file_task(cx, files, move |files| files.write(&lines, &rows)).await?;
                    cx.emit(batch).await?;
                }
            }
            next = cx.next(), if should_read_input => match next {
                Ok(Some(batch)) => pending_batches.extend(batch.chunks(max_batch_rows)),
                other => input_result = Some(other),
            },
        }
    }
    input_result.transpose().map(|_| files)
}

/// Runs `task` on `files`, on a blocking thread if it may block.
async fn run_file_task(
    cx: &mut StepContext,
    mut files: OutputFiles,
    task: impl FnOnce(&mut OutputFiles) -> StepResult + Send + 'static,
) -> StepResult<OutputFiles> {
    let may_block = files.may_block;
    let initial_line_count = files.line_count;
    let task = move || task(&mut files).map(|()| files);
    let mut files = if may_block { cx.run_blocking(task).await? } else { task()? };
    for path in files.opened_paths.drain(..) {
        cx.add_result_file(&path, FileKind::General, "This file was created with a text file output step");
    }
    cx.add_to_counter(Counter::Output, files.line_count - initial_line_count);
    Ok(files)
}
