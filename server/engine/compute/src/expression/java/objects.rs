//! The methods that all objects have, and those of BigDecimal, Date and the two formats.

use samovar_shared::expression::java::Function;
use samovar_shared::value::{Decimal, NANOS_PER_MILLI, Rounding, Value, ValueType, get_double_sort_key, quote_text};

use super::stringify_datum;
use crate::expression::cache::EvaluationCache;
use crate::expression::doubles::to_exact_decimal;
use crate::expression::{Datum, EvaluationResult, raise_error};

/// The maximum absolute scale for rounding, and the maximum shift of the decimal point.
const MAX_SCALE: i64 = 10_000;
/// In the order of BigDecimal's `ROUND_*` constants.
pub const ROUNDING_MODES: [Rounding; 7] = {
    use Rounding::*;
    [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven]
};

pub fn call_function<'a>(
    function: Function,
    arguments: &mut [Datum<'a>],
    cache: &mut EvaluationCache,
) -> EvaluationResult<Datum<'a>> {
    let first = arguments.first().unwrap_or(&Datum::Null);
    let second = arguments.get(1).unwrap_or(&Datum::Null);
    let get_current_millis = || jiff::Timestamp::now().as_millisecond();
    let get_local_time = || first.require_epoch_millis().map(|millis| cache.format_settings.to_local_time(millis));
    Ok(match function {
        Function::Equals | Function::ToString if *first == Datum::Null => return first.fail_type_mismatch("an object"),
        Function::Equals => match (first, second) {
            (Datum::Decimal(a), Datum::Decimal(b)) => (a == b && a.scale() == b.scale()).into(),
            (Datum::Double(_), Datum::Double(_))
            | (Datum::Float(_), Datum::Float(_))
            | (Datum::Date(_), Datum::Timestamp(_)) => compare_objects(first, second)?.is_eq().into(),
            _ => (first == second).into(),
        },
        Function::HashCode => compute_hash_code(first)?.into(),
        Function::ToString | Function::ValueOf => stringify_datum(first, cache)?.into_owned().into(),
        Function::CompareTo if matches!(first, Datum::Char(_)) => {
            ((first.require_long()? - second.require_long()?) as i32).into()
        }
        Function::CompareTo if !matches!(first, Datum::Text(_)) => (compare_objects(first, second)? as i32).into(),
        Function::NewDecimal | Function::DecimalOf => {
            let number = match first {
                Datum::Text(text) => text.parse().ok(),
                Datum::Double(_) | Datum::Float(_) if function == Function::NewDecimal => {
                    to_exact_decimal(first.require_double()?)
                }
                Datum::Double(_) | Datum::Float(_) => Decimal::from_f64(first.require_double()?),
                _ => Some(first.require_long()?.into()),
            };
            let Some(number) = number else {
                return raise_error(format!("{} is not a number", quote_text(&stringify_datum(first, cache)?)));
            };
            number.into()
        }
        Function::Add => (first.require_decimal()? + second.require_decimal()?).into(),
        Function::Subtract => (first.require_decimal()? - second.require_decimal()?).into(),
        Function::Multiply => (first.require_decimal()? * second.require_decimal()?).into(),
        Function::Divide | Function::Remainder if second.require_decimal()?.is_zero() => {
            return raise_error("division by zero");
        }
        Function::Remainder => first.require_decimal()?.remainder(second.require_decimal()?).unwrap_or_default().into(),
        Function::Divide if arguments.len() == 2 => match first.require_decimal()?.divide(second.require_decimal()?) {
            Some(quotient) if &quotient * second.require_decimal()? == *first.require_decimal()? => quotient.into(),
            _ => return raise_error("the quotient is a non-terminating decimal; specify a scale and a rounding mode"),
        },
        Function::Divide => {
            let a = first.require_decimal()?;
            let b = second.require_decimal()?;
            let scale = if arguments.len() == 4 { require_scale(&arguments[2])? } else { a.scale() };
            round_with_mode(arguments.last(), |mode| a.divide_to_scale(b, scale, mode).unwrap_or_default())?
        }
        Function::SetScale => {
            let number = first.require_decimal()?;
            let scale = require_scale(second)?;
            round_with_mode(arguments.get(2), |mode| number.round(scale, mode))?
        }
        Function::MovePointLeft | Function::MovePointRight => {
            let left_shift = require_scale(second)? * if function == Function::MovePointLeft { 1 } else { -1 };
            let shifted = first.require_decimal()? * &Decimal::new(1, left_shift);
            shifted.round(shifted.scale().max(0), Rounding::Down).into()
        }
        Function::NegateDecimal => (-first.require_decimal()?).into(),
        Function::Abs => first.require_decimal()?.abs().into(),
        Function::Min => first.require_decimal()?.min(second.require_decimal()?).clone().into(),
        Function::Max => second.require_decimal()?.max(first.require_decimal()?).clone().into(),
        Function::Signum => first.require_decimal()?.signum().into(),
        Function::Scale => first.require_decimal()?.scale().into(),
        Function::Precision => (first.require_decimal()?.precision() as i32).into(),
        Function::StripTrailingZeros => first.require_decimal()?.strip_trailing_zeros().into(),
        Function::ToPlainString => first.require_decimal()?.to_plain_string().into(),
        Function::Now => get_current_millis().into(),
        Function::NewDate => {
            Datum::Date(if arguments.is_empty() { get_current_millis() } else { first.require_long()? })
        }
        Function::NewTimestamp => Datum::Timestamp(i128::from(first.require_long()?) * NANOS_PER_MILLI),
        Function::GetTime => first.require_epoch_millis()?.into(),
        Function::After => compare_objects(first, second)?.is_gt().into(),
        Function::Before => compare_objects(first, second)?.is_lt().into(),
        Function::GetYear => (get_local_time()?.get_year_of_era() - 1900).into(),
        Function::GetMonth => (get_local_time()?.month as i32 - 1).into(),
        Function::GetDate => (get_local_time()?.day as i32).into(),
        Function::GetDay => (get_local_time()?.get_weekday() as i32 - 1).into(),
        Function::GetHours => (get_local_time()?.hour as i32).into(),
        Function::GetMinutes => (get_local_time()?.minute as i32).into(),
        Function::GetSeconds => (get_local_time()?.second as i32).into(),
        Function::NewDateFormat | Function::NewNumberFormat => {
            let kind = if function == Function::NewDateFormat { ValueType::Date } else { ValueType::Number };
            match std::mem::take(&mut arguments[0]) {
                Datum::Text(mask) => Datum::Format(kind, mask),
                other => return other.fail_type_mismatch("a String"),
            }
        }
        Function::FormatValue | Function::ParseValue => {
            let Datum::Format(kind, mask) = first else { return first.fail_type_mismatch("a format") };
            let format = cache.get_format(*kind, mask)?;
            if function == Function::ParseValue {
                return match format.parse(second.require_text()?)? {
                    Value::Null => raise_error("the text is empty"),
                    // DecimalFormat returns a Long if the number fits one, except for -0.
                    Value::Number(number) if number.to_bits() == (number.round() + 0.0).to_bits() => {
                        let decimal = format.parse_big_number(second.require_text()?).ok().flatten();
                        let integer =
                            decimal.and_then(|decimal| decimal.to_i64().filter(|integer| decimal == (*integer).into()));
                        Ok(integer.map_or(Datum::Double(number), Datum::Long))
                    }
                    value => Ok(value.into_owned().into()),
                };
            }
            let value = match second {
                _ if kind.is_temporal() => Datum::Date(second.require_long().or(second.require_epoch_millis())?),
                Datum::Decimal(_) | Datum::Long(_) => second.clone(),
                _ => second.require_double()?.into(),
            };
            format.format(&value.into_value()?).unwrap_or_default().into()
        }
        Function::RandomUuid => uuid::Builder::from_random_bytes(rand::random()).into_uuid().to_string().into(),
        _ => return super::strings::call_function(function, arguments, cache),
    })
}

