//! Compares results with those recorded from libformula and the JDK.

use samovar_shared::value::Decimal;
use serde_json::{Value, json};

use super::{Ktr, build_lines};

const RECORDED_FIELDS: [(&str, &str); 13] = [
    ("s", "Hello World"),
    ("i:Integer:#", "7"),
    ("n:Number:#.#", "2.5"),
    ("w:Number:#.#", "3"),
    ("big:Number:#.#", "10000000000"),
    ("b:BigNumber:#.##", "1.50"),
    ("d:Date:yyyyMMddHHmmssSSS", "20240618134506789"),
    ("day:Date:yyyy-MM-dd", "2024-03-05"),
    ("t:Boolean", "Y"),
    ("f:Boolean", "N"),
    ("num", "12"),
    ("z", ""),
    ("zn:Number", ""),
];

/// Returns the result's type, the expression to run and the expected value.
fn parse_case(line: &str) -> (&str, String, Value) {
    let (expression, result) = line.split_once('\t').unwrap();
    let (result_type, text) = result.split_once(' ').unwrap_or((result, ""));
    let expected = match result_type {
        "error" => return ("Boolean", format!("ISERR({expression})"), json!(true)),
        "null" => return ("String", expression.into(), Value::Null),
        "Boolean" => json!(text == "true"),
        "BigNumber" => json!(text.parse::<Decimal>().unwrap().to_plain_string()),
        "Date" => json!(text.replace(' ', "T")),
        _ => json!(text),
    };
    (result_type, expression.into(), expected)
}

fn assert_matches_recording(step_type: &str, recording: &str) {
    let cases: Vec<_> = recording.lines().skip(1).map(parse_case).collect();
    let lines: Vec<_> = cases.iter().map(|(result_type, expression, _)| (*result_type, expression.as_str())).collect();
    let grid = Ktr::new().grid("in", &RECORDED_FIELDS.map(|field| field.0), &[&RECORDED_FIELDS.map(|field| field.1)]);
    let output = grid.step("work", step_type, &build_lines(&lines)).hops(&["in", "work"]).run();
    for (index, (_, expression, expected)) in cases.iter().enumerate() {
        assert_eq!(&output.get_rows("work")[0][RECORDED_FIELDS.len() + index], expected, "{expression}");
    }
}

#[test]
fn formulas_match_libformula() {
    assert_matches_recording("Formula", include_str!("formula.tsv"));
}

#[test]
fn java_expressions_match_the_jdk() {
    assert_matches_recording("Janino", include_str!("java.tsv"));
}
