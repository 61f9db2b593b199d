//! Access tables, DBF tables and feeds.

use serde_json::json;

use super::build_fields;
use crate::kettle::Ktr;

#[test]
fn access_tables_are_read_with_conversions_and_added_fields() {
    let source = Ktr::new();
    source.run_python(
        r#"
from pathlib import Path; from table_files import write_mdb
columns = {"id": "long", "name": "text", "price": "money", "born": "date"}
write_mdb(Path("in"), "People", columns, [(1, "Zoé", 12500, -1.25), (2, None, None, None), (3, "4", 0, 45000.5)])
"#,
    );
    let bytes = std::fs::read(source.resolve_path("in")).unwrap();
    let build_reader = |table: &str, settings: &str| {
        let settings = format!("<file><name>in</name></file><table_name>{table}</table_name>{settings}");
        Ktr::new().file("in", &bytes).step("read", "AccessInput", &settings)
    };
    let fields = build_fields(&[
        ("name", "<attribut>NAME</attribut><repeat>Y</repeat>"),
        ("price", "<attribut>price</attribut><format>0.00</format>"),
        ("born", "<attribut>born</attribut><format>yyyy-MM-dd HH</format>"),
    ]);
    let added_fields =
        "<tablename>Y</tablename><tablename_field>t</tablename_field><rownum>Y</rownum><rownum_field>n</rownum_field>";
    assert_eq!(
        build_reader("people", &format!("{fields}{added_fields}<limit>2</limit>")).run().get_rows("read"),
        &json!([["Zoé", "1.25", "1899-12-29 06", "People", 1], ["Zoé", null, null, "People", 2]])
    );
    let (output, _) = build_reader("People", "").run_with_inferred_fields();
    assert_eq!(output.get_rows("read")[1], json!([2, null, null, null]));

    let number_field = build_fields(&[("n", "<attribut>name</attribut><type>Integer</type>")]);
    build_reader("People", &number_field).run().assert_failed("read", "in: row 1: field \"n\"");
    let ktr = build_reader("People", &number_field).step("errors", "Dummy", "").hops(&["read", "errors"]);
    assert_eq!(ktr.on_error("read", "errors", "").run().get_rows("read"), &json!([[null], [4]]));
    build_reader("Other", "").run().assert_failed("read", "no table \"Other\"; the tables are People");
    build_reader("People", "").file("in", &bytes[..9000]).run().assert_failed("read", "not a valid Access file");
}

#[test]
fn dbf_columns_become_fields() {
    let source = Ktr::new();
    source.run_python(
        r#"
from pathlib import Path; from table_files import write_dbf
columns = [("NAME", "C", 8, 0), ("PRICE", "N", 6, 2), ("PAID", "L", 1, 0)]
write_dbf(Path("in"), columns, [(" Zoé", 1.25, "T"), (None, 0, "F"), ("b", "", "?"), ("c", "1,5", "F")], "cp850")
"#,
    );
    let bytes = std::fs::read(source.resolve_path("in")).unwrap();
    let run_on = |bytes: &[u8], encoding: &str, limit: u32| {
        let settings = format!(
            "<file_dbf>in</file_dbf><charset_name>{encoding}</charset_name><limit>{limit}</limit>\
             <add_rownr>Y</add_rownr><field_rownr>n</field_rownr>"
        );
        Ktr::new().file("in", bytes).step("read", "XBaseInput", &settings).run()
    };
    assert_eq!(run_on(&bytes, "IBM850", 2).get_rows("read"), &json!([[" Zoé", 1.25, true, 1], ["b", null, null, 2]]));
    run_on(&bytes, "IBM850", 0).assert_failed("read", "in: row 3: field \"PRICE\"");
    run_on(&bytes, "UTF-8", 0).assert_failed("read", "in: row 1: field \"NAME\"");
    for length in [0, 40, 135] {
        run_on(&bytes[..length], "", 0).assert_failed("read", "not a valid DBF file: the file is truncated");
    }
}

#[test]
fn feed_items_become_rows_and_an_invalid_feed_is_rejected() {
    let rss = "<rss version='2.0'><channel><title>t</title>\
        <item><title>new</title><link>http://example.invalid/1</link><description>&lt;b>bold&lt;/b> text</description>\
          <guid>a</guid><pubDate>Mon, 01 Jul 2024 10:00:00 +0200</pubDate></item>\
        <item><title>old</title><pubDate>Sat, 01 Jul 2023 10:00:00 GMT</pubDate></item></channel></rss>";
    let atom = "<feed xmlns='http://www.w3.org/2005/Atom'><entry><title>atom</title>\
        <updated>2024-08-01T00:00:00Z</updated></entry></feed>";
    let fields = build_fields(&[
        ("title", "<column>title</column>"),
        ("link", "<column>link</column><repeat>N</repeat>"),
        ("text", "<column>descriptiontext</column><repeat>N</repeat>"),
        ("guid", "<column>guid</column><repeat>Y</repeat>"),
        ("time", "<column>pubdate</column><format>MM-dd HH</format>"),
    ]);
    let settings = format!(
        "<url_in_field>Y</url_in_field><url_field_name>url</url_field_name><read_from>2024-01-01</read_from>{fields}"
    );
    let ktr = Ktr::new().file("rss", rss).file("atom", atom).file("page", "<html/>");
    let ktr = ktr
        .grid("urls", &["url"], &[&["rss"], &["page"], &["atom"]])
        .step("read", "RssInput", &settings)
        .hops(&["urls", "read"]);
    ktr.run().assert_failed("read", "page: not a valid RSS or Atom feed");
    let output = ktr.step("errors", "Dummy", "").hops(&["read", "errors"]).on_error("read", "errors", "").run();
    assert_eq!(
        output.get_rows("read"),
        &json!([
            ["rss", "new", "http://example.invalid/1", "bold text", "a", "07-01 08"],
            ["atom", "atom", null, null, "a", "08-01 00"]
        ])
    );
    assert_eq!(output.get_rows("errors")[0][0], "page");
}
