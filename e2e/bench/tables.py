"""Times every database step on both servers, directly and with 5 ms added to each round trip.

With the delay, a step that makes one round trip per row would take 5,000 microseconds per row.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path

from delay import start_delay_proxy
from measure import is_selected, parse_arguments, set_kettle_variables, time_transformation
from servers import DATABASE, build_client_command, get_endpoint, recreate_database, run_command
from step_data import generate_data
from table_cases import build_cases, build_schema_sql

DELAY_SECONDS = 0.005


def main() -> int:
    args = parse_arguments(__doc__, default_row_count=100_000)
    has_failed = False
    print(f"{'microseconds a row':34} {'rows':>8} {'direct':>9} {'delayed':>9} {'MB':>5}")
    with tempfile.TemporaryDirectory() as temp_directory:
        row_count = args.rows
        data_directory = (args.keep or Path(temp_directory)) / str(row_count)
        if not data_directory.exists():
            generate_data(data_directory, row_count)
        for database_kind, port_variable in {"postgres": "PG_PORT", "mysql": "MYSQL_PORT"}.items():
            direct_variables = recreate_database(database_kind)
            _, host, port = get_endpoint(database_kind)
            variable_sets = (
                direct_variables,
                direct_variables | {port_variable: str(start_delay_proxy(host, int(port), DELAY_SECONDS))},
            )
            for name, builder in build_cases(database_kind).items():
                if not is_selected(f"{database_kind} {name}", args.names):
                    continue
                reset = partial(
                    run_command,
                    *build_client_command(database_kind, DATABASE),
                    stdin=build_schema_sql(database_kind, row_count),
                )
                timings = []
                try:
                    for variables in variable_sets:
                        set_kettle_variables(data_directory, variables | {"DATA": str(data_directory)})
                        timings.append(
                            time_transformation(args, builder, data_directory / f"{database_kind}-{name}.ktr", reset)
                        )
                except RuntimeError as error:
                    has_failed = True
                    print(f"{database_kind} {name}: {str(error)[-300:]}")
                    continue
                microseconds_per_row = " ".join(f"{timing.seconds / row_count * 1e6:9.1f}" for timing in timings)
                print(
                    f"{database_kind:9} {name:24} {row_count:8} {microseconds_per_row} {timings[0].peak_megabytes:5}",
                    flush=True,
                )
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
