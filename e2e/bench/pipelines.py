"""Times pipelines as Kettle users build them against the fastest hand-written equivalent. `make bench` runs it."""

from __future__ import annotations

import contextlib
import csv
import gzip
import sqlite3
import sys
from collections.abc import Callable
from xml.etree.ElementTree import Element

import polars as pl
from builder import DATE_TIME_MASK, Settings, TransformationBuilder, build_fields, build_named_fields, parse_layout
from comparison import Fixture, Suite, Workload, build_shell_action, hash_bytes, run_psql, run_suite
from lxml import etree  # type: ignore[import-untyped]
from servers import run_command

Pipelines = dict[str, tuple[TransformationBuilder, Workload]]
ORDER_LAYOUT = (
    "id:Integer:#; order_no:String; customer_id:Integer:#; status:String; qty:Integer:#; amount:BigNumber:0.00;"
    f"update_time:Date:{DATE_TIME_MASK}; note:String"
)


def read_orders(name: str = "orders-2m") -> TransformationBuilder:
    return TransformationBuilder().add_csv_input(f"{name}.csv", ORDER_LAYOUT)


def add_sort(builder: TransformationBuilder, *keys: str, name: str = "") -> TransformationBuilder:
    fields = build_fields(*({"name": key, "ascending": True, "case_sensitive": True} for key in keys))
    return builder.add_step("SortRows", name, sort_size=1000000, fields=fields)


def add_output(builder: TransformationBuilder, layout: str, **settings: object) -> TransformationBuilder:
    return builder.add_text_output(fields=build_fields(*parse_layout(layout)), **settings)


def build_file_setting(name: str) -> Settings:
    return {"name": f"${{DATA}}/{name}", "filemask": "", "exclude_filemask": "", "file_required": True}


def build_relational_pipelines(fixture: Fixture) -> Pipelines:
    orders = fixture.build_read_csv_sql("orders-2m")
    joined_orders = f"{orders} join '{fixture.directory}/customers.csv' using (customer_id)"
    statuses = ("paid", "shipped", "new")

    def compare_with(query: str) -> Workload:
        return fixture.build_file_workload(duckdb=fixture.build_duckdb_action(query))

    def join_customers() -> TransformationBuilder:
        builder = add_sort(read_orders(), "customer_id", "id", name="left")
        builder.add_csv_input("customers.csv", "key:Integer:#; name:String; region:String", "customers")
        keys = {"keys_1": {"key": "customer_id"}, "keys_2": {"key": "key"}}
        return add_sort(builder, "key", name="right").add_step(
            "MergeJoin", "join", ["left", "right"], step1="left", step2="right", join_type="INNER", **keys
        )

    def group_by(builder: TransformationBuilder, *keys: str) -> TransformationBuilder:
        aggregates = build_fields(
            {"aggregate": "total", "subject": "amount", "type": "SUM"},
            {"aggregate": "latest", "subject": "update_time", "type": "MAX"},
        )
        return add_sort(builder, *keys).add_step("GroupBy", group=build_named_fields(*keys), fields=aggregates)

    aggregate_layout = f"total:BigNumber:0.00; latest:Date:{DATE_TIME_MASK}"
    aggregate_sql = "sum(amount) total, max(update_time) latest"
    pivot_field = {"field_name": "qty", "target_type": "Integer", "target_aggregation_type": "MAX"}
    pivot = add_sort(read_orders(), "customer_id").add_step(
        "Denormaliser",
        key_field="status",
        group=build_named_fields("customer_id"),
        fields=build_fields(*(pivot_field | {"key_value": status, "target_name": status} for status in statuses)),
    )
    pivot_sql = ", ".join(f"max(qty) filter (status = '{status}') \"{status}\"" for status in statuses)
    unique = add_sort(read_orders(), "customer_id", "update_time", "id")
    unique.add_step("Unique", fields=build_named_fields("customer_id"))
    return {
        "sort-group": (
            add_output(
                group_by(read_orders(), "customer_id", "status"),
                f"customer_id:Integer:#; status:String; {aggregate_layout}",
            ),
            compare_with(f"select customer_id, status, {aggregate_sql} from {orders} group by all order by 1, 2"),
        ),
        "sort-merge-join": (
            add_output(join_customers(), "id:Integer:#; amount:BigNumber:0.00; name:String; region:String"),
            compare_with(f"select id, amount, name, region from {joined_orders} order by customer_id, id"),
        ),
        "join-group": (
            add_output(group_by(join_customers(), "region"), f"region:String; {aggregate_layout}"),
            compare_with(f"select region, {aggregate_sql} from {joined_orders} group by all order by 1"),
        ),
        "sort-unique": (
            add_output(unique, "customer_id:Integer:#; id:Integer:#"),
            compare_with(
                f"select customer_id, arg_min(id, (update_time, id)) id from {orders} group by all order by 1"
            ),
        ),
        "pivot": (
            add_output(pivot, ";".join(f"{name}:Integer:#" for name in ("customer_id", *statuses))),
            compare_with(f"select customer_id, {pivot_sql} from {orders} group by all order by 1"),
        ),
    }


