"""Regressions in the PostgreSQL, MySQL and SQLite support."""

import os
import shutil
import signal
import sqlite3
import zoneinfo
from pathlib import Path

from harness import (
    LOOPBACK,
    SERVER_USER,
    Database,
    FaultTestCase,
    build_delay,
    build_execute_sql,
    build_grid,
    build_http_client,
    build_http_response,
    build_id_grid,
    build_step,
    build_table_input,
    build_table_output,
    poll_until,
    require_programs,
    run_command,
    wait_until,
)


class MySqlTest(FaultTestCase):
    def check_text_is_stored(self, connect_sql: str, text: str) -> None:
        database = self.create_database("mysql", "create table target (note varchar(20))")
        result = self.run_steps(
            build_grid("note:String", [[text]]),
            build_table_output("target"),
            connection=database.build_connection(connect_sql),
        )
        self.assert_equal_or_failed(
            result,
            database.query_lines("select note from target"),
            [text],
            "SET NAMES|character.set|charset|encoding|incorrect string",
        )

    def test_set_names_utf8_preserves_emoji(self):
        """An emoji is stored intact or rejected, never replaced by "?" (MySQL manual: strict SQL mode)."""
        self.check_text_is_stored("SET NAMES utf8", "a😀b")

    def test_set_names_gbk_preserves_characters_outside_gbk(self):
        """Characters outside GBK are stored intact or rejected, never replaced by "?" (MySQL manual: strict SQL mode)."""
        self.check_text_is_stored("SET NAMES gbk", "中ß한")

    def test_query_with_decimal_column_runs_once(self):
        """Table input calls a function once, because JDBC's executeQuery runs the query once."""
        database = self.create_database(
            "mysql",
            """
            create table calls (id int auto_increment primary key);
            delimiter //
            create function nextv() returns int begin insert into calls values (); return last_insert_id(); end//""",
        )
        result = self.run_steps(
            build_table_input("select nextv() as id, 1.5 as amount"), connection=database.build_connection()
        )
        self.assert_succeeded(result)
        self.assertEqual(database.query_value("select count(*) from calls"), "1", "number of nextv() calls")

    def upsert_without_trigger_privilege(self, setup_sql: str, codes: list[str]) -> Database:
        # MariaDB lists a table's triggers to any user who can write it. MySQL requires the TRIGGER privilege.
        database = self.create_database(
            "oracle_mysql", f"create table target (code varchar(20), amount int); {setup_sql}"
        )
        database.query_lines(
            "drop user if exists writer; create user writer;"
            f"grant select, insert, update on {database.name}.* to writer"
        )
        lookup = {
            "table": "target",
            "key": {"name": "code", "field": "code", "condition": "="},
            "value": [
                {"name": "code", "rename": "code", "update": False},
                {"name": "amount", "rename": "amount", "update": True},
            ],
        }
        self.assert_succeeded(
            self.run_steps(
                build_grid("code:String amount:Integer", [[code, index] for index, code in enumerate(codes)]),
                build_step("InsertUpdate", connection="db", commit=1000, lookup=lookup),
                connection=database.build_connection(username="writer"),
            )
        )
        return database

    def test_hidden_trigger_creates_no_duplicate_row(self):
        """A lookup finds the key that a trigger normalised in an earlier row (Kettle: one statement per row)."""
        database = self.upsert_without_trigger_privilege(
            "create trigger normalise before insert on target for each row set new.code = replace(new.code, '-', '')",
            ["a-1", "a1", *(f"b{index}" for index in range(60))],
        )
        self.assertEqual(database.query_lines("select amount from target where code = 'a1'"), ["1"])

    def test_hidden_trigger_fires_in_row_order(self):
        """Triggers fire in input order when updates and inserts alternate (Kettle: one statement per row)."""
        codes = [f"c{index}" for index in range(60)]
        existing_rows = ", ".join(f"('{code}', -1)" for code in codes[::2])
        database = self.upsert_without_trigger_privilege(
            f"""
            insert into target values {existing_rows};
            create table history (id int auto_increment primary key, code varchar(20));
            create trigger on_insert after insert on target for each row insert into history (code) values (new.code);
            create trigger on_update after update on target for each row insert into history (code) values (new.code);
            """,
            codes,
        )
        self.assertEqual(database.query_lines("select code from history order by id"), codes)

    def test_negative_time_keeps_its_sign(self):
        """TIME -01:30 is 90 minutes before the epoch (MySQL manual: TIME is signed) or an error (Connector/J)."""
        result = self.run_steps(
            build_table_input("select timediff('10:00:00', '11:30:00') as duration"),
            connection=self.create_database("mysql").build_connection(),
        )
        self.assert_equal_or_failed(result, result.get_rows(), [["1969-12-31T22:30:00.000"]], "-01:30|negative")

    def test_function_calls_stop_at_unreadable_result(self):
        """No call is committed after row 10, whose result is not an Integer (Kettle: DBProc stops at that row)."""
        database = self.create_database(
            "mysql",
            """
            create table calls (id int);
            delimiter //
            create function log_call(id int) returns text begin insert into calls values (id); return if(id = 10, 'abc', id); end//""",
        )
        call = build_step(
            "DBProc",
            connection="db",
            procedure="log_call",
            auto_commit=True,
            lookup={"arg": {"name": "id", "direction": "IN", "type": "Integer"}},
            result={"name": "value", "type": "Integer"},
        )
        self.assert_failed(
            self.run_steps(build_id_grid(range(1, 41)), call, connection=database.build_connection()), "abc"
        )
        self.assertIn(database.query_value("select max(id) from calls"), ["9", "10"], "last committed call")

    def test_double_dash_without_space_is_not_a_comment(self):
        """`1--1` is 2 and the WHERE clause after it applies (MySQL manual: "'--' as the Start of a Comment")."""
        # Kettle's SqlScriptParser has this bug too, so rule 2 of DESIGN.md applies.
        database = self.create_database("mysql", "create table target select seq as id, 0 as amount from seq_1_to_2")
        path = self.write_transformation(
            build_execute_sql("update target set amount = 1-${N} where id = 1"), connection=database.build_connection()
        )
        result = self.run_file(path, "--param", "N=-1")
        amounts = database.query_lines("select amount from target order by id")
        self.assert_equal_or_failed(result, amounts, ["2", "0"], "comment")

    def test_jdbc_call_escape_is_translated(self):
        """`{call ...}` runs the procedure (JDBC specification: escape syntax, which Connector/J translates)."""
        database = self.create_database(
            "mysql", "create table target (id int); create procedure add_row(id int) insert into target values (id)"
        )
        self.assert_succeeded(
            self.run_steps(build_execute_sql("{call add_row(7)}"), connection=database.build_connection())
        )
        self.assertEqual(database.query_lines("select id from target"), ["7"])

    def test_backslash_does_not_double_packet_size(self):
        """Text of 60% of max_allowed_packet with one backslash is stored (Connector/J escapes only that byte)."""
        database = self.create_database("mysql", "create table target (note longtext)")
        query = "select concat(repeat('x', @@max_allowed_packet * 0.6), char(92 using utf8mb4)) as note"
        self.assert_succeeded(
            self.run_steps(
                build_table_input(query), build_table_output("target"), connection=database.build_connection()
            )
        )
        self.assertEqual(database.query_value(f"select count(*) from target where note = ({query})"), "1")

    def test_server_timezone_option_converts_datetime(self):
        """08:00 with serverTimezone=Asia/Shanghai is 00:00 in a UTC process (Connector/J), or the option is refused."""
        # Connector/J 8 converts by default, and 5.1 only with useLegacyDatetimeCode=false.
        options = {"serverTimezone": "Asia/Shanghai", "useLegacyDatetimeCode": "false"}
        result = self.run_steps(
            build_table_input("select cast('2024-01-02 08:00:00' as datetime) as created"),
            connection=self.create_database("mysql").build_connection(options=options),
        )
        self.assert_equal_or_failed(result, result.get_rows(), [["2024-01-02T00:00:00.000"]], "serverTimezone")

    def test_socket_timeout_option_ends_blocked_read(self):
        """The run fails soon after socketTimeout expires on a suspended server (Connector/J: socketTimeout)."""
        database = self.create_database("mysql")
        server_pid = int(Path(database.query_value("select @@pid_file")).read_text())
        process = self.start_samovar(
            "run",
            self.write_transformation(
                build_table_input("select sleep(30) as slept"),
                connection=database.build_connection(options={"socketTimeout": 2000}),
            ),
        )
        wait_until(
            lambda: database.query_lines("select 1 from information_schema.processlist where state = 'User sleep'"),
            "the query is running",
        )
        self.addCleanup(os.kill, server_pid, signal.SIGCONT)
        os.kill(server_pid, signal.SIGSTOP)
        self.assertTrue(
            poll_until(lambda: process.poll() is not None, 8), "still running after 8 s with socketTimeout=2000"
        )
        self.assertEqual(process.returncode, 1)


