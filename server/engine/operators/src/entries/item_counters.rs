//! Counts the successes and errors of an entry that processes many items, and evaluates its success condition.

use samovar_shared::entries::common::SuccessCondition;

use super::prelude::*;

/// By default every item is attempted, and any error fails the entry.
#[derive(Default)]
pub struct ItemCounters {
    success_condition: Option<(SuccessCondition, u64)>,
    pub success_count: u64,
    pub error_count: u64,
    first_error: Option<Box<Failure>>,
    is_aborted: bool,
}

impl ItemCounters {
    pub fn with_success_condition(success_condition: SuccessCondition, limit: &str, cx: &ExecutionContext) -> Self {
        Self {
            success_condition: Some((success_condition, parse_integer_setting(cx, limit, 10).max(0) as u64)),
            ..Self::default()
        }
    }

    /// Whether the error limit is reached, so the next item must be skipped.
    pub fn should_abort(&mut self) -> bool {
        self.is_aborted = match self.success_condition {
            Some((SuccessCondition::NoErrors, _)) => self.error_count > 0,
            Some((SuccessCondition::ErrorCountBelowLimit, limit)) => self.error_count >= limit.max(1),
            _ => false,
        };
        self.is_aborted
    }

    /// Logs and counts a failure in `item_result`. Only a stop is propagated.
    pub fn record_result(&mut self, item_result: StepResult, cx: &ExecutionContext) -> StepResult {
        let Err(StepError::Failed(cause)) = item_result else { return item_result };
        cx.logger().write(LogLevel::Error, &cause.message);
        self.error_count += 1;
        self.first_error.get_or_insert(cause);
        Ok(())
    }

    /// As in Kettle, errors that the condition allows still count in the result.
    pub fn evaluate_success(&self, result: &mut RunResult) -> StepResult<bool> {
        result.error_count = self.error_count;
        let is_met = match self.success_condition {
            Some((SuccessCondition::MinSuccessCount, limit)) => self.success_count >= limit,
            Some((SuccessCondition::ErrorCountBelowLimit, limit)) => !self.is_aborted && self.error_count <= limit,
            _ => self.error_count == 0,
        };
        let Some(cause) = self.first_error.clone().filter(|_| !is_met) else { return Ok(is_met) };
        let context = match self.error_count {
            1 => "1 error".to_owned(),
            count => format!("{count} errors, the first"),
        };
        Err(cause.with_context(context).into())
    }
}
