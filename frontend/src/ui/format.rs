//! Formats times, durations and counts.

use js_sys::Date;

/// Formats `timestamp_ms` (milliseconds since the Unix epoch) as the local time of day.
pub fn format_time(timestamp_ms: i64) -> String {
    let date = Date::new(&(timestamp_ms as f64).into());
    format!("{:02}:{:02}:{:02}", date.get_hours(), date.get_minutes(), date.get_seconds())
}

/// As [`format_time`], with the date.
pub fn format_date_time(timestamp_ms: i64) -> String {
    let date = Date::new(&(timestamp_ms as f64).into());
    format!("{}-{:02}-{:02} {}", date.get_full_year(), date.get_month() + 1, date.get_date(), format_time(timestamp_ms))
}

pub fn format_duration(milliseconds: u64) -> String {
    let seconds = milliseconds / 1000;
    match seconds {
        0 => tr!("{milliseconds} ms", milliseconds),
        1..60 => format!("{seconds}.{} s", milliseconds % 1000 / 100),
        60..3600 => tr!("{minutes} min {seconds} s", minutes = seconds / 60, seconds = seconds % 60),
        _ => tr!("{hours} h {minutes} min", hours = seconds / 3600, minutes = seconds % 3600 / 60),
    }
}

/// Formats `count` with commas as thousands separators.
pub fn format_count(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", format_count(count / 1000), count % 1000) }
}
