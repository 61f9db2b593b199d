use serde_json::json;

use super::*;

fn sort_rows(rows: Json) -> Vec<String> {
    let mut rows: Vec<_> = rows.as_array().unwrap().iter().map(Json::to_string).collect();
    rows.sort();
    rows
}

#[test]
fn parallel_copies_read_the_rows_of_a_serial_read() {
    let content = "1,\"aaaaaaaaaaaaaa\n9,b\"\n2,c\n";
    for copies in 2..6 {
        let ktr =
            build_csv_input(content, &["id", "name"], &format!("<parallel>Y</parallel><copies>{copies}</copies>"));
        assert_eq!(
            sort_rows(ktr.run().get_rows("read").clone()),
            sort_rows(json!([["1", "aaaaaaaaaaaaaa\n9,b"], ["2", "c"]]))
        );
    }
}

#[test]
fn a_separator_is_never_found_inside_a_character() {
    let ktr = build_csv_input(b"\x83|\xd4\xaa|x\n", &["a", "b"], &format!("{GBK}<separator>|</separator>"));
    assert_eq!(read_rows(&ktr), json!([["億元", "x"]]));
}

#[test]
fn undecodable_bytes_name_their_line_and_field() {
    let content = ["id,city\n".as_bytes(), "1,\"a\nb\"\n".repeat(20).as_bytes(), b"2,", SHAOXING, b"\n"].concat();
    assert_fails(
        &build_csv_input(content, &["id", "city"], HEADER),
        "in.csv, line 42, field \"city\": the bytes C9 DC D0 CB are not UTF-8",
    );
}

#[test]
fn latin1_is_not_windows_1252() {
    assert_eq!(
        read_rows(&build_csv_input(b"\x80\xe9\n", &["a"], "<encoding>ISO-8859-1</encoding>")),
        json!([["\u{80}é"]])
    );
    assert_eq!(
        read_rows(&build_csv_input(b"\x80\xe9\n", &["a"], "<encoding>windows-1252</encoding>")),
        json!([["€é"]])
    );
}

#[test]
fn utf16_is_split_at_character_boundaries() {
    // 上 is U+4E0A, and so contains the byte of a line feed.
    let content = "a,b\r\n".to_owned() + &"上🍵,\"x\ny\"\r\n".repeat(30);
    let expected = Json::from(vec![json!(["上🍵", "x\ny"]); 30]);
    let little_endian: Vec<u8> = format!("\u{feff}{content}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = content.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [little_endian, big_endian] {
        assert_eq!(
            read_rows(&build_csv_input(bytes, &["a", "b"], &format!("{HEADER}<encoding>UTF-16</encoding>"))),
            expected
        );
    }
}

#[test]
fn a_big_number_keeps_every_digit() {
    let masked = "b:BigNumber:#.##:<decimal>.</decimal><group>,</group>";
    let ktr = build_csv_input("1234567890123456789.25,1234567890123456789.25\n1.5,\n", &["a:BigNumber", masked], "");
    assert_eq!(read_rows(&ktr), json!([["1234567890123456789.25", "1234567890123456789.25"], ["1.5", null]]));
}

#[test]
fn numbers_of_every_length_are_read() {
    let texts =
        ["7", "-7", "-0", "1.5", ".5", "5.", "-.25", "12345678", "-1234567", "1234.567", "123456789", "-12345.678"];
    let content: String = texts.iter().map(|text| format!("{text},{text},{text}\n")).collect();
    let rows = read_rows(&build_csv_input(content, &["i:Integer", "n:Number", "b:BigNumber"], ""));
    for (row, text) in rows.as_array().unwrap().iter().zip(texts) {
        let number: f64 = text.parse().unwrap();
        let actual = (row[0].as_i64(), row[1].as_f64(), row[2].as_str().unwrap().parse().ok());
        assert_eq!(actual, (Some(number as i64), Some(number), Some(number)), "{text}");
    }
    for text in ["-", ".", "-.", "1.2.3", "1-", "é"] {
        build_csv_input(text, &["n:Number"], "").run().assert_failed("read", "is not a Number");
    }
}

#[test]
fn empty_lines_of_an_lf_file_are_skipped() {
    assert_eq!(
        read_rows(&build_csv_input("\na,b\n\n\n1,x\n\n\n\n2,y\n\n\n", &["a", "b"], HEADER)),
        json!([["1", "x"], ["2", "y"]])
    );
}

