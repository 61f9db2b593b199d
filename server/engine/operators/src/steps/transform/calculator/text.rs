//! Text functions. Most convert a value of another type with Java's `toString`, not with the field's mask.

use std::fmt::Write;

use samovar_compute::text_edits::Edit;
use samovar_compute::{similarity, text_edits as edits};
use samovar_shared::steps::transform::string_operations::Escape;
use samovar_shared::value::{count_utf16_units, quote_text};

use super::files::is_well_formed;
use super::{Binding, Formula, Function, ValueResult};
use crate::prelude::*;

pub fn build_formula(binding: &Binding) -> StepResult<Option<Formula>> {
    let format = binding.formats[0].clone();
    Ok(Some(match binding.function {
        Function::Length => Formula::from_row_function(ValueType::Integer, move |[a, ..]| {
            Ok((format.to_java_string(&a).map_or(0, |text| count_utf16_units(&text)) as i64).into())
        }),
        Function::IsXml => Formula::from_row_function(ValueType::Boolean, move |[a, ..]| {
            Ok(matches!(format.convert(a, ValueType::Binary), Ok(Value::Binary(bytes)) if is_well_formed(&bytes[..]))
                .into())
        }),
        Function::SubstituteVariables => {
            let variables = binding.cx.variables().clone();
            build_text_formula(binding, move |text| Ok(variables.substitute(text)))
        }
        Function::BytesToHex => build_masked_text_formula(format, |text| Ok(to_hex(text, 2))),
        Function::CharactersToHex => build_masked_text_formula(format, |text| Ok(to_hex(text, 4))),
        Function::HexToBytes => build_masked_text_formula(format, |text| from_hex(text, 2)),
        Function::HexToCharacters => build_masked_text_formula(format, |text| from_hex(text, 4)),
        Function::Soundex => build_text_formula(binding, similarity::encode_soundex),
        Function::RefinedSoundex => build_text_formula(binding, similarity::encode_refined_soundex),
        Function::Metaphone => build_text_formula(binding, |text| Ok(similarity::encode_metaphone(text))),
        Function::DoubleMetaphone => build_text_formula(binding, |text| Ok(similarity::encode_double_metaphone(text))),
        Function::Levenshtein => {
            build_similarity_formula(binding, |a, b| (similarity::compute_levenshtein(a, b) as i64).into())?
        }
        Function::DamerauLevenshtein => {
            build_similarity_formula(binding, |a, b| (similarity::compute_damerau_levenshtein(a, b) as i64).into())?
        }
        Function::NeedlemanWunsch => {
            build_similarity_formula(binding, |a, b| similarity::compute_needleman_wunsch(a, b).into())?
        }
        Function::Jaro => build_similarity_formula(binding, |a, b| similarity::compute_jaro(a, b).into())?,
        Function::JaroWinkler => {
            build_similarity_formula(binding, |a, b| similarity::compute_jaro_winkler(a, b).into())?
        }
        function => {
            let Some(edit) = find_edit(function) else { return Ok(None) };
            build_text_formula(binding, move |text| {
                let mut edited = String::with_capacity(text.len());
                edit(text, &mut edited);
                Ok(edited)
            })
        }
    }))
}

fn find_edit(function: Function) -> Option<Edit> {
    match function {
        Function::UpperCase => Some(edits::convert_to_uppercase),
        Function::LowerCase => Some(edits::convert_to_lowercase),
        Function::InitialCapitals => Some(edits::capitalize_words),
        Function::OnlyDigits => Some(edits::retain_digits),
        Function::RemoveDigits => Some(edits::remove_digits),
        Function::RemoveCr => Some(edits::remove_char::<'\r'>),
        Function::RemoveLf => Some(edits::remove_char::<'\n'>),
        Function::RemoveCrLf => Some(edits::remove_line_breaks),
        Function::RemoveTabs => Some(edits::remove_char::<'\t'>),
        Function::EscapeXml => edits::get_escape_edit(Escape::Xml),
        Function::UnescapeXml => edits::get_escape_edit(Escape::FromXml),
        Function::EscapeHtml => edits::get_escape_edit(Escape::Html),
        Function::UnescapeHtml => edits::get_escape_edit(Escape::FromHtml),
        Function::EscapeSql => edits::get_escape_edit(Escape::Sql),
        Function::Cdata => edits::get_escape_edit(Escape::Cdata),
        _ => None,
    }
}

fn build_text_formula(
    binding: &Binding,
    transform: impl Fn(&str) -> ValueResult<String> + Send + Sync + 'static,
) -> Formula {
    let format = binding.formats[0].clone();
    Formula::from_row_function(ValueType::String, move |[a, ..]| {
        Ok(format.to_java_string(&a).map(|text| transform(&text)).transpose()?.into())
    })
}

fn build_masked_text_formula(format: TextFormat, transform: fn(&str) -> ValueResult<String>) -> Formula {
    Formula::from_row_function(ValueType::String, move |[a, ..]| {
        Ok(format.to_text(&a).map(|text| transform(&text)).transpose()?.into())
    })
}

fn build_similarity_formula(
    binding: &Binding,
    compute_similarity: fn(&str, &str) -> Value<'static>,
) -> StepResult<Formula> {
    let [format_a, format_b] = binding.require_formats()?;
    Ok(Formula::from_row_function(binding.function.get_default_type(), move |[a, b, _]| {
        let texts = format_a.to_java_string(&a).zip(format_b.to_java_string(&b));
        Ok(texts.map_or(Value::Null, |(a, b)| compute_similarity(&a, &b)))
    }))
}

/// With a `digit_count` of 2, only the low byte of each UTF-16 unit is written.
fn to_hex(text: &str, digit_count: usize) -> String {
    text.encode_utf16().fold(String::new(), |mut hex, unit| {
        _ = write!(hex, "{:0digit_count$X}", if digit_count == 2 { unit & 0xff } else { unit });
        hex
    })
}

/// The first character may have fewer than `digit_count` digits.
fn from_hex(hex: &str, digit_count: usize) -> ValueResult<String> {
    let parse_unit =
        |chunk: &[u8]| chunk.iter().try_fold(0, |sum, &digit| Some(sum << 4 | char::from(digit).to_digit(16)? as u16));
    let units: Option<Vec<u16>> = hex.as_bytes().rchunks(digit_count).rev().map(parse_unit).collect();
    Ok(String::from_utf16_lossy(
        &units.ok_or_else(|| ValueError::new(format!("{} is not a hexadecimal string", quote_text(hex))))?,
    ))
}
