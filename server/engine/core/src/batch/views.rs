//! Measures and compacts the variable-length values of a batch, which Arrow holds as views into shared buffers.

use arrow_array::{Array, BinaryViewArray};
use arrow_buffer::Buffer;
use foldhash::HashMap;

use super::mapped::{get_mapped_flags, has_segments};
use super::{Batch, Column};

/// The limit on the variable-length values of a batch that moves between steps. One row may exceed it.
pub const MAX_BATCH_BYTES: usize = 4 << 20;
/// Shorter values are copied for each row, which is faster than finding out whether rows share them.
pub(super) const MIN_SHARED_LENGTH: usize = 1024;
/// Arrow stores a value of up to this length inside its view.
const MAX_INLINE_LENGTH: usize = 12;

#[inline]
pub(super) fn get_length(view: u128) -> usize {
    view as u32 as usize
}

/// Meaningless for an inline value.
#[inline]
pub(super) fn get_buffer_index(view: u128) -> usize {
    (view >> 64) as u32 as usize
}

/// Returns `view` with its length and prefix, pointing at another copy of its value.
#[inline]
pub(super) fn relocate_view(view: u128, buffer_index: usize, offset: usize) -> u128 {
    u128::from(view as u64) | (buffer_index as u128) << 64 | (offset as u128) << 96
}

/// Identifies a value by its address and length.
pub(super) fn get_value_key(value: &[u8]) -> (usize, usize) {
    (value.as_ptr().addr(), value.len())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Storage {
    Heap,
    Mapped,
}

/// The views of one array, for measuring.
pub(super) struct Views<'a> {
    views: &'a [u128],
    mapped_flags: Option<Vec<bool>>,
}

impl<'a> Views<'a> {
    /// Returns `None` if every value is inline.
    pub(super) fn new(views: &'a [u128], buffers: &[Buffer]) -> Option<Self> {
        (!buffers.is_empty()).then(|| Self { views, mapped_flags: get_mapped_flags(buffers) })
    }

    /// The bytes that the value of `view` takes in `storage`.
    #[inline]
    fn get_size(&self, view: u128, storage: Storage) -> usize {
        let is_mapped = || self.mapped_flags.as_ref().is_some_and(|flags| flags[get_buffer_index(view)]);
        let length = get_length(view);
        if length > MAX_INLINE_LENGTH && is_mapped() == (storage == Storage::Mapped) { length } else { 0 }
    }

    pub(super) fn count_heap_bytes(&self) -> usize {
        if self.mapped_flags.is_some() {
            return self.views.iter().map(|view| self.get_size(*view, Storage::Heap)).sum();
        }
        // Without the buffer lookup this loop is vectorized.
        self.views
            .iter()
            .map(|view| get_length(*view))
            .map(|length| if length > MAX_INLINE_LENGTH { length } else { 0 })
            .sum()
    }
}

/// The first rows of a batch, and the bytes of their values.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub row_count: usize,
    pub byte_count: usize,
}

impl Batch {
    /// The bytes of the variable-length values on the heap, counted for each row that refers to them.
    pub fn count_value_bytes(&self) -> usize {
        self.columns.iter().flat_map(Column::get_views).map(|views| views.count_heap_bytes()).sum()
    }

    /// Returns the longest prefix, of at least one row, whose values on the heap fit [`MAX_BATCH_BYTES`].
    pub fn measure_heap_prefix(&self) -> Prefix {
        self.measure_prefix(&self.columns.iter().flat_map(Column::get_views).collect::<Vec<_>>(), Storage::Heap)
    }

    /// Like [`Self::measure_heap_prefix`], for a copy of the mapped values in the columns that `is_selected` accepts.
    pub fn measure_mapped_prefix(&self, is_selected: impl Fn(usize) -> bool) -> Prefix {
        let mut arrays = Vec::new();
        if has_segments() {
            for (index, column) in self.columns.iter().enumerate() {
                arrays.extend(column.get_views().filter(|views| views.mapped_flags.is_some() && is_selected(index)));
            }
        }
        self.measure_prefix(&arrays, Storage::Mapped)
    }

    fn measure_prefix(&self, arrays: &[Views], storage: Storage) -> Prefix {
        let mut byte_count = 0;
        for row in (0..self.row_count).take_while(|_| !arrays.is_empty()) {
            let row_size: usize = arrays.iter().map(|array| array.get_size(array.views[row], storage)).sum();
            if row > 0 && byte_count + row_size > MAX_BATCH_BYTES {
                return Prefix { row_count: row, byte_count };
            }
            byte_count += row_size;
        }
        Prefix { row_count: self.row_count, byte_count }
    }

    /// See [`Column::map_view_arrays`].
    pub(super) fn map_view_arrays(&self, transform: &mut dyn FnMut(BinaryViewArray) -> BinaryViewArray) -> Self {
        self.map_columns(self.row_count, |column| column.map_view_arrays(transform))
    }
}

/// Copies the values of `array` into one buffer. A long value that rows share is copied once, and a mapped one not at all.
pub(super) fn compact_views(array: BinaryViewArray) -> BinaryViewArray {
    // `MIN_SHARED_LENGTH` is a power of two, so the union of the lengths' bits reaches it only if a length does.
    if array.data_buffers().is_empty()
        || array.views().iter().fold(0, |bits, view| bits | get_length(*view)) < MIN_SHARED_LENGTH
    {
        return array.gc();
    }
    let mapped_flags = get_mapped_flags(array.data_buffers());
    let mut buffers = vec![Buffer::default()];
    let mut segment_indices = HashMap::default();
    let mut shared_offsets = HashMap::default();
    let mut values: Vec<&[u8]> = Vec::new();
    let mut byte_count = 0;
    let mut views = array.views().to_vec();
    for (row, view) in views.iter_mut().enumerate().filter(|(_, view)| get_length(**view) > MAX_INLINE_LENGTH) {
        if mapped_flags.as_ref().is_some_and(|flags| flags[get_buffer_index(*view)]) {
            let segment = &array.data_buffers()[get_buffer_index(*view)];
            let buffer_index = *segment_indices.entry(segment.as_ptr()).or_insert_with(|| {
                buffers.push(segment.clone());
                buffers.len() - 1
            });
            *view = relocate_view(*view, buffer_index, (*view >> 96) as usize);
            continue;
        }
        let value = array.value(row);
        let is_long = value.len() >= MIN_SHARED_LENGTH;
        let offset =
            if is_long { *shared_offsets.entry(get_value_key(value)).or_insert(byte_count) } else { byte_count };
        if offset == byte_count {
            values.push(value);
            byte_count += value.len();
        }
        *view = relocate_view(*view, 0, offset);
    }
    // A view's offset has 31 bits.
    if byte_count > i32::MAX as usize {
        return array;
    }
    buffers[0] = Buffer::from_vec(values.concat());
    // SAFETY: each view refers to the same mapped bytes as before, or to a copy of its value.
    unsafe { BinaryViewArray::new_unchecked(views.into(), buffers.into(), array.nulls().cloned()) }
}
