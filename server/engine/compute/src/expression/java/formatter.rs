//! Java's `String.format`.

use samovar_shared::expression::format_pattern;
use samovar_shared::expression::format_pattern::{Segment, Specifier};
use samovar_shared::value::{Decimal, Rounding, Value, count_utf16_units, quote_text};

use super::objects::compute_hash_code;
use crate::expression::cache::EvaluationCache;
use crate::expression::text::{slice_utf16, to_uppercase};
use crate::expression::{Datum, EvaluationResult, raise_error};

pub fn format_values(pattern: &str, values: &[Datum], cache: &mut EvaluationCache) -> EvaluationResult<String> {
    let values = if let [Datum::Array(elements)] = values { elements } else { values };
    let segments =
        format_pattern::parse(pattern).or_else(|cause| raise_error(format!("{}: {cause}", quote_text(pattern))))?;
    let mut output = String::new();
    for segment in segments {
        let specifier = match segment {
            Segment::Specifier(specifier) => specifier,
            Segment::Text(text) => {
                output += text;
                continue;
            }
        };
        let Some(value) = specifier.argument_index.map_or(Some(&Datum::Null), |index| values.get(index)) else {
            return raise_error(format!("there is no value for {}", specifier.text));
        };
        let mut text = format_value(&specifier, value, cache)?;
        if specifier.conversion.is_ascii_uppercase() {
            text = to_uppercase(&text, &cache.format_settings);
        }
        let padding = " ".repeat(specifier.width.saturating_sub(count_utf16_units(&text)));
        output.extend(if specifier.has_flag('-') { [text, padding] } else { [padding, text] });
    }
    Ok(output)
}

fn format_value(specifier: &Specifier, value: &Datum, cache: &mut EvaluationCache) -> EvaluationResult<String> {
    let truncate = |text: &str| slice_utf16(text, 0, specifier.precision.unwrap_or(usize::MAX)).to_owned();
    let conversion = specifier.conversion.to_ascii_lowercase();
    Ok(match (conversion, value) {
        ('%', _) => "%".into(),
        ('n', _) => if cfg!(windows) { "\r\n" } else { "\n" }.into(),
        ('b', _) => truncate(if matches!(value, Datum::Null | Datum::Boolean(false)) { "false" } else { "true" }),
        ('s', _) | (_, Datum::Null) | ('c', Datum::Char(_)) => truncate(&value.to_java_string(&cache.format_settings)?),
        ('h', _) => truncate(&format!("{:x}", compute_hash_code(value)?)),
        ('c', Datum::Int(code)) => super::strings::to_character(*code)?.into(),
        ('d', Datum::Int(_) | Datum::Long(_)) => {
            let number = value.require_long()?;
            add_sign(specifier, number < 0, &localize(specifier, &number.unsigned_abs().to_string(), cache))
        }
        ('o' | 'x', Datum::Int(_) | Datum::Long(_)) => {
            let bits = if let Datum::Int(number) = value { i64::from(*number as u32) } else { value.require_long()? };
            let (prefix, digits) =
                if conversion == 'o' { ("0", format!("{bits:o}")) } else { ("0x", format!("{bits:x}")) };
            pad_with_zeros(specifier, [if specifier.has_flag('#') { prefix } else { "" }, &digits, ""])
        }
        ('e' | 'f' | 'g', Datum::Decimal(number)) => {
            add_sign(specifier, number.signum() < 0, &format_magnitude(specifier, &number.abs(), cache))
        }
        ('e' | 'f' | 'g', Datum::Float(_) | Datum::Double(_)) => {
            let number = value.require_double()?;
            match Decimal::from_f64_shortest(number.abs()) {
                Some(magnitude) => {
                    add_sign(specifier, number.is_sign_negative(), &format_magnitude(specifier, &magnitude, cache))
                }
                None if number.is_nan() => "NaN".into(),
                None => get_sign_affixes(specifier, number < 0.0).join("Infinity"),
            }
        }
        ('t', Datum::Long(_) | Datum::Date(_) | Datum::Timestamp(_)) => {
            format_date(specifier.date_conversion, value, cache)?
        }
        _ => return raise_error(format!("{} does not apply to a {}", specifier.text, value.get_java_class_name())),
    })
}

