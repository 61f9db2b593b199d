"""Times CSV variants that the workloads do not cover against DuckDB, whose output must be byte-identical."""

from __future__ import annotations

import filecmp
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
from builder import (
    DATE_TIME_MASK,
    TransformationBuilder,
    build_condition,
    build_fields,
    build_named_fields,
    parse_layout,
)
from measure import is_selected, measure_median, parse_arguments, set_kettle_variables, time_transformation
from step_cases import build_sort_fields
from step_data import build_file_settings

PLAIN_LAYOUT = f"id:Integer:#; code:String; amount:Number:0.00; day:Date:{DATE_TIME_MASK}; note:String"
PLAIN_COLUMNS = {"id": "bigint", "code": "text", "amount": "decimal(12,2)", "day": "timestamp", "note": "text"}
WIDE_COLUMNS = {
    f"c{index}": ("Integer:#", "String", "BigNumber:0.00", "Date:yyyy-MM-dd")[index % 4] for index in range(200)
}
SQL_TYPES = {"Integer": "bigint", "String": "text", "BigNumber": "decimal(12,2)", "Date": "date"}


@dataclass
class CsvCase:
    transformation: TransformationBuilder
    query: str


def generate_data(data_directory: Path, row_count: int) -> None:
    db = duckdb.connect()
    db.sql(f"""create table t as select i as id, 'SO-' || lpad((hash(i, 1) % 1000000000)::text, 9, '0') as code,
        ((hash(i, 2) % 50000000)::int * 0.01)::decimal(12,2) as amount,
        timestamp '2024-01-01' + to_seconds((hash(i, 3) % 31000000)::int) as day,
        ['leave at the door', '请尽快发货', '周末不在家', null][(hash(i, 4) % 4)::int + 1] as note from range({row_count}) t(i)""")
    wide_columns_sql = ", ".join(
        f"{(f'id + {index}', 'code', 'amount', 'day::date')[index % 4]} as c{index}"
        for index in range(len(WIDE_COLUMNS))
    )
    long_text_sql = (
        "repeat('She said \"soon, I hope\" and left.' || chr(10) || code || ' is late, again. ', 4 + id % 12)"
    )
    large_number_sql = "(hash(id, 5)::hugeint * 1000003)::decimal(32,0) + amount"
    formatted_columns_sql = "format('{:,.2f}', amount::double) as amount, strftime(day, '%d %b %Y %I:%M %p') as day"
    for query, file, options in [
        ("from t", "plain.csv", ""),
        ("from t", "plain.csv.gz", ""),
        (f"select {wide_columns_sql} from t limit {row_count // 20}", "wide.csv", ""),
        (f"select id, {long_text_sql} as note from t limit {row_count // 5}", "prose.csv", ""),
        ("select * replace (replace(amount::text, '.', ',') as amount) from t", "commas.csv", "(delimiter ';')"),
        (f"select id, {large_number_sql} as large, amount from t", "large.csv", ""),
        (f"select id, {formatted_columns_sql} from t", "masks.csv", ""),
        ("select * replace (if(id % 10 = 0, 'n/a', amount::text) as amount) from t", "dirty.csv", ""),
    ]:
        db.sql(f"copy ({query}) to '{data_directory}/{file}' {options}")
    header, *lines = (data_directory / "plain.csv").read_text().splitlines(keepends=True)
    (data_directory / "gbk.csv").write_text(header + "".join(lines), encoding="gbk")
    (data_directory / "parts").mkdir()
    for part_index in range(1000):
        (data_directory / f"parts/{part_index:04}.csv").write_text(
            header + "".join(lines[part_index * 100 : part_index * 100 + 100])
        )


