//! The memory pool shared by a run's sorts, aggregations, joins and queues.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

const MAX_DEFAULT_LIMIT: u64 = 512 << 20;
/// The rest of the process's limit is left for untracked memory: batches in flight, buffers and allocator overhead.
const PROCESS_TO_POOL_RATIO: u64 = 6;

/// Returns the default memory limit of a run, in bytes.
pub fn get_default_memory_limit() -> usize {
    static DEFAULT_LIMIT: LazyLock<u64> = LazyLock::new(|| {
        let limit = crate::platform::get_memory_limit().unwrap_or(u64::MAX);
        MAX_DEFAULT_LIMIT.min(limit / PROCESS_TO_POOL_RATIO)
    });
    *DEFAULT_LIMIT as usize
}

#[derive(Clone, Debug)]
pub struct MemoryPool {
    limit: usize,
    used_bytes: Arc<AtomicUsize>,
}

impl MemoryPool {
    pub fn new(limit: usize) -> Self {
        Self { limit, used_bytes: Arc::default() }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Returns an empty reservation, which releases its bytes when dropped.
    pub fn reserve(&self) -> Reservation {
        Reservation { pool: self.clone(), bytes: 0 }
    }
}

#[derive(Debug)]
pub struct Reservation {
    pool: MemoryPool,
    bytes: usize,
}

impl Reservation {
    /// Returns `false` if `bytes` would exceed the pool's limit, in which case the caller should spill.
    #[must_use]
    pub fn try_grow(&mut self, bytes: usize) -> bool {
        let try_add = |used: usize| used.checked_add(bytes).filter(|total| *total <= self.pool.limit);
        let is_granted = self.pool.used_bytes.try_update(Ordering::Relaxed, Ordering::Relaxed, try_add).is_ok();
        if is_granted {
            self.bytes += bytes;
        }
        is_granted
    }

    pub fn shrink(&mut self, bytes: usize) {
        self.bytes -= bytes;
        self.pool.used_bytes.fetch_sub(bytes, Ordering::Relaxed);
    }

    pub fn clear(&mut self) {
        self.shrink(self.bytes);
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.clear();
    }
}
