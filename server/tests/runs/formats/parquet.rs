//! Parquet, checked against PyArrow and DuckDB in both directions.

use serde_json::json;

use super::build_fields;
use crate::kettle::{Ktr, RunOutput};

/// Defines `table`, which has every flat type with a null in its last row.
const TABLE: &str = r#"
import datetime as dt, decimal, duckdb, pyarrow as pa, pyarrow.parquet as pq
D = decimal.Decimal
moment = dt.datetime(2024, 7, 1, 12, 30, 45, 123456)
table = pa.table({name: pa.array([*values, None], kind) for name, (kind, values) in {
    "text": (pa.string(), ["é", "longer than twelve bytes"]), "flag": (pa.bool_(), [True, False]),
    "i8": (pa.int8(), [-128, 127]), "u32": (pa.uint32(), [0, 2**32 - 1]), "i64": (pa.int64(), [-2**63, 2**63 - 1]),
    "u64": (pa.uint64(), [0, 2**64 - 1]), "f32": (pa.float32(), [0.1, -2.5]), "f64": (pa.float64(), [0.1, 1e300]),
    "d9": (pa.decimal128(9, 2), [D("-1.50"), D("9999999.99")]),
    "d38": (pa.decimal128(38, 8), [D("-1E-8"), D("123456789012345678901234567890.12345678")]),
    "d50": (pa.decimal256(50, 2), [D("-1.25"), D("7.00")]),
    "day": (pa.date32(), [dt.date(1969, 12, 31), dt.date(2024, 7, 1)]),
    "utc": (pa.timestamp("us", "UTC"), [moment, dt.datetime(9999, 12, 31)]),
    "local": (pa.timestamp("ns"), [moment, dt.datetime(1960, 1, 1)]), "time": (pa.time64("us"), [moment.time()] * 2),
    "bytes": (pa.binary(), [b"\0\xff", b"x"]), "fixed": (pa.binary(2), [b"ab", b"cd"]),
}.items()})
"#;

fn build_copy(input_settings: &str, output_settings: &str) -> Ktr {
    Ktr::new()
        .step("read", "ParquetInput", &format!("<file><name>in</name></file>{input_settings}"))
        .step(
            "write",
            "ParquetOutput",
            &format!("<filename>out/copy</filename><extension>parquet</extension>{output_settings}"),
        )
        .hops(&["read", "write"])
}

fn run_in_paris(ktr: &Ktr) -> RunOutput {
    let mut command = ktr.build_command("run");
    command.env("TZ", "Europe/Paris");
    RunOutput::from_command(command, &[])
}

#[test]
fn every_flat_type_and_codec_survives_a_copy() {
    let ktr = build_copy("", "<compression>GZIP</compression><parquetVersion>PARQUET_2</parquetVersion>");
    ktr.run_python(&format!(
        r#"{TABLE}
import os, pyarrow.compute; os.mkdir("in"); open("in/_SUCCESS", "w")
for index, codec in enumerate(["none", "snappy", "gzip", "zstd", "lz4"]):
    pq.write_table(table, f"in/{{index}}", compression=codec, row_group_size=2, data_page_version=f"{{index % 2 + 1}}.0")
pq.write_table(table.set_column(13, "local", pa.compute.assume_timezone(table["local"], "Europe/Paris")), "in/int96",
               use_deprecated_int96_timestamps=True)
"#
    ));
    assert_eq!(run_in_paris(&ktr).get_rows("write").as_array().unwrap().len(), 18);
    ktr.run_python(&format!(
        r#"{TABLE}
expected = table.to_pydict()
to_utc = lambda *parts: dt.datetime(*parts, tzinfo=dt.UTC)
expected |= {{
    "f32": [0.1, -2.5, None], "day": [to_utc(1969, 12, 30, 23), to_utc(2024, 6, 30, 22), None],
    "local": [to_utc(2024, 7, 1, 10, 30, 45, 123456), to_utc(1959, 12, 31, 23), None],
    "time": [to_utc(1970, 1, 1, 11, 30, 45, 123456)] * 2 + [None],
}}
for actual in pq.read_table("out/copy.parquet"), pa.table(duckdb.sql("set timezone = 'UTC'; from 'out/copy.parquet'")):
    for name, values in expected.items():
        assert actual[name].to_pylist() == values * 6, (name, actual[name])
"#
    ));
}

