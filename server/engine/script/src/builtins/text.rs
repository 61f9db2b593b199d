use std::ops::Range;

use base64::Engine;
use base64::engine::{GeneralPurpose, general_purpose};
use base64::prelude::BASE64_STANDARD;
use samovar_compute::java_regex::{JavaRegex, Template};
use samovar_compute::text_edits;
use samovar_compute::text_edits::Edit;
use samovar_formats::text::decode_slice;
use samovar_shared::steps::transform::string_operations::Escape;
use samovar_shared::value::{Trim, Value, count_utf16_units, equals_ignore_case};

use super::NullHandling::{Null, PassThrough};
use super::{Builtin, BuiltinResult, Primitive, VARIADIC, return_value};
use crate::engine::MEMORY_LIMIT;
use crate::{Call, ScriptResult};

/// What `\s` matches in Java.
pub const JAVA_WHITESPACE: [char; 6] = [' ', '\t', '\n', '\x0B', '\x0C', '\r'];

pub const FUNCTIONS: &[Builtin] = &[
    ("upper", (1, 1), Null(1), |call| apply_edit(call, text_edits::convert_to_uppercase)),
    ("lower", (1, 1), Null(1), |call| apply_edit(call, text_edits::convert_to_lowercase)),
    ("initCap", (1, 1), PassThrough, |call| apply_edit(call, text_edits::capitalize_words)),
    ("getDigitsOnly", (1, 1), PassThrough, |call| apply_edit(call, text_edits::retain_digits)),
    ("removeDigits", (1, 1), PassThrough, |call| apply_edit(call, text_edits::remove_digits)),
    ("removeCRLF", (1, 1), Null(1), |call| apply_edit(call, text_edits::remove_line_breaks)),
    ("escapeXml", (1, 1), PassThrough, |call| apply_escape(call, Escape::Xml)),
    ("unEscapeXml", (1, 1), PassThrough, |call| apply_escape(call, Escape::FromXml)),
    ("escapeHtml", (1, 1), PassThrough, |call| apply_escape(call, Escape::Html)),
    ("unEscapeHtml", (1, 1), PassThrough, |call| apply_escape(call, Escape::FromHtml)),
    ("escapeSQL", (1, 1), PassThrough, |call| apply_escape(call, Escape::Sql)),
    ("protectXMLCDATA", (1, 1), PassThrough, |call| apply_escape(call, Escape::Cdata)),
    ("trim", (1, 1), Null(1), |call| return_value(Trim::Both.apply(&call.get_text(0)?).to_owned())),
    ("ltrim", (1, 1), Null(1), |call| return_value(call.get_text(0)?.trim_start_matches(JAVA_WHITESPACE).to_owned())),
    ("rtrim", (1, 1), Null(1), |call| return_value(call.get_text(0)?.trim_end_matches(JAVA_WHITESPACE).to_owned())),
    ("lpad", (3, 3), Null(3), |call| return_value(build_padding(call)? + &call.get_text(0)?)),
    ("rpad", (3, 3), Null(3), |call| return_value(call.get_text(0)? + &build_padding(call)?)),
    ("fillString", (2, 2), Null(2), fill_string),
    ("substr", (2, 3), Null(1), get_substring),
    ("replace", (3, VARIADIC), Null(2), replace_all),
    ("isRegExp", (0, VARIADIC), Null(2), find_first_matching_pattern),
    ("getOcuranceString", (2, 2), PassThrough, count_occurrences),
    ("isEmpty", (1, 1), PassThrough, |call| {
        if call.get_argument(0).is_undefined() {
            return Err("the value is undefined".to_owned().into());
        }
        return_value(call.get_text_or(0, "")?.is_empty())
    }),
    ("isMailValid", (1, 1), PassThrough, |call| {
        return_value(call.get_text_or(0, "").map(|text| text.contains('@') && text.contains('.'))?)
    }),
    ("isCodepage", (2, 2), Null(2), |call| {
        let text = call.get_text(0)?;
        let name = call.get_text(1)?;
        return_value(
            call.execution_context
                .resolve_charset(&name)
                .is_ok_and(|charset| decode_slice(text.as_bytes(), charset).is_ok()),
        )
    }),
];