def build_expression_pipelines(fixture: Fixture) -> Pipelines:
    orders = fixture.build_read_csv_sql("orders-2m")
    label_layout = "id:Integer:#; label:String; period:Integer:#"
    label_query = (
        "select id, if(qty > 5, 'bulk-', 'small-') || upper(status) as label, "
        f"year(update_time) * 100 + month(update_time) as period from {orders}"
    )
    label_workload = fixture.build_file_workload(duckdb=fixture.build_duckdb_action(label_query))
    replacement = {
        "in_stream_name": "order_no",
        "use_regex": "yes",
        "replace_string": r"^SO-0*(\d+)(\d{3})$",
        "replace_by_string": "$1/$2",
        "case_sensitive": "yes",
    }
    regex_query = rf"select id, regexp_replace(order_no, '^SO-0*(\d+)(\d{{3}})$', '\1/\2') order_no from {orders}"
    formulas = [
        {"field_name": name, "value_type": value_type, "formula_string": text}
        for name, value_type, text in (
            ("label", "String", 'IF([qty] > 5; "bulk-"; "small-") & UPPER([status])'),
            ("period", "Integer", "YEAR([update_time]) * 100 + MONTH([update_time])"),
        )
    ]
    script = (
        "var label = (qty > 5 ? 'bulk-' : 'small-') + upper(status);\n"
        "var period = str2num(date2str(update_time, 'yyyyMM'));"
    )
    javascript = read_orders().add_step(
        "ScriptValueMod",
        compatible=False,
        fields=build_fields(*parse_layout("label:String; period:Integer")),
        jsScripts={"jsScript": {"jsScript_type": 0, "jsScript_name": "script", "jsScript_script": script}},
    )
    regex = read_orders().add_step("ReplaceString", fields=build_fields(replacement))
    return {
        "regex": (
            add_output(regex, "id:Integer:#; order_no:String"),
            fixture.build_file_workload(duckdb=fixture.build_duckdb_action(regex_query)),
        ),
        "formula": (add_output(read_orders().add_step("Formula", formula=formulas), label_layout), label_workload),
        "javascript-dates": (add_output(javascript, label_layout), label_workload),
    }