class PostgresTest(FaultTestCase):
    def test_stop_behind_pgbouncer_cancels_only_the_runs_query(self):
        """A stop cancels the run's query and no other client's (PostgreSQL protocol: CancelRequest, as in pgJDBC)."""
        database = self.create_database("postgres")
        port = self.start_pgbouncer(database)
        sleep_query = "select pg_sleep(61)"
        other_query = "select pg_sleep(62)"

        def list_active_queries() -> list[str]:
            return database.query_lines("select rtrim(query, ';') from pg_stat_activity where wait_event = 'PgSleep'")

        def start_other_client(_request) -> bytes:
            # The run has connected and is idle, so PgBouncer assigns its backend to this client.
            self.start_process("psql", "-X", "-h", LOOPBACK, "-p", port, "-U", "etl", "-c", other_query, database.name)
            wait_until(lambda: other_query in list_active_queries(), "the other client's query is running")
            return build_http_response()

        process = self.start_samovar(
            "run",
            self.write_transformation(
                build_id_grid([1]),
                build_http_client(self.start_http_mock(start_other_client)),
                build_execute_sql(sleep_query, execute_each_row=True),
                connection=database.build_connection(port=port),
            ),
        )
        wait_until(lambda: sleep_query in list_active_queries(), "the run's query is running")
        process.terminate()
        process.wait(20)
        poll_until(lambda: len(list_active_queries()) < 2, 3)
        self.assertEqual(list_active_queries(), [other_query])

    def check_utc_offset_is_8_hours(self, tz_variable: str) -> None:
        self.environment["TZ"] = tz_variable
        result = self.run_steps(
            build_table_input("select extract(timezone_hour from now())::int as hours"),
            connection=self.create_database("postgres").build_connection(),
        )
        self.assert_rows(result, [[8]])

    def test_connects_with_posix_time_zone(self):
        """With TZ=CST-8 the connection opens with offset UTC+8 (POSIX TZ; Java and pgJDBC use GMT+08:00)."""
        self.check_utc_offset_is_8_hours("CST-8")

    def test_connects_with_copied_zone_file(self):
        """With TZ naming a copy of Asia/Shanghai the connection opens with offset UTC+8 (tzset(3); Java uses GMT+08:00)."""
        zone_files = [path for root in zoneinfo.TZPATH if (path := Path(root, "Asia/Shanghai")).exists()]
        if not zone_files:
            self.skipTest("tzdata is not installed")
        self.check_utc_offset_is_8_hours(str(shutil.copyfile(zone_files[0], self.directory / "localtime")))

    def check_default_ssl_mode_connects(self, hba_type: str, x509_version: int) -> None:
        require_programs("openssl")
        database = self.create_database("postgres", dedicated_server=True)
        data_directory = Path(database.query_value("show data_directory"))
        key = str(data_directory / "server.key")
        certificate = str(data_directory / "server.crt")
        # An empty configuration adds no extensions. OpenSSL 3.2 and later also need -x509v1 for version 1.
        version_flags = (
            ["-addext", "subjectAltName=DNS:localhost"]
            if x509_version == 3
            else (["-x509v1"] if run_command("openssl", "version").split()[1] >= "3.2" else [])
        )
        run_command(
            "openssl",
            "req",
            "-x509",
            "-config",
            os.devnull,
            "-newkey",
            "rsa:2048",
            "-nodes",
            "-subj",
            "/CN=localhost",
            "-keyout",
            key,
            "-out",
            certificate,
            *version_flags,
        )
        if f"Version: {x509_version} " not in run_command("openssl", "x509", "-in", certificate, "-text"):
            self.skipTest(f"openssl did not create an X.509 version {x509_version} certificate")
        if SERVER_USER:
            for path in (key, certificate):
                shutil.chown(path, SERVER_USER)
        (data_directory / "pg_hba.conf").write_text(f"{hba_type} all all {LOOPBACK}/32 trust\n")
        database.query_lines("alter system set ssl = on; select pg_reload_conf();")
        wait_until(lambda: database.query_value("show ssl") == "on", "PostgreSQL has reloaded its configuration")
        self.assert_rows(
            self.run_steps(build_table_input("select 1 as id"), connection=database.build_connection()), [[1]]
        )

    def test_default_ssl_mode_falls_back_for_hostnossl(self):
        """The default mode retries without TLS when pg_hba.conf has only hostnossl (libpq and pgJDBC: sslmode=prefer)."""
        self.check_default_ssl_mode_connects("hostnossl", x509_version=3)

    def test_default_ssl_mode_accepts_x509_v1_certificate(self):
        """The default mode connects to a server with an X.509 v1 certificate (libpq and pgJDBC: sslmode=prefer)."""
        self.check_default_ssl_mode_connects("host", x509_version=1)

    def test_jdbc_date_escape_is_translated(self):
        """`{d '2024-01-02'}` is a date literal (JDBC specification: escape syntax, which pgJDBC translates)."""
        result = self.run_steps(
            build_table_input("select {d '2024-01-02'} as created"),
            connection=self.create_database("postgres").build_connection(),
        )
        self.assert_rows(result, [["2024-01-02T00:00:00.000"]])

    def test_table_output_ignores_unwritten_multirange_column(self):
        """A multirange column that the step does not write has no effect (Kettle: INSERT lists only the step's fields)."""
        database = self.create_database("postgres", "create table target (id int, periods int4multirange)")
        self.assert_succeeded(
            self.run_steps(build_id_grid([1]), build_table_output("target"), connection=database.build_connection())
        )
        self.assertEqual(database.query_lines("select id from target"), ["1"])

    def test_statement_timeout_applies_to_each_row(self):
        """100 inserts of 20 ms each succeed under statement_timeout=1s (Kettle and pgJDBC: one INSERT per row)."""
        database = self.create_database(
            "postgres", "create table target (id int, delay text default pg_sleep(0.02)::text)"
        )
        self.assert_succeeded(
            self.run_steps(
                build_id_grid(range(100)),
                build_table_output("target"),
                connection=database.build_connection("SET statement_timeout = '1s'"),
            )
        )
        self.assertEqual(database.query_value("select count(*) from target"), "100")

    def preview_query(self, database: Database, sql: str) -> None:
        """Previews `sql`. The result is ignored, because refusing the query is correct too."""
        path = self.write_transformation(
            build_table_input(sql) | {"name": "result"}, connection=database.build_connection()
        )
        self.run_samovar("preview", path, "result")

    def test_preview_does_not_write_through_dblink(self):
        """A preview of dblink_exec inserts no row (DESIGN.md: "A preview writes nothing")."""
        database = self.create_database("postgres", "create table target (id int)")
        if not database.query_lines("select 1 from pg_available_extensions where name = 'dblink'"):
            self.skipTest("the dblink extension is not installed")
        database.query_lines("create extension dblink")
        self.preview_query(
            database,
            f"select dblink_exec('host={LOOPBACK} port={database.port} user=etl "
            f"dbname={database.name}', 'insert into target values (1)')",
        )
        self.assertEqual(database.query_lines("select id from target"), [])

    def test_preview_does_not_write_through_lo_export(self):
        """A preview of lo_export creates no file (DESIGN.md: "A preview writes nothing")."""
        database = self.create_database("postgres", "select lo_from_bytea(50000, 'content')")
        export_path = Path(database.query_value("show data_directory")).parent / "export.bin"
        self.preview_query(database, f"select lo_export(50000, '{export_path}')")
        self.assertFalse(export_path.exists(), "the preview created export.bin")


class SqliteTest(FaultTestCase):
    def test_commit_excludes_rows_of_other_steps(self):
        """A failed step's uncommitted rows are rolled back although another step commits (Kettle: one transaction per step)."""
        database = sqlite3.connect(self.directory / "db.sqlite")
        self.addCleanup(database.close)
        database.executescript("create table target (id int primary key); create table copied (id int)")
        connection = {
            "name": "db",
            "type": "SQLITE",
            "access": "Native",
            "database": self.directory / "db.sqlite",
            "port": -1,
        }
        result = self.run_steps(
            build_id_grid([1, 2, 1]),
            build_delay(300),
            build_table_output("target", use_batch=False),
            build_table_output("copied", commit=1),
            connection=connection,
        )
        self.assert_failed(result, "unique|locked|commit")
        self.assertEqual(database.execute("select id from target").fetchall(), [], result.log)