fn format_magnitude(specifier: &Specifier, magnitude: &Decimal, cache: &EvaluationCache) -> String {
    let precision = specifier.precision.unwrap_or(6);
    let format_fixed = |number: &Decimal, scale: i32| {
        let point = if scale == 0 && specifier.has_flag('#') { "." } else { "" };
        localize(specifier, &(number.round(scale, Rounding::HalfUp).to_plain_string() + point), cache)
    };
    let digit_count = match specifier.conversion {
        'f' => return format_fixed(magnitude, precision as i32),
        'e' | 'E' => precision + 1,
        _ => precision.max(1),
    };
    let rounded = magnitude.round_to_digits(digit_count, Rounding::HalfUp);
    let exponent = if rounded.is_zero() { 0 } else { rounded.precision() as i32 - 1 - rounded.scale() };
    if matches!(specifier.conversion, 'g' | 'G') && (-4..digit_count as i32).contains(&exponent) {
        return format_fixed(&rounded, digit_count as i32 - 1 - exponent);
    }
    format!("{}e{exponent:+03}", format_fixed(&(&rounded * &Decimal::new(1, exponent)), digit_count as i32 - 1))
}

/// Applies the locale's symbols to the plain decimal `digits`.
fn localize(specifier: &Specifier, digits: &str, cache: &EvaluationCache) -> String {
    let locale = cache.format_settings.locale();
    let integer_length = digits.find('.').unwrap_or(digits.len());
    let mut text = String::new();
    for (index, c) in digits.char_indices() {
        if specifier.has_flag(',') && (1..integer_length).contains(&index) && (integer_length - index).is_multiple_of(3)
        {
            text.push(locale.grouping);
        }
        text.push(if c == '.' { locale.decimal } else { c });
    }
    text
}

fn get_sign_affixes(specifier: &Specifier, is_negative: bool) -> [&'static str; 2] {
    match is_negative {
        true if specifier.has_flag('(') => ["(", ")"],
        true => ["-", ""],
        false if specifier.has_flag('+') => ["+", ""],
        false if specifier.has_flag(' ') => [" ", ""],
        false => ["", ""],
    }
}

fn add_sign(specifier: &Specifier, is_negative: bool, magnitude: &str) -> String {
    let [prefix, suffix] = get_sign_affixes(specifier, is_negative);
    pad_with_zeros(specifier, [prefix, magnitude, suffix])
}

fn pad_with_zeros(specifier: &Specifier, [prefix, digits, suffix]: [&str; 3]) -> String {
    let width = if specifier.has_flag('0') { specifier.width } else { 0 };
    let zero_count = width.saturating_sub(prefix.len() + count_utf16_units(digits) + suffix.len());
    [prefix, &"0".repeat(zero_count), digits, suffix].concat()
}

fn format_date(conversion: char, value: &Datum, cache: &mut EvaluationCache) -> EvaluationResult<String> {
    let instant = value.require_epoch_millis().or(value.require_long())?;
    let mask = match conversion {
        's' => return Ok((instant / 1000).to_string()),
        'Q' => return Ok(instant.to_string()),
        'C' => return Ok(format!("{:02}", cache.format_settings.to_local_time(instant).get_year_of_era() / 100)),
        'p' => return Ok(cache.format_value(&Value::Date(instant), "a")?.to_lowercase()),
        'B' | 'b' | 'h' => {
            // With a second field in the mask, the month has its inflected name and not its standalone one.
            let text = cache.format_value(&Value::Date(instant), if conversion == 'B' { "ssMMMM" } else { "ssMMM" })?;
            return Ok(text[2..].into());
        }
        'H' => "HH",
        'I' => "hh",
        'k' => "H",
        'l' => "h",
        'M' => "mm",
        'S' => "ss",
        'L' => "SSS",
        'N' => "SSS'000000'",
        'z' => "Z",
        'Z' => "z",
        'A' => "EEEE",
        'a' => "EEE",
        'Y' => "yyyy",
        'y' => "yy",
        'j' => "DDD",
        'm' => "MM",
        'd' => "dd",
        'e' => "d",
        'R' => "HH:mm",
        'T' => "HH:mm:ss",
        'r' => "hh:mm:ss a",
        'D' => "MM/dd/yy",
        'F' => "yyyy-MM-dd",
        _ => "EEE MMM dd HH:mm:ss z yyyy",
    };
    cache.format_value(&Value::Date(instant), mask)
}
