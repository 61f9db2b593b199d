"""Times the project index through HTTP, on generated files. `--rows` is the number of files.

Each transformation has 15 steps and 30 columns, and reads the table that the previous one writes. Each job runs nine.
"""

from __future__ import annotations

import asyncio
import json
import os
import statistics
import tempfile
import time
from collections.abc import Awaitable
from functools import partial
from pathlib import Path

import aiohttp
from builder import TransformationBuilder, build_condition, build_fields, build_named_fields, render_xml
from interfaces import ROUND_COUNT, ApiClient, measure_async_median, serve_directory
from measure import parse_arguments, set_kettle_variables

COLUMNS = [f"column_{index}" for index in range(30)]
FILES_PER_DIRECTORY = 10


def build_transformation(source: str, target: str) -> str:
    sql = f"select {', '.join(f's.{name}' for name in COLUMNS)}\nfrom {source} s where s.day > '${{DAY}}'"
    builder = TransformationBuilder().add_connection("postgres")
    builder.add_step("TableInput", connection="db", sql=sql, variables_active=True)
    for name in COLUMNS[:4]:
        calculation = {"field_name": f"{name}_sum", "calc_type": "ADD", "field_a": name, "field_b": COLUMNS[-1]}
        builder.add_step("Calculator", calculation=calculation)
        builder.add_step("FilterRows", compare=build_condition(name, ">", "Integer", "5"))
        builder.add_step("SortRows", fields=build_named_fields(name))
    builder.add_step("SelectValues", fields=build_named_fields(*COLUMNS))
    columns = build_fields(*({"column_name": name, "stream_name": name} for name in COLUMNS))
    return str(builder.add_step("TableOutput", connection="db", table=target, specify_fields=True, fields=columns))


def generate_project(root: Path, file_count: int) -> None:
    for area in range(max(1, file_count // FILES_PER_DIRECTORY)):
        directory = root / f"area_{area}"
        directory.mkdir()
        entries = []
        for stage in range(1, FILES_PER_DIRECTORY):
            xml = build_transformation(f"table_{area}_{stage - 1}", f"table_{area}_{stage}")
            (directory / f"stage_{stage}.ktr").write_text(xml)
            path = f"${{Internal.Entry.Current.Directory}}/stage_{stage}.ktr"
            entries.append({"name": f"Stage {stage}", "type": "TRANS", "filename": path})
        (directory / "load.kjb").write_text(render_xml("job", {"name": "load", "entries": {"entry": entries}}))
    # The index reads a file again until its modification time is two seconds old.
    for file in root.rglob("*.k*"):
        os.utime(file, (time.time() - 60,) * 2)


async def measure_once(request: Awaitable[bytes], expected_text: bytes) -> float:
    start_time = time.perf_counter()
    response = await request
    duration = time.perf_counter() - start_time
    if expected_text not in response:
        raise RuntimeError(f"the response does not contain {expected_text!r}: {response[:200]!r}")
    return duration


async def time_queries(base_url: str, token: str) -> dict[str, float]:
    async with aiohttp.ClientSession(base_url, raise_for_status=True) as session:
        client = ApiClient(session, token)
        search = partial(client.post, "index/search")
        durations = {"index all files": await measure_once(search({"text": "table_0_1"}), b"stage_2.ktr")}
        for text in ["table_0_1.column_3", "column", "no match"]:
            durations[f"search {json.dumps(text)}"] = await measure_async_median(
                partial(search, {"text": text}), ROUND_COUNT
            )
        request = {"resource": {"kind": "table", "name": "table_0_9", "connection": "db"}, "column": COLUMNS[0]}
        for name in ["first lineage", "next lineage"]:
            durations[name] = await measure_once(client.post("index/lineage", request), b"table_0_0")
        return durations


def main() -> None:
    args = parse_arguments(__doc__, default_row_count=1000)
    with tempfile.TemporaryDirectory() as temp_directory:
        root = Path(temp_directory)
        generate_project(root, args.rows)
        set_kettle_variables(root, {})
        runs = []
        for _ in range(args.runs):
            with serve_directory(args.bin, root) as (base_url, token):
                runs.append(asyncio.run(time_queries(base_url, token)))
    for name in runs[0]:
        print(f"{name:32}{statistics.median(run[name] for run in runs) * 1000:9.1f} ms")


if __name__ == "__main__":
    main()
