//! LibreOffice writes the workbooks that are read here, and reads those that are written.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

use serde_json::json;

use super::build_fields;
use crate::kettle::Ktr;

/// LibreOffice's CSV export filter: UTF-8, each cell's displayed text, and one file per sheet.
pub(super) const DISPLAYED_TEXT_FILTER: &str =
    "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1";

pub(super) fn convert_with_libreoffice(directory: &Path, files: &[&str], format: &str) {
    // A LibreOffice profile can be used by only one process at a time.
    static PROFILE_LOCK: Mutex<()> = Mutex::new(());
    let _guard = PROFILE_LOCK.lock();
    let profile = format!("-env:UserInstallation=file://{}/libreoffice", env!("CARGO_TARGET_TMPDIR"));
    let mut soffice = Command::new("soffice");
    soffice
        .current_dir(directory)
        .env("LC_ALL", "C.UTF-8")
        .args([&profile, "--headless", "--convert-to", format])
        .args(files);
    let output = soffice.output().expect("LibreOffice is installed: run scripts/setup.sh test");
    assert!(output.status.success(), "{output:?}");
}

/// shop.fods in each format.
static SHOP_WORKBOOKS: LazyLock<[(&str, Vec<u8>); 3]> = LazyLock::new(|| {
    let ktr = Ktr::new().file("shop.fods", include_str!("shop.fods"));
    ["xlsx", "xls", "ods"].map(|format| {
        convert_with_libreoffice(ktr.directory(), &["shop.fods"], format);
        (format, fs::read(ktr.resolve_path(&format!("shop.{format}"))).unwrap())
    })
});

pub(super) fn build_reader(workbook: &[u8], sheet: &str, settings: &str) -> Ktr {
    let step_settings = format!(
        "<file><name>in</name></file><sheets><sheet><name>{sheet}</name></sheet></sheets><noempty>Y</noempty>{settings}"
    );
    Ktr::new()
        .file("in", workbook)
        .step("read", "ExcelInput", &step_settings)
        .step("next", "Dummy", "")
        .hops(&["read", "next"])
}

pub(super) fn add_writer(ktr: Ktr, (name, format): (&str, &str), file: &str, settings: &str) -> Ktr {
    let step_settings = format!("<file><name>{name}</name><extention>{format}</extention>{file}</file>{settings}");
    ktr.step(name, "TypeExitExcelWriterStep", &step_settings).hops(&["rows", name])
}

/// Returns a transformation whose step `rows` copies every row to each of its targets.
pub(super) fn build_row_source(names: &[&str], data: &[&[&str]]) -> Ktr {
    Ktr::new().grid("grid", names, data).step("rows", "Dummy", "<distribute>N</distribute>").hops(&["grid", "rows"])
}

#[test]
fn every_format_produces_the_same_rows() {
    let field_settings = build_fields(&[("name", ""), ("day", "<type>Date</type>"), ("amount", "<type>Number</type>")]);
    let settings = format!(
        "<header>Y</header><strict_types>Y</strict_types><sheetrownumfield>row</sheetrownumfield>{field_settings}"
    );
    for (format, workbook) in SHOP_WORKBOOKS.iter() {
        let expected =
            json!([["Amélie", "2024-01-31T08:15:00.000", 12.5, 2], ["张伟 🍵", "1969-12-31T00:00:00.000", 25.0, 4]]);
        assert_eq!(build_reader(workbook, "Orders", &settings).run().get_rows("read"), &expected, "{format}");
    }
}

#[test]
fn a_number_is_read_as_the_date_that_it_encodes() {
    let day = build_fields(&[("day", "<type>Date</type><format>yyyyMMdd</format>")]);
    let ignore_errors = "<error_ignored>Y</error_ignored><line_number_files_destination_directory>bad</line_number_files_destination_directory>";
    let ktr = build_reader(&SHOP_WORKBOOKS[0].1, "Codes", &format!("{day}{ignore_errors}"));
    fs::create_dir(ktr.resolve_path("bad")).unwrap();
    assert_eq!(ktr.run().get_rows("read"), &json!([["2024-01-31T00:00:00.000"], ["2024-01-31T00:00:00.000"], [null]]));
    assert_eq!(
        fs::read_to_string(fs::read_dir(ktr.resolve_path("bad")).unwrap().next().unwrap().unwrap().path()).unwrap(),
        "3\n"
    );
    build_reader(&SHOP_WORKBOOKS[0].1, "Codes", &day)
        .run()
        .assert_failed("read", "sheet \"Codes\", cell A3, field \"day\": \"soon\"");
}

