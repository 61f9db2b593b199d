//! Runs the steps that convert documents to rows. A [`DocumentParser`] extracts the rows, and [`DocumentProcessor`]
//! handles sources, limits and output.
//!
//! Documents in fields are parsed in parallel. A file is parsed on a dedicated thread, one batch ahead of the step.

mod rows;
mod sources;

use std::io::Read;

use rows::ParsedBatch;
pub use rows::RowCollector;
use samovar_core::error::StepError;
use samovar_formats::text::InputFile;
use samovar_runtime::{Counter, ExecutionContext};
use samovar_shared::steps::common::files::{FileAttribute, FileAttributeFields};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::output::files_to_result::FileKind;

use crate::common::file_attributes::get_file_attribute;
use crate::prelude::*;

/// The number of parallel tasks that a batch of documents is split into.
const TASKS_PER_BATCH: usize = 8;

pub enum Document<'a> {
    Text(Option<&'a str>),
    /// The resolved path, and the file name as configured or received by the step.
    File(&'a FileUrl, &'a str),
    /// An HTTP response body, transcoded to UTF-8 if the response declared a charset.
    Fetched {
        body: &'a [u8],
        is_utf8: bool,
    },
}

impl<'a> Document<'a> {
    /// Returns a reader of the decompressed bytes, and their expected size.
    pub fn open(&self, cx: &ExecutionContext) -> StepResult<(Box<dyn Read + 'a>, u64)> {
        let bytes = match *self {
            Self::Text(text) => text.unwrap_or_default().as_bytes(),
            Self::Fetched { body, .. } => body,
            Self::File(path, _) => {
                let file = InputFile::open(cx.files(), cx.logger(), path, Compression::None)?;
                let size = file.size.unwrap_or_default();
                return Ok((Box::new(file), size));
            }
        };
        Ok((Box::new(bytes), bytes.len() as u64))
    }

    /// Prefixes `cause` with the file's path, if the document is a file and `cause` does not have that path yet.
    pub fn locate_error(&self, cause: impl Into<Failure>) -> Failure {
        let cause = cause.into();
        match self {
            Self::File(url, _) if cause.path != Some(url.to_string()) => cause.in_file(url),
            _ => cause,
        }
    }
}

pub trait DocumentParser: Send + Sync + 'static {
    /// An empty String counts as null for "repeat".
    const REPEATS_EMPTY: bool = true;
    /// A rejected row is sent to the error hop as the partially built output row, instead of as its input row.
    const REJECTS_OUTPUT: bool = false;
    /// The input counter counts the accepted rows, instead of the calls of [`RowCollector::increment_input_count`].
    const COUNTS_ROWS: bool = true;

    fn read(&self, document: &Document, rows: &mut RowCollector) -> StepResult;

    /// Creates the row error for a document that cannot be parsed.
    fn to_row_error(&self, cause: Failure) -> RowError {
        RowError::fatal(cause)
    }
}

/// The output consists of the retained input fields, the parser's fields, and then the fields enabled here, in
/// declaration order.
#[derive(Default)]
pub struct OutputLayout {
    /// The indexes of the retained input fields.
    pub input_indexes: Vec<usize>,
    /// The indexes of the parser's fields in which null is replaced by the previous row's value.
    pub repeated_indexes: Vec<usize>,
    pub has_file_name: bool,
    pub has_row_number: bool,
    pub file_attributes: Option<FileAttributeFields>,
    pub limit: i64,
    pub add_to_result: bool,
}

pub struct DocumentProcessor<R> {
    parser: Arc<R>,
    layout: OutputLayout,
    fields: Arc<Fields>,
    parser_fields: Arc<Fields>,
    /// The last valid value of each repeated field.
    previous_values: Vec<Column>,
    written_count: i64,
    is_done: bool,
}

