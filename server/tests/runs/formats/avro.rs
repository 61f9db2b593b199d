//! Avro output, read back with Polars.

use serde_json::json;

use super::build_fields;
use crate::kettle::Ktr;

/// `columns` has the name, the field type, the first row's value and the settings of each. The second row is all nulls.
fn build_writer(columns: &[(&str, &str, &str, &str)], settings: &str) -> Ktr {
    let format_type = |kind: &str| {
        format!("<type>{kind}</type>{}", if kind == "Date" { "<format>yyyy-MM-dd HH:mm Z</format>" } else { "" })
    };
    let types: Vec<_> = columns.iter().map(|(name, kind, ..)| (*name, format_type(kind))).collect();
    let input_fields = build_fields(&Vec::from_iter(types.iter().map(|(name, xml)| (*name, xml.as_str()))));
    let items: String = columns.iter().map(|(_, _, value, _)| format!("<item>{value}</item>")).collect();
    let nulls = "<item/>".repeat(columns.len());
    let listed_columns = columns.iter().filter(|(.., settings)| !settings.is_empty());
    let fields = build_fields(&Vec::from_iter(listed_columns.map(|(name, _, _, settings)| (*name, *settings))));
    let record = "<namespace>com.example</namespace><recordName>order</recordName>";
    Ktr::new()
        .step("rows", "DataGrid", &format!("{input_fields}<data><line>{items}</line><line>{nulls}</line></data>"))
        .step("write", "AvroOutput", &format!("<filename>out/orders.avro</filename>{record}{fields}{settings}"))
        .hops(&["rows", "write"])
}

#[test]
fn polars_reads_every_type_with_every_codec() {
    let columns = [
        ("unlisted", "String", "x", ""),
        ("text", "String", "é longer than twelve bytes", "<path>label</path><type>7</type><nullable>Y</nullable>"),
        ("flag", "Boolean", "Y", "<type>1</type><nullable>Y</nullable>"),
        ("int", "String", "-5", "<type>2</type><default>7</default>"),
        ("long", "Integer", "9007199254740993", "<type>Integer</type><nullable>Y</nullable>"),
        ("float", "Number", "2.5", "<type>4</type><nullable>Y</nullable>"),
        ("double", "Number", "0.126", "<type>5</type><scale>2</scale><nullable>Y</nullable>"),
        ("bytes", "String", "ab", "<type>6</type><nullable>Y</nullable>"),
        ("decimal", "BigNumber", "-1.255", "<type>13</type><scale>2</scale><nullable>Y</nullable>"),
        ("day", "Date", "1969-12-30 12:00 +0000", "<type>14</type><nullable>Y</nullable>"),
        ("instant", "Date", "2024-07-01 12:30 +0200", "<type>17</type><nullable>Y</nullable>"),
    ];
    for (compression, codec) in [("NONE", "null"), ("Snappy", "snappy"), ("DEFLATE", "deflate")] {
        let settings = format!("<compression>{compression}</compression><schemaFilename>orders.avsc</schemaFilename>");
        let ktr = build_writer(&columns, &settings);
        assert_eq!(ktr.run().get_rows("write")[0][0], json!(columns[1].2));
        ktr.run_python(&format!(
            r#"
import datetime as dt, decimal, json, polars
table = polars.read_avro("out/orders.avro")
instant = dt.datetime(2024, 7, 1, 10, 30, tzinfo=dt.UTC)
first = ("é longer than twelve bytes", True, -5, 2**53 + 1, 2.5, 0.13, b"ab", decimal.Decimal("-1.26"),
         dt.date(1969, 12, 30), instant)
assert table.rows() == [first, (None, None, 7) + (None,) * 7], table.rows()
content, schema = open("out/orders.avro", "rb").read(), open("orders.avsc", "rb").read()
assert b"{codec}" in content.split(b"avro.codec")[1][:10] and schema in content
schema = json.loads(schema)
assert (schema["namespace"], schema["name"], table.columns[0]) == ("com.example", "order", "label")
assert schema["fields"][2] == dict(name="int", type="int") and schema["fields"][7]["type"][1]["precision"] == 10
"#
        ));
    }
}

#[test]
fn a_failure_leaves_the_existing_file_unchanged() {
    for (value, column_settings, settings, expected_message) in [
        ("1", "<type>3</type>", "", "not nullable"),
        ("3000000000", "<type>2</type><nullable>Y</nullable>", "", "3000000000 does not fit"),
        ("1", "<path>order id</path><type>3</type>", "", "\"order id\" is not an Avro name"),
        ("1", "", "<overrideOutput>N</overrideOutput>", "orders.avro exists"),
        ("1", "", "<compression>LZO</compression>", "LZO"),
        ("1", "", "<schemaFilename>out/orders.avro</schemaFilename>", "both the data file and the schema file"),
    ] {
        let ktr = build_writer(&[("id", "Integer", value, column_settings)], settings).file("out/orders.avro", "old");
        ktr.run().assert_failed("write", expected_message);
        assert_eq!(ktr.read_file("out/orders.avro"), "old");
    }
}
