use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::flow::abort::{Abort, AbortMode};

use crate::prelude::*;

impl Operator for Abort {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let threshold: usize = cx.substitute(&self.threshold).parse().unwrap_or(0);
        let level = if self.always_log_rows { LogLevel::Minimal } else { LogLevel::RowLevel };
        let mut row_count = 0;
        cx.set_validates_all_fields(false);
        while let Some(batch) = cx.next().await? {
            let formats = cx.build_text_formats(batch.fields());
            let describe_row = |row: usize| {
                let texts = batch.iter_row(row).zip(&formats).map(|(value, format)| format.format(&value));
                let values: Vec<_> = texts.map(|text| format!("[{}]", text.as_deref().unwrap_or("null"))).collect();
                format!("row {}: {}", row_count + row + 1, values.join(", "))
            };
            let allowed_count = batch.len().min(threshold - row_count);
            if cx.logger().is_enabled(level) {
                (0..allowed_count).for_each(|row| cx.logger().write(level, &describe_row(row)));
            }
            if allowed_count == batch.len() {
                row_count += allowed_count;
                cx.emit(batch).await?;
                continue;
            }
            let message = Some(cx.substitute(&self.message)).filter(|message| !message.is_empty());
            let message = format!("{}, at {}", message.as_deref().unwrap_or("Aborted"), describe_row(allowed_count));
            cx.emit(batch.slice(0, allowed_count + 1)).await?;
            match self.get_abort_mode() {
                AbortMode::Fail => {
                    let row = Some((row_count + allowed_count + 1) as u64);
                    return Err(Failure { row, ..Failure::new(ErrorCode::Abort, message) }.into());
                }
                AbortMode::Stop => cx.stop_run(),
                AbortMode::StopSources => cx.stop_sources(),
            }
            cx.logger().notice(message);
            cx.emit(batch.slice(allowed_count + 1, batch.len() - allowed_count - 1)).await?;
            break;
        }
        cx.forward_input().await
    }
}
