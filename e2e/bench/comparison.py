"""Times transformations against the fastest hand-written equivalent, on generated orders.

Every run's output is compared with the reference's, and no time is reported for an incorrect result.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
from measure import set_kettle_variables
from servers import DATABASE, build_client_command, recreate_database, run_command

COLUMNS = {
    "id": "bigint",
    "order_no": "varchar(20)",
    "customer_id": "int",
    "status": "varchar(12)",
    "qty": "int",
    "amount": "decimal(12,2)",
    "update_time": "timestamp",
    "note": "varchar(80)",
}
POSTGRES_TABLE_DEFINITION = (
    "(" + ", ".join(f"{name} {sql_type}" for name, sql_type in COLUMNS.items()) + ", primary key (id))"
)


@dataclass
class Workload:
    references: dict[str, Callable[[], object]]
    compute_checksum: Callable[[], str]
    reset: Callable[[], object]


Suite = dict[str, tuple[Path, Workload]]


def run_psql(sql: str) -> str:
    return run_command(*build_client_command("postgres", DATABASE), stdin=sql)


def build_shell_action(command: str) -> Callable[[], object]:
    return lambda: run_command("bash", "-o", "pipefail", "-c", command)


def hash_bytes(content: bytes) -> str:
    return hashlib.md5(content).hexdigest()


def generate_data(data_directory: Path, scale: float) -> None:
    def build_random_sql(salt: int, modulus: int) -> str:
        return f"(hash(i, {salt}) % {modulus})::int"

    db = duckdb.connect()
    db.sql(f"""create table orders as select i as id, 'SO-' || lpad({build_random_sql(1, 10**9)}::text, 9, '0') as order_no,
        {build_random_sql(2, 100_000)} + 1 as customer_id, ['paid', 'shipped', 'new', 'cancelled', 'refunded'][{build_random_sql(3, 5)} + 1] as status,
        {build_random_sql(4, 12)} + 1 as qty, ({build_random_sql(5, 500_000)} * 0.01)::decimal(12,2) as amount,
        timestamp '2024-01-01' + to_seconds({build_random_sql(6, 31_000_000)}) as update_time,
        ['leave at the door', '请尽快发货', 'gift, no invoice', null, 'livraison à midi'][{build_random_sql(7, 5)} + 1] as note
        from range(1, {int(5e6 * scale)} + 1) t(i)""")
    for name, row_count in {"orders": 5e6, "orders-2m": 2e6, "orders-1m": 1e6}.items():
        db.sql(f"copy (from orders where id <= {row_count * scale}) to '{data_directory}/{name}.csv'")
    db.sql(f"copy orders to '{data_directory}/orders.parquet'")
    db.sql(
        f"copy (select list(o order by id) as items from orders o where id <= {2e5 * scale}) to '{data_directory}/orders.json'"
    )
    db.sql(f"""copy (select i as customer_id, 'Customer ' || i as name, 'region-' || {build_random_sql(8, 200)} as region
        from range(1, 100001) t(i)) to '{data_directory}/customers.csv'""")


class Fixture:
    """The generated files in `directory`, and their copies in PostgreSQL."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.output_path = directory / "out.csv"
        self.psql_shell = shlex.join(build_client_command("postgres", DATABASE))
        run_psql(
            f"create table orders {POSTGRES_TABLE_DEFINITION}; create table target {POSTGRES_TABLE_DEFINITION};\n"
            "create table customers (customer_id int primary key, name text, region text);\n"
            f"\\copy orders from '{directory}/orders-2m.csv' csv header\n\\copy customers from '{directory}/customers.csv' csv header\nanalyze;"
        )

    def build_read_csv_sql(self, name: str) -> str:
        return f"read_csv('{self.directory}/{name}.csv', header=true, auto_detect=false, columns={COLUMNS})"

    def build_duckdb_action(self, query: str, options: str = "") -> Callable[[], object]:
        return lambda: duckdb.connect().sql(f"copy ({query}) to '{self.output_path}' {options}")

    def build_file_workload(
        self, compute_checksum: Callable[[], str] | None = None, **references: Callable[[], object]
    ) -> Workload:
        def remove_outputs() -> None:
            for path in self.directory.glob("out.*"):
                path.unlink()

        return Workload(
            references, compute_checksum or (lambda: hash_bytes(self.output_path.read_bytes())), remove_outputs
        )


def measure_workload(
    workload: Workload, run: Callable[[], object], run_count: int, checksums: list[str]
) -> float | None:
    durations = []
    for _ in range(run_count):
        workload.reset()
        start_time = time.perf_counter()
        run()
        durations.append(time.perf_counter() - start_time)
        checksums.append(workload.compute_checksum())
        if checksums[-1] != checksums[0]:
            return None
    return statistics.median(durations)


def run_suite(description: str | None, build_suite: Callable[[Fixture], Suite]) -> int:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", help="the samovar binary")
    parser.add_argument("--pan", help="the path of Kettle's pan.sh, to time Kettle too")
    parser.add_argument("--scale", type=float, default=1, help="1 is 5 million rows in the largest file")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    engines: dict[str, Callable[[str], list[str]]] = {}
    if args.bin:
        engines["samovar"] = lambda ktr_path: [os.path.abspath(args.bin), "run", ktr_path]
    if args.pan:
        engines["kettle"] = lambda ktr_path: [args.pan, f"-file={ktr_path}"]
    has_failed = False
    with tempfile.TemporaryDirectory() as temp_directory:
        data_directory = Path(temp_directory)
        set_kettle_variables(
            data_directory, {"DATA": str(data_directory)} | recreate_database("postgres") | recreate_database("mysql")
        )
        generate_data(data_directory, args.scale)
        for name, (ktr_path, workload) in build_suite(Fixture(data_directory)).items():
            if args.names and name not in args.names:
                continue
            checksums: list[str] = []
            reference_seconds = {
                reference_name: measure_workload(workload, run, args.runs, checksums)
                for reference_name, run in workload.references.items()
            }
            best_seconds, reference_name = min(
                (seconds, reference_name) for reference_name, seconds in reference_seconds.items() if seconds
            )
            line = f"{name:22} {reference_name:9} {best_seconds:7.3f} s"
            for engine, build_command in engines.items():
                timed_command = [
                    "/usr/bin/time",
                    "-f",
                    "%M",
                    "-o",
                    f"{data_directory}/peak",
                    *build_command(str(ktr_path)),
                ]
                try:
                    seconds = measure_workload(workload, partial(run_command, *timed_command), args.runs, checksums)
                except (RuntimeError, FileNotFoundError) as error:
                    seconds = None
                    print(str(error)[-300:], file=sys.stderr)
                has_failed |= seconds is None
                line += f" | {engine} " + (
                    "FAILED or WRONG"
                    if seconds is None
                    else f"{seconds:7.3f} s {seconds / best_seconds:6.2f}x {int((data_directory / 'peak').read_text()) // 1024:5} MB"
                )
            print(line, flush=True)
    return int(has_failed)
