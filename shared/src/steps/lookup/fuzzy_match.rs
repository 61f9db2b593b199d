use crate::steps::common::fields::copy_source_field;
use crate::steps::prelude::*;

/// Finds the strings of a lookup step that are similar to a row's string, by edit distance, similarity or phonetic
/// code.
#[derive(Clone, Debug, Step)]
#[step(id = "FuzzyMatch", name = "Fuzzy match", name_zh = "模糊匹配", family = Lookup, icon = LuSpellCheck, error_hop)]
pub struct FuzzyMatch {
    /// The step that supplies the candidate strings. All its rows are kept in memory.
    #[setting(xml = "from", label = "Lookup step", hop = "lookup", required)]
    pub source: SourceStep,
    /// The field of the lookup step that contains the candidates.
    #[setting(xml = "lookupfield", source = "source", variables, required)]
    pub lookup_field: InputField,
    /// The text to find a match for.
    #[setting(xml = "mainstreamfield", variables, required)]
    pub field: InputField,
    /// The algorithm. A distance counts edits, a similarity ranges from 0 to 1, and phonetic codes must be equal.
    pub algorithm: Algorithm,
    /// Count a difference in letter case as an edit.
    #[setting(xml = "caseSensitive", when = "algorithm=levenshtein|dameraulevenshtein")]
    pub case_sensitive: bool,
    /// The minimum distance or similarity of a match.
    #[setting(xml = "minimalValue", label = "Minimal value", new = "0")]
    #[setting(when = "algorithm=levenshtein|dameraulevenshtein|needlemanwunsch|jaro|jarowinkler|pairsimilarity")]
    pub min_measure: Templated,
    /// The maximum distance or similarity of a match. If empty, a distance of 5 or a similarity of 1.
    #[setting(xml = "maximalValue", label = "Maximal value", new = "1")]
    #[setting(when = "algorithm=levenshtein|dameraulevenshtein|needlemanwunsch|jaro|jarowinkler|pairsimilarity")]
    pub max_measure: Templated,
    /// Return the best match, or the first of equally good matches. Otherwise, return all matches in one string.
    #[setting(xml = "closervalue", label = "Only the closest", new = true)]
    pub closest: bool,
    /// The separator between matches.
    #[setting(new = ",", when = "!closest")]
    pub separator: Templated,

    /// The output field for the match.
    #[setting(section = "Output", xml = "outputmatchfield", new = "match", variables, required)]
    pub match_field: NewField,
    /// The optional output field for the distance, similarity or phonetic code.
    #[setting(xml = "outputvaluefield", new = "measure value", variables, when = "closest")]
    pub measure_field: NewField,
    /// Additional fields of the matching row. They are added only for a single match: the closest one, or a phonetic
    /// match.
    #[setting(xml = "lookup/value", label = "Fields to add")]
    pub values: Vec<MatchValue>,
}

#[derive(Clone, Debug, Settings)]
pub struct MatchValue {
    /// A field of the lookup step.
    #[setting(xml = "name", source = "source", required)]
    pub field: InputField,
    /// The name of the output field. If empty, the name is unchanged.
    #[setting(xml = "rename")]
    pub new_name: NewField,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum Algorithm {
    #[choice(code = "levenshtein", label = "Levenshtein distance")]
    Levenshtein,
    #[choice(code = "dameraulevenshtein", label = "Damerau-Levenshtein distance")]
    DamerauLevenshtein,
    #[choice(code = "needlemanwunsch", label = "Needleman-Wunsch distance")]
    NeedlemanWunsch,
    #[choice(code = "jaro", label = "Jaro similarity")]
    Jaro,
    #[choice(code = "jarowinkler", label = "Jaro-Winkler similarity")]
    JaroWinkler,
    #[choice(code = "pairsimilarity", label = "Letter pair similarity")]
    LetterPairs,
    #[choice(code = "metaphone")]
    Metaphone,
    #[choice(code = "doublemataphone", label = "Double Metaphone")]
    DoubleMetaphone,
    #[choice(code = "soundex")]
    Soundex,
    #[choice(code = "refinedsoundex", label = "Refined Soundex")]
    RefinedSoundex,
}

impl FuzzyMatch {
    pub fn returns_single_match(&self) -> bool {
        use Algorithm::{DoubleMetaphone, Metaphone, RefinedSoundex, Soundex};
        self.closest || matches!(self.algorithm, Metaphone | DoubleMetaphone | Soundex | RefinedSoundex)
    }

    pub fn build_measure_field(&self, variables: &Variables) -> Option<Field> {
        let name = self.measure_field.resolve(variables);
        (self.closest && !name.is_empty()).then(|| match self.algorithm {
            Algorithm::Levenshtein | Algorithm::DamerauLevenshtein => {
                Field::new(name, ValueType::Integer).with_size(10, 0)
            }
            Algorithm::Jaro | Algorithm::JaroWinkler | Algorithm::LetterPairs => Field::new(name, ValueType::Number),
            // Needleman-Wunsch's distance is among these in FuzzyMatchMeta.getFields.
            _ => Field::new(name, ValueType::String),
        })
    }
}

impl StepLogic for FuzzyMatch {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        row.push(Field::new(self.match_field.resolve(cx.variables), ValueType::String));
        row.extend(self.build_measure_field(cx.variables));
        let source = cx.find_source_fields(&self.source);
        let values = self.values.iter().filter(|_| self.returns_single_match());
        row.extend(values.map(|value| copy_source_field(source, &value.field, &value.new_name, ValueType::String)));
    }
}
