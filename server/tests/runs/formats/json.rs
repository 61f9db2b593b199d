use samovar_shared::xml::escape_text;
use serde_json::json;

use super::build_fields;
use crate::kettle::Ktr;

const ORDERS: &str = r#"{"orders": [
    {"id": 1, "tags": ["a", "b"], "total": 12.50, "by": {"name": "Ana"}},
    {"id": 2, "tags": [], "total": 1e2, "by": {"name": "Bo/b"}, "gift": true},
    {"id": 3, "tags": ["b"], "total": -3, "by": {}}], "least": 2}"#;

fn add_json_input(ktr: Ktr, name: &str, paths: &[&str], settings: &str) -> Ktr {
    let paths: Vec<_> =
        paths.iter().map(|path| format!("<path>{}</path><repeat>N</repeat>", escape_text(path))).collect();
    let fields = build_fields(&paths.iter().map(|path| ("v", path.as_str())).collect::<Vec<_>>());
    let file = "<file><name>in.json</name></file><ignoreMissingPath>Y</ignoreMissingPath>";
    ktr.step(name, "JsonInput", &format!("{settings}{file}{fields}"))
        .step(&format!("after {name}"), "Dummy", "")
        .hops(&[name, &format!("after {name}")])
}

fn build_reader(document: impl AsRef<[u8]>, paths: &[&str], settings: &str) -> Ktr {
    add_json_input(Ktr::new().file("in.json", document), "read", paths, settings)
}

