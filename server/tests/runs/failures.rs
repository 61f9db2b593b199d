//! The members of a failure, as `--record` writes them.

use serde_json::{Value as Json, json};

use crate::kettle::Ktr;

const CONVERT_AGE: &str = "<fields><meta><name>age</name><rename>age</rename><type>Integer</type></meta></fields>";

/// Runs `ktr`, and asserts that its first failure has each member of `expected`. Returns that failure.
#[track_caller]
fn assert_failure(ktr: &Ktr, expected: Json) -> Json {
    let output = ktr.run();
    let failure = &output.recording["failures"][0];
    for (member, value) in expected.as_object().unwrap() {
        assert_eq!(&failure[member], value, "{member} of {failure}");
    }
    assert!(output.log.contains(failure["message"].as_str().unwrap()), "{}", output.log);
    failure.clone()
}

fn build_ages() -> Ktr {
    Ktr::new().grid("in", &["age"], &[&["1"], &["t\"wo"], &["three"]])
}

fn build_csv_input() -> Ktr {
    let settings = "<filename>in.csv</filename><separator>,</separator><header>Y</header>\
                    <fields><field><name>age</name><type>Integer</type></field></fields>";
    Ktr::new().step("read", "CsvInput", settings)
}

#[test]
fn a_conversion_failure_has_the_row_the_field_and_the_value() {
    let ktr = build_ages().step("convert", "SelectValues", CONVERT_AGE).hops(&["in", "convert"]);
    assert_failure(&ktr, json!({"code": "conversion", "step": "convert", "row": 2, "field": "age", "value": "t\"wo"}));
    let ktr = build_csv_input().file("in.csv", "age\n1\ntwo\n");
    assert_failure(&ktr, json!({"code": "conversion", "step": "read", "row": 2, "field": "age", "value": "two"}));
}

#[test]
fn an_exceeded_threshold_has_the_members_of_the_last_rejected_row() {
    let ktr = build_ages().step("convert", "SelectValues", CONVERT_AGE).step("rejects", "Dummy", "");
    let ktr = ktr.hops(&["in", "convert", "rejects"]).on_error("convert", "rejects", "<max_errors>1</max_errors>");
    assert_failure(&ktr, json!({"code": "error-threshold", "row": 3, "field": "age", "value": "three"}));
}

#[test]
fn a_missing_field_is_named() {
    let ktr = build_ages().step("sort", "SortRows", "<fields><field><name>aeg</name></field></fields>");
    assert_failure(&ktr.hops(&["in", "sort"]), json!({"code": "missing-field", "step": "sort", "field": "aeg"}));
}

#[test]
fn a_missing_file_is_named() {
    let failure = assert_failure(&build_csv_input(), json!({"code": "file-not-found", "step": "read"}));
    assert!(failure["path"].as_str().is_some_and(|path| path.ends_with("in.csv")), "{failure}");
}

#[test]
fn an_invalid_setting_has_its_value() {
    let ktr = Ktr::new().step("rows", "RowGenerator", "<limit>many</limit>");
    assert_failure(&ktr, json!({"code": "invalid-setting", "step": "rows", "value": "many"}));
}

#[test]
fn an_abort_has_its_row() {
    let ktr = build_ages().step("abort", "Abort", "<row_threshold>1</row_threshold>").hops(&["in", "abort"]);
    assert_failure(&ktr, json!({"code": "abort", "step": "abort", "row": 2}));
}

#[test]
fn a_rejected_query_and_an_unreachable_database_have_different_codes() {
    for (database_path, code) in [("test.db", "sql"), ("missing/test.db", "connection")] {
        let connection = format!(
            "<connection><name>db</name><type>SQLITE</type><access>Native</access>\
             <database>{database_path}</database></connection>"
        );
        let settings = "<connection>db</connection><sql>select * from missing_table</sql>";
        let ktr = Ktr::new().section(&connection).step("read", "TableInput", settings);
        assert_failure(&ktr, json!({"code": code, "step": "read"}));
    }
}
