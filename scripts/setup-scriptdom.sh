#!/usr/bin/env bash
# Installs .NET, pythonnet and Microsoft's ScriptDom library in DIRECTORY, unless they are there.
# Usage: setup-scriptdom.sh DIRECTORY
set -euo pipefail

directory=$1
library=Microsoft.SqlServer.TransactSql.ScriptDom.dll
[[ -f $directory/$library ]] && exit 0
if ! command -v micromamba >/dev/null; then
    echo "The T-SQL check needs micromamba: https://mamba.readthedocs.io" >&2
    exit 1
fi
micromamba create --quiet --yes --prefix "$directory" --channel conda-forge dotnet-runtime pythonnet pip
# Microsoft's mssql-cli wheel contains the library. Nothing else of it is installed or run.
"$directory/bin/pip" download --quiet --no-deps --only-binary :all: --platform manylinux1_x86_64 \
    --dest "$directory" mssql-cli==1.0.0
unzip -q -j "$directory"/mssql_cli-*.whl "*/$library" -d "$directory"
