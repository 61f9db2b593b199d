"""Measures the wall time and peak memory of the samovar process."""

from __future__ import annotations

import argparse
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from builder import TransformationBuilder
from servers import run_command


def parse_arguments(description: str | None, default_row_count: int, default_run_count: int = 3) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--bin", required=True, type=os.path.abspath, help="the samovar binary")
    parser.add_argument("--rows", type=int, default=default_row_count)
    parser.add_argument("--runs", type=int, default=default_run_count)
    parser.add_argument("--keep", type=Path, help="a directory in which to retain the generated files, for profiling")
    parser.add_argument("names", nargs="*", help="run only the cases whose name contains one of these")
    return parser.parse_args()


def is_selected(name: str, names: list[str]) -> bool:
    return not names or any(part in name for part in names)


def set_kettle_variables(kettle_home: Path, variables: dict[str, str]) -> None:
    """Writes `variables` to kettle.properties in `kettle_home`, and sets KETTLE_HOME for later runs."""
    (kettle_home / ".kettle").mkdir(exist_ok=True)
    (kettle_home / ".kettle/kettle.properties").write_text(
        "".join(f"{key}={value}\n" for key, value in variables.items())
    )
    os.environ |= {"KETTLE_HOME": str(kettle_home), "TZ": "UTC", "LC_ALL": "C.UTF-8"}


def measure_median(run: Callable[[], object], run_count: int, reset: Callable[[], object] = lambda: None) -> float:
    durations = []
    for _ in range(run_count):
        reset()
        start_time = time.perf_counter()
        run()
        durations.append(time.perf_counter() - start_time)
    return statistics.median(durations)


@dataclass
class Timing:
    seconds: float
    peak_megabytes: int


def time_transformation(
    args: argparse.Namespace, builder: TransformationBuilder, file: Path, reset: Callable[[], object] = lambda: None
) -> Timing:
    file.write_text(str(builder))
    peak_memory_file = file.with_name("peak")
    command = ["/usr/bin/time", "-f", "%M", "-o", str(peak_memory_file), args.bin, "run", str(file)]
    return Timing(
        measure_median(lambda: run_command(*command), args.runs, reset), int(peak_memory_file.read_text()) // 1024
    )
