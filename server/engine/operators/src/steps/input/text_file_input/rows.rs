//! The order-dependent part of reading: row numbers, repeated values, the limit, and the handling of invalid values.

use std::fmt::Write as _;
use std::io::Write as _;

use arrow_array::UInt32Array;
use arrow_buffer::BooleanBuffer;
use samovar_core::parallel::OrderedTaskSet;
use samovar_formats::text::WarningLog;
use samovar_io::OutputFile;
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::FileAttribute;
use samovar_shared::steps::input::text_file_input::TextFileInput;
use samovar_shared::value::Charset;

use super::columns::{CellError, ColumnConverter, ConvertedBlock};
use super::lines::Block;
use super::{Source, create_error_file};
use crate::common::file_attributes::{build_attribute_columns, get_file_attribute};
use crate::prelude::*;

pub struct RowEmitter<'a> {
    step: &'a TextFileInput,
    fields: Arc<Fields>,
    converter: Arc<ColumnConverter>,
    tasks: OrderedTaskSet<StepResult<(Arc<Source>, ConvertedBlock)>>,
    /// The source of the latest rows, and the number of rows read from it.
    current_file: Option<(Arc<Source>, i64)>,
    line_number_file: Option<OutputFile>,
    /// The last value of each configured field that repeats.
    repeat_values: Vec<Option<Column>>,
    line_count: usize,
    written_count: i64,
    warning_log: WarningLog,
    /// The number of blocks pushed so far.
    pub block_count: usize,
    pub has_failed: bool,
}

impl<'a> RowEmitter<'a> {
    pub fn new(step: &'a TextFileInput, cx: &StepContext, fields: Arc<Fields>, converter: ColumnConverter) -> Self {
        let field_specs = step.fields.iter().zip(&converter.parsers);
        Self {
            step,
            fields,
            repeat_values: field_specs
                .map(|(spec, parser)| spec.repeat.then(|| Column::new_null(parser.field().kind, 1)))
                .collect(),
            converter: Arc::new(converter),
            tasks: cx.create_task_set(),
            current_file: None,
            line_number_file: None,
            line_count: 0,
            written_count: 0,
            warning_log: WarningLog::new(cx.logger()),
            block_count: 0,
            has_failed: false,
        }
    }

    pub fn charset(&self) -> Charset {
        self.converter.charset
    }

    pub fn count_lines(&mut self, cx: &StepContext, line_count: usize) {
        self.line_count += line_count;
        cx.add_to_counter(Counter::Input, line_count);
    }

    /// Returns whether to continue reading this file.
    pub async fn push(&mut self, cx: &mut StepContext, source: &Arc<Source>, mut block: Block) -> StepResult<bool> {
        let Some((row, error)) = self.converter.find_malformed(&block) else {
            return self.push_valid(cx, source, block).await;
        };
        block.records.split_off(row);
        if row > 0 && !self.push_valid(cx, source, block).await? {
            return Ok(false);
        }
        fail!(MalformedInput, "{}, {error}", source.path)
    }

    async fn push_valid(&mut self, cx: &mut StepContext, source: &Arc<Source>, block: Block) -> StepResult<bool> {
        while !self.tasks.has_capacity() {
            self.deliver_oldest(cx).await?;
        }
        let source = source.clone();
        let converter = self.converter.clone();
        self.tasks.push(move || converter.convert(&block).in_file(&source.path).map(|converted| (source, converted)));
        self.block_count += 1;
        if self.step.limit > 0 { self.deliver_oldest(cx).await } else { Ok(true) }
    }

    pub async fn drain(&mut self, cx: &mut StepContext) -> StepResult {
        while !self.has_failed && !self.tasks.is_empty() {
            self.deliver_oldest(cx).await?;
        }
        Ok(())
    }

    pub async fn finish(mut self, cx: &mut StepContext) -> StepResult {
        self.drain(cx).await?;
        self.line_number_file.map_or(Ok(()), OutputFile::close)
    }

    async fn deliver_oldest(&mut self, cx: &mut StepContext) -> StepResult<bool> {
        self.has_failed = true;
        let Some((source, mut converted)) = self.tasks.pop().await?.transpose()? else { return Ok(true) };
        if !self.current_file.as_ref().is_some_and(|(file, _)| Arc::ptr_eq(file, &source)) {
            self.line_number_file.take().map_or(Ok(()), OutputFile::close)?;
            self.current_file = Some((source.clone(), 0));
        }
        self.warning_log.write(converted.warnings.drain(..).map(|warning| warning.with_location(&source.path)));
        let last_row = self.find_last_row(&converted);
        let fatal_error = converted
            .errors
            .first()
            .filter(|error| !self.step.ignore_errors && last_row.is_none_or(|last_row| error.row <= last_row));
        let failure = fatal_error.map(|error| self.build_failure(error).at_line(&source.path, error.line_number));
        if let Some(row_count) = fatal_error.map(|error| error.row).or(last_row.map(|last_row| last_row + 1)) {
            converted.columns = converted.columns.iter().map(|column| column.slice(0, row_count)).collect();
            converted.errors.retain(|error| error.row < row_count);
            converted.row_count = row_count;
        }
        self.count_lines(cx, converted.row_count);
        self.write_bad_line_numbers(cx, &source, &converted.errors)?;
        cx.emit(self.build_batch(&source, converted)?).await?;
        if let Some(failure) = failure {
            return Err(failure.into());
        }
        self.has_failed = false;
        Ok(last_row.is_none())
    }

