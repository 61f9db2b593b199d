//! Markup, quotes and formulas round-trip through every format as plain text.

use serde_json::json;

use crate::kettle::Ktr;

const CELLS: [&str; 5] =
    ["=1+1", "@SUM(A1:A2)", "\"},{\"a\":\"b\\", "</a><script>alert('x')</script>&amp;]]>", "x\";\"y'; --"];

#[test]
fn every_export_reads_back_as_the_same_text() {
    let build_field = |extra_settings: &str| {
        format!("<fields><field><name>a</name><type>String</type>{extra_settings}</field></fields>")
    };
    let plain_field = build_field("");
    let sheet = "<sheets><sheet><name>Sheet1</name></sheet></sheets><noempty>Y</noempty>";
    let csv = "<separator>;</separator><enclosure>\"</enclosure><enclosure_fix_disabled>N</enclosure_fix_disabled><header>N</header>";
    let json = "<operation_type>writetofile</operation_type><jsonBloc>data</jsonBloc><nrRowsInBloc>0</nrRowsInBloc>";
    let xml = "<xml_main_element>rows</xml_main_element><xml_repeat_element>row</xml_repeat_element>";
    for (extension, (writer, writer_settings), (reader, reader_settings)) in [
        (
            "csv",
            ("TextFileOutput", format!("{csv}{plain_field}")),
            ("CsvInput", format!("{csv}<filename>out.csv</filename>{plain_field}")),
        ),
        (
            "json",
            ("JsonOutput", json.to_owned() + &build_field("<element>a</element>")),
            ("JsonInput", build_field("<path>$.data[*].a</path>")),
        ),
        (
            "xml",
            ("XMLOutput", xml.to_owned()),
            ("getXMLData", build_field("<xpath>a</xpath>") + "<loopxpath>/rows/row</loopxpath>"),
        ),
        ("xlsx", ("TypeExitExcelWriterStep", String::new()), ("ExcelInput", format!("{sheet}{plain_field}"))),
        ("xls", ("TypeExitExcelWriterStep", String::new()), ("ExcelInput", format!("{sheet}{plain_field}"))),
        ("xls", ("ExcelOutput", String::new()), ("ExcelInput", format!("<header>Y</header>{sheet}{plain_field}"))),
    ] {
        let rows = CELLS.map(|cell| [cell]);
        let file =
            format!("<file><name>out</name><extention>{extension}</extention><sheetname>Sheet1</sheetname></file>");
        let export = Ktr::new().grid("rows", &["a"], &rows.each_ref().map(|row| &row[..]));
        let export = export.step("write", writer, &(file + &writer_settings)).hops(&["rows", "write"]);
        export.run().get_rows("write");
        let name = format!("out.{extension}");
        let import = Ktr::new().file(&name, std::fs::read(export.resolve_path(&name)).unwrap());
        let import = import.step("read", reader, &format!("<file><name>{name}</name></file>{reader_settings}"));
        assert_eq!(
            import.step("next", "Dummy", "").hops(&["read", "next"]).run().get_rows("read"),
            &json!(rows),
            "{writer}"
        );
    }
}

#[test]
fn no_name_or_cell_emits_terminal_escape_sequences() {
    let name = "&#27;[2J&#155;x";
    let ktr = Ktr::new().file("in.csv", "\x1b[2J\u{9b}\n").step(
        name,
        "CsvInput",
        &format!("<filename>in.csv</filename><separator>,</separator><header>N</header><fields><field><name>{name}</name><type>String</type></field></fields>"),
    );
    let ktr = ktr.step("say", "WriteToLog", "").step("odd", name, "").hops(&[name, "say"]).disabled_hop("say", "odd");
    let ktr = ktr.file("empty.ktr", Ktr::new().to_xml());
    for arguments in [
        "run test.ktr",
        "preview test.ktr say",
        "check test.ktr",
        "support test.ktr",
        "show test.ktr",
        "diff empty.ktr test.ktr",
    ] {
        let output = ktr.capture_output(arguments);
        assert!(!output.is_empty() && !output.contains(['\x1b', '\u{9b}']), "{arguments}: {output:?}");
    }
}
