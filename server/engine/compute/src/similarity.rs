//! String similarity measures and phonetic encodings that match the libraries Kettle calls.

use rphonetic::{DoubleMetaphone, Encoder, Metaphone, RefinedSoundex, Soundex};
use samovar_shared::value::{ValueError, quote_text};

fn encode_utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

pub fn compute_levenshtein(a: &str, b: &str) -> usize {
    strsim::generic_levenshtein(&encode_utf16(a), &encode_utf16(b))
}

/// Optimal string alignment distance: an adjacent transposition is one edit, and transposed characters are not edited
/// again.
pub fn compute_damerau_levenshtein(a: &str, b: &str) -> usize {
    strsim::osa_distance(a, b)
}

/// SecondString's default costs make the score the negative of the edit distance.
pub fn compute_needleman_wunsch(a: &str, b: &str) -> i64 {
    -(compute_levenshtein(a, b) as i64)
}

/// Kettle searches for the shorter string's characters in the longer one, which determines how ties resolve.
pub fn compute_jaro(a: &str, b: &str) -> f64 {
    let a = encode_utf16(a);
    let b = encode_utf16(b);
    let (shorter, longer) = if a.len() > b.len() { (&b, &a) } else { (&a, &b) };
    let match_window = (longer.len() / 2).saturating_sub(1);
    let mut is_matched = vec![false; longer.len()];
    let mut matched = Vec::new();
    for (index, unit) in shorter.iter().enumerate() {
        let mut window = index.saturating_sub(match_window)..longer.len().min(index + match_window + 1);
        if let Some(match_index) = window.find(|&match_index| !is_matched[match_index] && longer[match_index] == *unit)
        {
            is_matched[match_index] = true;
            matched.push(unit);
        }
    }
    if matched.is_empty() {
        return 0.0;
    }
    let matched_in_longer = longer.iter().zip(is_matched).filter_map(|(unit, is_matched)| is_matched.then_some(unit));
    let transposition_count = (matched_in_longer.zip(&matched).filter(|(a, b)| a != *b).count() / 2) as f64;
    let match_count = matched.len() as f64;
    (match_count / a.len() as f64 + match_count / b.len() as f64 + (match_count - transposition_count) / match_count)
        / 3.0
}

/// Unlike in the standard measure, the common prefix length is not capped (PentahoJaroWinklerDistance).
pub fn compute_jaro_winkler(a: &str, b: &str) -> f64 {
    let jaro_score = compute_jaro(a, b);
    let a = encode_utf16(a);
    let b = encode_utf16(b);
    let prefix_length = a.iter().zip(&b).take_while(|(a, b)| a == b).count() as f64;
    let weight = (1.0 / a.len().max(b.len()) as f64).min(0.1);
    if jaro_score < 0.7 { jaro_score } else { jaro_score + weight * prefix_length * (1.0 - jaro_score) }
}

/// Returns the letters of `text` in upper case. Fails on a letter outside A to Z, which Soundex does not define.
fn extract_english_letters(text: &str) -> Result<String, ValueError> {
    let letters = text.chars().filter(|c| c.is_alphabetic()).collect::<String>().to_uppercase();
    if letters.is_ascii() {
        Ok(letters)
    } else {
        Err(ValueError::new(format!("{} has a letter that Soundex does not support", quote_text(text))))
    }
}

pub fn encode_soundex(text: &str) -> Result<String, ValueError> {
    Ok(Soundex::default().encode(&extract_english_letters(text)?))
}

pub fn encode_refined_soundex(text: &str) -> Result<String, ValueError> {
    Ok(RefinedSoundex::default().encode(&extract_english_letters(text)?))
}

/// Applies `replacements`, then replaces other non-ASCII characters with `?`, because the encoders index by byte.
/// Neither produces a phonetic code.
fn replace_non_ascii(text: &str, replacements: &[(char, &str)]) -> String {
    let upper =
        replacements.iter().fold(text.to_uppercase(), |text, (letter, replacement)| text.replace(*letter, replacement));
    upper.chars().map(|c| if c.is_ascii() { c } else { '?' }).collect()
}

pub fn encode_metaphone(text: &str) -> String {
    if text.chars().count() <= 1 {
        text.to_uppercase()
    } else {
        // rphonetic reads an initial CH before a vowel as K from four letters on, and commons-codec from three.
        let letters = replace_non_ascii(text, &[]);
        let is_hard_ch = matches!(letters.as_bytes(), [b'C', b'H', b'A' | b'E' | b'I' | b'O' | b'U']);
        if is_hard_ch { "K".into() } else { Metaphone::default().encode(&letters) }
    }
}

pub fn encode_double_metaphone(text: &str) -> String {
    let mut letters = replace_non_ascii(text.trim(), &[('Ç', "?S?"), ('Ñ', "?N?")]);
    // rphonetic misses that CH before S or T is K within the first two letters. CQ is always K.
    match letters.as_bytes() {
        [b'C', b'H', b'S' | b'T', ..] => letters.replace_range(1..2, "Q"),
        [first, b'C', b'H', b'S' | b'T', ..] if !b"CST".contains(first) => letters.replace_range(2..3, "Q"),
        _ => {}
    }
    DoubleMetaphone::default().encode(&letters)
}
