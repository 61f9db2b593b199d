use serde_json::{Value as Json, json};

use crate::kettle::{Ktr, RunOutput};

/// Converts `a=1;b=2` to XML elements.
fn build_tags(pairs: &str) -> String {
    pairs
        .split(';')
        .filter_map(|pair| pair.split_once('='))
        .map(|(tag, text)| format!("<{tag}>{text}</{tag}>"))
        .collect()
}

fn build_fields(rows: &[&str]) -> String {
    format!(
        "<fields>{}</fields>",
        rows.iter().map(|row| format!("<field>{}</field>", build_tags(row))).collect::<String>()
    )
}

/// Returns a transformation in which a Data grid feeds the step under test.
fn build_single_step(fields: &[&str], rows: &[&[&str]], kind: &str, settings: &str) -> Ktr {
    Ktr::new().grid("in", fields, rows).step("step", kind, settings).hops(&["in", "step"])
}

/// Returns the last field of each row.
#[track_caller]
fn get_results(output: &RunOutput) -> Json {
    output
        .get_rows("step")
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row.as_array().unwrap().last().unwrap().clone())
        .collect()
}

/// Returns a transformation with a Calculator whose arguments are the grid's fields, in order.
fn build_calculator(function: &str, kind: &str, arguments: &[&str], rows: &[&[&str]]) -> Ktr {
    let names = arguments.iter().zip(["a", "b", "c"]).map(|(field, tag)| format!(";field_{tag}={}", &field[..1]));
    let line = build_tags(&format!(
        "field_name=r;calc_type={function};value_type={kind};conversion_mask={}",
        names.collect::<String>()
    ));
    build_single_step(arguments, rows, "Calculator", &format!("<calculation>{line}</calculation>"))
}

#[track_caller]
fn calculate_value(function: &str, kind: &str, arguments: &[&str], row: &[&str]) -> Json {
    get_results(&build_calculator(function, kind, arguments, &[row]).run())[0].clone()
}

fn with_variables(ktr: Ktr, properties: &str) -> Ktr {
    ktr.file(".kettle/kettle.properties", properties)
}

#[test]
fn an_invalid_timestamp_or_integer_is_rejected() {
    for (metadata_change, valid, invalid) in [
        ("type=Timestamp;conversion_mask=dd/MM/yyyy", "05/03/2024", ["never", "2024-02-30 07:08:09"]),
        ("type=Integer", "9223372036854775807", ["9223372036854775808", "1E30"]),
    ] {
        let settings = format!("<fields><meta><name>x</name>{}</meta></fields>", build_tags(metadata_change));
        let ktr = build_single_step(&["x"], &[&[valid], &[invalid[0]], &[invalid[1]]], "SelectValues", &settings);
        let output = ktr.step("bad", "Dummy", "").on_error("step", "bad", "").run();
        assert_eq!(output.get_rows("step").as_array().unwrap().len(), 1);
        assert_eq!([&output.get_rows("bad")[0][0], &output.get_rows("bad")[1][0]], invalid);
    }
}

#[test]
fn lazy_text_is_validated_only_where_select_values_converts_it() {
    let csv = format!(
        "{}{}",
        build_tags("filename=in.csv;separator=,;lazy_conversion=Y"),
        build_fields(&["name=n;type=Date;format=yyyy-MM-dd"])
    );
    let run_select_values = |settings: &str| {
        let ktr = Ktr::new().file("in.csv", "2024-1-2\nx\n").step("in", "CsvInput", &csv).step(
            "step",
            "SelectValues",
            settings,
        );
        let output_settings = build_tags("separator=,;format=UNIX") + "<file><name>out</name></file>";
        let ktr =
            ktr.step("out", "TextFileOutput", &output_settings).hops(&["in", "step", "out"]).step("bad", "Dummy", "");
        let ktr = ktr.on_error("step", "bad", "");
        assert!(ktr.build_command("run").status().unwrap().success());
        ktr.read_file("out")
    };
    assert_eq!(run_select_values(&build_fields(&["name=n;rename=m"])), "2024-1-2\nx\n");
    assert_eq!(
        run_select_values("<fields><meta><name>n</name><conversion_mask>yy</conversion_mask></meta></fields>"),
        "24\n"
    );
}

