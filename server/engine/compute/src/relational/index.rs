//! Assigns dense ids to the distinct keys of rows, in order of first occurrence.
//!
//! Each key field is encoded as one 128-bit word, a column at a time, so hashing and comparison take a few
//! instructions. A short string is stored inline in its word. Longer values are dictionary-encoded first.

use samovar_core::batch::{Batch, Values};
use samovar_core::error::{StepResult, fail};
use samovar_core::memory::{MemoryPool, Reservation};
use samovar_shared::value::get_double_sort_key;

use super::table::{ByteKeys, HashTable, KeyStore, MISSING, WordKeys};
use super::{KeyEncoder, KeyPart};

const NULL: u128 = 1 << 127;
/// The low 32 bits of Arrow's view of a string are its length, and up to this length the rest is the string.
const MAX_INLINE_BYTES: u32 = 12;
/// Integer keys use a direct-address table if it needs at most this many slots per key.
const MAX_DENSE_SLOTS_PER_KEY: u64 = 8;
/// A table has at most 2^32 slots, and keeps half of them free.
const MAX_KEY_COUNT: usize = 1 << 31;

/// The memory of a hash table: at most half of the pool, which leaves room for the sort-based fallback.
pub struct HashTableReservation {
    reservation: Reservation,
    limit: usize,
}

impl HashTableReservation {
    pub fn new(pool: &MemoryPool) -> Self {
        Self { reservation: pool.reserve(), limit: pool.limit() }
    }

    /// Returns whether the table may use `bytes` in total. A small table may even if the pool is exhausted.
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        bytes <= self.limit / 2
            && (self.reservation.try_grow(bytes.saturating_sub(self.reservation.bytes())) || bytes <= self.limit / 256)
    }
}

pub struct KeyIndex {
    encoder: KeyEncoder,
    table: HashTable<WordKeys>,
    dictionary: HashTable<ByteKeys>,
    /// The minimum key, and the id of each key by its offset from that minimum.
    dense_lookup: Option<(i64, Vec<u32>)>,
}

impl KeyIndex {
    pub fn new(encoder: KeyEncoder) -> Self {
        let table = HashTable::new(WordKeys { words: Vec::new(), width: encoder.parts.len() });
        Self { encoder, table, dictionary: HashTable::new(ByteKeys::default()), dense_lookup: None }
    }

    pub fn key_count(&self) -> usize {
        self.table.len()
    }

    pub fn estimate_bytes(&self) -> usize {
        self.table.estimate_bytes() + self.dictionary.estimate_bytes()
    }

    /// Returns the key id of each row, and the indexes of the rows whose keys are new.
    pub fn insert(&mut self, batch: &Batch) -> StepResult<(Vec<u32>, Vec<u32>)> {
        if self.key_count().max(self.dictionary.len()) + batch.len() * self.encoder.parts.len() >= MAX_KEY_COUNT {
            fail!(ResourceLimit, "there are more than {MAX_KEY_COUNT} distinct keys in memory; run with less --memory");
        }
        let words = encode_words(&self.encoder, batch, |texts| self.dictionary.insert(texts.len(), |row| texts[row]))?;
        let previous_key_count = self.key_count() as u32;
        // A constant width lets the compiler unroll the loops over words.
        let key_ids = match words.width {
            1 => self.table.insert(batch.len(), |row| &words.words[row..][..1]),
            2 => self.table.insert(batch.len(), |row| &words.words[2 * row..][..2]),
            _ => self.table.insert(batch.len(), |row| words.get(row as u32)),
        };
        let mut rows = key_ids.iter().zip(0..);
        let new_rows = (previous_key_count..self.key_count() as u32)
            .filter_map(|new_id| rows.find(|(key_id, _)| **key_id == new_id));
        let new_rows = new_rows.map(|(_, row)| row).collect();
        Ok((key_ids, new_rows))
    }

    /// Marks the end of insertion, and builds the direct-address table if the keys are dense integers.
    pub fn seal(&mut self) {
        let key_ids = || self.table.store.words.iter().enumerate().filter(|(_, word)| **word != NULL);
        if self.encoder.parts.len() != 1 || key_ids().any(|(_, word)| word >> 64 != 0) {
            return;
        }
        let iter_keys = || key_ids().map(|(_, word)| *word as i64);
        let (Some(min_key), Some(max_key)) = (iter_keys().min(), iter_keys().max()) else { return };
        if max_key.abs_diff(min_key) / MAX_DENSE_SLOTS_PER_KEY < self.key_count() as u64 {
            let mut slots = vec![MISSING; max_key.abs_diff(min_key) as usize + 1];
            key_ids().for_each(|(key_id, word)| slots[(*word as i64).abs_diff(min_key) as usize] = key_id as u32);
            self.dense_lookup = Some((min_key, slots));
        }
    }

