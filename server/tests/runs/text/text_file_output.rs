use serde_json::json;

use super::*;

fn assert_writes(ktr: &Ktr) {
    ktr.run().get_rows("write");
}

#[test]
fn lazy_text_is_encoded_again() {
    let ktr =
        add_text_output(build_csv_input(SHAOXING, &["city"], &format!("{GBK}{LAZY}")), &build_fields(&["city"]), "");
    assert_writes(&ktr);
    assert_eq!(ktr.read_file("out.txt"), "绍兴市\n");
}

#[test]
fn lazy_text_that_is_only_copied_is_not_validated() {
    let ktr =
        add_text_output(build_csv_input("n/a,never\n", &["n:Integer", "d:Date"], LAZY), "", "<fast_dump>Y</fast_dump>");
    assert!(ktr.build_command("run").status().unwrap().success());
    assert_eq!(ktr.read_file("out.txt"), "n/a,never\n");
    add_text_output(build_csv_input("n/a\n", &["n:Integer"], LAZY), "", "")
        .run()
        .assert_failed("write", "\"n/a\" is not an Integer");
}

#[test]
fn a_new_file_gets_a_header_even_when_appended_to() {
    let ktr = add_text_output(build_csv_input("1\n", &["a"], ""), HEADER, "<append>Y</append>");
    assert_writes(&ktr);
    assert_writes(&ktr);
    assert_eq!(ktr.read_file("out.txt"), "a\n1\n1\n");
}

#[test]
fn microseconds_stay_microseconds() {
    let ktr = add_text_output(
        build_csv_input("2024-01-02 03:04:05.000001\n", &["t:Timestamp"], ""),
        &build_fields(&["t:Timestamp:ss.SSSSSS"]),
        "",
    );
    assert_writes(&ktr);
    assert_eq!(ktr.read_file("out.txt"), "05.000001\n");
}

#[test]
fn utf16_has_one_bom_and_no_other_encoding() {
    let ktr = add_text_output(build_csv_input("é,1\n", &["t", "n:Integer:0"], ""), "<encoding>UTF-16</encoding>", "");
    assert_writes(&ktr);
    assert_eq!(std::fs::read(ktr.resolve_path("out.txt")).unwrap(), b"\xfe\xff\0\xe9\0,\x001\0\n");
}

#[test]
fn an_enclosure_in_a_name_is_doubled() {
    let ktr = add_text_output(build_csv_input("1\n", &["5\" nail"], ""), HEADER, "");
    assert_writes(&ktr);
    assert_eq!(ktr.read_file("out.txt"), "\"5\"\" nail\"\n1\n");
}

#[test]
fn compressed_files_read_back() {
    let content: String = (0..3000).map(|n| format!("{n},\"a,\"\"{n}\"\n")).collect();
    for (compression, name) in [("GZip", "out.txt.gz"), ("Zip", "out.zip")] {
        let ktr = add_text_output(
            build_csv_input(&content, &["n", "t"], ""),
            &format!("<compression>{compression}</compression>"),
            "",
        );
        let written_rows = ktr.run_with(&["--batch-rows", "500"]).get_rows("write").clone();
        let mut compressed = std::fs::read(ktr.resolve_path(name)).unwrap();
        assert!(compressed.len() < content.len() / 2);
        let compression_settings =
            format!("<file><name>in.csv</name><type>CSV</type><compression>{compression}</compression></file>");
        assert_eq!(
            build_text_input(&compressed, &["n", "t"], &compression_settings).run().get_rows("read"),
            &written_rows
        );
        assert_eq!(build_csv_input(&compressed, &["n", "t"], "").run().get_rows("read"), &written_rows);
        assert_fails(&build_text_input(&content, &["n"], &compression_settings), "the file is not compressed");
        compressed.truncate(compressed.len() / 2);
        build_csv_input(&compressed, &["n", "t"], "").run().assert_failed("read", "in.csv");
    }
}

#[test]
fn splitting_counts_headers_and_footers() {
    for batch_rows in ["1", "100"] {
        let ktr = add_text_output(
            build_csv_input("1\n2\n3\n4\n5\n", &["a"], ""),
            &format!("{HEADER}<footer>Y</footer>"),
            "<splitevery>4</splitevery>",
        );
        ktr.run_with(&["--batch-rows", batch_rows]).get_rows("write");
        assert_eq!(
            [0, 1, 2].map(|n| ktr.read_file(&format!("out_{n}.txt"))),
            ["a\n1\n2\na\n", "a\n3\n4\na\n", "a\n5\na\n"]
        );
    }
}

#[test]
fn a_file_named_by_a_field_is_never_created_twice() {
    let settings = "<fileNameInField>Y</fileNameInField><fileNameField>a</fileNameField>";
    let ktr = add_text_output(build_csv_input("x\ny\n./x\nx\n", &["a"], ""), settings, "<splitevery>9</splitevery>");
    assert_writes(&ktr);
    assert_eq!(ktr.read_file("x_0.txt"), "x\n./x\nx\n");
}

#[test]
fn two_copies_may_not_write_one_file() {
    let ktr = add_text_output(build_csv_input("1\n2\n", &["a"], ""), "<copies>2</copies>", "");
    ktr.run().assert_failed("write", "another step or entry also writes");
    let single_row_ktr = add_text_output(build_csv_input("1\n", &["a"], ""), "<copies>2</copies>", "");
    assert_writes(&single_row_ktr);
    assert_eq!(single_row_ktr.read_file("out.txt"), "1\n");
}

#[test]
fn a_failed_read_leaves_the_old_file() {
    let ktr = add_text_output(build_csv_input("1\nx\n", &["n:Integer"], ""), "", "").file("out.txt", "old");
    ktr.run().assert_failed("read", "line 2");
    assert_eq!(ktr.read_file("out.txt"), "old");
}

#[test]
fn rows_may_go_to_the_standard_output() {
    let ktr = add_text_output(build_csv_input("1,a\n", &["n", "t"], ""), HEADER, "<servlet_output>Y</servlet_output>");
    assert!(ktr.build_command("run").output().unwrap().stdout.starts_with(b"1,a\n"));
    assert_eq!(ktr.run().get_rows("write"), &json!([["1", "a"]]));
    assert!(!ktr.resolve_path("out.txt").exists());
}
