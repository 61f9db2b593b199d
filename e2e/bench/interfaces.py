"""Times editing and review operations through the CLI and HTTP.

The inputs are a generated 1,000-step file and any .ktr arguments. e2e/browser/bench times the web UI.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import aiohttp
from builder import TransformationBuilder, build_condition, build_fields
from measure import measure_median, parse_arguments, set_kettle_variables
from step_data import build_csv_source, generate_data

ROUND_COUNT = 21


def build_long_chain() -> TransformationBuilder:
    builder = build_csv_source()
    while len(builder.steps) < 1000:
        builder.add_step("FilterRows", compare=build_condition("key", ">", "Integer", "5"))
        builder.add_step(
            "StringOperations", fields=build_fields({"in_stream_name": "code", "trim_type": "both"})
        ).add_step("Dummy")
    return builder


class ApiClient:
    def __init__(self, session: aiohttp.ClientSession, token: str) -> None:
        self.session = session
        self.token = token

    async def post(self, route: str, header: object, document: bytes | None = None) -> bytes:
        body = json.dumps(header).encode() + (b"" if document is None else b"\n" + document)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        async with self.session.post(f"/api/{route}", data=body, headers=headers) as response:
            return await response.read()

    async def save(self, name: str, document: bytes) -> None:
        [version] = json.loads(await self.post("files/versions", [name]))
        await self.post("files/save", {"path": name, "base_version": version}, document)

    async def run(self, name: str, document: bytes) -> None:
        run_id = json.loads(await self.post("runs/start", {"path": name}, document))
        protocols = ["samovar", f"token.{self.token}"]
        async with self.session.ws_connect(f"/api/runs/watch?id={run_id}", protocols=protocols) as socket:
            states = [update.json()["summary"]["state"] async for update in socket]
        if states[-1]["Ended"]["status"] != "ok":
            raise RuntimeError(states[-1])


async def measure_async_median(action: Callable[[], Awaitable[object]], round_count: int) -> float:
    durations = []
    for _ in range(round_count):
        start_time = time.perf_counter()
        await action()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


def run_command(*arguments: object) -> None:
    """Accepts exit code 1, with which `check` and `diff` report findings."""
    process = subprocess.run([str(argument) for argument in arguments], capture_output=True, check=False)
    if process.returncode > 1:
        raise RuntimeError(process.stderr.decode())


async def time_file(binary: str, client: ApiClient, file: Path, last_step: object) -> None:
    document = file.read_bytes()
    changed_file = file.with_name("changed.ktr")
    changed_file.write_bytes(document.replace(b"<copies>1</copies>", b"<copies>2</copies>"))
    commands: dict[str, list[object]] = {"check": [file], "diff": [file, changed_file]}
    requests: dict[str, Callable[[], Awaitable[object]]] = {
        "open": partial(client.post, "files/read", {"path": file.name}),
        "save": partial(client.save, file.name, document),
    }
    if last_step:
        commands["preview"] = [file, last_step]
        preview = {"path": file.name, "step": last_step, "source_row_limit": 1000, "should_refresh": True}
        requests["preview"] = partial(client.post, "preview", preview, document)
    print(f"{file.name}, {len(document) // 1000} kB")
    for name, arguments in commands.items():
        print(
            f"  samovar {name:10} {measure_median(partial(run_command, binary, name, *arguments), ROUND_COUNT) * 1e3:8.1f} ms"
        )
    for name, request in requests.items():
        print(f"  HTTP {name:13} {await measure_async_median(request, ROUND_COUNT) * 1e3:8.1f} ms")


async def time_all(args: argparse.Namespace, data_directory: Path, base_url: str, token: str) -> None:
    chain = build_long_chain()
    (data_directory / "chain.ktr").write_text(str(chain))
    async with aiohttp.ClientSession(base_url, raise_for_status=True) as session:
        client = ApiClient(session, token)
        await time_file(args.bin, client, data_directory / "chain.ktr", chain.steps[-1]["name"])
        for path in args.names:
            await time_file(args.bin, client, Path(shutil.copyfile(path, data_directory / Path(path).name)), None)


@contextmanager
def serve_directory(binary: str, directory: Path) -> Iterator[tuple[str, str]]:
    """Serves `directory`, and yields the server's base URL and token."""
    command = [binary, str(directory), "--port", "0", "--no-open", "--data-dir", str(directory / "server")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url_line = next(line for line in process.stdout or [] if "http://" in line)
            base_url, token = url_line.strip().split("/#token=")
            yield base_url, token
        finally:
            process.terminate()


def run_with_server(
    args: argparse.Namespace, benchmark: Callable[[argparse.Namespace, Path, str, str], Coroutine[None, None, None]]
) -> None:
    """Generates and serves the data, and calls `benchmark` with its directory and the server's base URL and token."""
    with tempfile.TemporaryDirectory() as temp_directory:
        data_directory = Path(temp_directory)
        generate_data(data_directory, args.rows)
        set_kettle_variables(data_directory, {"DATA": temp_directory})
        with serve_directory(args.bin, data_directory) as (base_url, token):
            asyncio.run(benchmark(args, data_directory, base_url, token))


def main() -> None:
    run_with_server(parse_arguments(__doc__, default_row_count=5_000_000), time_all)


if __name__ == "__main__":
    main()
