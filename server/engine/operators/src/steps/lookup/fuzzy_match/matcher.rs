//! Finds the lookup strings that match an input string.

use std::ops::RangeInclusive;

use foldhash::HashMap;
use samovar_compute::similarity;
use samovar_shared::steps::lookup::fuzzy_match::{Algorithm, FuzzyMatch};
use samovar_shared::variables::Variables;

use super::measures::{Measure, PreparedText};
use crate::prelude::*;

type Encoder = fn(&str) -> Result<String, ValueError>;

pub struct Matcher {
    texts: Vec<String>,
    method: MatchMethod,
}

enum MatchMethod {
    /// The encoder, and the first lookup row for each phonetic code.
    Phonetic(Encoder, HashMap<String, usize>),
    Similarity(SimilaritySearch),
}

struct SimilaritySearch {
    measure: Measure,
    prepared: Vec<PreparedText>,
    range: RangeInclusive<f64>,
    /// `None` if only the closest match is returned.
    separator: Option<String>,
}

#[derive(Default)]
pub struct FuzzyMatchResult<'a> {
    pub text: Value<'a>,
    pub measure: Value<'a>,
    pub row: usize,
}

impl Matcher {
    pub fn new(step: &FuzzyMatch, texts: Vec<String>, variables: &Variables) -> Result<Self, ValueError> {
        let build_phonetic = |encode: Encoder| {
            let codes = texts.iter().enumerate().rev().map(|(row, text)| Ok((encode(text)?, row)));
            Ok(MatchMethod::Phonetic(encode, codes.collect::<Result<_, ValueError>>()?))
        };
        let build_similarity = |measure: Measure| {
            // Kettle parses a distance as an integer, and uses its default if that fails.
            let parse_limit = |text: String, default: f64| match measure.is_distance() {
                true => text.parse::<i32>().map_or(default, f64::from),
                false => text.trim().parse().unwrap_or(default),
            };
            let max_score =
                parse_limit(step.max_measure.resolve(variables), if measure.is_distance() { 5.0 } else { 1.0 });
            Ok(MatchMethod::Similarity(SimilaritySearch {
                measure,
                prepared: texts.iter().map(|text| measure.prepare_text(text)).collect(),
                range: parse_limit(step.min_measure.resolve(variables), 0.0)..=max_score,
                separator: (!step.closest).then(|| step.separator.resolve(variables)),
            }))
        };
        let method: Result<MatchMethod, ValueError> = match step.algorithm {
            Algorithm::Levenshtein => build_similarity(Measure::Levenshtein { is_case_sensitive: step.case_sensitive }),
            Algorithm::DamerauLevenshtein => {
                build_similarity(Measure::DamerauLevenshtein { is_case_sensitive: step.case_sensitive })
            }
            Algorithm::NeedlemanWunsch => build_similarity(Measure::NeedlemanWunsch),
            Algorithm::Jaro => build_similarity(Measure::Jaro),
            Algorithm::JaroWinkler => build_similarity(Measure::JaroWinkler),
            Algorithm::LetterPairs => build_similarity(Measure::LetterPairs),
            Algorithm::Metaphone => build_phonetic(|text| Ok(similarity::encode_metaphone(text))),
            Algorithm::DoubleMetaphone => build_phonetic(|text| Ok(similarity::encode_double_metaphone(text))),
            Algorithm::Soundex => build_phonetic(similarity::encode_soundex),
            Algorithm::RefinedSoundex => build_phonetic(similarity::encode_refined_soundex),
        };
        Ok(Self { method: method?, texts })
    }

    /// Returns the number of comparisons in one search.
    pub fn get_comparison_count(&self) -> usize {
        if matches!(self.method, MatchMethod::Phonetic(..)) { 1 } else { self.texts.len().max(1) }
    }

    pub fn find(&self, text: &str) -> Result<Option<FuzzyMatchResult<'_>>, ValueError> {
        Ok(match &self.method {
            MatchMethod::Phonetic(encode, rows) => {
                rows.get_key_value(&encode(text)?).map(|(code, &row)| self.build_result(row, code.as_str().into()))
            }
            MatchMethod::Similarity(search) => self.find_similar(search, text),
        })
    }

    fn build_result<'a>(&'a self, row: usize, measure: Value<'a>) -> FuzzyMatchResult<'a> {
        FuzzyMatchResult { text: self.texts[row].as_str().into(), measure, row }
    }

    fn find_similar(
        &self,
        SimilaritySearch { measure, prepared, range, separator }: &SimilaritySearch,
        text: &str,
    ) -> Option<FuzzyMatchResult<'_>> {
        let query = measure.prepare_text(text);
        let scores =
            prepared.iter().map(|candidate| measure.compute_score(candidate, &query, *range.end())).enumerate();
        let matches = scores.filter(|(_, score)| range.contains(score));
        if let Some(separator) = separator {
            let matched_texts: Vec<&str> = matches.map(|(row, _)| self.texts[row].as_str()).collect();
            return (!matched_texts.is_empty()).then(|| FuzzyMatchResult {
                text: matched_texts.join(separator).into(),
                ..FuzzyMatchResult::default()
            });
        }
        // A similarity of 0 is no match, unless the texts are the same (FuzzyMatch.doSimilarity).
        let matches = matches.filter(|(row, score)| measure.is_distance() || *score > 0.0 || self.texts[*row] == text);
        let sign = if measure.is_distance() { 1.0 } else { -1.0 };
        let (row, score) = matches.min_by(|(_, a), (_, b)| (sign * a).total_cmp(&(sign * b)))?;
        Some(self.build_result(row, measure.to_value(score)))
    }
}
