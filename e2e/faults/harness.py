"""Fixtures for the regression tests of bugs that users encountered.

    SAMOVAR_BIN=target/debug/samovar python3 -m unittest discover -s e2e/faults [-k PATTERN]

Every server and mock listens on loopback and is started by the tests. A test is skipped if a program is missing.
"mysql" databases run on MariaDB. The trigger tests need Oracle's mysqld, on PATH or named by MYSQLD_BIN:

    micromamba create -y -p DIRECTORY -c conda-forge mysql-server    # MYSQLD_BIN=DIRECTORY/bin/mysqld
"""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
import unittest
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Settings = dict[str, Any]
LOOPBACK = "127.0.0.1"
RUN_TIMEOUT_SECONDS = 60
DATABASE_SCRIPT = Path(__file__).resolve().parents[2] / "scripts/with-databases.sh"
SERVER_USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL and PgBouncer refuse to run as root


def render_xml(tag: str, value: object) -> str:
    """Renders a list as repeated `tag` elements, a mapping as child elements, and a bool as Y or N."""
    if isinstance(value, list):
        return "".join(render_xml(tag, item) for item in value)
    if isinstance(value, Mapping):
        return f"<{tag}>{''.join(render_xml(key, item) for key, item in value.items())}</{tag}>"
    return f"<{tag}>{'NY'[value] if isinstance(value, bool) else escape(str(value))}</{tag}>"


def build_step(step_type: str, **settings: object) -> Settings:
    """Builds a step or job entry. `source` names its predecessor, which defaults to the previous one in the file."""
    return {"type": step_type} | settings


def build_grid(layout: str, rows: Iterable[Iterable[object]]) -> Settings:
    """Builds a Data grid. `layout` is a space-separated list of `name:Type` items."""
    fields = [dict(zip(("name", "type"), item.split(":")), length=-1, precision=-1) for item in layout.split()]
    return build_step("DataGrid", fields={"field": fields}, data={"line": [{"item": list(row)} for row in rows]})


def build_id_grid(ids: Iterable[int]) -> Settings:
    return build_grid("id:Integer", [[row_id] for row_id in ids])


def build_delay(milliseconds: object) -> Settings:
    return build_step("Delay", timeout=milliseconds, scaletime="milliseconds")


def build_table_input(sql: str) -> Settings:
    return build_step("TableInput", connection="db", sql=sql, limit=0)


def build_table_output(table: str, **settings: object) -> Settings:
    return build_step("TableOutput", connection="db", table=table, commit=1000, use_batch=True) | settings


def build_execute_sql(sql: str, **settings: object) -> Settings:
    return build_step("ExecSQL", connection="db", sql=sql, replace_variables=True) | settings


def build_http_client(url: str, **settings: object) -> Settings:
    return build_step("HTTP", url=url, encoding="UTF-8", result={"name": "body", "code": "status"}) | settings


def build_text_output(**file_settings: object) -> Settings:
    """Builds a Text file output that writes out.txt in the transformation's directory, with no header."""
    file = {"name": "${Internal.Entry.Current.Directory}/out", "extention": "txt"} | file_settings
    return build_step("TextFileOutput", separator=",", header=False, format="UNIX", encoding="UTF-8", file=file)


