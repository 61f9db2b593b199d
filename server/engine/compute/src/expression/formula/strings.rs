//! A formula's text functions. Positions count UTF-16 units from 1.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use icu_properties::props::GeneralCategory;
use samovar_shared::expression::formula::Function;
use samovar_shared::value::{Charset, count_utf16_units, is_space, quote_text};
use unicode_normalization::UnicodeNormalization;

use super::operand::Operand;
use super::{Call, Implementation, require_length, require_position};
use crate::expression::text::{
    find_byte_offset, find_utf16_index, get_category, is_letter, slice_utf16, to_lowercase, to_uppercase,
};
use crate::expression::{EvaluationResult, raise_error};

const MAX_REPT_BYTES: usize = 100_000_000;
/// EXACT compares numeric texts as numbers, with this tolerance.
const EXACT_TOLERANCE: f64 = 0.00005;

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Len => |call| Ok((count_utf16_units(&call.get_text(0)?) as i64).into()),
        Function::Left | Function::Right => |call| {
            let text = call.get_text(0)?;
            let length = require_length(call.get_optional(1, Call::get_int)?.unwrap_or(1))?;
            let start =
                if call.function == Function::Left { 0 } else { count_utf16_units(&text).saturating_sub(length) };
            Ok(get_substring(text, start, length))
        },
        Function::Mid => |call| {
            let text = call.get_text(0)?;
            let position = call.get_int(1)?;
            let length = require_length(call.get_int(2)?)?;
            Ok(get_substring(text, require_position(position)?, length))
        },
        Function::Replace => |call| {
            let replacement = call.get_text(3)?;
            let text = call.get_text(0)?;
            let position = call.get_int(1)?;
            let length = require_length(call.get_int(2)?)?;
            let start = require_position(position)?;
            Ok([slice_utf16(&text, 0, start), &replacement, slice_utf16(&text, start + length, usize::MAX)]
                .concat()
                .into())
        },
        Function::Substitute => substitute_text,
        Function::Find | Function::Search => find_position,
        Function::StringCount => |call| {
            let text = call.get_text(0)?;
            let needle = call.get_text(1)?;
            Ok(Operand::Long(if needle.is_empty() { 0 } else { text.matches(&*needle).count() as i64 }))
        },
        Function::Like => |call| {
            let text = call.get_text(0)?;
            let pattern = call.get_text(1)?.replace(['*', '%'], ".*");
            Ok(call.row.cache.get_regex(&pattern, false)?.is_match(&text)?.into())
        },
        Function::Contains => |call| Ok(call.get_text(0)?.contains(&*call.get_text(1)?).into()),
        Function::BeginsWith => |call| Ok(call.get_text(0)?.starts_with(&*call.get_text(1)?).into()),
        Function::EndsWith => |call| Ok(call.get_text(0)?.ends_with(&*call.get_text(1)?).into()),
        Function::Exact => |call| {
            let texts = [call.get_text(0)?, call.get_text(1)?];
            let find_number = |index: usize| Operand::Text(Cow::Borrowed(&*texts[index])).find_number(call.row.cache);
            Ok(match find_number(0)?.zip(find_number(1)?) {
                Some((left, right)) if texts[0] != texts[1] => (left.to_f64() - right.to_f64()).abs() < EXACT_TOLERANCE,
                _ => texts[0] == texts[1],
            }
            .into())
        },
        Function::Upper => |call| Ok(to_uppercase(&call.get_text(0)?, &call.row.cache.format_settings).into()),
        Function::Lower => |call| Ok(to_lowercase(&call.get_text(0)?, &call.row.cache.format_settings).into()),
        Function::Proper => |call| Ok(capitalize_words(&call.get_text(0)?).into()),
        Function::Trim => |call| {
            let mut text = String::new();
            collapse_spaces(&call.get_text(0)?, &mut text);
            Ok(text.into())
        },
        Function::Clean => |call| {
            let mut text = call.get_text(0)?.into_owned();
            let charset = Charset::from_name(&call.get_optional(1, Call::get_text)?.unwrap_or_default())?;
            let is_encodable = |character: &str| charset.decode(&charset.encode(character)) == character;
            text.retain(|c| {
                !c.is_control()
                    && get_category(c) != GeneralCategory::Unassigned
                    && is_encodable(c.encode_utf8(&mut [0; 4]))
            });
            Ok(text.into())
        },
        Function::Asc => |call| Ok(to_half_width(&call.get_text(0)?).into()),
        Function::Rept => |call| {
            let count = require_length(call.get_int(1)?)?;
            let text = call.get_text(0)?;
            if count.saturating_mul(text.len()) > MAX_REPT_BYTES {
                return raise_error(format!("the text would be longer than {MAX_REPT_BYTES} bytes"));
            }
            Ok(text.repeat(count).into())
        },
        Function::Concatenate => |call| {
            let mut joined = String::new();
            for index in 0..call.arguments.len() {
                match call.get(index)? {
                    Operand::Text(text) => joined += &text,
                    value => {
                        for element in value.into_elements() {
                            joined += &element.into_text(call.row.cache)?;
                        }
                    }
                }
            }
            Ok(joined.into())
        },
        Function::T => |call| match call.get(0)? {
            text @ Operand::Text(_) => Ok(text),
            _ => Ok(String::new().into()),
        },
        Function::Char | Function::Unichar => |call| {
            let code = call.get_int(0)?;
            if call.function == Function::Char && code > 255 {
                return raise_error(format!("the code {code} is above 255: use UNICHAR"));
            }
            let character = u32::try_from(code).ok().and_then(char::from_u32);
            character
                .map_or_else(|| raise_error(format!("{code} is not a character code")), |c| Ok(c.to_string().into()))
        },
        Function::Code => |call| {
            let first_unit = call.get_text(0)?.encode_utf16().next();
            first_unit.map_or_else(|| raise_error("the text is empty"), |unit| Ok(i64::from(unit).into()))
        },
        _ => return None,
    })
}

