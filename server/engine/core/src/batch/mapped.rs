//! Stores a long value that many rows share once, in a memory-mapped temporary file.
//!
//! A mapped value uses no heap memory. Compaction and spill files keep a reference to it instead of a copy, so an HTTP
//! response that is repeated in each of its parsed rows has a memory cost independent of the row count.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::Buffer;
use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;

use super::Batch;
use super::views::{MIN_SHARED_LENGTH, get_buffer_index, get_length, get_value_key, relocate_view};

/// A value is mapped if copying it for each row of one batch would waste this much.
const MIN_SAVED_BYTES: usize = 32 << 10;
const MIN_SEGMENT_BYTES: usize = 4 << 20;
const MAX_SEGMENT_BYTES: usize = 64 << 20;
/// Well below Linux's default limit of 65,530 mappings for a process.
const MAX_SEGMENT_COUNT: usize = 16_000;

/// The start address of every live segment.
static SEGMENT_ADDRESSES: RwLock<std::collections::BTreeSet<usize>> = RwLock::new(std::collections::BTreeSet::new());
/// The size of [`SEGMENT_ADDRESSES`], so that runs without segments avoid the lock.
static SEGMENT_COUNT: AtomicUsize = AtomicUsize::new(0);

pub(super) fn has_segments() -> bool {
    SEGMENT_COUNT.load(Ordering::Acquire) > 0
}

/// Returns whether each of `buffers` is a mapped segment, or `None` if none is.
pub(super) fn get_mapped_flags(buffers: &[Buffer]) -> Option<Vec<bool>> {
    let addresses = has_segments().then(|| SEGMENT_ADDRESSES.read())?;
    let is_mapped = |buffer: &Buffer| addresses.contains(&buffer.as_ptr().addr());
    buffers.iter().any(is_mapped).then(|| buffers.iter().map(is_mapped).collect())
}

struct Mapping(memmap2::MmapRaw);

impl Drop for Mapping {
    fn drop(&mut self) {
        SEGMENT_ADDRESSES.write().remove(&self.0.as_ptr().addr());
        SEGMENT_COUNT.fetch_sub(1, Ordering::Release);
    }
}

/// An unnamed, append-only file. It is written with system calls, so that a full disk is an error and not a signal.
struct Segment {
    file: File,
    buffer: Buffer,
    used_byte_count: usize,
}

impl Segment {
    fn create(capacity: usize) -> io::Result<Self> {
        if SEGMENT_COUNT.load(Ordering::Acquire) >= MAX_SEGMENT_COUNT {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        let file = tempfile::tempfile()?;
        file.set_len(capacity as u64)?;
        let mapping = memmap2::MmapOptions::new().len(capacity).map_raw_read_only(&file)?;
        let start = NonNull::new(mapping.as_mut_ptr()).ok_or(io::ErrorKind::OutOfMemory)?;
        SEGMENT_ADDRESSES.write().insert(start.as_ptr().addr());
        SEGMENT_COUNT.fetch_add(1, Ordering::Release);
        // SAFETY: the mapping has `capacity` bytes and lives as long as the buffer. The file has no name, and a range
        // is written only once, before any view refers to it.
        let buffer = unsafe { Buffer::from_custom_allocation(start, capacity, Arc::new(Mapping(mapping))) };
        Ok(Self { file, buffer, used_byte_count: 0 })
    }
}

struct MappedValue {
    segment: Buffer,
    offset: u32,
    /// The buffer of the original value. Retaining it prevents reuse of its address, which is the cache key.
    source: Buffer,
}

/// Maps the shared values of one step's output.
#[derive(Default)]
pub struct SharedValueStore {
    segment: Option<Segment>,
    /// Keyed by the address and length of the original value. An entry is evicted when a batch does not use its buffer.
    cache: HashMap<(usize, usize), MappedValue>,
}

impl SharedValueStore {
    /// Returns `batch` with the same values. One that cannot be mapped, as without a `TMPDIR`, stays on the heap.
    pub fn map_shared_values(&mut self, batch: &Batch) -> Batch {
        let mut source_addresses = HashSet::default();
        let mapped = batch.map_view_arrays(&mut |array| {
            source_addresses.extend(array.data_buffers().iter().map(|buffer| buffer.as_ptr().addr()));
            self.map_array(array)
        });
        self.cache.retain(|_, value| source_addresses.contains(&value.source.as_ptr().addr()));
        mapped
    }

