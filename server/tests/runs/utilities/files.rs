use serde_json::json;

use super::{build_fields, build_ktr, compress};
use crate::entries::{assert_entry_results, build_tags, list_file_names};
use crate::kettle::Ktr;

const ENCODING_FIELDS: &str =
    "filenamefield=source targetfilenamefield=target targetencoding=ISO-8859-1 createparentfolder=Y";
const ZIP_FIELDS: &str = "sourcefilenamefield=source targetfilenamefield=target operation_type=delete";

fn build_source(step_type: &str, settings: &str) -> Ktr {
    Ktr::new().step("step", step_type, settings).step("end", "Dummy", "").hops(&["step", "end"])
}

fn build_file_step(rows: &[&str], step_type: &str, settings: &str) -> Ktr {
    build_ktr(&["source", "target"], rows, step_type, &build_tags(settings)).file("a.txt", "é\n").file("b.txt", "b\n東")
}

fn list_zip_entries(ktr: &Ktr) -> Vec<String> {
    let archive = zip::ZipArchive::new(std::fs::File::open(ktr.resolve_path("all.zip")).unwrap()).unwrap();
    archive.file_names_raw().map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}

#[test]
fn changing_an_encoding_loses_no_file_and_no_character() {
    let ktr =
        build_file_step(&["a.txt|new/a.txt", "a.txt|a.txt", "b.txt|b.txt"], "ChangeFileEncoding", ENCODING_FIELDS);
    ktr.run().assert_failed("step", "b.txt: line 2: ISO-8859-1 cannot encode '東'");
    for name in ["new/a.txt", "a.txt"] {
        assert_eq!(std::fs::read(ktr.resolve_path(name)).unwrap(), b"\xe9\n");
    }
    assert_eq!(ktr.read_file("b.txt"), "b\n東");
}

#[test]
fn zipping_keeps_every_entry_whose_source_is_deleted() {
    let ktr = build_file_step(&["a.txt|all.zip", "b.txt|all.zip", "in/a.txt|all.zip"], "ZipFile", ZIP_FIELDS)
        .file("in/a.txt", "other");
    ktr.run().assert_failed("step", "would both be the entry \"a.txt\"");
    assert_eq!(list_zip_entries(&ktr), ["a.txt", "b.txt"]);
    assert_eq!(ktr.read_file("in/a.txt"), "other");
    let update =
        build_file_step(&["c.txt|all.zip", "a.txt|all.zip"], "ZipFile", &format!("{ZIP_FIELDS} overwritezipentry=Y"));
    let update = update.file("c.txt", "c").file("all.zip", std::fs::read(ktr.resolve_path("all.zip")).unwrap());
    update.run().get_rows("step");
    assert_eq!(list_zip_entries(&update), ["b.txt", "c.txt", "a.txt"]);
}

#[test]
fn zipping_many_files_rejects_only_the_invalid_row() {
    let names: Vec<_> = (0..1000).map(|index| format!("{index}.txt")).collect();
    let mut rows: Vec<_> = names.iter().map(|name| format!("in/{name}|all.zip")).collect();
    rows.insert(500, "missing.txt|all.zip".to_owned());
    let ktr = build_file_step(&Vec::from_iter(rows.iter().map(String::as_str)), "ZipFile", ZIP_FIELDS);
    let ktr = names.iter().fold(ktr, |ktr, name| ktr.file(&format!("in/{name}"), name));
    let ktr = ktr.step("rejected", "Dummy", "").on_error("step", "rejected", "");
    let output = ktr.run();
    let rejected_rows = output.get_rows("rejected").as_array().unwrap();
    assert_eq!(Vec::from_iter(rejected_rows.iter().map(|row| &row[0])), [&json!("missing.txt")]);
    assert_eq!(list_zip_entries(&ktr), names);
    assert!(list_file_names(&ktr, "in").is_empty());
}

#[test]
fn zipping_handles_interleaved_archives_and_rows_that_depend_on_each_other() {
    let rows = ["a.txt|inner.zip", "b.txt|all.zip", "c.txt|inner.zip", "inner.zip|all.zip", "b.txt|other.zip"];
    let ktr = build_file_step(&rows, "ZipFile", ZIP_FIELDS).file("c.txt", "c");
    ktr.run().assert_failed("step", "b.txt does not exist");
    assert_eq!(list_zip_entries(&ktr), ["b.txt", "inner.zip"]);
    ktr.run_python(
        "import zipfile; inner = zipfile.ZipFile(zipfile.ZipFile('all.zip').open('inner.zip'))\n\
         assert inner.namelist() == ['a.txt', 'c.txt']",
    );
    let settings = "sourcefilenamefield=source targetfilenamefield=target";
    let ktr = build_file_step(&["a.txt|all.zip", "b.txt|all.zip", "a.txt|all.zip"], "ZipFile", settings);
    ktr.run().get_rows("step");
    assert_eq!(list_zip_entries(&ktr), ["b.txt", "a.txt"]);
}