#[test]
fn paths_match_as_their_dialect_specifies() {
    let cases: &[(&str, &[&str])] = &[
        ("$.orders[-1].id", &["3"]),
        ("orders[0,2].id", &["1", "3"]),
        ("$.['orders'][1:].id", &["2", "3"]),
        ("$.orders[:-1].total", &["12.5", "100.0"]),
        ("$..name", &["Ana", "Bo/b"]),
        ("$.orders[1].by", &[r#"{"name":"Bo\/b"}"#]),
        ("$.orders[0]['id','tags']", &[r#"{"id":1,"tags":["a","b"]}"#]),
        ("$.orders.length()", &["3"]),
        ("$.orders[?(@.gift)].id", &["2"]),
        ("$.orders[?(!@.gift && (@.id == 1 || @.total < 0))].id", &["1", "3"]),
        ("$.orders[?(@.id >= $.least)].id", &["2", "3"]),
        ("$.orders[?('b' in @.tags)].id", &["1", "3"]),
        ("$.orders[?(@.id nin [1, 3])].id", &["2"]),
        ("$.orders[?(@.tags size 2)].id", &["1"]),
        ("$.orders[?(@.tags empty true)].id", &["2"]),
        ("$..[?(@.name =~ /an./i)].name", &["Ana"]),
    ];
    let ktr = Ktr::new().file("in.json", ORDERS);
    let output = cases
        .iter()
        .enumerate()
        .fold(ktr, |ktr, (index, (path, _))| add_json_input(ktr, &index.to_string(), &[path], ""))
        .run();
    for (index, (path, values)) in cases.iter().enumerate() {
        let rows: Vec<_> = values.iter().map(|value| [value]).collect();
        assert_eq!(output.get_rows(&index.to_string()), &json!(rows), "{path}");
    }
}

#[test]
fn recursive_descent_keeps_the_keys_of_one_object_together() {
    let output = build_reader(r#"[{"a": 1}, {"b": 2}, {"a": 3, "b": 4}]"#, &["$..a", "$[*].b"], "").run();
    assert_eq!(output.get_rows("read"), &json!([["1", null], [null, "2"], ["3", "4"]]));
}

#[test]
fn lenient_json_is_parsed() {
    let output =
        build_reader("\u{feff}{a: 'it\\'s', b: [1,,2,], /* note */ c: word}", &["$.a", "$.b", "$.c"], "").run();
    assert_eq!(output.get_rows("read"), &json!([["it's", "[1,2]", "word"]]));
}

#[test]
fn an_empty_file_produces_no_row_or_fails() {
    assert_eq!(
        build_reader("", &["$.a"], "<IsIgnoreEmptyFile>Y</IsIgnoreEmptyFile>").run().get_rows("read"),
        &json!([])
    );
    build_reader("", &["$.a"], "").run().assert_failed("read", "in.json is empty");
}

#[test]
fn a_file_that_is_not_one_document_fails_with_its_cause() {
    let deeply_nested = "[".repeat(501);
    let cases: [(&[u8], &str); 5] = [
        (b"{\"a\": 1}\n{\"a\": 2}\n", "in.json: line 2, column 1: unexpected content after the end"),
        (b"{\"a\": [1, 2", "unexpected end of input"),
        (b"id,name", "invalid JSON"),
        (b"{\"a\": \"caf\xe9\"}", "E9 are not UTF-8 text; convert the file to UTF-8"),
        (deeply_nested.as_bytes(), "limit of 500 levels"),
    ];
    for (document, cause) in cases {
        build_reader(document, &["$.a"], "").run().assert_failed("read", cause);
    }
}

#[test]
fn a_document_at_the_depth_limit_is_parsed() {
    let document = format!("{}7{}", "{\"a\":".repeat(500), "}".repeat(500));
    assert_eq!(build_reader(&document, &["$"], "").run().get_rows("read"), &json!([[document]]));
    assert_eq!(build_reader(&document, &["$..[?(@.a == 7)].a"], "").run().get_rows("read"), &json!([["7"]]));
}

#[test]
fn unequal_counts_fail_even_around_a_path_with_no_match() {
    let output = build_reader(ORDERS, &["$.orders[:2].id", "$.no.such", "$.orders[*].id"], "").run();
    output.assert_failed("read", "$.orders[*].id matches 3 values but $.orders[:2].id matches 2");
}

#[test]
fn numbers_keep_their_value_and_repeat_and_limit_skip_bad_rows() {
    let document = r#"[{"n": 12.5, "k": 1}, {"n": "1.5", "k": 2}, {"n": 1234567890123456789.25}, {"n": 4}]"#;
    let field_settings = build_fields(&[
        ("n", "<path>$[*].n</path><type>BigNumber</type><decimal>,</decimal><group>.</group><format>#,##0.#</format>"),
        ("k", "<path>$[*].k</path><type>Integer</type><repeat>Y</repeat>"),
    ]);
    let source = "<IsInFields>Y</IsInFields><valueField>json</valueField><removeSourceField>Y</removeSourceField>";
    let ktr = Ktr::new()
        .grid("rows", &["json"], &[&[document]])
        .step(
            "read",
            "JsonInput",
            &format!("{source}{field_settings}<limit>2</limit><rownum>Y</rownum><rownum_field>row</rownum_field>"),
        )
        .step("bad", "Dummy", "")
        .hops(&["rows", "read"])
        .on_error("read", "bad", "");
    let output = ktr.run();
    assert_eq!(output.get_rows("read"), &json!([["12.5", 1, 1], ["1234567890123456789.25", 1, 2]]));
    assert!(
        output.get_rows("bad")[0][1].as_str().unwrap().starts_with("field \"n\", match 2: \"1.5\" has '.'"),
        "{}",
        output.get_rows("bad")
    );
}

#[test]
fn output_keeps_the_listed_order_of_keys() {
    let write_json = |settings: &str| {
        let field_settings = build_fields(&[("id", "<element>id</element>"), ("name", "<element>name</element>")]);
        let file =
            "<operation_type>writetofile</operation_type><nrRowsInBloc>0</nrRowsInBloc><file><name>out</name></file>";
        let ktr = Ktr::new()
            .grid("rows", &["id:Integer", "name"], &[&["1", "Ana"], &["2", ""]])
            .step("write", "JsonOutput", &format!("{file}<jsonBloc>data</jsonBloc>{field_settings}{settings}"))
            .hops(&["rows", "write"]);
        ktr.run_with(&["--batch-rows", "1"]).get_rows("write");
        ktr.read_file("out")
    };
    assert_eq!(write_json(""), r#"{"data":[{"id":1,"name":"Ana"},{"id":2,"name":null}]}"#);
    let compatibility_output = write_json("<compatibility_mode>Y</compatibility_mode>");
    assert_eq!(compatibility_output, r#"{"data":[{"id":1},{"name":"Ana"},{"id":2},{"name":null}]}"#);
}

#[test]
fn filters_compare_as_jayway_does() {
    let document = r#"[{"id": "a", "n": 5, "tags": ["x", "y"], "m": {"p": 1, "q": 2}, "ok": true, "v": [1, 2.5]},
        {"id": "b", "n": "5.0", "tags": ["y"], "m": {"q": 2, "p": 1}, "ok": null}, {"id": "c", "n": "7", "tags": []}]"#;
    let cases = [
        ("@.n < 10", "a"),
        ("@.n >= '6'", "c"),
        ("@.n == 5", "a"),
        ("@.n == '5.0'", "ab"),
        ("@.n == 7", "c"),
        ("@.n !== 7", "abc"),
        ("@.tags[*] contains 'y'", "ab"),
        ("@.tags[*] size 2", "a"),
        ("@.tags == ['y']", "b"),
        ("@.tags == []", "c"),
        ("@.tags subsetof ['y', 'z']", "bc"),
        ("@.tags anyof ['x']", "a"),
        ("@.tags noneof ['x']", "bc"),
        ("@.m == $[0].m", "ab"),
        ("@.ok =~ /true/", "a"),
        ("@.ok == null", "bc"),
        ("@.m.p != null", "abc"),
        ("@.v.sum() == 3.5", "a"),
        ("@.tags[?(@ == 'x')]", "abc"),
        ("@.tags[?(@ == 'x')] empty false", "a"),
    ];
    let ktr = cases.iter().fold(Ktr::new().file("in.json", document), |ktr, (filter, _)| {
        add_json_input(ktr, &encode_hex_name(filter), &[&format!("$[?({filter})].id")], "")
    });
    let output = ktr.run();
    for (filter, ids) in cases {
        let expected: Vec<_> = ids.chars().map(|id| [id]).collect();
        assert_eq!(output.get_rows(&encode_hex_name(filter)), &json!(expected), "{filter}");
    }
}

fn encode_hex_name(text: &str) -> String {
    text.bytes().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn input_that_json_smart_accepts_is_parsed() {
    let document =
        b"{\"a\": \"x\ny \\ud83c\\udf75 \\ude00 \\x41\", b key: 2024-01-31 10:00 , \"c\": [007, 1., NaN, {} {}],
        \"unread\": \"caf\xe9\"};\0";
    let output = build_reader(document, &["$.a", "$['b key']", "$.c"], "").run();
    assert_eq!(output.get_rows("read"), &json!([["x\ny 🍵 \u{fffd} A", "2024-01-31 10:00", r#"[7,1.0,"NaN",{},{}]"#]]));
    build_reader(r#"{"a": 1 "b": 2}"#, &["$.a"], "")
        .run()
        .assert_failed("read", "column 9: invalid JSON: expected a comma");
}

#[test]
fn output_escapes_unmappable_characters() {
    let settings = format!(
        "<operation_type>writetofile</operation_type><nrRowsInBloc>0</nrRowsInBloc><jsonBloc>data</jsonBloc>\
         <encoding>US-ASCII</encoding><file><name>out</name></file>{}",
        build_fields(&[("a", "<element>a</element>")])
    );
    let ktr =
        Ktr::new().grid("rows", &["a"], &[&["é🍵"]]).step("write", "JsonOutput", &settings).hops(&["rows", "write"]);
    ktr.run().get_rows("write");
    assert_eq!(ktr.read_file("out"), r#"{"data":[{"a":"\u00E9\uD83C\uDF75"}]}"#);
}
