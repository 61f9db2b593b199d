use std::time::Duration;

use samovar_shared::steps::utility::delay::{Delay, TimeUnit};

use crate::prelude::*;

impl Operator for Delay {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let unit = match self.unit {
            TimeUnit::Milliseconds => Duration::from_millis(1),
            TimeUnit::Seconds => Duration::from_secs(1),
            TimeUnit::Minutes => Duration::from_mins(1),
            TimeUnit::Hours => Duration::from_hours(1),
        };
        let delay = unit * cx.substitute(&self.time).parse().unwrap_or(0);
        cx.set_validates_all_fields(false);
        while let Some(batch) = cx.next().await? {
            for rows in batch.chunks(if delay.is_zero() { batch.len() } else { 1 }) {
                cx.sleep(delay).await?;
                cx.emit(rows).await?;
            }
        }
        Ok(())
    }
}
