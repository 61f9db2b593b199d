//! The in-memory sort.

use samovar_core::batch::Batch;
use samovar_core::error::StepResult;

use super::ranks::sort_by_ranks;
use super::{KeyEncoder, Keys};

/// The number of key bytes compared in one pass. The rest of an entry is its row index, which makes the sort stable.
const PASS_BYTES: usize = 12;
const ROW_BITS: u32 = 32;

/// Returns the row indexes, stably sorted by key. If `is_unique`, keeps only the first row of each key.
pub fn sort_row_indexes(encoder: &KeyEncoder, batch: &Batch, is_unique: bool) -> StepResult<Vec<u32>> {
    match sort_by_ranks(encoder, batch, is_unique)? {
        Some(rows) => Ok(rows),
        None => Ok(sort_encoded_keys(&encoder.encode(batch)?, is_unique)),
    }
}

/// Sorts integers that pack a key segment and a row index, then repeats with the next segment wherever entries tie.
/// Comparisons therefore never dereference a pointer.
pub(super) fn sort_encoded_keys(keys: &Keys, is_unique: bool) -> Vec<u32> {
    let mut entries: Vec<u128> = (0..keys.row_count() as u128).collect();
    let mut ties = vec![(0..entries.len(), 0)];
    while let Some((range, byte_offset)) = ties.pop() {
        let mut start = range.start;
        let tied_entries = &mut entries[range];
        for entry in tied_entries.iter_mut() {
            let row = *entry as u32;
            *entry = keys.get_word(row as usize, byte_offset) >> ROW_BITS << ROW_BITS | u128::from(row);
        }
        tied_entries.sort_unstable();
        for equal_entries in tied_entries.chunk_by(|a, b| a >> ROW_BITS == b >> ROW_BITS) {
            // No key is a prefix of another, so if one of these keys ends here, they all do.
            if equal_entries.len() > 1 && keys.get(equal_entries[0] as u32 as usize).len() > byte_offset + PASS_BYTES {
                ties.push((start..start + equal_entries.len(), byte_offset + PASS_BYTES));
            }
            start += equal_entries.len();
        }
    }
    let mut rows: Vec<u32> = entries.iter().map(|entry| *entry as u32).collect();
    if is_unique {
        rows.dedup_by_key(|row| keys.get(*row as usize));
    }
    rows
}
