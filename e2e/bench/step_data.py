"""Generates the eight-field rows on which every step is timed, in each input format."""

import gzip
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import duckdb
from builder import DATE_TIME_MASK, Settings, TransformationBuilder, build_fields, parse_layout
from network_servers import build_message

LAYOUT = f"id:Integer:#; grp:Integer:#; key:Integer:#; code:String; status:String; amount:Number:0.00; tags:String; day:Date:{DATE_TIME_MASK}"
SMALL_FILE_COUNT = 1000
STYLESHEET = """<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
<xsl:template match="r"><order code="{code}"><xsl:value-of select="amount"/></order></xsl:template></xsl:stylesheet>"""
SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType>
<xs:sequence><xs:element name="code" type="xs:string"/><xs:element name="amount" type="xs:decimal"/></xs:sequence>
<xs:attribute name="id" type="xs:long"/></xs:complexType></xs:element></xs:schema>"""


def build_csv_source() -> TransformationBuilder:
    return TransformationBuilder().add_csv_input("rows.csv", LAYOUT)


def build_file_settings(name: str, mask: str = "") -> Settings:
    return {"name": f"${{DATA}}/{name}", "filemask": mask, "file_required": True}


def generate_cube_file(path: Path, row_count: int) -> None:
    """Writes the Integer field `id` in the format of Serialize to file."""
    # The type, storage, name, length and precision; six null settings; and the defaults of the other settings.
    header = struct.pack(">iiii2sii", 1, 5, 0, 2, b"id", -1, 0) + struct.pack(">6i", *[-1] * 6)
    header += struct.pack(">i?i?i???ii?", 0, False, -1, True, 0, False, False, False, -1, -1, False)
    path.write_bytes(gzip.compress(header + b"".join(struct.pack(">?q", False, index) for index in range(row_count))))


def generate_data(data_directory: Path, row_count: int) -> None:
    """`id` is sequential, `grp` changes every four rows, and `key` has 100,000 unordered values."""
    (data_directory / "small").mkdir(parents=True)
    (data_directory / "repository").mkdir()
    db = duckdb.connect()
    db.sql(f"""create table t as select i as id, i // 4 as grp, hash(i, 1) % 100000 as key,
        'SO-' || lpad((hash(i, 2) % 1000000000)::text, 9, '0') as code,
        ['paid', 'shipped', 'new', 'cancelled', null][(hash(i, 3) % 5)::int + 1] as status,
        ((hash(i, 4) % 500000)::int * 0.01)::decimal(12,2) as amount, 'a' || i % 7 || '/b' || i % 11 as tags,
        timestamp '2024-01-01' + to_seconds((hash(i, 5) % 31000000)::int) as day from range({row_count}) t(i)""")
    raw_line_options = "(header false, quote '', escape '', delimiter '\t')"
    xml_element_sql = "'<r id=\"' || id || '\"><code>' || code || '</code><amount>' || amount || '</amount></r>'"
    for query, file, options in [
        ("from t", "rows.csv", ""),
        ("select 'BGM+220+' || code || '''MOA+9:' || amount || '''' as edi from t", "messages.csv", ""),
        ("from t", "rows.csv.gz", ""),
        (
            "select '- {id: ' || id || ', code: ' || code || ', amount: ' || amount || '}' from t",
            "rows.yaml",
            raw_line_options,
        ),
        (f"select i as key, 'Customer ' || i as name from range({min(row_count, 100_000)}) t(i)", "names.csv", ""),
        ("select id + 1 as id, (id + 1) // 16 as parent from t", "tree.csv", ""),
        ("select id, code, amount from t", "rows.json", "(array)"),
        ("select rpad(id::text, 9, ' ') || code || lpad(amount::text, 8, '0') from t", "rows.txt", raw_line_options),
        ("select 'k' || id || '=' || code from t", "rows.properties", raw_line_options),
        (
            f"select '<rows>' union all select {xml_element_sql} from t union all select '</rows>'",
            "rows.xml",
            raw_line_options,
        ),
        (f"select json_object('id', id, 'code', code) as json, {xml_element_sql} as xml from t", "documents.csv", ""),
        (
            f"select '{data_directory}/small/' || id % {SMALL_FILE_COUNT} || '.txt' as path, '{data_directory}/copy' as copy from t",
            "paths.csv",
            "",
        ),
    ]:
        db.sql(f"copy ({query}) to '{data_directory}/{file}' {options}")
    for index in range(SMALL_FILE_COUNT):
        (data_directory / f"small/{index}.txt").write_text(f"file {index}\n")
        (data_directory / f"repository/{index}.ktr").touch()
    (data_directory / "samovar.toml").write_text('repository = "repository"\n')
    with (data_directory / "mail.mbox").open("w") as mbox:
        mbox.writelines(f"From ann Mon Jan  1 12:00:00 2024\n{build_message(number)}" for number in range(row_count))
    (data_directory / "row.xsl").write_text(STYLESHEET)
    (data_directory / "row.xsd").write_text(SCHEMA)
    generate_cube_file(data_directory / "rows.cube", row_count)
    with closing(sqlite3.connect(data_directory / "catalog.sqlite")) as catalog:
        tables = "".join(f"create table t{index}(id integer);" for index in range(SMALL_FILE_COUNT))
        catalog.executescript(f"begin; {tables} commit")
    for index in range(SMALL_FILE_COUNT):
        (data_directory / f"directories/{index}").mkdir(parents=True)
    subtransformations = {
        "batch": TransformationBuilder()
        .add_step("Injector", "in")
        .add_step("SortRows", "out", fields=build_fields({"name": "key", "ascending": True})),
        "mapping": TransformationBuilder()
        .add_step("MappingInput", fields=build_fields(*parse_layout("id:Integer")))
        .add_step("MappingOutput"),
        "results": TransformationBuilder()
        .add_step("RowsFromResult", fields=build_fields(*parse_layout("id:Integer")))
        .add_step("Dummy"),
        "template": build_csv_source(),
    }
    for name, builder in subtransformations.items():
        (data_directory / f"{name}.ktr").write_text(str(builder))
    start_entry = "<entry><name>start</name><type>SPECIAL</type><start>Y</start></entry>"
    (data_directory / "empty.kjb").write_text(f"<job><name>empty</name><entries>{start_entry}</entries></job>")
