//! Reads the rows of a delimited file, a worksheet or a Parquet file.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use samovar_core::batch::{Batch, BatchBuilder};
use samovar_core::executor::get_runtime;
use samovar_core::log::Logger;
use samovar_core::parallel::TaskContext;
use samovar_formats::parquet::ParquetFile;
use samovar_formats::text::delimited::{Dialect, RecordAssembler, Records, Scan, find_last_record};
use samovar_formats::text::inference::{Hints, infer_schema_from_head};
use samovar_formats::text::{ChunkReader, InputFile, compute_chunk_size};
use samovar_formats::workbook::WorkbookReader;
use samovar_io::{AccessMode, FileAccess, FileUrl, IoContext};
use samovar_runtime::DEFAULT_BATCH_ROWS;
use samovar_shared::api::run::LogLevel;
use samovar_shared::names::is_same_name;
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::{Charset, Field, Fields, FormatSettings, Value, ValueType};

use super::messages::{Block, Message, Sender, SourceSchema, send_blocking, send_message};
use crate::service::worksheets::{has_workbook_extension, visit_text_rows};

/// How many leading rows are searched for the header.
const MAX_HEADER_SEARCH_ROWS: usize = 20;

pub struct FileSource {
    pub path: PathBuf,
    /// Of a workbook. `None` for the first.
    pub sheet: Option<String>,
    /// Of a text file. `None` to detect it.
    pub encoding: Option<String>,
    /// The name of a column, which tells the header from titles and data.
    pub key_name: String,
}

impl FileSource {
    /// Blocks until every row has been sent.
    pub fn read_rows(&self, format_settings: &FormatSettings, context: &TaskContext, sender: &Sender) -> Result<()> {
        let io = IoContext::new(".".as_ref(), AccessMode::ReadOnly, Logger::new(LogLevel::Nothing, None));
        let url = FileUrl::from_local_path(&self.path);
        if self.path.extension().unwrap_or_default().eq_ignore_ascii_case("parquet") {
            read_parquet_file(&ParquetFile::open(io.files().open(&url)?)?, format_settings, sender)
        } else if has_workbook_extension(&self.path) {
            self.read_worksheet(WorkbookReader::open(io.files().open(&url)?)?, sender)
        } else {
            get_runtime().block_on(self.read_delimited_file(io.files(), &url, context, sender))
        }
    }

    fn is_header(&self, cells: &[String]) -> bool {
        cells.iter().any(|cell| is_same_name(cell.trim(), &self.key_name))
    }

    async fn read_delimited_file(
        &self,
        files: &FileAccess,
        url: &FileUrl,
        context: &TaskContext,
        sender: &Sender,
    ) -> Result<()> {
        let hints = Hints { encoding: self.encoding.clone().unwrap_or_default(), ..Hints::default() };
        let inferred = infer_schema_from_head(files, files.logger(), url, &hints)?;
        let mut file = InputFile::open(files, files.logger(), url, Compression::None)?;
        let charset = file.skip_bom(Charset::from_name(&inferred.encoding)?);
        let dialect =
            Arc::new(Dialect { separator: inferred.separator, enclosure: inferred.enclosure, ..Dialect::default() });
        let inferred_row_count = inferred.title_line_count + usize::from(inferred.has_header);
        let mut pending_fields = Some(inferred.fields);
        let mut assembler = RecordAssembler::new(dialect.clone());
        let mut chunks = ChunkReader::new(file, charset);
        let mut scans = context.create_task_set();
        let mut has_ended = false;
        while assembler.needs_scan() {
            while !has_ended && scans.has_capacity() {
                let chunk_size = compute_chunk_size(context.batch_rows);
                let chunk = chunks.read_chunk(chunk_size, |bytes| find_last_record(bytes, &dialect))?;
                has_ended = chunk.is_last;
                scans.record_task_size(chunk.bytes.len());
                let dialect = dialect.clone();
                scans.push(move || Scan::from_chunk(chunk, charset, &dialect));
            }
            let Some(scan) = scans.pop().await? else { break };
            let Some(mut records) = assembler.add_scan(scan) else { continue };
            if let Some(mut fields) = pending_fields.take() {
                let mut skipped_row_count = inferred_row_count;
                // Inference takes a header of years for data, and a title above two columns for the header.
                if !fields.iter().any(|field| is_same_name(&field.name, &self.key_name)) {
                    let mut rows =
                        (0..records.len().min(MAX_HEADER_SEARCH_ROWS)).map(|row| read_row(&records, row)).enumerate();
                    if let Some((row, header)) = rows.find(|(_, cells)| self.is_header(cells)) {
                        fields = name_fields(&header, 0, &fields);
                        skipped_row_count = row + 1;
                    }
                }
                records = records.split_off(skipped_row_count);
                send_message(sender, Message::Schema(SourceSchema::new(Arc::new(fields), false))).await?;
            }
            send_message(sender, Message::Block(Block::Text(records))).await?;
        }
        match assembler.get_error() {
            Some(cause) => bail!("line {}: {cause}", assembler.get_position().line_number),
            None => Ok(()),
        }
    }

