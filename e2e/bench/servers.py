"""Accesses the database servers that scripts/with-databases.sh starts, through their command-line clients, and starts an S3 server."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DATABASE = "samovar_bench"


def run_command(*command: str, stdin: str | None = None) -> str:
    process = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
    if process.returncode:
        raise RuntimeError(f"{command[0]}: {process.stderr.strip()}")
    return process.stdout


def get_endpoint(database_kind: str) -> list[str]:
    """Returns the server's user, host and port."""
    return re.split("[@:]", os.environ[f"SAMOVAR_TEST_{database_kind.upper()}"])


def build_client_command(database_kind: str, database: str = "") -> list[str]:
    user, host, port = get_endpoint(database_kind)
    if database_kind == "postgres":
        connection_string = f"host={host} port={port} user={user} dbname={database or 'postgres'} client_encoding=UTF8"
        return ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", connection_string]
    connection_options = ["-h", host, "-P", port, "-u", user]
    return [
        "mariadb",
        "--no-defaults",
        "-BN",
        "--default-character-set=utf8mb4",
        *connection_options,
        *filter(None, [database]),
    ]


def recreate_database(database_kind: str) -> dict[str, str]:
    """Creates an empty database, and returns the Kettle variables that the workloads use to connect to it."""
    run_command(
        *build_client_command(database_kind), stdin=f"drop database if exists {DATABASE}; create database {DATABASE};"
    )
    prefix = "PG" if database_kind == "postgres" else "MYSQL"
    values = zip(("USER", "HOST", "PORT", "DATABASE"), (*get_endpoint(database_kind), DATABASE), strict=True)
    return {f"{prefix}_{name}": value for name, value in values}


@contextmanager
def serve_s3() -> Iterator[dict[str, str]]:
    """Starts an S3 server with the bucket `bucket`, and yields the Kettle variables that select it."""
    command = [sys.executable, str(Path(__file__).resolve().parents[1] / "servers/s3_server.py")]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, encoding="utf-8") as process,
    ):
        try:
            assert process.stdout
            endpoint = f"http://127.0.0.1:{int(process.stdout.readline())}"
            yield {"vfs.s3.endpoint": endpoint, "vfs.s3.accessKey": "ana", "vfs.s3.secretKey": "s3cret"}
        finally:
            process.kill()
