//! Java's encodings on input and output. The expected bytes are those of Java 17's `String.getBytes`.

use std::fs;

use samovar_shared::value::Charset;
use serde_json::json;

use super::*;
use crate::job_file::Kjb;

fn build_encoding_setting(name: &str) -> String {
    format!("<encoding>{name}</encoding>")
}

/// Each sample is an encoding's name, a text, and the encoded bytes of that text followed by `,1` and LF.
const SAMPLES: [(&str, &str, &[u8]); 12] = [
    ("Cp437", "é░", b"\x82\xb0,1\n"),
    ("ibm-858", "€ø", b"\xd5\x9b,1\n"),
    ("IBM037", "[é", b"\xba\x51\x6b\xf1\x15"),
    ("cp1047", "[é", b"\xad\x51\x6b\xf1\x15"),
    ("IBM01141", "€ä", b"\x9f\xc0\x6b\xf1\x15"),
    ("MacRoman", "é", b"\x8e,1\n"),
    ("x-MacCentralEurope", "Ł", b"\xfc,1\n"),
    ("SJIS", "〜", b"\x81\x60,1\n"),
    ("MS932", "～", b"\x81\x60,1\n"),
    ("UnicodeLittle", "é", b"\xff\xfe\xe9\0,\x001\0\n\0"),
    ("UTF_32", "🍵", b"\0\x01\xf3\x75\0\0\0,\0\0\x001\0\0\0\n"),
    ("X-UTF-32LE-BOM", "é", b"\xff\xfe\0\0\xe9\0\0\0,\0\0\x001\0\0\0\n\0\0\0"),
];

#[test]
fn java_encodings_are_read_and_written() {
    for (name, value, line) in SAMPLES {
        let bom = Charset::from_name(name).unwrap().split_bom().0;
        let content = [bom, &line[bom.len()..].repeat(30)].concat();
        let ktr = add_text_output(
            build_csv_input(&content, &["a", "b:Integer:0"], &build_encoding_setting(name)),
            &build_encoding_setting(name),
            "",
        );
        assert_eq!(
            ktr.run_with(&["--batch-rows", "1"]).get_rows("read"),
            &Json::from(vec![json!([value, 1]); 30]),
            "{name}"
        );
        assert_eq!(fs::read(ktr.resolve_path("out.txt")).unwrap(), content, "{name}");
    }
}

#[test]
fn fixed_input_finds_ebcdic_line_ends() {
    let columns = build_fields(&["a:String::<width>1</width>", "b:Integer::<width>1</width>"]);
    let settings =
        format!("<filename>in</filename><line_feed>Y</line_feed>{}{columns}", build_encoding_setting("Cp500"));
    let ktr = Ktr::new().file("in", b"\xc1\xf1\x0d\x25\xc2\xf2\x15").step("read", "FixedInput", &settings);
    assert_eq!(read_rows(&ktr), json!([["A", 1], ["B", 2]]));
}

#[test]
fn malformed_bytes_fail_only_where_they_are_read() {
    let content = b"id,descri\xe7\xe3o\n1,caf\xe9\n2,b\n";
    assert_eq!(read_rows(&build_csv_input(content, &["id"], HEADER)), json!([["1"], ["2"]]));
    assert_eq!(read_rows(&build_text_input(content, &["id"], HEADER)), json!([["1"], ["2"]]));
    assert_fails(
        &build_text_input(content, &["id", "note"], HEADER),
        "in.csv, line 2, field \"note\": the bytes E9 are not UTF-8",
    );
    let footer = "<footer>Y</footer><nr_footerlines>1</nr_footerlines>";
    assert_eq!(read_rows(&build_text_input(b"a\nfin\xe9\n", &["id"], footer)), json!([["a"]]));
    for unit in ["Characters", "Bytes"] {
        let settings = format!(
            "<file><name>in.csv</name><type>Fixed</type></file><length>{unit}</length>{}",
            build_encoding_setting("UTF-8")
        );
        let column = "b:String::<position>2</position><length>1</length>";
        assert_eq!(read_rows(&build_text_input(b"\xe9\xa9x\n", &[column], &settings)), json!([["x"]]), "{unit}");
        assert_fails(
            &build_text_input(b"ab\xe9\n", &[column], &settings),
            "line 1, field \"b\": the bytes E9 are not UTF-8",
        );
    }
}

#[test]
fn an_unmappable_character_is_logged_once_for_each_field() {
    let ktr = add_text_output(
        build_csv_input("ok,Łódź\nok,5€\n", &["a", "city"], ""),
        &build_encoding_setting("ISO-8859-1"),
        "",
    );
    let log = ktr.run_with(&["--batch-rows", "1"]).log;
    assert_eq!(fs::read(ktr.resolve_path("out.txt")).unwrap(), b"ok,?\xf3d?\nok,5?\n");
    assert!(log.contains("field \"city\": ISO-8859-1 has no 'Ł' (U+0141)"), "{log}");
    assert_eq!(log.matches("has no").count(), 1, "{log}");
}

