//! Compares the intended value of a constant's text with the value that Kettle parses from it.

use crate::value::{
    Decimal, MILLIS_PER_DAY, NANOS_PER_MILLI, TextFormat, Value, ValueError, ValueType, compute_epoch_day,
    get_last_day_of_month, parse_boolean,
};

const MONTH_NAMES: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A step's parser for the text of a constant.
pub type ParseLiteral<'a> = &'a dyn Fn(&str) -> Result<Value<'static>, ValueError>;

/// Whether `value` represents `text` without loss. `format` is the format that parsed it, in UTC.
pub fn is_exact_conversion(text: &str, value: &Value, format: &TextFormat) -> bool {
    let text = text.trim();
    match value {
        Value::Null => text.is_empty(),
        Value::String(_) | Value::Binary(_) => true,
        Value::Boolean(flag) => interpret_flag(text) == Some(*flag),
        Value::Integer(_) | Value::Number(_) | Value::BigNumber(_) => {
            let mut numbers = interpret_number(text);
            if numbers.is_empty() {
                // Such text can be parsed only with the mask: for example, a currency or a percentage.
                numbers.extend(format.parse_big_number(text).ok().flatten());
            }
            numbers.is_empty()
                || numbers.iter().any(|number| equals_number(value, number))
                || format.format(value).is_some_and(|formatted_text| formatted_text.trim() == text)
        }
        Value::Date(_) | Value::Timestamp(_) => {
            interpret_date(text).iter().any(|nanos| equals_instant(value, *nanos))
                || is_mask_round_trip(text, value, format)
        }
    }
}

/// Returns a notation of `text` that `parse` converts exactly, if `text` is unambiguous. `format` is the format that
/// `parse` uses, in UTC.
pub fn normalize_literal(text: &str, format: &TextFormat, parse: ParseLiteral<'_>) -> Option<String> {
    let find_candidate = |candidates: Vec<Option<String>>, is_expected: &dyn Fn(&Value) -> bool| {
        candidates.into_iter().flatten().find(|candidate| parse(candidate).is_ok_and(|value| is_expected(&value)))
    };
    match format.field().kind {
        ValueType::Boolean => Some(if interpret_flag(text.trim())? { "Y" } else { "N" }.to_owned()),
        ValueType::Date | ValueType::Timestamp => {
            let [nanos] = interpret_date(text.trim())[..] else { return None };
            let value = match format.field().kind {
                ValueType::Date => Value::Date(nanos.div_euclid(NANOS_PER_MILLI) as i64),
                _ => Value::Timestamp(nanos),
            };
            find_candidate(vec![format.format(&value)], &|value| equals_instant(value, nanos))
        }
        kind if kind.is_numeric() => {
            let number = interpret_number(text.trim()).into_iter().next()?;
            let plain_text = number.to_plain_string();
            let comma_text = plain_text.replace('.', ",");
            let candidates = vec![Some(plain_text), Some(comma_text), format.format(&number.clone().into())];
            find_candidate(candidates, &|value| equals_number(value, &number))
        }
        _ => None,
    }
}

fn equals_number(value: &Value, number: &Decimal) -> bool {
    match value {
        Value::Integer(integer) => Decimal::from(*integer) == *number,
        // A Number is expected to round a long fraction, but not a whole number.
        Value::Number(double) if number.scale() <= 0 => Decimal::from_f64_shortest(*double).as_ref() == Some(number),
        Value::Number(double) => number.to_f64() == *double,
        Value::BigNumber(decimal) => decimal == number,
        _ => false,
    }
}

fn equals_instant(value: &Value, nanos: i128) -> bool {
    match value {
        Value::Date(millis) => i128::from(*millis) * NANOS_PER_MILLI == nanos,
        Value::Timestamp(actual_nanos) => *actual_nanos == nanos,
        _ => false,
    }
}

/// Whether formatting `value` with the mask reproduces the numbers and words of `text`. False if the mask ignores the
/// end of the text, or if a lenient mask rolls 31 February over into March.
fn is_mask_round_trip(text: &str, value: &Value, format: &TextFormat) -> bool {
    // The zone that is written need not be the one that was read.
    if format.field().mask.split('\'').step_by(2).any(|pattern| pattern.contains(['z', 'Z', 'X'])) {
        return true;
    }
    let Some(formatted_text) = format.format(value) else { return true };
    let split_runs = |text: &str, is_member: fn(char) -> bool| -> Vec<String> {
        text.split(|character| !is_member(character)).filter(|run| !run.is_empty()).map(str::to_owned).collect()
    };
    let [numbers, formatted_numbers] = [text, formatted_text.as_str()].map(|text| split_runs(text, char::is_numeric));
    let is_retained = |(index, number): (usize, &String)| match formatted_numbers.get(index) {
        None => number.bytes().all(|digit| digit == b'0'),
        // `yyyy` reads 26 as the year 26.
        Some(formatted_number) if formatted_number.len() == 4 && number.len() == 2 => false,
        // `yy` reads a whole year too.
        Some(formatted_number)
            if formatted_number.len() == 2 && number.len() == 4 && format.field().mask.matches('y').count() <= 2 =>
        {
            number.ends_with(formatted_number)
        }
        Some(formatted_number) => formatted_number.trim_start_matches('0') == number.trim_start_matches('0'),
    };
    numbers.iter().enumerate().all(is_retained)
        && split_runs(text, char::is_alphabetic).len() <= split_runs(&formatted_text, char::is_alphabetic).len()
}

