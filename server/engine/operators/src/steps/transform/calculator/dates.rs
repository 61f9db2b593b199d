//! Date parts, date differences and date addition, with millisecond precision in the run's time zone.

use samovar_compute::dates::{add_days, count_weekdays_before};
use samovar_shared::value::{LocalTime, MILLIS_PER_DAY, WeekRules, Zone};

use super::{Binding, Formula, Function, ValueResult, convert_to_integer};
use crate::prelude::*;

pub fn build_formula(binding: &Binding) -> StepResult<Option<Formula>> {
    let weeks = binding.cx.format_settings().locale().weeks;
    Ok(Some(match binding.function {
        Function::Year => build_part_formula(binding, |time| time.get_year_of_era() as u32),
        Function::Quarter => build_part_formula(binding, |time| time.month.div_ceil(3)),
        Function::Month => build_part_formula(binding, |time| time.month),
        Function::Week => build_part_formula(binding, move |time| weeks.get_week_of_year(time).1),
        Function::IsoYear => build_part_formula(binding, |time| WeekRules::ISO.get_week_of_year(time).0.unsigned_abs()),
        Function::IsoWeek => build_part_formula(binding, |time| WeekRules::ISO.get_week_of_year(time).1),
        Function::DayOfYear => build_part_formula(binding, LocalTime::get_day_of_year),
        Function::DayOfMonth => build_part_formula(binding, |time| time.day),
        Function::DayOfWeek => build_part_formula(binding, LocalTime::get_weekday),
        Function::Hour => build_part_formula(binding, |time| time.hour),
        Function::Minute => build_part_formula(binding, |time| time.minute),
        Function::Second => build_part_formula(binding, |time| time.second),
        Function::AddMonths => build_shift_formula(binding, |zone, start_instant, months| {
            Some(zone.to_instant(&zone.to_local_time(start_instant).add_months(months)?))
        })?,
        Function::AddDays => build_shift_formula(binding, add_days)?,
        Function::AddHours => build_shift_formula(binding, |_, start_instant, hours| {
            start_instant.checked_add(hours.checked_mul(3_600_000)?)
        })?,
        Function::AddMinutes => build_shift_formula(binding, |_, start_instant, minutes| {
            start_instant.checked_add(minutes.checked_mul(60_000)?)
        })?,
        Function::AddSeconds => build_shift_formula(binding, |_, start_instant, seconds| {
            start_instant.checked_add(seconds.checked_mul(1000)?)
        })?,
        Function::Days => build_difference_formula(binding, |end, start| end.saturating_sub(start) / MILLIS_PER_DAY)?,
        Function::Hours => build_difference_formula(binding, |end, start| end.saturating_sub(start) / 3_600_000)?,
        Function::Minutes => build_difference_formula(binding, |end, start| end.saturating_sub(start) / 60_000)?,
        Function::Seconds => build_difference_formula(binding, |end, start| end.saturating_sub(start) / 1000)?,
        Function::Milliseconds => build_difference_formula(binding, i64::saturating_sub)?,
        Function::WorkingDays => build_difference_formula(binding, count_working_days)?,
        Function::AddTime => build_add_time_formula(binding)?,
        Function::RemoveTime => build_remove_time_formula(binding)?,
        _ => return Ok(None),
    }))
}

#[inline]
fn convert_to_instant(format: &TextFormat, value: Value) -> ValueResult<Option<i64>> {
    let value = if let Value::Date(_) = value { value } else { format.convert(value, ValueType::Date)? };
    Ok(if let Value::Date(instant) = value { Some(instant) } else { None })
}

fn build_part_formula(binding: &Binding, get_part: impl Fn(&LocalTime) -> u32 + Send + Sync + 'static) -> Formula {
    let format = binding.formats[0].clone();
    // Only the hour uses the field's time zone (ValueDataUtil.hourOfDay).
    let uses_field_zone = binding.function == Function::Hour
        && !binding.cx.variables().is_enabled("KETTLE_COMPATIBILITY_CALCULATION_TIMEZONE_DECOMPOSITION");
    let field_zone = Some(&format.field().date_zone).filter(|id| uses_field_zone && !id.is_empty());
    let zone = field_zone
        .map_or_else(|| format.format_settings().zone().clone(), |id| Zone::from_id(id).unwrap_or_else(Zone::utc));
    Formula::from_row_function(ValueType::Integer, move |[a, ..]| {
        Ok(convert_to_instant(&format, a)?.map(|timestamp| i64::from(get_part(&zone.to_local_time(timestamp)))).into())
    })
}

