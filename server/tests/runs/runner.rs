use serde_json::json;

use crate::kettle::{Ktr, get_log};

const COPY_ROWS: &str = "<distribute>N</distribute>";

#[test]
fn inputs_with_different_schemas_are_rejected() {
    let run_union = |fields: &[&str]| {
        let ktr = Ktr::new().grid("a", &["x", "y"], &[&["1", "2"]]).grid("b", fields, &[&["1", "2"]]);
        ktr.step("both", "Dummy", "").hops(&["a", "both"]).hops(&["b", "both"]).run()
    };
    run_union(&["x"]).assert_failed("both", "the same fields in the same order");
    run_union(&["y:Integer", "x"]).assert_failed("both", "Integer");
}

#[test]
fn a_stream_that_splits_and_rejoins_does_not_deadlock() {
    let ktr = Ktr::new().number_sequence("in", 100_000, COPY_ROWS).step("a", "Dummy", "").step("b", "Dummy", "");
    let ktr = ktr.step("append", "Append", "<head_name>a</head_name><tail_name>b</tail_name>");
    let ktr = ktr.hops(&["in", "a", "append"]).hops(&["in", "b", "append"]);
    let expected: Vec<_> = (1..=100_000).chain(1..=100_000).map(|n| [n]).collect();
    for memory in ["0", "512MB"] {
        assert_eq!(*ktr.run_with(&["--batch-rows", "500", "--memory", memory]).get_rows("append"), json!(expected));
    }
}

#[test]
fn rows_are_distributed_round_robin_for_any_batch_size() {
    let ktr =
        Ktr::new().number_sequence("in", 1000, "").step("a", "Dummy", "").step("b", "Dummy", "").step("c", "Dummy", "");
    let ktr = ktr.hops(&["in", "a"]).hops(&["in", "b"]).hops(&["in", "c"]);
    let expected: Vec<_> = (2..=1000).step_by(3).map(|n| [n]).collect();
    for batch_rows in ["1", "7", "8192"] {
        assert_eq!(*ktr.run_with(&["--batch-rows", batch_rows]).get_rows("b"), json!(expected));
    }
}

#[test]
fn a_hop_that_is_listed_twice_sends_rows_once() {
    let output = Ktr::new()
        .number_sequence("in", 2, COPY_ROWS)
        .step("out", "Dummy", "")
        .hops(&["in", "out"])
        .hops(&["in", "out"])
        .run();
    assert_eq!(*output.get_rows("out"), json!([[1], [2]]));
}

#[test]
fn the_failure_on_the_earliest_row_comes_first() {
    let build_abort_settings = |row_threshold: u32| format!("<row_threshold>{row_threshold}</row_threshold>");
    let ktr = Ktr::new().number_sequence("in", 1000, "").step("late", "Abort", &build_abort_settings(500)).step(
        "early",
        "Abort",
        &build_abort_settings(3),
    );
    let ktr = ktr.hops(&["in", "late", "early"]);
    for batch_rows in ["1", "8192"] {
        ktr.run_with(&["--batch-rows", batch_rows]).assert_failed("early", "row 4");
    }
}

#[test]
fn a_cycle_is_rejected() {
    let ktr = Ktr::new().number_sequence("in", 1, "").step("a", "Dummy", "").step("b", "Dummy", "");
    ktr.hops(&["in", "a", "b", "a"]).run().assert_failed("a", "cannot loop");
}

#[test]
fn an_unsupported_step_is_reported_unless_it_is_unreachable() {
    let build_ktr = || Ktr::new().number_sequence("in", 1, "").step("odd", "SomePlugin", "");
    let output = build_ktr().hops(&["in", "odd"]).run();
    assert_eq!(output.recording["status"], "unsupported");
    assert_eq!(output.recording["failed_steps"], json!(["odd"]));
    assert_eq!(output.recording["failures"][0]["code"], "unsupported");
    assert!(output.log.contains("SomePlugin"), "{}", output.log);
    assert_eq!(*build_ktr().disabled_hop("in", "odd").run().get_rows("in"), json!([[1]]));
}

