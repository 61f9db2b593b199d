"""Records the T-SQL that each database step sends, as input for check.py. `make test-tsql` runs it.

    PYTHONPATH=e2e/bench record.py SAMOVAR DIRECTORY

The benchmark's cases run with the SQL Server dialect on H2. H2 rejects some valid T-SQL, so a run may fail, but it
must send a statement.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import set_kettle_variables
from step_data import generate_data
from table_cases import DIMENSION_DEFINITION, TABLE_DEFINITION, build_cases

H2_JAR = "/usr/share/java/h2.jar"
ROW_COUNT = 100
# The loader of PostgreSQL or MySQL refuses other databases.
EXCLUDED_CASE = "bulk loader"
SCHEMA = f"""create table target {TABLE_DEFINITION}; create table other {TABLE_DEFINITION};
    create table blank {TABLE_DEFINITION}; create table dimension {DIMENSION_DEFINITION.format("datetime")};
    insert into target select x * 2, 'old', 1 from system_range(0, {ROW_COUNT // 2});
    create sequence counter; create alias twice for 'java.lang.Long.reverse';"""


def build_connection(directory: Path) -> dict[str, object]:
    attributes = {
        "CUSTOM_URL": f"jdbc:recording:{directory}",
        "CUSTOM_DRIVER_CLASS": "RecordingDriver",
        "DATABASE_DIALECT_ID": "MS SQL Server (Native)",
    }
    rows = [{"code": code, "attribute": value} for code, value in attributes.items()]
    return {"name": "db", "type": "GENERIC", "attributes": {"attribute": rows}}


def main() -> int:
    samovar, output_directory = sys.argv[1], Path(sys.argv[2])
    statements: set[str] = set()
    silent_cases = []
    with tempfile.TemporaryDirectory() as temp_directory:
        directory = Path(temp_directory)
        driver_source = Path(__file__).with_name("RecordingDriver.java")
        subprocess.run(["javac", "-cp", H2_JAR, "-d", directory, driver_source], check=True)
        os.environ["SAMOVAR_CLASSPATH"] = os.pathsep.join([H2_JAR, temp_directory])
        generate_data(directory, ROW_COUNT)
        set_kettle_variables(directory, {"DATA": temp_directory})
        (directory / "schema.sql").write_text(SCHEMA)
        log, file = directory / "statements", directory / "case.ktr"
        for name, builder in build_cases("postgres").items():
            if name == EXCLUDED_CASE:
                continue
            builder.sections["connection"] = build_connection(directory)
            file.write_text(str(builder))
            log.write_text("")
            result = subprocess.run([samovar, "run", file], capture_output=True, text=True, check=False)
            case_statements = set(log.read_text().split("\0")[:-1])
            failure = f"; failed: {result.stderr[-300:]}" if result.returncode else ""
            print(f"{name}: {len(case_statements)} statements{failure}", flush=True)
            silent_cases += [] if case_statements else [name]
            # The driver translates a JDBC escape, which is not T-SQL.
            statements |= {statement for statement in case_statements if not statement.startswith("{")}
    (output_directory / "steps.json").write_text(json.dumps(sorted(statements)))
    return int(bool(silent_cases))


if __name__ == "__main__":
    sys.exit(main())
