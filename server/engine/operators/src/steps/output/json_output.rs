use std::fmt::Write;

use arrow_array::{StringViewArray, UInt32Array};
use samovar_formats::json::{write_key, write_list, write_string};
use samovar_formats::text::{TextColumn, append_extension};
use samovar_runtime::Counter;
use samovar_shared::steps::output::json_output::{Destination, JsonOutput};
use samovar_shared::value::{Charset, double_to_string};

use crate::common::output::{OutputReservation, TextFile, build_file_stem};
use crate::prelude::*;

impl Operator for JsonOutput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let mut prefix = String::from("{");
        write_key(&cx.substitute(&self.block_name), &mut prefix);
        let mut block_writer = BlockWriter {
            step: self,
            charset: cx.resolve_charset(&self.encoding)?,
            rows_per_block: cx.substitute(&self.block_rows).parse().unwrap_or(0),
            prefix: prefix + "[",
            text: String::new(),
            row_count: 0,
            file: None,
            file_count: 0,
        };
        if self.destination != Destination::Field && !self.defer_creation {
            block_writer.file = Some(block_writer.open_file(cx)?);
        }
        if let Some(input) = cx.peek_input_fields().await? {
            let fields = cx.build_output_fields(self, &input);
            let serializer = RowSerializer::new(self, cx, &input)?;
            while let Some(batch) = cx.next().await? {
                let mut block_end_indexes = Vec::new();
                let mut blocks = Vec::new();
                for row in 0..batch.len() {
                    if let Some(block) = block_writer.add_row(cx, |out| serializer.write(&batch, row, out))? {
                        block_end_indexes.push(row as u32);
                        blocks.push(block);
                    }
                }
                block_writer.flush(cx)?;
                let is_file = self.destination == Destination::File;
                emit_rows(
                    cx,
                    if is_file {
                        batch
                    } else {
                        append_block_column(&batch.take(&UInt32Array::from(block_end_indexes)), &fields, blocks)
                    },
                )
                .await?;
            }
            if block_writer.row_count > 0
                && let block = block_writer.finish_block(cx)?
                && self.destination != Destination::File
            {
                emit_rows(cx, append_block_column(&Batch::new_null(input, 1), &fields, vec![block])).await?;
            }
        }
        block_writer.file.map_or(Ok(()), TextFile::close)
    }
}

fn append_block_column(rows: &Batch, fields: &Arc<Fields>, blocks: Vec<String>) -> Batch {
    rows.extend(fields, [Values::String(StringViewArray::from(blocks)).into()])
}

async fn emit_rows(cx: &mut StepContext, rows: Batch) -> StepResult {
    cx.add_to_counter(Counter::Output, rows.len());
    cx.emit(rows).await
}

/// Accumulates the current block, and writes it to its file.
struct BlockWriter<'a> {
    step: &'a JsonOutput,
    charset: Charset,
    rows_per_block: i64,
    prefix: String,
    /// If the destination is only a file, just the text that is not yet written.
    text: String,
    row_count: i64,
    file: Option<TextFile>,
    file_count: usize,
}

impl BlockWriter<'_> {
    /// Adds a row, and returns the block if the row completes it.
    fn add_row(&mut self, cx: &StepContext, write: impl FnOnce(&mut String)) -> StepResult<Option<String>> {
        self.text.push_str(if self.row_count == 0 { &self.prefix } else { "," });
        write(&mut self.text);
        self.row_count += 1;
        (self.row_count == self.rows_per_block).then(|| self.finish_block(cx)).transpose()
    }

    fn flush(&mut self, cx: &StepContext) -> StepResult {
        if self.step.destination == Destination::File && !self.text.is_empty() {
            self.file = Some(self.write_pending_text(cx)?);
            self.text.clear();
        }
        Ok(())
    }

    fn finish_block(&mut self, cx: &StepContext) -> StepResult<String> {
        self.text.push_str("]}");
        self.row_count = 0;
        if self.step.destination != Destination::Field {
            self.write_pending_text(cx)?.close()?;
        }
        Ok(std::mem::take(&mut self.text))
    }

    /// Writes the pending text to the block's file, opening it if necessary, and returns the file.
    fn write_pending_text(&mut self, cx: &StepContext) -> StepResult<TextFile> {
        let mut file = self.file.take().map_or_else(|| self.open_file(cx), Ok)?;
        file.write(&samovar_formats::json::escape_unmappable(&self.text, self.charset)).map(|()| file)
    }

    fn open_file(&mut self, cx: &StepContext) -> StepResult<TextFile> {
        let step = self.step;
        // A block size that is not a literal number, even an empty one, also numbers the files
        // (JsonOutputMeta.getSplitEvery).
        let is_numbered = step.block_rows.parse().unwrap_or(1) > 0;
        let path = if step.to_standard_output {
            FileUrl::new_standard_output()
        } else {
            let suffix = if is_numbered { format!("_{}", self.file_count) } else { String::new() };
            let name = build_file_stem(cx, &step.filename, &step.name_parts, None)? + &suffix;
            cx.files().resolve_url(&append_extension(name, &cx.substitute(&step.extension)))?
        };
        if step.create_parent_directory {
            cx.files().create_parent_directory(&path)?;
        }
        self.file_count += 1;
        TextFile::open(cx, OutputReservation::new(cx, &path, step.add_to_result)?, self.charset, step.append, None)
    }
}

/// Serializes rows, with each JSON key bound to its field.
struct RowSerializer {
    columns: Vec<(String, TextColumn)>,
    has_object_per_field: bool,
}

impl RowSerializer {
    fn new(step: &JsonOutput, cx: &StepContext, input: &Fields) -> StepResult<Self> {
        let mut columns: Vec<(String, TextColumn)> = Vec::new();
        for member in &step.fields {
            let mut key = String::new();
            write_key(
                &if member.key.is_empty() { member.field.to_string() } else { cx.substitute(&member.key) },
                &mut key,
            );
            columns.retain(|(existing_key, _)| step.compatibility_mode || *existing_key != key);
            columns.push((key, TextColumn::from_name(input, &member.field, cx.format_settings())?));
        }
        Ok(Self { has_object_per_field: step.compatibility_mode && !columns.is_empty(), columns })
    }

    fn write(&self, rows: &Batch, row: usize, out: &mut String) {
        let write_member = |(key, column): &(String, TextColumn), out: &mut String| {
            out.push_str(key);
            let _ = match column.get_value(rows, row) {
                Value::Boolean(flag) => write!(out, "{flag}"),
                Value::Integer(number) => write!(out, "{number}"),
                Value::BigNumber(number) => write!(out, "{number}"),
                Value::Number(number) if number.is_finite() => out.write_str(&double_to_string(number)),
                Value::Number(_) | Value::Null => out.write_str("null"),
                value => return write_string(&column.format().to_text(&value).unwrap_or_default(), out),
            };
        };
        let fields_per_object = if self.has_object_per_field { 1 } else { self.columns.len() };
        let objects = self.columns.chunks(fields_per_object.max(1)).chain(self.columns.is_empty().then_some(&[][..]));
        for (index, object) in objects.enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            write_list(['{', '}'], object, out, write_member);
        }
    }
}