#[test]
fn the_time_limit_stops_a_waiting_step() {
    let delay = "<timeout>1</timeout><scaletime>hours</scaletime>";
    let ktr = Ktr::new().number_sequence("in", u64::MAX, "").step("wait", "Delay", delay).hops(&["in", "wait"]);
    let output = ktr.build_command("run").args(["--timeout", "0.1"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(get_log(&output).contains("Stopped after"), "{}", get_log(&output));
}

#[test]
fn a_preview_ends_at_its_row_limit_and_distributes_rows_as_a_run_would() {
    let ktr = Ktr::new().number_sequence("in", u64::MAX, "").step("odd", "SomePlugin", "").step("even", "Dummy", "");
    let ktr = ktr.hops(&["in", "odd"]).hops(&["in", "even"]);
    let output = ktr.build_command("preview").args(["even", "--rows", "3"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "n\n2\n4\n6\n", "{}", get_log(&output));
    assert!(output.status.success());
}

#[test]
fn a_parameter_overrides_kettle_properties() {
    let build_field = |name: &str| format!("<field><name>{name}</name><variable>${{{name}}}</variable></field>");
    let ktr = Ktr::new().step(
        "get",
        "GetVariable",
        &format!("<fields>{}{}</fields>", build_field("CITY"), build_field("DAY")),
    );
    let ktr = ktr.file(".kettle/kettle.properties", "# settings\nCITY = 绍兴 \\u00e9\nDAY=Monday\n");
    assert_eq!(*ktr.run_with(&["--param", "DAY=a=b"]).get_rows("get"), json!([["绍兴 é", "a=b"]]));
}

/// Returns a transformation in which every second row is rejected.
fn build_converter(limits: &str) -> Ktr {
    let rows: &[&[&str]] = &[&["1"], &["x"], &["3"], &["y"], &["5"], &["z"]];
    let to_integer = "<fields><meta><name>a</name><type>Integer</type></meta></fields>";
    let ktr = Ktr::new().grid("in", &["a"], rows).step("convert", "SelectValues", to_integer).step("bad", "Dummy", "");
    ktr.hops(&["in", "convert"]).on_error("convert", "bad", limits)
}

#[test]
fn rejected_rows_arrive_without_a_hop_and_fail_the_run_if_it_is_disabled() {
    let output = build_converter("").run();
    assert_eq!(*output.get_rows("convert"), json!([[1], [3], [5]]));
    assert_eq!(output.get_rows("bad").as_array().unwrap().len(), 3);
    build_converter("").disabled_hop("convert", "bad").run().assert_failed("convert", "row 2");
}

#[test]
fn error_limits_follow_row_position_whatever_the_batch_size() {
    let limits = [
        ("<max_errors>1</max_errors>", "the last was row 4"),
        ("<max_pct_errors>30</max_pct_errors><min_pct_rows>3</min_pct_rows>", "1 of 3 rows read"),
    ];
    for (limit, cause) in limits {
        for batch_rows in ["1", "4", "8192"] {
            build_converter(limit).run_with(&["--batch-rows", batch_rows]).assert_failed("convert", cause);
        }
    }
}

#[test]
fn every_row_of_many_inputs_arrives() {
    let names = ["a", "b", "c", "d", "e"];
    let ktr = names.iter().fold(Ktr::new(), |ktr, name| ktr.number_sequence(name, 700, "").hops(&[name, "all"]));
    let output = ktr.step("all", "Dummy", "").run_with(&["--batch-rows", "100"]);
    let numbers = output.get_rows("all").as_array().unwrap().iter().map(|row| row[0].as_u64().unwrap());
    assert_eq!(numbers.sum::<u64>(), 5 * (1..=700).sum::<u64>());
}

fn build_partitioning(method: &str) -> (Ktr, String) {
    let partitions = ["A", "B", "C"].map(|id| format!("<partition><id>{id}</id></partition>")).concat();
    let schema =
        format!("<partitionschemas><partitionschema><name>s</name>{partitions}</partitionschema></partitionschemas>");
    let settings = format!(
        "<partitioning><method>{method}</method><schema_name>s</schema_name><field_name>k</field_name></partitioning>"
    );
    (Ktr::new().info(&schema), settings)
}

#[test]
fn a_row_goes_to_the_partition_that_kettle_would_choose_and_stays_there() {
    // Java's hashes of a, b and c are 97, 98 and 99, and that of a null text is 8.
    for (method, field, keys, expected) in [
        ("ModPartitioner", "k", ["a", "b", "c", "", "a"], ["c ", "a a ", "b  "]),
        ("ModPartitioner", "k:Integer", ["3", "-4", "5", "6", "7"], ["3 6 ", "-4 7 ", "5 "]),
        ("Mirror", "k", ["a", "b", "c", "d", "e"], ["a b c d e "; 3]),
    ] {
        let (ktr, settings) = build_partitioning(method);
        let file = "<format>UNIX</format><file><name>out</name><haspartno>Y</haspartno><fast_dump>Y</fast_dump></file>";
        let ktr = ktr
            .grid("rows", &[field], &keys.each_ref().map(std::slice::from_ref))
            .step("split", "Dummy", &settings)
            .step("write", "TextFileOutput", &(settings.replace(">k<", ">other<") + file))
            .hops(&["rows", "split", "write"]);
        ktr.run_with(&["--batch-rows", "2"]).get_rows("write");
        assert_eq!(["out_A", "out_B", "out_C"].map(|name| ktr.read_file(name).replace('\n', " ")), expected);
    }
}

#[test]
fn hops_to_steps_that_are_partitioned_differently_are_rejected() {
    let (ktr, settings) = build_partitioning("ModPartitioner");
    let ktr = ktr.grid("rows", &["k"], &[]).step("split", "Dummy", &settings).step("whole", "Dummy", "");
    let output = ktr.hops(&["rows", "split"]).hops(&["rows", "whole"]).run();
    assert!(output.recording["status"] == "unsupported" && output.log.contains("in different ways"), "{}", output.log);
}
