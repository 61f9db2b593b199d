//! Get fields, verified by reading the file with the inferred settings.

use samovar_operators::schema_inference::infer_step_settings;
use samovar_runtime::RunRequest;
use samovar_shared::document::Document;
use samovar_shared::variables::Variables;
use serde_json::json;

use super::*;

/// Infers the settings, and returns the field names, the rows read with those settings, and the notes.
fn infer_and_read(ktr: Ktr) -> (Vec<String>, Json, String) {
    let mut request = RunRequest::new(
        Document::parse(ktr.to_xml().as_bytes()).unwrap(),
        Variables::new(),
        &samovar_operators::REGISTRY,
    );
    request.path = Some(ktr.resolve_path("test.ktr"));
    let proposal = infer_step_settings(&request, 0).unwrap();
    let document = request.document.apply(&proposal.edit).unwrap();
    let step = &document.steps()[0];
    let settings: String = step.element.children().iter().map(|tag| tag.to_xml()).collect();
    let inferred_reader = Ktr::new().file("in.csv", std::fs::read(ktr.resolve_path("in.csv")).unwrap()).step(
        "read",
        &step.type_id,
        &settings,
    );
    (
        proposal.inferred_schema.fields.iter_names().map(str::to_owned).collect(),
        read_rows(&inferred_reader),
        proposal.inferred_schema.notes.join("\n"),
    )
}

#[test]
fn each_dialect_of_a_table_produces_the_same_rows() {
    let expected = json!([
        [1, "Roux, Amélie", 1234.5, "2024-01-31T00:00:00.000", true, "007"],
        [2, "à côté", -3.0, null, false, "12"]
    ]);
    let files: [&[u8]; 4] = [
        "id,name,sum,day,ok,code\n1,\"Roux, Amélie\",1234.5,2024-01-31,true,007\n2,à côté,-3,,false,12\n".as_bytes(),
        b"id;name;sum;day;ok;code\r\n1;Roux, Am\xe9lie;1.234,50;31.01.2024;Y;007\r\n2;\xe0 c\xf4t\xe9;-3,00;;N;12\r\n",
        "\u{feff}id\tname\tsum\tday\tok\tcode\n 1\tRoux, Amélie\t1,234.50\t1/31/2024\tyes\t007\n 2\tà côté\t-3\t\tno\t12".as_bytes(),
        "id|name|sum|day|ok|code\n1|'Roux, Amélie'|1 234,5|31-Jan-2024|TRUE|007\n2|'à côté'|-3||FALSE|12\n".as_bytes(),
    ];
    for content in files {
        for ktr in [build_csv_input(content, &["old"], ""), build_text_input(content, &["old", "older"], "")] {
            let (names, rows, notes) = infer_and_read(ktr);
            assert_eq!((names.join(" ").as_str(), &rows, notes.as_str()), ("id name sum day ok code", &expected, ""));
        }
    }
}

#[test]
fn ambiguous_columns_remain_text() {
    let (_, rows, notes) = infer_and_read(build_csv_input("a;b\n01/02/2024;1.234\n", &[], ""));
    assert_eq!(rows, json!([["01/02/2024", "1.234"]]));
    assert!(notes.contains("dd/MM/yyyy and MM/dd/yyyy") && notes.contains("decimal symbol"), "{notes}");
}

#[test]
fn a_value_that_prevents_type_inference_is_reported() {
    let (_, rows, notes) = infer_and_read(build_csv_input("id, name\n1, a\n2, b\nTotal, c\n", &[], ""));
    assert_eq!(rows, json!([["1", "a"], ["2", "b"], ["Total", "c"]]));
    assert!(notes.contains("most values are of the type Integer, but \"Total\" is not"), "{notes}");
}

#[test]
fn an_unambiguous_column_resolves_an_ambiguous_one() {
    let (_, rows, _) = infer_and_read(build_csv_input("a;b;c;d\n01/02/2024;31/12/2024;1.234;0,5\n", &[], ""));
    assert_eq!(rows, json!([["2024-02-01T00:00:00.000", "2024-12-31T00:00:00.000", 1234, 0.5]]));
}

#[test]
fn titles_are_skipped_and_a_header_may_be_missing() {
    let titled = "Sales report\n\nid,name,n\n1,a,2\n2,b,3\n";
    assert_eq!(infer_and_read(build_text_input(titled, &[], "")).1, json!([[1, "a", 2], [2, "b", 3]]));
    let (names, rows, _) = infer_and_read(build_csv_input("1,a\n2,b\n", &[], HEADER));
    assert_eq!((names, rows), (vec!["field_1".to_owned(), "field_2".to_owned()], json!([[1, "a"], [2, "b"]])));
}

#[test]
fn gbk_is_recognised() {
    let content = [b"id,city\n1,", SHAOXING, b"\n2,\xce\xda\xc2\xb3\xc4\xbe\xc6\xeb\n3,\xba\xbc\xd6\xdd\n"].concat();
    assert_eq!(
        infer_and_read(build_csv_input(content, &[], "")).1,
        json!([[1, "绍兴市"], [2, "乌鲁木齐"], [3, "杭州"]])
    );
}

#[test]
fn json_and_xml_are_detected() {
    assert!(infer_and_read(build_text_input("{ \"a\": 1}\n", &[], "")).2.contains("looks like JSON"));
    assert!(infer_and_read(build_text_input("<?xml version='1.0'?>\n<r/>\n", &[], "")).2.contains("looks like XML"));
}

#[test]
fn inferred_types_fit_rows_late_in_the_file() {
    let note = "x".repeat(400);
    let leading_rows = format!("10,01/01/2024,7,,{note}\n").repeat(3000);
    let content =
        [format!("amount,day,code,late,note\n{leading_rows}10.75,01/31/2024,007,5,caf").as_bytes(), b"\xe9 cr\xe8me\n"]
            .concat();
    let output = Ktr::new().file("in.csv", content).build_command_for_file("fields", "in.csv").output().unwrap();
    let normalized_output = String::from_utf8(output.stdout).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
    let expected_parts = [
        "encoding windows-125",
        "amount Number",
        "day Date MM/dd/yyyy",
        "code String",
        "late Integer",
        "Read the whole file: 3001 rows.",
    ];
    for expected in expected_parts {
        assert!(normalized_output.contains(expected), "{expected}: {normalized_output}");
    }
}
