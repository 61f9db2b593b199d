//! Reads one file's records. A blocking thread reads the chunks ahead, and the workers scan them in parallel.

use std::sync::Arc;

use samovar_core::error::{ErrorContext, StepError, StepResult};
use samovar_core::parallel::OrderedTaskSet;
use samovar_formats::text::delimited::{
    Dialect, LineEnds, RecordAssembler, Records, Scan, check_column_count, find_last_record,
};
use samovar_formats::text::{
    Chunk, ChunkReader, compute_chunk_size, find_last_line, find_second_line, narrow_code_units,
};
use samovar_io::FileUrl;
use samovar_runtime::StepContext;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::value::Charset;

use super::input_file::{ChunkPrefetcher, open_input_file};

const HEADER_BYTES: usize = 256;

pub struct RecordReader {
    file_name: String,
    source: ChunkSource,
    charset: Charset,
    scans: OrderedTaskSet<StepResult<Scan>>,
    assembler: RecordAssembler,
    column_names: Vec<Option<String>>,
}

#[derive(Default)]
enum ChunkSource {
    /// Reads on request: a header, or a file that is already in memory.
    Direct(ChunkReader),
    Prefetched(ChunkPrefetcher),
    #[default]
    Ended,
}

impl RecordReader {
    pub async fn open(
        cx: &mut StepContext,
        path: &FileUrl,
        (compression, charset): (Compression, Charset),
        mut dialect: Dialect,
    ) -> StepResult<Self> {
        let mut file = open_input_file(cx, path, compression).await?;
        let charset = file.skip_bom(charset);
        let (head, _) = narrow_code_units(file.head(), charset);
        // Dropping the CRs of an old Mac file would leave one long line.
        if dialect.line_ends == LineEnds::DropCr && !head.contains(&b'\n') && find_second_line(&head).is_some() {
            dialect.line_ends = LineEnds::CrToLf;
        }
        Ok(Self {
            file_name: path.to_string(),
            source: ChunkSource::Direct(ChunkReader::new(file, charset)),
            charset,
            scans: cx.create_task_set(),
            assembler: RecordAssembler::new(Arc::new(dialect)),
            column_names: Vec::new(),
        })
    }

    /// Returns the first non-empty record. Nothing is read ahead, so the dialect may still change.
    pub async fn read_header(&mut self, cx: &mut StepContext) -> StepResult<Option<Records>> {
        while self.assembler.needs_scan() {
            let size = HEADER_BYTES.max(self.assembler.get_pending_byte_count());
            let find_boundary = if self.assembler.is_at_start() { find_second_line } else { find_last_line };
            let chunk = self.read_chunk_directly(cx, size, find_boundary).await.with_context(|| &self.file_name)?;
            let scan = Scan::from_chunk(chunk, self.charset, self.assembler.dialect());
            if let Some(header) = self.assembler.add_header_scan(scan) {
                check_column_count(header.get_field_count(0)).with_context(|| &self.file_name)?;
                return Ok(Some(header));
            }
        }
        self.check_ending()
    }

    /// Must not be called after [`Self::read_records`].
    pub fn dialect_mut(&mut self) -> &mut Dialect {
        self.assembler.dialect_mut()
    }

    /// Sets the column names that error messages use.
    pub fn set_column_names(&mut self, names: Vec<Option<String>>) {
        self.column_names = names;
    }

    pub async fn read_records(&mut self, cx: &mut StepContext) -> StepResult<Option<Records>> {
        while self.assembler.needs_scan() {
            let scan = match self.assembler.take_final_scan() {
                Some(scan) => Ok(scan),
                None => {
                    cx.wait_for_start().await?;
                    self.next_scan(cx).await?
                }
            };
            let records = match scan {
                Err(StepError::Failed(cause)) => self.assembler.add_error(cause.message),
                scan => self.assembler.add_scan(scan?),
            };
            if records.is_some() {
                return Ok(records);
            }
        }
        self.check_ending()
    }

    /// An inner error is a read error, which follows the records before it.
    async fn next_scan(&mut self, cx: &mut StepContext) -> StepResult<StepResult<Scan>> {
        while self.scans.has_capacity()
            && let Some(chunk) = self.next_chunk(cx).await.transpose()
        {
            let dialect = self.assembler.dialect().clone();
            let charset = self.charset;
            match chunk {
                Ok(chunk) if chunk.is_last && self.scans.is_empty() => {
                    return Ok(Ok(Scan::from_chunk(chunk, charset, &dialect)));
                }
                chunk => {
                    self.scans.record_task_size(chunk.as_ref().map_or(0, |chunk| chunk.bytes.len()));
                    self.scans.push(move || Ok(Scan::from_chunk(chunk?, charset, &dialect)));
                }
            }
        }
        Ok(self.scans.pop().await?.expect("a scan is pending until the end of the file"))
    }

    /// Returns `None` after the last chunk. While scans are pending, it also does so instead of waiting for a read.
    async fn next_chunk(&mut self, cx: &StepContext) -> StepResult<Option<Chunk>> {
        let size = compute_chunk_size(cx.batch_rows());
        let dialect = self.assembler.dialect().clone();
        let find_boundary = move |bytes: &[u8]| find_last_record(bytes, &dialect);
        if matches!(&self.source, ChunkSource::Direct(reader) if reader.is_in_memory()) {
            return self.read_chunk_directly(cx, size, find_boundary).await.map(Some);
        }
        let mut prefetcher = match std::mem::take(&mut self.source) {
            ChunkSource::Direct(reader) => ChunkPrefetcher::start(reader, size, find_boundary),
            ChunkSource::Prefetched(prefetcher) => prefetcher,
            ChunkSource::Ended => return Ok(None),
        };
        let should_wait = self.scans.is_empty() || prefetcher.is_ready();
        let chunk = if should_wait { Some(prefetcher.next_chunk(cx).await?) } else { None };
        if !chunk.as_ref().is_some_and(|chunk| chunk.is_last) {
            self.source = ChunkSource::Prefetched(prefetcher);
        }
        Ok(chunk)
    }

    async fn read_chunk_directly(
        &mut self,
        cx: &StepContext,
        size: usize,
        find_boundary: impl Fn(&[u8]) -> Option<usize> + Send + 'static,
    ) -> StepResult<Chunk> {
        let ChunkSource::Direct(mut reader) = std::mem::take(&mut self.source) else {
            unreachable!("the file has neither ended nor been read ahead")
        };
        let is_in_memory = reader.is_in_memory();
        let read = move || Ok((reader.read_chunk(size, find_boundary)?, reader));
        let (chunk, reader) = if is_in_memory { read()? } else { cx.run_blocking(read).await? };
        if !chunk.is_last {
            self.source = ChunkSource::Direct(reader);
        }
        Ok(chunk)
    }

    fn check_ending(&self) -> StepResult<Option<Records>> {
        self.assembler.get_error().map_or(Ok(None), |cause| Err(self.create_error(cause)))
    }

    fn create_error(&self, cause: &str) -> StepError {
        let position = self.assembler.get_position();
        let column_name = self.column_names.get(position.column_index).and_then(Option::as_ref);
        let column_clause = match column_name {
            Some(name) => format!(", field {name:?}"),
            None if self.assembler.dialect().separator.is_empty() => String::new(),
            None => format!(", column {}", position.column_index + 1),
        };
        let message = format!("{}, line {}{column_clause}: {cause}", self.file_name, position.line_number);
        let failure = Failure::new(ErrorCode::MalformedInput, message).with_path(&self.file_name);
        Failure { line: Some(position.line_number), field: column_name.map(ToString::to_string), ..failure }.into()
    }
}
