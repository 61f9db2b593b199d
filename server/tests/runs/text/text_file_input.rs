use serde_json::json;

use super::*;

const FIXED: &str = "<file><name>in.csv</name><type>Fixed</type></file>";
const IGNORE_ERRORS: &str = "<error_ignored>Y</error_ignored>";

fn build_numbered_lines(count: usize) -> String {
    (1..=count).map(|line| format!("{line}\n")).collect()
}

fn read_first_column(ktr: &Ktr) -> Vec<String> {
    read_rows(ktr).as_array().unwrap().iter().map(|row| row[0].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_lone_quote_is_data() {
    assert_eq!(
        read_rows(&build_text_input("3,5\" nail,x\n4,b,y\n", &["a", "b", "c"], "")),
        json!([["3", "5\" nail", "x"], ["4", "b", "y"]])
    );
    let fixed = build_text_input("5\"a\n6 b\n", &["a:String::<position>0</position><length>2</length>"], FIXED);
    assert_eq!(read_rows(&fixed), json!([["5\""], ["6 "]]));
}

#[test]
fn each_doubled_quote_is_one_quote() {
    let content = "\"c\"\"d\",\"e\"\"\"\"f\"\n";
    for settings in ["", "<escapechar>\\</escapechar>", "<escapechar>\"</escapechar>"] {
        assert_eq!(read_rows(&build_text_input(content, &["a", "b"], settings)), json!([["c\"d", "e\"\"f"]]));
    }
}

#[test]
fn the_size_field_is_an_integer() {
    let output = build_text_input(
        "a\n",
        &["a"],
        "<sizeFieldName>size</sizeFieldName><extensionFieldName>e</extensionFieldName>",
    )
    .run();
    assert_eq!(output.get_rows("read"), &json!([["a", "csv", 2]]));
    assert_eq!(output.recording["steps"]["read"]["fields"][2]["type"], "Integer");
}

#[test]
fn lines_may_end_in_cr_alone() {
    assert_eq!(read_first_column(&build_text_input("h\r1\r2\r", &["a"], HEADER)), ["1", "2"]);
}

#[test]
fn a_footer_is_buffered_across_chunks() {
    let ktr = build_text_input(
        build_numbered_lines(100),
        &["a"],
        "<header>Y</header><nr_headerlines>40</nr_headerlines><footer>Y</footer><nr_footerlines>58</nr_footerlines>",
    );
    assert_eq!(read_first_column(&ktr), ["41", "42"]);
}

#[test]
fn wrapped_lines_are_joined() {
    let ktr = build_text_input(
        "a,b\nc,d\n".repeat(20) + "e,f",
        &["x", "y", "z"],
        "<line_wrapped>Y</line_wrapped><nr_wraps>1</nr_wraps>",
    );
    assert_eq!(
        read_rows(&ktr),
        Json::from([vec![json!(["a", "bc", "d"]); 20], vec![json!(["e", "f", null])]].concat())
    );
}

#[test]
fn only_page_headers_and_footers_are_skipped() {
    let paged = "<layout_paged>Y</layout_paged><nr_lines_per_page>2</nr_lines_per_page><nr_lines_doc_header>1</nr_lines_doc_header>";
    assert_eq!(
        read_first_column(&build_text_input(
            build_numbered_lines(12),
            &["a"],
            &format!("{paged}{HEADER}<footer>Y</footer>")
        )),
        ["3", "4", "7", "8", "11", "12"]
    );
    assert_eq!(
        read_first_column(&build_text_input(
            build_numbered_lines(40),
            &["a"],
            &format!("{paged}{HEADER}<limit>5</limit>")
        )),
        ["3", "4", "6"]
    );
    assert_eq!(read_first_column(&build_text_input(build_numbered_lines(6), &["a"], paged)), ["2", "3", "4", "5", "6"]);
}

#[test]
fn fixed_widths_count_characters_or_bytes() {
    let columns =
        ["a:String::<position>0</position><length>2</length>", "b:String::<position>2</position><length>9</length>"];
    assert_eq!(read_rows(&build_text_input("é张伟x\nab\n", &columns, FIXED)), json!([["é张", "伟x"], ["ab", null]]));
    let bytes = format!("{FIXED}<length>Bytes</length><encoding>UTF-8</encoding>");
    assert_eq!(read_rows(&build_text_input("éxyz\n", &columns, &bytes)), json!([["é", "xyz"]]));
    assert_fails(&build_text_input("ab\naé\n", &columns, &bytes), "line 2, field \"a\" splits a multi-byte character");
}

#[test]
fn a_title_may_contain_another_separator_but_the_rows_may_not() {
    assert_eq!(read_rows(&build_text_input("Sales; 2024\n1,2\n", &["a", "b"], HEADER)), json!([["1", "2"]]));
    assert_fails(&build_text_input("a\tb\n1\t2\n", &["a", "b"], HEADER), "set Separator to $[09]");
    assert_fails(&build_text_input("a;b\nx;1,5\n", &["a", "b"], HEADER), "set Separator to ;");
}

#[test]
fn a_moved_column_and_a_title_are_logged() {
    let get_run_log = |content| build_text_input(content, &["a", "b"], HEADER).run().log;
    assert!(get_run_log("b,a\n1,2\n").contains("has \"b\" in column 1, but that field is read from column 2"));
    assert!(get_run_log("Sales,\na,b\n1,2\n").contains("if it is a title"));
    assert!(!get_run_log("A,other\n1,2\n").contains("the header"));
}

#[test]
fn an_invalid_value_reports_its_position() {
    assert_fails(
        &build_text_input(build_numbered_lines(50) + "x\n", &["n:Integer"], ""),
        "in.csv, line 51, field \"n\": \"x\" is not an Integer",
    );
}

#[test]
fn skipped_lines_affect_neither_row_numbers_nor_repeated_values() {
    let settings = format!(
        "{IGNORE_ERRORS}<error_line_skipped>Y</error_line_skipped><rownum>Y</rownum><rownum_field>row</rownum_field>\
         <line_number_files_destination_directory>bad</line_number_files_destination_directory>"
    );
    let ktr = build_text_input(
        "a,1\nb,x\n".to_owned() + &",2\n".repeat(30),
        &["k:String::<repeat>Y</repeat>", "n:Integer"],
        &settings,
    );
    let output = ktr.run_with(&["--batch-rows", "1"]);
    assert_eq!(
        (&output.get_rows("read")[0], &output.get_rows("read")[30]),
        (&json!(["a", 1, 1]), &json!(["a", 2, 31]))
    );
    let line_number_file = std::fs::read_dir(ktr.resolve_path("bad")).unwrap().next().unwrap().unwrap();
    assert_eq!(std::fs::read_to_string(line_number_file.path()).unwrap(), "1\n");
}

#[test]
fn input_rows_supply_files_and_directories_and_their_fields_pass_through() {
    let settings = format!(
        "<accept_filenames>Y</accept_filenames><accept_field>file</accept_field><passing_through_fields>Y</passing_through_fields>\
         {IGNORE_ERRORS}<skip_bad_files>Y</skip_bad_files><file_error_message_field>why</file_error_message_field>"
    );
    let ktr = build_text_input("1\n", &["n:Integer"], &settings)
        .file("more/deep/a.txt", "2\n")
        .grid("names", &["file"], &[&["in.csv"], &["gone.csv"], &["more"]])
        .step("bad", "Dummy", "")
        .hops(&["names", "read"])
        .on_error("read", "bad", "");
    let output = ktr.run();
    assert_eq!(output.get_rows("read"), &json!([["in.csv", 1], ["more", 2]]));
    assert!(output.get_rows("bad")[0][0].as_str().unwrap().contains("gone.csv"));
}
