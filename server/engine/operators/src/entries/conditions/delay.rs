use std::time::Duration;

use samovar_shared::entries::conditions::delay::{Delay, Unit};

use crate::entries::prelude::*;

impl Action for Delay {
    const INHERITS_ERROR_COUNT: bool = true;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        let seconds_per_unit: u64 = match self.unit {
            Unit::Seconds => 1,
            Unit::Minutes => 60,
            Unit::Hours => 3600,
        };
        cx.sleep(Duration::from_secs(
            seconds_per_unit.saturating_mul(parse_integer_setting(cx, &self.time, 0).max(0) as u64),
        ))
        .await?;
        Ok(true)
    }
}