pub const PRIMITIVES: &[Primitive] = &[
    ("equalsIgnoreCase", |call| {
        return_value(call.has_argument(1) && equals_ignore_case(&call.get_text(0)?, &call.get_text(1)?))
    }),
    ("replaceAll", replace_all),
    ("replaceFirst", |call| return_value(replace_first(call)?)),
    ("groups", capture_groups),
    ("split", split_text),
    ("encode", |call| {
        return_value(
            call.execution_context.resolve_charset(&call.get_text_or(1, "")?)?.encode(&call.get_text(0)?).into_owned(),
        )
    }),
    ("decode", |call| {
        let charset = call.execution_context.resolve_charset(&call.get_text_or(1, "")?)?;
        return_value(charset.decode(&get_bytes(call)?).into_owned())
    }),
    ("encodeBase64", |call| return_value(BASE64_STANDARD.encode(get_bytes(call)?))),
    ("decodeBase64", decode_base64),
    ("digest", compute_digest),
    ("uuid", |_| return_value(uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string())),
];

fn get_bytes(call: &Call) -> ScriptResult<Vec<u8>> {
    match call.get_value(0)? {
        Value::Binary(bytes) => Ok(bytes.into_owned()),
        _ => Err("expected a byte array".to_owned().into()),
    }
}

/// Arguments: a byte array, and the name of a `MessageDigest` algorithm. Returns null if the algorithm is unknown.
fn compute_digest(call: &Call) -> BuiltinResult {
    use sha2::Digest;

    let bytes = get_bytes(call)?;
    return_value(match call.get_text(1)?.to_ascii_uppercase().as_str() {
        "MD5" => md5::Md5::digest(&bytes).to_vec(),
        "SHA" | "SHA1" | "SHA-1" => sha1::Sha1::digest(&bytes).to_vec(),
        "SHA-224" => sha2::Sha224::digest(&bytes).to_vec(),
        "SHA-256" => sha2::Sha256::digest(&bytes).to_vec(),
        "SHA-384" => sha2::Sha384::digest(&bytes).to_vec(),
        "SHA-512" => sha2::Sha512::digest(&bytes).to_vec(),
        _ => return Ok(Value::Null),
    })
}

/// As commons-codec: both alphabets are read up to the first `=`, and other characters and spare bits are ignored.
fn decode_base64(call: &Call) -> BuiltinResult {
    const DECODER: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, general_purpose::NO_PAD.with_decode_allow_trailing_bits(true));
    let encoded = get_bytes(call)?;
    let digits = encoded.iter().take_while(|byte| **byte != b'=').filter_map(|byte| match byte {
        b'-' | b'+' => Some(b'+'),
        b'_' | b'/' => Some(b'/'),
        _ => byte.is_ascii_alphanumeric().then_some(*byte),
    });
    let mut digits: Vec<_> = digits.collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    return_value(DECODER.decode(digits).map_err(|error| error.to_string())?)
}

fn apply_edit(call: &Call, edit_text: Edit) -> BuiltinResult {
    let mut edited = String::new();
    edit_text(&call.get_text(0)?, &mut edited);
    return_value(edited)
}

fn apply_escape(call: &Call, escape_mode: Escape) -> BuiltinResult {
    apply_edit(call, text_edits::get_escape_edit(escape_mode).unwrap_or(|text, output| output.push_str(text)))
}

fn repeat_text(text: &str, count: usize) -> ScriptResult<String> {
    if text.len().saturating_mul(count) > MEMORY_LIMIT / 4 {
        return Err("the text would be too long".to_owned().into());
    }
    Ok(text.repeat(count))
}

/// Repeats the filler without truncating it, so the padded text may exceed the requested length.
fn build_padding(call: &Call) -> ScriptResult<String> {
    let filler = call.get_text(1)?;
    let missing_length = call.get_int(2)? - count_utf16_units(&call.get_text(0)?) as i64;
    match usize::try_from(missing_length) {
        Ok(1..) if filler.is_empty() => Err("the filler is empty".to_owned().into()),
        Ok(missing_length @ 1..) => repeat_text(&filler, missing_length.div_ceil(count_utf16_units(&filler))),
        _ => Ok(String::new()),
    }
}

fn fill_string(call: &Call) -> BuiltinResult {
    match (call.get_text(0)?, usize::try_from(call.get_int(1)?)) {
        (filler, Ok(count)) if count_utf16_units(&filler) == 1 => return_value(repeat_text(&filler, count)?),
        _ => Err("expected one character and a non-negative count".to_owned().into()),
    }
}