#[test]
fn an_enclosure_that_is_never_closed_fails() {
    let ktr = build_csv_input("1,a\n2,\"b\n".to_owned() + &"3,c\n".repeat(100), &["id", "name"], "");
    assert_fails(&ktr, "line 2, field \"name\": the \" that opens the field is never closed");
}

#[test]
fn text_after_a_closing_enclosure_is_kept() {
    let ktr = build_csv_input("\"Big\" Joe,\"5\" nail\"\n", &["a", "b"], "");
    assert_eq!(read_rows(&ktr), json!([["\"Big\" Joe", "5\" nail"]]));
}

#[test]
fn a_line_break_in_a_dropped_column_creates_no_row() {
    assert_eq!(read_rows(&build_csv_input("1,\"x\ny\"\n2,z\n", &["id"], "")), json!([["1"], ["2"]]));
}

#[test]
fn line_ends_may_be_data_before_the_last_column() {
    let ktr = build_csv_input(
        "a,b,c\n".to_owned() + &"1,two\nlines,3\n".repeat(20),
        &["a", "b", "c"],
        &format!("{HEADER}<newline_possible>Y</newline_possible>"),
    );
    assert_eq!(read_rows(&ktr), Json::from(vec![json!(["1", "two\nlines", "3"]); 20]));
}

#[test]
fn a_header_with_another_separator_fails() {
    assert_fails(&build_csv_input("a;b\n1;2\n", &["a", "b"], HEADER), "has no \",\" but has ';'; set Separator to ;");
    assert_eq!(read_rows(&build_csv_input("a;b\n1;2\n", &["line"], HEADER)), json!([["1;2"]]));
}

#[test]
fn a_title_above_the_header_fails() {
    for title in ["Sales report", "Sales report,,\n,,", "sep=,"] {
        assert_fails(
            &build_csv_input(format!("{title}\na,b,c\nx,y,z\nu,v,w\n"), &["a", "b", "c"], HEADER),
            "starts with the title",
        );
    }
    assert_eq!(read_rows(&build_csv_input("p,q\nx,y\n", &["a", "b", "c"], HEADER)), json!([["x", "y", null]]));
}

#[test]
fn other_header_differences_are_logged() {
    let output = build_csv_input("b,z\n1,2\n", &["a", "b", "c"], HEADER).run();
    assert_eq!(output.get_rows("read"), &json!([["2", "1", null]]));
    assert!(output.log.contains("\"a\" is read from the column \"z\"; no column is left for \"c\""), "{}", output.log);
}

#[test]
fn an_invalid_value_goes_to_the_error_hop_with_its_position() {
    let ktr = build_csv_input("n,t\n1,\"a\nb\"\n12kg,c\n3,d\n", &["n:Integer", "t"], HEADER)
        .step("bad", "Dummy", "")
        .on_error("read", "bad", "");
    let output = ktr.run();
    assert_eq!(output.get_rows("read"), &json!([[1, "a\nb"], [3, "d"]]));
    let error = output.get_rows("bad")[0][2].as_str().unwrap();
    assert!(error.contains("in.csv, line 4, field \"n\": \"12kg\" is not an Integer"), "{error}");
}

#[test]
fn a_row_longer_than_the_limit_is_rejected() {
    let ktr = build_csv_input("", &["a"], "<filename>/dev/zero</filename>");
    ktr.run().assert_failed("read", "a row is longer than the limit of 128 MB");
}

#[test]
fn a_workbook_is_reported_as_an_office_document() {
    assert_fails(&build_csv_input(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", &["a"], ""), "the file is an office document");
}

#[test]
fn a_lazy_date_may_be_set_on_one_branch() {
    let condition = "<compare><condition><leftvalue>k</leftvalue><function>IS NULL</function></condition></compare>";
    let ktr = build_csv_input(",2024-01-02\nx,2024-1-3\n", &["k", "day:Date:yyyy-MM-dd"], LAZY)
        .step(
            "split",
            "FilterRows",
            &format!("<send_true_to>set</send_true_to><send_false_to>join</send_false_to>{condition}"),
        )
        .step(
            "set",
            "SetValueConstant",
            "<fields><field><name>day</name><value>2000-12-31</value><mask>yyyy-MM-dd</mask></field></fields>",
        )
        .step("join", "Dummy", "")
        .hops(&["read", "split", "set", "join"])
        .hops(&["split", "join"]);
    let expected = json!([[null, "2000-12-31T00:00:00.000"], ["x", "2024-01-03T00:00:00.000"]]);
    assert_eq!(sort_rows(ktr.run().get_rows("join").clone()), sort_rows(expected));
}
