use samovar_shared::xml::escape_text;
use serde_json::json;

use super::build_fields;
use crate::kettle::Ktr;

fn build_reader(document: impl AsRef<[u8]>, loop_path: &str, paths: &[&str], settings: &str) -> Ktr {
    let paths: Vec<_> =
        paths.iter().map(|path| format!("<xpath>{}</xpath><repeat>N</repeat>{settings}", escape_text(path))).collect();
    let fields =
        build_fields(&["a", "b", "c", "d"].into_iter().zip(paths.iter().map(String::as_str)).collect::<Vec<_>>());
    let step_settings = format!("<file><name>in.xml</name></file><loopxpath>{loop_path}</loopxpath>{fields}{settings}");
    Ktr::new()
        .file("in.xml", document)
        .step("read", "getXMLData", &step_settings)
        .step("next", "Dummy", "")
        .hops(&["read", "next"])
}

fn build_writer(names: &[&str], rows: &[&[&str]], settings: &str) -> Ktr {
    let elements = "<xml_main_element>r</xml_main_element><xml_repeat_element>i</xml_repeat_element>";
    let step_settings = format!("<file><name>out</name><extention>xml</extention></file>{elements}{settings}");
    Ktr::new().grid("rows", names, rows).step("write", "XMLOutput", &step_settings).hops(&["rows", "write"])
}

#[test]
fn text_is_intact_across_emoji_and_references() {
    let document =
        r#"<!DOCTYPE r SYSTEM "missing.dtd" [<!ENTITY co "Acme &amp; Co">]><r k="&co;">张伟 🍵 &#233; &co;</r>"#;
    let output = build_reader(document, "/r", &["text()", "@k"], "").run();
    assert_eq!(output.get_rows("read"), &json!([["张伟 🍵 é Acme & Co", "Acme & Co"]]));
}

#[test]
fn a_position_predicate_after_a_descendant_step_counts_siblings() {
    let output =
        build_reader("<r><g><v>1</v><v>2</v></g><g><v>3</v></g></r>", "//v[1]", &[".", "count(../v) div 4"], "").run();
    assert_eq!(output.get_rows("read"), &json!([["1", "0.5"], ["3", "0.25"]]));
}

#[test]
fn a_decimal_comma_is_not_skipped() {
    build_reader("<r>1234,5</r>", "/r", &["."], "<type>Number</type>")
        .run()
        .assert_failed("read", "at an invalid grouping position");
}

#[test]
fn a_token_stays_one_string() {
    let document = r#"<r><i k="O'Neil"/><name k="x">no</name><name k="O'Neil">yes</name></r>"#;
    let output = build_reader(document, "/r/i", &["@k", "../name[@k=@_a-]"], "<usetoken>Y</usetoken>").run();
    assert_eq!(output.get_rows("read"), &json!([["O'Neil", "yes"]]));
}

