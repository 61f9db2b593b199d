//! A Date from a database is a `java.sql.Timestamp` in Kettle, until a step clones it.

use serde_json::json;

use super::*;

const TIMESTAMP_TEXT: &str = "1990-05-17 00:00:00.0";
const DATE_TEXT: &str = "Thu May 17 00:00:00 UTC 1990";

fn create_database() -> TestDatabase {
    TestDatabase::new(
        POSTGRES,
        "create table t (born date, price numeric(8, 2)); insert into t values ('1990-05-17', 1.5)",
    )
}

fn create_reader(db: &TestDatabase) -> Ktr {
    db.create_ktr().file(".kettle/kettle.properties", "user.timezone=UTC").step(
        "read",
        "TableInput",
        &build_sql_settings("select born from t"),
    )
}

fn create_script(code: &str) -> String {
    format!(
        "<compatible>N</compatible><script>{code}</script>\
         <fields><field><name>text</name><type>String</type></field></fields>"
    )
}

fn get_last_value(run_output: &RunOutput, step: &str) -> serde_json::Value {
    run_output.get_rows(step)[0].as_array().unwrap().last().unwrap().clone()
}

#[test]
fn the_java_class_propagates_through_other_steps() {
    let born = "<field><name>born</name></field>";
    let copy = "<calculation><field_name>copy</field_name><calc_type>COPY_FIELD</calc_type><field_a>born</field_a>\
                <value_type>Date</value_type></calculation>";
    let latest = "<fields><field><aggregate>latest</aggregate><subject>born</subject><type>MAX</type></field></fields>";
    let retype = "<fields><meta><name>born</name><type>Date</type></meta></fields>";
    let cases = [
        ("SortRows", format!("<fields>{born}</fields>"), "born", TIMESTAMP_TEXT),
        ("Calculator", copy.to_owned(), "copy", TIMESTAMP_TEXT),
        ("GroupBy", latest.to_owned(), "latest", TIMESTAMP_TEXT),
        ("SelectValues", retype.to_owned(), "born", TIMESTAMP_TEXT),
        ("SelectValues", format!("<fields>{born}</fields>"), "born", DATE_TEXT),
        ("GroupBy", format!("<group>{born}</group>"), "born", DATE_TEXT),
        ("Unique", String::new(), "born", DATE_TEXT),
    ];
    let db = create_database();
    for (kind, settings, field, expected) in cases {
        let script = create_script(&format!("var text = '' + {field};"));
        let ktr = create_reader(&db).step("middle", kind, &settings).step("print", "ScriptValueMod", &script);
        let run_output = ktr.hops(&["read", "middle", "print"]).run();
        assert_eq!(get_last_value(&run_output, "print"), expected, "{kind} {settings}");
    }
}

#[test]
fn only_the_first_target_of_copied_rows_gets_the_timestamp() {
    let dump =
        "<file><fast_dump>Y</fast_dump></file><ConcatFields><targetFieldName>text</targetFieldName></ConcatFields>";
    let db = create_database();
    let ktr = create_reader(&db).step("copy", "Dummy", "<distribute>N</distribute>");
    let ktr = ktr.step("first", "ConcatFields", dump).step("second", "ConcatFields", dump);
    let run_output = ktr.hops(&["read", "copy", "first"]).hops(&["copy", "second"]).run();
    assert_eq!(["first", "second"].map(|step| get_last_value(&run_output, step)), [TIMESTAMP_TEXT, DATE_TEXT]);
}

#[test]
fn a_java_expression_sees_the_timestamp_and_can_return_it_as_a_date() {
    let create_line = |name: &str, code: &str, kind: &str| {
        format!(
            "<formula><field_name>{name}</field_name><formula_string>{code}</formula_string>\
             <value_type>{kind}</value_type></formula>"
        )
    };
    let settings = create_line("copy", "born", "Date") + &create_line("text", "born.toString()", "String");
    let db = create_database();
    let run_output = create_reader(&db).step("java", "Janino", &settings).hops(&["read", "java"]).run();
    assert_eq!(run_output.get_rows("java")[0][1], run_output.get_rows("java")[0][0]);
    assert_eq!(get_last_value(&run_output, "java"), TIMESTAMP_TEXT);
}

#[test]
fn a_query_in_a_script_returns_jdbc_objects() {
    let script = create_script("var text = fireToDB('db', 'select born, price from t')[0].map(String).join('|');");
    let db = create_database();
    let run_output = create_reader(&db).step("print", "ScriptValueMod", &script).hops(&["read", "print"]).run();
    assert_eq!(get_last_value(&run_output, "print"), json!("1990-05-17|1.50"));
}
