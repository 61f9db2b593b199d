//! The timing of the entries that poll for a condition.

use std::time::{Duration, Instant};

use super::prelude::*;

const DEFAULT_INTERVAL_SECONDS: u64 = 60;

pub struct PollSchedule {
    start_time: Instant,
    timeout: Duration,
    pub interval: Duration,
}

impl PollSchedule {
    /// Both settings are in seconds. If less than 1, there is no timeout, and the interval is a minute.
    pub fn start(timeout: &str, interval: &str, cx: &ExecutionContext) -> Self {
        let parse_seconds =
            |setting: &str| u64::try_from(parse_integer_setting(cx, setting, 0)).ok().filter(|count| *count > 0);
        Self {
            start_time: Instant::now(),
            timeout: parse_seconds(timeout).map_or(Duration::MAX, Duration::from_secs),
            interval: Duration::from_secs(parse_seconds(interval).unwrap_or(DEFAULT_INTERVAL_SECONDS)),
        }
    }

    /// Returns false, without waiting, if the timeout has expired. The last poll is at the timeout.
    pub async fn wait_for_next_poll(&self, cx: &ExecutionContext) -> StepResult<bool> {
        let Some(remaining_time) = self.timeout.checked_sub(self.start_time.elapsed()) else { return Ok(false) };
        cx.sleep(self.interval.min(remaining_time)).await.map(|()| true)
    }
}
