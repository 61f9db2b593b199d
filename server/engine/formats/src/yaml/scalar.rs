//! Resolves the type of a plain scalar by the rules of YAML 1.1.

use std::sync::LazyLock;

use regex::Regex;
use samovar_shared::value::{Decimal, Value};

use super::Node;

const INTEGER: &str = r"^[-+]?(?:0b[01_]+|0[0-7_]*|[1-9][0-9_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(?::[0-5]?[0-9])+)$";
const FLOAT: &str = r"^[-+]?(?:\.[0-9][0-9_]*|[0-9][0-9_]*(?:\.[0-9_]*)?)(?:[eE][-+]?[0-9]+)?$";
const SEXAGESIMAL_FLOAT: &str = r"^[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*$";
const TIMESTAMP: &str = r"^([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:(?:[Tt]|[ \t]+)([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:\.([0-9]*))?(?:[ \t]*(?:Z|([-+])([0-9]{1,2})(?::([0-9]{2}))?))?)?$";

static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [INTEGER, FLOAT, SEXAGESIMAL_FLOAT, TIMESTAMP].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
});

/// Returns `None` if `text` is a string.
pub fn resolve_scalar(text: &str) -> Option<Node> {
    let build_float = |number| Node::Float { number, text: text.replace('_', "") };
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Node::Scalar(Value::Null)),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            return Some(Node::Scalar(true.into()));
        }
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            return Some(Node::Scalar(false.into()));
        }
        ".nan" | ".NaN" | ".NAN" => return Some(build_float(f64::NAN)),
        _ if !text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => return None,
        _ => {}
    }
    let [integer, float, sexagesimal_float, timestamp] = &*PATTERNS;
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text).replace('_', "");
    if [".inf", ".Inf", ".INF"].contains(&digits.as_str()) {
        Some(build_float(f64::from(sign) * f64::INFINITY))
    } else if integer.is_match(text) {
        parse_integer(&digits, sign).map(Node::Scalar)
    } else if float.is_match(text) || sexagesimal_float.is_match(text) {
        let magnitude =
            digits.split(':').try_fold(0.0, |total, part| Some(total * 60.0 + part.parse::<f64>().ok()?))?;
        Some(build_float(f64::from(sign) * magnitude))
    } else {
        parse_timestamp(&timestamp.captures(text)?).map(|millis| Node::Scalar(Value::Date(millis)))
    }
}

fn parse_integer(digits: &str, sign: i32) -> Option<Value<'static>> {
    let magnitude = match digits.as_bytes() {
        [b'0', b'b', ..] => i128::from_str_radix(&digits[2..], 2).ok(),
        [b'0', b'x', ..] => i128::from_str_radix(&digits[2..], 16).ok(),
        [b'0', ..] => i128::from_str_radix(digits, 8).ok(),
        _ => digits.split(':').try_fold(0_i128, |total, part| total.checked_mul(60)?.checked_add(part.parse().ok()?)),
    };
    let Some(number) = magnitude.map(|magnitude| magnitude * i128::from(sign)) else {
        let text = format!("{}{digits}", if sign < 0 { "-" } else { "" });
        return text.parse::<Decimal>().ok().filter(|_| !digits.starts_with('0')).map(Value::from);
    };
    Some(i64::try_from(number).map_or_else(|_| Decimal::from_i128(number, 0).into(), Value::Integer))
}

/// Returns the milliseconds since 1970. A timestamp without an offset is in UTC.
fn parse_timestamp(parts: &regex::Captures) -> Option<i64> {
    let get_text = |index| parts.get(index).map_or("", |part| part.as_str());
    let [month, day, hour, minute, second, offset_hours, offset_minutes] =
        [2, 3, 4, 5, 6, 9, 10].map(|index| get_text(index).parse::<i8>().unwrap_or(0));
    let time = jiff::civil::DateTime::new(get_text(1).parse().ok()?, month, day, hour, minute, second, 0).ok()?;
    let millis = (format!("0.{}", get_text(7)).parse::<f64>().ok()? * 1000.0).round() as i64;
    let offset_millis = (i64::from(offset_hours) * 60 + i64::from(offset_minutes)) * 60_000;
    let instant = jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_millisecond() + millis;
    Some(if get_text(8) == "-" { instant + offset_millis } else { instant - offset_millis })
}
