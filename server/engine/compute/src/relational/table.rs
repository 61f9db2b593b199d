//! An open-addressing hash table that assigns dense ids to distinct keys, with batched insertion and lookup.
//!
//! A large table is bound by memory latency. Batching lets it prefetch for many rows at once.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use foldhash::fast::RandomState;

/// The id of a key that is not in the table.
pub const MISSING: u32 = u32::MAX;

const EMPTY: u64 = u64::MAX;
/// Up to this many slots, a table fits in the CPU cache. It then uses a low load factor and no prefetching.
const MAX_CACHED_SLOTS: usize = 1 << 15;
const PREFETCH_ROW_COUNT: usize = 256;

/// The keys of a [`HashTable`], indexed by id.
pub(super) trait KeyStore {
    type Item: Copy;

    fn get(&self, key_id: u32) -> &[Self::Item];
    fn push(&mut self, key: &[Self::Item]);
    fn hash(key: &[Self::Item], hasher: &mut impl Hasher);
    fn is_equal(a: &[Self::Item], b: &[Self::Item]) -> bool;
    fn estimate_bytes(&self) -> usize;
}

pub(super) struct HashTable<S> {
    pub store: S,
    /// Each slot packs a hash and a key id. The top bits of the hash give the home slot, so growing reads no key.
    slots: Vec<u64>,
    key_count: u32,
    hasher: RandomState,
}

impl<S: KeyStore> HashTable<S> {
    pub fn new(store: S) -> Self {
        Self { store, slots: vec![EMPTY; 16], key_count: 0, hasher: RandomState::default() }
    }

    pub fn len(&self) -> usize {
        self.key_count as usize
    }

    pub fn estimate_bytes(&self) -> usize {
        size_of_val(self.slots.as_slice()) + self.store.estimate_bytes()
    }

