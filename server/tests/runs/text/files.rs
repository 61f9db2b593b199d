//! The steps that operate on whole files.

use serde_json::json;

use super::*;

#[test]
fn a_limit_of_two_returns_two_names() {
    let ktr = Ktr::new().file("d/a", "").file("d/b", "").file("d/c", "");
    let ktr = ktr.step("read", "GetFileNames", "<limit>2</limit><file><name>d</name></file>");
    assert_eq!(read_rows(&ktr).as_array().unwrap().iter().map(|row| &row[1]).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_wildcard_that_is_an_invalid_regular_expression_fails() {
    let ktr = Ktr::new().file("d/a.csv", "").step(
        "read",
        "GetFileNames",
        "<file><name>d</name><filemask>*.csv</filemask></file>",
    );
    assert_fails(&ktr, "Wildcard");
}

#[test]
fn input_rows_supply_the_directory_and_wildcard() {
    let settings =
        "<filefield>Y</filefield><filename_Field>folder</filename_Field><wildcard_Field>mask</wildcard_Field>";
    let ktr = Ktr::new().file("d/a.csv", "").file("d/b.txt", "").file("d/c.csv", "");
    let ktr = ktr.grid("where", &["folder", "mask"], &[&["d", ".*csv"], &["gone", ""], &["d", "b.*"]]);
    let actual = read_rows(&ktr.step("read", "GetFileNames", settings).hops(&["where", "read"]));
    let actual: Vec<_> = actual.as_array().unwrap().iter().map(|row| json!([row[1], row[3]])).collect();
    assert_eq!(Json::from(actual), json!([[".*csv", "a.csv"], [".*csv", "c.csv"], ["b.*", "b.txt"]]));
}

#[test]
fn trimmed_content_keeps_its_encoding() {
    let settings = format!(
        "{GBK}<file><name>a</name></file>{}",
        build_fields(&["t:String::<trim_type>both</trim_type>", "all", "b:Binary"])
    );
    let ktr = Ktr::new().file("a", [b" ", SHAOXING].concat()).step("read", "LoadFileInput", &settings);
    assert_eq!(read_rows(&ktr), json!([["绍兴市", " 绍兴市", "20c9dcd0cbcad0"]]));
}

fn build_process_files(operation: &str, settings: &str, names: &[&[&str]]) -> Ktr {
    let settings = format!(
        "<operation_type>{operation}</operation_type><sourcefilenamefield>from</sourcefilenamefield>\
         <targetfilenamefield>to</targetfilenamefield>{settings}"
    );
    let ktr = Ktr::new().file("a", "A").file("b", "B").grid("names", &["from", "to"], names);
    ktr.step("process", "ProcessFiles", &settings).hops(&["names", "process"])
}

#[test]
fn files_are_copied_moved_and_deleted() {
    let copied =
        build_process_files("copy", "<createparentfolder>Y</createparentfolder>", &[&["a", "new/c"], &["a", "b"]]);
    copied.run().get_rows("process");
    assert_eq!(["a", "b", "new/c"].map(|name| copied.read_file(name)), ["A", "B", "A"]);
    let moved =
        build_process_files("move", "<overwritetargetfile>Y</overwritetargetfile>", &[&["a", "b"], &["b", "b"]]);
    moved.run().get_rows("process");
    assert_eq!((moved.resolve_path("a").exists(), moved.read_file("b").as_str()), (false, "A"));
    let deleted = build_process_files("delete", "", &[&["a"], &["gone"], &["b"]]);
    deleted.run().assert_failed("process", "gone does not exist");
    assert_eq!((deleted.resolve_path("a").exists(), deleted.resolve_path("b").exists()), (false, true));
}

#[test]
fn a_simulation_or_a_preview_changes_no_file() {
    let simulated = build_process_files("move", "<simulate>Y</simulate>", &[&["a", "c"]]);
    simulated.run().get_rows("process");
    let previewed = build_process_files("delete", "", &[&["a"]]);
    assert!(previewed.build_command("preview").arg("process").output().unwrap().status.success());
    assert!(simulated.resolve_path("a").exists() && previewed.resolve_path("a").exists());
}

#[test]
fn written_properties_read_back() {
    let settings = "<keyfield>k</keyfield><valuefield>v</valuefield><comment>one\ntwo</comment>\
                    <fileNameInField>Y</fileNameInField><fileNameField>f</fileNameField><file><append>Y</append></file>";
    let entries: &[&[&str]] =
        &[&["p", "a b", " x=张🍵\\\n"], &["q", "k", "v"], &["p", "none", ""], &["p", "a b", "again"]];
    let ktr = Ktr::new().file("p", "old=1\n").grid("rows", &["f", "k", "v"], entries);
    let ktr = ktr.step("write", "PropertyOutput", settings).hops(&["rows", "write"]);
    assert_eq!(ktr.run().get_rows("write").as_array().unwrap().len(), 3);
    assert!(ktr.read_file("p").starts_with("#one\n#two\n#"));
    let settings = format!("<file><name>p</name></file>{}", build_fields(&["k", "v:String::<column>value</column>"]));
    let reader = Ktr::new().file("p", ktr.read_file("p")).step("read", "PropertyInput", &settings);
    assert_eq!(read_rows(&reader), json!([["old", "1"], ["a b", " x=张🍵\\\n"], ["none", ""]]));
}

#[test]
fn an_ini_value_may_reference_other_values() {
    let settings = format!(
        "<file_type>ini</file_type><section>b</section><file><name>i</name></file>{}",
        build_fields(&["v:String::<column>value</column>"])
    );
    let ktr = Ktr::new().file("i", "[a]\nx = C:\\1\n[b]\ny: ${a/x}\\2\nz=${y} ${OTHER}\n").step(
        "read",
        "PropertyInput",
        &settings,
    );
    assert_eq!(read_rows(&ktr), json!([["C:\\1\\2"], ["C:\\1\\2 ${OTHER}"]]));
}