impl<R: DocumentParser> DocumentProcessor<R> {
    /// `create_parser` receives the fields that the parser must produce.
    pub fn new(
        fields: Arc<Fields>,
        layout: OutputLayout,
        create_parser: impl FnOnce(&Fields) -> StepResult<R>,
    ) -> StepResult<Self> {
        let attribute_count =
            layout.file_attributes.as_ref().map_or(0, |attributes| attributes.iter_selected_attributes().count());
        let end =
            fields.len() - usize::from(layout.has_file_name) - usize::from(layout.has_row_number) - attribute_count;
        let parser_fields = Arc::new(Fields::from(fields[layout.input_indexes.len()..end].to_vec()));
        let previous_values =
            layout.repeated_indexes.iter().map(|index| Column::new_null(parser_fields[*index].kind, 1)).collect();
        let parser = Arc::new(create_parser(&parser_fields)?);
        Ok(Self { parser, layout, fields, parser_fields, previous_values, written_count: 0, is_done: false })
    }

    /// Whether the row limit is reached.
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Parses the text in column `column_index` of each input row.
    pub async fn read_texts(&mut self, cx: &mut StepContext, input: &Fields, column_index: usize) -> StepResult {
        let format = Arc::new(TextFormat::new(&input[column_index], cx.format_settings()));
        let mut tasks = cx.create_task_set();
        while !self.is_done
            && let Some(batch) = cx.next().await?
        {
            let mut chunks = batch.chunks(batch.len().div_ceil(TASKS_PER_BATCH)).peekable();
            while !self.is_done && (chunks.peek().is_some() || !tasks.is_empty()) {
                if let Some(chunk) = chunks.next_if(|_| tasks.has_capacity()) {
                    let parser = self.parser.clone();
                    let format = format.clone();
                    let mut rows = RowCollector::new(&self.parser_fields);
                    tasks.push(move || {
                        for (input_row_index, value) in chunk.column(column_index).iter().enumerate() {
                            if !rows.metadata.is_last {
                                rows.input_row_index = input_row_index as u32;
                                read_document(&*parser, &Document::Text(format.to_text(&value).as_deref()), &mut rows)?;
                            }
                        }
                        StepResult::Ok((chunk, rows.take_batch()))
                    });
                } else if let Some((chunk, parsed_batch)) = tasks.pop().await?.transpose()? {
                    self.emit_batch(cx, &chunk, parsed_batch, None).await?;
                }
            }
        }
        Ok(())
    }

    /// Reads the file at `path` for the single row of `input`.
    pub async fn read_file(&mut self, cx: &mut StepContext, input: &Batch, path: FileUrl) -> StepResult {
        let name = path.to_string();
        self.read_named_file(cx, input, path, name).await
    }

    pub async fn read_named_file(
        &mut self,
        cx: &mut StepContext,
        input: &Batch,
        path: FileUrl,
        name: String,
    ) -> StepResult {
        if self.layout.add_to_result {
            cx.add_result_file(&path, FileKind::General, "This file was read by a transformation");
        }
        let owned_path = path.clone();
        self.read_in_background(cx, input, Some(&path), move |parser, rows| {
            read_document(parser, &Document::File(&owned_path, &name), rows)
        })
        .await
    }

    async fn read_in_background(
        &mut self,
        cx: &mut StepContext,
        input: &Batch,
        path: Option<&FileUrl>,
        read: impl FnOnce(&R, &mut RowCollector) -> StepResult + Send + 'static,
    ) -> StepResult {
        cx.wait_for_start().await?;
        let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
        let parser = self.parser.clone();
        let mut rows = RowCollector::new(&self.parser_fields);
        let row_limit = usize::try_from(self.layout.limit).ok().filter(|limit| *limit > 0).unwrap_or(usize::MAX);
        rows.channel = Some((sender, cx.batch_rows().min(row_limit)));
        let read_task = cx.run_blocking(move || read(&parser, &mut rows).and_then(|()| rows.send_batch()));
        while let Some(parsed_batch) = cx.stop_token().run_until_cancelled(receiver.recv()).await.flatten() {
            self.emit_batch(cx, input, parsed_batch, path).await?;
            if self.is_done {
                return Ok(());
            }
        }
        read_task.await
    }

