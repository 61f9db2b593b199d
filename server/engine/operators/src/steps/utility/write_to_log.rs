use samovar_shared::api::run::LogLevel;
use samovar_shared::steps::utility::write_to_log::{Level, WriteToLog};

use crate::prelude::*;

impl Operator for WriteToLog {
    async fn run(&self, cx: &mut StepContext) -> StepResult {
        let Some(input) = cx.peek_input_fields().await? else { return Ok(()) };
        let columns = if self.fields.is_empty() {
            (0..input.len()).collect()
        } else {
            find_column_indexes(&input, &self.fields)?
        };
        let formats = cx.build_text_formats(&input);
        let level = to_log_level(self.level);
        let message = cx.substitute(&self.message);
        let limit = match self.limit_rows {
            _ if !cx.logger().is_enabled(level) => 0,
            true => self.limit.max(1) as usize,
            false => usize::MAX,
        };
        let mut logged_count = 0;
        while logged_count < limit {
            let Some(batch) = cx.next().await? else { break };
            for row in 0..batch.len().min(limit - logged_count) {
                logged_count += 1;
                let mut lines = vec![format!("Row {logged_count}")];
                lines.extend((!message.is_empty()).then(|| message.clone()));
                lines.extend(columns.iter().map(|&column| {
                    let text =
                        formats[column].format(&batch.column(column).get(row)).unwrap_or_else(|| "null".to_owned());
                    if self.print_names { format!("{} = {text}", input[column].name) } else { text }
                }));
                cx.logger().write(level, &lines.join("\n"));
            }
            cx.emit(batch).await?;
        }
        cx.forward_input().await
    }
}

fn to_log_level(level: Level) -> LogLevel {
    match level {
        Level::Nothing => LogLevel::Nothing,
        Level::Error => LogLevel::Error,
        Level::Minimal => LogLevel::Minimal,
        Level::Basic => LogLevel::Basic,
        Level::Detailed => LogLevel::Detailed,
        Level::Debug => LogLevel::Debug,
        Level::RowLevel => LogLevel::RowLevel,
    }
}
