//! A formula's date functions. All work on the wall clock of the run's time zone.

use samovar_shared::expression::formula::Function;
use samovar_shared::value::{
    Field, LocalTime, MILLIS_PER_DAY, TextFormat, ValueType, compute_epoch_day, get_last_day_of_month, quote_text,
};

use super::operand::{DateKind, Operand};
use super::serial::{build_date, to_wall_millis};
use super::{Call, Implementation};
use crate::expression::cache::EvaluationCache;
use crate::expression::{EvaluationResult, raise_error};

pub fn find_implementation(function: Function) -> Option<Implementation> {
    Some(match function {
        Function::Year => |call| Ok(i64::from(get_local_time(call, 0)?.get_year_of_era()).into()),
        Function::Month => |call| Ok(i64::from(get_local_time(call, 0)?.month).into()),
        Function::Day => |call| Ok(i64::from(get_local_time(call, 0)?.day).into()),
        Function::Hour => |call| Ok(i64::from(get_local_time(call, 0)?.hour).into()),
        Function::Minute => |call| Ok(i64::from(get_local_time(call, 0)?.minute).into()),
        Function::Second => |call| Ok(i64::from(get_local_time(call, 0)?.second).into()),
        Function::Weekday => |call| {
            let from_sunday = i64::from(get_local_time(call, 0)?.get_weekday());
            match call.get_optional(1, Call::get_int)?.unwrap_or(1) {
                1 => Ok(from_sunday.into()),
                2 => Ok(((from_sunday + 5) % 7 + 1).into()),
                3 => Ok(((from_sunday + 5) % 7).into()),
                numbering => raise_error(format!("the numbering must be 1, 2 or 3, not {numbering}")),
            }
        },
        Function::Days => |call| {
            let start = get_local_time(call, 0)?;
            Ok((get_local_time(call, 1)?.get_epoch_day() - start.get_epoch_day()).into())
        },
        Function::DateDif => |call| {
            let unit = call.get_text(2)?.to_ascii_lowercase();
            let start = get_local_time(call, 0)?;
            let end = get_local_time(call, 1)?;
            let is_backwards = end.get_epoch_day() < start.get_epoch_day();
            Ok(if is_backwards { -count_units(&end, &start, &unit)? } else { count_units(&start, &end, &unit)? }.into())
        },
        Function::Now => |_| Ok(Operand::Date(DateKind::DateTime, jiff::Timestamp::now().as_second() * 1000)),
        Function::Today | Function::Yesterday => |call| {
            let today = get_current_time(call.row.cache).get_epoch_day();
            Ok(build_day(today - i64::from(call.function == Function::Yesterday), call.row.cache))
        },
        Function::PrevWeekday => |call| {
            let [first_day_off, second_day_off] = match call.get_optional(0, Call::get_int)?.unwrap_or(1) {
                1 => [7, 1],
                2 => [6, 7],
                week_type => return raise_error(format!("the week type must be 1 or 2, not {week_type}")),
            };
            let now = get_current_time(call.row.cache);
            let yesterday = (now.get_weekday() + 5) % 7 + 1;
            let days_back = 1 + i64::from(yesterday == first_day_off) + 2 * i64::from(yesterday == second_day_off);
            Ok(build_day(now.get_epoch_day() - days_back, call.row.cache))
        },
        Function::MonthEnd => |call| {
            let date = get_local_time(call, 0)?;
            Ok(build_day(compute_epoch_day(date.year.into(), i64::from(date.month) + 1, 0), call.row.cache))
        },
        Function::Date => |call| {
            let day = compute_epoch_day(call.get_int(0)?, call.get_int(1)?, call.get_int(2)?);
            if i32::try_from(day).is_err() {
                return raise_error("the date is out of range");
            }
            Ok(build_day(day, call.row.cache))
        },
        // As a Date, the result falls on the current day. As a number, it is the fraction alone.
        Function::Time => |call| {
            let seconds = call.get_int(0)? * 3600 + call.get_int(1)? * 60 + call.get_int(2)?;
            let wall_millis = get_current_time(call.row.cache).get_epoch_day() * MILLIS_PER_DAY + seconds * 1000;
            Ok(Operand::Date(DateKind::Time, call.row.cache.format_settings.zone().resolve_wall_millis(wall_millis)))
        },
        Function::DateValue => |call| convert_to_date(call, DateKind::Day),
        Function::TimeValue => |call| convert_to_date(call, DateKind::Time),
        Function::DateTimeValue => |call| convert_to_date(call, DateKind::DateTime),
        Function::ParseDate => parse_date,
        _ => return None,
    })
}

