//! Manages the files of one Text file output: their names, headers and footers, and the routing of lines to them.

use std::collections::HashMap;
use std::io::Write;
use std::panic::resume_unwind;

use parking_lot::Mutex;
use samovar_formats::text::{Lines, TextSink, append_extension, format_current_time};
use samovar_io::environment::PARTITION_VARIABLE;
use samovar_io::{FileAccess, OutputPathLock, WriteMode, WriterId, create_conflict_error};
use samovar_shared::steps::common::text::Compression;
use samovar_shared::steps::output::text_file_output::TextFileOutput;
use samovar_shared::variables::Variables;

use crate::prelude::*;
use crate::steps::input::deferred::DeferredOutputs;

/// A compressor uses about 400 kB. The content of further files is deferred until they are closed.
const MAX_OPEN_COMPRESSED_FILES: usize = 64;
const MAX_OPEN_PLAIN_FILES: usize = 10_000;
/// Closing a file waits for fsync, and the disk batches concurrent syncs.
const MAX_CLOSING_THREADS: usize = 16;

pub struct OutputFiles {
    step: TextFileOutput,
    /// Does not lock paths: [`OutputFiles::start_file`] locks them, under `writer`.
    file_access: FileAccess,
    writer: WriterId,
    is_after_blocking_step: bool,
    variables: Variables,
    format_settings: FormatSettings,
    copy_index: usize,
    bom: &'static [u8],
    timestamp: String,
    split_every: usize,
    split_index: usize,
    name_field: Option<(usize, TextFormat)>,
    open_files: Vec<OpenFile>,
    deferred: DeferredOutputs,
    indexes_by_name: HashMap<String, usize>,
    indexes_by_path: HashMap<FileUrl, usize>,
    /// The index of the file that was last written to.
    current_index: Option<usize>,
    has_rows: bool,
    pub header: Vec<u8>,
    /// The files that were opened since the operator last drained this list.
    pub opened_paths: Vec<FileUrl>,
    /// How many lines were written, of any kind and to any file.
    pub line_count: usize,
    /// Whether a write may take long, because it compresses, opens many files or waits for a pipe or a server.
    pub may_block: bool,
}

enum Destination {
    /// The file exists, and is opened for appending at the first line.
    Unopened,
    Open(Box<TextSink>),
    /// An index into [`DeferredOutputs`].
    Deferred(usize),
}

struct OpenFile {
    destination: Destination,
    path: FileUrl,
    is_new: bool,
    /// Acquired when the first line is written.
    lock: Option<OutputPathLock>,
    /// Opened before any step had written a line.
    is_early: bool,
}

impl OutputFiles {
    /// `bom` is written at the start of each new, non-empty file.
    pub fn new(step: &TextFileOutput, cx: &StepContext, bom: &'static [u8]) -> StepResult<Self> {
        let is_numbered = !step.to_standard_output;
        let mut files = Self {
            step: step.clone(),
            file_access: cx.files().with_writer(WriterId::default()),
            writer: cx.files().writer().clone(),
            is_after_blocking_step: step.append && cx.is_after_blocking_step(),
            variables: cx.variables().clone(),
            format_settings: cx.format_settings().clone(),
            copy_index: cx.copy_index(),
            bom,
            timestamp: String::new(),
            split_every: cx.substitute(&step.split_every).parse().ok().filter(|_| is_numbered).unwrap_or(0),
            split_index: 0,
            name_field: None,
            open_files: Vec::new(),
            deferred: DeferredOutputs::default(),
            indexes_by_name: HashMap::new(),
            indexes_by_path: HashMap::new(),
            current_index: None,
            has_rows: false,
            header: Vec::new(),
            opened_paths: Vec::new(),
            line_count: 0,
            may_block: step.get_compression() != Compression::None || step.name_in_field,
        };
        if step.to_standard_output {
            files.step = TextFileOutput {
                header: false,
                footer: false,
                append: true,
                compression: None,
                zipped: false,
                ..files.step
            };
        }
        files.update_timestamp()?;
        files.may_block |=
            files.build_path(&step.filename).is_ok_and(|path| !path.is_local() || path.exists() && !path.is_file());
        Ok(files)
    }

    pub fn set_name_field(&mut self, column_index: usize, format: TextFormat) {
        samovar_core::platform::raise_open_file_limit();
        self.name_field = Some((column_index, format));
    }

    pub fn open_early(&mut self) -> StepResult {
        self.get_or_open_file(&self.step.filename.clone(), true).map(drop)
    }