fn get_substring(call: &Call) -> BuiltinResult {
    let units: Vec<u16> = call.get_text(0)?.encode_utf16().collect();
    let get_rounded_argument = |index: usize| call.get_number(index).map(|number| (number + 0.5).floor() as i64);
    let start = get_rounded_argument(1)?;
    let Some(rest) = usize::try_from(start).ok().and_then(|start| units.get(start..)) else {
        return Err(format!("the start {start} is outside a text of {} characters", units.len()).into());
    };
    let length = if call.arguments().len() == 3 { get_rounded_argument(2)?.max(0) as usize } else { rest.len() };
    return_value(String::from_utf16_lossy(&rest[..length.min(rest.len())]))
}

fn replace_all(call: &Call) -> BuiltinResult {
    if call.arguments().len().is_multiple_of(2) {
        return Err("each expression needs a replacement".to_owned().into());
    }
    let mut text = call.get_text(0)?;
    for index in (1..call.arguments().len()).step_by(2) {
        let regex = call.get_regex(index, false)?;
        let mut replaced = String::new();
        if regex.is_match(&text)? {
            regex.replace_all(&text, &Template::new(&call.get_text(index + 1)?, &regex)?, &mut replaced)?;
            text = replaced;
        }
    }
    return_value(text)
}

fn replace_first(call: &Call) -> ScriptResult<String> {
    let text = call.get_text(0)?;
    let regex = call.get_regex(1, false)?;
    let mut groups = Vec::new();
    let is_match = regex.capture_groups(&text, &mut groups)?;
    let Some(match_range) = groups.first().cloned().flatten().filter(|_| is_match) else { return Ok(text) };
    let mut replaced = text[..match_range.start].to_owned();
    Template::new(&call.get_text(2)?, &regex)?.expand(&text, &groups, &mut replaced);
    Ok(replaced + &text[match_range.end..])
}

fn find_first_matching_pattern(call: &Call) -> BuiltinResult {
    let text = call.get_text(0)?;
    for index in 1..call.arguments().len() {
        if call.get_regex(index, true)?.is_match(&text)? {
            return return_value(index as i64);
        }
    }
    return_value(-1.0)
}

fn count_occurrences(call: &Call) -> BuiltinResult {
    let text = call.get_text_or(0, "")?;
    if text.is_empty() || !call.has_argument(1) {
        return return_value(0_i64);
    }
    return_value(find_matches(&text, &*call.get_regex(1, false)?)?.len() as i64)
}

/// The byte ranges that repeated calls of Java's `Matcher.find` match.
fn find_matches(text: &str, regex: &JavaRegex) -> ScriptResult<Vec<Range<usize>>> {
    let mut matches = Vec::new();
    let mut offset = 0;
    while offset <= text.len()
        && let Some(range) = regex.find(text, offset)?
    {
        let step = text[range.end..].chars().next().map_or(1, char::len_utf8);
        offset = range.end + if range.is_empty() { step } else { 0 };
        matches.push(range);
    }
    Ok(matches)
}

/// The groups of a match of the whole text, as JSON; null if there is none.
fn capture_groups(call: &Call) -> BuiltinResult {
    let text = call.get_text(0)?;
    let mut groups = Vec::new();
    let is_match = call.get_regex(1, true)?.capture_groups(&text, &mut groups)?;
    let texts = groups.into_iter().skip(1).map(|group| group.map(|range| &text[range]));
    return_value(is_match.then(|| texts.collect::<serde_json::Value>().to_string()))
}

/// Java's `String.split`, as JSON.
fn split_text(call: &Call) -> BuiltinResult {
    let text = call.get_text(0)?;
    let regex = call.get_regex(1, false)?;
    let limit = call.get_int(2)?;
    let max_separator_count = if limit > 0 { limit as usize - 1 } else { usize::MAX };
    let mut parts = Vec::new();
    let mut start = 0;
    for range in find_matches(&text, &regex)?.into_iter().filter(|range| range.end > 0).take(max_separator_count) {
        parts.push(&text[start..range.start]);
        start = range.end;
    }
    parts.push(&text[start..]);
    while limit == 0 && !text.is_empty() && parts.pop_if(|part| part.is_empty()).is_some() {}
    return_value(serde_json::Value::from(parts).to_string())
}
