"""Times `samovar compare` on two CSV files against a full outer join in DuckDB, whose counts must be the same."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from measure import is_selected, measure_median, parse_arguments

TARGET_RATIO = 1.25
COMPARED_COLUMNS = ["customer", "city", "amount", "quantity", "ordered", "note"]
# The row order and the columns of the right file. The left file is in key order.
CASES = {
    "same order": ("id", "*"),
    "shuffled": ("hash(id)", "*"),
    "other notation": (
        "hash(id)",
        "note, strftime(ordered, '%Y/%m/%d %H:%M:%S.%g') as ordered, amount::double as amount, id, customer, city, quantity",
    ),
}


def build_rows_query(row_count: int, is_changed: bool) -> str:
    """With `is_changed`, one row in 1,000 has another amount, and one in 10,000 another key."""
    key = f"if(n % 10000 = 1, n + {row_count}, n)" if is_changed else "n"
    increment = "(n % 1000 = 0)::int" if is_changed else "0"
    return f"""
        select {key} as id, 'customer ' || hash(n) % 100000 as customer, 'city ' || hash(n, 1) % 500 as city,
            (hash(n, 2) % 1000000 / 100 + {increment})::decimal(12, 2) as amount, hash(n, 3) % 50 as quantity,
            timestamp '2024-01-01' + to_seconds((hash(n, 4) % 31000000)::bigint) as ordered,
            if(n % 7 = 0, null, left(md5(n::text), 16) || ', paid') as note
        from range({row_count}) as numbers(n)"""


def count_with_duckdb(left_path: Path, right_path: Path) -> list[int]:
    """Returns the numbers of changed rows, of rows only on the left, and of rows only on the right."""
    is_changed = " or ".join(f"l.{column} is distinct from r.{column}" for column in COMPARED_COLUMNS)
    query = f"""
        select count(*) filter (l.id = r.id and ({is_changed})), count(*) filter (r.id is null),
            count(*) filter (l.id is null)
        from read_csv('{left_path}') as l full join read_csv('{right_path}') as r on l.id = r.id"""
    return list(duckdb.connect().sql(query).fetchall()[0])


def count_with_samovar(binary: str, left_path: Path, right_path: Path, peak_memory_file: Path) -> list[int]:
    command = ["/usr/bin/time", "--quiet", "-f", "%M", "-o", str(peak_memory_file), binary, "compare"]
    command += [str(left_path), str(right_path), "--key", "id", "--format", "json"]
    summary = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["summary"]
    return [summary["changed_rows"], summary["left"]["unmatched_rows"], summary["right"]["unmatched_rows"]]


def run_case(args: argparse.Namespace, name: str, left_path: Path) -> bool:
    """Prints the timings of the case `name`, and returns whether both tools found the same differences."""
    order, columns = CASES[name]
    right_path = left_path.with_name("right.csv")
    peak_memory_file = left_path.with_name("peak")
    duckdb.sql(f"copy (select {columns} from ({build_rows_query(args.rows, True)}) order by {order}) to '{right_path}'")
    counts: list[list[int]] = []
    reference_seconds = measure_median(lambda: counts.append(count_with_duckdb(left_path, right_path)), args.runs)
    seconds = measure_median(
        lambda: counts.append(count_with_samovar(args.bin, left_path, right_path, peak_memory_file)), args.runs
    )
    is_correct = all(count == counts[0] for count in counts)
    print(
        f"{name:16} duckdb {reference_seconds:7.3f} s | samovar {seconds:7.3f} s {seconds / reference_seconds:5.2f}x"
        f" (target {TARGET_RATIO}x) {int(peak_memory_file.read_text()) // 1024:5} MB{'' if is_correct else ' WRONG'}",
        flush=True,
    )
    return is_correct


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=5_000_000)
    with tempfile.TemporaryDirectory() as temp_directory:
        left_path = (args.keep or Path(temp_directory)) / "left.csv"
        left_path.parent.mkdir(parents=True, exist_ok=True)
        duckdb.sql(f"copy ({build_rows_query(args.rows, False)}) to '{left_path}'")
        results = [run_case(args, name, left_path) for name in CASES if is_selected(name, args.names)]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
