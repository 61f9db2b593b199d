//! Matches the rows of two versions of a list.

use std::collections::{HashMap, VecDeque};

use similar::{Algorithm, DiffOp, capture_diff_slices};

/// Returns the equal and differing ranges of `before` and `after` (Myers diff).
pub(super) fn compute_diff_ops(before: &[u64], after: &[u64]) -> Vec<DiffOp> {
    capture_diff_slices(Algorithm::Myers, before, after)
}

/// Returns, for each row of `after`, the index of its match in `before`. A row is a content digest and a name digest.
///
/// Rows match if they are equal and in order, then if equal, then by name, and then by their position between matches.
pub(crate) fn align_rows(before: &[(u64, u64)], after: &[(u64, u64)]) -> Vec<Option<usize>> {
    let list_content_digests = |rows: &[(u64, u64)]| rows.iter().map(|row| row.0).collect::<Vec<_>>();
    let diff_ops = compute_diff_ops(&list_content_digests(before), &list_content_digests(after));
    let mut origins = vec![None; after.len()];
    let mut matched_flags = vec![false; before.len()];
    for diff_op in diff_ops.iter().filter(|diff_op| matches!(diff_op, DiffOp::Equal { .. })) {
        for (old_index, new_index) in diff_op.old_range().zip(diff_op.new_range()) {
            origins[new_index] = Some(old_index);
            matched_flags[old_index] = true;
        }
    }
    for get_key in [|row: &(u64, u64)| row.0, |row: &(u64, u64)| row.1] {
        let mut unmatched_by_key: HashMap<u64, VecDeque<usize>> = HashMap::new();
        (0..before.len()).filter(|&old_index| !matched_flags[old_index]).for_each(|old_index| {
            unmatched_by_key.entry(get_key(&before[old_index])).or_default().push_back(old_index)
        });
        for (origin, row) in origins.iter_mut().zip(after).filter(|(origin, _)| origin.is_none()) {
            *origin = unmatched_by_key
                .get_mut(&get_key(row))
                .and_then(VecDeque::pop_front)
                .inspect(|&old_index| matched_flags[old_index] = true);
        }
    }
    for diff_op in &diff_ops {
        let old_indexes: Vec<usize> = diff_op.old_range().filter(|&old_index| !matched_flags[old_index]).collect();
        let new_indexes: Vec<usize> = diff_op.new_range().filter(|&new_index| origins[new_index].is_none()).collect();
        if old_indexes.len() == new_indexes.len() {
            old_indexes
                .into_iter()
                .zip(new_indexes)
                .for_each(|(old_index, new_index)| origins[new_index] = Some(old_index));
        }
    }
    origins
}

/// Returns the new indexes of the smallest set of rows whose moves explain the new order.
pub(crate) fn find_moved_rows(origins: &[Option<usize>]) -> Vec<usize> {
    let (new_indexes, old_order): (Vec<usize>, Vec<u64>) =
        origins.iter().enumerate().filter_map(|(new_index, old_index)| Some((new_index, (*old_index)? as u64))).unzip();
    let mut sorted_order = old_order.clone();
    sorted_order.sort_unstable();
    let differing_ops = compute_diff_ops(&sorted_order, &old_order)
        .into_iter()
        .filter(|diff_op| !matches!(diff_op, DiffOp::Equal { .. }));
    differing_ops.flat_map(|diff_op| diff_op.new_range()).map(|position| new_indexes[position]).collect()
}

pub(crate) fn compute_digest(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(), value)
}
