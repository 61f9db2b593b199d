use serde_json::json;

use super::*;

fn build_fixed_input(content: impl AsRef<[u8]>, settings: &str) -> Ktr {
    let columns = build_fields(&["n:Integer::<width>2</width>", "t:String::<width>3</width>"]);
    let settings = format!("{settings}<filename>in.txt</filename><line_feed>Y</line_feed>{columns}");
    Ktr::new().file("in.txt", content).step("read", "FixedInput", &settings)
}

#[test]
fn a_short_line_shifts_no_later_field() {
    assert_eq!(
        read_rows(&build_fixed_input("01a\n02bcd\n\n\n\n03\r\n04e", "")),
        json!([[1, "a"], [2, "bcd"], [3, null], [4, "e"]])
    );
}

#[test]
fn a_long_line_fails() {
    assert_fails(
        &build_fixed_input("01abc\n02abcde\n", ""),
        "record 2: the line is longer than the 5 bytes of the fields",
    );
}

#[test]
fn a_character_split_across_fields_fails() {
    assert_fails(&build_fixed_input("01abc\n2éab\n", ""), "record 2, field \"n\": the bytes C3 are not UTF-8");
}

#[test]
fn parallel_copies_read_each_row_once() {
    let content: String = (1..=50).map(|n| format!("{n:02}abc\r\n")).collect();
    let ktr =
        build_fixed_input(format!("NNTTT\r\n{content}"), &format!("{HEADER}<parallel>Y</parallel><copies>3</copies>"));
    let output = ktr.run_with(&["--batch-rows", "1"]);
    let mut numbers: Vec<_> =
        output.get_rows("read").as_array().unwrap().iter().map(|row| row[0].as_i64().unwrap()).collect();
    numbers.sort_unstable();
    assert_eq!(numbers, (1..=50).collect::<Vec<_>>());
}
