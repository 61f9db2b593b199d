use samovar_api::throughput::count_drained_rows;
use samovar_shared::api::run::{Counters, StepProgress, StepState};

fn build_step(name: &str, processed_count: u64, sent: &[(&str, u64)]) -> StepProgress {
    StepProgress {
        name: name.to_owned(),
        state: StepState::Running,
        counters: Counters::default(),
        elapsed_ms: 1000,
        busy_ms: 0,
        sent_row_counts: sent.iter().map(|(target, row_count)| ((*target).to_owned(), *row_count)).collect(),
        processed_row_count: Some(processed_count),
    }
}

fn list_row_counts(steps: &[StepProgress]) -> Vec<u64> {
    count_drained_rows(steps).iter().map(|drained| drained.row_count).collect()
}

#[test]
fn rows_queued_before_a_slow_step_count_for_no_step() {
    let steps = [
        build_step("slow", 10, &[]),
        build_step("source", 30_000, &[("fast", 30_000)]),
        build_step("fast", 20_000, &[("slow", 20_000)]),
    ];
    assert_eq!(list_row_counts(&steps), [10, 10, 10]);
    assert_eq!(count_drained_rows(&steps)[1].hop_row_counts, [10]);
}

#[test]
fn rows_that_a_filter_drops_are_drained() {
    let steps = [
        build_step("source", 1000, &[("filter", 1000)]),
        build_step("filter", 900, &[("end", 5)]),
        build_step("end", 5, &[]),
    ];
    assert_eq!(list_row_counts(&steps), [900, 900, 5]);
}

#[test]
fn a_copied_row_counts_once() {
    let steps = [
        build_step("source", 1000, &[("left", 1000), ("right", 1000)]),
        build_step("left", 100, &[]),
        build_step("right", 100, &[]),
    ];
    assert_eq!(list_row_counts(&steps), [100, 100, 100]);
}
