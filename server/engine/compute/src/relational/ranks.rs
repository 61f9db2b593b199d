//! Reduces the key of each row to one small integer with the same order, a column at a time.
//!
//! A number becomes its offset from the column's minimum, and another value its rank among the column's distinct values.

use std::ops::{BitOr, Shl, Shr};

use samovar_core::batch::{Batch, Values};
use samovar_core::error::StepResult;
use samovar_shared::value::get_double_sort_key;

use super::order::sort_encoded_keys;
use super::{KeyEncoder, KeyIndex, KeyPart};

/// Distinct values are collected in chunks of this many rows, so that a column with too many is detected early.
const CHUNK_ROWS: usize = 2048;

/// For each row, an integer of `bit_count` bits that orders as one field of its key.
struct Ranks {
    values: Vec<u64>,
    bit_count: u32,
}

/// Returns the row indexes, stably sorted by key, or `None` if the keys do not reduce to 128 bits.
pub(super) fn sort_by_ranks(encoder: &KeyEncoder, batch: &Batch, is_unique: bool) -> StepResult<Option<Vec<u32>>> {
    let row_bit_count = (batch.len() as u64).bit_width();
    let mut bit_count = row_bit_count;
    let mut parts = Vec::with_capacity(encoder.parts.len());
    for part in encoder.parts.iter() {
        match compute_ranks(part, batch)? {
            Some(ranks) if bit_count + ranks.bit_count <= u128::BITS => {
                bit_count += ranks.bit_count;
                parts.push(ranks);
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(if bit_count <= u64::BITS {
        sort_packed(&parts, batch.len(), row_bit_count, is_unique, |entry: u64| entry as u32)
    } else {
        sort_packed(&parts, batch.len(), row_bit_count, is_unique, |entry: u128| entry as u32)
    }))
}

/// Sorts entries that hold a row's ranks above its index, which makes the sort stable.
fn sort_packed<T>(
    parts: &[Ranks],
    row_count: usize,
    row_bit_count: u32,
    is_unique: bool,
    get_low_bits: impl Fn(T) -> u32,
) -> Vec<u32>
where
    T: Copy + Ord + From<u64> + BitOr<Output = T> + Shl<u32, Output = T> + Shr<u32, Output = T>,
{
    let mut entries: Vec<T> = (0..row_count as u64).map(T::from).collect();
    let mut shift = row_bit_count;
    for ranks in parts.iter().rev().filter(|ranks| ranks.bit_count > 0) {
        entries.iter_mut().zip(&ranks.values).for_each(|(entry, rank)| *entry = *entry | T::from(*rank) << shift);
        shift += ranks.bit_count;
    }
    entries.sort_unstable();
    if is_unique {
        entries.dedup_by_key(|entry| *entry >> row_bit_count);
    }
    let row_mask = ((1u64 << row_bit_count) - 1) as u32;
    entries.into_iter().map(|entry| get_low_bits(entry) & row_mask).collect()
}

fn compute_ranks(part: &KeyPart, batch: &Batch) -> StepResult<Option<Ranks>> {
    if part.has_converter() {
        return Ok(None);
    }
    let column = batch.column(part.column_index);
    let to_unsigned = |number: i64| (number ^ i64::MIN) as u64;
    let numbers: Option<Vec<u64>> = match column.values() {
        Values::Integer(array) | Values::Date(array) => Some(array.values().iter().copied().map(to_unsigned).collect()),
        Values::Number(array) => Some(array.values().iter().copied().map(get_double_sort_key).collect()),
        Values::BigNumber(array) => {
            let is_null = |row: usize| column.validity().is_some_and(|validity| validity.is_null(row));
            let mut common_scale = None;
            let get_unscaled = |row: usize| match array.get_small(row) {
                _ if is_null(row) => Some(0),
                Some((unscaled, scale)) if *common_scale.get_or_insert(scale) == scale => Some(unscaled),
                _ => None,
            };
            (0..batch.len()).map(get_unscaled).map(|unscaled| unscaled.map(to_unsigned)).collect()
        }
        _ => None,
    };
    let Some(mut values) = numbers else { return rank_distinct_values(part, batch) };
    let (min, max) = values.iter().fold((u64::MAX, 0), |(min, max), value| (min.min(*value), max.max(*value)));
    // Rank 0 is null.
    let Some(max_rank) = max.saturating_sub(min).checked_add(1) else { return Ok(None) };
    values.iter_mut().for_each(|value| *value = *value - min + 1);
    if let Some(validity) = column.validity() {
        (!validity.inner()).set_indices().for_each(|row| values[row] = 0);
    }
    if part.sort_options.descending {
        values.iter_mut().for_each(|rank| *rank = max_rank - *rank);
    }
    Ok(Some(Ranks { values, bit_count: max_rank.bit_width() }))
}

/// Returns `None` if most values are distinct, since ranking them then costs as much as sorting the rows.
fn rank_distinct_values(part: &KeyPart, batch: &Batch) -> StepResult<Option<Ranks>> {
    let encoder = KeyEncoder::from_iter([part.clone()]);
    let mut index = KeyIndex::new(encoder.clone());
    let mut value_ids = Vec::with_capacity(batch.len());
    let mut first_rows = Vec::new();
    for chunk in batch.chunks(CHUNK_ROWS) {
        let (chunk_ids, new_rows) = index.insert(&chunk)?;
        first_rows.extend(new_rows.iter().map(|row| row + value_ids.len() as u32));
        value_ids.extend(chunk_ids);
        if index.key_count() > (CHUNK_ROWS * 9 / 10).max(value_ids.len() / 2) {
            return Ok(None);
        }
    }
    let keys = encoder.encode(&batch.take(&first_rows.into()))?;
    let mut ranks = vec![0; keys.row_count()];
    for (rank, value_id) in (0..).zip(sort_encoded_keys(&keys, false)) {
        ranks[value_id as usize] = rank;
    }
    let values = value_ids.iter().map(|value_id| ranks[*value_id as usize]).collect();
    Ok(Some(Ranks { values, bit_count: (ranks.len() as u64).bit_width() }))
}
