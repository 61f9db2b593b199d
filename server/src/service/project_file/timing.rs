//! The times of a cron expression in a time zone. Entry point: [`Timing`].
//!
//! Invariant: an expression that matches every hour follows elapsed time across a clock change. Any other follows the
//! wall clock: a repeated time occurs once, on its first pass, and the skipped times occur once, at the end of the gap.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Year};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use samovar_api::schedules::ZonedTime;

use super::tables::InvalidKey;

const MAX_EXPRESSION_BYTES: usize = 500;

/// Times are Unix times in milliseconds.
pub struct Timing {
    cron: Cron,
    time_zone: TimeZone,
}

impl Timing {
    pub fn parse(expression: &str, time_zone_name: &str) -> Result<Self, InvalidKey> {
        if expression.len() > MAX_EXPRESSION_BYTES {
            return Err(InvalidKey::new("cron", format!("cron is longer than {MAX_EXPRESSION_BYTES} bytes")));
        }
        if !expression.trim().starts_with('@') && !(5..=6).contains(&expression.split_whitespace().count()) {
            let message = format!(
                "the cron expression {expression:?} must have five fields (minute, hour, day, month, weekday), \
                 or six with the second first"
            );
            return Err(InvalidKey::new("cron", message));
        }
        let parse_cron = |rule| {
            let parser = CronParser::builder().year(Year::Disallowed).fixed_time_rule(rule).build();
            parser.parse(expression).map_err(|error| {
                InvalidKey::new("cron", format!("the cron expression {expression:?} is invalid: {error}"))
            })
        };
        // By default, croner would run `0 2,14 * * *` twice when the clock repeats 02:00, and not when it skips it.
        let mut cron = parse_cron(FixedTimeRule::All)?;
        if (0..24).all(|hour| cron.pattern.hour_match(hour) == Ok(true)) {
            cron = parse_cron(FixedTimeRule::SingleValue)?;
        }
        let time_zone = TimeZone::get(time_zone_name).ok().filter(|time_zone| time_zone.iana_name().is_some());
        let time_zone = time_zone.ok_or_else(|| {
            let message = format!("the time zone {time_zone_name:?} is unknown; use a name such as \"Europe/Berlin\"");
            InvalidKey::new("time_zone", message)
        })?;
        let timing = Self { cron, time_zone };
        match timing.find_next_time(0) {
            Some(_) => Ok(timing),
            None => Err(InvalidKey::new("cron", format!("the cron expression {expression:?} matches no date"))),
        }
    }

    /// Returns the first time after `time`.
    pub fn find_next_time(&self, time: i64) -> Option<i64> {
        let next_time = self.cron.find_next_occurrence(&self.to_zoned_time(time)?, false).ok()?;
        Some(next_time.timestamp().as_millisecond())
    }

    /// Returns the last time at or before `time`.
    pub fn find_latest_time(&self, time: i64) -> Option<i64> {
        let latest_time = self.cron.find_previous_occurrence(&self.to_zoned_time(time)?, true).ok()?;
        Some(latest_time.timestamp().as_millisecond())
    }

    pub fn iter_times_after(&self, time: i64) -> impl Iterator<Item = i64> {
        std::iter::successors(self.find_next_time(time), |time| self.find_next_time(*time))
    }

    pub fn format_time(&self, time: i64) -> ZonedTime {
        let text = self.to_zoned_time(time).map(|time| time.strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string());
        ZonedTime { time, text: text.unwrap_or_default() }
    }

    fn to_zoned_time(&self, time: i64) -> Option<ZonedDateTime> {
        Some(Timestamp::from_second(time.div_euclid(1000)).ok()?.to_zoned_datetime(self.time_zone.clone()))
    }
}