    pub fn write(&mut self, lines: &Lines, batch: &Batch) -> StepResult {
        self.has_rows = true;
        let Some((column_index, format)) = self.name_field.clone() else { return self.write_split(lines, batch.len()) };
        for (row, name) in batch.column(column_index).iter().enumerate() {
            let Some(name) = format.to_text(&name).filter(|name| !name.is_empty()) else {
                fail!(InvalidValue, "the file name in field {:?} is empty", format.field().name);
            };
            let index = match self.indexes_by_name.get(&*name) {
                Some(index) => *index,
                None => self.get_or_open_file(&name, false)?,
            };
            self.write_rows(index, lines.get(row..row + 1), 1)?;
        }
        Ok(())
    }

    /// Kettle starts a new file when its total line count, including the pending footer, is a multiple of
    /// `split_every`.
    fn write_split(&mut self, lines: &Lines, row_count: usize) -> StepResult {
        let mut row = 0;
        while row < row_count {
            let mut index = self.get_or_open_current_file()?;
            self.write_rows(index, &[], 0)?;
            let mut line_count = row_count - row;
            if self.split_every > 0 {
                let get_lines_in_part =
                    |files: &Self| (files.line_count + usize::from(files.step.footer)) % files.split_every;
                if self.line_count > 0 && get_lines_in_part(self) == 0 {
                    self.close(None)?;
                    self.split_index += 1;
                    self.update_timestamp()?;
                    index = self.get_or_open_current_file()?;
                    self.write_rows(index, &[], 0)?;
                }
                line_count = line_count.min(self.split_every - get_lines_in_part(self));
            }
            self.write_rows(index, lines.get(row..row + line_count), line_count)?;
            row += line_count;
        }
        Ok(())
    }

