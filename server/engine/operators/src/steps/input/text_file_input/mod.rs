//! Text file input. Lines are scanned and converted in parallel; selecting and numbering them is serial, and cheap.

mod columns;
mod lines;
mod rows;

use std::io::Write;

use columns::ColumnConverter;
use lines::{Filters, LineSelector};
use rows::RowEmitter;
use samovar_core::error::StepError;
use samovar_formats::text::delimited::{Dialect, EmptyLines, LineEnds};
use samovar_formats::text::{append_extension, format_current_time};
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::FileTypeFilter;
use samovar_shared::steps::common::text::InputLineEnding;
use samovar_shared::steps::input::text_file_input::{Layout, TextFileInput};
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::common::file_list::{FileList, FileSearch};
use crate::common::record_reader::RecordReader;
use crate::prelude::*;

const LENIENT_ENCLOSURES: &str = "KETTLE_COMPATIBILITY_TEXT_FILE_INPUT_USE_LENIENT_ENCLOSURE_HANDLING";

/// A file, with the input row that named it if that row's fields are passed through.
struct Source {
    path: FileUrl,
    input_row: Option<Batch>,
}

impl Operator for TextFileInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let dialect = build_dialect(self, cx)?;
        let filters = Filters::new(self, cx)?;
        let sources = if self.names_from_step {
            read_input_sources(self, cx).await?
        } else {
            list_configured_sources(self, cx).await?
        };
        let input_row = sources.first().and_then(|source| source.input_row.as_ref());
        let input_fields = input_row.map_or_else(Arc::default, |row| row.fields().clone());
        let fields = cx.build_output_fields(self, &input_fields);
        let converter = ColumnConverter::new(
            self,
            &fields[input_fields.len()..],
            cx.resolve_charset(&self.encoding)?,
            cx.format_settings(),
        )?;
        let mut emitter = RowEmitter::new(self, cx, fields, converter);
        let result = async {
            for source in sources {
                let path = source.path.clone();
                let initial_block_count = emitter.block_count;
                match read_file(self, cx, &mut emitter, source, (&dialect, &filters)).await {
                    Err(StepError::Failed(cause))
                        if self.ignore_errors
                            && self.skip_bad_files
                            && emitter.block_count == initial_block_count
                            && !emitter.has_failed =>
                    {
                        emitter.drain(cx).await?;
                        reject_file(self, cx, &path, cause.message).await?;
                    }
                    result => result?,
                }
            }
            Ok(())
        };
        let result = result.await;
        emitter.finish(cx).await.and(result)
    }
}

fn build_dialect(step: &TextFileInput, cx: &StepContext) -> StepResult<Dialect> {
    let [separator, enclosure, escape] = [&step.separator, &step.enclosure, &step.escape]
        .map(|setting| if step.layout == Layout::Separated { cx.substitute(setting) } else { String::new() });
    if step.layout == Layout::Separated && separator.is_empty() {
        fail!(InvalidSetting, "Separator is empty");
    }
    Ok(Dialect {
        escape: if escape == enclosure { String::new() } else { escape },
        separator,
        enclosure,
        line_ends: match step.line_ending {
            InputLineEnding::Mixed => LineEnds::DropCr,
            InputLineEnding::Dos => LineEnds::OnlyCrLf,
            InputLineEnding::Unix => LineEnds::CrToLf,
        },
        empty_lines: if step.skip_empty_lines && !step.paged { EmptyLines::Skip } else { EmptyLines::Keep },
        single_line: cx.variables().is_enabled(LENIENT_ENCLOSURES),
        ..Dialect::default()
    })
}

async fn list_configured_sources(step: &TextFileInput, cx: &mut StepContext) -> StepResult<Vec<Source>> {
    let mut list = FileList::from_entries(cx, &step.files, FileTypeFilter::Files)?;
    let missing_paths: Vec<_> =
        if step.ignore_errors { list.missing.drain(..).chain(list.unmatched.drain(..)).collect() } else { Vec::new() };
    let files = list.into_checked_paths()?;
    cx.wait_for_start().await?;
    for path in missing_paths {
        cx.logger().notice(format!("the required file {path} was not found, and errors are ignored"));
        if !step.error_files_directory.is_empty() {
            let mut report = create_error_file(cx, &step.error_files_directory, &path, &step.error_files_extension)?;
            writeln!(report, "This file does not exist.")?;
            report.close()?;
        }
    }
    Ok(files.into_iter().map(|path| Source { path, input_row: None }).collect())
}

