mod columns;
mod grammar;
mod recorded;
mod scripts;

use samovar_shared::expression::{MAX_NESTING, ParseError, formula, java};
use samovar_shared::xml::escape_text;
use serde_json::{Value, json};

use crate::kettle::{Ktr, RunOutput};

const FIELDS: &[&str] = &["name", "qty:Integer:#", "price:Number:#.##", "none", "at:Timestamp"];

/// Each line is a type and an expression.
fn build_lines(lines: &[(&str, &str)]) -> String {
    let format_line = |(index, (kind, text)): (usize, &(&str, &str))| {
        let text = escape_text(text);
        format!(
            "<formula><field_name>r{index}</field_name><formula_string>{text}</formula_string>\
             <value_type>{kind}</value_type></formula>"
        )
    };
    lines.iter().enumerate().map(format_line).collect()
}

fn run_expressions(step_type: &str, lines: &[(&str, &str)]) -> RunOutput {
    let settings = build_lines(lines);
    let grid = Ktr::new().grid("in", FIELDS, &[&["a,b,,", "1000", "10.5", "", "2024-01-02 03:04:05"]]);
    grid.step("work", step_type, &settings).hops(&["in", "work"]).run()
}

fn assert_results(step_type: &str, cases: &[(&str, &str, Value)]) {
    let output = run_expressions(step_type, &cases.iter().map(|(kind, text, _)| (*kind, *text)).collect::<Vec<_>>());
    for (index, (_, text, expected)) in cases.iter().enumerate() {
        assert_eq!(&output.get_rows("work")[0][FIELDS.len() + index], expected, "{text}\n{}", output.log);
    }
}