    /// The footer and the ending line go only to the file that was written last, as in Kettle.
    pub fn close(&mut self, ending_line: Option<Vec<u8>>) -> StepResult {
        if ending_line.is_some() && !self.step.name_in_field {
            self.get_or_open_current_file()?;
        }
        if let Some(index) = self.current_index.take() {
            let footer = (self.step.footer && self.has_rows).then(|| self.header.clone());
            [footer, ending_line].into_iter().flatten().try_for_each(|line| self.write_bytes(index, &line, 1))?;
        }
        (self.indexes_by_name, self.indexes_by_path) = Default::default();
        let files = std::mem::take(&mut self.open_files);
        let thread_count = files.len().min(MAX_CLOSING_THREADS);
        let files = Mutex::new(files.into_iter());
        let close_files = || std::iter::from_fn(|| files.lock().next()).try_for_each(|file| self.close_file(file));
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, close_files).ok();
            let threads: Vec<_> = (1..thread_count).filter_map(spawn).collect();
            close_files()?;
            threads.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        self.deferred = DeferredOutputs::default();
        Ok(())
    }

    fn close_file(&self, file: OpenFile) -> StepResult {
        let sink = match file.destination {
            // An empty file is not valid gzip.
            Destination::Unopened if file.is_new && self.get_write_mode() == WriteMode::AppendExclusive => {
                return self.writer.commit_empty_file(&file.path, || self.open_sink(&file.path)?.close());
            }
            Destination::Unopened => return Ok(()),
            Destination::Open(sink) => *sink,
            Destination::Deferred(index) => {
                let mut sink = self.open_sink(&file.path)?;
                self.deferred.copy_output(index, &mut sink)?;
                sink
            }
        };
        if file.lock.is_none() && self.get_write_mode() == WriteMode::Replace {
            return self.writer.commit_empty_file(&file.path, || sink.close());
        }
        sink.close()
    }

    fn write_rows(&mut self, index: usize, bytes: &[u8], line_count: usize) -> StepResult {
        self.current_index = Some(index);
        if self.open_files[index].lock.is_none() {
            self.start_file(index)?;
            let is_header_suppressed =
                self.variables.get("KETTLE_COMPATIBILITY_TEXT_FILE_OUTPUT_APPEND_NO_HEADER") == Some("Y");
            if self.step.header && (!self.step.append || self.open_files[index].is_new && !is_header_suppressed) {
                self.write_bytes(index, &self.header.clone(), 1)?;
            }
        }
        self.write_bytes(index, bytes, line_count)
    }

    fn write_bytes(&mut self, index: usize, bytes: &[u8], line_count: usize) -> StepResult {
        if self.open_files[index].lock.is_none() {
            self.start_file(index)?;
        }
        self.line_count += line_count;
        match &mut self.open_files[index].destination {
            Destination::Unopened => unreachable!("start_file opens it"),
            Destination::Open(sink) => Ok(sink.write_all(bytes)?),
            Destination::Deferred(output_index) => self.deferred.write_bytes(*output_index, bytes),
        }
    }

    /// Locks the path only when its first line is written, since steps with no rows may share it with a step that has
    /// rows.
    fn start_file(&mut self, index: usize) -> StepResult {
        let path = self.open_files[index].path.clone();
        let lock = self.writer.lock_path(&path, self.get_write_mode())?;
        if let Some(other_writer) = lock.replaced_by() {
            // Nothing orders this step after the other writer, so in another run both could write at the same time.
            if self.open_files[index].is_early && !self.is_after_blocking_step {
                return Err(create_conflict_error(&path, other_writer));
            }
            self.open_files[index].is_new &= !self.step.append;
        }
        if matches!(self.open_files[index].destination, Destination::Unopened) {
            self.open_files[index].destination = Destination::Open(Box::new(self.open_sink(&path)?));
        }
        self.open_files[index].lock = Some(lock);
        if self.open_files[index].is_new { self.write_bytes(index, self.bom, 0) } else { Ok(()) }
    }

    fn get_write_mode(&self) -> WriteMode {
        match self.step.get_compression() {
            _ if !self.step.append => WriteMode::Replace,
            Compression::Zip => WriteMode::Replace,
            Compression::Gzip => WriteMode::AppendExclusive,
            _ => WriteMode::Append,
        }
    }

    fn open_sink(&self, path: &FileUrl) -> StepResult<TextSink> {
        let stem = path.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let zip_entry_name = append_extension(stem, &self.step.extension.resolve(&self.variables));
        TextSink::open(&self.file_access, path, self.step.append, self.step.get_compression(), &zip_entry_name)
    }

    fn get_or_open_current_file(&mut self) -> StepResult<usize> {
        match self.current_index {
            Some(index) => Ok(index),
            None => self.get_or_open_file(&self.step.filename.clone(), false),
        }
    }

    fn get_or_open_file(&mut self, name: &str, is_early: bool) -> StepResult<usize> {
        let path = self.build_path(name)?;
        let index = *self.indexes_by_path.entry(path.clone()).or_insert(self.open_files.len());
        if index == self.open_files.len() {
            if self.step.create_parent_directory {
                self.file_access.create_parent_directory(&path)?;
            }
            let is_new = !self.step.append || !path.try_exists()?;
            let is_compressed = self.step.get_compression() != Compression::None;
            let destination = if is_early && self.get_write_mode() != WriteMode::Replace && !path.is_stream() {
                // Another step may replace the file before this one appends to it.
                self.file_access.write(&path, true)?.close()?;
                Destination::Unopened
            } else if index < if is_compressed { MAX_OPEN_COMPRESSED_FILES } else { MAX_OPEN_PLAIN_FILES } {
                Destination::Open(Box::new(self.open_sink(&path)?))
            } else {
                Destination::Deferred(self.deferred.add_output())
            };
            self.opened_paths.extend((self.step.add_to_result && !self.step.to_standard_output).then(|| path.clone()));
            self.open_files.push(OpenFile { destination, path, is_new, lock: None, is_early });
        }
        self.indexes_by_name.insert(name.to_owned(), index);
        self.current_index = Some(index);
        Ok(index)
    }

    fn update_timestamp(&mut self) -> StepResult {
        let TextFileOutput { has_date_format, date_format, add_date, add_time, .. } = &self.step;
        self.timestamp =
            format_current_time(&self.format_settings, has_date_format.then_some(date_format), *add_date, *add_time)?;
        Ok(())
    }

    fn build_path(&self, name: &str) -> StepResult<FileUrl> {
        if self.step.to_standard_output {
            return Ok(FileUrl::new_standard_output());
        }
        if name.is_empty() {
            fail!(InvalidSetting, "the file name is empty");
        }
        let suffixes = [
            self.step.add_copy_number.then(|| format!("_{}", self.copy_index)),
            self.step.add_partition.then(|| format!("_{}", self.variables.get(PARTITION_VARIABLE).unwrap_or("null"))),
            (self.split_every > 0).then(|| format!("_{}", self.split_index)),
        ];
        let name =
            self.variables.substitute(name) + &self.timestamp + &suffixes.into_iter().flatten().collect::<String>();
        let extension = self.step.extension.resolve(&self.variables);
        self.file_access.resolve_url(&match self.step.get_compression() {
            Compression::Zip => name + ".zip",
            Compression::Gzip => append_extension(name, &extension) + ".gz",
            _ => append_extension(name, &extension),
        })
    }
}
