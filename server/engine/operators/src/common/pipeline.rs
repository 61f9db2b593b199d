//! Builds a reader's batches in parallel, and delivers them in order.

use samovar_core::error::StepResult;
use samovar_core::parallel::OrderedTaskSet;
use samovar_formats::text::{Warning, WarningLog};
use samovar_runtime::{Counter, ProcessedBatch, StepContext};

pub struct Pipeline {
    tasks: OrderedTaskSet<StepResult<(ProcessedBatch, Vec<Warning>, usize)>>,
    warning_log: WarningLog,
    has_failed: bool,
}

impl Pipeline {
    pub fn new(cx: &StepContext) -> Self {
        Self { tasks: cx.create_task_set(), warning_log: WarningLog::new(cx.logger()), has_failed: false }
    }

    /// `task` builds the batch for `row_count` input rows.
    pub async fn push(
        &mut self,
        cx: &mut StepContext,
        row_count: usize,
        task: impl FnOnce() -> StepResult<(ProcessedBatch, Vec<Warning>)> + Send + 'static,
    ) -> StepResult {
        while !self.tasks.has_capacity() {
            self.deliver_oldest(cx).await?;
        }
        self.tasks.push(move || task().map(|(processed, warnings)| (processed, warnings, row_count)));
        Ok(())
    }

    /// Delivers the pending batches, and then returns `result`.
    pub async fn finish(mut self, cx: &mut StepContext, result: StepResult) -> StepResult {
        while !self.has_failed && !self.tasks.is_empty() {
            self.deliver_oldest(cx).await?;
        }
        result
    }

    async fn deliver_oldest(&mut self, cx: &mut StepContext) -> StepResult {
        self.has_failed = true;
        if let Some((processed, warnings, row_count)) = self.tasks.pop().await?.transpose()? {
            self.warning_log.write(warnings);
            cx.add_to_counter(Counter::Input, row_count);
            cx.emit_processed(processed).await?;
        }
        self.has_failed = false;
        Ok(())
    }
}
