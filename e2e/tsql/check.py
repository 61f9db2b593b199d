"""Parses T-SQL with ScriptDom, Microsoft's own parser. `make test-tsql` installs it and runs this script.

    check.py SCRIPTDOM_DLL DIRECTORY

Each .json file in DIRECTORY is an array of statements, in which `?` is a parameter.
"""

import itertools
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

import pythonnet

# These prove that the parser rejects what H2's MSSQLServer mode accepts.
INVALID_STATEMENTS = ("SAVEPOINT a", "ALTER TABLE t ADD COLUMN c INT", "CREATE SEQUENCE q NOMAXVALUE")
LITERAL_OR_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|\[[^\]]*\]|\?""")


def load_parser(library: Path) -> Callable[[str], list[str]]:
    """Returns a function that lists the syntax errors of a statement."""
    pythonnet.load("coreclr")
    import clr

    sys.path.append(str(library.resolve().parent))
    clr.AddReference(library.stem)
    from Microsoft.SqlServer.TransactSql.ScriptDom import TSql130Parser
    from System.IO import StringReader

    # Kettle's DROP TABLE IF EXISTS needs SQL Server 2016. The argument is QUOTED_IDENTIFIER, which JDBC drivers enable.
    parser = TSql130Parser(True)

    def list_errors(statement: str) -> list[str]:
        # At the start of a batch, any unknown word would parse as a procedure call.
        _, errors = parser.Parse(StringReader(f"SELECT 1; {name_parameters(statement)}"), None)
        return [error.Message for error in errors]

    return list_errors


def name_parameters(statement: str) -> str:
    """Replaces each `?` with a variable, as the JDBC drivers do."""
    indexes = itertools.count()
    return LITERAL_OR_PLACEHOLDER.sub(lambda match: f"@P{next(indexes)}" if match[0] == "?" else match[0], statement)


def main() -> int:
    library, directory = map(Path, sys.argv[1:])
    list_errors = load_parser(library)
    statements = sorted({statement for file in directory.glob("*.json") for statement in json.loads(file.read_text())})
    failures = [
        f"accepted invalid T-SQL: {statement}" for statement in INVALID_STATEMENTS if not list_errors(statement)
    ]
    failures += [f"{error}\n    {statement}" for statement in statements for error in list_errors(statement)]
    if not statements:
        failures.append(f"{directory} has no statements")
    print(*failures, f"{len(statements)} statements, {len(failures)} failures", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
