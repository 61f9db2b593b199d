use proptest::prelude::*;
use samovar_shared::document::{Document, Edit, OpenErrorKind, Target};
use samovar_shared::xml::{Element, MAX_BYTES, MAX_DEPTH, find_invalid_character};

use crate::files::{build_proptest_config, parse_document};

fn get_parse_error(text: impl AsRef<[u8]>) -> (usize, OpenErrorKind) {
    let error = Document::parse(text.as_ref()).unwrap_err();
    (error.line, error.kind)
}

fn rename_document(document: &Document, name: &str) -> Document {
    document.apply(&Edit::Set { target: Target::Info, path: "name".into(), value: name.into() }).unwrap()
}

#[test]
fn parse_errors_report_the_line_and_cause() {
    assert_eq!(get_parse_error(" \n"), (1, OpenErrorKind::Empty));
    assert_eq!(get_parse_error("\n<html/>"), (2, OpenErrorKind::NotKettle("html".into())));
    assert_eq!(get_parse_error("<job>\n<entries>\n<entry>"), (3, OpenErrorKind::Truncated("entry".into())));
    assert_eq!(get_parse_error("<job>\n<entries>\n<ent"), (3, OpenErrorKind::Truncated("entries".into())));
    assert_eq!(
        get_parse_error("<job>\n<<<<<<< HEAD\n<a/>\n=======\n>>>>>>> x\n</job>"),
        (2, OpenErrorKind::ConflictMarkers)
    );
    assert_eq!(get_parse_error(b"<job>\n\n<name>\xe9</name></job>"), (3, OpenErrorKind::InvalidText("UTF-8".into())));
    assert_eq!(
        get_parse_error("<?xml version='1.0' encoding='X'?><job/>"),
        (1, OpenErrorKind::UnknownEncoding("X".into()))
    );
    for text in [
        "\nid,name\n1,a",
        "<job>\n<a></b></job>",
        "<job>\n<a>1 < 2</a></job>",
        "<job>\n<a>x & y</a></job>",
        "<job/>\n<job/>",
    ] {
        assert!(
            matches!(get_parse_error(text), (2, OpenErrorKind::MalformedXml(_))),
            "{text}: {:?}",
            get_parse_error(text)
        );
    }
}

#[test]
fn rejects_entities_and_input_over_the_limits() {
    let external = "<!DOCTYPE job [<!ENTITY x SYSTEM \"other.txt\">]>\n<job><name>&x;</name></job>";
    assert!(matches!(get_parse_error(external), (2, OpenErrorKind::MalformedXml(_))));
    assert_eq!(get_parse_error("<job>".repeat(MAX_DEPTH + 1)).1, OpenErrorKind::TooDeep);
    assert_eq!(get_parse_error(vec![b' '; MAX_BYTES + 1]).1, OpenErrorKind::TooLarge);
}

#[test]
fn keeps_the_encoding_through_an_edit() {
    let build_xml = |encoding: &str, name: &str| {
        format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>\r\n<job><name>{name}</name></job>")
    };
    let utf16 =
        |text: String| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = |text: String| text.chars().map(|c| c as u8).collect();
    let encode_gbk = |text: String| encoding_rs::GBK.encode(&text).0.into_owned();
    let utf8_with_bom = |text: String| format!("\u{feff}{text}").into_bytes();
    type Encode = fn(String) -> Vec<u8>;
    let cases: [(&str, Encode, &str); 4] = [
        ("UTF-16", utf16, "é中😀"),
        ("ISO-8859-1", latin1, "é&#20013;&#128512;"),
        ("GBK", encode_gbk, "é中&#128512;"),
        ("UTF-8", utf8_with_bom, "é中😀"),
    ];
    for (encoding, encode, encoded_name) in cases {
        let document = Document::parse(&encode(build_xml(encoding, "é"))).unwrap();
        assert_eq!((document.name(), document.to_bytes()), ("é".into(), encode(build_xml(encoding, "é"))));
        assert_eq!(
            rename_document(&document, "é中😀").to_bytes(),
            encode(build_xml(encoding, encoded_name)),
            "{encoding}"
        );
    }
}

#[test]
fn reads_tags_as_leniently_as_kettle() {
    let element = Element::parse("<s><A/><a>&#x2f;&lt;<!-- c --><![CDATA[<&>]]>\r\nx&#xd;</a><b> y </b></s>").unwrap();
    assert_eq!((element.get_string("a"), element.get_string("B")), ("/<<&>\nx\r".into(), " y ".into()));
    assert_eq!((element.find_text("a[0]"), element.find_text("c")), (None, None));
}

#[test]
fn an_edit_to_one_line_preserves_the_escapes_of_the_others() {
    let document = parse_document("<job><name>a&#x2f;1&#xd;\nb&#47;2\nc&#x20;3</name></job>");
    assert_eq!(
        rename_document(&document, "a/1\r\nB\nc 3").to_text(),
        "<job><name>a&#x2f;1&#xd;\nB\nc&#x20;3</name></job>"
    );
}

proptest! {
    #![proptest_config(build_proptest_config(400))]

    #[test]
    fn any_text_reads_back(old in "(a|\r|\n|&#xd;|&#xa;|&amp;){0,6}", text in "(.|[\r\n<>&\\]a ]){0,12}", cdata: bool) {
        let old = if cdata { format!("<![CDATA[{old}]]>") } else { old };
        let edit = Edit::Set { target: Target::Info, path: "name".into(), value: text.clone() };
        match parse_document(&format!("<job>\r\n<name>{old}</name></job>")).apply(&edit) {
            Ok(edited) => prop_assert_eq!(Document::parse(&edited.to_bytes()).unwrap().name(), text),
            Err(_) => prop_assert!(find_invalid_character(&text).is_some()),
        }
    }
}