#[test]
fn a_decimal_comma_fails_and_a_moved_column_is_logged() {
    let ktr = build_row_source(&["b", "a"], &[&["1,234", "x"], &["1234,5", "y"]]);
    let ktr = add_writer(ktr, ("out", "xlsx"), "<sheetname>S</sheetname>", "<header>Y</header>");
    ktr.run().get_rows("out");
    let settings = format!("<header>Y</header>{}", build_fields(&[("a", "<type>Number</type>")]));
    let output = build_reader(&fs::read(ktr.resolve_path("out.xlsx")).unwrap(), "S", &settings).run();
    output.assert_failed("read", "cell A3, field \"a\": \"1234,5\" has ',' at an invalid grouping position");
    assert!(
        output.log.contains("has the title \"a\" in B1, but that field is read from the column of A1"),
        "{}",
        output.log
    );
}

#[test]
fn an_invalid_workbook_fails_with_its_cause() {
    let field_settings = build_fields(&[("a", "")]);
    build_reader(b"<html><table>", "Orders", &field_settings).run().assert_failed("read", "the file is not a workbook");
    for (_, workbook) in SHOP_WORKBOOKS.iter() {
        build_reader(&workbook[..workbook.len() / 2], "Orders", &field_settings)
            .run()
            .assert_failed("read", "cannot be read");
    }
    // Patches the zip's central directory to declare an uncompressed size of 2 GB for each part.
    let mut zip_bomb = SHOP_WORKBOOKS[0].1.clone();
    for offset in (0..zip_bomb.len() - 28).filter(|offset| SHOP_WORKBOOKS[0].1[*offset..].starts_with(b"PK\x01\x02")) {
        zip_bomb[offset + 27] = 0x80;
    }
    build_reader(&zip_bomb, "Orders", &field_settings).run().assert_failed("read", "limit of 256 MB");
}

#[test]
fn new_workbooks_preserve_every_value() {
    let long_text = "茶🍵".repeat(5000);
    let names = ["text", "id:Integer", "amount:Number:0.0", "day:Date:yyyy-MM-dd"];
    let ktr = build_row_source(
        &names,
        &[
            &["=1+1", "9007199254740993", "1234.5", "2024-01-31"],
            &["", "", "", ""],
            &[&long_text, "7", "-1.0", "1850-05-06"],
        ],
    );
    let field_settings = build_fields(&[
        ("text", "<title>客户</title>"),
        ("id", "<format>0</format>"),
        ("amount", "<format>0.00</format>"),
        ("day", "<format>dd/MM/yyyy</format>"),
    ]);
    let file = "<sheetname>S</sheetname><autosizecolums>Y</autosizecolums>";
    let settings = format!("<header>Y</header>{field_settings}");
    let ktr = add_writer(add_writer(ktr, ("new", "xlsx"), file, &settings), ("old", "xls"), file, &settings);
    let file = format!("<file><name>plain</name><extention>xls</extention>{file}<nullisblank>Y</nullisblank></file>");
    let style_settings = "<custom><header_font_bold>Y</header_font_bold><header_background_color>gold</header_background_color></custom>";
    let ktr =
        ktr.step("plain", "ExcelOutput", &format!("{file}{field_settings}{style_settings}")).hops(&["rows", "plain"]);
    ktr.run().get_rows("plain");
    convert_with_libreoffice(ktr.directory(), &["new.xlsx", "old.xls", "plain.xls"], DISPLAYED_TEXT_FILTER);
    let values =
        format!("id,amount,day\n=1+1,9007199254740993,1234.50,31/01/2024\n,,,\n{long_text},7,-1.00,1850-05-06\n");
    for (name, title) in [("new", "客户"), ("old", "客户"), ("plain", "text")] {
        assert_eq!(ktr.read_file(&format!("{name}-S.csv")), format!("{title},{values}"), "{name}");
    }
    convert_with_libreoffice(ktr.directory(), &["plain.xls"], "fods");
    assert!(
        ["fo:background-color=\"#ffcc00\"", "fo:font-weight=\"bold\""]
            .iter()
            .all(|style| ktr.read_file("plain.fods").contains(style))
    );
}

