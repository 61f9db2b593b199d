//! Workbooks that are built part by part, for constructs that LibreOffice does not write.

use std::fs;
use std::io::{Cursor, Read, Write};

use serde_json::json;

use super::build_fields;
use super::workbooks::{DISPLAYED_TEXT_FILTER, add_writer, build_reader, build_row_source, convert_with_libreoffice};
use crate::kettle::Ktr;

const MAIN_NAMESPACE: &str = r#"xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main""#;
const RELATIONSHIPS_NAMESPACE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CUSTOM_XML: &str = "<label>Confidential</label>";
const REUSE_SHEET: &str =
    "<if_file_exists>reuse</if_file_exists><if_sheet_exists>reuse</if_sheet_exists><sheetname>S</sheetname>";

/// Builds a workbook with the sheets `S` and `Sum`, a custom XML part, and a style for each of the number `formats`.
fn build_xlsx(sheet: &str, formats: &[&str]) -> Vec<u8> {
    let build_relationships = |targets: &[(&str, &str)]| {
        let entries = targets.iter().enumerate().map(|(index, (kind, target))| {
            format!(r#"<Relationship Id="r{index}" Type="{RELATIONSHIPS_NAMESPACE}/{kind}" Target="{target}"/>"#)
        });
        let namespace = "http://schemas.openxmlformats.org/package/2006/relationships";
        format!(r#"<Relationships xmlns="{namespace}">{}</Relationships>"#, entries.collect::<String>())
    };
    let overrides = [("workbook", "sheet.main"), ("styles", "styles"), ("s", "worksheet"), ("sum", "worksheet")];
    let overrides = overrides.map(|(part, kind)| {
        let content_type = format!("application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml");
        let directory = if kind == "worksheet" { "worksheets/" } else { "" };
        format!(r#"<Override PartName="/xl/{directory}{part}.xml" ContentType="{content_type}"/>"#)
    });
    let content_types = format!(
        r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
        <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
        <Default Extension="xml" ContentType="application/xml"/>{}</Types>"#,
        overrides.concat()
    );
    let numbered_formats = || (164..).zip(formats);
    let codes: String =
        numbered_formats().map(|(id, code)| format!("<numFmt numFmtId='{id}' formatCode='{code}'/>")).collect();
    let styles: String = numbered_formats().map(|(id, _)| format!("<xf numFmtId='{id}'/>")).collect();
    let workbook = format!(
        r#"<workbook {MAIN_NAMESPACE} xmlns:r="{RELATIONSHIPS_NAMESPACE}"><sheets><sheet name="S" sheetId="1" r:id="r0"/>
        <sheet name="Sum" sheetId="2" r:id="r1"/></sheets>
        <definedNames><definedName name="all">S!$A$1:$A$3</definedName></definedNames></workbook>"#
    );
    let targets = [
        ("worksheet", "worksheets/s.xml"),
        ("worksheet", "worksheets/sum.xml"),
        ("styles", "styles.xml"),
        ("customXml", "../customXml/item1.xml"),
    ];
    let sum = r#"<sheetData><row><c><f>SUM(all)+S!A3+LOG10(B3+1)&amp;"S!A3"</f></c></row></sheetData>"#;
    let parts = [
        ("[Content_Types].xml", content_types),
        ("_rels/.rels", build_relationships(&[("officeDocument", "xl/workbook.xml")])),
        ("xl/workbook.xml", workbook),
        ("xl/_rels/workbook.xml.rels", build_relationships(&targets)),
        (
            "xl/styles.xml",
            format!("<styleSheet {MAIN_NAMESPACE}><numFmts>{codes}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"),
        ),
        ("xl/worksheets/s.xml", format!("<worksheet {MAIN_NAMESPACE}>{sheet}</worksheet>")),
        ("xl/worksheets/sum.xml", format!("<worksheet {MAIN_NAMESPACE}>{sum}</worksheet>")),
        ("customXml/item1.xml", CUSTOM_XML.to_owned()),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in parts {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn read_part(ktr: &Ktr, file: &str, path: &str) -> String {
    let mut text = String::new();
    let mut archive = zip::ZipArchive::new(fs::File::open(ktr.resolve_path(file)).unwrap()).unwrap();
    archive.by_name(path).unwrap().read_to_string(&mut text).unwrap();
    text
}

const NUMBER_FORMATS: [&str; 5] = ["G/通用格式", "G/標準;[Red]-G/標準", "Standard", "0.0 m", "#,##0 kg"];
const DATE_FORMATS: [&str; 3] = ["yyyy\"年\"m\"月\"d\"日\";@", "[$-411]ggge/m/d", "[h]:mm:ss.000"];

#[test]
fn only_date_formats_produce_dates() {
    let formats = [&NUMBER_FORMATS[..], &DATE_FORMATS].concat();
    let names: Vec<String> = (0..formats.len()).map(|index| format!("n{index}:Number")).collect();
    let cells: String = (0..formats.len()).map(|style| format!("<c s='{style}'><v>25570</v></c>")).collect();
    let xlsx = build_xlsx(&format!("<sheetData><row>{cells}</row></sheetData>"), &formats);
    let columns: Vec<_> = formats.iter().map(|code| format!("<format>{code}</format>")).collect();
    let columns: Vec<_> = columns.iter().map(|column| ("n", column.as_str())).collect();
    let ktr = add_writer(
        build_row_source(&["n:Number"], &[&["25570"]]),
        ("out", "xls"),
        "<sheetname>S</sheetname>",
        &build_fields(&columns),
    );
    ktr.run().get_rows("out");
    let columns = build_fields(&names.iter().map(|name| (&name[..2], "<type>Number</type>")).collect::<Vec<_>>());
    let settings = format!("<spreadsheet_type>POI</spreadsheet_type>{columns}");
    // Day 25570 is 2 January 1970, and a date is converted to its milliseconds.
    let expected = [&[25570.0; NUMBER_FORMATS.len()][..], &[86_400_000.0; DATE_FORMATS.len()]].concat();
    for workbook in [xlsx, fs::read(ktr.resolve_path("out.xls")).unwrap()] {
        assert_eq!(build_reader(&workbook, "S", &settings).run().get_rows("read"), &json!([expected]));
    }
}

#[test]
fn text_keeps_its_spaces_without_the_preserve_attribute() {
    let texts = ["<t> a </t>", "<t>b&#10;</t>", "<r><t>c </t></r><r><t>d</t></r>"];
    let cells = texts.map(|text| format!("<row><c t='inlineStr'><is>{text}</is></c></row>")).concat();
    let workbook = build_xlsx(&format!("<sheetData>{cells}</sheetData>"), &["General"]);
    assert_eq!(
        build_reader(&workbook, "S", &build_fields(&[("a", "")])).run().get_rows("read"),
        &json!([[" a "], ["b\n"], ["c d"]])
    );
}

#[test]
fn xls_text_is_intact_across_records() {
    let encode_record = |id: u16, data: &[u8]| [&id.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat();
    let encode_start = |part: u8| encode_record(0x809, &[0, 6, part, 0]);
    // Three units: `a` and half of 🍵, and in a CONTINUE record the other half.
    let text_start = b"\x03\0\x01a\0\x3c\xd8";
    let text_end = encode_record(0x3c, b"\x01\x75\xdf");
    let mut globals = [
        encode_start(5),
        encode_record(0xfc, &[&[1, 0, 0, 0, 1, 0, 0, 0], &text_start[..]].concat()),
        text_end.clone(),
        encode_record(0x85, b"OOOO\0\0\x01\0S"),
        encode_record(0x0a, &[]),
    ]
    .concat();
    let offset = globals.windows(4).position(|window| window == b"OOOO").unwrap();
    let sheet_offset = (globals.len() as u32).to_le_bytes();
    globals[offset..offset + 4].copy_from_slice(&sheet_offset);
    let formula = [&[1, 0, 0, 0, 0, 0][..], &[0, 0, 0, 0, 0, 0, 0xff, 0xff], &[0; 8]].concat();
    let sheet = [
        encode_start(0x10),
        encode_record(0xfd, &[0; 10]),
        encode_record(0x06, &formula),
        encode_record(0x207, text_start),
        text_end,
        encode_record(0x0a, &[]),
    ];
    let mut container = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    container.create_stream("/Workbook").unwrap().write_all(&[globals, sheet.concat()].concat()).unwrap();
    let workbook = container.into_inner().into_inner();
    assert_eq!(
        build_reader(&workbook, "S", &build_fields(&[("a", "")])).run().get_rows("read"),
        &json!([["a🍵"], ["a🍵"]])
    );
}

const EXTENSION: &str = r#"<extLst><ext uri="{05C60535-1F16-4fd2-B633-F4F36F0B64E0}" xmlns:x14="urn:x14"><x14:sparklineGroups/></ext></extLst>"#;

/// Builds a workbook with 1, 2 and 3 in column A, and their doubles as a shared formula in column B.
fn build_shared_formula_workbook() -> Vec<u8> {
    let data = r#"<row><c><v>1</v></c><c><f t="shared" si="0" ref="B1:B3">A1*2</f></c></row>
        <row><c><v>2</v></c><c><f t="shared" si="0"/></c></row><row><c><v>3</v></c><c><f t="shared" si="0"/></c></row>"#;
    let merged = r#"<mergeCells><mergeCell ref="C3:D3"/></mergeCells>"#;
    build_xlsx(&format!("<sheetData>{data}</sheetData>{merged}{EXTENSION}"), &["General"])
}

#[test]
fn editing_keeps_unknown_parts_and_shared_formulas() {
    let ktr = build_row_source(&["text"], &[&[" _x0041_ <a> "]]).file("out.xlsx", build_shared_formula_workbook());
    let ktr = add_writer(ktr, ("out", "xlsx"), REUSE_SHEET, "<startingCell>B1</startingCell>");
    let old_sum = read_part(&ktr, "out.xlsx", "xl/worksheets/sum.xml");
    ktr.run().get_rows("out");
    assert_eq!(read_part(&ktr, "out.xlsx", "customXml/item1.xml"), CUSTOM_XML);
    assert_eq!(read_part(&ktr, "out.xlsx", "xl/worksheets/sum.xml"), old_sum);
    assert!(read_part(&ktr, "out.xlsx", "xl/worksheets/s.xml").contains(EXTENSION));
    convert_with_libreoffice(ktr.directory(), &["out.xlsx"], DISPLAYED_TEXT_FILTER);
    let lines: Vec<_> = ktr.read_file("out-S.csv").lines().map(|line| line.trim_end_matches(',').to_owned()).collect();
    assert_eq!(lines, ["1, _x0041_ <a> ", "2,4", "3,6"]);
}

#[test]
fn references_follow_rows_that_are_pushed_down() {
    let ktr = build_row_source(&["n:Integer"], &[&["10"], &["20"], &["30"]])
        .file("out.xlsx", build_shared_formula_workbook());
    let settings = "<startingCell>A2</startingCell><rowWritingMethod>push</rowWritingMethod>";
    let ktr = add_writer(ktr, ("out", "xlsx"), REUSE_SHEET, settings);
    ktr.run_with(&["--batch-rows", "1"]).get_rows("out");
    let sheet = read_part(&ktr, "out.xlsx", "xl/worksheets/s.xml");
    for expected in [r#"<c r="B1"><f>A1*2</f>"#, r#"<c r="B6"><f>A6*2</f>"#, r#"ref="C6:D6""#, EXTENSION] {
        assert!(sheet.contains(expected), "{expected}: {sheet}");
    }
    assert!(read_part(&ktr, "out.xlsx", "xl/workbook.xml").contains(">S!$A$1:$A$6<"));
    let sum = read_part(&ktr, "out.xlsx", "xl/worksheets/sum.xml");
    assert!(sum.contains("SUM(all)+S!A6+LOG10(B3+1)&amp;&quot;S!A3&quot;"), "{sum}");
}
