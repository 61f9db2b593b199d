//! Matches the result rows of two versions.

use std::collections::{HashMap, HashSet};

use crate::api::rows::Column;
use crate::diff::{align_rows, compute_digest};
use crate::value::ValueType;

/// A key of two columns is looked for among this many of the first columns.
const MAX_COMPOSITE_COLUMNS: usize = 8;
/// The last word of a column's name that marks an identifier.
const IDENTIFIER_WORDS: [&str; 9] = ["id", "key", "pk", "uuid", "guid", "code", "no", "nr", "number"];

/// A column in the earlier and in the later version.
pub(super) type ColumnPair<'a> = [&'a Column; 2];

pub(super) struct RowPairing {
    /// For each later row, the index of the matching earlier row.
    pub origins: Vec<Option<usize>>,
    /// The columns whose values identify a row in both versions. Empty if there are none.
    pub key_names: Vec<String>,
}

/// Columns whose values are unique in both versions.
struct Key {
    column_indexes: Vec<usize>,
    origins: Vec<Option<usize>>,
    /// Whether it is named like an identifier, and whether it is also not a plain row counter.
    rank: (bool, bool),
}

/// `columns` are those that both versions have, and `row_counts` their numbers of rows.
pub(super) fn pair_rows(columns: &[ColumnPair<'_>], row_counts: [usize; 2]) -> RowPairing {
    // A single row on each side, such as a total, needs no key.
    let key = choose_key(columns, row_counts).filter(|key| key.rank.0 || row_counts != [1, 1]);
    match key {
        Some(Key { column_indexes, origins, .. }) => RowPairing {
            origins,
            key_names: column_indexes.iter().map(|index| columns[*index][1].name.clone()).collect(),
        },
        None => RowPairing { origins: pair_by_content(columns, row_counts), key_names: Vec::new() },
    }
}

/// One digest for each row of the version `side`.
pub(super) fn digest_rows(columns: &[ColumnPair<'_>], side: usize, row_count: usize) -> Vec<u64> {
    let digest_row =
        |row: usize| compute_digest(columns.iter().map(|pair| pair[side].cells.get(row)).collect::<Vec<_>>());
    (0..row_count).map(digest_row).collect()
}

fn is_identifier_name(name: &str) -> bool {
    let lowercase = name.to_lowercase();
    let last_word = lowercase.rsplit(|character: char| !character.is_alphanumeric()).next().unwrap_or_default();
    IDENTIFIER_WORDS.contains(&last_word)
        || name.ends_with("Id")
        || name.ends_with("ID")
        || lowercase.starts_with("id_")
}

fn is_row_counter(column: &Column) -> bool {
    column
        .cells
        .iter()
        .zip(1..)
        .all(|(cell, number)| cell.as_ref().and_then(|text| text.trim().parse().ok()) == Some(number))
}

fn build_key(columns: &[ColumnPair<'_>], column_indexes: Vec<usize>, row_counts: [usize; 2]) -> Option<Key> {
    let key_columns: Vec<ColumnPair<'_>> = column_indexes.iter().map(|index| columns[*index]).collect();
    let [old, new] = [0, 1].map(|side| digest_rows(&key_columns, side, row_counts[side]));
    let old_rows: HashMap<u64, usize> = old.iter().copied().zip(0..).collect();
    if old_rows.len() < old.len() || new.iter().collect::<HashSet<_>>().len() < new.len() {
        return None;
    }
    let is_identifier = key_columns.iter().all(|[_, column]| is_identifier_name(&column.name));
    let is_counter = key_columns.iter().any(|pair| pair.iter().all(|column| is_row_counter(column)));
    let origins = new.iter().map(|digest| old_rows.get(digest).copied()).collect();
    Some(Key { column_indexes, origins, rank: (is_identifier, is_identifier && !is_counter) })
}

/// Prefers a key that is named like one, and then the leftmost. A key need not have any value in both versions.
fn choose_key(columns: &[ColumnPair<'_>], row_counts: [usize; 2]) -> Option<Key> {
    // A decimal column is unique only by coincidence.
    let can_identify = |index: &usize| {
        let [_, column] = columns[*index];
        is_identifier_name(&column.name) || !matches!(column.kind, ValueType::Number | ValueType::BigNumber)
    };
    let mut keys: Vec<Key> = Vec::new();
    let mut non_unique_indexes = Vec::new();
    for index in (0..columns.len()).filter(can_identify) {
        if let Some(key) = build_key(columns, vec![index], row_counts) {
            keys.push(key);
        } else if non_unique_indexes.len() < MAX_COMPOSITE_COLUMNS {
            keys.extend(
                non_unique_indexes.iter().filter_map(|first| build_key(columns, vec![*first, index], row_counts)),
            );
            non_unique_indexes.push(index);
        }
    }
    let preferred_index = (0..keys.len()).rev().max_by_key(|index| keys[*index].rank)?;
    let preferred_key = keys.remove(preferred_index);
    if preferred_key.rank.0 {
        return Some(preferred_key);
    }
    // The leftmost unique column may be the edited one: then another key pairs more rows, which differ in it alone.
    let other_columns: Vec<ColumnPair<'_>> = (0..columns.len())
        .filter(|index| !preferred_key.column_indexes.contains(index))
        .map(|index| columns[index])
        .collect();
    let [old, new] = [0, 1].map(|side| digest_rows(&other_columns, side, row_counts[side]));
    let min_pair_count = preferred_key.origins.iter().flatten().count().max(row_counts[0].min(row_counts[1]) / 2) + 1;
    let pairs_more_rows = |key: &Key| {
        let pairs =
            key.origins.iter().zip(&new).filter(|(origin, digest)| origin.is_some_and(|row| old[row] == **digest));
        pairs.count() >= min_pair_count
    };
    Some(keys.into_iter().find(pairs_more_rows).unwrap_or(preferred_key))
}

/// Pairs equal rows, then rows that share their most distinctive value or their position, if half of their cells agree.
fn pair_by_content(columns: &[ColumnPair<'_>], row_counts: [usize; 2]) -> Vec<Option<usize>> {
    if row_counts == [1, 1] {
        return vec![Some(0)];
    }
    let count_shared_values = |pair: &&ColumnPair<'_>| {
        let [old, new] = pair.map(|column| column.cells.iter().flatten().collect::<HashSet<_>>());
        old.intersection(&new).count()
    };
    let distinctive_column = columns.iter().rev().max_by_key(count_shared_values);
    let distinctive_column =
        distinctive_column.filter(|pair| count_shared_values(pair) * 2 > row_counts[0].min(row_counts[1]));
    let [old, new] = [0, 1].map(|side| {
        let name_columns = distinctive_column.map_or(columns, std::slice::from_ref);
        let [contents, names] = [columns, name_columns].map(|columns| digest_rows(columns, side, row_counts[side]));
        contents.into_iter().zip(names).collect::<Vec<_>>()
    });
    let are_similar = |old_row: usize, new_row: usize| {
        let equal_cells = columns.iter().filter(|[old, new]| old.cells.get(old_row) == new.cells.get(new_row));
        equal_cells.count() * 2 >= columns.len()
    };
    let origins = align_rows(&old, &new).into_iter().enumerate();
    origins.map(|(new_row, origin)| origin.filter(|old_row| are_similar(*old_row, new_row))).collect()
}
