//! The methods of String. A StringBuilder is represented by its text.

use samovar_shared::expression::java::Function;
use samovar_shared::value::{Charset, count_utf16_units, equals_ignore_case, fold_case, quote_text};

use super::stringify_datum;
use crate::expression::cache::EvaluationCache;
use crate::expression::text::{
    encode_url, find_byte_offset, find_utf16_index, is_letter, slice_utf16, to_lowercase, to_uppercase,
};
use crate::expression::{Datum, EvaluationResult, raise_error};
use crate::java_regex::{JavaRegex, Template};

pub fn call_function<'a>(
    function: Function,
    arguments: &[Datum<'a>],
    cache: &mut EvaluationCache,
) -> EvaluationResult<Datum<'a>> {
    let Some(Datum::Text(text)) = arguments.first() else {
        return call_non_string_function(function, arguments, cache.format_settings.default_encoding());
    };
    let text: &str = text;
    let second = arguments.get(1).unwrap_or(&Datum::Null);
    let get_text_or_char = |index: usize| match &arguments[index] {
        Datum::Char(_) => stringify_datum(&arguments[index], cache),
        Datum::Int(code) => Ok(to_character(*code)?.to_string().into()),
        other => other.require_text().map(Into::into),
    };
    let get_third_or = |default: i64| arguments.get(2).map_or(Ok(default), Datum::require_long);
    let to_java_index = |index: Option<usize>| Datum::Int(index.map_or(-1, |index| index as i32));
    let get_charset = |cache: &EvaluationCache| {
        Ok::<_, crate::expression::EvaluationError>(Charset::from_name(
            arguments.get(1).map_or(Ok(cache.format_settings.default_encoding()), Datum::require_text)?,
        )?)
    };
    Ok(match function {
        Function::NewBuilder | Function::NewString => arguments[0].clone(),
        Function::Length => to_java_index(Some(count_utf16_units(text))),
        Function::IsEmpty => text.is_empty().into(),
        Function::Trim => text.trim_matches(|c| c <= ' ').to_owned().into(),
        Function::ToUpperCase => to_uppercase(text, &cache.format_settings).into(),
        Function::ToLowerCase => to_lowercase(text, &cache.format_settings).into(),
        Function::Reverse => text.chars().rev().collect::<String>().into(),
        Function::Substring => {
            let length = count_utf16_units(text) as i64;
            let start = second.require_long()?;
            let end = get_third_or(length)?;
            if start < 0 || start > end || end > length {
                return raise_error(format!("the range {start} to {end} is out of bounds for {}", quote_text(text)));
            }
            slice_utf16(text, start as usize, (end - start) as usize).to_owned().into()
        }
        Function::CharAt => Datum::Char(get_element(text.encode_utf16(), second)?),
        Function::IndexOf => {
            to_java_index(find_utf16_index(text, &get_text_or_char(1)?, get_third_or(0)?.max(0) as usize))
        }
        Function::LastIndexOf => {
            let needle = get_text_or_char(1)?;
            let last_index = usize::try_from(get_third_or(i32::MAX.into())?).ok();
            let match_offset = last_index
                .and_then(|last_index| slice_utf16(text, 0, last_index + count_utf16_units(&needle)).rfind(&*needle));
            to_java_index(match_offset.map(|match_offset| count_utf16_units(&text[..match_offset])))
        }
        Function::StartsWith => {
            let is_in_range = get_third_or(0)? == 0 || (0..=count_utf16_units(text) as i64).contains(&get_third_or(0)?);
            (is_in_range
                && text[find_byte_offset(text, get_third_or(0)? as usize)..].starts_with(second.require_text()?))
            .into()
        }
        Function::EndsWith => text.ends_with(second.require_text()?).into(),
        Function::Contains => text.contains(second.require_text()?).into(),
        Function::Concat => [text, second.require_text()?].concat().into(),
        Function::Append => [text, &stringify_datum(second, cache)?].concat().into(),
        Function::EqualsIgnoreCase => second.require_text().is_ok_and(|other| equals_ignore_case(text, other)).into(),
        Function::CompareTo => compare_strings(text, second.require_text()?).into(),
        Function::CompareToIgnoreCase => {
            let fold_text = |text: &str| text.chars().map(fold_case).collect::<String>();
            compare_strings(&fold_text(text), &fold_text(second.require_text()?)).into()
        }
        Function::Replace => text.replace(&*get_text_or_char(1)?, &get_text_or_char(2)?).into(),
        Function::Matches => cache.get_regex(second.require_text()?, true)?.is_match(text)?.into(),
        Function::ReplaceAll | Function::ReplaceFirst => {
            let regex = cache.get_regex(second.require_text()?, false)?;
            let mut output = String::new();
            let template = Template::new(arguments[2].require_text()?, regex)?;
            regex.replace(text, &template, function == Function::ReplaceAll, &mut output)?;
            output.into()
        }
        Function::Split => {
            let parts = split_text(text, cache.get_regex(second.require_text()?, false)?, get_third_or(0)?)?;
            Datum::Array(parts.into_iter().map(Datum::from).collect())
        }
        Function::GetBytes => Datum::Bytes(get_charset(cache)?.encode(text).into_owned().into()),
        Function::UrlEncode => encode_url(text, get_charset(cache)?, "-_.* ").replace(' ', "+").into(),
        Function::UrlDecode => decode_url(text, get_charset(cache)?)?.into(),
        Function::Format => super::formatter::format_values(text, &arguments[1..], cache)?.into(),
        _ => return raise_error("the method does not apply to a String"),
    })
}