#[test]
fn writing_into_a_workbook_preserves_its_other_content() {
    let mut ktr = build_row_source(&["name", "day:Date:yyyy-MM-dd"], &[&["Cy", "2025-02-03"]]);
    let field_settings = build_fields(&[("name", ""), ("day", "<styleCell>Orders!B2</styleCell>")]);
    let reuse_settings =
        "<if_file_exists>reuse</if_file_exists><if_sheet_exists>reuse</if_sheet_exists><sheetname>Orders</sheetname>";
    let append_settings =
        format!("{field_settings}<header>Y</header><appendLines>Y</appendLines><appendOmitHeader>Y</appendOmitHeader>");
    for (format, workbook) in &SHOP_WORKBOOKS[..2] {
        ktr = ktr.file(&format!("add{format}.{format}"), workbook).file(&format!("template.{format}"), workbook);
        ktr = add_writer(ktr, (&format!("add{format}"), format), reuse_settings, &append_settings);
        let template = format!(
            "<template><enabled>Y</enabled><filename>template.{format}</filename><sheet_enabled>Y</sheet_enabled>\
             <sheetname>Orders</sheetname></template><startingCell>A3</startingCell><makeSheetActive>Y</makeSheetActive>{field_settings}"
        );
        ktr = add_writer(ktr, (&format!("copy{format}"), format), "<sheetname>Copy</sheetname>", &template);
    }
    let field_settings = field_settings.replace("B2", "B3");
    let push_settings =
        format!("{field_settings}<startingCell>A2</startingCell><rowWritingMethod>push</rowWritingMethod>");
    let ktr = add_writer(ktr.file("push.xlsx", &SHOP_WORKBOOKS[0].1), ("push", "xlsx"), reuse_settings, &push_settings);
    ktr.run().get_rows("push");
    convert_with_libreoffice(
        ktr.directory(),
        &["addxlsx.xlsx", "addxls.xls", "copyxlsx.xlsx", "copyxls.xls", "push.xlsx"],
        DISPLAYED_TEXT_FILTER,
    );
    let [header_line, first_line, new_line, last_line] =
        ["name,day,amount\n", "Amélie,2024-01-31,12.5\n", "Cy,2025-02-03,\n", "张伟 🍵,1969-12-31,25\n"];
    for format in ["xlsx", "xls"] {
        assert_eq!(
            ktr.read_file(&format!("add{format}-Orders.csv")),
            [header_line, first_line, ",,\n", last_line, new_line].concat(),
            "{format}"
        );
        assert_eq!(ktr.read_file(&format!("add{format}-Codes.csv")), "20240131\n45322\nsoon\n", "{format}");
        assert_eq!(
            ktr.read_file(&format!("copy{format}-Copy.csv")),
            [header_line, first_line, new_line, last_line].concat(),
            "{format}"
        );
    }
    assert_eq!(ktr.read_file("push-Orders.csv"), [header_line, new_line, first_line, ",,\n", last_line].concat());
    let ktr = add_writer(
        build_row_source(&["name", "day"], &[&["Cy", ""]]).file("push.xls", &SHOP_WORKBOOKS[1].1),
        ("push", "xls"),
        reuse_settings,
        &push_settings,
    );
    ktr.run().assert_failed("push", "cannot be shifted down");
    assert_eq!(fs::read(ktr.resolve_path("push.xls")).unwrap(), SHOP_WORKBOOKS[1].1);
}

#[test]
fn formulas_links_and_comments_are_written_where_configured() {
    let ktr = build_row_source(&["f", "link"], &[&["6*7", "https://example.com/?a&b"]]);
    let annotated_fields = build_fields(&[
        ("f", "<formula>Y</formula>"),
        ("f", "<hyperlinkField>link</hyperlinkField><commentField>f</commentField>"),
    ]);
    let ktr = add_writer(ktr, ("noted", "xlsx"), "<sheetname>S</sheetname>", &annotated_fields);
    let ktr =
        add_writer(ktr, ("plain", "xlsx"), "<sheetname>S</sheetname>", &build_fields(&[("f", "<formula>Y</formula>")]));
    ktr.run().get_rows("noted");
    convert_with_libreoffice(ktr.directory(), &["noted.xlsx", "plain.xlsx"], "fods");
    let result = r#"table:formula="of:=6*7" office:value-type="float" office:value="42""#;
    assert!(ktr.read_file("plain.fods").contains(result));
    for part in [result, r#"xlink:href="https://example.com/?a&amp;b""#, "<office:annotation"] {
        assert!(ktr.read_file("noted.fods").contains(part), "{part}");
    }
    let output = add_writer(
        build_row_source(&["f", "link"], &[]),
        ("old", "xls"),
        "<sheetname>S</sheetname>",
        &annotated_fields,
    )
    .run();
    assert_eq!(output.recording["status"], "unsupported");
}

#[test]
fn output_is_split_and_a_preview_writes_none() {
    let ktr = build_row_source(&["a"], &[&["1"], &["2"], &["3"]]);
    let ktr =
        add_writer(ktr, ("out", "xlsx"), "<sheetname>S</sheetname><splitevery>2</splitevery>", "<header>Y</header>");
    assert!(ktr.build_command("preview").arg("out").output().unwrap().status.success());
    assert!(!ktr.resolve_path("out_0.xlsx").exists());
    ktr.run().get_rows("out");
    for (part, expected) in [(0, json!([["a"], ["1"], ["2"]])), (1, json!([["a"], ["3"]]))] {
        let workbook = fs::read(ktr.resolve_path(&format!("out_{part}.xlsx"))).unwrap();
        assert_eq!(build_reader(&workbook, "S", &build_fields(&[("a", "")])).run().get_rows("read"), &expected);
    }
}

#[test]
fn two_steps_cannot_write_one_workbook_at_once() {
    let file = "<file><name>out</name></file>";
    let ktr = build_row_source(&["a"], &[&["1"]]).step("x", "ExcelOutput", file).step("y", "ExcelOutput", file);
    let output = ktr.hops(&["rows", "x"]).hops(&["rows", "y"]).run();
    assert!(
        output.recording["status"] == "failed" && output.log.contains("another step or entry also writes"),
        "{}",
        output.log
    );
}