    /// Returns the id of each row's key. A new key is assigned the next id.
    pub fn insert<'a>(&mut self, row_count: usize, get_key: impl Fn(usize) -> &'a [S::Item]) -> Vec<u32>
    where
        S::Item: 'a,
    {
        let mut key_ids = self.compute_hashes(row_count, &get_key);
        for chunk in split_prefetch_chunks(row_count) {
            self.prefetch(&key_ids[chunk.clone()]);
            for row in chunk {
                let hash = key_ids[row];
                key_ids[row] =
                    self.probe(hash, get_key(row)).unwrap_or_else(|slot| self.insert_at(slot, hash, get_key(row)));
            }
        }
        key_ids
    }

    /// Returns the id of each row's key, or [`MISSING`].
    pub fn find<'a>(&self, row_count: usize, get_key: impl Fn(usize) -> &'a [S::Item]) -> Vec<u32>
    where
        S::Item: 'a,
    {
        let mut key_ids = self.compute_hashes(row_count, &get_key);
        for chunk in split_prefetch_chunks(row_count) {
            self.prefetch(&key_ids[chunk.clone()]);
            for row in chunk {
                key_ids[row] = self.probe(key_ids[row], get_key(row)).unwrap_or(MISSING);
            }
        }
        key_ids
    }

    #[inline(always)]
    fn compute_hashes<'a>(&self, row_count: usize, get_key: impl Fn(usize) -> &'a [S::Item]) -> Vec<u32>
    where
        S::Item: 'a,
    {
        let mut hashes = vec![0; row_count];
        for (row, hash) in hashes.iter_mut().enumerate() {
            let mut hasher = self.hasher.build_hasher();
            S::hash(get_key(row), &mut hasher);
            *hash = (hasher.finish() >> 32) as u32;
        }
        hashes
    }

    #[inline(always)]
    fn get_home_slot(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// Prefetches the home slots and keys of `hashes`. The reads are independent, so their cache misses overlap.
    fn prefetch(&self, hashes: &[u32]) {
        if self.slots.len() > MAX_CACHED_SLOTS {
            for hash in hashes {
                let key_id = (self.slots[self.get_home_slot(*hash)] as u32).min(self.key_count - 1);
                std::hint::black_box(self.store.get(key_id).last().copied());
            }
        }
    }

    /// Returns the id of `key`, or else the index of the empty slot where it belongs.
    #[inline(always)]
    fn probe(&self, hash: u32, key: &[S::Item]) -> Result<u32, usize> {
        let mut slot = self.get_home_slot(hash);
        loop {
            let entry = self.slots[slot];
            if entry == EMPTY {
                return Err(slot);
            } else if (entry >> 32) as u32 == hash && S::is_equal(self.store.get(entry as u32), key) {
                return Ok(entry as u32);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
    }

    fn insert_at(&mut self, slot: usize, hash: u32, key: &[S::Item]) -> u32 {
        self.slots[slot] = u64::from(hash) << 32 | u64::from(self.key_count);
        self.store.push(key);
        self.key_count += 1;
        if self.len() * if self.slots.len() < MAX_CACHED_SLOTS { 16 } else { 2 } > self.slots.len() {
            self.grow();
        }
        self.key_count - 1
    }

    #[cold]
    fn grow(&mut self) {
        let new_slots = vec![EMPTY; 2 * self.slots.len()];
        for entry in std::mem::replace(&mut self.slots, new_slots).into_iter().filter(|entry| *entry != EMPTY) {
            let mut slot = self.get_home_slot((entry >> 32) as u32);
            while self.slots[slot] != EMPTY {
                slot = (slot + 1) & (self.slots.len() - 1);
            }
            self.slots[slot] = entry;
        }
    }
}

fn split_prefetch_chunks(row_count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..row_count).step_by(PREFETCH_ROW_COUNT).map(move |start| start..row_count.min(start + PREFETCH_ROW_COUNT))
}

/// Keys of `width` words each.
pub(super) struct WordKeys {
    pub words: Vec<u128>,
    pub width: usize,
}

impl KeyStore for WordKeys {
    type Item = u128;

    #[inline(always)]
    fn get(&self, key_id: u32) -> &[u128] {
        &self.words[key_id as usize * self.width..][..self.width]
    }

    fn push(&mut self, key: &[u128]) {
        self.words.extend_from_slice(key);
    }

    #[inline(always)]
    fn hash(key: &[u128], hasher: &mut impl Hasher) {
        key.iter().for_each(|word| hasher.write_u128(*word));
    }

    #[inline(always)]
    fn is_equal(a: &[u128], b: &[u128]) -> bool {
        match (a, b) {
            ([a], [b]) => a == b,
            ([a, c], [b, d]) => a == b && c == d,
            _ => a == b,
        }
    }

    fn estimate_bytes(&self) -> usize {
        self.words.capacity() * size_of::<u128>()
    }
}

/// Keys of any length.
pub(super) struct ByteKeys {
    data: Vec<u8>,
    /// The start offset of each key, followed by the end offset of the last.
    offsets: Vec<usize>,
}

impl Default for ByteKeys {
    fn default() -> Self {
        Self { data: Vec::new(), offsets: vec![0] }
    }
}

impl KeyStore for ByteKeys {
    type Item = u8;

    #[inline(always)]
    fn get(&self, key_id: u32) -> &[u8] {
        &self.data[self.offsets[key_id as usize]..self.offsets[key_id as usize + 1]]
    }

    fn push(&mut self, key: &[u8]) {
        self.data.extend_from_slice(key);
        self.offsets.push(self.data.len());
    }

    #[inline(always)]
    fn hash(key: &[u8], hasher: &mut impl Hasher) {
        hasher.write(key);
    }

    #[inline(always)]
    fn is_equal(a: &[u8], b: &[u8]) -> bool {
        a == b
    }

    fn estimate_bytes(&self) -> usize {
        self.data.capacity() + self.offsets.capacity() * size_of::<usize>()
    }
}
