//! Matches the steps of two versions, detecting renames.

use std::collections::{HashMap, HashSet, VecDeque};

use super::Pair;
use super::align::compute_digest;
use super::normalization::{Node, Normalizer};
use crate::document::{Document, Kind, Step};
use crate::names::fold_name;
use crate::registry::find_type_by_kind;

/// The minimum similarity at which a removed and an added step are treated as a rename.
const MIN_RENAME_SCORE: f64 = 0.5;
/// Above this number of candidate pairs, only steps with equal settings are matched.
const MAX_CANDIDATE_PAIRS: usize = 250_000;

/// Returns a key that is equal for all ids of one step type.
pub(super) fn get_type_key(step: &Step, kind: Kind) -> String {
    find_type_by_kind(kind, &step.type_id).map_or(&*step.type_id, |step_type| step_type.id()).to_ascii_lowercase()
}

/// The later version's steps in order, and then the removed ones.
pub(crate) fn pair_steps(before: &Document, after: &Document, normalizer: &Normalizer) -> Vec<Pair> {
    let mut indexes_by_name: HashMap<(String, i32), VecDeque<usize>> = HashMap::new();
    for (index, step) in before.steps().iter().enumerate() {
        indexes_by_name.entry((fold_name(&step.name), step.nr)).or_default().push_back(index);
    }
    // Of steps with the same name Kettle uses the last, so those are matched from the end.
    let mut origins: Vec<_> = after
        .steps()
        .iter()
        .rev()
        .map(|step| indexes_by_name.get_mut(&(fold_name(&step.name), step.nr))?.pop_back())
        .collect();
    origins.reverse();
    let mut removed_indexes: Vec<usize> = indexes_by_name.into_values().flatten().collect();
    removed_indexes.sort_unstable();
    let added_indexes: Vec<usize> = (0..origins.len()).filter(|&index| origins[index].is_none()).collect();

    if !removed_indexes.is_empty() && !added_indexes.is_empty() {
        let old = StepFingerprint::from_steps(before, &removed_indexes, normalizer);
        let new = StepFingerprint::from_steps(after, &added_indexes, normalizer);
        let is_exhaustive = old.len() * new.len() <= MAX_CANDIDATE_PAIRS;
        let mut candidates: HashMap<_, Vec<&StepFingerprint<'_>>> = HashMap::new();
        let build_key = |fingerprint: &StepFingerprint<'_>| {
            compute_digest((
                &fingerprint.type_key,
                (!is_exhaustive).then_some((
                    fingerprint.digest,
                    fingerprint.step.position.x,
                    fingerprint.step.position.y,
                )),
            ))
        };
        old.iter().for_each(|fingerprint| candidates.entry(build_key(fingerprint)).or_default().push(fingerprint));
        let mut scored_pairs: Vec<(f64, usize, usize)> = Vec::new();
        for new in &new {
            let old_profiles = candidates.get(&build_key(new)).into_iter().flatten().take(MAX_CANDIDATE_PAIRS.isqrt());
            scored_pairs.extend(
                old_profiles
                    .map(|old| (old.compute_similarity(new), old.index, new.index))
                    .filter(|(score, ..)| *score >= MIN_RENAME_SCORE),
            );
        }
        scored_pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut matched_indexes = HashSet::new();
        for (_, old, new) in scored_pairs {
            if origins[new].is_none() && matched_indexes.insert(old) {
                origins[new] = Some(old);
            }
        }
        removed_indexes.retain(|old| !matched_indexes.contains(old));
    }
    let current_pairs = origins.into_iter().enumerate().map(|(new, old)| Pair::new(old, Some(new)));
    current_pairs.chain(removed_indexes.into_iter().map(|old| Pair::new(Some(old), None))).collect()
}

/// The properties of a step that a rename preserves. Sets are sorted digests.
struct StepFingerprint<'a> {
    index: usize,
    step: &'a Step,
    type_key: String,
    digest: u64,
    words: Vec<u64>,
    name_bigrams: Vec<u64>,
    neighbours: Vec<u64>,
}

impl<'a> StepFingerprint<'a> {
    fn from_steps(document: &'a Document, indexes: &[usize], normalizer: &Normalizer) -> Vec<Self> {
        let mut neighbours = vec![Vec::new(); document.steps().len()];
        for (hop, (from, to)) in document.hops().iter().filter_map(|hop| Some((hop, hop.get_endpoints()?))) {
            neighbours[from].push(compute_digest(("to", fold_name(&hop.to))));
            neighbours[to].push(compute_digest(("from", fold_name(&hop.from))));
        }
        let build_fingerprint = |&index: &usize| {
            let step = &document.steps()[index];
            let normalized_step = normalizer.normalize_step(&step.element, document.kind());
            let mut words = Vec::new();
            collect_words(&normalized_step, document, &mut words);
            let letters: Vec<char> = fold_name(&step.name).chars().collect();
            let name_bigrams = into_sorted_set(letters.windows(2).map(compute_digest).collect());
            let neighbours = into_sorted_set(neighbours[index].clone());
            Self {
                index,
                step,
                type_key: get_type_key(step, document.kind()),
                digest: normalized_step.digest,
                words: into_sorted_set(words),
                name_bigrams,
                neighbours,
            }
        };
        indexes.iter().map(build_fingerprint).collect()
    }

    fn compute_similarity(&self, other: &Self) -> f64 {
        // Two empty setting lists are weak evidence.
        let setting_similarity = if self.words.is_empty() && other.words.is_empty() {
            0.6
        } else {
            compute_jaccard_index(&self.words, &other.words)
        };
        let has_same_position = self.step.position == other.step.position && self.step.position != Default::default();
        0.6 * setting_similarity
            + 0.25 * compute_jaccard_index(&self.neighbours, &other.neighbours)
            + 0.2 * f64::from(has_same_position)
            + 0.2 * compute_jaccard_index(&self.name_bigrams, &other.name_bigrams)
    }
}

/// Flags and other short values are alike in most steps of a type, and the steps that it names may have been
/// renamed too, so both are left out.
fn collect_words(node: &Node, document: &Document, words: &mut Vec<u64>) {
    if !node.is_default
        && !matches!(&*node.value, "Y" | "N" | "T" | "F" | "0" | "-1")
        && document.find_step_index(&node.value).is_none()
    {
        words.extend(node.value.split_whitespace().map(|word| compute_digest((&node.key, word))));
    }
    node.children.iter().for_each(|child| collect_words(child, document, words));
}

fn into_sorted_set(mut digests: Vec<u64>) -> Vec<u64> {
    digests.sort_unstable();
    digests.dedup();
    digests
}

/// Returns the size of the intersection of two sorted sets, divided by the size of their union.
fn compute_jaccard_index(a: &[u64], b: &[u64]) -> f64 {
    let common_count = a.iter().filter(|item| b.binary_search(item).is_ok()).count();
    common_count as f64 / (a.len() + b.len() - common_count).max(1) as f64
}