def link_nodes(nodes: Iterable[Settings]) -> tuple[list[Settings], list[Settings]]:
    """Assigns a default name to each step or entry, and returns them with the hops from their predecessors."""
    named_nodes: list[Settings] = []
    hops: list[Settings] = []
    for index, node in enumerate(nodes):
        node = {"name": f"step{index}"} | node
        source = node.pop("source", named_nodes[-1]["name"] if named_nodes else None)
        if source:
            hops.append({"from": source, "to": node["name"], "enabled": True})
        named_nodes.append(node)
    return named_nodes, hops


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def poll_until(predicate: Callable[[], object], timeout_seconds: float) -> bool:
    """Returns whether `predicate` became true within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not predicate():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


def wait_until(predicate: Callable[[], object], condition: str, timeout_seconds: float = 20) -> None:
    """Waits for a precondition. A timeout is reported as a fixture error, not as a test failure."""
    if not poll_until(predicate, timeout_seconds):
        raise TimeoutError(f"precondition not met within {timeout_seconds} s: {condition}")


def require_programs(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not on PATH")


def run_command(*command: str, stdin: str | None = None) -> str:
    process = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", check=False)
    if process.returncode:
        raise RuntimeError(f"{command[0]}: {process.stderr.strip()}")
    return process.stdout


class DatabaseServers:
    """Private servers, each started when a test first needs it. Tests may suspend or reconfigure them."""

    database = "faults"

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.stack = stack
        self.ports: dict[str, int] = {}

    def build_client_command(self, kind: str, database: str = "") -> list[str]:
        port = str(self.ports[kind])
        if kind == "postgres":
            options = ["-XAtq", "-v", "ON_ERROR_STOP=1", "-d", f"dbname={database or 'postgres'} client_encoding=UTF8"]
            return ["psql", *options, "-h", LOOPBACK, "-p", port, "-U", "etl"]
        options = ["--no-defaults", "-BN", "--default-character-set=utf8mb4", "--binary-as-hex"]
        return ["mariadb", *options, "-h", LOOPBACK, "-P", port, "-u", "root", *([database] if database else [])]

    def recreate_database(self, kind: str, script: str) -> None:
        if kind not in self.ports:
            self.start_server(kind)
        force = " with (force)" if kind == "postgres" else ""
        reset = f"drop database if exists {self.database}{force}; create database {self.database};"
        run_command(*self.build_client_command(kind), stdin=reset)
        run_command(*self.build_client_command(kind, self.database), stdin=script)

    def start_server(self, kind: str) -> None:
        if kind == "oracle_mysql":
            self.start_oracle_mysql()
            return
        # The script starts only the server whose variable is empty, and stops it when standard input closes.
        variable = f"SAMOVAR_TEST_{kind.upper()}"
        unused = {"SAMOVAR_TEST_POSTGRES": "unused", "SAMOVAR_TEST_MYSQL": "unused"}
        command = [str(DATABASE_SCRIPT), "sh", "-c", f"printenv {variable} && cat"]
        environment = os.environ | unused | {variable: ""}
        script = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.stack.enter_context(script)
        assert script.stdout
        self.ports[kind] = int(script.stdout.readline().rpartition(":")[2])

    def start_oracle_mysql(self) -> None:
        require_programs("mariadb")
        mysqld = shutil.which(os.environ.get("MYSQLD_BIN", "mysqld"))
        if not mysqld or "MariaDB" in run_command(mysqld, "--version"):
            raise unittest.SkipTest("Oracle's mysqld is not on PATH or named by MYSQLD_BIN")
        directory = self.stack.enter_context(tempfile.TemporaryDirectory())
        if SERVER_USER:
            shutil.chown(directory, SERVER_USER)
        command = [os.path.abspath(mysqld), "--no-defaults", f"--datadir={directory}/data", "--skip-log-bin"]
        options: Settings = {
            "user": SERVER_USER,
            "cwd": directory,
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        subprocess.run([*command, "--initialize-insecure"], check=True, **options)
        self.ports["oracle_mysql"] = port = find_free_port()
        server = subprocess.Popen(
            [
                *command,
                f"--port={port}",
                f"--bind-address={LOOPBACK}",
                f"--socket={directory}/mysql.sock",
                "--loose-mysqlx=OFF",
            ],
            **options,
        )
        self.stack.callback(server.wait)
        self.stack.callback(server.kill)
        wait_until(lambda: is_listening(port), f"mysqld listens on port {port}", timeout_seconds=60)


_shared_servers = DatabaseServers(contextlib.ExitStack())
atexit.register(_shared_servers.stack.close)


@dataclass
class Database:
    """A database on a private server. `kind` is "postgres", "mysql" (MariaDB) or "oracle_mysql"."""

    servers: DatabaseServers
    kind: str

    @property
    def name(self) -> str:
        return self.servers.database

    @property
    def port(self) -> int:
        return self.servers.ports[self.kind]

    def query_lines(self, sql: str) -> list[str]:
        """Runs `sql` with the vendor's client, and returns one line for each row."""
        return run_command(*self.servers.build_client_command(self.kind, self.name), stdin=sql).splitlines()

    def query_value(self, sql: str) -> str:
        (line,) = self.query_lines(sql)
        return line

    def build_connection(self, connect_sql: str = "", options: Settings | None = None, **settings: object) -> Settings:
        """Builds the connection named "db". `options` are JDBC driver options."""
        type_code, user = ("POSTGRESQL", "etl") if self.kind == "postgres" else ("MYSQL", "root")
        attributes = {f"EXTRA_OPTION_{type_code}.{name}": value for name, value in (options or {}).items()}
        attributes["SQL_CONNECT"] = connect_sql
        return {
            "name": "db",
            "type": type_code,
            "access": "Native",
            "server": LOOPBACK,
            "port": self.port,
            "database": self.name,
            "username": user,
            "attributes": {"attribute": [{"code": code, "attribute": value} for code, value in attributes.items()]},
        } | settings