fn interpret_flag(text: &str) -> Option<bool> {
    let is_any = |words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    match parse_boolean(text)? {
        true => Some(true),
        false if is_any(&["t", "on"]) => Some(true),
        false => is_any(&["n", "no", "f", "false", "0", "off"]).then_some(false),
    }
}

/// The numbers that `text` may mean: with a decimal point first, then with a decimal comma.
fn interpret_number(text: &str) -> Vec<Decimal> {
    let unsigned = text.strip_prefix(['+', '-', '\u{2212}']).unwrap_or(text);
    let sign = if text.starts_with(['-', '\u{2212}']) { "-" } else { "" };
    let interpret = |(decimal_symbol, grouping_symbol): (char, char)| {
        let (integer_part, fraction) = unsigned.split_once(decimal_symbol).unwrap_or((unsigned, ""));
        let groups: Vec<&str> = integer_part.split([grouping_symbol, ' ', '\u{a0}', '\u{202f}', '\'', '_']).collect();
        let is_well_grouped = match &groups[..] {
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && last.len() == 3
            }
            _ => true,
        };
        let point = if fraction.is_empty() { "" } else { "." };
        let digits = format!("{}{point}{fraction}", groups.concat());
        let starts_with_digit = digits.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        let number: Decimal = format!("{sign}{digits}").parse().ok()?;
        // An exponent may expand to too many digits to format.
        (is_well_grouped && starts_with_digit && number.scale().unsigned_abs() <= 400).then_some(number)
    };
    [('.', ','), (',', '.')].into_iter().filter_map(interpret).collect()
}

/// The wall-clock times that `text` may mean, in nanoseconds since 1970. `03/04/2026` has two.
fn interpret_date(text: &str) -> Vec<i128> {
    let text = text.to_lowercase();
    let time_start = text
        .find(':')
        .map_or(text.len(), |colon| text[..colon].trim_end_matches(|character: char| character.is_ascii_digit()).len());
    let (date_text, time_text) = text.split_at(time_start);
    let date_text = if time_text.is_empty() { date_text } else { date_text.strip_suffix('t').unwrap_or(date_text) };
    let Some(time_nanos) = interpret_time(time_text) else { return Vec::new() };

    let parts: Vec<&str> =
        date_text.split(|symbol| " -/.,年月日".contains(symbol)).filter(|part| !part.is_empty()).collect();
    let is_name = |part: &str| part.starts_with(char::is_alphabetic);
    let orders = match parts[..] {
        [digits] if digits.len() == 8 && digits.is_ascii() => vec![[&digits[..4], &digits[4..6], &digits[6..]]],
        [year, month, day] if year.len() == 4 && !is_name(year) => vec![[year, month, day]],
        [day, month, year] if date_text.contains('.') && !is_name(day) => vec![[year, month, day]],
        [first, second, year] => vec![[year, second, first], [year, first, second]],
        _ => Vec::new(),
    };
    let to_nanos = |[year, month, day]: [&str; 3]| {
        let month_index = MONTH_NAMES.iter().position(|name| month.len() >= 3 && name.starts_with(month));
        let month = month_index.map_or_else(|| parse_digits(month), |index| Some(index as u32 + 1))?;
        let year = parse_digits(year).filter(|_| year.len() == 4)? as i32;
        let day = parse_digits(day)?;
        let is_valid = (1..=12).contains(&month) && (1..=get_last_day_of_month(year, month)).contains(&day);
        let millis = is_valid.then(|| compute_epoch_day(year.into(), month.into(), day.into()) * MILLIS_PER_DAY)?;
        Some(i128::from(millis) * NANOS_PER_MILLI + time_nanos)
    };
    let mut instants: Vec<i128> = orders.into_iter().filter_map(to_nanos).collect();
    instants.dedup();
    instants
}

/// Nanoseconds since midnight of lower-case `h:mm`, with optional seconds, fraction and `am` or `pm`. Empty `text` is 0.
fn interpret_time(text: &str) -> Option<i128> {
    if text.is_empty() {
        return Some(0);
    }
    let meridiem = [("am", 0), ("pm", 12)].into_iter().find(|(suffix, _)| text.ends_with(suffix));
    let clock_text = meridiem.map_or(text, |(suffix, _)| text[..text.len() - suffix.len()].trim_end());
    let (clock_text, fraction) = clock_text.split_once(['.', ',']).unwrap_or((clock_text, "0"));
    let (hour, minute, second) = match clock_text.split(':').map(parse_digits).collect::<Option<Vec<_>>>()?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    let hour = match meridiem {
        Some((_, offset)) => (1..=12).contains(&hour).then_some(hour % 12 + offset)?,
        None => hour,
    };
    let nanos = parse_digits(fraction)? * 10u32.pow(9 - fraction.len() as u32);
    let is_valid = hour < 24 && minute < 60 && second < 60;
    is_valid.then(|| i128::from((hour * 60 + minute) * 60 + second) * 1_000_000_000 + i128::from(nanos))
}

/// One to nine ASCII digits.
fn parse_digits(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| text.len() <= 9 && text.bytes().all(|byte| byte.is_ascii_digit()))
}
