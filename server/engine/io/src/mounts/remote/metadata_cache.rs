//! Briefly retains the metadata of remote files, since a step queries a file several times after listing it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::file_system::FileMetadata;

/// Shorter than the minimum poll interval of Wait for file.
pub const CACHE_LIFETIME: Duration = Duration::from_millis(900);

/// The key is a file's URL. It holds only files that exist.
#[derive(Default)]
pub struct MetadataCache(Mutex<HashMap<String, (Instant, FileMetadata)>>);

impl MetadataCache {
    pub fn clear(&self) {
        *self.0.lock() = HashMap::new();
    }

    pub fn find_metadata(&self, url: &str) -> Option<FileMetadata> {
        self.0.lock().get(url).filter(|(time, _)| time.elapsed() < CACHE_LIFETIME).map(|(_, metadata)| *metadata)
    }

    pub fn insert_metadata(&self, url: String, metadata: FileMetadata) {
        let mut entries = self.0.lock();
        let now = Instant::now();
        if entries.len() == entries.capacity() {
            entries.retain(|_, (time, _)| now - *time < CACHE_LIFETIME);
            let entry_count = entries.len();
            entries.reserve(entry_count);
        }
        entries.insert(url, (now, metadata));
    }
}
