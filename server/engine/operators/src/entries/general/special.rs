use std::time::Duration;

use samovar_shared::entries::general::special::{Schedule, Special};
use samovar_shared::value::{LocalTime, MILLIS_PER_DAY, get_last_day_of_month};

use crate::entries::prelude::*;

impl Action for Special {
    const EVALUATES: bool = false;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        if !self.start {
            return Ok(cx.result.success);
        }
        let now = jiff::Timestamp::now().as_millisecond();
        let delay = Duration::from_millis(
            compute_next_run_time(self, now, cx.format_settings()).saturating_sub(now).max(0) as u64,
        );
        if !delay.is_zero() {
            cx.logger().info(format!("Waiting {} s for the schedule", delay.as_secs()));
            cx.sleep(delay).await?;
        }
        Ok(true)
    }
}

/// Returns the first scheduled instant after `now`.
fn compute_next_run_time(start: &Special, now: i64, format_settings: &FormatSettings) -> i64 {
    let is_due = |day: &LocalTime| match start.schedule {
        Schedule::Weekly => day.get_weekday() as i32 == start.week_day.rem_euclid(7) + 1,
        Schedule::Monthly => {
            day.day as i32 == start.day_of_month.clamp(1, get_last_day_of_month(day.year, day.month) as i32)
        }
        _ => true,
    };
    match start.schedule {
        Schedule::None => now,
        Schedule::Interval => now + 1000 * (i64::from(start.interval_minutes) * 60 + i64::from(start.interval_seconds)),
        Schedule::Daily | Schedule::Weekly | Schedule::Monthly => {
            let time_of_day_millis = (i64::from(start.hour) * 60 + i64::from(start.minute)) * 60_000;
            let days = (format_settings.to_local_time(now).get_epoch_day()..)
                .map(|day| LocalTime::from_wall_millis(day * MILLIS_PER_DAY + time_of_day_millis));
            days.filter(is_due)
                .map(|day| format_settings.to_instant(&day))
                .find(|instant| *instant > now)
                .unwrap_or(now)
        }
    }
}

#[cfg(test)]
mod tests {
    use samovar_shared::settings::Settings;
    use samovar_shared::xml::Element;

    use super::*;

    #[test]
    fn next_run_time_uses_the_local_time_zone() {
        let format_next_run = |settings: &str| {
            let start =
                Special::from_element(&Element::parse(&format!("<entry><hour>6</hour>{settings}</entry>")).unwrap());
            let now: jiff::Timestamp = "2024-03-30T12:00:00Z".parse().unwrap();
            let next_run_millis =
                compute_next_run_time(&start, now.as_millisecond(), &FormatSettings::from_zone_id("Europe/Berlin"));
            jiff::Timestamp::from_millisecond(next_run_millis).unwrap().to_string()
        };
        assert_eq!(
            format_next_run("<schedulerType>1</schedulerType><intervalMinutes>90</intervalMinutes>"),
            "2024-03-30T13:30:00Z"
        );
        assert_eq!(format_next_run("<schedulerType>2</schedulerType>"), "2024-03-31T04:00:00Z");
        assert_eq!(format_next_run("<schedulerType>3</schedulerType><weekDay>6</weekDay>"), "2024-04-06T04:00:00Z");
        assert_eq!(
            format_next_run("<schedulerType>4</schedulerType><DayOfMonth>30</DayOfMonth>"),
            "2024-04-30T04:00:00Z"
        );
    }
}
