//! An in-memory table, searched with the engine's comparison rules: case-sensitive text, and null equal to null.

use hashbrown::HashMap;
use samovar_compute::relational::KeyEncoder;

use crate::prelude::*;

pub struct PreloadedTable {
    pub rows: Batch,
    /// Maps each encoded key of the equality columns to its row indexes, in order.
    index: HashMap<Box<[u8]>, Vec<u32>>,
}

impl PreloadedTable {
    pub fn new(rows: Batch, equality_columns: Vec<usize>, format_settings: &FormatSettings) -> StepResult<Self> {
        let mut index = HashMap::<_, Vec<_>>::new();
        for (row, key) in encode_keys(&rows, equality_columns, format_settings)?.into_iter().enumerate() {
            index.entry(key).or_default().push(row as u32);
        }
        Ok(Self { rows, index })
    }

    /// `key` comes from [`encode_keys`], for values of the table columns' types.
    pub fn find_candidates(&self, key: &[u8]) -> impl Iterator<Item = usize> {
        self.index.get(key).into_iter().flatten().map(|row| *row as usize)
    }
}

/// Encodes `columns` of each row as bytes that are equal exactly when the values are.
pub fn encode_keys(batch: &Batch, columns: Vec<usize>, format_settings: &FormatSettings) -> StepResult<Vec<Box<[u8]>>> {
    let keys = KeyEncoder::new_exact(columns, format_settings.empty_differs_from_null).encode(batch)?;
    Ok((0..batch.len()).map(|row| keys.get(row).into()).collect())
}

/// Returns the size in bytes at which a step's cache is cleared: an eighth of the memory pool, and at least 1 MB.
pub fn compute_cache_limit(cx: &StepContext) -> usize {
    (cx.memory_pool().limit() / 8).max(1 << 20)
}

/// Simulates Kettle's FIFO cache to determine which lookups it would send to the database. Those make up the step's
/// input count, regardless of what Samovar caches.
pub struct CacheModel {
    /// None for no cache, and 0 for one with no limit.
    capacity: Option<u64>,
    load_count: u64,
}

impl CacheModel {
    pub fn new(capacity: Option<u64>) -> Self {
        Self { capacity, load_count: 0 }
    }

    /// Returns whether the access is a cache miss. `load_number` is the key's state, which starts at 0.
    pub fn record_access(&mut self, load_number: &mut u64) -> bool {
        let is_miss = self
            .capacity
            .is_none_or(|capacity| *load_number == 0 || capacity > 0 && self.load_count - *load_number >= capacity);
        if is_miss {
            self.load_count += 1;
            *load_number = self.load_count;
        }
        is_miss
    }
}
