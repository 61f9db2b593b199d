use serde_json::json;

use crate::kettle::Ktr;

fn build_condition(left: &str, function: &str, right: &str) -> String {
    format!(
        "<compare><condition><leftvalue>{left}</leftvalue><function>{function}</function>{right}</condition></compare>"
    )
}

fn build_constant(kind: &str, text: &str) -> String {
    format!("<value><type>{kind}</type><text>{text}</text></value>")
}

fn run_filter(fields: &[&str], rows: &[&[&str]], condition: &str) -> serde_json::Value {
    let ktr = Ktr::new().grid("in", fields, rows).step("filter", "FilterRows", condition).hops(&["in", "filter"]);
    ktr.run().get_rows("filter").clone()
}

#[test]
fn a_timestamp_constant_keeps_its_value() {
    let condition = build_condition("t", "=", &build_constant("Timestamp", "2024/01/02 03:04:05.000000006"));
    let rows: &[&[&str]] = &[&["2024-01-02 03:04:05.000000006"], &["2024-01-02 03:04:05"], &[""]];
    assert_eq!(run_filter(&["t:Timestamp"], rows, &condition), json!([["2024-01-02T03:04:05.000000006"]]));
}

#[test]
fn contains_is_false_for_a_null_operand() {
    let condition = build_condition("a", "CONTAINS", "<rightvalue>b</rightvalue>");
    assert_eq!(run_filter(&["a", "b"], &[&["abc", ""], &["abc", "b"]], &condition), json!([["abc", "b"]]));
}

#[test]
fn a_dot_in_like_is_literal() {
    let condition = build_condition("a", "LIKE", &build_constant("String", "a.b%"));
    assert_eq!(run_filter(&["a"], &[&["axb"], &["a.bc"]], &condition), json!([["a.bc"]]));
}

#[test]
fn a_short_circuited_condition_cannot_fail() {
    let build_subcondition = |operator: &str, inner: String| {
        inner
            .replace("<compare><condition>", &format!("<condition><operator>{operator}</operator>"))
            .replace("</compare>", "")
    };
    let subconditions = build_subcondition("-", build_condition("a", "&lt;&gt;", &build_constant("String", "x")))
        + &build_subcondition("AND", build_condition("n", "=", "<rightvalue>a</rightvalue>"));
    let condition = format!("<compare><condition><conditions>{subconditions}</conditions></condition></compare>");
    assert_eq!(run_filter(&["n:Integer", "a"], &[&["1", "x"], &["2", "2"]], &condition), json!([[2, "2"]]));
}

#[test]
fn a_case_matches_a_big_number_of_any_scale() {
    let cases = "<fieldname>n</fieldname><case_value_type>BigNumber</case_value_type>\
                 <cases><case><value>1.0</value><target_step>one</target_step></case></cases>";
    let ktr = Ktr::new().grid("in", &["n:BigNumber"], &[&["1.00"], &["2"]]).step("switch", "SwitchCase", cases);
    let output = ktr.step("one", "Dummy", "").hops(&["in", "switch", "one"]).run();
    assert_eq!(output.get_rows("one").as_array().unwrap().len(), 1);
}

#[test]
fn sample_ranges_may_overlap_and_contain_spaces() {
    let run_sample_rows = |ranges: &str| {
        let settings = format!("<linesrange>{ranges}</linesrange>");
        Ktr::new().number_sequence("in", 6, "").step("sample", "SampleRows", &settings).hops(&["in", "sample"]).run()
    };
    assert_eq!(*run_sample_rows("1..3,2..4").get_rows("sample"), json!([[1], [2], [3], [4]]));
    assert_eq!(*run_sample_rows("1, 3").get_rows("sample"), json!([[1], [3]]));
    run_sample_rows("1-3").assert_failed("sample", "\"1-3\" is neither");
}

#[test]
fn waiting_for_an_unknown_or_a_later_step_fails() {
    let run_waiting_for = |step: &str| {
        let settings = format!("<steps><step><name>{step}</name></step></steps>");
        let ktr = Ktr::new().number_sequence("in", 3, "").step("wait", "BlockUntilStepsFinish", &settings);
        ktr.step("next", "Dummy", "").step("last", "Dummy", "").hops(&["in", "wait", "next", "last"]).run()
    };
    run_waiting_for("nobody").assert_failed("wait", "no step named \"nobody\"");
    run_waiting_for("last").assert_failed("wait", "\"last\" cannot finish before");
}

#[test]
fn a_counter_does_not_wrap() {
    let counter = "<valuename>big</valuename><use_counter>Y</use_counter><start_at>9223372036854775807</start_at>\
                   <increment_by>1</increment_by><max_value>0</max_value>";
    let output =
        Ktr::new().number_sequence("in", 2, "").step("count", "Sequence", counter).hops(&["in", "count"]).run();
    output.assert_failed("count", "overflows an Integer");
}

#[test]
fn a_safe_stop_ends_an_infinite_source_and_drains_its_rows() {
    let generator_settings = "<limit>0</limit><never_ending>Y</never_ending><row_time_field>now</row_time_field>";
    let abort = "<row_threshold>5</row_threshold><abort_option>SAFE_STOP</abort_option>";
    let ktr = Ktr::new()
        .step("in", "RowGenerator", generator_settings)
        .step("abort", "Abort", abort)
        .step("out", "Dummy", "");
    let output = ktr.hops(&["in", "abort", "out"]).run();
    assert!(output.get_rows("out").as_array().unwrap().len() > 5);
    assert_eq!(output.get_rows("out"), output.get_rows("in"));
}

#[test]
fn write_to_log_shows_the_first_rows() {
    let settings = "<displayHeader>Y</displayHeader><limitRows>Y</limitRows><limitRowsNumber>2</limitRowsNumber>\
                    <logmessage>in ${Internal.Step.Name}</logmessage>";
    let output = Ktr::new().number_sequence("in", 3, "").step("log", "WriteToLog", settings).hops(&["in", "log"]).run();
    assert_eq!(*output.get_rows("log"), json!([[1], [2], [3]]));
    assert!(output.log.contains("in log\nn = 2") && !output.log.contains("n = 3"), "{}", output.log);
}