    fn read_worksheet(&self, mut workbook: WorkbookReader, sender: &Sender) -> Result<()> {
        let sheet_names = workbook.list_sheet_names();
        let sheet = self.sheet.as_ref().or(sheet_names.first()).cloned().unwrap_or_default();
        ensure!(sheet_names.contains(&sheet), "there is no sheet {sheet:?}; the sheets are {sheet_names:?}");
        let mut head: Vec<Vec<String>> = Vec::new();
        visit_text_rows(&mut workbook, &sheet, &mut |_, cells| {
            Ok(!self.is_header(head.push_mut(cells)) && head.len() < MAX_HEADER_SEARCH_ROWS)
        })?;
        let header_index = head.iter().position(|cells| self.is_header(cells)).unwrap_or(0);
        let Some(header) = head.get(header_index) else { return Ok(()) };
        let first_column = header.iter().take_while(|name| name.is_empty()).count();
        let fields = Arc::new(name_fields(header, first_column, &Fields::new()));
        send_blocking(sender, Message::Schema(SourceSchema::new(fields.clone(), false)))?;

        let mut builder = BatchBuilder::new(fields);
        let mut skipped_rows = 0..=header_index;
        visit_text_rows(&mut workbook, &sheet, &mut |row_number, mut cells| {
            if skipped_rows.next().is_some() {
                return Ok(true);
            }
            let is_within_header = cells.len() <= header.len() && cells.iter().take(first_column).all(String::is_empty);
            ensure!(is_within_header, "row {row_number} of the sheet {sheet:?} has a value in a column with no header");
            cells.resize(header.len(), String::new());
            builder.push(cells.into_iter().skip(first_column).map(Value::from))?;
            if builder.is_full(DEFAULT_BATCH_ROWS) {
                send_blocking(sender, Message::Block(Block::Values(builder.finish())))?;
            }
            Ok(true)
        })?;
        send_blocking(sender, Message::Block(Block::Values(builder.finish())))
    }
}

fn read_row(records: &Records, row: usize) -> Vec<String> {
    let read_cell = |column_index| records.get_cells(column_index).get(row).unwrap_or_default().to_owned();
    (0..records.get_field_count(row)).map(read_cell).collect()
}

/// Returns a field for each name of `header` from `first_column` on, with its type in `inferred_fields` or as a String.
fn name_fields(header: &[String], first_column: usize, inferred_fields: &Fields) -> Fields {
    let build_field = |(index, name): (usize, &String)| {
        let name = if name.trim().is_empty() { format!("field_{}", index + 1) } else { name.trim().to_owned() };
        let field = inferred_fields[..].get(index).cloned().unwrap_or_else(|| Field::new("", ValueType::String));
        Field { name, ..field }
    };
    header.iter().enumerate().skip(first_column).map(build_field).collect()
}

fn read_parquet_file(file: &ParquetFile, format_settings: &FormatSettings, sender: &Sender) -> Result<()> {
    let fields: Arc<Fields> = Arc::new(file.columns().iter().map(|column| column.field.clone()).collect());
    let unreadable_columns = file.unsupported_names().to_vec();
    send_blocking(
        sender,
        Message::Schema(SourceSchema { fields: fields.clone(), is_typed: true, unreadable_columns }),
    )?;
    for row_group_index in 0..file.iter_row_group_sizes().count() {
        let mut reader = file.read_row_group(row_group_index, file.columns(), DEFAULT_BATCH_ROWS)?;
        while let Some((columns, row_count)) = reader.read_columns(format_settings)? {
            send_blocking(sender, Message::Block(Block::Values(Batch::new(fields.clone(), columns, row_count))))?;
        }
    }
    Ok(())
}
