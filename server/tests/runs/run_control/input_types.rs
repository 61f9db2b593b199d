use serde_json::json;

use super::*;

/// Rejects `bad` before `day` is converted to a Date, and a duplicate after that.
fn build_two_error_hops(rows: &[&[&str]], upstream_steps: [&str; 2]) -> Ktr {
    let convert =
        "<fields><meta><name>day</name><type>Date</type><conversion_mask>yyyyMMdd</conversion_mask></meta></fields>";
    let distinct = "<reject_duplicate_row>Y</reject_duplicate_row><fields><field><name>day</name></field></fields>";
    let ktr = Ktr::new().grid("in", &["day"], rows).step("convert", "SelectValues", convert);
    let ktr =
        ktr.step("distinct", "Unique", distinct).step("rejects", "Dummy", "").hops(&["in", "convert", "distinct"]);
    upstream_steps
        .iter()
        .fold(ktr, |ktr, upstream_step| ktr.hops(&[upstream_step, "rejects"]).on_error(upstream_step, "rejects", ""))
}

#[test]
fn error_hops_of_two_types_produce_text_in_any_order() {
    for upstream_steps in [["convert", "distinct"], ["distinct", "convert"]] {
        let ktr = build_two_error_hops(&[&["20240131"], &["20240131"], &["bad"]], upstream_steps);
        for options in [&[][..], &["--batch-rows", "1", "--memory", "0"]] {
            let run = ktr.run_with(options);
            let mut days: Vec<_> =
                run.get_rows("rejects").as_array().unwrap().iter().map(|row| row[0].as_str()).collect();
            days.sort();
            assert_eq!(days, [Some("Wed Jan 31 00:00:00 UTC 2024"), Some("bad")]);
        }
    }
}

#[test]
fn a_hop_that_sends_no_rows_does_not_change_the_type() {
    let run = build_two_error_hops(&[&["20240131"], &["20240131"]], ["convert", "distinct"]).run();
    assert_eq!(run.get_rows("rejects")[0][0], run.get_rows("distinct")[0][0]);
}

#[test]
fn numbers_of_two_types_are_widened_without_loss() {
    let run_union = |kind: &str, integer: &str| {
        let ktr = Ktr::new().grid("a", &["n:Integer"], &[&[integer]]).grid("b", &[kind], &[&["2.5"]]);
        let ktr =
            ktr.step("sort", "SortRows", "<fields><field><name>n</name><ascending>Y</ascending></field></fields>");
        ktr.hops(&["a", "sort"]).hops(&["b", "sort"]).run()
    };
    assert_eq!(*run_union("n:Number:#.#", "10").get_rows("sort"), json!([[2.5], [10.0]]));
    assert_eq!(
        *run_union("n:BigNumber:#.#", "9007199254740993").get_rows("sort"),
        json!([["2.5"], ["9007199254740993"]])
    );
    run_union("n:Number:#.#", "9007199254740993").assert_failed("sort", "9007199254740993 has no exact Number value");
}

#[test]
fn abort_does_not_wait_for_an_input_of_another_type() {
    let ktr = Ktr::new().grid("a", &["n:Integer"], &[&["1"]]).grid("b", &["n"], &[&["x"]]).step("abort", "Abort", "");
    let ktr = ktr.step("wait", "Delay", "<timeout>1</timeout><scaletime>hours</scaletime>");
    let run = ktr.hops(&["a", "abort"]).hops(&["b", "wait", "abort"]).run();
    assert!(run.recording["status"] == "failed" && !run.log.contains("time limit"), "{}", run.log);
}

#[test]
fn text_that_does_not_fit_the_first_type_fails_only_where_it_is_used() {
    // The Abort step prevents the first rows from waiting for the second input's type.
    let run_sort_by = |key: &str| {
        let ktr = Ktr::new().grid("a", &["id", "n:Integer"], &[&["a", "1"]]).grid("b", &["id", "n"], &[&["b", "many"]]);
        let ktr = ktr.step("block", "BlockUntilStepsFinish", "<steps><step><name>a</name></step></steps>");
        let ktr = ktr.step("sort", "SortRows", &format!("<fields><field><name>{key}</name></field></fields>"));
        let ktr = ktr.step("abort", "Abort", "<row_threshold>9</row_threshold>");
        ktr.hops(&["a", "sort", "abort"]).hops(&["b", "block", "sort"]).build_command("run").output().unwrap()
    };
    assert!(run_sort_by("id").status.success());
    let output = run_sort_by("n");
    assert!(!output.status.success() && get_log(&output).contains("String in another input"), "{}", get_log(&output));
}