#[test]
fn each_constant_is_parsed_independently_and_keeps_its_symbols() {
    let constants = build_fields(&[
        "name=a;type=Number;decimal=,;group=.;nullif=1,5",
        "name=b;type=Number;nullif=2.5",
        "name=c;type=Boolean;nullif=yes",
    ]);
    let as_text = "<fields><meta><name>a</name><type>String</type></meta></fields>";
    let ktr = build_single_step(&[], &[&[]], "Constant", &constants)
        .step("text", "SelectValues", as_text)
        .hops(&["step", "text"]);
    assert_eq!(ktr.run().get_rows("text"), &json!([["1,5", 2.5, true]]));
    let invalid = build_single_step(&[], &[&[]], "Constant", &build_fields(&["name=a;type=Number;nullif=12abc"]));
    invalid.run().assert_failed("step", r#""12abc" is not a Number"#);
}

#[test]
fn adding_to_a_null_date_returns_null() {
    for unit in ["MONTHS", "DAYS", "HOURS", "MINUTES", "SECONDS"] {
        assert_eq!(calculate_value(&format!("ADD_{unit}"), "Date", &["a:Date", "b:Integer"], &["", "1"]), Json::Null);
    }
}

#[test]
fn removing_the_time_returns_the_first_instant_of_the_day() {
    let midnight = calculate_value("REMOVE_TIME_FROM_DATE", "Date", &["a:Timestamp"], &["2024-03-05 07:08:09.5"]);
    assert_eq!(midnight, "2024-03-05T00:00:00.000");
    let ktr = build_calculator("REMOVE_TIME_FROM_DATE", "Date", &["a:Date:yyyy-MM-dd HH"], &[&["2018-11-04 12"]]);
    assert_eq!(
        get_results(&with_variables(ktr, "user.timezone=America/Sao_Paulo").run())[0],
        "2018-11-04T01:00:00.000"
    );
}

#[test]
fn arithmetic_is_exact_where_kettle_is_incorrect() {
    assert_eq!(calculate_value("COMBINATION_2", "Integer", &["a:Integer", "b:Integer"], &["3", "4"]), 5);
    for (function, expected) in
        [("ROUND_1", "12345678901234567891"), ("CEIL", "12345678901234567891"), ("FLOOR", "12345678901234567890")]
    {
        assert_eq!(calculate_value(function, "BigNumber", &["a:BigNumber"], &["12345678901234567890.5"]), expected);
    }
    assert_eq!(calculate_value("ABS", "Integer", &["a:Integer"], &["-9007199254740993"]), 9_007_199_254_740_993_i64);
    assert_eq!(calculate_value("ADD3", "Boolean", &["a:Boolean", "b:Boolean", "c:Boolean"], &["N", "N", "Y"]), true);
    assert_eq!(calculate_value("ADD", "Number", &["a:Number", "b"], &["1.5", "2"]), 3.5);
}

#[test]
fn integer_overflow_fails_and_a_null_operand_returns_null() {
    let arguments = ["a:Integer", "b:Integer"];
    build_calculator("ADD", "Integer", &arguments, &[&["9223372036854775807", "1"]])
        .run()
        .assert_failed("step", "too large");
    assert_eq!(calculate_value("DIVIDE", "Integer", &arguments, &["1", ""]), Json::Null);
}

#[test]
fn variables_set_the_division_precision() {
    let ktr = build_calculator("DIVIDE", "BigNumber", &["a:BigNumber", "b:BigNumber"], &[&["2", "3"], &["1", "4"]]);
    let limits = "KETTLE_BIGDECIMAL_DIVISION_PRECISION=5\nKETTLE_BIGDECIMAL_DIVISION_ROUNDING_MODE=DOWN";
    assert_eq!(get_results(&with_variables(ktr, limits).run()), json!(["0.66666", "0.25"]));
}

#[test]
fn file_functions_read_the_file_named_by_field_a() {
    for (function, expected_for_abc, expected_for_missing) in [
        ("MD5", json!("900150983cd24fb0d6963f7d28e17f72"), Json::Null),
        ("SHA1", json!("a9993e364706816aba3e25717850c26c9cd0d89d"), Json::Null),
        ("CRC32", json!(0x3524_41c2), json!(0)),
        ("ADLER32", json!(0x024d_0127), json!(0)),
        ("LOAD_FILE_CONTENT_BINARY", json!("616263"), Json::Null),
        ("GET_FILE_ENCODING", json!("US-ASCII"), Json::Null),
        ("CHECK_XML_FILE_WELL_FORMED", json!(false), json!(false)),
    ] {
        let ktr = build_calculator(function, "None", &["a"], &[&["abc.txt"], &["missing.txt"]]).file("abc.txt", "abc");
        assert_eq!(get_results(&ktr.run()), json!([expected_for_abc, expected_for_missing]), "{function}");
    }
}

#[test]
fn an_emoji_is_escaped_as_one_reference() {
    assert_eq!(calculate_value("MASK_XML", "String", &["a"], &["🚀"]), "&#128640;");
    assert_eq!(calculate_value("ESCAPE_HTML", "String", &["a"], &["é🚀"]), "&eacute;&#128640;");
    assert_eq!(calculate_value("UNESCAPE_XML", "String", &["a"], &["&#128640;&#55357;&#56960;"]), "🚀🚀");
}

#[test]
fn string_cut_never_splits_a_surrogate_pair() {
    let cuts = build_fields(&[
        "in_stream_name=s;out_stream_name=a;cut_from=0;cut_to=2",
        "in_stream_name=s;out_stream_name=b;cut_from=2;cut_to=9",
    ]);
    assert_eq!(
        build_single_step(&["s"], &[&["a🚀b"]], "StringCut", &cuts).run().get_rows("step"),
        &json!([["a🚀b", "a🚀", "b"]])
    );
}

#[test]
fn a_literal_replacement_may_be_a_dollar_sign() {
    let run_replace = |regex: &str| {
        let line = format!("in_stream_name=s;replace_string=USD;replace_by_string=$;use_regex={regex}");
        build_single_step(&["s"], &[&["5 USD"]], "ReplaceString", &build_fields(&[&line])).run()
    };
    assert_eq!(get_results(&run_replace("no")), json!(["5 $"]));
    run_replace("Y").assert_failed("step", r"write \$ for a dollar sign");
}

#[test]
fn splitting_null_by_id_returns_the_defaults() {
    let parts = build_fields(&["name=a;type=Integer;id=a:;idrem=Y;ifnull=7", "name=b;type=String;id=b:"]);
    let ktr = build_single_step(
        &["s"],
        &[&[""], &["b:x,a:1"]],
        "FieldSplitter",
        &(build_tags("splitfield=s;delimiter=,") + &parts),
    );
    assert_eq!(ktr.run().get_rows("step"), &json!([[7, null], [1, "b:x"]]));
}

#[test]
fn an_enclosure_that_is_not_closed_loses_no_text() {
    let settings = build_tags("splitfield=s;delimiter=,;enclosure='")
        + &build_fields(&["name=a;type=String", "name=b;type=String", "name=c;type=String"]);
    let output = build_single_step(&["s"], &[&["1,O'Neil,x"]], "FieldSplitter", &settings).run();
    assert_eq!(output.get_rows("step"), &json!([["1", "O'Neil", "x"]]));
}

#[test]
fn a_blank_source_and_target_map_null_to_null() {
    let settings =
        build_tags("field_to_use=s;non_match_default=other") + &build_fields(&["source_value=;target_value="]);
    assert_eq!(
        get_results(&build_single_step(&["s"], &[&[""], &["x"]], "ValueMapper", &settings).run()),
        json!([null, "other"])
    );
}

#[test]
fn number_range_fails_on_a_missing_field() {
    let ktr =
        build_single_step(&["n:Number"], &[&["1"]], "NumberRange", &build_tags("inputField=other;outputField=range"));
    ktr.run().assert_failed("step", r#"no field named "other""#);
}

#[test]
fn compatibility_mode_returns_the_correct_digest_and_warns() {
    let settings = build_tags("checksumtype=MD5;resultfieldName=sum;resultType=hexadecimal");
    let output = build_single_step(&["s"], &[&["abc"]], "CheckSum", &settings).run();
    assert_eq!(get_results(&output), json!(["900150983cd24fb0d6963f7d28e17f72"]));
    assert!(output.log.contains("checksums that Kettle stored will differ"), "{}", output.log);
}

#[test]
fn validations_that_share_a_source_step_each_use_their_own_field() {
    let build_rule = |name: &str| {
        let rule = build_tags(&format!("name={name};is_sourcing_values=Y;sourcing_step=allowed;sourcing_field={name}"));
        format!("<validator_field>{rule}</validator_field>")
    };
    let ktr =
        build_single_step(&["a", "b"], &[&["x", "y"], &["x", "x"]], "Validator", &(build_rule("a") + &build_rule("b")));
    let ktr = ktr.grid("allowed", &["a", "b"], &[&["x", "y"]]).hops(&["allowed", "step"]);
    assert_eq!(ktr.step("bad", "Dummy", "").on_error("step", "bad", "").run().get_rows("step"), &json!([["x", "y"]]));
}

#[test]
fn concat_fields_can_add_header_and_closing_rows() {
    let settings = build_tags("separator=-;header=Y;footer=Y;endedLine=end")
        + "<ConcatFields><targetFieldName>j</targetFieldName></ConcatFields>";
    let output = build_single_step(&["a", "b"], &[&["1", "2"]], "ConcatFields", &settings).run();
    assert_eq!(get_results(&output), json!(["a-b", "1-2", "a-b", "end"]));
}

#[test]
fn a_timestamp_is_read_in_the_zone_of_its_field() {
    let build_metadata_change = |kind: &str| {
        let line =
            format!("name=t;type={kind};conversion_mask=yyyy-MM-dd HH:mm:ss;date_format_timezone=America/Chicago");
        format!("<fields><meta>{}</meta></fields>", build_tags(&line))
    };
    let ktr =
        build_single_step(&["t"], &[&["2024-08-19 10:00:00"]], "SelectValues", &build_metadata_change("Timestamp"));
    let ktr = ktr.file(".kettle/kettle.properties", "user.timezone=UTC").step(
        "text",
        "SelectValues",
        &build_metadata_change("String"),
    );
    assert_eq!(ktr.hops(&["step", "text"]).run().get_rows("text"), &json!([["2024-08-19 10:00:00"]]));
}

#[test]
fn concat_fields_overwrites_an_input_field_of_the_same_name_if_it_is_a_string() {
    let settings = "<separator>-</separator><header>Y</header>\
                    <ConcatFields><targetFieldName>A</targetFieldName></ConcatFields>";
    let output = build_single_step(&["a", "b"], &[&["1", "2"]], "ConcatFields", settings).run();
    assert_eq!(output.get_rows("step"), &json!([["a-b", null, null], ["1-2", "2", null]]));
    let output = build_single_step(&["a:Integer"], &[&["1"]], "ConcatFields", settings).run();
    output.assert_failed("step", "is an input field of type Integer");
}

#[test]
fn metaphones_read_an_early_ch_as_commons_codec_does() {
    let run_encoding =
        |function, words: &[&[&str]]| get_results(&build_calculator(function, "String", &["a"], words).run());
    assert_eq!(run_encoding("METAPHONE", &[&["cha"], &["chris"]]), json!(["K", "XRS"]));
    assert_eq!(run_encoding("DOUBLE_METAPHONE", &[&["cht"], &["echt"], &["chair"]]), json!(["KT", "AKT", "XR"]));
}
