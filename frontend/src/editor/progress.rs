//! Statistics derived from the step counters of a run.

use samovar_api::throughput::{DrainedRows, count_processed_rows};
use samovar_shared::api::run::{StepProgress, StepState};

/// Returns rows per second, or `None` if `step` has run for less than 200 ms.
pub fn compute_rate(row_count: u64, step: &StepProgress) -> Option<u64> {
    (step.elapsed_ms >= 200).then(|| row_count * 1000 / step.elapsed_ms)
}

/// The rate of `step`. Until it has finished, rows that are queued for later steps do not count.
pub fn get_step_rate(step: &StepProgress, drained: &DrainedRows) -> Option<u64> {
    compute_rate(if step.state == StepState::Finished { count_processed_rows(step) } else { drained.row_count }, step)
}

/// Returns the step with the longest busy time, if that is at least 200 ms and there are several steps.
pub fn find_slowest_step(steps: &[StepProgress]) -> Option<&StepProgress> {
    steps.iter().max_by_key(|step| step.busy_ms).filter(|step| step.busy_ms >= 200 && steps.len() > 1)
}

/// Whether `step` read rows and finished without writing any.
pub fn has_input_without_output(step: &StepProgress) -> bool {
    let counters = step.counters;
    step.state == StepState::Finished && counters.read > 0 && counters.written + counters.output + counters.updated == 0
}

/// Formats `count` as 1,234 or 12.3k or 1.2M.
pub fn abbreviate_count(count: u64) -> String {
    match count {
        0..1_000 => count.to_string(),
        1_000..10_000 => format!("{},{:03}", count / 1000, count % 1000),
        10_000..1_000_000 => format!("{}.{}k", count / 1000, count % 1000 / 100),
        1_000_000..1_000_000_000 => format!("{}.{:02}M", count / 1_000_000, count % 1_000_000 / 10_000),
        _ => format!("{}.{:02}B", count / 1_000_000_000, count % 1_000_000_000 / 10_000_000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_shortened_and_never_rounded_up() {
        let formatted = [999, 1_004, 12_399, 999_999, 1_059_999, 2_000_000_000].map(abbreviate_count);
        assert_eq!(formatted, ["999", "1,004", "12.3k", "999.9k", "1.05M", "2.00B"]);
    }
}
