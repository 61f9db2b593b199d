//! Streams that exceed the queue capacity and the memory limit.

use super::*;
use crate::kettle::get_log;

const ROW_COUNT: u64 = 1_000_000;

/// Returns a transformation that copies numbers to both `left` and `right`. Kettle deadlocks if one of those is read to
/// its end before the other.
fn build_split_stream() -> Ktr {
    let ktr =
        Ktr::new().number_sequence("in", ROW_COUNT, COPY_ROWS).step("left", "Dummy", "").step("right", "Dummy", "");
    ktr.hops(&["in", "left"]).hops(&["in", "right"])
}

/// Asserts that `step` outputs every number exactly once, in `field`.
fn assert_all_rows_output(ktr: Ktr, field: &str) {
    let ktr = ktr.step("sum", "MemoryGroupBy", &build_group_settings(&[], &[&format!("SUM|{field}")]));
    let ktr = ktr.step("log", "WriteToLog", "<loglevel>log_level_basic</loglevel>").hops(&["step", "sum", "log"]);
    let output = ktr.build_command("run").args(["--memory", "8MB", "--timeout", "300"]).output().unwrap();
    let log = get_log(&output);
    assert!(output.status.success() && log.contains(&(ROW_COUNT * (ROW_COUNT + 1) / 2).to_string()), "{log}");
}

#[test]
fn a_million_rows_rejoin_through_stream_lookup() {
    assert_all_rows_output(
        add_two_input_step(
            build_split_stream(),
            "StreamLookup",
            &build_lookup_settings("right", &["n"], &["n|found||Integer"]),
        ),
        "found",
    );
}

#[test]
fn a_million_rows_rejoin_through_merge_join() {
    assert_all_rows_output(
        add_two_input_step(build_split_stream(), "MergeJoin", &build_merge_join_settings("INNER", &["n"])),
        "n_1",
    );
}

#[test]
fn a_million_rows_wait_for_their_other_branch() {
    let settings = "<steps><step><name>right</name><CopyNr>0</CopyNr></step></steps>";
    assert_all_rows_output(
        build_split_stream().step("step", "BlockUntilStepsFinish", settings).hops(&["left", "step"]),
        "n",
    );
}

#[test]
fn a_long_running_join_can_be_stopped() {
    let false_condition =
        "<compare><condition><leftvalue>n</leftvalue><function>IS NULL</function></condition></compare>";
    let output = add_two_input_step(build_split_stream(), "JoinRows", false_condition)
        .build_command("run")
        .args(["--timeout", "1"])
        .output()
        .unwrap();
    assert!(get_log(&output).contains("Stopped after"), "{}", get_log(&output));
}
