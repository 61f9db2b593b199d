//! `samovar test --record`.

use serde_json::Value as Json;

use crate::kettle::Ktr;

/// Returns a transformation that writes the fields `names` of one row with a step of `step_type`.
fn build_writer(step_type: &str, settings: &str, names: &[&str]) -> String {
    let format_field = |name: &&str| {
        format!(
            "<field><name>{name}</name><type>String</type><column_name>{name}</column_name><stream_name>{name}</stream_name></field>"
        )
    };
    let fields: String = names.iter().map(format_field).collect();
    Ktr::new()
        .section("<connection><name>db</name><type>SQLITE</type><database>${CASE}/db.sqlite</database></connection>")
        .grid("in", &["id", "city"], &[&["1", "Oslo"]])
        .step("out", step_type, &format!("{settings}<fields>{fields}</fields>"))
        .hops(&["in", "out"])
        .to_xml()
}

#[test]
fn a_recorded_case_fails_once_an_output_column_is_dropped() {
    let build_file_settings =
        |extension| format!("<file><name>out</name><extention>{extension}</extention><sheetname>S</sheetname></file>");
    let writers = [
        ("TextFileOutput", build_file_settings("csv") + "<separator>,</separator>", "files: out.csv: line 1"),
        ("TextFileOutput", build_file_settings("csv") + "<compression>Zip</compression>", ".zip: files: out.csv"),
        ("TypeExitExcelWriterStep", build_file_settings("xlsx"), "out.xlsx: sheets: "),
        (
            "TableOutput",
            "<connection>db</connection><table>t</table><commit>1</commit><specify_fields>Y</specify_fields>"
                .to_owned(),
            "tables: sqlite: t: row 1",
        ),
    ];
    for (step_type, settings, expected_difference) in writers {
        let directory = Ktr::new()
            .file("tests/a/case.ktr", build_writer(step_type, &settings, &["id", "city"]))
            .file("tests/a/sqlite.sql", "create table t (id text, city text);");
        let (code, output) = directory.run_arguments(&["test", "--record", "tests"]);
        assert!(code == 0 && output.ends_with(", 1 table\n"), "{output}");
        assert_eq!(std::fs::read_dir(directory.resolve_path("tests/a")).unwrap().count(), 3);
        assert_eq!(directory.run_arguments(&["test", "tests"]), (0, "1 passed, 0 failed, 0 skipped\n".to_owned()));

        let directory = directory.file("tests/a/case.ktr", build_writer(step_type, &settings, &["id"]));
        let (code, output) = directory.run_arguments(&["test", "tests"]);
        assert!(code == 1 && output.contains(expected_difference), "{output}");
    }
}

#[test]
fn recording_again_retains_annotations_and_never_replaces_a_success_with_a_failure() {
    let old_recording = r#"{"status": "ok", "steps": {"in": {"rows": [], "unchecked": ["city"]}}}"#;
    let directory =
        Ktr::new().file("a/case.ktr", build_writer("Dummy", "", &[])).file("a/expected.json", old_recording);
    assert_eq!(directory.run_arguments(&["test", "--record", "a"]).0, 0);
    let text = directory.read_file("a/expected.json");
    let recording: Json = serde_json::from_str(&text).unwrap();
    assert_eq!(recording["steps"]["in"]["unchecked"][0], "city");
    assert_eq!(recording["steps"]["in"]["rows"][0][1], "Oslo");

    let directory = directory.file("a/case.ktr", build_writer("Abort", "<row_threshold>0</row_threshold>", &[]));
    assert_eq!(directory.run_arguments(&["test", "--record", "a"]).0, 1);
    assert_eq!(directory.read_file("a/expected.json"), text);
}