#[test]
fn a_fragment_declares_the_namespaces_that_it_uses() {
    let document = r#"<r xmlns:o="urn:o"><o:i a="&quot;"><![CDATA[<]]><e/></o:i></r>"#;
    let output = build_reader(document, "/r/o:i", &[".", "@a"], "<result_type>singlenode</result_type>").run();
    assert_eq!(
        output.get_rows("read"),
        &json!([[r#"<o:i xmlns:o="urn:o" a="&quot;"><![CDATA[<]]><e/></o:i>"#, r#"a="&quot;""#]])
    );
}

#[test]
fn pruning_produces_the_same_rows_as_a_full_parse() {
    let format_order = |n: usize| format!("<o:order id='{n}'><line>{n}a</line><line>{n}b</line></o:order>\n");
    let orders: String = (0..3000).map(format_order).collect();
    let document = format!("<shop xmlns:o='urn:o'><head><day>1</day></head><all>{orders}</all></shop>");
    let paths = [".", "../@id", "/shop/head/day", "namespace-uri(..)"];
    let read_rows =
        |settings| build_reader(&document, "/shop/all/o:order/line", &paths, settings).run().get_rows("read").clone();
    let pruned = read_rows("<prunePath>/shop/all/order</prunePath>");
    assert_eq!(pruned[5999], json!(["2999b", "2999", "1", "urn:o"]));
    assert_eq!(pruned, read_rows(""));
}

#[test]
fn bad_documents_fail_with_their_cause() {
    let entity_bomb = (1..9).map(|n| format!("<!ENTITY e{n} \"{}\">", format!("&e{};", n - 1).repeat(10)));
    let entity_bomb =
        format!("<!DOCTYPE r [<!ENTITY e0 \"0123456789\">{}]><r>&e8;</r>", entity_bomb.collect::<String>());
    let deeply_nested = "<r>".repeat(501);
    let cases: [(&[u8], &str); 7] = [
        (b"<!DOCTYPE r [<!ENTITY x SYSTEM 'in.xml'>]><r>&x;</r>", "external entities are not read"),
        (entity_bomb.as_bytes(), "limit of 64 MB"),
        (deeply_nested.as_bytes(), "limit of 500 levels"),
        (b"<r>\n<i>", "in.xml: line 2: invalid XML: unexpected end of input"),
        (b"<r/><r/>", "second root"),
        (b"<r>caf\xe9</r>", "not valid UTF-8"),
        (b"{\"r\": 1}", "outside any tag"),
    ];
    for (document, cause) in cases {
        build_reader(document, "/r", &["."], "").run().assert_failed("read", cause);
    }
}

#[test]
fn a_document_at_the_depth_limit_is_parsed() {
    let document = format!("{}x{}", "<r>".repeat(500), "</r>".repeat(500));
    let output = build_reader(&document, "/r", &["."], "<result_type>singlenode</result_type>").run();
    assert_eq!(output.get_rows("read"), &json!([[document]]));
}

#[test]
fn the_stream_reads_documents_from_a_field() {
    let output_field_settings = "<includeDataTypeNumericField>Y</includeDataTypeNumericField><includeXmlDataValueField>Y</includeXmlDataValueField>";
    let step_settings = format!(
        "<sourceFromInput>Y</sourceFromInput><sourceFieldName>x</sourceFieldName><nrRowsToSkip>2</nrRowsToSkip>{output_field_settings}"
    );
    let first = "<a>1 &lt; 2</a>";
    let second = "<b k='v'/>";
    let ktr = Ktr::new().grid("rows", &["x"], &[&[first], &[second]]).step("read", "XMLInputStream", &step_settings);
    let expected = json!([
        [first, 4, "1 < 2"],
        [first, 2, null],
        [first, 8, null],
        [second, 10, "v"],
        [second, 2, null],
        [second, 8, null]
    ]);
    assert_eq!(ktr.hops(&["rows", "read"]).run().get_rows("read"), &expected);
}

#[test]
fn output_writes_null_text_and_references() {
    let field_settings = build_fields(&[
        ("a", "<nullif>none</nullif>"),
        ("b", "<content_type>Attribute</content_type><nullif>-</nullif>"),
    ]);
    let ktr = build_writer(
        &["a", "b"],
        &[&["", ""], &["茶", "x\ty"]],
        &format!("<encoding>US-ASCII</encoding>{field_settings}"),
    );
    ktr.run().get_rows("write");
    let rows = "<i b=\"-\"><a>none</a></i>\n<i b=\"x&#9;y\"><a>&#33590;</a></i>";
    assert_eq!(ktr.read_file("out.xml"), format!("<?xml version=\"1.0\" encoding=\"US-ASCII\"?>\n<r>\n{rows}\n</r>\n"));
}

#[test]
fn output_that_would_be_malformed_preserves_the_old_file() {
    let ktr = build_writer(&["first name"], &[&["Ana"]], "").file("out.xml", "old");
    ktr.run().assert_failed("write", "field \"first name\" needs a valid XML name");
    assert_eq!(ktr.read_file("out.xml"), "old");
    let csv =
        format!("<filename>in.csv</filename><separator>,</separator>{}", build_fields(&[("a", "<type>String</type>")]));
    let ktr =
        build_writer(&["a"], &[], "").file("in.csv", "a\u{1}b\n").step("csv", "CsvInput", &csv).hops(&["csv", "write"]);
    ktr.run().assert_failed("write", "U+0001");
}

#[test]
fn join_inserts_each_fragment_under_its_key() {
    let run_join = |settings: &str| {
        let steps = "<targetXMLstep>target</targetXMLstep><targetXMLfield>x</targetXMLfield><sourceXMLstep>source</sourceXMLstep>\
            <sourceXMLfield>piece</sourceXMLfield><valueXMLfield>out</valueXMLfield><joinCompareField>k</joinCompareField>";
        let ktr = Ktr::new()
            .grid("target", &["x"], &[&[r#"<r><o k="a" b="1"/><o k="it's"/><none><e/></none></r>"#]])
            .grid(
                "source",
                &["k", "piece"],
                &[&["it's", "<?xml version='1.0'?><l>1</l>"], &["a", "<l>2</l>"], &["it's", "<l/>"]],
            )
            .step("join", "XMLJoin", &format!("{steps}{settings}"));
        ktr.hops(&["target", "join"]).hops(&["source", "join"]).run()
    };
    let by_key = "<targetXPath>//o[@k='?']</targetXPath><complexJoin>Y</complexJoin><omitNullValues>Y</omitNullValues>";
    let expected =
        r#"<?xml version="1.0" encoding="UTF-8"?><r><o b="1" k="a"><l>2</l></o><o k="it's"><l>1</l></o></r>"#;
    assert_eq!(run_join(by_key).get_rows("join")[0][1], expected);
    let plain = run_join("<targetXPath>//e</targetXPath><omitXMLHeader>Y</omitXMLHeader>");
    assert_eq!(
        plain.get_rows("join")[0][1],
        r#"<r><o b="1" k="a"/><o k="it's"/><none><e><l>1</l><l>2</l><l/></e></none></r>"#
    );
    run_join("<targetXPath>//x</targetXPath>").assert_failed("join", "matches no element");
}

#[test]
fn a_document_is_validated_against_a_schema_or_dtd_in_its_directory() {
    let schema = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r" type="xs:integer"/></xs:schema>"#;
    let run_validation = |document: &str| {
        let ktr = build_reader(document, "/r", &["text()"], "<validating>Y</validating>");
        ktr.file("rules/r.xsd", schema).file("r.dtd", "<!ELEMENT r (#PCDATA)>").run()
    };
    let build_document = |schema: &str, text: &str| {
        format!(
            r#"<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="{schema}">{text}</r>"#
        )
    };
    for valid in [&build_document("rules/r.xsd", "7"), r#"<!DOCTYPE r SYSTEM "r.dtd"><r>7</r>"#] {
        assert_eq!(run_validation(valid).get_rows("read"), &json!([["7"]]));
    }
    for (document, cause) in [
        (&*build_document("rules/r.xsd", "seven"), "is not valid"),
        ("<!DOCTYPE r [<!ELEMENT r EMPTY>]><r>7</r>", "is not valid"),
        ("<r>7</r>", "neither a DTD nor a schema"),
        (&build_document("../r.xsd", "7"), "is read only from"),
    ] {
        run_validation(document).assert_failed("read", cause);
    }
}

#[test]
fn streaming_produces_the_same_rows_as_a_full_parse() {
    let document = r#"<r><g id="1"><v k="a">1<v>x</v></v><w/></g><g id="2"><v xmlns="urn:other">2</v><v>3</v></g></r>"#;
    let paths = [".", "@k", "../@id", "count(.//v)"];
    // A predicate disables streaming, so the whole document is loaded.
    let [streamed, fully_parsed] =
        ["/r/g/v", "/r/g/v[true()]"].map(|path| build_reader(document, path, &paths, "").run());
    assert_eq!(streamed.get_rows("read"), &json!([["1x", "a", "1", "1"], ["3", "", "2", "0"]]));
    assert_eq!(streamed.get_rows("read"), fully_parsed.get_rows("read"));

    let truncated =
        build_reader("<r><v>1</v><v>2</v><v>", "/r/v", &["."], "").step("bad", "Dummy", "").on_error("read", "bad", "");
    let output = truncated.run_with(&["--batch-rows", "1"]);
    assert!(
        output.recording["status"] == "failed"
            && output.log.lines().any(|line| line.split_whitespace().take(3).eq(["next", "0", "0"])),
        "{}",
        output.log
    );
}

#[test]
fn paths_that_leave_the_loop_node_follow_its_ancestors() {
    let document = "<r><t>T</t><g><b>1</b><e>x</e><e>y</e></g><g><e>z</e><b>2</b></g><g><e>w</e></g></r>";
    let paths = ["../b", "concat(ancestor::g/b, ., /r/t)", "count(../e) + count(../../g)", "../e[last()]"];
    let expected =
        json!([["1", "1xT", "5", "y"], ["1", "1yT", "5", "y"], ["2", "2zT", "4", "z"], ["", "wT", "4", "w"]]);
    assert_eq!(build_reader(document, "//e", &paths, "").run().get_rows("read"), &expected);
}

#[test]
fn an_encoding_without_ascii_bytes_is_detected() {
    for name in ["UTF-16LE", "UTF-32BE", "IBM500"] {
        let document = format!("<?xml version='1.0' encoding='{name}'?><r>[é]</r>");
        let bytes = samovar_shared::value::Charset::from_name(name).unwrap().encode(&document);
        assert_eq!(build_reader(bytes, "/r", &["."], "").run().get_rows("read"), &json!([["[é]"]]), "{name}");
    }
}
