use samovar_compute::dates::{add_days, count_weekdays_before};
use samovar_compute::expression::LocalePatterns;
use samovar_shared::value::{LocalTime, Locale, MILLIS_PER_DAY, Value, WeekRules, Zone, compute_epoch_day};

use super::NullHandling::{NaN, Null};
use super::{Builtin, BuiltinResult, Primitive, return_value};
use crate::call::MAX_DATE_MILLIS;
use crate::{Call, ScriptResult};

pub(super) const FUNCTIONS: &[Builtin] = &[
    ("date2str", (1, 4), Null(4), format_date),
    ("str2date", (1, 4), Null(4), |call| parse_date(call, true)),
    ("dateAdd", (3, 3), Null(3), |call| add_to_date(call, get_zone(call))),
    ("dateDiff", (3, 3), Null(3), compute_date_difference),
    ("truncDate", (2, 2), Null(1), truncate_date),
    ("getFiscalDate", (2, 2), Null(2), compute_fiscal_date),
    ("getDayNumber", (2, 2), NaN(1), get_day_number),
    ("isDate", (1, 1), Null(1), |call| {
        return_value(matches!(call.get_value(0)?, Value::Date(_) | Value::Timestamp(_)))
    }),
    ("isWorkingDay", (1, 1), Null(1), |call| return_value(is_working_day(&get_local_time(call)?))),
    ("getNextWorkingDay", (1, 1), Null(1), |call| return_date(add_working_days(get_zone(call), call.get_date(0)?, 1))),
    ("year", (1, 1), NaN(1), |call| return_value(f64::from(get_local_time(call)?.get_year_of_era()))),
    ("month", (1, 1), NaN(1), |call| return_value(f64::from(get_local_time(call)?.month - 1))),
    ("quarter", (1, 1), NaN(1), |call| return_value(f64::from(get_local_time(call)?.month.div_ceil(3)))),
    ("week", (1, 1), NaN(1), |call| {
        return_value(f64::from(
            call.execution_context.format_settings().locale().weeks.get_week_of_year(&get_local_time(call)?).1,
        ))
    }),
];

pub(super) const PRIMITIVES: &[Primitive] = &[
    ("format", format_date),
    ("parse", |call| parse_date(call, call.get_boolean(4)?)),
    ("addToDate", |call| add_to_date(call, &*call.get_zone(3)?)),
    ("zoneId", |call| return_value(call.get_zone(0)?.id().to_owned())),
    ("offset", |call| return_value(call.get_zone(1)?.get_offset_at(call.get_date(0)?))),
    ("isDaylightTime", |call| return_value(call.get_zone(1)?.is_daylight_time(call.get_date(0)?))),
    ("instant", build_instant),
    ("weekRules", |call| {
        let weeks = match call.get_text_or(0, "")?.as_str() {
            "" => call.execution_context.format_settings().locale().weeks,
            code => Locale::from_code(code).weeks,
        };
        return_value(format!("[{},{}]", weeks.first_weekday, weeks.min_first_week_days))
    }),
    ("getCalendarFields", get_calendar_fields),
    ("getDatePart", get_date_part),
    ("getStyleMask", get_style_mask),
];