fn get_local_time(call: &mut Call, index: usize) -> EvaluationResult<LocalTime> {
    to_wall_millis(&call.get(index)?, call.row.cache).map(LocalTime::from_wall_millis)
}

fn get_current_time(cache: &EvaluationCache) -> LocalTime {
    cache.format_settings.to_local_time(jiff::Timestamp::now().as_millisecond())
}

fn build_day(epoch_day: i64, cache: &EvaluationCache) -> Operand<'static> {
    build_date(DateKind::Day, epoch_day * MILLIS_PER_DAY, cache)
}

fn convert_to_date<'a>(call: &mut Call<'a, '_, '_>, kind: DateKind) -> EvaluationResult<Operand<'a>> {
    let value = call.get(0)?;
    let wall_millis = to_wall_millis(&value, call.row.cache)?;
    // libformula passes a function's result through its text, which has no milliseconds and, for a time, no day.
    let wall_millis = match value {
        Operand::Date(DateKind::Time, _) => wall_millis.rem_euclid(MILLIS_PER_DAY) / 1000 * 1000,
        Operand::Date(DateKind::DateTime, _) => wall_millis - wall_millis.rem_euclid(1000),
        _ => wall_millis,
    };
    Ok(build_date(kind, wall_millis, call.row.cache))
}

fn parse_date<'a>(call: &mut Call<'a, '_, '_>) -> EvaluationResult<Operand<'a>> {
    let text = call.get_text(0)?;
    let mask = call.get_text(1)?;
    let date_locale = call.get_optional(2, Call::get_text)?.unwrap_or_default();
    let date_zone = call.get_optional(3, Call::get_text)?.unwrap_or_default();
    let format = call.row.cache.get_date_parser(&[&*mask, &date_locale, &date_zone].join("\0"), |format_settings| {
        let field = Field {
            date_locale: date_locale.trim().into(),
            date_zone: date_zone.to_string(),
            lenient_date: false,
            ..Field::new("", ValueType::Date).with_mask(&*mask)
        };
        TextFormat::new(&field, format_settings)
    })?;
    match format.parse_date(&text)? {
        Some(instant) => Ok(Operand::Date(DateKind::DateTime, instant)),
        None => raise_error(format!("{} is not a date", quote_text(&text))),
    }
}

/// `DATEDIF` for a `start` that is not after `end`.
fn count_units(start: &LocalTime, end: &LocalTime, unit: &str) -> EvaluationResult<i64> {
    let count_days =
        |from: u32, to: u32, period: u32| i64::from(if from <= to { to - from } else { period + to - from });
    Ok(match unit {
        "y" => count_periods(start, end, 12),
        "m" => count_periods(start, end, 1),
        "d" => end.get_epoch_day() - start.get_epoch_day(),
        "ym" => count_periods(start, end, 1) % 12,
        "md" => count_days(start.day, end.day, get_last_day_of_month(end.year, end.month)),
        "yd" => count_days(start.get_day_of_year(), end.get_day_of_year(), 337 + get_last_day_of_month(start.year, 2)),
        _ => return raise_error(format!("the unit must be y, m, d, ym, md or yd, not {unit:?}")),
    })
}

/// libformula adds one period at a time, so a day of month that was clamped in a short month stays clamped.
fn count_periods(start: &LocalTime, end: &LocalTime, months_per_period: i64) -> i64 {
    /// This many periods include a February of 28 days.
    const MAX_REDUCING_PERIODS: i64 = 24;
    let month_count =
        (i64::from(end.year) - i64::from(start.year)) * 12 + i64::from(end.month) - i64::from(start.month);
    let period_count = month_count / months_per_period;
    let dates =
        (1..=period_count.min(MAX_REDUCING_PERIODS)).filter_map(|count| start.add_months(count * months_per_period));
    let day = dates.map(|date| date.day).min().unwrap_or(start.day);
    period_count - i64::from(month_count % months_per_period == 0 && end.day < day)
}
