"""Times the workloads in workloads/ against the fastest hand-written equivalent. `make bench` runs it."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
from comparison import (
    COLUMNS,
    POSTGRES_TABLE_DEFINITION,
    Fixture,
    Suite,
    Workload,
    build_shell_action,
    run_psql,
    run_suite,
)
from servers import DATABASE, build_client_command, run_command

BENCH_DIRECTORY = Path(__file__).resolve().parent

NON_KEY_COLUMNS = list(COLUMNS)[1:]
MYSQL_TABLE_DEFINITION = POSTGRES_TABLE_DEFINITION.replace("timestamp", "datetime")


def build_workloads(fixture: Fixture) -> dict[str, Workload]:
    data_directory, output_path, psql_shell = fixture.directory, fixture.output_path, fixture.psql_shell
    mysql_command = build_client_command("mysql", DATABASE)
    parquet_path = data_directory / "out.parquet"
    mysql_shell = shlex.join(mysql_command)

    def scan_orders() -> pl.LazyFrame:
        column_types = {"amount": pl.Decimal(12, 2), "update_time": pl.Datetime("ms")}
        return pl.scan_csv(data_directory / "orders.csv", schema_overrides=column_types)

    def build_polars_action(build_frame: Callable[[], pl.LazyFrame]) -> Callable[[], object]:
        return lambda: build_frame().sink_csv(output_path, datetime_format="%Y-%m-%d %H:%M:%S")

    def build_postgres_workload(setup_sql: str, **references: Callable[[], object]) -> Workload:
        return Workload(
            references,
            lambda: run_psql("select count(*), sum(hashtext(t::text)) from target t;"),
            lambda: run_psql(f"truncate target; {setup_sql} analyze target; checkpoint;"),
        )

    run_command(
        *mysql_command,
        stdin=f"create table orders {MYSQL_TABLE_DEFINITION}; create table target {MYSQL_TABLE_DEFINITION};",
    )

    def build_mysql_load_action(table: str, where: str) -> Callable[[], object]:
        return build_shell_action(
            f"""{psql_shell} -c "copy (select * from orders {where}) to stdout" | {mysql_shell} --local-infile """
            f"""-e "load data local infile '/dev/stdin' into table {table} character set utf8mb4" """
        )

    build_mysql_load_action("orders", "")()
    stale_rows_sql = (
        "insert into target select id, order_no, customer_id, status, qty + (id % 10 = 0)::int, amount, update_time, note "
        "from orders where id <= 200000 and id % 2 = 0;"
    )
    stale_and_extra_rows_sql = (
        stale_rows_sql + "insert into target select * from orders where id between 200001 and 210000;"
    )
    old_columns, new_columns = (
        ", ".join(f"{table}.{column}" for column in NON_KEY_COLUMNS) for table in ("target", "excluded")
    )
    upsert_command = (
        f"""{mysql_shell} --quick -e "select * from orders where id <= 200000" | {psql_shell} -c "create temp table stage (like target)" """
        f"""-c "copy stage from stdin null 'NULL'" -c "insert into target select * from stage on conflict (id) """
        f"""do update set ({", ".join(NON_KEY_COLUMNS)}) = ({new_columns}) where ({old_columns}) is distinct from ({new_columns})" """
    )
    customers_sql = f"read_csv('{data_directory}/customers.csv')"
    export_regions_sql = (
        f"\\copy (select customer_id, region from customers) to '{data_directory}/regions.csv' csv header"
    )
    return {
        "start-up": fixture.build_file_workload(shell=build_shell_action(f"printf 'id\\n1\\n' > {output_path}")),
        "csv-clean": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(
                f"select * replace (upper(trim(status)) as status), amount * qty as total from {fixture.build_read_csv_sql('orders')} "
                "where status <> 'cancelled'"
            ),
            polars=build_polars_action(
                lambda: (
                    scan_orders()
                    .filter(pl.col("status") != "cancelled")
                    .with_columns(
                        pl.col("status").str.strip_chars().str.to_uppercase(), total=pl.col("amount") * pl.col("qty")
                    )
                )
            ),
        ),
        "csv-aggregate": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(
                f"select region, status, count(*) as orders, sum(amount) as revenue from {fixture.build_read_csv_sql('orders')} "
                f"left join {customers_sql} using (customer_id) group by all order by 1, 2"
            ),
            polars=build_polars_action(
                lambda: (
                    scan_orders()
                    .join(pl.scan_csv(data_directory / "customers.csv"), on="customer_id", how="left")
                    .group_by("region", "status")
                    .agg(orders=pl.len(), revenue=pl.col("amount").sum())
                    .sort("region", "status")
                )
            ),
        ),
        "csv-sort": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(f"from {fixture.build_read_csv_sql('orders')} order by order_no, id"),
            polars=build_polars_action(lambda: scan_orders().sort("order_no", "id")),
        ),
        "json": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(
                "select i.id, i.order_no, i.status from (select unnest(items) i from read_json("
                f"'{data_directory}/orders.json', maximum_object_size=1000000000, "
                "columns={items: 'struct(id bigint, order_no text, status text)[]'}))"
            )
        ),
        # The filter keeps 0.1% of the rows, from every row group, so decoding dominates.
        "parquet-input": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(
                f"from '{data_directory}/orders.parquet' where ends_with(order_no, '000')"
            )
        ),
        "parquet-output": Workload(
            {
                "duckdb": lambda: duckdb.connect().sql(
                    f"copy (from '{data_directory}/orders.parquet') to '{parquet_path}'"
                )
            },
            lambda: str(
                duckdb.execute(
                    "select count(*), sum(hash(file_row_number, id, order_no, customer_id, status, qty, amount, epoch_us(update_time), note)) "
                    f"from read_parquet('{parquet_path}', file_row_number=true)"
                ).fetchall()
            ),
            lambda: parquet_path.unlink(missing_ok=True),
        ),
        "javascript": fixture.build_file_workload(
            duckdb=fixture.build_duckdb_action(
                "select id, if(qty > 5, 'bulk-', 'small-') || upper(status) || '-' || "
                f"substr(order_no, 4, 4) as label from {fixture.build_read_csv_sql('orders-1m')}"
            )
        ),
        "mysql-to-postgres": build_postgres_workload(
            "",
            copy=build_shell_action(
                f"""{mysql_shell} --quick -e "select * from orders" | {psql_shell} -c "copy target from stdin null 'NULL'" """
            ),
        ),
        "postgres-to-mysql": Workload(
            {"load-data": build_mysql_load_action("target", "where id <= 1000000")},
            lambda: run_command(
                *mysql_command, stdin=f"select count(*), sum(crc32(concat_ws('|', {', '.join(COLUMNS)}))) from target;"
            ),
            lambda: run_command(*mysql_command, stdin="truncate target;"),
        ),
        "insert-update": build_postgres_workload(stale_rows_sql, upsert=build_shell_action(upsert_command)),
        "full-compare": build_postgres_workload(
            stale_and_extra_rows_sql,
            upsert=build_shell_action(
                upsert_command + '-c "delete from target t where not exists (select from stage s where s.id = t.id)"'
            ),
        ),
        "database-lookup": fixture.build_file_workload(
            duckdb=lambda: (
                run_psql(export_regions_sql),
                fixture.build_duckdb_action(
                    f"select id, region from {fixture.build_read_csv_sql('orders-1m')} left join '{data_directory}/regions.csv' using (customer_id) order by id"
                )(),
            )
        ),
    }


def build_suite(fixture: Fixture) -> Suite:
    workloads = build_workloads(fixture).items()
    return {name: (BENCH_DIRECTORY / f"workloads/{name}.ktr", workload) for name, workload in workloads}


if __name__ == "__main__":
    sys.exit(run_suite(__doc__, build_suite))
