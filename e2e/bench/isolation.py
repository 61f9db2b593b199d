"""Times what worker processes cost: runs through HTTP against the same runs on the command line, and previews.

To compare preview latency with another version, run this script on each binary.
"""

from __future__ import annotations

import argparse
import json
import statistics
from functools import partial
from pathlib import Path

import aiohttp
from builder import TransformationBuilder, build_condition
from interfaces import ROUND_COUNT, ApiClient, measure_async_median, run_with_server
from measure import measure_median, parse_arguments
from servers import run_command
from step_data import build_csv_source


async def time_previews(client: ApiClient) -> None:
    builder = build_csv_source().add_step("FilterRows", "keep", compare=build_condition("key", ">", "Integer", "5"))
    document = str(builder).encode()

    async def request_preview(should_refresh: bool) -> bytes:
        header = {"path": "preview.ktr", "step": "keep", "source_row_limit": 1000, "should_refresh": should_refresh}
        return await client.post("preview", header, document)

    for name, should_refresh, round_count in [
        ("first preview, which starts a worker", True, 1),
        ("preview that reads its source", True, ROUND_COUNT),
        ("preview of cached input", False, ROUND_COUNT),
    ]:
        seconds = await measure_async_median(partial(request_preview, should_refresh), round_count)
        print(f"{name:40}{seconds * 1000:8.1f} ms")
    preview = json.loads(await request_preview(False))
    if preview["failures"] or preview["cache_time"] is None:
        raise RuntimeError(f"the preview failed, or did not use the cache: {preview['failures']}")


async def time_run(args: argparse.Namespace, client: ApiClient, name: str, file: Path) -> None:
    """Alternates CLI and HTTP runs, so that system noise affects both equally."""
    cli_durations = []
    http_durations = []
    for _ in range(args.runs):
        cli_durations.append(measure_median(partial(run_command, args.bin, "run", str(file)), 1))
        http_durations.append(await measure_async_median(partial(client.run, file.name, file.read_bytes()), 1))
    cli_seconds = statistics.median(cli_durations)
    http_seconds = statistics.median(http_durations)
    print(
        f"{name:40}{cli_seconds * 1000:8.1f} ms with samovar run, {http_seconds * 1000:8.1f} ms started and watched "
        f"over HTTP: {http_seconds / cli_seconds:.2f}x"
    )


async def time_all(args: argparse.Namespace, data_directory: Path, base_url: str, token: str) -> None:
    transformations = {
        "one row": TransformationBuilder().add_step("RowGenerator", limit=1),
        f"copy of {args.rows:,} rows": build_csv_source().add_text_output(),
    }
    async with aiohttp.ClientSession(base_url, raise_for_status=True) as session:
        client = ApiClient(session, token)
        await time_previews(client)
        for name, builder in transformations.items():
            file = data_directory / "run.ktr"
            file.write_text(str(builder))
            await time_run(args, client, name, file)


def main() -> None:
    args = parse_arguments(__doc__, default_row_count=5_000_000, default_run_count=ROUND_COUNT)
    run_with_server(args, time_all)


if __name__ == "__main__":
    main()
