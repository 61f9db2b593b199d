//! Translation of messages that are already formatted.

use samovar_translation::Catalog;

fn build_catalog() -> Catalog {
    let entries = [
        ("{context}: {message}", "{context}：{message}"),
        ("row {row}", "第 {row} 行"),
        ("field {field:?}", "字段 {field}"),
        ("cannot convert {:?} to {}", "无法转换为{1}：{0}"),
        (", ", "，"),
        ("Data", "数据"),
        ("Fields", "字段"),
        ("Type", "类型"),
        ("If empty, use", "为空时使用"),
        ("Hop to \"{}\"", "到“{}”的跳"),
        ("{}, line {}{column_clause}: {cause}", "{0}，第 {1} 行{column_clause}：{cause}"),
        (", field {name:?}", "，字段 {name}"),
        ("{} is not {expected} in the format {}", "{0} 不是格式为 {1} 的{expected}"),
        ("an Integer", "整数"),
        ("cannot read {path}: {error}", "无法读取 {path}：{error}"),
        ("use ${{NAME}} in place of {value}", "请用 ${{NAME}} 代替 {value}"),
    ];
    let po_entries = entries.map(|(key, translation)| format!("msgid {key:?}\nmsgstr {translation:?}\n\n"));
    Catalog::parse(&format!("msgid \"\"\nmsgstr \"Language: zh_CN\\n\"\n\n{}", po_entries.concat())).unwrap()
}

#[test]
fn nested_format_strings_are_translated() {
    let catalog = build_catalog();
    assert_eq!(
        catalog.translate_message(r#"row 7: field "a: b": cannot convert "x \" to y" to an Integer"#),
        r#"第 7 行：字段 "a: b"：无法转换为整数："x \" to y""#
    );
    assert_eq!(
        catalog.translate_message(r#"row 2: in.csv, line 3, field "n": "x" is not an Integer in the format 0.0"#),
        r#"第 2 行：in.csv，第 3 行，字段 "n"："x" 不是格式为 0.0 的整数"#
    );
    assert_eq!(catalog.translate_message("use ${NAME} in place of 5"), "请用 ${NAME} 代替 5");
}

#[test]
fn values_and_unknown_text_are_unchanged() {
    let catalog = build_catalog();
    assert_eq!(catalog.translate_message(r#"field "an Integer""#), r#"字段 "an Integer""#);
    assert_eq!(catalog.translate_message("cannot read an Integer: I/O error"), "无法读取 an Integer：I/O error");
    for message in ["row is too big: size 9000", "ERROR: 语法错误 \"", ""] {
        assert_eq!(catalog.translate_message(message), message);
    }
}

#[test]
fn locations_translate_labels_and_preserve_user_text() {
    let catalog = build_catalog();
    for (location, expected) in [
        ("Fields, row 2, If empty, use", "字段，第 2 行，为空时使用"),
        ("Fields, row 2 (a, Type), Type", "字段，第 2 行 (a, Type)，类型"),
        ("Data, row 1, Type", "数据，第 1 行，Type"),
        ("Hop to \"a, Type\"", "到“a, Type”的跳"),
        ("unknown_tag", "unknown_tag"),
    ] {
        assert_eq!(catalog.translate_location(location), expected);
    }
}