fn call_non_string_function<'a>(
    function: Function,
    arguments: &[Datum<'a>],
    default_encoding: &str,
) -> EvaluationResult<Datum<'a>> {
    let test_character = |value: &Datum, predicate: fn(char) -> bool| {
        value.require_long().map(|code| char::from_u32(code as u32).is_some_and(predicate))
    };
    Ok(match (function, arguments) {
        (Function::NewBuilder | Function::NewString, []) | (Function::NewBuilder, [Datum::Int(_) | Datum::Char(_)]) => {
            String::new().into()
        }
        (Function::NewString, [Datum::Bytes(bytes), charset_name @ ..]) => {
            Charset::from_name(charset_name.first().map_or(Ok(default_encoding), Datum::require_text)?)?
                .decode(bytes)
                .into_owned()
                .into()
        }
        (Function::Length, [Datum::Array(elements)]) => (elements.len() as i32).into(),
        (Function::Length, [Datum::Bytes(bytes)]) => (bytes.len() as i32).into(),
        (Function::Element, [Datum::Array(elements), index]) => get_element(elements.iter(), index)?.clone(),
        (Function::Element, [Datum::Bytes(bytes), index]) => i32::from(*get_element(bytes.iter(), index)? as i8).into(),
        (Function::IsDigit, [code]) => {
            test_character(code, |c| samovar_shared::value::get_digit_value(c).is_some())?.into()
        }
        (Function::IsLetter, [code]) => test_character(code, is_letter)?.into(),
        _ => {
            return raise_error(format!(
                "the method does not apply to {}",
                arguments.first().unwrap_or(&Datum::Null).get_java_class_name()
            ));
        }
    })
}

pub fn to_character(code: i32) -> EvaluationResult<char> {
    char::from_u32(code as u32).map_or_else(|| raise_error(format!("{code} is not a character code")), Ok)
}

/// Java's URLDecoder, which decodes each run of escapes as a whole and keeps all other characters.
fn decode_url(text: &str, charset: Charset) -> EvaluationResult<String> {
    let spaced = text.replace('+', " ");
    let mut parts = spaced.split('%');
    let mut decoded = parts.next().unwrap_or_default().to_owned();
    let mut bytes = Vec::new();
    for part in parts {
        let Some(byte) = part.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) else {
            return raise_error(format!("a % in {} is not followed by two hexadecimal digits", quote_text(text)));
        };
        bytes.push(byte);
        if part.len() > 2 {
            decoded.extend([&*charset.decode(&std::mem::take(&mut bytes)), &part[2..]]);
        }
    }
    Ok(decoded + &charset.decode(&bytes))
}

fn get_element<T>(mut items: impl Iterator<Item = T>, index: &Datum) -> EvaluationResult<T> {
    let index = index.require_long()?;
    items.nth(index as usize).map_or_else(|| raise_error(format!("the index {index} is out of bounds")), Ok)
}

/// Java's `String.compareTo`: the difference of the first unequal UTF-16 units, or else of the lengths.
fn compare_strings(a: &str, b: &str) -> i32 {
    let first_mismatch = a.encode_utf16().zip(b.encode_utf16()).find(|(a, b)| a != b);
    first_mismatch
        .map_or_else(|| count_utf16_units(a) as i32 - count_utf16_units(b) as i32, |(a, b)| i32::from(a) - i32::from(b))
}

fn split_text(text: &str, regex: &JavaRegex, limit: i64) -> EvaluationResult<Vec<String>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut search_offset = 0;
    while search_offset <= text.len() && (limit <= 0 || parts.len() as i64 + 1 < limit) {
        let Some(match_range) = regex.find(text, search_offset)? else { break };
        if match_range.end > 0 {
            parts.push(text[start..match_range.start].to_owned());
        }
        let next_char_length = text[match_range.end..].chars().next().map_or(1, char::len_utf8);
        start = match_range.end;
        search_offset = match_range.end + if match_range.is_empty() { next_char_length } else { 0 };
    }
    parts.push(text[start..].to_owned());
    while limit == 0 && !text.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
    Ok(parts)
}
