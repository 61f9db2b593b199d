"""Measures what checkpoints add to a job that loops over cheap entries. `--rows` is the number of iterations.

The baseline's checkpoint directory is a file, so both runs record their history and only one writes checkpoints.
"""

import os
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from measure import parse_arguments

ENTRIES_PER_ITERATION = 10


def render_job(iteration_count: int) -> str:
    """Returns a job whose loop extends the variable N until it has `iteration_count` characters."""

    def render_assignment(value: str) -> str:
        field = f"<variable_name>N</variable_name><variable_value>{value}</variable_value>"
        return f"<replacevars>Y</replacevars><fields><field>{field}</field></fields>"

    condition = (
        "<valuetype>variable</valuetype><variablename>${N}</variablename><fieldtype>string</fieldtype>"
        f"<comparevalue>{'x' * (iteration_count + 1)}</comparevalue><successcondition>equal</successcondition>"
    )
    entries = [
        ("START", "SPECIAL", "<start>Y</start>"),
        ("first", "SET_VARIABLES", render_assignment("x")),
        ("next", "SET_VARIABLES", render_assignment("${N}x")),
        *((f"entry {index}", "SUCCESS", "") for index in range(ENTRIES_PER_ITERATION - 2)),
        ("done", "SIMPLE_EVAL", condition),
    ]
    hops = [(source[0], target[0], "Y") for source, target in pairwise(entries)]
    entry_xml = "".join(f"<entry><name>{name}</name><type>{kind}</type>{xml}</entry>" for name, kind, xml in entries)
    hop_xml = "".join(
        f"<hop><from>{source}</from><to>{target}</to><enabled>Y</enabled><evaluation>N</evaluation>"
        f"<unconditional>{is_unconditional}</unconditional></hop>"
        for source, target, is_unconditional in [*hops, ("done", "next", "N")]
    )
    return f"<job><name>loop</name><entries>{entry_xml}</entries><hops>{hop_xml}</hops></job>"


def measure_run(binary: str, job_path: Path, data_directory: Path) -> float:
    environment = {**os.environ, "SAMOVAR_DATA_DIR": str(data_directory)}
    start_time = time.perf_counter()
    subprocess.run([binary, "run", job_path], env=environment, check=True, capture_output=True)
    return time.perf_counter() - start_time


def main() -> None:
    args = parse_arguments(__doc__, default_row_count=2000)
    binary, iteration_count = args.bin, args.rows
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        job_path = directory / "loop.kjb"
        job_path.write_text(render_job(iteration_count))
        (directory / "without").mkdir()
        (directory / "without" / "checkpoints").touch()
        for variant in ("without", "with"):
            seconds = min(measure_run(binary, job_path, directory / variant) for _ in range(args.runs))
            microseconds = seconds * 1e6 / (iteration_count * ENTRIES_PER_ITERATION)
            print(f"{variant} checkpoints: {seconds:.3f} s, {microseconds:.1f} µs per entry")


if __name__ == "__main__":
    main()
