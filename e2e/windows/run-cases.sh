#!/usr/bin/env bash
# run-cases.sh SAMOVAR.EXE: runs the conformance cases that need no database server, under scripts/with-wine.sh.
set -euo pipefail
binary=$(realpath "$1")
cd "$(dirname "$0")/../conformance/cases"

cases=()
for case_directory in */*/; do
    [[ -f $case_directory/postgres.sql || -f $case_directory/mysql.sql ]] && continue
    grep -qxF -e "${case_directory%/}" -e "${case_directory%%/*}" ../../windows/skipped.txt || cases+=("${case_directory%/}")
done
# A Windows command line holds 32,767 characters.
printf '%s\0' "${cases[@]}" | xargs -0 --max-chars 30000 wine "$binary" test --jobs 2