#[test]
fn formulas_do_not_reproduce_kettle_bugs() {
    assert_results(
        "Formula",
        &[
            ("Number", "-[price]", json!(-10.5)),
            ("Integer", r#"SECOND("10:11:12") + SECOND("10:10:00")"#, json!(12)),
            ("Integer", r#"DAYS("2024-01-01"; "2023-01-01")"#, json!(-365)),
            ("Number", "ATAN2(1; 3)", json!(0.3217505543966422)),
            ("Boolean", r#"EXACT("5"; "-5")"#, json!(false)),
            ("String", r#"TEXT("12"; "0000") & TEXT("2024-01-05"; "d.M.")"#, json!("00125.1.")),
            ("String", r#"EVEN(10000000001) & UNICHAR(128512) & ASC("カガ「」")"#, json!("10000000002😀ｶｶﾞ｢｣")),
            ("String", r#"URLBUILDER("http://a.test/"; "b?x=1"; "y=2")"#, json!("http://a.test/b?x=1&y=2")),
            ("Date", "DATEVALUE([at])", json!("2024-01-02T00:00:00.000")),
            ("Integer", "YEAR([at])", json!(2024)),
        ],
    );
}

#[test]
fn formula_functions_return_the_expected_values() {
    assert_results(
        "Formula",
        &[
            ("String", r#"IF([none] = "x"; "a"; "b")"#, json!(null)),
            ("String", r#"[none] & "x""#, json!(null)),
            ("Boolean", "ISNA([none] + 1)", json!(true)),
            ("Integer", "1 -- a comment\n + 1--1", json!(3)),
            ("Boolean", "isError(1 / 0)", json!(true)),
            ("Boolean", r#""a" = "A""#, json!(false)),
            ("Integer", "INT(-2.5)", json!(-3)),
            ("Integer", "MOD(-7; 3)", json!(2)),
            ("Number", "ROUND(MAX(1; [price]) / 4; 2)", json!(2.63)),
            ("String", r#"PROPER("é ""x""") & REPT("-"; 2) & REPLACE("abc"; 2; 1; 9)"#, json!("É \"X\"--a9c")),
            ("Integer", r#"WEEKDAY("2024-06-16"; 2)"#, json!(7)),
            ("String", r#"TEXT(DATEVALUE(DATE(2024;2;28) + 1); "dd.MM.yyyy")"#, json!("29.02.2024")),
        ],
    );
    run_expressions("Formula", &[("Number", "[qty] / 0")]).assert_failed("work", "division by zero");
}

#[test]
fn the_first_result_determines_how_a_formula_converts_later_ones() {
    let lines = [
        ("String", r#"IF([id] = 1; "one"; [id])"#),
        ("String", r#"IF([id] = 2; "two"; [id])"#),
        ("String", "IF([id] = 1; NA(); DATE(2024; 1; [id]))"),
        ("Number", "IF([id] = 1; 5)"),
    ];
    let build_transformation = |lines: &[(&str, &str)]| {
        let grid = Ktr::new().grid("in", &["id:Integer:#"], &[&["1"], &["2"], &["3"]]);
        grid.step("work", "Formula", &build_lines(lines)).hops(&["in", "work"])
    };
    let expected =
        json!([[1, "one", "1.0", null, 5.0], [2, "2", "two", "2024-01-02", 0.0], [3, "3", "3.0", "2024-01-03", 0.0]]);
    for batch_rows in ["1", "100"] {
        assert_eq!(build_transformation(&lines).run_with(&["--batch-rows", batch_rows]).get_rows("work"), &expected);
    }
    build_transformation(&[("Number", "IF([id] = 2; 5)")]).run().assert_failed("work", "the result is of type Boolean");
}

#[test]
fn formulas_use_the_patterns_of_the_locale() {
    let lines = [("String", r#"DATEVALUE("05.01.2024") & " " & DOLLAR("1.234,5") & " " & MONTH("2/13/24")"#)];
    let transformation =
        Ktr::new().number_sequence("in", 1, "").step("work", "Formula", &build_lines(&lines)).hops(&["in", "work"]);
    let mut command = transformation.build_command("run");
    command.env("LC_ALL", "de_DE.UTF-8");
    let output = RunOutput::from_command(command, &[]);
    assert_eq!(output.get_rows("work")[0].as_array().unwrap().last().unwrap(), "Freitag, 5. Januar 2024 1.234,50 € 2");
}

#[test]
fn java_fails_where_the_jdk_throws() {
    let cases = [
        (r#"String.format("%d", price)"#, "%d does not apply to a Double"),
        (r#"String.format("%-d", qty)"#, "format specifier is not valid"),
        (r#"String.format("%s %s", qty)"#, "there is no value for %s"),
        (r#""" + Double.parseDouble("inf")"#, "is not a valid number of this type"),
        (r#"java.net.URLDecoder.decode("100%", "UTF-8")"#, "two hexadecimal digits"),
        (
            r#""" + java.math.BigDecimal.ONE.divide(new java.math.BigDecimal(3))"#,
            "the quotient is a non-terminating decimal",
        ),
    ];
    for (expression, cause) in cases {
        run_expressions("Janino", &[("String", expression)]).assert_failed("work", cause);
    }
}

#[test]
fn java_follows_java_typing_rules() {
    assert_results(
        "Janino",
        &[
            ("Integer", "2147483647 + 1", json!(-2147483648i64)),
            ("Number", "qty > 0 ? 1 : price", json!(1.0)),
            ("String", r#"1 + 2 + "x" + 1 + (char) ('a' + 1) + 1e10 /* note */"#, json!("3x1b1.0E10")),
            ("Integer", "(int) -price >> 1 | 0x0", json!(-5)),
            ("Integer", r#"name.split(",").length * 10 + name.split(",", -1).length"#, json!(24)),
            ("String", r#"name.replaceFirst("(\\w),", "$1\u00e9")"#, json!("aéb,,")),
            ("String", r#"String.format("%06d|%-3s|%.2f", -qty, "x", price)"#, json!("-01000|x  |10.50")),
            ("String", "new java.math.BigDecimal(0.5).movePointRight(2).toString()", json!("50")),
            ("String", r#"new java.text.DecimalFormat("0.00").format(price)"#, json!("10.50")),
            ("Boolean", "qty.equals(1000)", json!(false)),
            ("String", "none + none + qty", json!("nullnull1000")),
        ],
    );
    run_expressions("Janino", &[("Integer", "null"), ("Boolean", "r0 == 0")]).assert_failed("work", "found null");
    run_expressions("Janino", &[("String", "none.trim()")])
        .assert_failed("work", "trim: the method does not apply to null");
}

#[test]
fn java_compares_values_and_not_objects() {
    assert_results("Janino", &[("Boolean", r#"name == "a,b,," && qty == Long.valueOf(1000)"#, json!(true))]);
}

#[test]
fn an_unsupported_feature_is_rejected_by_name() {
    let output = run_expressions("Formula", &[("String", "IF(TRUE(); 1; Vlookup(1))")]);
    assert_eq!(output.recording["status"], "unsupported", "{}", output.log);
    assert!(output.log.contains("VLOOKUP"), "{}", output.log);
}

#[test]
fn an_expression_with_no_native_version_needs_the_jvm() {
    for source in [
        "new java.io.File(name)",
        "name.getClass()",
        r#"String.format("%a", price)"#,
        "new java.util.Date(name.trim())",
        "(short) qty.intValue()",
        "(java.util.Date) day",
    ] {
        assert!(java::needs_jvm(source), "{source}");
    }
    assert!(!java::needs_jvm("(qty) + (long) price.doubleValue()") && !java::needs_jvm("1 +"));
}

#[test]
fn a_syntax_error_has_a_position() {
    assert!(matches!(formula::parse("1 +\n IF(1, 2)"), Err(ParseError::Syntax { line: 2, column: 6, .. })));
    let sample = r#"(long) a.b["é\n\u00e9\101"] ? 'c' : /* x */ new java.util.Date(0x1L) + IF([é];"""";1e-3%)"#;
    for (split_offset, _) in sample.char_indices() {
        for part in [&sample[..split_offset], &sample[split_offset..]] {
            let problems = [java::parse(part).err(), formula::parse(part).err()];
            assert!(problems.iter().flatten().all(|problem| !problem.to_string().is_empty()));
        }
    }
}

#[test]
fn nesting_has_a_limit_and_length_has_none() {
    let build_nested_call = |call: &str, depth| format!("{}1{}", call.repeat(depth), ")".repeat(depth));
    assert_results("Formula", &[("Integer", &build_nested_call("IF(TRUE();", MAX_NESTING - 1), json!(1))]);
    assert_results("Formula", &[("Integer", &build_nested_call("MAX(", MAX_NESTING - 1), json!(1))]);
    let sum = vec!["1"; 5000].join("+");
    assert_results(
        "Janino",
        &[("Integer", &build_nested_call("Math.abs(", MAX_NESTING - 1), json!(1)), ("Integer", &sum, json!(5000))],
    );
    run_expressions("Formula", &[("Integer", &build_nested_call("(", 100_000))])
        .assert_failed("work", "nested more than");
    run_expressions("Janino", &[("Integer", &format!("qty{}", ".intValue()".repeat(MAX_NESTING)))])
        .assert_failed("work", "nested more");
}