    /// Returns the index of the row after which the limit ends this file. Kettle checks the limit after each emitted
    /// row, so every later file still emits one row.
    fn find_last_row(&self, converted: &ConvertedBlock) -> Option<usize> {
        let first_row = usize::try_from(self.step.limit).ok()?.checked_sub(1)?.saturating_sub(self.line_count);
        let has_error = |row: usize| converted.errors.binary_search_by_key(&row, |error| error.row).is_ok();
        (first_row..converted.row_count).find(|row| !(self.should_skip_bad_lines() && has_error(*row)))
    }

    fn should_skip_bad_lines(&self) -> bool {
        self.step.ignore_errors && self.step.skip_bad_lines
    }

    fn build_failure(&self, error: &CellError) -> Failure {
        error.cause.clone().in_field(&self.converter.parsers[error.column_index].field().name)
    }

    fn write_bad_line_numbers(&mut self, cx: &StepContext, source: &Source, errors: &[CellError]) -> StepResult {
        let TextFileInput { line_numbers_directory: directory, line_numbers_extension: extension, .. } = self.step;
        if errors.is_empty() || directory.is_empty() {
            return Ok(());
        }
        let file = match self.line_number_file.take() {
            Some(file) => file,
            None => create_error_file(cx, directory, &source.path, extension)?,
        };
        let mut lines = String::new();
        errors
            .iter()
            .try_for_each(|error| writeln!(lines, "{}", error.line_number - 1))
            .expect("writing to a String cannot fail");
        Ok(self.line_number_file.insert(file).write_all(lines.as_bytes())?)
    }

    fn build_batch(
        &mut self,
        source: &Source,
        ConvertedBlock { columns: parsed_columns, row_count, errors, .. }: ConvertedBlock,
    ) -> StepResult<Batch> {
        let step = self.step;
        let mut errors_by_row = vec![&errors[..0]; if errors.is_empty() { 0 } else { row_count }];
        errors.chunk_by(|a, b| a.row == b.row).for_each(|errors| errors_by_row[errors[0].row] = errors);
        let get_errors = |row: usize| errors_by_row.get(row).copied().unwrap_or_default();
        let is_retained = |row: usize| !self.should_skip_bad_lines() || get_errors(row).is_empty();
        let retained_mask = BooleanBuffer::collect_bool(row_count, is_retained);

        let input_rows = source.input_row.as_ref().map(|row| row.take(&vec![0; row_count].into()));
        let mut columns: Vec<_> =
            input_rows.iter().flat_map(|input_rows| input_rows.columns().iter().cloned()).collect();
        for (column, last_value) in parsed_columns.into_iter().zip(&mut self.repeat_values) {
            columns.push(if let Some(last_value) = last_value {
                forward_fill(&column, &retained_mask, last_value)
            } else {
                column
            });
        }
        let [count_field, names_field, causes_field] = step.get_error_field_names();
        let join_errors = |format: &dyn Fn(&CellError) -> String, separator: &str| {
            let texts =
                (0..row_count).map(|row| Some(get_errors(row).iter().map(format).collect::<Vec<_>>().join(separator)));
            Column::from(Values::String(texts.collect()))
        };
        columns.extend(
            count_field
                .map(|_| Values::Integer((0..row_count).map(|row| get_errors(row).len() as i64).collect()).into()),
        );
        columns.extend(
            names_field
                .map(|_| join_errors(&|error| self.converter.parsers[error.column_index].field().name.clone(), "\t")),
        );
        columns.extend(
            causes_field.map(|_| {
                join_errors(&|error| format!("line {}, {}", error.line_number, self.build_failure(error)), "\n")
            }),
        );
        if step.add_filename {
            columns.push(Column::repeat(
                ValueType::String,
                &get_file_attribute(&source.path, FileAttribute::Path),
                row_count,
            )?);
        }
        let file_row_count =
            self.current_file.as_mut().map_or(0, |(_, count)| std::mem::replace(count, *count + row_count as i64));
        if step.add_row_number {
            let mut row_number = if step.number_by_file { file_row_count } else { self.written_count };
            let numbers = retained_mask.iter().map(|is_retained| {
                row_number += i64::from(is_retained || step.number_by_file);
                row_number
            });
            columns.push(Values::Integer(numbers.collect()).into());
        }
        columns.extend(build_attribute_columns(&source.path, &step.file_attributes, row_count)?);
        let batch = Batch::new(self.fields.clone(), columns, row_count).filter(&retained_mask);
        self.written_count += batch.len() as i64;
        Ok(batch)
    }
}

/// Replaces each null with the last value of a preceding retained row. `last_value` carries that value across batches.
fn forward_fill(column: &Column, retained_mask: &BooleanBuffer, last_value: &mut Column) -> Column {
    let combined = Column::concat(&[last_value, column]);
    let mut source_index = 0;
    let indexes = (0..column.len()).map(|row| {
        if retained_mask.value(row) && column.validity().is_none_or(|valid| valid.is_valid(row)) {
            source_index = row as u32 + 1;
        }
        source_index
    });
    let filled = combined.take(&UInt32Array::from_iter_values(indexes));
    *last_value = combined.slice(source_index as usize, 1).compact();
    filled
}
