//! The XSD and DTD validators. They need a Java runtime.

use crate::job_file::Kjb;
use crate::kettle::Ktr;

fn build_schema(content: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{content}</xs:schema>")
}

#[test]
fn the_xsd_step_resolves_includes_and_loads_entities_only_if_allowed() {
    let rows: [&[&str]; 4] = [
        &["<count>1</count>"],
        &[""],
        &["<!DOCTYPE count [<!ENTITY digit '2'>]><count>&digit;</count>"],
        &["<!DOCTYPE count [<!ENTITY digit SYSTEM 'digit.txt'>]><count>&digit;</count>"],
    ];
    for is_allowed in [false, true] {
        let settings = format!(
            "<xmlstream>xml</xmlstream><resultfieldname>valid</resultfieldname><xsdsource>filename</xsdsource>\
             <xdsfilename>100% é/main.xsd</xdsfilename><addvalidationmsg>Y</addvalidationmsg>\
             <validationmsgfield>message</validationmsgfield><allowExternalEntities>{}</allowExternalEntities>",
            if is_allowed { "Y" } else { "N" }
        );
        let output = Ktr::new()
            .file("100% é/main.xsd", build_schema("<xs:include schemaLocation='parts/count.xsd'/>"))
            .file(
                "100% é/parts/count.xsd",
                build_schema("<xs:include schemaLocation='../main.xsd'/><xs:element name='count' type='xs:int'/>"),
            )
            .file("digit.txt", "3")
            .grid("in", &["xml"], &rows)
            .step("validate", "XSDValidator", &settings)
            .hops(&["in", "validate"])
            .run();
        let rows = output.get_rows("validate").as_array().unwrap();
        let verdicts: Vec<_> = rows.iter().map(|row| row[1].clone()).collect();
        assert_eq!(verdicts, [true, false, true, is_allowed], "{rows:?}");
        assert!(is_allowed || rows[3][2] == "the external entity digit.txt is not allowed", "{rows:?}");
    }
}

#[test]
fn the_dtd_entry_validates_against_a_file_or_the_doctype() {
    let cases = [
        ("plain", "<list><item/></list>", false, true),
        ("invalid", "<list><other/></list>", false, false),
        ("replaced", "<!DOCTYPE list SYSTEM 'absent.dtd'><list><item/></list>", false, true),
        ("inline", "<!DOCTYPE list [<!ELEMENT list EMPTY>]><list/>", true, true),
        ("linked", "<!DOCTYPE list SYSTEM 'list.dtd'><list><item/></list>", true, true),
        ("incomplete", "<!DOCTYPE list SYSTEM 'list.dtd'><list/>", true, false),
        ("undeclared", "<list/>", true, false),
        (
            "entity",
            "<!DOCTYPE list [<!ELEMENT list ANY><!ENTITY text SYSTEM 'text.txt'>]><list>&text;</list>",
            true,
            false,
        ),
    ];
    let mut files = Ktr::new().file("list.dtd", "<!ELEMENT list (item+)><!ELEMENT item EMPTY>").file("text.txt", "a");
    let mut job = Kjb::new();
    let mut expected = vec![("START", true)];
    for (name, xml, uses_doctype, is_valid) in cases {
        files = files.file(name, xml);
        let flag = if uses_doctype { "Y" } else { "N" };
        let settings = format!(
            "<xmlfilename>{name}</xmlfilename><dtdfilename>list.dtd</dtdfilename><dtdintern>{flag}</dtdintern>"
        );
        job = job.entry(name, "DTD_VALIDATOR", &settings).unconditional_hops(&[expected[expected.len() - 1].0, name]);
        expected.push((name, is_valid));
    }
    job.run(&files).assert_entries(&expected);
}
