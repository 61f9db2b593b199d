use samovar_shared::entries::utility::messages::{MessageBox, WriteToLog};

use crate::entries::prelude::*;

impl Action for WriteToLog {
    const INHERITS_ERROR_COUNT: bool = true;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        log_message(cx, self.level, &self.subject, &self.message);
        Ok(true)
    }
}

impl Action for MessageBox {
    const INHERITS_ERROR_COUNT: bool = true;

    async fn run(&self, cx: &mut EntryContext) -> StepResult<bool> {
        log_message(cx, LogLevel::Basic, &self.title, &self.message);
        Ok(true)
    }
}

fn log_message(cx: &ExecutionContext, level: LogLevel, subject: &str, message: &str) {
    let subject = cx.substitute(subject);
    let message = cx.substitute(message);
    if !message.is_empty() && level != LogLevel::Nothing {
        cx.logger().for_step(if subject.is_empty() { cx.name() } else { &subject }).write(level, &message);
    }
}