/// Collects all names before any file is read, since an upstream step may still be writing one.
async fn read_input_sources(step: &TextFileInput, cx: &mut StepContext) -> StepResult<Vec<Source>> {
    let mut sources = Vec::new();
    while let Some(batch) = cx.next().await? {
        let batch = batch.compact();
        let column_index = find_column_index(batch.fields(), &step.name_field)?;
        let format = TextFormat::new(&batch.fields()[column_index], cx.format_settings());
        for (row, name) in batch.column(column_index).iter().enumerate() {
            let name = cx.substitute(&format.to_text(&name).unwrap_or_default());
            let mut list = FileList::default();
            match cx.files().resolve_url(&name).in_field(&step.name_field)? {
                path if path.is_dir() => {
                    list.add(cx, FileSearch { is_recursive: true, ..FileSearch::from_name(&name) })?
                }
                path => list.files.push(path),
            }
            let input_row = step.pass_through.then(|| batch.slice(row, 1));
            sources.extend(list.files.into_iter().map(|path| Source { path, input_row: input_row.clone() }));
        }
    }
    Ok(sources)
}

async fn read_file(
    step: &TextFileInput,
    cx: &mut StepContext,
    emitter: &mut RowEmitter<'_>,
    source: Source,
    (dialect, filters): (&Dialect, &Filters),
) -> StepResult {
    if step.add_to_result {
        cx.add_result_file(&source.path, FileKind::General, "File was read by an Text File input step");
    }
    let mut reader =
        RecordReader::open(cx, &source.path, (step.get_compression(), emitter.charset()), dialect.clone()).await?;
    cx.add_to_counter(Counter::Updated, 1);
    reader.set_column_names(step.fields.iter().map(|field| Some(field.spec.name.to_string())).collect());
    let source = Arc::new(source);
    let mut selector = LineSelector::new(step, dialect, filters);
    let mut pending_records = Vec::new();
    while !selector.is_done {
        let mut records =
            if pending_records.is_empty() { reader.read_records(cx).await? } else { pending_records.pop() };
        // Each page's header counts towards the limit, but only after the rows before it are counted.
        if let Some(records) = records.as_mut().filter(|_| step.paged && step.limit > 0) {
            pending_records.extend((1..records.len()).rev().map(|row| records.split_off(row)));
        }
        let blocks = selector.select_rows(records).in_file(&source.path)?;
        if let Some(warning) = selector.header_warning.take() {
            cx.logger().notice(format!("{}: {warning}", source.path));
        }
        emitter.count_lines(cx, std::mem::take(&mut selector.skipped_line_count));
        for block in blocks {
            if !emitter.push(cx, &source, block).await? {
                return Ok(());
            }
        }
    }
    emitter.count_lines(cx, selector.get_footer_input_count());
    Ok(())
}

async fn reject_file(step: &TextFileInput, cx: &mut StepContext, path: &FileUrl, cause: String) -> StepResult {
    cx.logger().notice(format!("{cause}; the file is skipped"));
    let path = path.to_string();
    let cells = [(&step.error_file_field, &path), (&step.error_message_field, &cause)];
    let cells = cells.into_iter().filter(|(name, _)| !name.trim().is_empty());
    let (fields, values): (Fields, Vec<Value>) =
        cells.map(|(name, text)| (Field::new(cx.substitute(name), ValueType::String), text.as_str().into())).unzip();
    if !cx.has_error_hop() || values.is_empty() {
        return Ok(());
    }
    let row = Batch::repeat(Arc::new(fields), &values, 1)?;
    let mut rejects = Rejects::default();
    rejects.add(0, RowError { count: 0, ..RowError::new("ERROR_CODE", &path) });
    cx.emit_processed(ProcessedBatch::new(row.clone(), BatchOutput::with_routes(row, Vec::new()), rejects)).await
}

/// Creates a file in `directory` for the errors of the file at `source_path` (AbstractFileErrorHandler).
fn create_error_file(
    cx: &StepContext,
    directory: &str,
    source_path: &FileUrl,
    extension: &str,
) -> StepResult<samovar_io::OutputFile> {
    let timestamp = format_current_time(cx.format_settings(), Some("ddMMyyyy-HHmmss"), false, false)?;
    let name = format!("{}.{timestamp}", source_path.get_file_name());
    let path = cx.files().resolve_url(&cx.substitute(directory))?.join(append_extension(name, extension));
    cx.files().create_parent_directory(&path)?;
    cx.add_result_file(&path, FileKind::General, "");
    cx.files().write(&path, true)
}
