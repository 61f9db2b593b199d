"""Reads and copies a table through JDBC, and compares Samovar with JdbcBaseline.java, a plain Java program.

Fails unless Samovar takes at most 1.3 times as long, and it and its JVM together stay under 512 MB.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from builder import TransformationBuilder
from measure import is_selected, measure_median, parse_arguments, set_kettle_variables
from servers import DATABASE, build_client_command, get_endpoint, recreate_database, run_command

MAX_TIME_RATIO = 1.3
MAX_MEGABYTES = 512
POLL_INTERVAL_SECONDS = 0.02


def build_schema_sql(database_kind: str, row_count: int) -> str:
    is_postgres = database_kind == "postgres"
    columns = (
        f"(id bigint, code varchar(20), amount double precision, created {'timestamp' if is_postgres else 'datetime'})"
    )
    numbers = f"generate_series(1, {row_count}) seq" if is_postgres else f"seq_1_to_{row_count}"
    offset = "seq * interval '1 second'" if is_postgres else "interval seq second"
    return f"""create table source {columns}; create table target {columns};
        insert into source select seq, concat('code ', seq), seq / 4.0, timestamp '2024-01-01 00:00:00' + {offset}
        from {numbers};"""


def build_transformation(database_kind: str, mode: str) -> TransformationBuilder:
    builder = TransformationBuilder().add_connection(database_kind)
    builder.add_step("TableInput", connection="db", sql="select * from source")
    if mode == "read":
        return builder.add_step("Dummy")
    return builder.add_step("TableOutput", connection="db", table="target", commit=1000, use_batch=True)


def iter_process_tree(process_id: int) -> Iterator[int]:
    yield process_id
    for children in Path(f"/proc/{process_id}/task").glob("*/children"):
        for child_id in children.read_text().split():
            yield from iter_process_tree(int(child_id))


def run_and_sample_memory(command: list[str], peak_kilobytes: dict[int, int]) -> None:
    """Runs `command`, and replaces the contents of `peak_kilobytes` with the peak memory of each of its processes."""
    peak_kilobytes.clear()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
        while process.poll() is None:
            # A process may exit while it is read.
            with suppress(OSError, IndexError):
                for process_id in iter_process_tree(process.pid):
                    status = Path(f"/proc/{process_id}/status").read_text()
                    peak_kilobytes[process_id] = int(status.split("VmHWM:")[1].split()[0])
            time.sleep(POLL_INTERVAL_SECONDS)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read())


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=2_000_000)
    os.environ["SAMOVAR_JDBC"] = "always"
    has_failed = False
    print(f"{'case':16} {'Java s':>8} {'Samovar s':>10} {'ratio':>6} {'MB':>5}")
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        run_command("javac", "-d", temp_directory, str(Path(__file__).with_name("JdbcBaseline.java")))
        java_command = ["java", "-cp", temp_directory + os.pathsep + os.environ["SAMOVAR_CLASSPATH"], "JdbcBaseline"]
        for database_kind, scheme in {"postgres": "postgresql", "mysql": "mysql"}.items():
            modes = [mode for mode in ("read", "copy") if is_selected(f"{database_kind} {mode}", args.names)]
            if not modes:
                continue
            set_kettle_variables(directory, recreate_database(database_kind))
            client_command = build_client_command(database_kind, DATABASE)
            run_command(*client_command, stdin=build_schema_sql(database_kind, args.rows))
            reset = partial(run_command, *client_command, stdin="truncate table target;")
            user, host, port = get_endpoint(database_kind)
            for mode in modes:
                file = directory / f"{mode}.ktr"
                file.write_text(str(build_transformation(database_kind, mode)))
                commands = (
                    [*java_command, mode, f"jdbc:{scheme}://{host}:{port}/{DATABASE}", user],
                    [args.bin, "run", str(file)],
                )
                peak_kilobytes: dict[int, int] = {}
                java_seconds, samovar_seconds = (
                    measure_median(partial(run_and_sample_memory, command, peak_kilobytes), args.runs, reset)
                    for command in commands
                )
                written_count = int(run_command(*client_command, stdin="select count(*) from target;"))
                if written_count != (args.rows if mode == "copy" else 0):
                    raise RuntimeError(f"{database_kind} {mode}: the table target has {written_count} rows")
                ratio = samovar_seconds / java_seconds
                megabytes = sum(peak_kilobytes.values()) // 1024
                has_failed |= ratio > MAX_TIME_RATIO or megabytes >= MAX_MEGABYTES
                name = f"{database_kind} {mode}"
                print(f"{name:16} {java_seconds:8.2f} {samovar_seconds:10.2f} {ratio:6.2f} {megabytes:5}", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