#[test]
fn concat_fields_keeps_characters_that_its_encoding_lacks() {
    let target = "<ConcatFields><targetFieldName>joined</targetFieldName></ConcatFields><separator>-</separator>";
    for name in ["ISO-8859-1", "UTF-16"] {
        let ktr = build_csv_input("Łódź,5€\n", &["a", "b"], "")
            .step("concat", "ConcatFields", &format!("{target}{}", build_encoding_setting(name)))
            .hops(&["read", "concat"]);
        assert_eq!(ktr.run().get_rows("concat"), &json!([["Łódź", "5€", "Łódź-5€"]]), "{name}");
    }
}

fn build_property_input(content: &[u8], syntax: &str) -> Ktr {
    let columns = build_fields(&["k:String::<column>key</column>", "v:String::<column>value</column>"]);
    let settings = format!("<file_type>{syntax}</file_type><file><name>in</name></file>{columns}");
    Ktr::new().file("in", content).step("read", "PropertyInput", &settings)
}

#[test]
fn properties_are_latin1_or_utf8() {
    for content in [b"# D:\\upload\nCITY=S\xe3o\\", "CITY=São".as_bytes()] {
        assert_eq!(read_rows(&build_property_input(content, "property")), json!([["CITY", "São"]]));
        let directory = Ktr::new().file("v.properties", content);
        let job = Kjb::new()
            .entry(
                "set",
                "SET_VARIABLES",
                "<filename>v.properties</filename><file_variable_type>JVM</file_variable_type>",
            )
            .entry("write", "WRITE_TO_FILE", "<filename>out.txt</filename><content>${CITY}</content>");
        job.unconditional_hops(&["START", "set", "write"]).run(&directory);
        assert_eq!(directory.read_file("out.txt"), "São");
    }
}

#[test]
fn ini_files_follow_ini4j() {
    let content = b"; \xc4nderung\r[a]\rx=1\r[b]\ry\\=z=\xc2\xa02\r[a]\rw: ${@prop/file.encoding}\r";
    assert_eq!(
        read_rows(&build_property_input(content, "ini")),
        json!([["x", "1"], ["w", "UTF-8"], ["y\\=z", "\u{a0}2"]])
    );
    assert_fails(&build_property_input(b"[a]\nx=caf\xe9\n", "ini"), "key \"x\": the bytes E9 are not UTF-8");
}

#[test]
fn a_sql_file_may_have_malformed_bytes_only_in_comments() {
    let connection = "<connection><name>db</name><type>SQLITE</type><database>db.sqlite</database></connection>";
    let settings = "<connection>db</connection><sqlfromfile>T</sqlfromfile><sqlfilename>in.sql</sqlfilename>";
    let job = Kjb::new().section(connection).entry("sql", "SQL", settings).unconditional_hops(&["START", "sql"]);
    let run_script = |script: &[u8]| job.run(&Ktr::new().file("db.sqlite", "").file("in.sql", script));
    assert_eq!(run_script(b"-- \xc4\ncreate table t(a /* \xe9 */ text);").recording["status"], "ok");
    let log = run_script(b"-- \xc4\ncreate table t(a text default '\xe9');").log;
    assert!(log.contains("in.sql: line 2: the bytes E9 are not UTF-8"), "{log}");
}

#[test]
fn zip_entry_names_are_decoded_with_file_encoding_or_rejected() {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    writer.start_file("NNNNNN.txt", zip::write::SimpleFileOptions::default()).unwrap();
    let mut archive = writer.finish().unwrap().into_inner();
    while let Some(offset) = archive.windows(6).position(|window| window == b"NNNNNN") {
        archive[offset..offset + 6].copy_from_slice(SHAOXING);
    }
    let directory = Ktr::new().file("in.zip", archive);
    let settings =
        "<zipfilename>in.zip</zipfilename><targetdirectory>out</targetdirectory><createfolder>Y</createfolder>";
    let job = Kjb::new().entry("unzip", "UNZIP", settings).unconditional_hops(&["START", "unzip"]);
    let log = job.run(&directory).log;
    assert!(log.contains("is not UTF-8 text; set the variable file.encoding"), "{log}");
    assert!(job.build_command(&directory).args(["--param", "file.encoding=GBK"]).output().unwrap().status.success());
    assert!(directory.resolve_path("out/绍兴市.txt").exists());
}
