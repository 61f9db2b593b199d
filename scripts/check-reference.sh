#!/usr/bin/env bash
# Runs the checker of the reference cases, which must be next to the checkout, on every case that is not pending.
set -euo pipefail
cd "$(dirname "$0")/.."

reference_directory=../shared/conformance
cases=()
for case_directory in "$reference_directory"/cases/*/*/; do
    name=${case_directory#"$reference_directory"/cases/}
    if [[ -d e2e/conformance/cases/$name ]] && ! grep -qxF "${name%/}" e2e/conformance/pending.txt; then
        cases+=("$case_directory")
    fi
done
python3 "$reference_directory/check.py" --bin "$1" "${cases[@]}"
