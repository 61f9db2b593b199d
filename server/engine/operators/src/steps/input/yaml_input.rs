use samovar_core::error::StepError;
use samovar_formats::text::decode_strictly;
use samovar_formats::yaml::{Node, RecordReader};
use samovar_io::run_blocking_in_place;
use samovar_runtime::Counter;
use samovar_shared::steps::common::files::{FileAttribute, FileEntry, FileTypeFilter};
use samovar_shared::steps::input::yaml_input::YamlInput;
use samovar_shared::steps::output::files_to_result::FileKind;
use samovar_shared::value::Charset;

use super::file_rows::{FileRows, get_field_text};
use crate::common::file_attributes::get_file_attribute;
use crate::common::file_list::FileList;
use crate::prelude::*;

/// Shorter text is parsed on the worker thread.
const MIN_BLOCKING_BYTES: usize = 16 << 10;

impl Operator for YamlInput {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let charset = cx.resolve_charset(&self.encoding)?;
        let configured_paths = (!self.from_field).then(|| list_files(self, cx)).transpose()?;
        let Some(rows) = FileRows::start(cx, self, configured_paths).await? else { return Ok(()) };
        let first_index = cx.peek_input_fields().await?.filter(|_| self.from_field).map_or(0, |input| input.len());
        let columns = self.fields.iter().zip(&rows.fields[first_index..]).map(|(settings, field)| YamlColumn {
            key: cx.substitute(&settings.key),
            format: TextFormat::new(field, cx.format_settings()),
            trim: settings.spec.trim,
        });
        let mut reader = YamlReader { step: self, columns: columns.collect(), charset, rows, row_number: 0 };
        let result = reader.read_sources(cx).await;
        reader.rows.finish(cx, result).await
    }
}

fn list_files(step: &YamlInput, cx: &StepContext) -> StepResult<Vec<FileUrl>> {
    let entries: Vec<FileEntry> = step.files.iter().map(FileEntry::from).collect();
    let paths = FileList::from_entries(cx, &entries, FileTypeFilter::Files)?.into_checked_paths()?;
    if paths.is_empty() && !step.allow_no_files {
        fail!(
            FileNotFound,
            "no file matches the file list; correct the path or wildcard, or enable \"Allow no files\""
        );
    }
    Ok(paths)
}

struct YamlColumn {
    key: String,
    format: TextFormat,
    trim: Trim,
}

impl YamlColumn {
    fn extract_value(&self, record: &Node, is_first: bool) -> StepResult<Value<'static>> {
        let value = match record {
            Node::Mapping(_) if self.key.is_empty() => {
                Node::Scalar(record.format_as_java(self.format.format_settings()).into()).convert(&self.format)
            }
            Node::Mapping(_) => {
                record.find_member(&self.key).map_or(Ok(Value::Null), |node| node.convert(&self.format))
            }
            _ if is_first => record.convert(&self.format),
            _ => Ok(Value::Null),
        };
        Ok(match value.in_field(&self.format.field().name)? {
            Value::String(text) if self.trim != Trim::None => self.trim.apply(&text).to_owned().into(),
            value => value,
        })
    }
}

struct YamlReader<'a> {
    step: &'a YamlInput,
    columns: Vec<YamlColumn>,
    charset: Charset,
    rows: FileRows,
    row_number: i64,
}

impl YamlReader<'_> {
    fn is_done(&self) -> bool {
        self.step.limit > 0 && self.row_number >= self.step.limit
    }

    /// An invalid source rejects its input row, after the records that precede the error have been output.
    async fn read_sources(&mut self, cx: &mut StepContext) -> StepResult {
        let step = self.step;
        for source_index in 0.. {
            let result = if self.is_done() {
                break;
            } else if step.from_field && !step.field_is_file {
                if !self.rows.next_row(cx).await? {
                    break;
                }
                let text = get_field_text(cx, &self.rows.row, &step.source_field)?;
                self.read_text(cx, &text, Value::Null).await?.in_field(&step.source_field)
            } else {
                let Some(path) = self.rows.next_file(cx, &step.source_field).await? else { break };
                match self.load_file(cx, &path).await {
                    Ok(text) => {
                        self.read_text(cx, &text, get_file_attribute(&path, FileAttribute::Path)).await?.in_file(&path)
                    }
                    Err(error) => Err(error),
                }
            };
            match result {
                Err(StepError::Failed(cause)) if step.from_field || cx.has_error_hop() => {
                    let mut rejects = Rejects::default();
                    rejects.add(0, RowError::new("YamlInput001", cause));
                    self.rows.flush(cx).await?;
                    cx.reject_input_rows(self.rows.row.clone(), rejects, source_index).await?.1.map_or(Ok(()), Err)?;
                }
                result => result?,
            }
        }
        Ok(())
    }

    async fn load_file(&mut self, cx: &mut StepContext, path: &FileUrl) -> StepResult<String> {
        let (file_access, owned_path, charset) = (cx.files().clone(), path.clone(), self.charset);
        let read_text = move || {
            let bytes = file_access.read(&owned_path)?;
            // Kettle ignores the setting, so a UTF-8 file may have a wrong one.
            let charset =
                if str::from_utf8(&bytes).is_ok() && charset.is_ascii_compatible() { Charset::UTF_8 } else { charset };
            decode_strictly(bytes, charset).in_file(&owned_path)
        };
        let text = cx.run_blocking(read_text).await?;
        if self.step.add_to_result && !(self.step.ignore_empty_files && text.is_empty()) {
            cx.add_result_file(path, FileKind::General, "File was read by a YAML input step");
        }
        Ok(text)
    }

    /// The inner error is that of invalid `text`.
    async fn read_text(
        &mut self,
        cx: &mut StepContext,
        text: &str,
        file_name: Value<'static>,
    ) -> StepResult<StepResult> {
        let mut records = RecordReader::new(text);
        loop {
            let mut chunk = Vec::new();
            let max_rows = cx.batch_rows();
            let columns = &self.columns;
            let mut read_chunk = || extract_rows(&mut records, columns, max_rows, &mut chunk);
            let result = if text.len() < MIN_BLOCKING_BYTES { read_chunk() } else { run_blocking_in_place(read_chunk) };
            let is_last = result.is_err() || chunk.len() < max_rows;
            for mut values in chunk {
                self.row_number += 1;
                values.extend(self.step.source_fields.has_filename().then(|| file_name.clone()));
                values.push(self.row_number.into());
                cx.add_to_counter(Counter::Output, 1);
                self.rows.push(cx, &values).await?;
                if self.is_done() {
                    return Ok(Ok(()));
                }
            }
            if is_last {
                return Ok(result);
            }
        }
    }
}

/// Fills `rows` up to `max_rows`. After an error, it has the preceding rows.
fn extract_rows(
    records: &mut RecordReader,
    columns: &[YamlColumn],
    max_rows: usize,
    rows: &mut Vec<Vec<Value<'static>>>,
) -> StepResult {
    while rows.len() < max_rows
        && let Some((record, line)) = records.read_record()?
    {
        let values = columns.iter().enumerate().map(|(index, column)| column.extract_value(&record, index == 0));
        rows.push(values.collect::<StepResult<_>>().with_context(|| format!("line {line}"))?);
    }
    Ok(())
}
