//! Calendar arithmetic that Calculator and scripts share.

use samovar_shared::value::{MILLIS_PER_DAY, Zone};

/// Preserves the time of day across a zone offset transition, unless that changes the date (GregorianCalendar.add).
pub fn add_days(zone: &Zone, start_instant: i64, days: i64) -> Option<i64> {
    let unadjusted = start_instant.checked_add(days.checked_mul(MILLIS_PER_DAY)?)?;
    let adjusted = unadjusted.checked_add(zone.get_offset_at(start_instant) - zone.get_offset_at(unadjusted))?;
    let get_epoch_day = |instant| zone.to_wall_millis(instant).div_euclid(MILLIS_PER_DAY);
    Some(if get_epoch_day(adjusted) == get_epoch_day(start_instant) + days { adjusted } else { unadjusted })
}

/// Counts the weekdays (Monday to Friday) from Monday 1969-12-29 up to the epoch day `day`. Epoch day 0 is a Thursday.
pub fn count_weekdays_before(day: i64) -> i64 {
    (day + 3).div_euclid(7) * 5 + (day + 3).rem_euclid(7).min(5)
}