/// Appends `text`, trimmed, with each run of white space reduced to its first character.
pub fn collapse_spaces(text: &str, output: &mut String) {
    let mut follows_space = false;
    let is_kept = |c: &char| !(std::mem::replace(&mut follows_space, is_space(*c)) && is_space(*c));
    output.extend(text.trim_matches(is_space).chars().filter(is_kept));
}

fn get_substring(text: Cow<'_, str>, start: usize, length: usize) -> Operand<'_> {
    Operand::Text(match text {
        Cow::Borrowed(text) => slice_utf16(text, start, length).into(),
        Cow::Owned(text) => slice_utf16(&text, start, length).to_owned().into(),
    })
}

fn substitute_text<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let text = call.get_text(0)?;
    let needle = call.get_text(1)?;
    if needle.is_empty() {
        return Ok(Operand::Text(text));
    }
    let replacement = call.get_text(2)?;
    let Some(occurrence) = call.get_optional(3, Call::get_int)? else {
        return Ok(text.replace(&*needle, &replacement).into());
    };
    // Occurrences may overlap.
    let mut starts = text.char_indices().map(|(start, _)| start).filter(|start| text[*start..].starts_with(&*needle));
    Ok(match starts.nth(require_position(occurrence)?) {
        Some(start) => [&text[..start], &replacement, &text[start + needle.len()..]].concat().into(),
        None => text.to_string().into(),
    })
}

fn find_position<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let needle = call.get_text(0)?;
    let text = call.get_text(1)?;
    let start = require_position(call.get_optional(2, Call::get_int)?.unwrap_or(1))?;
    let index = if call.function == Function::Find {
        find_utf16_index(&text, &needle, start)
    } else {
        let regex = call.row.cache.get_regex(&translate_wildcards(&needle), false)?;
        regex.find(&text, find_byte_offset(&text, start))?.map(|range| count_utf16_units(&text[..range.start]))
    };
    index.map_or_else(
        || raise_error(format!("{} is not in {}", quote_text(&needle), quote_text(&text))),
        |index| Ok((index as i64 + 1).into()),
    )
}

/// As in libformula, `[`, `^`, `$` and `|` keep their meaning in the regular expression.
fn translate_wildcards(pattern: &str) -> String {
    let mut regex = String::from("(?i)");
    for c in pattern.chars() {
        match c {
            '?' => regex.push('.'),
            '*' => regex.push_str(".*?"),
            '.' | '{' | '}' | '(' | ')' | '+' | '\\' => regex.extend(['\\', c]),
            _ => regex.push(c),
        }
    }
    regex
}

/// Letters after the first of a word keep their case.
fn capitalize_words(text: &str) -> String {
    let mut follows_letter = false;
    let capitalize = |c: char| {
        let is_initial = !std::mem::replace(&mut follows_letter, is_letter(c)) && is_letter(c);
        let mut capitals = c.to_uppercase();
        if is_initial && capitals.len() == 1 { capitals.next().unwrap_or(c) } else { c }
    };
    text.chars().map(capitalize).collect()
}

/// The table of OpenFormula's ASC: full-width ASCII, katakana and their punctuation.
fn to_half_width(text: &str) -> String {
    static HALF_WIDTH_FORMS: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
        let decompose = |c: char| std::iter::once(c).nfkd().next().unwrap_or(c);
        let ascii = ('！'..='～').map(|c| (c, decompose(c)));
        let katakana = ('｡'..='ﾟ').map(|c| (decompose(c), c));
        ascii.chain(katakana).chain("―‘’”゛゜￥".chars().zip("ｰ`'\"ﾞﾟ\\".chars())).collect()
    });
    let mut converted = String::with_capacity(text.len());
    for c in text.chars() {
        let mut push = |c: char| converted.push(*HALF_WIDTH_FORMS.get(&c).unwrap_or(&c));
        if ('ァ'..='ン').contains(&c) { unicode_normalization::char::decompose_canonical(c, push) } else { push(c) }
    }
    converted
}