#[test]
fn sql_file_output_needs_no_jdbc_driver() {
    let settings = build_tags("connection=db table=items file=<name>out.sql</name>");
    let ktr = build_ktr(&["s"], &["a"], "SQLFileOutput", &settings).section(&build_connection("ORACLE"));
    ktr.run().get_rows("step");
    assert_eq!(ktr.read_file("out.sql"), "INSERT INTO items(s) VALUES ('a');");
}

#[test]
fn a_preview_of_a_writing_step_changes_no_file() {
    for (step_type, settings) in [
        ("ZipFile", ZIP_FIELDS),
        ("ChangeFileEncoding", ENCODING_FIELDS),
        ("CubeOutput", "file=<name>in/out</name>"),
        ("SQLFileOutput", "connection=db table=t file=<name>in/out</name>"),
        ("TextFileOutputLegacy", "file=<name>tee$[20]in/out</name><is_command>Y</is_command>"),
    ] {
        let ktr = build_file_step(&["in/a.txt|in/out"], step_type, settings)
            .file("in/a.txt", "a")
            .section(&build_connection("SQLITE"));
        let preview = ktr.capture_output("preview test.ktr step");
        assert!(preview.contains("in/out") && preview.contains("target"), "{step_type}: {preview}");
        assert_eq!(list_file_names(&ktr, "in"), ["a.txt"], "{step_type}");
    }
}

#[test]
fn legacy_text_output_sends_its_lines_to_a_command() {
    let settings =
        "<separator>,</separator><format>UNIX</format><file><name>tee out.txt</name><is_command>Y</is_command></file>";
    let ktr = build_ktr(&["a", "b"], &["1|2", "3|4"], "TextFileOutputLegacy", settings);
    ktr.run().get_rows("step");
    assert_eq!(ktr.read_file("out.txt"), "1,2\n3,4\n");
}

fn build_connection(kind: &str) -> String {
    format!(
        "<connection><name>db</name><type>{kind}</type><access>Native</access><database>unused</database></connection>"
    )
}

#[test]
fn sql_literals_denote_exactly_their_values() {
    let fields = ["n:Number:#,##0.0", "t:Timestamp:yyyy-MM-dd HH:mm:ss", "s", "b:Binary"];
    for (kind, literals) in
        [("POSTGRESQL", r"E'a\\b\n''',E'\\x27'"), ("MYSQL", r"'a\\b\n\'',X'27'"), ("SQLITE", "'a\\b\n''',X'27'")]
    {
        let settings = build_tags("connection=db table=items file=<name>out.sql</name>");
        let ktr = build_ktr(&fields, &["1234.567|2024-01-02 03:04:05|a\\b\n'|'"], "SQLFileOutput", &settings)
            .section(&build_connection(kind));
        ktr.run().get_rows("step");
        let expected = format!("INSERT INTO items(n, t, s, b) VALUES (1234.567,'2024-01-02 03:04:05',{literals});");
        assert_eq!(ktr.read_file("out.sql"), expected);
    }
}

#[test]
fn file_readers_count_their_last_row_correctly() {
    let settings = "<file><name>in</name></file><limit>2</limit>";
    let ktr = build_source("GetSubFolders", settings).file("in/a/1", "").file("in/b/1", "").file("in/c/1", "");
    assert_eq!(ktr.run().get_rows("step").as_array().unwrap().len(), 2);

    let settings = build_tags("file=<name>in</name> smartCount=Y rows_count_fieldname=n rowseparator_format=CRLF");
    // The first separator spans two reads.
    let ktr = build_source("GetFilesRowsCount", &settings)
        .file("in/a", "x".repeat((256 << 10) - 1) + "\r\n2")
        .file("in/b", "");
    assert_eq!(*ktr.run().get_rows("step"), json!([[2]]));

    let settings = build_tags("filename=a.gz separator=, header=Y")
        + &build_fields(&["name=id type=Integer", "name=text type=String"]);
    let ktr = build_source("ParallelGzipCsvInput", &settings).file("a.gz", compress(b"text,id\n1,one\n2,two"));
    assert_eq!(*ktr.run().get_rows("step"), json!([[1, "one"], [2, "two"]]));
}

#[test]
fn directories_are_compared_by_relative_path_and_a_final_cr_is_kept() {
    let directory =
        Ktr::new().file("a/p/x", "").file("a/q/y", "").file("b/q/x", "").file("b/p/y", "").file("c.txt", "1\r\n2\r");
    let compare = build_tags("filename1=a filename2=b include_subfolders=Y compareonly=all");
    let convert = build_fields(&["source_filefolder=c.txt ConversionType=dostounix"]);
    assert_entry_results(
        &directory,
        &[("FOLDERS_COMPARE", &compare), ("DOS_UNIX_CONVERTER", &convert)],
        &[false, true],
    );
    assert_eq!(directory.read_file("c.txt"), "1\n2\r");
}
