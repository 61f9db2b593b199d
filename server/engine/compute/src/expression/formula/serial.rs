//! Dates as serial numbers: days since 1 January 1900 on the wall clock, with the time of day as the fraction.

use samovar_shared::value::{Decimal, MILLIS_PER_DAY, Rounding};

use super::numbers::{DIVISION_SCALE, floor_with_tolerance};
use super::operand::{DateKind, Operand, parse_text};
use crate::expression::cache::EvaluationCache;
use crate::expression::{EvaluationResult, raise_error};

const SERIAL_OF_1970: i64 = 25_567;

pub fn from_wall_millis(kind: DateKind, wall_millis: i64) -> Decimal {
    let day = Decimal::from(wall_millis.div_euclid(MILLIS_PER_DAY) + SERIAL_OF_1970);
    let get_fraction = || {
        let time_of_day = Decimal::from(wall_millis.rem_euclid(MILLIS_PER_DAY));
        time_of_day.divide_to_scale(&MILLIS_PER_DAY.into(), DIVISION_SCALE, Rounding::HalfUp).unwrap_or_default()
    };
    match kind {
        DateKind::Day => day,
        DateKind::Time => get_fraction(),
        _ => &day + &get_fraction(),
    }
}

/// Milliseconds since 1970 on the wall clock, of a date, a serial number, or the text of either.
pub fn to_wall_millis(operand: &Operand, cache: &EvaluationCache) -> EvaluationResult<i64> {
    let serial = match operand {
        Operand::Date(_, instant) => return Ok(cache.format_settings.zone().to_wall_millis(*instant)),
        Operand::Text(text) => {
            return parse_text(text, cache)
                .map_or_else(|| operand.fail_conversion(), |parsed| to_wall_millis(&parsed, cache));
        }
        _ => operand.to_number(cache)?,
    };
    let day = floor_with_tolerance(&serial);
    let time_of_day = (&(&serial - &day) * &Decimal::from(MILLIS_PER_DAY)).round(0, Rounding::HalfUp);
    match day.to_i64().filter(|day| i32::try_from(*day).is_ok()).zip(time_of_day.to_i64()) {
        Some((day, time_of_day)) => Ok((day - SERIAL_OF_1970) * MILLIS_PER_DAY + time_of_day),
        None => raise_error(format!("the serial number {serial} is out of range for a date")),
    }
}

/// Keeps only the part of `wall_millis` that `kind` has. A time of day falls on the day of serial number 0.
pub fn build_date(kind: DateKind, wall_millis: i64, cache: &EvaluationCache) -> Operand<'static> {
    let time_of_day = wall_millis.rem_euclid(MILLIS_PER_DAY);
    let wall_millis = match kind {
        DateKind::Day => wall_millis.saturating_sub(time_of_day),
        DateKind::Time => time_of_day - SERIAL_OF_1970 * MILLIS_PER_DAY,
        _ => wall_millis,
    };
    Operand::Date(kind, cache.format_settings.zone().resolve_wall_millis(wall_millis))
}