    async fn emit_batch(
        &mut self,
        cx: &mut StepContext,
        input: &Batch,
        parsed_batch: ParsedBatch,
        path: Option<&FileUrl>,
    ) -> StepResult {
        let ParsedBatch { rows, metadata } = parsed_batch;
        let mut errors = metadata.errors.into_iter().peekable();
        let mut rejects = Rejects::default();
        let initial_count = self.written_count;
        let mut row_numbers = Vec::with_capacity(rows.len());
        while row_numbers.len() < rows.len() && !self.is_done {
            match errors.next_if(|(row, _)| *row == row_numbers.len()) {
                Some((row, error)) => rejects.add(row, error),
                None => self.written_count += 1,
            }
            row_numbers.push(self.written_count);
            self.is_done = self.layout.limit > 0 && self.written_count >= self.layout.limit;
        }
        self.is_done |= metadata.is_last;
        cx.add_to_counter(
            Counter::Input,
            if R::COUNTS_ROWS { (self.written_count - initial_count) as usize } else { metadata.input_count },
        );
        let row_count = row_numbers.len();
        if row_count == 0 {
            return Ok(());
        }
        let input = input.take(&metadata.input_row_indexes[..row_count].to_vec().into());
        let mut parsed_columns = rows.slice(0, row_count).columns().to_vec();
        for (index, previous_values) in self.layout.repeated_indexes.iter().zip(&mut self.previous_values) {
            parsed_columns[*index] = forward_fill(&parsed_columns[*index], previous_values, &rejects, R::REPEATS_EMPTY);
        }
        let build_attribute_column = |attribute: FileAttribute| {
            Column::repeat(
                attribute.get_value_type(),
                &path.map_or(Value::Null, |path| get_file_attribute(path, attribute)),
                row_count,
            )
        };
        let mut columns: Vec<_> =
            self.layout.input_indexes.iter().map(|index| input.column(*index).clone()).chain(parsed_columns).collect();
        columns.extend(self.layout.has_file_name.then(|| build_attribute_column(FileAttribute::Path)).transpose()?);
        columns.extend(self.layout.has_row_number.then(|| Values::Integer(row_numbers.into()).into()));
        for (attribute, _) in self.layout.file_attributes.iter().flat_map(FileAttributeFields::iter_selected_attributes)
        {
            columns.push(build_attribute_column(attribute)?);
        }
        let output = Batch::new(self.fields.clone(), columns, row_count);
        cx.emit_processed(ProcessedBatch::new(if R::REJECTS_OUTPUT { output.clone() } else { input }, output, rejects))
            .await
    }
}

fn read_document<R: DocumentParser>(parser: &R, document: &Document, rows: &mut RowCollector) -> StepResult {
    match parser.read(document, rows) {
        Err(StepError::Failed(cause)) => {
            let cause = document.locate_error(cause.with_default_code(ErrorCode::MalformedInput));
            rows.reject([], parser.to_row_error(cause))
        }
        result => result,
    }
}

/// Replaces missing values in `column` with the last value of a non-rejected row, starting from `previous_values`,
/// which it then updates.
fn forward_fill(column: &Column, previous_values: &mut Column, rejects: &Rejects, should_fill_empty: bool) -> Column {
    let mut last_source = (0, 0);
    let mut select_source = |(row, value): (usize, Value)| {
        if rejects.contains(row) {
            return (1, row);
        }
        let is_missing = value.is_null() || (should_fill_empty && value.as_str() == Some(""));
        if !is_missing {
            last_source = (1, row);
        }
        last_source
    };
    let sources: Vec<_> = column.iter().enumerate().map(&mut select_source).collect();
    let filled = Column::interleave(&[previous_values, column], &sources);
    *previous_values = Column::interleave(&[previous_values, column], &[last_source]).compact();
    filled
}

pub use sources::get_input_fields;