/// Arguments: a locale code, which is empty for the run's, and `DateFormat`'s date and time styles. One style may be null.
fn get_style_mask(call: &Call) -> BuiltinResult {
    let code = call.get_text(0)?;
    let code = if code.is_empty() { call.execution_context.format_settings().locale_code() } else { code.as_str() };
    let patterns = LocalePatterns::from_locale(code);
    let select_mask = |masks: [&'static str; 4], argument_index: usize| -> ScriptResult<&'static str> {
        let style = call.get_int(argument_index)?;
        let mask = usize::try_from(style).ok().and_then(|index| masks.get(index).copied());
        Ok(mask.ok_or_else(|| format!("the style is {style}, and must be from 0 to 3"))?)
    };
    return_value(match (call.has_argument(1), call.has_argument(2)) {
        (true, true) => patterns.join_date_and_time(select_mask(patterns.dates, 1)?, select_mask(patterns.times, 2)?),
        (true, false) => select_mask(patterns.dates, 1)?.to_owned(),
        (false, _) => select_mask(patterns.times, 2)?.to_owned(),
    })
}

/// Arguments: milliseconds since 1970, and the index of a `java.util.Calendar` field that `java.util.Date` has a getter
/// for. Returns null if the instant is out of range.
fn get_date_part(call: &Call) -> BuiltinResult {
    let instant = call.get_number(0)? as i64;
    if instant.unsigned_abs() > MAX_DATE_MILLIS {
        return Ok(Value::Null);
    }
    let time = get_zone(call).to_local_time(instant);
    return_value(match call.get_int(1)? {
        1 => f64::from(time.get_year_of_era()),
        2 => f64::from(time.month - 1),
        5 => f64::from(time.day),
        7 => f64::from(time.get_weekday()),
        11 => f64::from(time.hour),
        12 => f64::from(time.minute),
        _ => f64::from(time.second),
    })
}

/// Arguments: a date, a time zone, the first day of the week, and the minimal days in the first week. Returns the
/// fields of `java.util.Calendar` from ERA to MILLISECOND, as JSON.
fn get_calendar_fields(call: &Call) -> BuiltinResult {
    let time = call.get_zone(1)?.to_local_time(call.get_date(0)?);
    let weeks =
        WeekRules { first_weekday: call.get_int(2)?.clamp(1, 7), min_first_week_days: call.get_int(3)?.clamp(1, 7) };
    let fields = serde_json::json!([
        u8::from(time.year > 0),
        time.get_year_of_era(),
        time.month - 1,
        weeks.get_week_of_year(&time).1,
        weeks.get_week_of_month(&time),
        time.day,
        time.get_day_of_year(),
        time.get_weekday(),
        time.day.div_ceil(7),
        time.hour / 12,
        time.hour % 12,
        time.hour,
        time.minute,
        time.second,
        time.milli,
    ]);
    return_value(fields.to_string())
}

fn get_zone<'a>(call: &'a Call) -> &'a Zone {
    call.execution_context.format_settings().zone()
}

fn get_local_time(call: &Call) -> ScriptResult<LocalTime> {
    Ok(get_zone(call).to_local_time(call.get_date(0)?))
}

fn return_date(instant: Option<i64>) -> BuiltinResult {
    Ok(Value::Date(instant.ok_or_else(|| "the date is out of range".to_owned())?))
}

fn format_date(call: &Call) -> BuiltinResult {
    return_value(call.get_date_format(1, true)?.format(&Value::Date(call.get_date(0)?)))
}

fn parse_date(call: &Call, is_lenient: bool) -> BuiltinResult {
    let instant = call.get_date_format(1, is_lenient)?.parse_date(&call.get_text(0)?)?;
    Ok(Value::Date(instant.ok_or_else(|| "empty text is not a date".to_owned())?))
}

/// Arguments: a time zone, year, month, day, hour, minute, second and millisecond. Out-of-range values carry over.
fn build_instant(call: &Call) -> BuiltinResult {
    const MAX_YEAR: i64 = 1_000_000;
    let month = call.get_int(2)?;
    let day = call.get_int(3)?;
    let year = (call.get_int(1)? + month.div_euclid(12)).clamp(-MAX_YEAR, MAX_YEAR);
    let time_of_day = ((call.get_int(4)? * 60 + call.get_int(5)?) * 60 + call.get_int(6)?) * 1000 + call.get_int(7)?;
    return_value(
        call.get_zone(0)?
            .resolve_wall_millis(compute_epoch_day(year, month.rem_euclid(12) + 1, day) * MILLIS_PER_DAY + time_of_day),
    )
}

fn add_to_date(call: &Call, zone: &Zone) -> BuiltinResult {
    let start_instant = call.get_date(0)?;
    let count = call.get_int(2)?;
    return_date(add_units(zone, start_instant, &call.get_text(1)?.to_lowercase(), count))
}

/// `dateAdd`, with `unit` in lower case. Returns `None` if the result is out of range.
pub fn add_units(zone: &Zone, start_instant: i64, unit: &str, count: i64) -> Option<i64> {
    let add_months =
        |month_count: i64| zone.to_local_time(start_instant).add_months(month_count).map(|time| zone.to_instant(&time));
    match unit {
        "y" => add_months(count * 12),
        "m" => add_months(count),
        "w" => add_days(zone, start_instant, count * 7),
        "d" => add_days(zone, start_instant, count),
        "wd" => add_working_days(zone, start_instant, count),
        "hh" => Some(start_instant + count * 3_600_000),
        "mi" => Some(start_instant + count * 60_000),
        "ss" => Some(start_instant + count * 1000),
        _ => Some(start_instant),
    }
}