    /// Returns the key id of each row, or [`MISSING`].
    pub fn find(&self, batch: &Batch) -> StepResult<Vec<u32>> {
        if let (Some((min_key, slots)), [part]) = (&self.dense_lookup, &*self.encoder.parts)
            && let Values::Integer(keys) = batch.column(part.column_index).values()
            && part.is_exact()
        {
            let find_key_id = |key: &i64| slots.get(key.wrapping_sub(*min_key) as usize).copied().unwrap_or(MISSING);
            let mut key_ids: Vec<u32> = keys.values().iter().map(find_key_id).collect();
            let null_key_id = self.table.find(1, |_| &[NULL])[0];
            iter_null_rows(batch, part).for_each(|row| key_ids[row] = null_key_id);
            return Ok(key_ids);
        }
        let words = encode_words(&self.encoder, batch, |texts| self.dictionary.find(texts.len(), |row| texts[row]))?;
        Ok(self.table.find(batch.len(), |row| words.get(row as u32)))
    }
}

fn iter_null_rows<'a>(batch: &'a Batch, part: &KeyPart) -> impl Iterator<Item = usize> + 'a {
    let validity = batch.column(part.column_index).validity().filter(|validity| validity.null_count() > 0);
    validity
        .into_iter()
        .flat_map(|validity| validity.iter().enumerate().filter(|(_, is_valid)| !is_valid).map(|(row, _)| row))
}

/// Encodes the key of each row. `get_dictionary_ids` returns the ids of the values that do not fit in a word.
fn encode_words(
    encoder: &KeyEncoder,
    batch: &Batch,
    mut get_dictionary_ids: impl FnMut(&[&[u8]]) -> Vec<u32>,
) -> StepResult<WordKeys> {
    let width = encoder.parts.len();
    let mut words = vec![0; batch.len() * width];
    // The length field exceeds that of any inline string, so the two cannot collide.
    let encode_dictionary_word = |key_id: u32| u128::from(key_id) << 32 | u128::from(MAX_INLINE_BYTES + 1);
    for (part_index, part) in encoder.parts.iter().enumerate() {
        let mut set_word = |row: usize, word: u128| words[row * width + part_index] = word;
        match batch.column(part.column_index).values() {
            Values::Integer(values) | Values::Date(values) if part.is_exact() => {
                values.values().iter().enumerate().for_each(|(row, value)| set_word(row, u128::from(*value as u64)));
            }
            Values::Number(values) if part.is_exact() => {
                values
                    .values()
                    .iter()
                    .enumerate()
                    .for_each(|(row, value)| set_word(row, get_double_sort_key(*value).into()));
            }
            Values::String(texts) if part.is_exact() => {
                let empty_word = if part.sort_options.empty_differs_from_null { 0 } else { NULL };
                let mut long_rows = Vec::new();
                for (row, &view) in texts.views().iter().enumerate() {
                    set_word(row, if view as u32 == 0 { empty_word } else { view });
                    if view as u32 > MAX_INLINE_BYTES {
                        long_rows.push(row);
                    }
                }
                let long_texts: Vec<&[u8]> = long_rows.iter().map(|row| texts.value(*row).as_bytes()).collect();
                long_rows
                    .into_iter()
                    .zip(get_dictionary_ids(&long_texts))
                    .for_each(|(row, key_id)| set_word(row, encode_dictionary_word(key_id)));
            }
            _ => {
                let keys = [part.clone()].into_iter().collect::<KeyEncoder>().encode(batch)?;
                let keys: Vec<&[u8]> = (0..batch.len()).map(|row| keys.get(row)).collect();
                get_dictionary_ids(&keys)
                    .into_iter()
                    .enumerate()
                    .for_each(|(row, key_id)| set_word(row, encode_dictionary_word(key_id)));
                continue;
            }
        }
        iter_null_rows(batch, part).for_each(|row| set_word(row, NULL));
    }
    Ok(WordKeys { words, width })
}
