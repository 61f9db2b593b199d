//! A formula's functions that format numbers, dates and URLs.

use reqwest::Url;
use samovar_shared::expression::formula::Function;
use samovar_shared::value::{Charset, Value, quote_text};

use super::operand::{Operand, parse_text};
use super::{Call, Implementation, message};
use crate::expression::cache::EvaluationCache;
use crate::expression::text::encode_url;
use crate::expression::{EvaluationResult, raise_error};

/// The maximum number of fraction digits that Java's DecimalFormat writes for a double.
const MAX_FRACTION_DIGITS: i64 = 340;

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Text => |call| {
            let value = call.get(0)?;
            let Some(mask) = call.get_optional(1, Call::get_text)? else {
                return value.into_text(call.row.cache).map(Operand::Text);
            };
            let value = to_formattable(value, call.row.cache)?;
            Ok(call.row.cache.format_value(&value, &mask)?.into())
        },
        Function::Fixed | Function::Dollar => |call| {
            let value = call.get(0)?;
            let number = to_formattable_number(value, call.row.cache)?;
            let patterns = call.row.cache.get_locale_formats().patterns;
            let mut mask =
                if call.function == Function::Fixed { patterns.number } else { patterns.currency }.to_owned();
            if let Some(digit_count) = call.get_optional(1, Call::get_int)? {
                mask = set_fraction_digits(&mask, digit_count.clamp(0, MAX_FRACTION_DIGITS) as usize);
            }
            if call.get_optional(2, Call::get_logical)? == Some(true) {
                mask = mask.replace(',', "");
            }
            Ok(call.row.cache.format_value(&number, &mask)?.into())
        },
        Function::Message => |call| {
            let pattern = call.get_text(0)?;
            let values =
                (1..call.arguments.len()).map(|index| call.get(index)).collect::<EvaluationResult<Vec<_>>>()?;
            Ok(message::format_message(&pattern, &values, call.row.cache)?.into())
        },
        Function::UrlEncode => |call| {
            let text = call.get_text(0)?;
            let charset = Charset::from_name(&call.get_optional(1, Call::get_text)?.unwrap_or_default())?;
            Ok(encode_url(&text, charset, "-_.!~*'()").into())
        },
        Function::UrlBuilder => |call| {
            let base = call.get_text(0)?;
            let path = call.get_text(1)?;
            let mut url = Url::parse(&base).and_then(|base| base.join(&path)).or_else(|cause| {
                raise_error(format!("cannot resolve {} against the base URL: {cause}", quote_text(&path)))
            })?;
            if let Some(query) = call.get_optional(2, Call::get_text)?.filter(|query| !query.is_empty()) {
                let query = url.query().map_or_else(|| query.to_string(), |prefix| format!("{prefix}&{query}"));
                url.set_query(Some(&query));
            }
            Ok(String::from(url).into())
        },
        _ => return None,
    })
}

/// Converts a date, or text that parses as one, to a Date, and any other `value` to a number.
fn to_formattable(value: Operand, cache: &EvaluationCache) -> EvaluationResult<Value<'static>> {
    let parsed = if let Operand::Text(text) = &value { parse_text(text, cache) } else { None };
    match parsed.unwrap_or(value) {
        Operand::Date(_, instant) => Ok(Value::Date(instant)),
        value => to_formattable_number(value, cache),
    }
}

/// A Double is not converted to a decimal, since a mask rounds its binary value.
pub fn to_formattable_number(value: Operand, cache: &EvaluationCache) -> EvaluationResult<Value<'static>> {
    match value {
        Operand::Double(number) => Ok(Value::Number(number)),
        value => value.to_number(cache).map(Value::BigNumber),
    }
}

/// Changes the positive subpattern of a locale's number `mask`, which decides the digits of both signs.
pub fn set_fraction_digits(mask: &str, digit_count: usize) -> String {
    let (prefix, fraction) = mask.split_once("#0").unwrap_or((mask, ""));
    let point = if digit_count > 0 { "." } else { "" };
    [prefix, "#0", point, &"0".repeat(digit_count), fraction.trim_start_matches(['.', '0', '#'])].concat()
}