@dataclass
class RunResult:
    exit_code: int
    log: str
    recording: Settings

    def get_rows(self, step_name: str = "result") -> list[list[object]] | None:
        """Returns the output rows of a step, or None if the run failed."""
        rows: list[list[object]] | None = self.recording.get("steps", {}).get(step_name, {}).get("rows")
        return rows


@dataclass
class HttpRequest:
    path: str
    headers: dict[str, str]  # names in lower case
    index: int  # the number of earlier requests on the same connection


def build_http_response(body: bytes = b"", *headers: str, status: str = "200 OK") -> bytes:
    return "\r\n".join([f"HTTP/1.1 {status}", *headers, f"Content-Length: {len(body)}", "", ""]).encode() + body


class FaultTestCase(unittest.TestCase):
    """Creates a temporary directory for each test, which is also its KETTLE_HOME and working directory."""

    def setUp(self) -> None:
        binary = shutil.which(os.environ.get("SAMOVAR_BIN", ""))
        if not binary:
            raise RuntimeError("SAMOVAR_BIN must name the samovar executable")
        self.binary = os.path.abspath(binary)
        self.exit_stack = contextlib.ExitStack()
        self.addCleanup(self.exit_stack.close)
        self.directory = Path(self.exit_stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        (self.directory / ".kettle").mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.directory),
            "KETTLE_HOME": str(self.directory),
            # The history would otherwise be among the files that the tests inspect.
            "SAMOVAR_DATA_DIR": self.exit_stack.enter_context(tempfile.TemporaryDirectory()),
            "TZ": "UTC",
            "LC_ALL": "C.UTF-8",
        }

    # Documents

    def write_transformation(self, *steps: Settings, connection: Settings | None = None) -> Path:
        """Writes case.ktr. A step with several outgoing hops copies its rows to all of them."""
        nodes, hops = link_nodes(steps)
        document = {
            "info": {"name": "case"},
            "connection": [connection] if connection else [],
            "order": {"hop": hops},
            "step": [node | {"distribute": False, "copies": 1, "GUI": {"draw": True}} for node in nodes],
        }
        path = self.directory / "case.ktr"
        path.write_text(render_xml("transformation", document), encoding="utf-8")
        return path

    def write_job(self, *entries: Settings) -> Path:
        """Writes case.kjb, with a START entry before `entries`."""
        nodes, hops = link_nodes([build_step("SPECIAL", name="START", start=True), *entries])
        document = {
            "name": "case",
            "entries": {"entry": [node | {"draw": True, "nr": 0} for node in nodes]},
            "hops": {"hop": [hop | {"from_nr": 0, "to_nr": 0, "unconditional": True} for hop in hops]},
        }
        path = self.directory / "case.kjb"
        path.write_text(render_xml("job", document), encoding="utf-8")
        return path

    # Processes

    def start_process(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        """Starts a background process, which is killed at the end of the test."""
        process = subprocess.Popen(
            [str(argument) for argument in command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **options,
        )
        self.exit_stack.callback(process.wait)
        self.exit_stack.callback(process.kill)
        return process

    def start_samovar(self, *arguments: object) -> subprocess.Popen[bytes]:
        return self.start_process(self.binary, *arguments, cwd=self.directory, env=self.environment)

    def run_samovar(self, *arguments: object) -> RunResult:
        process = subprocess.run(
            [self.binary, *map(str, arguments)],
            cwd=self.directory,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=RUN_TIMEOUT_SECONDS,
            check=False,
        )
        self.assertNotIn("panicked at", process.stdout)
        return RunResult(process.returncode, process.stdout.replace(str(self.directory), "."), {})

    def run_file(self, path: Path, *arguments: str) -> RunResult:
        record_path = self.directory / "record.json"
        record_path.unlink(missing_ok=True)
        result = self.run_samovar("run", path, "--record", record_path, *arguments)
        if record_path.exists():
            result.recording = json.loads(record_path.read_bytes())
        return result

    def run_steps(self, *steps: Settings, connection: Settings | None = None) -> RunResult:
        """Runs a transformation whose last step is named "result"."""
        return self.run_file(
            self.write_transformation(*steps[:-1], steps[-1] | {"name": "result"}, connection=connection)
        )

    # Servers

    def create_database(self, kind: str, setup_sql: str = "", dedicated_server: bool = False) -> Database:
        """Creates an empty database and runs `setup_sql`. Use `dedicated_server` to reconfigure the server."""
        servers = DatabaseServers(self.exit_stack) if dedicated_server else _shared_servers
        servers.recreate_database(kind, setup_sql)
        return Database(servers, kind)

    def start_pgbouncer(self, database: Database) -> int:
        """Starts PgBouncer in transaction pooling mode in front of `database`, and returns its port."""
        require_programs("pgbouncer")
        config_directory = Path(self.exit_stack.enter_context(tempfile.TemporaryDirectory()))
        config_directory.chmod(0o755)
        port = find_free_port()
        config_path = config_directory / "pgbouncer.ini"
        config_path.write_text(
            f"[databases]\n{database.name} = host={LOOPBACK} port={database.port} user=etl\n"
            f"[pgbouncer]\nlisten_addr = {LOOPBACK}\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nignore_startup_parameters = extra_float_digits\n"
        )
        config_path.chmod(0o644)
        self.start_process("pgbouncer", config_path, user=SERVER_USER, cwd=config_directory)
        wait_until(lambda: is_listening(port), f"PgBouncer listens on port {port}")
        return port

    def start_tcp_mock(self, handle_connection: Callable[[socketserver.StreamRequestHandler], None]) -> int:
        """Calls `handle_connection` in a new thread for each connection, and returns the port."""

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(ConnectionError):
                    handle_connection(self)

        server = self.exit_stack.enter_context(socketserver.ThreadingTCPServer((LOOPBACK, 0), Handler))
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.exit_stack.callback(server.shutdown)
        return server.server_address[1]

    def start_http_mock(self, respond: Callable[[HttpRequest], bytes | None]) -> str:
        """Serves GET requests with keep-alive, and returns the URL. A response of None closes the connection."""

        def handle_connection(stream: socketserver.StreamRequestHandler) -> None:
            for index, request_line in enumerate(stream.rfile):
                header_lines = iter(lambda: stream.rfile.readline().decode().strip(), "")
                headers = {name.lower(): value.strip() for name, value in (line.split(":", 1) for line in header_lines)}
                response = respond(HttpRequest(request_line.decode().split()[1], headers, index))
                if response is None:
                    return
                stream.wfile.write(response)

        return f"http://{LOOPBACK}:{self.start_tcp_mock(handle_connection)}/"

    def start_smtp_mock(self, greeting: bytes = b"ready", supports_ehlo: bool = True) -> tuple[int, list[bytes]]:
        """Returns the port, and a list to which each accepted message is appended."""
        messages: list[bytes] = []
        replies = dict.fromkeys([b"HELO", b"MAIL", b"RCPT", b"DATA", b"RSET", b"NOOP"], b"250 ok") | {
            b"QUIT": b"221 bye"
        }
        if supports_ehlo:
            replies[b"EHLO"] = b"250 localhost"

        def handle_connection(stream: socketserver.StreamRequestHandler) -> None:
            stream.wfile.write(b"220 localhost " + greeting + b"\r\n")
            for line in stream.rfile:
                command = line[:4].upper()
                if command == b"DATA":
                    stream.wfile.write(b"354 end with <CRLF>.<CRLF>\r\n")
                    messages.append(b"".join(iter(lambda: stream.rfile.readline() or b".\r\n", b".\r\n")))
                stream.wfile.write(replies.get(command, b"502 command not implemented") + b"\r\n")

        return self.start_tcp_mock(handle_connection), messages

    # Assertions

    def assert_succeeded(self, result: RunResult) -> None:
        self.assertEqual(result.exit_code, 0, f"the run failed:\n{result.log}")

    def assert_rows(self, result: RunResult, expected_rows: list[list[object]]) -> None:
        self.assert_succeeded(result)
        self.assertEqual(result.get_rows(), expected_rows)

    def assert_failed(self, result: RunResult, error_pattern: str) -> None:
        """Asserts that the run failed with a log that matches `error_pattern`, ignoring case."""
        self.assertNotEqual(result.exit_code, 0, f"the run succeeded:\n{result.log}")
        self.assertRegex(result.log, f"(?i){error_pattern}")

    def assert_equal_or_failed(self, result: RunResult, actual: object, expected: object, error_pattern: str) -> None:
        """Accepts either the correct value, or a failed run whose log matches `error_pattern`."""
        if result.exit_code == 0:
            self.assertEqual(actual, expected, "the run succeeded with an incorrect value")
        else:
            self.assert_failed(result, error_pattern)
