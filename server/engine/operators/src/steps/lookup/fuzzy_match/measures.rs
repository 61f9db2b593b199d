//! String distance and similarity measures. Jaro here is SecondString's, which differs from Calculator's.

use samovar_compute::similarity;
use samovar_shared::value::Value;

#[derive(Clone, Copy)]
pub enum Measure {
    Levenshtein { is_case_sensitive: bool },
    DamerauLevenshtein { is_case_sensitive: bool },
    NeedlemanWunsch,
    Jaro,
    JaroWinkler,
    LetterPairs,
}

/// A string, case-folded as its measure requires.
pub struct PreparedText {
    text: String,
    /// Its UTF-16 units, or for letter pairs its pairs of those, sorted.
    units: Vec<u32>,
}

impl Measure {
    pub fn is_distance(self) -> bool {
        !matches!(self, Self::Jaro | Self::JaroWinkler | Self::LetterPairs)
    }

    pub fn prepare_text(self, text: &str) -> PreparedText {
        let text = match self {
            Self::Levenshtein { is_case_sensitive: true } | Self::DamerauLevenshtein { is_case_sensitive: true } => {
                text.to_owned()
            }
            Self::LetterPairs => text.to_uppercase(),
            _ => text.to_lowercase(),
        };
        let mut units: Vec<u32> = text.encode_utf16().map(u32::from).collect();
        if matches!(self, Self::LetterPairs) {
            let words = units.split(|unit| matches!(unit, 0x09..=0x0d | 0x20));
            units = words.flat_map(|word| word.windows(2).map(|pair| pair[0] << 16 | pair[1])).collect();
            units.sort_unstable();
        }
        PreparedText { text, units }
    }

    /// Returns infinity, without computing the distance, if the lengths differ by more than `max_distance`.
    pub fn compute_score(self, a: &PreparedText, b: &PreparedText, max_distance: f64) -> f64 {
        match self {
            Self::Jaro => compute_jaro(&a.units, &b.units),
            Self::JaroWinkler => {
                let jaro_score = compute_jaro(&a.units, &b.units);
                let prefix_length = a.units.iter().zip(&b.units).take(4).take_while(|(a, b)| a == b).count();
                jaro_score + prefix_length as f64 * 0.1 * (1.0 - jaro_score)
            }
            Self::LetterPairs if a.text.is_empty() && b.text.is_empty() => 1.0,
            Self::LetterPairs => {
                2.0 * count_common_items(&a.units, &b.units) as f64 / (a.units.len() + b.units.len()) as f64
            }
            _ if a.units.len().abs_diff(b.units.len()) as f64 > max_distance => f64::INFINITY,
            Self::DamerauLevenshtein { .. } => similarity::compute_damerau_levenshtein(&a.text, &b.text) as f64,
            Self::Levenshtein { .. } | Self::NeedlemanWunsch => {
                similarity::compute_levenshtein(&a.text, &b.text) as f64
            }
        }
    }

    /// Converts `score` to the type of the output field.
    pub fn to_value(self, score: f64) -> Value<'static> {
        match self {
            Self::NeedlemanWunsch => score.to_string().into(),
            _ if self.is_distance() => Value::Integer(score as i64),
            _ => Value::Number(score),
        }
    }
}

/// Returns the size of the multiset intersection of two sorted lists.
fn count_common_items(a: &[u32], b: &[u32]) -> usize {
    let mut remaining = b.iter().peekable();
    let is_shared = |item: &&u32| {
        while remaining.next_if(|other| other < item).is_some() {}
        remaining.next_if_eq(item).is_some()
    };
    a.iter().filter(is_shared).count()
}

fn compute_jaro(a: &[u32], b: &[u32]) -> f64 {
    let match_window = a.len().min(b.len()) / 2 + 1;
    let in_a = find_matches_in_window(a, b, match_window);
    let in_b = find_matches_in_window(b, a, match_window);
    if in_a.is_empty() || in_a.len() != in_b.len() {
        return 0.0;
    }
    let match_count = in_a.len() as f64;
    let transposition_count = in_a.iter().zip(&in_b).filter(|(a, b)| a != b).count() / 2;
    (match_count / a.len() as f64
        + match_count / b.len() as f64
        + (match_count - transposition_count as f64) / match_count)
        / 3.0
}

/// Returns the `units` that occur in `other` within `match_window`, which excludes its upper bound.
fn find_matches_in_window(units: &[u32], other: &[u32], match_window: usize) -> Vec<u32> {
    let mut unused: Vec<Option<u32>> = other.iter().copied().map(Some).collect();
    let matches = units.iter().enumerate().filter_map(|(index, unit)| {
        let window = unused.get_mut(index.saturating_sub(match_window)..other.len().min(index + match_window))?;
        window.iter_mut().find(|other| **other == Some(*unit))?.take()
    });
    matches.collect()
}
