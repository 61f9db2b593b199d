"""Generates the input of the Parquet, Access, DBF, RSS and MongoDB cases from rows.csv."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from pymongo import MongoClient
from table_files import write_dbf, write_mdb

# The row limit of the inputs that Python writes row by row.
STORE_ROW_COUNT = 100_000
MONGODB_PASSWORD = "bench-password"


@contextmanager
def start_mongodb(directory: str) -> Iterator[dict[str, str]]:
    """Yields the Kettle variables that the cases use to connect."""
    command = [sys.executable, str(Path(__file__).resolve().parents[1] / "servers/mongodb_server.py"), MONGODB_PASSWORD]
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield {"MONGODB_PORT": process.stdout.readline().strip(), "MONGODB_PASSWORD": MONGODB_PASSWORD}
        finally:
            process.kill()


def generate_store_data(data_directory: Path, row_count: int, variables: dict[str, str]) -> None:
    source = f"'{data_directory}/rows.csv'"
    duckdb.sql(f"copy (from {source}) to '{data_directory}/rows.parquet'")
    if row_count > STORE_ROW_COUNT:
        return
    rows = duckdb.execute(f"select id, code, amount from {source}").fetchall()
    columns = {"id": "long", "code": "text", "amount": "double"}
    write_mdb(data_directory / "rows.mdb", "rows", columns, rows)
    write_dbf(data_directory / "rows.dbf", [("id", "N", 9, 0), ("code", "C", 12, 0), ("amount", "N", 9, 2)], rows)
    items = "".join(f"<item><guid>{row_id}</guid><title>{code}</title></item>" for row_id, code, _ in rows)
    (data_directory / "rows.rss").write_text(f'<rss version="2.0"><channel>{items}</channel></rss>')
    port = int(variables["MONGODB_PORT"])
    with MongoClient[dict[str, object]]("127.0.0.1", port, username="ana", password=MONGODB_PASSWORD) as client:
        client.bench[f"rows{row_count}"].insert_many(dict(zip(columns, row, strict=True)) for row in rows)