fn compare_objects(left: &Datum, right: &Datum) -> EvaluationResult<std::cmp::Ordering> {
    Ok(match left {
        Datum::Decimal(number) => number.cmp(right.require_decimal()?),
        Datum::Boolean(flag) => flag.cmp(&right.require_boolean()?),
        Datum::Date(millis) => millis.cmp(&right.require_epoch_millis()?),
        Datum::Timestamp(nanos) => nanos.cmp(&right.to_nanos()?),
        Datum::Double(_) | Datum::Float(_) => {
            get_double_sort_key(left.require_double()?).cmp(&get_double_sort_key(right.require_double()?))
        }
        _ => left.require_long()?.cmp(&right.require_long()?),
    })
}

pub fn compute_hash_code(value: &Datum) -> EvaluationResult<i32> {
    let fold_halves = |bits: u64| (bits ^ bits >> 32) as i32;
    let add_unit = |hash: i32, unit: u32| hash.wrapping_mul(31).wrapping_add(unit as i32);
    Ok(match value {
        Datum::Text(text) => text.encode_utf16().map(u32::from).fold(0, add_unit),
        Datum::Boolean(true) => 1231,
        Datum::Boolean(false) => 1237,
        Datum::Char(_) | Datum::Int(_) => value.require_long()? as i32,
        Datum::Long(number) => fold_halves(*number as u64),
        Datum::Float(number) => if number.is_nan() { f32::NAN } else { *number }.to_bits() as i32,
        Datum::Double(number) => fold_halves(if number.is_nan() { f64::NAN } else { *number }.to_bits()),
        Datum::Date(_) | Datum::Timestamp(_) => fold_halves(value.require_epoch_millis()? as u64),
        Datum::Decimal(number) => {
            let magnitude_hash = number.unscaled().iter_u32_digits().rev().fold(0, add_unit);
            add_unit(magnitude_hash.wrapping_mul(number.signum()), number.scale() as u32)
        }
        _ => return value.fail_type_mismatch("a String, number, Boolean or Date"),
    })
}

fn require_scale(value: &Datum) -> EvaluationResult<i32> {
    let scale = value.require_long()?;
    if (-MAX_SCALE..=MAX_SCALE).contains(&scale) {
        return Ok(scale as i32);
    }
    raise_error(format!("the scale {scale} exceeds the limit of {MAX_SCALE}"))
}

/// `mode` is a BigDecimal `ROUND_*` constant. If it is `None` or UNNECESSARY, the result must be exact.
fn round_with_mode(mode: Option<&Datum>, round: impl Fn(Rounding) -> Decimal) -> EvaluationResult<Datum<'static>> {
    use Rounding::{Down, Up};
    let mode_ordinal = mode.map_or(Ok(-1), Datum::require_long)?;
    match ROUNDING_MODES.get(mode_ordinal as usize) {
        Some(mode) => Ok(round(*mode).into()),
        None if mode.is_some() && mode_ordinal != 7 => raise_error(format!("{mode_ordinal} is not a rounding mode")),
        None if round(Up) == round(Down) => Ok(round(Down).into()),
        None => raise_error("the result is inexact; specify a rounding mode"),
    }
}