def build_cases(data_directory: Path) -> dict[str, CsvCase]:
    def build_read_csv_sql(file: str, columns: dict[str, str] = PLAIN_COLUMNS, options: str = "") -> str:
        return f"from read_csv('{data_directory}/{file}', header=true, auto_detect=false, columns={columns} {options})"

    def build_plain_input(file: str = "plain.csv", **settings: object) -> TransformationBuilder:
        return TransformationBuilder().add_csv_input(file, PLAIN_LAYOUT, "read", **settings)

    def build_text_input(name: str, mask: str = "", **file_settings: object) -> TransformationBuilder:
        format_settings = {
            "separator": ",",
            "enclosure": '"',
            "header": True,
            "nr_headerlines": 1,
            "format": "mixed",
            "encoding": "UTF-8",
        }
        return TransformationBuilder().add_step(
            "TextFileInput",
            "read",
            None,
            file=dict(build_file_settings(name, mask), type="CSV", **file_settings),
            fields=build_fields(*parse_layout(PLAIN_LAYOUT)),
            **format_settings,
        )

    def build_addition(left_field: str, right_field: str) -> dict[str, object]:
        return {
            "field_name": "total",
            "calc_type": "ADD",
            "field_a": left_field,
            "field_b": right_field,
            "value_type": "BigNumber",
            "conversion_mask": "0.00",
        }

    chain = build_plain_input()
    for index in range(25):
        chain.add_step(
            "Calculator",
            calculation={
                "field_name": "twice",
                "calc_type": "ADD",
                "field_a": "id",
                "field_b": "id",
                "value_type": "Integer",
            },
        )
        chain.add_step("FilterRows", compare=build_condition("twice", "<>", "Integer", str(2 * index)))
        chain.add_step("SelectValues", fields={"remove": {"name": "twice"}}).add_step("Dummy")
    filters = " and ".join(f"id + id <> {2 * index}" for index in range(25))
    decimal_comma_fields = [dict(field, decimal=",", group=".") for field in parse_layout(PLAIN_LAYOUT)]
    masked_layout = "id:Integer:#; amount:Number:#,##0.00; day:Date:dd MMM yyyy hh:mm a"
    plain_output_fields = build_fields(*parse_layout(f"id:Integer:#; amount:Number:0.00; day:Date:{DATE_TIME_MASK}"))
    count_fields = build_fields({"aggregate": "n", "subject": "id", "type": "COUNT_ALL"})
    lower_case_fields = build_fields({"in_stream_name": "code", "lower_upper": "lower"})
    return {
        "plain": CsvCase(build_plain_input().add_text_output(), build_read_csv_sql("plain.csv")),
        "200 columns": CsvCase(
            TransformationBuilder()
            .add_csv_input("wide.csv", "; ".join(f"{name}:{column_type}" for name, column_type in WIDE_COLUMNS.items()))
            .add_text_output(),
            build_read_csv_sql(
                "wide.csv", {name: SQL_TYPES[column_type.split(":")[0]] for name, column_type in WIDE_COLUMNS.items()}
            ),
        ),
        "long quoted text": CsvCase(
            TransformationBuilder().add_csv_input("prose.csv", "id:Integer:#; note:String").add_text_output(),
            build_read_csv_sql("prose.csv", {"id": "bigint", "note": "text"}, ", quote='\"'"),
        ),
        # DuckDB reads GBK only with an extension, so it reads the same rows in UTF-8.
        "GBK": CsvCase(build_plain_input("gbk.csv", encoding="GBK").add_text_output(), build_read_csv_sql("plain.csv")),
        "gzip": CsvCase(
            build_text_input("plain.csv.gz", compression="GZip").add_text_output(), build_read_csv_sql("plain.csv.gz")
        ),
        "semicolons and decimal commas": CsvCase(
            TransformationBuilder()
            .add_csv_input("commas.csv", decimal_comma_fields, separator=";")
            .add_text_output(fields=build_fields(*parse_layout(PLAIN_LAYOUT, decimal=".", group=","))),
            build_read_csv_sql("commas.csv", options=", delim=';', decimal_separator=','"),
        ),
        "BigNumber of 28 digits": CsvCase(
            TransformationBuilder()
            .add_csv_input("large.csv", "id:Integer:#; large:BigNumber:0.00; amount:BigNumber:0.00")
            .add_step("Calculator", calculation=build_addition("large", "amount"))
            .add_text_output(),
            f"select *, large + amount as total {build_read_csv_sql('large.csv', {'id': 'bigint', 'large': 'decimal(32,2)', 'amount': 'decimal(12,2)'})}",
        ),
        "unusual masks": CsvCase(
            TransformationBuilder()
            .add_csv_input("masks.csv", masked_layout)
            .add_text_output(fields=plain_output_fields),
            "select id, replace(amount, ',', '')::decimal(12,2) as amount, strptime(day, '%d %b %Y %I:%M %p') as day "
            + build_read_csv_sql("masks.csv", {"id": "bigint", "amount": "text", "day": "text"}, ", quote='\"'"),
        ),
        "distinct keys": CsvCase(
            build_plain_input()
            .add_step("MemoryGroupBy", group=build_named_fields("code"), fields=count_fields)
            .add_step("SortRows", fields=build_sort_fields("code"))
            .add_text_output(fields=build_fields(*parse_layout("code:String; n:Integer:#"))),
            f"select code, count(*) as n {build_read_csv_sql('plain.csv')} group by code order by code",
        ),
        "a tenth rejected": CsvCase(
            build_plain_input("dirty.csv").add_text_output().add_error_handler("read"),
            build_read_csv_sql("dirty.csv", options=", ignore_errors=true"),
        ),
        "1,000 small files": CsvCase(
            build_text_input("parts", ".*").add_text_output(), build_read_csv_sql("parts/*.csv")
        ),
        "a chain of 100 steps": CsvCase(chain.add_text_output(), f"{build_read_csv_sql('plain.csv')} where {filters}"),
        "four copies of a step": CsvCase(
            build_plain_input()
            .add_step("StringOperations", copies=4, fields=lower_case_fields)
            .add_step("SortRows", fields=build_sort_fields("id"))
            .add_text_output(),
            f"select * replace (lower(code) as code) {build_read_csv_sql('plain.csv')} order by id",
        ),
    }


def run_duckdb_copy(query: str, output_path: Path) -> None:
    duckdb.connect().sql(f"copy ({query}) to '{output_path}'")


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=2_000_000)
    has_failed = False
    with tempfile.TemporaryDirectory() as temp_directory:
        data_directory = (args.keep or Path(temp_directory)) / f"shapes-{args.rows}"
        if not data_directory.exists():
            data_directory.mkdir(parents=True)
            generate_data(data_directory, args.rows)
        set_kettle_variables(data_directory, {"DATA": str(data_directory)})
        output_path = data_directory / "out.csv"
        expected_path = data_directory / "expected.csv"
        for name, case in build_cases(data_directory).items():
            if not is_selected(name, args.names):
                continue
            run_reference = partial(run_duckdb_copy, case.query, expected_path)
            reference_seconds = measure_median(run_reference, args.runs, lambda: expected_path.unlink(missing_ok=True))
            timing = time_transformation(
                args,
                case.transformation,
                data_directory / f"{name.replace(' ', '-')}.ktr",
                lambda: output_path.unlink(missing_ok=True),
            )
            is_correct = filecmp.cmp(output_path, expected_path, shallow=False)
            has_failed |= not is_correct
            summary = f"{timing.seconds:7.3f} s {timing.seconds / reference_seconds:6.2f}x {timing.peak_megabytes:5} MB"
            print(
                f"{name:30} duckdb {reference_seconds:7.3f} s | samovar {summary}{'' if is_correct else ' WRONG'}",
                flush=True,
            )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