fn is_working_day(time: &LocalTime) -> bool {
    !matches!(time.get_weekday(), 1 | 7)
}

fn add_working_days(zone: &Zone, start_instant: i64, count: i64) -> Option<i64> {
    let week_count = (count - count.signum()) / 5;
    let mut instant = add_days(zone, start_instant, week_count * 7)?;
    let mut remaining_days = count - week_count * 5;
    while remaining_days != 0 {
        instant = add_days(zone, instant, count.signum())?;
        remaining_days -= count.signum() * i64::from(is_working_day(&zone.to_local_time(instant)));
    }
    Some(instant)
}

fn compute_date_difference(call: &Call) -> BuiltinResult {
    let (start_instant, end_instant) = (call.get_date(0)?, call.get_date(1)?);
    return_value(count_units_between(get_zone(call), start_instant, end_instant, &call.get_text(2)?.to_lowercase()))
}

/// `dateDiff`, with `unit` in lower case.
pub fn count_units_between(zone: &Zone, start_instant: i64, end_instant: i64, unit: &str) -> i64 {
    let start = zone.to_local_time(start_instant);
    let end = zone.to_local_time(end_instant);
    let years = i64::from(end.year - start.year);
    let millis = end.to_wall_millis() - start.to_wall_millis();
    match unit {
        "y" => years,
        "m" => years * 12 + i64::from(end.month) - i64::from(start.month),
        "w" => millis / MILLIS_PER_DAY / 7,
        // Kettle iterates one day at a time from the second date towards the first.
        "wd" => {
            let day_count = (millis.abs() + MILLIS_PER_DAY - 1) / MILLIS_PER_DAY;
            let last_day = end.get_epoch_day();
            let first_day = if millis > 0 { last_day + 1 - day_count } else { last_day };
            count_weekdays_before(first_day + day_count) - count_weekdays_before(first_day)
        }
        "hh" => millis / 3_600_000,
        "mi" => millis / 60_000,
        "ss" => millis / 1000,
        _ => millis / MILLIS_PER_DAY,
    }
}

fn truncate_date(call: &Call) -> BuiltinResult {
    let instant = call.get_date(0)?;
    let level = call.get_int(1)?;
    if !(0..=5).contains(&level) {
        return Err(format!("the level is {level}, and must be from 0 to 5").into());
    }
    return_date(Some(truncate_to_level(get_zone(call), instant, level)))
}

/// `truncDate`, for a `level` from 0 to 5.
pub fn truncate_to_level(zone: &Zone, instant: i64, level: i64) -> i64 {
    let time = zone.to_local_time(instant);
    let truncate_part = |from_level: i64, part: u32, min_value: u32| if level >= from_level { min_value } else { part };
    zone.to_instant(&LocalTime {
        year: time.year,
        month: truncate_part(5, time.month, 1),
        day: truncate_part(4, time.day, 1),
        hour: truncate_part(3, time.hour, 0),
        minute: truncate_part(2, time.minute, 0),
        second: truncate_part(1, time.second, 0),
        milli: 0,
    })
}

/// The second argument is the day on which the next fiscal year starts, as `01.07.`.
fn compute_fiscal_date(call: &Call) -> BuiltinResult {
    let zone = get_zone(call);
    let year = i64::from(get_local_time(call)?.year);
    let start = call.get_text(1)?;
    let mut parts = start.split('.').map(|part| part.trim().parse::<u8>().map(i64::from));
    let (Some(Ok(day)), Some(Ok(month @ 1..=12))) = (parts.next(), parts.next()) else {
        return Err(format!("{start:?} is not a day and month such as \"01.07.\"").into());
    };
    let get_midnight =
        |year, month, day| zone.resolve_wall_millis(compute_epoch_day(year, month, day) * MILLIS_PER_DAY);
    return_date(add_days(
        zone,
        get_midnight(year + 1, 1, 1),
        (call.get_date(0)? - get_midnight(year, month, day)) / MILLIS_PER_DAY,
    ))
}

fn get_day_number(call: &Call) -> BuiltinResult {
    let time = get_local_time(call)?;
    return_value(f64::from(match call.get_text(1)?.to_lowercase().as_str() {
        "m" => time.day,
        "w" => time.get_weekday(),
        "wm" => time.day.div_ceil(7),
        _ => time.get_day_of_year(),
    }))
}
