"""Times every non-database step on 1,000 rows and on --rows rows, and ranks the steps by time per row.

The time of a run that only reads the same input is subtracted. tables.py times the database steps.
"""

from __future__ import annotations

import argparse
import re
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import table_cases
from builder import TransformationBuilder
from measure import Timing, is_selected, parse_arguments, set_kettle_variables, time_transformation
from network_servers import start_servers
from servers import serve_s3
from step_cases import Case, build_cases, build_s3_writer
from step_data import generate_data
from store_data import generate_store_data, start_mongodb

SMALL_ROW_COUNT = 1000
STEP_REFERENCE_DIRECTORY = Path(__file__).resolve().parents[2] / "docs/steps"
# These are timed as part of their callers, or are limited by the mail server's speed.
NOT_TIMED_ALONE = {"MappingInput", "MappingOutput", "RowsFromResult", "Mail"}


class OkHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")

    do_POST = do_GET


def find_uncovered_steps() -> set[object]:
    pages = (page.read_text() for page in STEP_REFERENCE_DIRECTORY.glob("*.md") if page.name != "job-entries.md")
    declared_types: set[object] = {
        name for page in pages for name in re.findall(r"^## .*\n\n`(\w+)`", page, re.MULTILINE)
    }
    transformations = [case.transformation for case in build_cases().values()]
    transformations += [
        builder
        for database_kind in ("postgres", "mysql")
        for builder in table_cases.build_cases(database_kind).values()
    ]
    return declared_types.difference(NOT_TIMED_ALONE, *(builder.list_step_types() for builder in transformations))


class StepBenchmark:
    def __init__(self, args: argparse.Namespace, directory: Path, variables: dict[str, str]) -> None:
        self.args = args
        self.directory = directory
        self.variables = variables
        self.source_times: dict[tuple[str, int], float] = {}

    def time_run(self, name: str, builder: TransformationBuilder, row_count: int) -> Timing:
        data_directory = self.directory / str(row_count)
        if not data_directory.exists():
            generate_data(data_directory, row_count)
            generate_store_data(data_directory, row_count, self.variables)
        set_kettle_variables(data_directory, {"DATA": str(data_directory), "ROWS": str(row_count)} | self.variables)
        if "S3CSVINPUT" in builder.list_step_types():
            time_transformation(self.args, build_s3_writer(), data_directory / "upload.ktr")
        return time_transformation(self.args, builder, data_directory / f"{re.sub('[, ]+', '-', name)}.ktr")

    def measure_case(self, name: str, case: Case) -> tuple[float, str]:
        row_count = min(case.max_rows or self.args.rows, self.args.rows)
        small_timing, large_timing = (
            self.time_run(name, case.transformation, count) for count in (SMALL_ROW_COUNT, row_count)
        )
        source = case.source or TransformationBuilder().add_step("Dummy")
        if (str(source), row_count) not in self.source_times:
            self.source_times[str(source), row_count] = self.time_run("source", source, row_count).seconds
        nanoseconds_per_row = max(large_timing.seconds - self.source_times[str(source), row_count], 0) / row_count * 1e9
        return (
            nanoseconds_per_row,
            f"{name:42} {nanoseconds_per_row:9.0f} {small_timing.seconds * 1e3:8.1f} {row_count:9} {large_timing.seconds * 1e3:8.0f} {large_timing.peak_megabytes:6}",
        )


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=1_000_000)
    failures = [f"{step}: no case" for step in find_uncovered_steps()]
    lines = []
    with (
        tempfile.TemporaryDirectory() as temp_directory,
        tempfile.TemporaryDirectory() as server_directory,
        start_servers(Path(server_directory)) as variables,
        start_mongodb(temp_directory) as mongodb_variables,
        serve_s3() as s3_variables,
        ThreadingHTTPServer(("127.0.0.1", 0), OkHandler) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables["URL"] = f"http://127.0.0.1:{server.server_port}/"
        benchmark = StepBenchmark(args, args.keep or Path(temp_directory), variables | mongodb_variables | s3_variables)
        for name, case in build_cases().items():
            try:
                lines += [benchmark.measure_case(name, case)] if is_selected(name, args.names) else []
            except RuntimeError as error:
                failures.append(f"{name}: {str(error)[-300:]}")
    print(f"{'step':42} {'ns a row':>9} {'1,000 ms':>8} {'rows':>9} {'ms':>8} {'MB':>6}")
    print(*(line for _, line in sorted(lines, reverse=True)), *failures, sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