fn build_shift_formula(
    binding: &Binding,
    add: impl Fn(&Zone, i64, i64) -> Option<i64> + Send + Sync + 'static,
) -> StepResult<Formula> {
    let [format_a, format_b] = binding.require_formats()?;
    Ok(Formula::from_row_function(ValueType::Date, move |[a, b, _]| {
        let Some((start_instant, amount)) = convert_to_instant(&format_a, a)?.zip(convert_to_integer(&format_b, b)?)
        else {
            return Ok(Value::Null);
        };
        let shifted = add(format_a.format_settings().zone(), start_instant, amount).map(Value::Date);
        shifted.ok_or_else(|| ValueError::new(format!("adding {amount} overflows the Date range")))
    }))
}

/// `compute_difference` receives the wall-clock times of A and B.
fn build_difference_formula(
    binding: &Binding,
    compute_difference: impl Fn(i64, i64) -> i64 + Send + Sync + 'static,
) -> StepResult<Formula> {
    let [format_a, format_b] = binding.require_formats()?;
    Ok(Formula::from_row_function(ValueType::Integer, move |[a, b, _]| {
        let zone = format_a.format_settings().zone();
        let instants = convert_to_instant(&format_a, a)?.zip(convert_to_instant(&format_b, b)?);
        Ok(instants.map(|(end, start)| compute_difference(zone.to_wall_millis(end), zone.to_wall_millis(start))).into())
    }))
}

/// Includes both end days, but the last only if its time of day is at least that of `start`.
fn count_working_days(end: i64, start: i64) -> i64 {
    if start > end {
        return -count_working_days(start, end);
    }
    let first_day = start.div_euclid(MILLIS_PER_DAY);
    count_weekdays_before(first_day + end.saturating_sub(start) / MILLIS_PER_DAY + 1) - count_weekdays_before(first_day)
}

fn build_add_time_formula(binding: &Binding) -> StepResult<Formula> {
    let [format_a, format_b] = binding.require_formats()?;
    let format_c = binding.formats.get(2).cloned();
    let format_settings = binding.cx.format_settings().clone();
    let build_parser = move |mask: &str| {
        TextFormat::new(
            &Field { date_zone: "UTC".into(), ..Field::new("", ValueType::Date).with_mask(mask) },
            &format_settings,
        )
    };
    let cached_parser = parking_lot::Mutex::new(build_parser("HH:mm:ss"));
    Ok(Formula::from_row_function(ValueType::Date, move |[a, b, c]| {
        let Some(date) = convert_to_instant(&format_a, a)? else { return Ok(Value::Null) };
        let mask = format_c.as_ref().and_then(|format| format.to_text(&c)).filter(|mask| !mask.is_empty());
        let mask = mask.as_deref().unwrap_or("HH:mm:ss");
        let mut format = cached_parser.lock();
        if format.field().mask != mask {
            *format = build_parser(mask);
        }
        let time = format.parse_date(&format_b.to_text(&b).unwrap_or_default())?;
        Ok(Value::Date(date.saturating_add(time.unwrap_or(0))))
    }))
}

fn build_remove_time_formula(binding: &Binding) -> StepResult<Formula> {
    let [format] = binding.require_formats()?;
    Ok(Formula::from_row_function(ValueType::Date, move |[a, ..]| {
        let zone = format.format_settings().zone();
        let get_midnight = |timestamp| {
            zone.resolve_wall_millis(
                zone.to_wall_millis(timestamp).div_euclid(MILLIS_PER_DAY).saturating_mul(MILLIS_PER_DAY),
            )
        };
        Ok(convert_to_instant(&format, a)?.map(get_midnight).map_or(Value::Null, Value::Date))
    }))
}
