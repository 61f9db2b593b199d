//! The XSL transformation step and entry. `SAMOVAR_CLASSPATH` must be that of `scripts/test-jars.sh`.

use serde_json::json;

use crate::job_file::Kjb;
use crate::kettle::{Ktr, get_log};

fn build_stylesheet(declarations: &str, template: &str) -> String {
    format!(
        "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>{declarations}\
         <xsl:output method='text'/><xsl:template match='/'>{template}</xsl:template></xsl:stylesheet>"
    )
}

fn build_transformation(factory: &str, stylesheet: &str, rows: &[&[&str]]) -> Ktr {
    let settings = format!(
        "<fieldname>xml</fieldname><resultfieldname>result</resultfieldname>\
         <xslfilename>styles/main.xsl</xslfilename><xslfactory>{factory}</xslfactory>"
    );
    Ktr::new()
        .file("styles/main.xsl", stylesheet)
        .grid("in", &["xml"], rows)
        .step("xslt", "XSLT", &settings)
        .step("out", "Dummy", "")
        .hops(&["in", "xslt", "out"])
}

#[test]
fn resolves_files_beside_the_stylesheet_and_isolates_invalid_documents() {
    let stylesheet = build_stylesheet(
        "<xsl:import href='prefix.xsl'/>",
        "<xsl:value-of select=\"concat($prefix, ., document('suffix.xml'))\"/>",
    );
    let rows: [&[&str]; 6] = [
        &["<a>1</a>"],
        &["<a>"],
        &[""],
        &["<!DOCTYPE a [<!ENTITY text SYSTEM 'styles/suffix.xml'>]><a>&text;</a>"],
        &["<!DOCTYPE a SYSTEM 'absent.dtd'><a>&nbsp;</a>"],
        &["<!DOCTYPE a SYSTEM 'absent.dtd'><a>2</a>"],
    ];
    for factory in ["JAXP", "SAXON"] {
        let output = build_transformation(factory, &stylesheet, &rows)
            .file("styles/prefix.xsl", build_stylesheet("<xsl:variable name='prefix' select=\"'('\"/>", ""))
            .file("styles/suffix.xml", "<suffix>)</suffix>")
            .step("rejected", "Dummy", "")
            .on_error("xslt", "rejected", "")
            .run();
        assert_eq!(output.get_rows("out"), &json!([[rows[0][0], "(1)"], [rows[5][0], "(2)"]]), "{factory}");
        let rejected_rows = output.get_rows("rejected");
        assert!(rejected_rows[2][1].as_str().unwrap().contains("is not allowed"), "{rejected_rows}");
        assert!(rejected_rows[3][1].as_str().unwrap().contains("nbsp"), "{rejected_rows}");
    }
}

#[test]
fn a_stylesheet_writes_files_in_a_run_but_not_in_a_preview() {
    let cases = [
        ("JAXP", "<xsl:value-of xmlns:io='xalan://java.io.File' select=\"io:createNewFile(io:new('PATH'))\"/>"),
        ("SAXON", "<xsl:result-document href='file://PATH'>text</xsl:result-document>"),
    ];
    for (factory, template) in cases {
        let ktr = build_transformation(factory, "", &[&["<a/>"]]);
        let path = ktr.resolve_path("written");
        let ktr = ktr.file("styles/main.xsl", build_stylesheet("", &template.replace("PATH", path.to_str().unwrap())));
        let output = ktr.build_command("preview").arg("out").output().unwrap();
        assert!(get_log(&output).contains("extension function") && !path.exists(), "{}", get_log(&output));
        let log = ktr.run().log;
        assert!(path.exists(), "{log}");
    }
}

#[test]
fn a_missing_saxon_jar_is_named_before_the_run() {
    let ktr = build_transformation("SAXON", "", &[]);
    let log = get_log(&ktr.build_command("run").env("SAMOVAR_CLASSPATH", "").output().unwrap());
    assert!(log.contains("Add Saxon-HE.jar"), "{log}");
}

#[test]
fn the_entry_streams_its_output_and_preserves_existing_files() {
    let text = "é".repeat(400_000);
    let files = Ktr::new()
        .file("in.xml", format!("<a>{text}</a>"))
        .file("copy.xsl", build_stylesheet("", "<xsl:value-of select='.'/>"))
        .file(
            "abort.xsl",
            build_stylesheet("", "<xsl:value-of select='.'/><xsl:message terminate='yes'>no</xsl:message>"),
        )
        .file("out/result.txt", "previous");
    let build_settings = |stylesheet: &str, existing_output: i32| {
        format!(
            "<xmlfilename>in.xml</xmlfilename><xslfilename>{stylesheet}</xslfilename>\
             <outputfilename>out/result.txt</outputfilename><iffileexists>{existing_output}</iffileexists>"
        )
    };
    let job = Kjb::new()
        .entry("abort", "XSLT", &build_settings("abort.xsl", -1))
        .entry("copy", "XSLT", &build_settings("copy.xsl", 0))
        .unconditional_hops(&["START", "abort", "copy"]);
    job.run(&files).assert_entries(&[("START", true), ("abort", false), ("copy", true)]);
    let read_entry =
        |entry: std::io::Result<std::fs::DirEntry>| std::fs::read_to_string(entry.unwrap().path()).unwrap();
    let mut contents: Vec<_> = files.resolve_path("out").read_dir().unwrap().map(read_entry).collect();
    contents.sort();
    assert!(contents == ["previous", text.as_str()] && files.read_file("out/result.txt") == "previous");
}