    fn map_array(&mut self, array: BinaryViewArray) -> BinaryViewArray {
        let flags = get_mapped_flags(array.data_buffers());
        let is_candidate = |view: u128| {
            get_length(view) >= MIN_SHARED_LENGTH && flags.as_ref().is_none_or(|flags| !flags[get_buffer_index(view)])
        };
        let iter_candidates = || array.views().iter().copied().enumerate().filter(|(_, view)| is_candidate(*view));
        let mut copied_byte_counts = HashMap::<_, usize>::default();
        for (row, view) in iter_candidates() {
            let value = array.value(row);
            let copied_byte_count = copied_byte_counts.entry(get_value_key(value)).or_default();
            if *copied_byte_count >= MIN_SAVED_BYTES && !self.cache.contains_key(&get_value_key(value)) {
                let Ok((segment, offset)) = self.store_value(value) else { break };
                let source = array.data_buffers()[get_buffer_index(view)].clone();
                self.cache.insert(get_value_key(value), MappedValue { segment, offset, source });
            }
            *copied_byte_count += value.len();
        }
        if !copied_byte_counts.keys().any(|key| self.cache.contains_key(key)) {
            return array;
        }
        let mut views = array.views().to_vec();
        let mut buffers = array.data_buffers().to_vec();
        let mut segment_indices = HashMap::default();
        for (row, view) in iter_candidates() {
            let Some(value) = self.cache.get(&get_value_key(array.value(row))) else { continue };
            let buffer_index = *segment_indices.entry(value.segment.as_ptr()).or_insert_with(|| {
                buffers.push(value.segment.clone());
                buffers.len() - 1
            });
            views[row] = relocate_view(view, buffer_index, value.offset as usize);
        }
        // SAFETY: each changed view refers to a copy of the bytes that it referred to.
        unsafe { BinaryViewArray::new_unchecked(views.into(), buffers.into(), array.nulls().cloned()) }
    }

    /// Returns the segment that holds the copy of `value`, and its offset there.
    fn store_value(&mut self, value: &[u8]) -> io::Result<(Buffer, u32)> {
        let segment = match &mut self.segment {
            Some(segment) if segment.used_byte_count + value.len() <= segment.buffer.len() => segment,
            slot => {
                let previous_capacity = slot.as_ref().map_or(0, |segment| segment.buffer.len());
                let capacity = (2 * previous_capacity).clamp(MIN_SEGMENT_BYTES, MAX_SEGMENT_BYTES).max(value.len());
                slot.insert(Segment::create(capacity)?)
            }
        };
        let offset = segment.used_byte_count;
        segment.file.seek(SeekFrom::Start(offset as u64))?;
        segment.file.write_all(value)?;
        segment.used_byte_count += value.len();
        Ok((segment.buffer.clone(), offset as u32))
    }
}

/// The segments that a spilled batch refers to: the data buffers of each view array that has mapped values.
#[derive(Clone, Default)]
pub struct MappedSegments(Vec<Option<Vec<Buffer>>>);

impl Batch {
    /// Returns this batch with its mapped values emptied, and their segments. Appends their views to `view_bytes`.
    pub fn detach_mapped_values(&self, view_bytes: &mut Vec<u8>) -> (Self, MappedSegments) {
        let mut segments = Vec::new();
        let detached = self.map_view_arrays(&mut |array| {
            let Some(flags) = get_mapped_flags(array.data_buffers()) else {
                segments.push(None);
                return array;
            };
            let select_buffers = |is_mapped: bool| -> Vec<Buffer> {
                let buffers = array.data_buffers().iter().zip(&flags);
                buffers
                    .map(|(buffer, flag)| if *flag == is_mapped { buffer.clone() } else { Buffer::default() })
                    .collect()
            };
            let detach_view = |view: &u128| {
                let is_mapped = get_length(*view) >= MIN_SHARED_LENGTH && flags[get_buffer_index(*view)];
                view_bytes.extend((if is_mapped { *view } else { 0 }).to_ne_bytes());
                if is_mapped { 0 } else { *view }
            };
            let views = array.views().iter().map(detach_view).collect();
            segments.push(Some(select_buffers(true)));
            // SAFETY: the remaining views are empty, or refer to buffers that keep their indices.
            unsafe { BinaryViewArray::new_unchecked(views, select_buffers(false).into(), array.nulls().cloned()) }
        });
        (detached, if view_bytes.is_empty() { MappedSegments::default() } else { MappedSegments(segments) })
    }

    /// The inverse of [`Self::detach_mapped_values`].
    ///
    /// # Safety
    /// This batch, `segments` and `view_bytes` must equal the results of one call of that function.
    pub unsafe fn attach_mapped_values(self, segments: &MappedSegments, view_bytes: &[u8]) -> Self {
        if segments.0.is_empty() {
            return self;
        }
        let mut segments = segments.0.iter();
        let mut mapped_views = view_bytes.as_chunks().0.iter().map(|bytes| u128::from_ne_bytes(*bytes));
        self.map_view_arrays(&mut |array| {
            let Some(Some(segments)) = segments.next() else { return array };
            // In each row, either `view` or `mapped_view` is zero.
            let views = array.views().iter().zip(&mut mapped_views).map(|(view, mapped_view)| view | mapped_view);
            let buffers = array.data_buffers().iter().zip(segments);
            let buffers = buffers.map(|(buffer, segment)| if segment.is_empty() { buffer } else { segment }.clone());
            // SAFETY: by the caller's guarantee these are the original views and buffers.
            unsafe { BinaryViewArray::new_unchecked(views.collect(), buffers.collect(), array.nulls().cloned()) }
        })
    }
}
