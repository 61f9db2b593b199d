//! Compares the names of steps, fields and connections as Kettle does: without regard to case, and never trimmed.

pub use crate::value::equals_ignore_case as is_same_name;

/// Whether two connection names match. These are the only names that Kettle trims (`DatabaseMeta.findDatabase`).
pub fn is_same_connection(a: &str, b: &str) -> bool {
    is_same_name(a.trim(), b.trim())
}

/// Returns `name` case-folded, as a key for case-insensitive comparison.
pub fn fold_name(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.chars().map(crate::value::fold_case).collect() }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn find_nearest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// The cost of comparing two names is the product of their lengths.
    const MAX_NAME_BYTES: usize = 300;
    let name = fold_name(name.trim());
    let max_distance = name.chars().count().div_ceil(4).min(3);
    let candidates = candidates.into_iter().filter(|candidate| candidate.len().max(name.len()) <= MAX_NAME_BYTES);
    let distances = candidates.map(|candidate| (strsim::osa_distance(&name, &fold_name(candidate.trim())), candidate));
    distances
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
