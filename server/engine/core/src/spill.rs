//! Spills rows to disk when they exceed the memory limit.
//!
//! A spill file is unnamed, so it is deleted when its step ends, even after `kill -9`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, NullArray, RecordBatch, make_array};
use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use parking_lot::Mutex;
use samovar_shared::error::{ErrorCode, Failure};
use samovar_shared::value::Fields;

use crate::batch::{Batch, Column, MappedSegments, Values};
use crate::error::{ErrorContext, StepError, StepResult};
use crate::memory::{MemoryPool, Reservation};

const VALUES_COLUMN: &str = "values";
const SOURCE_COLUMN: &str = "source";
const PRUNED_COLUMN: &str = "pruned";

/// Batches that can be read back in any order, any number of times, from any thread.
#[derive(Default)]
pub struct SpillFile {
    file: Mutex<Option<File>>,
}

/// The location of a batch in its [`SpillFile`].
#[derive(Clone)]
pub struct SpillLocation {
    fields: Arc<Fields>,
    row_count: usize,
    offset: u64,
    length: usize,
    /// Mapped values are not copied: their views follow the rows, from this position within `length`.
    mapped_views_offset: usize,
    mapped_segments: MappedSegments,
}

impl SpillLocation {
    pub fn byte_count(&self) -> usize {
        self.length
    }
}

/// Adds the temporary directory and the remedy to the `cause` of a failed write to a spill file.
pub fn explain_spill_failure(cause: Failure) -> Failure {
    let context = format!("cannot spill rows to {}; free some space, or set TMPDIR", std::env::temp_dir().display());
    cause.with_code(ErrorCode::Spill).with_context(context)
}

impl SpillFile {
    pub fn write(&self, batch: &Batch) -> StepResult<SpillLocation> {
        self.append(&batch.compact()).map_failure(explain_spill_failure)
    }

    fn append(&self, batch: &Batch) -> StepResult<SpillLocation> {
        let mut mapped_views = Vec::new();
        let (batch, mapped_segments) = batch.detach_mapped_values(&mut mapped_views);
        let fields = batch.fields().clone();
        let mut location = SpillLocation {
            fields,
            row_count: batch.len(),
            offset: 0,
            length: 0,
            mapped_views_offset: 0,
            mapped_segments,
        };
        if batch.columns().is_empty() {
            return Ok(location);
        }
        let arrays = batch.columns().iter().flat_map(|column| {
            let source = column.source().map(|source| (SOURCE_COLUMN, source.to_data()));
            let values = match column.is_pruned() {
                true => (PRUNED_COLUMN, NullArray::new(column.len()).into_data()),
                false => (VALUES_COLUMN, column.values().as_array().to_data()),
            };
            [values].into_iter().chain(source)
        });
        let record =
            RecordBatch::try_from_iter_with_nullable(arrays.map(|(role, data)| (role, make_array(data), true)))?;

        let mut file_guard = self.file.lock();
        let file = match &mut *file_guard {
            Some(file) => file,
            None => file_guard.insert(tempfile::tempfile()?),
        };
        location.offset = file.seek(SeekFrom::End(0))?;
        let mut writer = StreamWriter::try_new(BufWriter::new(&mut *file), &record.schema())?;
        writer.write(&record)?;
        writer.into_inner()?.flush()?;
        location.mapped_views_offset = (file.stream_position()? - location.offset) as usize;
        file.write_all(&mapped_views)?;
        location.length = location.mapped_views_offset + mapped_views.len();
        Ok(location)
    }

    pub fn read(&self, location: &SpillLocation) -> StepResult<Batch> {
        if location.fields.is_empty() {
            return Ok(Batch::without_fields(location.row_count));
        }
        let mut bytes = MutableBuffer::from_len_zeroed(location.length);
        if let Some(file) = &mut *self.file.lock() {
            file.seek(SeekFrom::Start(location.offset))?;
            file.read_exact(&mut bytes)
                .map_failure(|cause| cause.with_code(ErrorCode::Spill).with_context("cannot read spilled rows back"))?;
        }
        let bytes = Buffer::from(bytes);
        let record = StreamDecoder::new().decode(&mut bytes.slice_with_length(0, location.mapped_views_offset))?;
        let record = record.ok_or_else(|| StepError::from_code(ErrorCode::Spill, "the spill file is truncated"))?;

        let mut columns: Vec<Column> = Vec::with_capacity(location.fields.len());
        for (role, array) in record.schema_ref().fields().iter().zip(record.columns()) {
            match columns.last_mut() {
                Some(last) if role.name() == SOURCE_COLUMN => {
                    *last = Column::new_lazy(last.values().clone(), array.as_string_view().clone());
                }
                _ if role.name() == PRUNED_COLUMN => {
                    columns.push(Column::new_pruned(location.fields[columns.len()].kind, location.row_count));
                }
                _ => columns.push(Values::from_array(location.fields[columns.len()].kind, array).into()),
            }
        }
        let batch = Batch::new(location.fields.clone(), columns, location.row_count);
        // SAFETY: `append` wrote these bytes, to a file that has no name for others to open.
        Ok(unsafe { batch.attach_mapped_values(&location.mapped_segments, &bytes[location.mapped_views_offset..]) })
    }
}

/// A FIFO queue of batches, in memory while the memory pool allows and otherwise on disk.
pub struct SpillQueue {
    entries: VecDeque<Entry>,
    reservation: Reservation,
    /// Queued rows gain little from memory, so a queue leaves most of the pool to sorts, joins and aggregations.
    max_memory_bytes: usize,
    file: SpillFile,
}

enum Entry {
    InMemory { batch: Batch, bytes: usize },
    Spilled(SpillLocation),
}

impl SpillQueue {
    pub fn new(pool: &MemoryPool) -> Self {
        let max_memory_bytes = pool.limit() / 8;
        Self { entries: VecDeque::new(), reservation: pool.reserve(), max_memory_bytes, file: SpillFile::default() }
    }

    pub fn push(&mut self, batch: &Batch) -> StepResult {
        let bytes = batch.estimate_bytes();
        self.entries.push_back(
            if self.reservation.bytes() + bytes <= self.max_memory_bytes && self.reservation.try_grow(bytes) {
                Entry::InMemory { batch: batch.compact(), bytes }
            } else {
                Entry::Spilled(self.file.write(batch)?)
            },
        );
        Ok(())
    }

    /// Removes and returns the oldest batch.
    pub fn pop(&mut self) -> StepResult<Option<Batch>> {
        let batch = self.get(0)?;
        match self.entries.pop_front() {
            Some(Entry::InMemory { bytes, .. }) => self.reservation.shrink(bytes),
            _ if self.entries.is_empty() => self.file = SpillFile::default(),
            _ => {}
        }
        Ok(batch)
    }

    /// Returns the batch at `index` without removing it.
    pub fn get(&self, index: usize) -> StepResult<Option<Batch>> {
        match self.entries.get(index) {
            Some(Entry::InMemory { batch, .. }) => Ok(Some(batch.clone())),
            Some(Entry::Spilled(location)) => self.file.read(location).map(Some),
            None => Ok(None),
        }
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.reservation.clear();
        self.file = SpillFile::default();
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}