#[test]
fn declared_output_types_convert_round_and_replace_null() {
    let columns = [
        ("n", "<path>i32</path><type>5</type><default>-1</default>"),
        ("n", "<path>text</path><type>21</type><nullable>Y</nullable>"),
        ("x", "<path>decimal</path><type>9</type><precision>5</precision><scale>2</scale><default>0.5</default>"),
        ("x", "<path>float</path><type>4</type><scale>1</scale><nullable>Y</nullable>"),
        ("t", "<path>day</path><type>11</type><default>2000-01-02 00:00</default>"),
        ("t", "<path>millis</path><type>Timestamp</type><nullable>Y</nullable>"),
        ("t", "<path>int96</path><type>16</type><nullable>Y</nullable>"),
    ];
    let build_writer = |rows: &[&[&str]], codec: &str| {
        let settings =
            format!("<filename>out</filename><compression>{codec}</compression><enableDictionary>Y</enableDictionary>");
        Ktr::new()
            .grid("rows", &["n:Integer:#", "x:Number:#.###", "t:Date:yyyy-MM-dd HH:mm"], rows)
            .step("write", "ParquetOutput", &(settings + &build_fields(&columns)))
            .hops(&["rows", "write"])
    };
    let ktr = build_writer(&[&["7", "2.545", "2024-07-01 00:30"], &["", "", ""]], "Snappy");
    assert!(ktr.build_command("preview").arg("write").output().unwrap().status.success());
    assert!(!ktr.resolve_path("out").exists());
    run_in_paris(&ktr).get_rows("write");
    ktr.run_python(
        r#"
import datetime as dt, decimal, duckdb, pyarrow.parquet as pq
table, time = pq.read_table("out"), dt.datetime(2024, 6, 30, 22, 30)
assert table.to_pydict() == {
    "i32": [7, -1], "text": ["7", None], "decimal": [decimal.Decimal("2.55"), decimal.Decimal("0.5")],
    "float": [2.5, None], "day": [dt.date(2024, 7, 1), dt.date(2000, 1, 2)],
    "millis": [time.replace(tzinfo=dt.UTC), None], "int96": [time, None]}, table
assert pq.read_metadata("out").row_group(0).column(6).physical_type == "INT96"
assert duckdb.sql("select int96 from read_parquet('out')").fetchall() == [(time,), (None,)]
"#,
    );
    ktr.run().assert_failed("write", "Overwrite existing file");
    for (row, cause) in
        [(["3000000000", "1", ""], "\"n\": 3000000000 does not fit"), (["1", "999.995", ""], "Decimal(5, 2)")]
    {
        let ktr = build_writer(&[&["1", "1", ""], &row], "ZSTD");
        let output = ktr.run();
        output.assert_failed("write", cause);
        assert_eq!(output.recording["failures"][0]["row"], 2);
        assert!(!ktr.resolve_path("out").exists());
    }
    build_writer(&[], "rar").run().assert_failed("write", "Compression is \"rar\"");
}

#[test]
fn rows_keep_their_order_across_row_groups() {
    let ktr = build_copy("", "<compression>LZ4</compression><rowGroupSize>1</rowGroupSize>");
    ktr.run_python(
        r#"import duckdb; duckdb.sql("copy (select range n, md5(range::text) h from range(100000)) to 'in' (format parquet, row_group_size 10000)")"#,
    );
    let output = ktr.build_command("run").args(["--memory", "0"]).output().unwrap();
    assert!(output.status.success(), "{}", crate::kettle::get_log(&output));
    ktr.run_python(
        r#"
import pyarrow.parquet as pq
assert pq.read_table("out/copy.parquet").to_pydict() == pq.read_table("in").to_pydict()
assert pq.read_metadata("out/copy.parquet").num_row_groups > 1
"#,
    );
}

#[test]
fn invalid_input_is_named_by_file_row_and_field() {
    let source = Ktr::new();
    source.run_python(
        r#"
import pyarrow as pa, pyarrow.parquet as pq
pq.write_table(pa.table({"tags": [[1], [], [2]], "code": ["1", "2", "x"], "point": [{"x": 1}] * 3}), "in", row_group_size=2)
"#,
    );
    let bytes = std::fs::read(source.resolve_path("in")).unwrap();
    let run_on = |bytes: &[u8], fields: &[(&str, &str)]| build_copy(&build_fields(fields), "").file("in", bytes).run();
    run_on(&bytes, &[]).assert_failed("read", "the column \"tags\" is nested");
    run_on(&bytes, &[("point.x", "")]).assert_failed("read", "the column \"point.x\" is nested");
    run_on(&bytes, &[("other", "")]).assert_failed("read", "no column \"other\"; the columns are code");
    run_on(&bytes, &[("n", "<path>code</path><type>Integer</type>")]).assert_failed("read", "in: row 3: field \"n\"");
    for length in [0, 5, bytes.len() - 1] {
        run_on(&bytes[..length], &[]).assert_failed("read", "in: not a complete Parquet file");
    }
    build_copy("", "").run().assert_failed("read", "does not exist");

    let ktr = Ktr::new().file("in", &bytes).step("read", "ParquetInput", "<file><name>in</name></file>");
    let (output, notes) = ktr.run_with_inferred_fields();
    assert_eq!(output.get_rows("read"), &json!([["1"], ["2"], ["x"]]));
    assert_eq!(notes.len(), 2, "{notes:?}");
}