def build_format_pipelines(fixture: Fixture) -> Pipelines:
    directory, output_path = fixture.directory, fixture.output_path
    layout = "id:Integer:#; order_no:String; status:String; qty:Integer:#"
    names = [str(field["name"]) for field in parse_layout(layout)]
    frame = pl.read_csv(directory / "orders-1m.csv", columns=names)
    frame = frame.head(frame.height // 4)
    frame.write_csv(directory / "narrow.csv")
    frame.write_excel(directory / "orders.xlsx")
    with open(directory / "orders.xml", "w") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n')
        template = '<order id="{}"><order_no>{}</order_no><status>{}</status><qty>{}</qty></order>\n'
        file.writelines(template.format(*row) for row in frame.iter_rows())
        file.write("</orders>\n")

    def convert_xml() -> None:
        with open(output_path, "w", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(names)
            element: Element
            for _, element in etree.iterparse(directory / "orders.xml", tag="order"):
                writer.writerow([element.get("id"), *(child.text for child in element)])
                element.clear()

    text_input = TransformationBuilder().add_step(
        "TextFileInput",
        separator=",",
        enclosure='"',
        header=True,
        nr_headerlines=1,
        format="mixed",
        encoding="UTF-8",
        fields=build_fields(*parse_layout(ORDER_LAYOUT)),
        file={**build_file_setting("orders-2m.csv"), "type": "CSV", "compression": "None"},
    )
    xml_fields = [
        {**field, "xpath": "@id" if field["name"] == "id" else field["name"]} for field in parse_layout(layout)
    ]
    xml_input = TransformationBuilder().add_step(
        "getXMLData", file=build_file_setting("orders.xml"), loopxpath="/orders/order", fields=build_fields(*xml_fields)
    )
    workbook_input = TransformationBuilder().add_step(
        "ExcelInput",
        file=build_file_setting("orders.xlsx"),
        header=True,
        spreadsheet_type="POI",
        fields=build_fields(*parse_layout(layout)),
    )
    workbook_output = (
        TransformationBuilder()
        .add_csv_input("narrow.csv", layout)
        .add_step(
            "TypeExitExcelWriterStep",
            header=True,
            fields=build_fields(*parse_layout(layout.replace(":#", ""))),
            file={"name": "${DATA}/out", "extention": "xlsx", "sheetname": "orders", "if_file_exists": "new"},
        )
    )

    def build_copy_action(name: str, options: str = "") -> Callable[[], object]:
        return fixture.build_duckdb_action(f"from {fixture.build_read_csv_sql(name)}", options)

    return {
        "text-input": (
            add_output(text_input, ORDER_LAYOUT),
            fixture.build_file_workload(duckdb=build_copy_action("orders-2m")),
        ),
        "gzip-output": (
            add_output(read_orders("orders-1m"), ORDER_LAYOUT, compression="GZip"),
            fixture.build_file_workload(
                lambda: hash_bytes(gzip.decompress(next(directory.glob("out.*")).read_bytes())),
                duckdb=build_copy_action("orders-1m", "(compression gzip)"),
            ),
        ),
        "xml-input": (add_output(xml_input, layout), fixture.build_file_workload(lxml=convert_xml)),
        "xlsx-input": (
            add_output(workbook_input, layout),
            fixture.build_file_workload(polars=lambda: pl.read_excel(directory / "orders.xlsx").write_csv(output_path)),
        ),
        "xlsx-output": (
            workbook_output,
            fixture.build_file_workload(
                lambda: hash_bytes(pl.read_excel(directory / "out.xlsx").write_csv().encode()),
                polars=lambda: pl.read_csv(directory / "narrow.csv").write_excel(directory / "out.xlsx"),
            ),
        ),
    }


def build_table_pipelines(fixture: Fixture) -> Pipelines:
    directory, psql_shell = fixture.directory, fixture.psql_shell
    sqlite_path = directory / "out.sqlite"
    run_psql(
        "create table source (like orders including all);\n"
        f"\\copy source from '{directory}/orders-1m.csv' csv header\nanalyze source;\n"
        f"\\copy (select id, order_no as name, status as region from source) to '{directory}/three.csv' csv header"
    )

    def read_table() -> TransformationBuilder:
        builder = TransformationBuilder().add_connection("postgres")
        return builder.add_step("TableInput", connection="db", sql="select * from source", limit=0)

    def add_table_output(builder: TransformationBuilder) -> TransformationBuilder:
        return builder.add_step("TableOutput", connection="db", table="target", commit=1000, use_batch=True)

    def compare_table(copy: Callable[[], object]) -> Workload:
        return Workload(
            {"copy": copy},
            lambda: run_psql("select count(*), sum(hashtext(t::text)) from target t;"),
            lambda: run_psql("truncate target; checkpoint;"),
        )

    def reset_sqlite() -> None:
        sqlite_path.unlink(missing_ok=True)
        run_command("sqlite3", str(sqlite_path), "create table target (id integer primary key, name text, region text)")

    def hash_sqlite() -> str:
        with contextlib.closing(sqlite3.connect(sqlite_path)) as connection:
            return hash_bytes(repr(connection.execute("select * from target order by id").fetchall()).encode())

    sqlite_load = TransformationBuilder().add_csv_input("three.csv", "id:Integer:#; name:String; region:String")
    sqlite_load.sections["connection"] = {"name": "db", "type": "SQLITE", "access": "Native", "database": sqlite_path}
    import_command = f".import --csv --skip 1 {directory}/three.csv target"
    pipe_command = f'{psql_shell} -c "copy source to stdout binary" | {psql_shell} -c "copy target from stdin binary"'
    return {
        "postgres-to-csv": (
            add_output(read_table(), ORDER_LAYOUT),
            fixture.build_file_workload(copy=lambda: run_psql(f"\\copy source to '{fixture.output_path}' csv header")),
        ),
        "csv-to-postgres": (
            add_table_output(read_orders("orders-1m").add_connection("postgres")),
            compare_table(lambda: run_psql(f"\\copy target from '{directory}/orders-1m.csv' csv header")),
        ),
        "postgres-to-postgres": (add_table_output(read_table()), compare_table(build_shell_action(pipe_command))),
        "csv-to-sqlite": (
            add_table_output(sqlite_load),
            Workload(
                {"import": lambda: run_command("sqlite3", str(sqlite_path), import_command)}, hash_sqlite, reset_sqlite
            ),
        ),
    }


def build_suite(fixture: Fixture) -> Suite:
    suite: Suite = {}
    builders = (build_relational_pipelines, build_expression_pipelines, build_format_pipelines, build_table_pipelines)
    for build_pipelines in builders:
        for name, (builder, workload) in build_pipelines(fixture).items():
            ktr_path = fixture.directory / f"{name}.ktr"
            ktr_path.write_text(str(builder))
            suite[name] = (ktr_path, workload)
    return suite


if __name__ == "__main__":
    sys.exit(run_suite(__doc__, build_suite))
